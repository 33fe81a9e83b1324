#include "servers/launch_plan.h"

#include "support/expect.h"

namespace kvgauge::load_test {
namespace servers_launch_plan_test {

Answer answer_with(const char* engine, std::string_view line, const char* model = "") {
  Answer answer;
  answer.engine.name = engine;
  answer.model.source = model;
  answer.command = shell_words(line);
  return answer;
}

LaunchPlan plan_of(const char* engine, const char* line, const char* model = "") {
  return launch_plan(answer_with(engine, line, model), "/run", [] { return 4321; });
}

TEST(LaunchPlan, ListensOnLoopbackWhateverTheCommandSays) {
  EXPECT_EQ(shell_text(plan_of("vllm", "vllm serve m").command),
            "vllm serve m --host 127.0.0.1 --port 4321");
  EXPECT_EQ(shell_text(plan_of("vllm", "vllm serve m --host 0.0.0.0 --port=81 & ls").command),
            "vllm serve m --host 127.0.0.1 --port 81");

  const LaunchPlan llama =
      plan_of("llama.cpp", "LLAMA_ARG_HOST=:: LLAMA_ARG_PORT=82 llama-server --api-prefix /a");
  EXPECT_EQ(llama.url, "http://127.0.0.1:82/a");
  EXPECT_THAT(shell_text(llama.command), ::testing::Not(HasSubstr("::")));

  const LaunchPlan ollama = plan_of("ollama", "OLLAMA_HOST=0.0.0.0:83 ollama run x");
  EXPECT_EQ(variable_of(ollama.command, "OLLAMA_HOST"), "127.0.0.1:83");
}

TEST(LaunchPlan, AContainerIsReachedFromLoopbackAloneAndEndsWithTheRun) {
  const LaunchPlan published =
      plan_of("vllm", "docker run -ditP --restart always -p 9000:8000 vllm/vllm-openai m");
  EXPECT_EQ(shell_text(published.command),
            "docker run --rm --name kvgauge-4321 -p 127.0.0.1:4321:4321 vllm/vllm-openai m "
            "--host 0.0.0.0 --port 4321");
  EXPECT_EQ(published.url, "http://127.0.0.1:4321");
  EXPECT_EQ(shell_text(
                plan_of("vllm", "docker run --net=host vllm/vllm-openai m --host 0.0.0.0").command),
            "docker run --rm --name kvgauge-4321 --network host vllm/vllm-openai m "
            "--host 127.0.0.1 --port 4321");
}

TEST(LaunchPlan, OllamaMakesModelsInAStoreOfTheRunsOwn) {
  const LaunchPlan plan =
      plan_of("ollama", "OLLAMA_MODELS=/users ollama create mine -f /a/Modelfile", "ollama:base");
  EXPECT_THAT(plan.command.words, ::testing::ElementsAre("ollama", "serve"));
  EXPECT_EQ(variable_of(plan.command, "OLLAMA_MODELS"), "/run/models");
  EXPECT_EQ(plan.users_store, "/users");
  EXPECT_EQ(plan.model, "mine");
  EXPECT_EQ(shell_text(plan.imports.at(0)),
            "OLLAMA_HOST=http://127.0.0.1:4321 ollama create mine -f /a/Modelfile");
}

TEST(LaunchPlan, OllamasContainerCannotWriteToTheUsersStore) {
  const LaunchPlan plan = plan_of(
      "ollama", "docker run -v ollama:/root/.ollama ollama/ollama; docker exec o ollama run x",
      "ollama:x");
  EXPECT_THAT(shell_text(plan.command), HasSubstr("-v ollama:/root/.ollama:ro"));
  EXPECT_EQ(shell_text(plan.imports.at(0)),
            "docker exec kvgauge-4321 cp -rsT /root/.ollama/models /tmp/kvgauge-models");
}

TEST(LaunchPlan, RefusesWhatServesNothing) {
  EXPECT_THAT(refusal_of([] { plan_of("llama.cpp", "llama-cli -m m"); }),
              HasSubstr("llama-cli serves no requests"));
  EXPECT_THAT(refusal_of([] { plan_of("formula", ""); }), HasSubstr("the sheet has no command"));
}

TEST(LaunchConsent, IsNotNeededForTheEngineAndHarmlessWrappers) {
  for (const char* line :
       {"CUDA_VISIBLE_DEVICES=0 HF_TOKEN=${T:?not set} numactl -i all nice -n5 vllm serve m",
        "time taskset -c 0-3 build/bin/llama-server -m a.gguf",
        "python3 -u -m sglang.launch_server",
        "docker run -it --gpus all -e HF_TOKEN -v ~/hf:/root/.cache/huggingface vllm/vllm-openai m",
        "OLLAMA_NUM_PARALLEL=2 ollama serve & sleep 2 && kill -0 $! && ollama run x"}) {
    EXPECT_NO_THROW(expect_launchable(answer_with("", line), false)) << line;
  }
  EXPECT_NO_THROW(
      expect_launchable(answer_with("ollama", "ollama create x && ollama run x"), false));
}

TEST(LaunchConsent, IsNeededForAnythingElse) {
  for (const char* line : {"touch a && vllm serve m",
                           "touch a vllm serve m",
                           "numactl touch vllm serve m",
                           "./numactl vllm serve m",
                           "time -o a vllm serve m",
                           "sudo vllm serve m",
                           "sh -c 'vllm serve m'",
                           "uv run vllm serve m",
                           "LD_PRELOAD=a.so llama-server",
                           "PYTHONPATH=. vllm serve m",
                           "PATH=. env -u PATH vllm serve m",
                           "GGML_BACKEND_PATH=a.so llama-server",
                           "export BASH_ENV=a; ollama serve & ollama run x",
                           "vllm serve m --api-key $(touch a)",
                           "vllm serve m --api-key ${A:-`touch a`}",
                           "vllm serve m --trust_remote",
                           "$PYTHON -m sglang.launch_server",
                           "docker run my/vllm-openai m",
                           "docker run --entrypoint vllm vllm/vllm-openai serve m",
                           "docker run --privileged ollama/ollama",
                           "docker run -v ./a:/usr/bin ollama/ollama",
                           "docker run -e LD_PRELOAD ollama/ollama",
                           "docker run lmsysorg/sglang touch sglang serve m"}) {
    const Answer answer = answer_with("", line);
    EXPECT_THAT(refusal_of([&] { expect_launchable(answer, false); }), HasSubstr("--trust-command"))
        << line;
    EXPECT_NO_THROW(expect_launchable(answer, true)) << line;
  }
}

TEST(LaunchConsent, APlaceholderIsNeverLaunched) {
  for (const char* line :
       {"llama-server -m <a GGUF of m>", "ollama serve & ollama run <a GGUF of m>",
        "ollama serve & printf '%s\\n' 'FROM <a GGUF of m>' | ollama create x -f /dev/stdin"}) {
    EXPECT_THAT(refusal_of([&] { expect_launchable(answer_with("", line), true); }),
                HasSubstr("placeholder <a GGUF of m> for its model"));
  }
}

}  // namespace servers_launch_plan_test
}  // namespace kvgauge::load_test
