// Seeded questions in Vietnamese, whose answers and refusals may hold no English sentence.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "base/embedded.h"
#include "base/text.h"
#include "message/catalogue.h"
#include "support/expect.h"
#include "support/files.h"
#include "support/program.h"

namespace kvgauge {
namespace cli_language_test {

bool is_ascii_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

/// The word in lower case and without the punctuation around it; empty if it is no plain word.
std::string plain_word(std::string_view token) {
  while (!token.empty() && token.front() == '(') token.remove_prefix(1);
  while (!token.empty() && contains(".,;:?)", token.substr(token.size() - 1)))
    token.remove_suffix(1);
  return std::ranges::all_of(token, is_ascii_letter) ? lower(token) : "";
}

/// The text without what stands in quotes or in a command's placeholders.
std::string without_quotations(std::string line) {
  for (const auto& [opening, closing] : {std::pair('"', '"'), std::pair('<', '>')}) {
    for (std::size_t start = line.find(opening); start != std::string::npos;
         start = line.find(opening)) {
      const std::size_t end = line.find(closing, start + 1);
      if (end == std::string::npos) break;
      line.replace(start, end + 1 - start, "_");
    }
  }
  return line;
}

/// Takes two words in a row for English if the catalogue's English uses both, and its Vietnamese
/// lacks at least one. So terms that Vietnamese borrows, such as "KV cache", pass.
class EnglishFinder {
 public:
  explicit EnglishFinder(const message::Catalogue& catalogue) {
    for (const auto& [english, other] : catalogue) {
      for (const std::string& token : split(english, ' ')) english_.insert(plain_word(token));
      for (const std::string& token : split(other, ' ')) other_.insert(plain_word(token));
    }
    english_.erase("");
  }

  /// The first two such words, or "".
  std::string in(const std::string& line) const {
    const std::vector<std::string> tokens = split(without_quotations(line), ' ');
    for (std::size_t i = 1; i < tokens.size(); ++i) {
      const std::string first = plain_word(tokens[i - 1]);
      const std::string second = plain_word(tokens[i]);
      if (!english_.contains(first) || !english_.contains(second)) continue;
      const bool in_a_list = !is_ascii_letter(tokens[i - 1].back());
      if (in_a_list || (other_.contains(first) && other_.contains(second))) continue;
      return fmt::format("{} {}", first, second);
    }
    return {};
  }

 private:
  std::set<std::string> english_;
  std::set<std::string> other_;
};

constexpr const char* kLlamaCppLoad =
    R"(llama_model_load_from_file_impl: using device CUDA0 (NVIDIA GeForce RTX 3060) (0000:01:00.0) - 11500 MiB free
load_tensors: offloaded 33/33 layers to GPU
load_tensors:        CUDA0 model buffer size =  4685.30 MiB
llama_context: n_seq_max     = 1
llama_context: n_ctx         = 131072
llama_context:        CPU  output buffer size =     0.49 MiB
)";

constexpr const char* kVllmLoad =
    R"(INFO 04-22 00:16:12 [utils.py:233] non-default args: {'model': 'llama-3.1-8b', 'max_model_len': 32768}
INFO 04-22 00:16:25 [core.py:105] Initializing a V1 LLM engine (v0.19.0) with config: model='llama-3.1-8b', dtype=torch.bfloat16, seed=0
INFO 04-22 00:16:40 [gpu_model_runner.py:1] Model loading took 15.01 GiB memory and 4.1 seconds
)";

