#include <fmt/core.h>

#include "engines/command.h"
#include "kvgauge/kvgauge.h"
#include "support/expect.h"
#include "support/mock_sites.h"
#include "support/program.h"
#include "support/tiny_model.h"

namespace kvgauge {
namespace ask_reading_test {

ModelChoice from_memory(const std::string& name, const std::string& contents) {
  return {.name = name, .contents = std::make_shared<const std::string>(contents)};
}

/// Without the padding that comes before the weights.
std::string part_header(int number, const std::string& tensor) {
  const std::string split = fmt::format(R"(, "split.no": {}, "split.count": 2)", number);
  std::string bytes = gguf_header_bytes(tiny_metadata(split), {{tensor, {64, 100}}});
  constexpr std::size_t kAfterName = 4 + 2 * 8 + 4 + 8;  // Rank, shape, type and offset.
  bytes.resize(bytes.rfind(tensor) + tensor.size() + kAfterName);
  return bytes;
}

TEST(Contents, OfAConfigAreSizedWithoutOpeningTheirName) {
  EXPECT_EQ(inspect(from_memory("/absent/tiny.json", kTinyConfig)).model.name, "tiny");
  EXPECT_EQ(inspect(from_memory("config.json", kTinyConfig)).model.name, "llama");
  EXPECT_EQ(inspect(from_memory("", kTinyConfig)).model.layers, 2);
}

TEST(Contents, OfAHeaderAloneCountTheWeightsAndDoNotWarn) {
  const Worksheet sheet = inspect(from_memory(
      "tiny-F16.gguf", gguf_header_bytes(tiny_metadata(), {{"token_embd.weight", {64, 100}}})));
  EXPECT_EQ(sheet.model.name, "tiny-F16");
  EXPECT_EQ(sheet.weights.value().size.bytes, Bytes{12'800});
  EXPECT_EQ(note_in(sheet.notes, "weights-missing"), "");
}

TEST(Contents, OfASplitGgufNeedEveryHeader) {
  const std::string first = part_header(0, "token_embd.weight");
  const Worksheet sheet = inspect(from_memory("m.gguf", first + part_header(1, "output.weight")));
  EXPECT_EQ(sheet.weights.value().size.bytes, Bytes{25'600});
  EXPECT_THAT(refusal_of([&] { inspect(from_memory("m.gguf", first)); }), HasSubstr("2 parts"));
}

TEST(Contents, StandInForTheModelOfACommand) {
  const Answer answer = size({.model = from_memory("", kTinyConfig),
                              .command = shell_words("llama-server -m /absent/m.gguf -c 512")});
  EXPECT_EQ(answer.model.layers, 2);
}

/// Runs in a folder whose files any question would read if it were not confined.
class Confined : public ::testing::Test {
 protected:
  Confined() {
    std::filesystem::current_path(sites.home.path());
    for (const char* path : {"tiny.json", "org/name/config.json", "llama-3.1-8b/config.json"}) {
      sites.home.write(path, kTinyConfig);
    }
    sites.home.write("tiny.gguf", tiny_gguf());
    sites.home.write("bare", tiny_gguf());
    sites.home.write("projector.gguf", tiny_projector());
    sites.home.write("Modelfile", "FROM ./tiny.gguf\n");
    sites.home.write("flags.yaml", "max-model-len: 512\n");
    sites.home.write("cards.toml", "version = 1\n");
  }
  ~Confined() override { std::filesystem::current_path(before); }

  static Question confined(Question question) {
    question.model.confined = true;
    return question;
  }
  static std::string refusal(const std::string& options) {
    return refusal_of([&] { size(confined(question_from(options))); });
  }

  std::filesystem::path before = std::filesystem::current_path();
  MockSites sites;
};

TEST_F(Confined, OpensNoFileThatAnOpenQuestionReads) {
  for (const std::string& options : std::vector<std::string>{
           "tiny.json", "./org/name", (sites.home.path() / "tiny.gguf").string(), "bare",
           "qwen3-8b --gpu h100 --cards cards.toml", "-- llama-server -m tiny.gguf",
           "qwen3-8b -- llama-server -md tiny.gguf",
           "qwen3-8b -- llama-server --mmproj projector.gguf",
           "qwen3-8b -- llama-server --lora projector.gguf", "-- ollama run bare",
           "-- ollama create m -f Modelfile", "-- vllm serve qwen3-8b --config flags.yaml"}) {
    EXPECT_NO_THROW(size(question_from(options))) << options;
    EXPECT_THAT(refusal(options), ::testing::ContainsRegex("opened by name|no such file"))
        << options;
  }
  EXPECT_TRUE(sites.server.requests().empty());
}

TEST_F(Confined, AsksNoAddressAndNoRegistry) {
  const std::string host = sites.server.address().substr(std::size("http://") - 1);
  for (const std::string& name : std::vector<std::string>{
           "-", sites.server.address() + "/m.gguf", "ollama:tiny", "ollama:" + host + "/a/b"}) {
    EXPECT_THAT(refusal(name), HasSubstr("opened by name")) << name;
  }
  EXPECT_TRUE(sites.server.requests().empty());
}

TEST_F(Confined, TakesAHubIdOrABuiltInNameOverAFolderOfThatName) {
  EXPECT_EQ(inspect({.name = "llama-3.1-8b"}).model.layers, 2);
  EXPECT_EQ(inspect({.name = "llama-3.1-8b", .confined = true}).model.layers, 32);
  sites.hub_files["config.json"] = kTinyConfig;
  EXPECT_EQ(inspect({.name = "org/name"}).model.hub_id, "");
  EXPECT_EQ(inspect({.name = "org/name", .confined = true}).model.hub_id, "org/name");

  const std::size_t asked = sites.server.requests().size();
  inspect({.name = "org/name", .confined = true});
  EXPECT_EQ(sites.server.requests().size(), asked);
}

TEST_F(Confined, LeavesTheFileThatALogNames) {
  const Source log{"log", std::make_shared<const std::string>(R"(
llama_model_loader: loaded meta data with 4 key-value pairs and 9 tensors from tiny.gguf (version GGUF V3 (latest))
llama_model_loader: - kv   0:       general.architecture str = llama
llama_model_loader: - kv   1:          llama.block_count u32 = 3
llama_model_loader: - kv   2:     llama.embedding_length u32 = 64
llama_model_loader: - kv   3: llama.attention.head_count u32 = 4
print_info: file size = 1.00 MiB (16.00 BPW)
llama_context: n_ctx = 512
llama_kv_cache: CPU KV buffer size = 0.38 MiB
)")};
  EXPECT_EQ(explain(log).answer.value().model.layers, 2);
  EXPECT_EQ(explain(log, confined({})).answer.value().model.layers, 3);
}

}  // namespace ask_reading_test
}  // namespace kvgauge
