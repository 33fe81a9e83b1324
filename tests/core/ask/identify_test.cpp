#include "ask/identify.h"

#include <fmt/core.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "ask/ask.h"
#include "ask/sent_files.h"
#include "base/text.h"
#include "question/options.h"
#include "support/expect.h"
#include "support/tiny_model.h"

namespace kvgauge::asking {
namespace ask_identify_test {

using IdentifiedAs = Identity::Kind;

Source source_holding(const std::string& name, const std::string& contents) {
  return {name, std::make_shared<const std::string>(contents)};
}

Identity of_pasted_text(const std::string& text) {
  return identify(source_holding("clipboard", text), true);
}

/// The name says nothing.
Identity of_unnamed_file(const std::string& contents) {
  return identify(source_holding("download", contents), false);
}

constexpr const char* kLogOfFailedStart = R"(
llama_model_loader: loaded meta data with 9 key-value pairs and 292 tensors from /gone/m.gguf (version GGUF V3 (latest))
llama_model_loader: - kv   0:          general.architecture str              = llama
llama_model_loader: - kv   1:             llama.block_count u32              = 32
llama_model_loader: - kv   2:          llama.context_length u32              = 131072
llama_model_loader: - kv   3:        llama.embedding_length u32              = 4096
llama_model_loader: - kv   4:     llama.feed_forward_length u32              = 14336
llama_model_loader: - kv   5:    llama.attention.head_count u32              = 32
llama_model_loader: - kv   6: llama.attention.head_count_kv u32              = 8
print_info: file size   = 4.58 GiB (4.89 BPW)
print_info: n_vocab     = 128256
llama_model_load_from_file_impl: using device CUDA0 (NVIDIA GeForce RTX 3060) (0000:01:00.0) - 11500 MiB free
load_tensors: offloaded 33/33 layers to GPU
llama_context: n_seq_max     = 1
llama_context: n_ctx         = 131072
ggml_backend_cuda_buffer_type_alloc_buffer: allocating 16384.00 MiB on device 0: cudaMalloc failed: out of memory
llama_init_from_model: failed to initialize the context: failed to allocate buffer for kv cache
)";

TEST(Identify, TakesACommandHoweverItWasCopied) {
  for (const char* text :
       {"vllm serve Qwen/Qwen3-8B", "$ llama-server -m a.gguf \\\r\n  -c 8192\r\n",
        "export CUDA_VISIBLE_DEVICES=0\nvllm serve qwen3-8b --max-model-len 8192\n",
        "# more than this gives CUDA error: out of memory\nllama-server -m a.gguf -c 4096",
        "```bash\nollama run qwen3:8b\n```", "docker run --gpus all vllm/vllm-openai --model a/b",
        "python3 -m sglang.launch_server --model-path qwen3-8b"}) {
    EXPECT_EQ(of_pasted_text(text).kind, IdentifiedAs::Command) << text;
  }
}

TEST(Identify, TellsAnErrorAloneFromALog) {
  for (const char* text :
       {"CUDA error: out of memory",
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.",
        "Error: model requires more system memory (21.5 GiB) than is available (12.1 GiB)"}) {
    EXPECT_THAT(of_pasted_text(text).kind, testing::AnyOf(IdentifiedAs::Error, IdentifiedAs::Log))
        << text;
  }
  EXPECT_EQ(of_pasted_text("CUDA error: out of memory").kind, IdentifiedAs::Error);
  EXPECT_EQ(of_unnamed_file(kLogOfFailedStart).kind, IdentifiedAs::Log);
  EXPECT_EQ(of_pasted_text(fmt::format("$ llama-server -m m.gguf{}", kLogOfFailedStart)).kind,
            IdentifiedAs::Log);
}

TEST(Identify, SaysWhichNamesHaveFilesOfTheirOwn) {
  EXPECT_EQ(of_pasted_text("qwen3-8b\n").kind, IdentifiedAs::Name);
  EXPECT_EQ(of_pasted_text("qwen3-8b").weights, "");
  EXPECT_EQ(of_pasted_text("https://huggingface.co/Qwen/Qwen3-8B").weights, "safetensors");
  EXPECT_EQ(of_pasted_text("org/name:Q8_0").weights, "gguf");
  EXPECT_EQ(of_unnamed_file("qwen3-8b\n").kind, IdentifiedAs::Unknown);
}

TEST(Identify, GoesByAFilesContent) {
  const std::pair<std::string, IdentifiedAs> files[] = {
      {tiny_gguf(), IdentifiedAs::Gguf},
      {tiny_projector(), IdentifiedAs::Companion},
      {safetensors_bytes({kTinyEmbedding}), IdentifiedAs::Safetensors},
      {kTinyConfig, IdentifiedAs::Config},
      {std::string("\xef\xbb\xbf") + kTinyConfig, IdentifiedAs::Config},
      {"services:\n  chat:\n    image: vllm/vllm-openai\n    command: --model a/b\n",
       IdentifiedAs::Launch},
      {"#!/bin/sh\nvllm serve a/b\n", IdentifiedAs::Launch},
      {"MODEL=a/b\nLENGTH=8192\n", IdentifiedAs::Variables},
      {"timestamp,input_tokens,output_tokens\n0,10,5\n", IdentifiedAs::Trace},
      {"Begin;Frage;Antwort\n0;10;5\n1;12;6\n2;9;9\n", IdentifiedAs::Trace},
      {R"({"timestamp": 0, "input_length": 10, "output_length": 5})", IdentifiedAs::Trace},
      {"input_tokens,output_tokens\n10,5\n", IdentifiedAs::Requests},
      {R"({"messages": [{"role": "user", "content": "CUDA error: out of memory"}]})",
       IdentifiedAs::Requests},
      {"name,card,count,price\nsmall,l4,1,0.3\n", IdentifiedAs::Offers},
      {"| model | size | params | backend | ngl | test | t/s |\n| - | - | - | - | - | - | - |\n"
       "| llama 8B Q4_0 | 4.33 GiB | 8.03 B | CUDA | 99 | tg128 | 120.5 \u00b1 0.3 |\n",
       IdentifiedAs::Measurements},
      {"# HELP vllm:num_requests_running Running.\nvllm:num_requests_running{engine=\"0\"} 3.0\n",
       IdentifiedAs::Metrics}};
  for (const auto& [contents, kind] : files) {
    EXPECT_EQ(of_unnamed_file(contents).kind, kind) << printable(contents.substr(0, 60));
  }
}

TEST(Identify, IsNotMisledByAnExtension) {
  const std::string offers = "name,card,count,price\nsmall,l4,1,0.3\n";
  for (const char* name : {"a.json", "a.log", "a.gguf", "a.toml"}) {
    EXPECT_EQ(identify(source_holding(name, offers), false).kind, IdentifiedAs::Offers) << name;
  }
}

TEST(Identify, GivesTheQuestionOfASheet) {
  const Json fields = Json::parse(R"({"model": "qwen3-8b", "input": 900, "output": 100})", "test");
  const std::string sheet = render_result(ask(request_from_json(Action::Sheet, fields), {}), {});
  const Identity identity = of_unnamed_file(sheet);
  EXPECT_EQ(identity.kind, IdentifiedAs::Sheet);
  EXPECT_THAT(join(identity.arguments, " "), HasSubstr("qwen3-8b --input 900 --output 100"));
}

TEST(Identify, GivesThePartsOfAGgufOneSet) {
  const auto set_of = [](const char* name) {
    return identify(source_holding(name, tiny_gguf()), false).set;
  };
  EXPECT_EQ(set_of("a-Q8_0-00001-of-00002.gguf"), set_of("a-Q8_0-00002-of-00002.gguf"));
  EXPECT_NE(set_of("a-Q8_0.gguf"), set_of("a-Q4_0.gguf"));
}

TEST(Identify, SaysWhyATextIsOfNoUse) {
  const std::pair<const char*, const char*> files[] = {
      {"Dear all,\nit's lunch at noon, then cake.\n", "does not read as a model"},
      {"", "empty"},
      {"<!DOCTYPE html><p>Log in", "HTML page"},
      {"version https://git-lfs.github.com/spec/v1\noid sha256:12\nsize 9\n", "Git LFS"},
      {R"({"tokenizer_class": "Qwen2Tokenizer"})", "not a language model's config"}};
  for (const auto& [contents, words] : files) {
    const Identity identity = of_unnamed_file(contents);
    EXPECT_EQ(identity.kind, IdentifiedAs::Unknown) << contents;
    EXPECT_THAT(identity.refusal, HasSubstr(words));
  }
  EXPECT_THAT(of_pasted_text("vllm serve a/b \u2013max-model-len 9").refusal, HasSubstr("dash"));
}

Result asked_with_sent(Action action, const std::string& fields, const std::vector<Source>& files) {
  std::vector<SentFile> sent;
  sent.reserve(files.size());
  for (const Source& file : files) sent.push_back({file});
  const Sources built_in;
  return ask(request_from_json(action, Json::parse(fields, "test")), WithSentFiles(sent, built_in));
}

TEST(SentFiles, AreFoundByTheLastStepOfACommandsPath) {
  const std::vector<Source> files = {source_holding("m.gguf", tiny_gguf()),
                                     source_holding("mm.gguf", tiny_projector())};
  const auto weights_with = [&](std::string_view flags) {
    const std::string fields =
        fmt::format(R"({{"command": "llama-server -m /a/m.gguf {}"}})", flags);
    return std::get<Answer>(asked_with_sent(Action::Size, fields, files).value).lines.weights.bytes;
  };
  EXPECT_GT(weights_with("--mmproj ~/b/mm.gguf"), weights_with(""));
  EXPECT_THROW(weights_with("--mmproj /etc/hostname"), InputError);
}

TEST(SentFiles, MakeAFolder) {
  const Result result = asked_with_sent(
      Action::Inspect, R"({"model": "tiny"})",
      {source_holding("tiny/config.json", kTinyConfig),
       source_holding("tiny/model.safetensors", safetensors_bytes({kTinyEmbedding, kTinyQuery}))});
  const auto& sheet = std::get<Worksheet>(result.value);
  EXPECT_EQ(sheet.model.name, "tiny");
  EXPECT_EQ(sheet.weights.value_or(WeightSummary{}).size.bytes, Bytes{12'800 + 8'192});
}

TEST(SentFiles, LetEveryFixOfALogBeAskedWithTheLogForItsModel) {
  const Source log = source_holding("start.log", kLogOfFailedStart);
  const Json fields = Json::Object{{"log", Json::Object{{"text", kLogOfFailedStart}}}};
  const Result result = asked_with_sent(Action::Explain, fields.dump(), {});
  const std::vector<Fix> fixes =
      std::get<Explanation>(result.value).answer.value_or(Answer{}).fixes;
  ASSERT_FALSE(fixes.empty());
  for (const Fix& fix : fixes) {
    EXPECT_EQ(asked_with_sent(Action::Size, question_json(fix.question).dump(), {log}).yes, true)
        << fix.summary;
  }
}

}  // namespace ask_identify_test
}  // namespace kvgauge::asking
