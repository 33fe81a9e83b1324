#include "input/formats/gguf_set.h"

#include <fmt/core.h>

#include "support/expect.h"
#include "support/gguf_writer.h"
#include "support/memory_file.h"

namespace kvgauge {
namespace formats_gguf_set_test {

using ::testing::ElementsAre;

constexpr const char* kFirst = "m-00001-of-00002.gguf";
constexpr const char* kSecond = "m-00002-of-00002.gguf";

/// As llama-gguf-split writes it: the model's own keys are in the first part alone.
std::string part(int index, const std::string& tensor, int parts = 2, int tensors = 2) {
  return gguf_bytes(
      fmt::format(R"({{"split.no": {}, "split.count": {}, "split.tensors.count": {}{}}})", index,
                  parts, tensors, index == 0 ? R"(, "layers": 7)" : ""),
      {{tensor, {32}}});
}

GgufFile read(const std::map<std::string, std::string>& files, const std::string& name = kFirst) {
  const Folder folder = memory_folder(files);
  return read_gguf_set(folder.open(name), folder, name);
}

std::string refusal_with_second(const std::string& second) {
  return refusal_of([&] { read({{kFirst, part(0, "a")}, {kSecond, second}}); });
}

TEST(GgufSet, IsReadWholeFromAnyPart) {
  for (const char* name : {kFirst, kSecond}) {
    const GgufHeader header = read({{kFirst, part(0, "a")}, {kSecond, part(1, "b")}}, name).header;
    EXPECT_EQ(header.metadata["layers"], Json(7));
    ASSERT_EQ(header.tensors.size(), 2);
    EXPECT_EQ(header.tensors[1].name, "b");
  }
}

TEST(GgufSet, NamesAMissingPart) {
  EXPECT_THAT(refusal_of([] {
                read({{kFirst, part(0, "a")}});
              }),
              HasSubstr("f/m-00002-of-00002.gguf: part 2 of 2 is missing"));
}

TEST(GgufSet, RefusesPartsThatDoNotBelongTogether) {
  EXPECT_THAT(refusal_with_second(part(1, "b", 3)), HasSubstr("says that it is part 2 of 3"));
  EXPECT_THAT(refusal_with_second(part(0, "b")), HasSubstr("says that it is part 1 of 2"));
  EXPECT_THAT(refusal_with_second(part(1, "a")), HasSubstr("a is listed twice"));
  EXPECT_THAT(refusal_of([] {
                read({{kFirst, part(0, "a", 2, 5)}, {kSecond, part(1, "b", 2, 5)}});
              }),
              HasSubstr("hold 2 tensors, but split.tensors.count is 5"));
}

TEST(GgufSet, NeverTakesARenamedPartForTheWholeModel) {
  EXPECT_THAT(refusal_of([] {
                read({{"m.gguf", part(0, "a")}}, "m.gguf");
              }),
              HasSubstr("it is part 1 of 2, and its name does not"));
  const std::string zeroth = "m-00000-of-00002.gguf";
  EXPECT_THAT(refusal_of([&] { read({{zeroth, part(-1, "a")}}, zeroth); }), HasSubstr(zeroth));
}

TEST(GgufName, TellsTheModelFromItsQuantisation) {
  const auto both = [](const std::string& name) {
    const GgufName parsed = parse_gguf_name(name);
    return parsed.model + " " + parsed.quantisation;
  };
  EXPECT_EQ(both("gemma-3-12b-it-Q4_K_M.gguf"), "gemma-3-12b-it Q4_K_M");
  EXPECT_EQ(both("llama-2-7b.q8_0.gguf"), "llama-2-7b Q8_0");
  EXPECT_EQ(both("UD-IQ1_S/R1-UD-IQ1_S-00002-of-00003.gguf"), "R1 UD-IQ1_S");
  EXPECT_EQ(both("gpt-oss-20b-mxfp4.gguf"), "gpt-oss-20b MXFP4");
  EXPECT_EQ(both("Qwen3-4B.gguf"), "Qwen3-4B ");
}

const std::vector<std::string> kRepository = {"Q8_0/m-Q8_0-00001-of-00002.gguf",
                                              "Q8_0/m-Q8_0-00002-of-00002.gguf",
                                              "README.md",
                                              "imatrix.gguf",
                                              "m-BF16.gguf",
                                              "m-Q2_K_L.gguf",
                                              "m-Q4_K_M.gguf",
                                              "m-f16.gguf",
                                              "mmproj-F16.gguf",
                                              "mmproj-Q8_0.gguf"};

TEST(ChooseGguf, MatchesAQuantisationAsAWholeWordInAnyCase) {
  const std::vector<std::string> models = gguf_models(kRepository);
  EXPECT_EQ(choose_gguf(models, "F16", "r"), "m-f16.gguf");
  EXPECT_EQ(choose_gguf(models, "q8_0", "r"), "Q8_0/m-Q8_0-00001-of-00002.gguf");
  EXPECT_EQ(refusal_of([&] { choose_gguf(models, "Q2_K", "r"); }),
            "r has no Q2_K GGUF; it has BF16, F16, Q2_K_L, Q4_K_M, Q8_0");
}

TEST(ChooseGguf, DefaultsAsLlamaCppDoes) {
  EXPECT_EQ(choose_gguf(gguf_models(kRepository), "", "r"), "m-Q4_K_M.gguf");
  EXPECT_EQ(choose_gguf({"m-Q4_0.gguf", "m-Q8_0.gguf"}, "", "r"), "m-Q8_0.gguf");
  EXPECT_EQ(choose_gguf({"m-Q2_K.gguf", "m-Q6_K.gguf"}, "", "r"), "m-Q2_K.gguf");
  EXPECT_THAT(gguf_models({"mmproj.gguf", "mtp-m.gguf", "m.gguf"}), ElementsAre("m.gguf"));
}

TEST(ChooseProjector, TakesTheNearestFolderThenTheNearestBits) {
  EXPECT_EQ(choose_projector(kRepository, "m-Q4_K_M.gguf"), "mmproj-Q8_0.gguf");
  EXPECT_EQ(choose_projector(kRepository, "m-BF16.gguf"), "mmproj-F16.gguf");
  EXPECT_EQ(choose_projector({"a/mmproj-F32.gguf", "mmproj-Q8_0.gguf"}, "a/m-Q8_0.gguf"),
            "a/mmproj-F32.gguf");
  EXPECT_EQ(choose_projector({"b/mmproj-F16.gguf"}, "a/m-Q8_0.gguf"), std::nullopt);
}

}  // namespace formats_gguf_set_test
}  // namespace kvgauge
