apiVersion: v1
kind: Pod
metadata:
  name: chat
  annotations: {kvgauge/context: 8k, kvgauge/sequences: "16"}
spec:
  nodeSelector: {cloud.google.com/gke-accelerator: nvidia-l4}
  containers:
    - name: vllm
      image: vllm/vllm-openai:v0.36.0
      args: [Qwen/Qwen3-8B, --max-model-len=8192]
      resources: {limits: {nvidia.com/gpu: 1, memory: 32Gi}}
