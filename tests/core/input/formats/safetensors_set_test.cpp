#include "input/formats/safetensors_set.h"

#include "support/expect.h"
#include "support/memory_file.h"
#include "support/safetensors_writer.h"

namespace kvgauge {
namespace formats_safetensors_set_test {

constexpr const char* kIndex = "model.safetensors.index.json";
constexpr const char* kFirstShard = "model-00001-of-00002.safetensors";
constexpr const char* kSecondShard = "model-00002-of-00002.safetensors";

class Shards : public ::testing::Test {
 protected:
  SafetensorsSet read(const std::string& name = kIndex) const {
    return read_safetensors_set(memory_folder(files), name);
  }
  std::string refusal() const {
    return refusal_of([&] { read(); });
  }

  std::map<std::string, std::string> files = {
      {kIndex, R"({"weight_map": {"a": "model-00001-of-00002.safetensors",
                                  "b": "model-00002-of-00002.safetensors"}})"},
      {kFirstShard, safetensors_bytes({{"a", {4}}})},
      {kSecondShard, safetensors_bytes({{"b", {8}}})}};
};

TEST_F(Shards, AreFoundByTheIndexOrByAnyOfTheirNames) {
  for (const char* name : {kIndex, kFirstShard, kSecondShard}) {
    const SafetensorsSet set = read(name);
    EXPECT_EQ(set.tensors.size(), 2) << name;
    EXPECT_TRUE(set.notes.empty());
  }
}

TEST_F(Shards, MayBeNumberedFromZero) {
  files["model-00000-of-00002.safetensors"] = safetensors_bytes({{"c", {4}}});
  EXPECT_EQ(read(kFirstShard).tensors.size(), 3);
}

TEST_F(Shards, GiveNoTensorsWhileOneIsNotDownloaded) {
  files[kSecondShard] = "version https://git-lfs.github.com/spec/v1\n";
  EXPECT_TRUE(read().tensors.empty());
  EXPECT_THAT(note_in(read().notes, "weights-missing"), HasSubstr("is a Git LFS pointer"));
  files.erase(kSecondShard);
  EXPECT_TRUE(read().tensors.empty());
  EXPECT_THAT(note_in(read().notes, "weights-missing"), HasSubstr("00002.safetensors is missing"));
}

TEST_F(Shards, AreCountedWithAWarningWhenCutShort) {
  files[kSecondShard].pop_back();
  EXPECT_EQ(read().tensors.size(), 2);
  EXPECT_THAT(note_in(read().notes, "weights-missing"), HasSubstr("will not load"));
}

TEST_F(Shards, MustAgreeWithTheIndexAndEachOther) {
  files[kSecondShard] = safetensors_bytes({{"c", {8}}});
  EXPECT_THAT(refusal(), HasSubstr("00002.safetensors: lacks tensor b"));
  files[kSecondShard] = safetensors_bytes({{"a", {4}}, {"b", {8}}});
  EXPECT_THAT(refusal(), HasSubstr("a is listed twice"));
}

TEST_F(Shards, MustBeNamedInsideTheFolder) {
  files[kIndex] = R"({"weight_map": {"a": "../other.safetensors"}})";
  EXPECT_THAT(refusal(), HasSubstr("outside the model's folder"));
  files[kIndex] = R"({"weight_map": {"a": 1}})";
  EXPECT_THAT(refusal(), HasSubstr("expected a file name"));
  files[kIndex] = "{}";
  EXPECT_THAT(refusal(), HasSubstr("no \"weight_map\""));
}

TEST(ChooseSafetensors, TakesOneSetWhereThereAreTwo) {
  EXPECT_EQ(choose_safetensors({"consolidated.safetensors", kFirstShard, kSecondShard, kIndex}),
            kIndex);
  EXPECT_EQ(choose_safetensors({"model.fp16.safetensors", "model.safetensors"}),
            "model.safetensors");
  EXPECT_EQ(choose_safetensors({kFirstShard, kSecondShard, "original/model.safetensors"}),
            kFirstShard);
}

TEST(ChooseSafetensors, TakesAnotherNameOnlyWhenItIsTheOnlySet) {
  EXPECT_EQ(choose_safetensors({"consolidated.safetensors"}), "consolidated.safetensors");
  EXPECT_EQ(choose_safetensors({"gptq_model-4bit.safetensors"}), "gptq_model-4bit.safetensors");
  EXPECT_EQ(choose_safetensors({"a.safetensors", "b.safetensors"}), "");
  EXPECT_EQ(choose_safetensors({"adapter_model.safetensors", "onnx/model.safetensors"}), "");
}

}  // namespace formats_safetensors_set_test
}  // namespace kvgauge
