#include "yaml_input.h"

namespace kvgauge::deployment {
namespace deployment_compose_test {

YamlInput compose_service(const std::string& fields) {
  return yaml_input("services:\n  llm:\n    image: vllm/vllm-openai:v0.30.0\n" + fields,
                    "compose.yaml");
}

TEST(ComposeFile, FillsInEveryFormOfVariable) {
  YamlInput input = compose_service(
      "    command: ['$A', '${E:-d}', 'x${E-d}', '${U-${A}2}', '${A:+y}${U:+n}', '$$A', "
      "'${U:?no}']");
  input.variables = {{"A", "a"}, {"E", ""}};
  const FoundServer server = input.only_server();
  EXPECT_THAT(whole_line(server), ::testing::EndsWith(" a d x a2 y $A ${U}"));
  EXPECT_EQ(server.unknowns.at(0).name, "U");
  EXPECT_THAT(refusal_of([] { compose_service("    command: ${A%.gguf}").found(); }),
              HasSubstr("compose.yaml:4: Compose takes only"));
}

TEST(ComposeFile, TheEnvironmentCountsBeforeTheDotEnvFile) {
  YamlInput input = compose_service("    command: >\n      $MODEL\n      --seed 1\n      $MORE");
  input.others[".env"] = "# ours\nORG='a'\nexport MODEL=\"${ORG}/b\" # why\nMORE=-tp 2 # two\n";
  const FoundServer server = input.only_server();
  EXPECT_EQ(engine_line(server), "vllm serve a/b --seed 1 -tp 2");
  EXPECT_EQ(place_of_word(server, "--seed"), "compose.yaml:6");
  EXPECT_EQ(place_of_word(server, "2"), ".env:4");
  input.variables["MODEL"] = "c/d";
  EXPECT_THAT(engine_line(input.only_server()), HasSubstr("c/d"));
}

TEST(ComposeFile, TheServicesOwnVariablesCountBeforeThoseOfFiles) {
  YamlInput input = compose_service(
      "    env_file: [a.env, {path: b.env, required: false}, c.env]\n    environment: [A=own]");
  input.others["a.env"] = "A=1\nB=2";
  const FoundServer server = input.only_server();
  EXPECT_THAT(whole_line(server), HasSubstr("-e A=own -e B=2"));
  ASSERT_EQ(server.unknowns.size(), 1U);
  EXPECT_EQ(server.unknowns[0].name, "c.env");
  EXPECT_EQ(server.unknowns[0].kind, Unknown::Kind::Variables);
}

TEST(ComposeFile, MergesWhatAServiceExtendsAndWhatOverridesIt) {
  YamlInput input = compose_service(
      "    extends: {file: base.yaml, service: base}\n    environment: [B=2]\n    command: a/b");
  input.others["base.yaml"] =
      "services: {base: {environment: {A: 1, B: 1}, command: x/y, shm_size: 1g, mem_limit: 4gb}}";
  input.others["compose.override.yaml"] =
      "services:\n  llm:\n    environment: {C: 3}\n    mem_limit: !reset null\n";
  const FoundServer server = input.only_server();
  EXPECT_EQ(whole_line(server),
            "docker run -e A=1 -e B=2 -e C=3 --shm-size 1g vllm/vllm-openai:v0.30.0 a/b");
  EXPECT_EQ(server.resources.shared_memory, kGiB);
  EXPECT_EQ(server.resources.memory_limit, std::nullopt);
  EXPECT_THAT(refusal_of([] { compose_service("    extends: llm").found(); }), HasSubstr("circle"));
}

TEST(ComposeFile, IncludesAnotherProject) {
  YamlInput input = yaml_input("include: [more.yaml]", "compose.yaml");
  input.others["more.yaml"] = "services: {o: {image: ollama/ollama}}";
  EXPECT_EQ(where(input.only_server().place), "more.yaml:1");
}

TEST(ComposeFile, AnImageThatOnlyAddsFilesRunsAsItsBase) {
  YamlInput input = yaml_input("services: {a: {build: ., command: a/b, gpus: all}}");
  input.others["Dockerfile"] = "FROM vllm/vllm-openai:v0.30.0\nRUN pip install x\n";
  EXPECT_EQ(engine_line(input.only_server()), "vllm serve a/b");
  input.others["Dockerfile"] += "ENTRYPOINT [\"/start\"]\n";
  EXPECT_THAT(obstacle_of(input.only_server()), HasSubstr("may run a model"));
}

TEST(ComposeFile, CountsCards) {
  const auto cards = [](const std::string& fields) {
    return compose_service(fields).only_server().resources.cards;
  };
  EXPECT_EQ(cards(""), 0);
  EXPECT_EQ(cards("    gpus: all"), std::nullopt);
  EXPECT_EQ(cards("    runtime: nvidia"), std::nullopt);
  EXPECT_EQ(cards("    devices: [/dev/kfd]"), std::nullopt);
  EXPECT_EQ(cards("    gpus: [{count: 2}]"), 2);
  EXPECT_EQ(cards("    deploy: {resources: {reservations: {devices: [{device_ids: ['1', '3']}]}}}"),
            2);
}

TEST(ComposeFile, ServersStartInTheOrderOfTheirDependenciesAndByProfile) {
  YamlInput input = yaml_input(R"(x-o: &o {image: ollama/ollama}
services:
  a: {<<: *o, depends_on: [web]}
  web: {image: nginx, depends_on: {b: {condition: service_healthy}}}
  b: {<<: *o, deploy: {replicas: 2}}
  c: {<<: *o, profiles: [big]}
  d: {<<: *o, profiles: [small]})");
  EXPECT_EQ(groups_in(input.found()), "b-1 b-2 a c, b-1 b-2 a d");
  input.variables["COMPOSE_PROFILES"] = "small";
  EXPECT_EQ(groups_in(input.found()), "b-1 b-2 a d");
}

TEST(ComposeFile, AModelThatAnotherServicePullsIsTheServers) {
  const FoundServer server = yaml_input(R"(services:
  o: {image: ollama/ollama, labels: [kvgauge/context=8k]}
  init: {image: ollama/ollama, command: pull qwen3:8b})")
                                 .only_server();
  EXPECT_EQ(server.models.at(0).model, "ollama:qwen3:8b");
  EXPECT_EQ(server.annotations.at(0).value, "8k");
}

TEST(ComposeFile, ABackslashDoesNotContinueALine) {
  EXPECT_THAT(
      obstacle_of(compose_service("    command: >\n      a/b \\\n      --seed 1").only_server()),
      HasSubstr("backslash"));
}

TEST(ComposeFile, VariablesThatDoubleEachOtherAreRefused) {
  YamlInput input = compose_service("");
  std::string& defaults = input.others[".env"] = "A=" + std::string(4096, 'x') + "\n";
  for (int i = 0; i < 40; ++i) defaults += "A=$A$A\n";
  EXPECT_THAT(refusal_of([&] { input.found(); }), HasSubstr("exceeds the limit of 262,144 bytes"));
}

}  // namespace deployment_compose_test
}  // namespace kvgauge::deployment
