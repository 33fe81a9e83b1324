# Tries this repository's own action. actionlint checks action.yml through it.
name: The action
on: workflow_dispatch
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: |
          echo 'vllm serve Qwen/Qwen3-8B --max-model-len 8192' > old.sh
          echo 'vllm serve Qwen/Qwen3-8B --max-model-len 16384' > new.sh
      - uses: ./
        with:
          files: new.sh
          against: old.sh
          options: --gpu h100 --context 8k --sequences 16
