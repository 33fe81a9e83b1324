#include "yaml_input.h"

namespace kvgauge::deployment {
namespace deployment_llama_swap_test {

std::string swap_groups(const std::string& rules) {
  return groups_in(yaml_input("models:\n  a: &m {cmd: llama-server -m x}\n  b: *m\n  c: *m\n"
                              "  d: *m\n" +
                              rules)
                       .found());
}

TEST(LlamaSwap, ExpandsMacrosAndDropsComments) {
  YamlInput input = yaml_input(R"(macros:
  context: 4096
  server: llama-server --port ${PORT} -c ${context}
models:
  small:
    macros: {context: 512}
    env: [CUDA_VISIBLE_DEVICES=1]
    cmd: |
      ${server} \
      # -np ${nothing}
      -m "${env.MODELS}/${MODEL_ID} x.gguf"
)");
  input.variables["MODELS"] = "/m";
  const FoundServer server = input.only_server();
  EXPECT_EQ(engine_line(server), "llama-server --port 5800 -c 512 -m /m/small x.gguf");
  EXPECT_THAT(whole_line(server), HasSubstr("CUDA_VISIBLE_DEVICES=1"));
  EXPECT_EQ(place_of_word(server, "512"), "a.yaml:6");
}

TEST(LlamaSwap, KeepsTheBackslashesOfAWindowsPath) {
  EXPECT_EQ(engine_line(yaml_input(R"(models: {a: {cmd: 'C:\l\llama-server.exe -m D:\m\a.gguf'}})")
                            .only_server()),
            R"(C:\l\llama-server.exe -m D:\m\a.gguf)");
}

TEST(LlamaSwap, ReportsWhatItCannotSize) {
  const auto obstacle = [](const std::string& command) {
    return obstacle_of(yaml_input("models:\n  a:\n    cmd: |\n      " + command).only_server());
  };
  EXPECT_THAT(obstacle("whisper-server -m x"), HasSubstr("no engine"));
  EXPECT_THAT(obstacle("llama-server ${flags}"), HasSubstr("No macro flags"));
  EXPECT_THAT(obstacle("llama-server -c 8 # short"), HasSubstr("whole lines"));
}

TEST(LlamaSwap, GroupsSayWhichModelsAreLoadedAtOnce) {
  EXPECT_EQ(swap_groups(""), "");
  EXPECT_EQ(swap_groups("groups: {g: {swap: false, members: [a, b]}}"), "a b");
  EXPECT_EQ(swap_groups("groups: {g: {persistent: true, members: [d]}}"), "d a, d b, d c");
  EXPECT_EQ(swap_groups("routing: {router: {settings: {groups: {g: {exclusive: false, members: [a, "
                        "b]}, h: {swap: false, members: [c, d]}}}}}"),
            "c d a, c d b");
  EXPECT_THAT(
      yaml_input("models: {a: {cmd: x}}\ngroups: {g: {members: [e]}}").found().remarks.at(0).text,
      HasSubstr("No model is named e"));
}

TEST(LlamaSwap, AMatrixListsThem) {
  EXPECT_EQ(swap_groups("matrix: {vars: {x: a}, sets: {one: 'x | b', two: '+one & (c | d)'}}"),
            "a c, a d, b c, b d");
  EXPECT_THAT(refusal_of([] { swap_groups("matrix: {sets: {one: +one}}"); }), HasSubstr("circle"));
}

}  // namespace deployment_llama_swap_test
}  // namespace kvgauge::deployment