std::vector<std::string> engine_logs() {
  const std::string llama_cpp = kLlamaCppLoad;
  const std::string vllm = kVllmLoad;
  return {
      llama_cpp,
      llama_cpp +
          "llama_kv_cache: CUDA0 KV buffer size = 1124.00 MiB\nmain: server is listening on "
          "http://127.0.0.1:8080\n",
      llama_cpp +
          "ggml_backend_cuda_buffer_type_alloc_buffer: allocating 16384.00 MiB on device 0: "
          "cudaMalloc failed: out of memory\nllama_init_from_model: failed to initialize the "
          "context: failed to allocate buffer for kv cache\n",
      vllm +
          "INFO Available KV cache memory: 10.00 GiB\nINFO Maximum concurrency for 32,768 tokens "
          "per request: 2.50x\n",
      vllm +
          "ValueError: To serve at least one request with the models's max seq len (32768), (4.00 "
          "GiB KV cache is needed, which is larger than the available KV cache memory (2.00 GiB). "
          "Based on the available memory, the estimated maximum model length is 16384.\n",
      "[2026-01-02 03:04:05] server_args=ServerArgs(model_path='llama-3.1-8b', "
      "tp_size=1)\n[2026-01-02 03:04:06 TP0] KV Cache is allocated. dtype: torch.bfloat16, "
      "#tokens: 16384, K size: 1.00 GB, V size: 1.00 GB\n[2026-01-02 03:04:07 TP0] "
      "max_total_num_tokens=16384\n",
      "level=INFO source=routes.go:1 msg=\"Listening on 127.0.0.1:11434 (version "
      "0.24.0)\"\nlevel=INFO source=server.go:1 msg=\"starting runner\" cmd=\"ollama runner "
      "--ollama-engine --model /gone/sha256-0 --port 1\"\nlevel=INFO source=device.go:1 msg=\"kv "
      "cache\" device=CPU size=\"1.0 GiB\"\n",
      "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 512.00 MiB. GPU 0 has a total "
      "capacity of 24.00 GiB of which 0 bytes is free. Of the allocated memory 23.00 GiB is "
      "allocated by PyTorch, and 256.00 MiB is reserved by PyTorch but unallocated.\n",
      "CUDA error: out of memory\n",
  };
}

/// Launch files, by name. `length` is the context that their servers ask for.
std::map<std::string, std::string> launch_files(int length) {
  return {
      {"pod.yaml", fmt::format(R"(apiVersion: v1
kind: Pod
metadata: {{name: chat}}
spec:
  nodeSelector: {{nvidia.com/gpu.product: NVIDIA-L4}}
  containers:
    - name: server
      image: vllm/vllm-openai:latest
      envFrom: [{{secretRef: {{name: hf-token}}}}]
      resources: {{limits: {{nvidia.com/gpu: 1, memory: 32Gi}}}}
      args: [--model=Qwen/Qwen3-8B, --max-model-len={}]
)",
                               length)},
      {"compose.yaml", fmt::format(R"(services:
  chat:
    image: vllm/vllm-openai:v0.30.0
    gpus: all
    command: --model Qwen/Qwen3-4B --max-model-len {}
  code:
    image: lmsysorg/sglang:latest
    gpus: all
    command: python -m sglang.launch_server --model-path ${{MODEL:-Qwen/Qwen3-4B}}
)",
                                   length)},
      {"start.sh", fmt::format(R"SH(#!/bin/sh
timer vllm serve Qwen/Qwen3-4B --max-model-len ${{LENGTH:-{}}}
vllm serve Qwen/Qwen3-4B --tensor-parallel-size $(nproc)
./other.sh
)SH",
                               length)},
      {"llama.service", fmt::format(R"([Service]
ExecStart=/opt/llama-server -hf unsloth/Qwen3.6-27B-GGUF:Q4_K_M -c {} -ngl 99 $MORE
)",
                                    length)},
  };
}

/// A scrape of a vLLM that has answered so many requests.
std::string vllm_scrape(int requests) {
  std::string text = fmt::format(
      "vllm:num_requests_running 3\nvllm:num_requests_waiting 1\nvllm:num_preemptions_total {}\n",
      requests / 10);
  for (const char* name : {"vllm:request_prompt_tokens", "vllm:request_generation_tokens"}) {
    text += fmt::format(R"({0}_bucket{{le="100"}} {1}
{0}_bucket{{le="1000"}} {2}
{0}_bucket{{le="+Inf"}} {2}
{0}_count {2}
{0}_sum {3}
)",
                        name, requests / 2, requests, 300 * requests);
  }
  return text;
}

