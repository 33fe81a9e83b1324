#include "lines_read.h"

namespace kvgauge::deployment::lines_test {
namespace deployment_presets_test {

constexpr const char* kTwoPresets =
    "version = 1\n[*]\nc = 8192 ; for all\nno-kv-offload = true\n\n"
    "[chat]\nmodel = a.gguf\nLLAMA_ARG_CTX_SIZE = 4096\nload-on-startup = true\n"
    "[org/b:Q4_K_M]\nkv-offload = on\nswa-full = false\nnp = 2\n";

TEST(RouterPresets, EachSectionIsAServerWithWhatHoldsForAll) {
  const Found found = found_in({"m.ini", kTwoPresets});
  EXPECT_THAT(lines_of(found),
              ElementsAre("llama-server --no-kv-offload -c 4096 --model a.gguf",
                          "llama-server -hf org/b:Q4_K_M -c 8192 --kv-offload -np 2"));
  EXPECT_EQ(place_of_word(found, "4096"), "m.ini:8");
  EXPECT_THAT(groups_of(found), ElementsAre(ElementsAre(0, 1)));
}

TEST(RouterPresets, TheRoutersOwnFlagsOverruleThemAndLimitWhatIsLoaded) {
  const Found found = found_in(
      {"s.sh", "vllm serve e &\nllama-server --models-preset m.ini --ctx-size 64 --models-max 1"},
      {{"m.ini", kTwoPresets}});
  EXPECT_THAT(
      lines_of(found),
      ElementsAre("vllm serve e", "llama-server --ctx-size 64 --no-kv-offload --model a.gguf",
                  HasSubstr("--ctx-size 64 -hf org/b:Q4_K_M --kv-offload")));
  EXPECT_THAT(groups_of(found), ElementsAre(ElementsAre(0, 1), ElementsAre(0, 2)));
}

TEST(RouterPresets, AreJudgedOnlyAsTheirRouterUsesThem) {
  const std::vector<LaunchFile> files = {{"m.ini", kTwoPresets},
                                         {"s.sh", "llama-server --models-preset m.ini"}};
  const std::vector<ReadFile> read =
      read_launch_files(files, context_with({{"m.ini", kTwoPresets}}));
  EXPECT_THAT(read[0].found.servers, IsEmpty());
  EXPECT_EQ(read[1].found.servers.size(), 2U);
}

TEST(RouterPresets, ReportsAFileThatIsMissingOrThatTheServerRejects) {
  EXPECT_THAT(lines_of(found_in({"s.sh", "llama-server --models-preset m.ini"})),
              ElementsAre(HasSubstr("not in the input")));
  EXPECT_THAT(refusal_of([] {
                found_in({"m.ini", "[a]\nmodel = a.gguf\n  c = 8"});
              }),
              HasSubstr("m.ini:3: the server takes only"));
}

}  // namespace deployment_presets_test
}  // namespace kvgauge::deployment::lines_test
