#include "engines/command.h"
#include "kvgauge/kvgauge.h"
#include "support/expect.h"

namespace kvgauge {
namespace deployment_pasted_compose_test {

std::string pasted_line(const std::string& service) {
  return shell_text(command_from(shell_words(
      "name: chat\nservices:\n  ui: {image: open-webui, command: other}\n  llm:\n" + service)));
}

TEST(PastedCompose, GivesTheCommandOfTheEnginesService) {
  EXPECT_EQ(pasted_line(R"(
    image: vllm/vllm-openai:v0.11.0
    command: >
      --model a/b
      --enforce-eager
    environment: [A=1, FROM_THE_HOST]
    ports: ["8000:8000"])"),
            "docker run -e A=1 -e FROM_THE_HOST -p 8000:8000 vllm/vllm-openai:v0.11.0 --model a/b "
            "--enforce-eager");
  EXPECT_EQ(
      pasted_line("    {image: 'ghcr.io/ggml-org/llama.cpp:server-cuda', command: [-c, 8192]}"),
      "docker run ghcr.io/ggml-org/llama.cpp:server-cuda -c 8192");
  EXPECT_EQ(
      pasted_line("    {image: ollama/ollama, environment: {OLLAMA_NUM_PARALLEL: 4}, volumes: "
                  "['./a:/b', {source: c, target: /d}]}"),
      "docker run -e OLLAMA_NUM_PARALLEL=4 -v ./a:/b -v c:/d ollama/ollama");
}

TEST(PastedCompose, FollowsAnEntryPointOfItsOwn) {
  EXPECT_EQ(
      pasted_line(
          "    {image: vllm/vllm-openai, entrypoint: [/bin/sh, -c], command: [vllm serve m]}"),
      "docker run --entrypoint '' vllm/vllm-openai vllm serve m");
}

TEST(PastedCompose, KeepsTheReleaseOfTheImage) {
  Question question;
  question.model.name = "llama-3.1-8b";
  question.command = shell_words("services:\n  a: {image: 'ollama/ollama:0.24.0-rocm'}");
  EXPECT_EQ(size(question).engine.release, "0.24.0");
}

TEST(PastedCompose, IsReadWithCarriageReturns) {
  const Command command = command_from(
      shell_words("services:\r\n  a:\r\n    image: ollama/ollama\r\n    environment:\r\n"
                  "      - OLLAMA_NUM_PARALLEL=${N:-4}\r"));
  EXPECT_EQ(variable_of(command, "OLLAMA_NUM_PARALLEL"), "4");
}

TEST(PastedCompose, ReservesCardsAsDockerRunDoes) {
  const auto line = [](const std::string& request) {
    return pasted_line(
        "    {image: ollama/ollama, deploy: {resources: {reservations: {devices: [{" + request +
        "}]}}}}");
  };
  EXPECT_EQ(line("count: 1"), "docker run --gpus 1 ollama/ollama");
  EXPECT_EQ(line("capabilities: [gpu]"), "docker run --gpus all ollama/ollama");
  EXPECT_EQ(line("device_ids: ['0', '2']"), R"(docker run --gpus '"device=0,2"' ollama/ollama)");
}

TEST(PastedCompose, LeavesASecretUnexpanded) {
  EXPECT_THAT(pasted_line(R"(
    image: vllm/vllm-openai
    environment: ["HF_TOKEN=${HF_TOKEN}", "VLLM_API_KEY=${KEY}"]
    command: --api-key ${KEY} --enforce-eager)"),
              HasSubstr(R"(--api-key "${KEY}" --enforce-eager)"));
}

TEST(PastedCompose, RefusesWhatItCannotSee) {
  const auto refusal = [](const char* service) {
    return refusal_of([&] { pasted_line(service); });
  };
  EXPECT_THAT(refusal("    {image: ollama/ollama, env_file: .env}"), HasSubstr("env_file"));
  EXPECT_THAT(refusal("    {image: ollama/ollama, environment: ['OLLAMA_NUM_PARALLEL=${N}']}"),
              HasSubstr("OLLAMA_NUM_PARALLEL"));
  EXPECT_THAT(refusal("    {image: 'llama.cpp:server', command: '-c 8 ${MORE}'}"),
              HasSubstr("MORE"));
  EXPECT_THAT(refusal("    {image: 'llama.cpp:server', command: '-c 8 # why -np 2'}"),
              HasSubstr("comment"));
  EXPECT_THAT(refusal("    {build: .}"), HasSubstr("0 services"));
  EXPECT_THAT(refusal("    {image: ollama/ollama}\n  b: {image: ollama/ollama}"),
              HasSubstr("2 services"));
  EXPECT_THAT(refusal("    [}"), HasSubstr("text:5: not valid YAML"));
}

}  // namespace deployment_pasted_compose_test
}  // namespace kvgauge