/// Draws command lines. The files that they name last as long as it does.
class QuestionDraw {
 public:
  QuestionDraw() {
    const Json listing = json_from("models");
    for (const Json& model : *listing["models"].array()) models_.push_back(*model["name"].string());
    for (const std::string& log : engine_logs()) {
      logs_.push_back(folder_.write(fmt::format("{}.log", logs_.size()), log));
    }
    trace_ = folder_.write(
        "trace.csv",
        "timestamp,input_tokens,output_tokens\n0,900,50\n0.1,300,40\n0.2,9000,10\n4,20,5\n");
    offers_ = folder_.write("offers.csv", "name,gpu,price\nx1,l4,$0.40/h\nx2,h100:2,$5/h\n");
    for (const auto& [name, text] : launch_files(8192))
      earlier_.push_back(folder_.write("old-" + name, text));
    for (const auto& [name, text] : launch_files(40960))
      launch_files_.push_back(folder_.write(name, text));
    scrapes_ = {folder_.write("0.prom", vllm_scrape(0)), folder_.write("1.prom", vllm_scrape(40)),
                folder_.write("2.prom", vllm_scrape(400))};
    damaged_ = {folder_.write("cut.json", R"({"model_type": "llama", )"),
                folder_.write("bare.json", R"({"model_type": "llama", "hidden_size": "x"})"),
                folder_.write("cut.gguf", "GGUF\x03"),
                folder_.write("page.json", "<!doctype html><html></html>"),
                folder_.write("cut.toml", "version = 1\n[load\n"),
                folder_.write("odd.csv", "x,y\n1,2\n"),
                folder_.write("empty.json", "")};
  }

  std::string question(int number) {
    if (number % 5 == 0) return refusal(number / 5);
    if (number % 50 == 1) return fit();
    if (number % 25 == 2) return help(number / 25);
    if (number % 25 < 5) return joined({"inspect", next_model(), format()});
    if (number % 25 < 8) return explain();
    if (number % 25 < 10) return replay();
    if (number % 25 > 22) return check();
    if (number % 25 == 22) return from_metrics();
    if (number % 25 == 21) return releases();
    return number % 25 < 15 ? own_command() : size();
  }

 private:
  using Choices = std::vector<std::string>;

  std::string one_of(const Choices& choices) { return choices[random_() % choices.size()]; }
  /// A braced list is evaluated in order, so every compiler draws the same questions.
  static std::string joined(const Choices& words) { return join(words, " "); }
  std::string next_model() { return models_[next_model_++ % models_.size()]; }
  std::string small_model() { return one_of({"llama-3.2-1b", "gemma-3-4b", "qwen3-8b"}); }
  std::string format() { return one_of({"", "", "", "", "--gb", "--markdown", "--csv"}); }

  std::string engine() {
    return one_of({"--engine llama.cpp", "--engine llama.cpp --weights Q4_K_M --kv-dtype q8_0",
                   "--engine ollama --weights Q4_K_M", "--engine ollama@0.24.0", "--engine vllm",
                   "--engine vllm --weights awq --kv-dtype fp8", "--engine sglang",
                   "--engine sglang --weights fp8", "--engine transformers",
                   "--engine transformers --weights nf4 --cache static"});
  }

  std::string cards() {
    return one_of({"--gpu rtx3060", "--gpu rtx4090 --ram 64GB", "--gpu h100", "--gpu h100:8",
                   "--gpu rtx4090,rtx3060", "--gpu t4 --ram 8GB", "--gpu 24GB", "--gpu mi300x",
                   "--gpu gb10"});
  }

  std::string load() {
    return one_of({"", "--context 4k", "--context 32k --sequences 4", "--context 256k",
                   "--input 3000", "--input 1000 --long-input 9000 --output 500 --sequences 8",
                   "--lengths 100,2000,30000", "--context 2k --beams 2"});
  }

  /// Large models get ample cards or none, since the search for fixes takes longer than all the
  /// rest.
  std::string size() {
    switch (random_() % 8) {
      case 0:
        return joined({"size", next_model(), "--engine all --context 8k", format()});
      case 1:
        return joined({"size", small_model(), engine(), "--context 2k,64k", cards(), format()});
      case 2:
        return joined({"size", one_of({next_model(), "--layers 4 --kv-heads 2 --head-dim 64"}),
                       load(), one_of({"--engine formula --gpu l4", ""})});
      case 3:
        return joined({"size", next_model(), engine(), "--context 4k --gpu h200:8"});
      case 4:
        return joined({"size", small_model(), engine(), load(), cards()});
      default:
        return joined({"size", next_model(), engine(), load()});
    }
  }

  std::string own_command() {
    return joined(
        {"size", small_model(), load(), one_of({cards(), ""}), "--",
         one_of({"llama-server -c 8192 -np 4", "llama-server -ngl 10 -fa off -ctk q8_0",
                 "llama-server --lora x.gguf --swa-full", "OLLAMA_NUM_PARALLEL=2 ollama serve",
                 "vllm serve --max-model-len 8192 --gpu-memory-utilization 0.5",
                 "vllm serve --enable-lora --enforce-eager", "vllm serve --cpu-offload-gb 4",
                 "python -m sglang.launch_server --mem-fraction-static 0.7",
                 "docker run --gpus all vllm/vllm-openai:v0.19.0 --max-num-seqs 2"})});
  }

  std::string fit() {
    return joined({"fit llama-3.2-1b", engine(),
                   one_of({"--gpu rtx3060 --context 8k", "--gpu 2GB --ram 16GB --context 32k",
                           "--context 8k --sequences 64 --offers " + offers_})});
  }

  std::string explain() {
    return joined({"explain", one_of({"", "llama-3.1-8b"}), one_of(logs_), format()});
  }

  std::string replay() {
    return joined({"replay", small_model(), "--trace", trace_, engine(),
                   one_of({"--gpu rtx4090", "--gpu rtx3060 --context 4k --max-sequences 1",
                           "--gpu h100 --prefill-rate 900 --decode-rate 20 --timeout 2"}),
                   format()});
  }

  std::string check() {
    const std::size_t file = random_() % launch_files_.size();
    return joined({"check", launch_files_[file], one_of({"--gpu rtx4090", "--gpu h100", ""}),
                   one_of({"", "--against " + earlier_[file], "--engine vllm@0.19,vllm@0.36",
                           "--context 4k --sequences 8 --min-speed 40", metrics()}),
                   one_of({"", "--detail", "--markdown", "--github", "--fail-on-close"})});
  }

  std::string metrics() {
    return joined({"--metrics", one_of(scrapes_),
                   one_of({"", "--interval 60 --metrics " + scrapes_.back()})});
  }

  std::string from_metrics() {
    return joined({one_of({"size", "size --detail", "size --sequences 8", "fit --min-speed 30"}),
                   "llama-3.2-1b --gpu l4", metrics()});
  }

  std::string releases() {
    return joined({"size", small_model(), "--context 8k --gpu h100 --engine",
                   one_of({"vllm@0.19,vllm@0.36", "vllm@0.36,0.15", "llama.cpp@b7000,b9222",
                           "ollama@0.12.0,0.40.0", "sglang@0.5.5,0.5.15", "vllm,sglang,mlx"}),
                   format()});
  }

  static std::string help(int number) {
    const Choices commands = {"",       "inspect", "size",       "fit",    "count",
                              "replay", "explain", "verify",     "report", "serve",
                              "models", "cards",   "completion", "manual", "check"};
    if (number < std::ssize(commands)) return commands[number] + " --help";
    return number == std::ssize(commands) ? "models" : "cards";
  }

  /// Every mistake is made at least once.
  std::string refusal(int number) {
    const Choices mistakes = {"--context 0",
                              "--context x",
                              "--contxt 4k",
                              "--context",
                              "--sequences -1",
                              "--context 1k --output 2k",
                              "--input 9 --lengths 1,2",
                              "--long-input 9",
                              "--context 1k --input 2k",
                              "--gpu rtx409",
                              "--gpu x9",
                              "--gpu a100:0",
                              "--gpu h100,",
                              "--gpu m4-max:2",
                              "--gpu h100,mi300x --engine vllm",
                              "--ram x",
                              "--engine vlm",
                              "--engine vllm@",
                              "--engine vllm@x",
                              "--engine vllm@0.19,",
                              "--engine llama.cpp@b9222,llama.cpp@x",
                              "--interval 60",
                              "--weights x",
                              "--weights awq --engine ollama",
                              "--weights Q4_K_M --engine vllm",
                              "--kv-dtype x",
                              "--kv-dtype q8_0 --engine vllm",
                              "--cache x",
                              "--block-size 0",
                              "--set x",
                              "--set x=1 --engine transformers",
                              "--kv-heads 0",
                              "--layers 2",
                              "--json --csv",
                              "--cards /gone/c.toml --gpu x9",
                              "--requests /gone/r.jsonl",
                              "--engine all -- vllm serve",
                              "--engine ollama -- vllm serve",
                              "-- x9 --y",
                              "-- llama-server -c x",
                              "-- llama-server --ctx-sise 1",
                              "-- llama-server -c",
                              "-- vllm serve -tp 7",
                              "-- vllm serve --gpu-memory-utilization 9",
                              "-- python -m sglang.launch_server --tp x"};
    if (number < std::ssize(mistakes)) return joined({"size", small_model(), mistakes[number]});
    const Choices others = {"sise",
                            "size",
                            "size llama-3.1-8",
                            "inspect /gone/config.json",
                            "inspect x9/y9",
                            "explain",
                            "count gpt2",
                            "verify",
                            "report",
                            "completion x9",
                            "replay gpt2",
                            "fit gpt2 --engine formula",
                            "fit --layers 1 --kv-heads 1 --head-dim 8"};
    const auto other = static_cast<std::size_t>(number) - mistakes.size();
    if (other < others.size()) return others[other];
    return joined({one_of({"size", "inspect", "explain", "report", "replay gpt2 --gpu l4 --trace",
                           "fit gpt2 --offers", "size gpt2 --gpu x9 --cards", "check",
                           "size gpt2 --metrics"}),
                   one_of(damaged_)});
  }

  ScratchFolder folder_;
  std::mt19937 random_{11};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same questions every time.
  Choices models_;
  std::size_t next_model_ = 0;
  Choices logs_;
  Choices launch_files_;
  Choices earlier_;  ///< A version of each of those.
  Choices scrapes_;
  Choices damaged_;
  std::string trace_;
  std::string offers_;
};

TEST(EnglishFinder, FindsSentencesButNotBorrowedTermsListsOrQuotations) {
  const EnglishFinder english(message::Catalogue{{"the KV cache is full", "KV cache đã đầy"}});
  EXPECT_EQ(english.in("Lý do: the cache is full."), "the cache");
  EXPECT_EQ(english.in("KV cache đã đầy: \"is full\"; chọn full, the"), "");
}

TEST(Vietnamese, LeavesNoEnglishSentenceInFiveHundredQuestions) {
  const ScopedVariable offline("KVGAUGE_OFFLINE", "1");
  const EnglishFinder english(message::read_catalogue(embedded_file("vi.po")));
  QuestionDraw draw;
  std::map<std::string, std::string> found;  // One example for each pair of words.
  int refused = 0;
  for (int number = 0; number < 500; ++number) {
    const std::string question = draw.question(number);
    const cli::Outcome outcome = run_line("--lang vi " + question);
    refused += outcome.output.empty() ? 1 : 0;
    std::string prose = outcome.messages;
    if (contains(question, "--csv")) {
      const std::string titles = split(outcome.output, '\n').front();
      EXPECT_THAT(titles, ::testing::MatchesRegex("[a-z0-9_,]*")) << question;
    } else {
      prose += outcome.output;
    }
    for (const std::string& line : split(prose, '\n')) {
      const std::string words = english.in(line);
      if (!words.empty()) found.emplace(words, fmt::format("{}\n  {}", question, line));
    }
  }
  for (const auto& [words, example] : found) ADD_FAILURE() << '"' << words << "\" in " << example;
  EXPECT_GE(refused, 90);
  EXPECT_LE(refused, 170);
}

}  // namespace cli_language_test
}  // namespace kvgauge
