#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "kvgauge/kvgauge.h"
#include "support/expect.h"
#include "support/files.h"
#include "support/program.h"

namespace kvgauge {
namespace ask_explain_test {

using Agreement = ExplainedLine::Match;
using ::testing::Contains;

Explanation explained(const std::string& log, std::string_view options = "") {
  const ScratchFolder folder;
  return explain(folder.write("start.log", log), question_from(options));
}

ExplainedLine line_for(const Explanation& explanation, std::string_view place,
                       std::string_view item) {
  for (const ExplainedLine& line : explanation.lines) {
    if (line.place == place && line.item == item) return line;
  }
  ADD_FAILURE() << "no line for " << item << " on " << place;
  return {};
}

/// Llama 3.1 8B's shape, as llama.cpp's loader prints it.
constexpr const char* kLoader = R"(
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
)";

/// 8,192 cells of 128 KiB are 1,024 MiB.
std::string llama_log(std::string_view kv_mib = "1024.00") {
  return fmt::format(R"({}load_tensors:   CPU_Mapped model buffer size =  4685.30 MiB
llama_context: n_seq_max     = 2
llama_context: n_ctx         = 8192
llama_context: kv_unified    = false
llama_context:        CPU  output buffer size =     0.98 MiB
llama_kv_cache:        CPU KV buffer size =  {} MiB
main: server is listening on http://127.0.0.1:8080
)",
                     kLoader, kv_mib);
}

TEST(Explain, SetsLlamaCppsBuffersBesideTheCalculationWithoutTheFile) {
  const Explanation result = explained(llama_log());
  EXPECT_TRUE(result.started);
  EXPECT_EQ(line_for(result, "host", "KV cache").match, Agreement::Exact);
  EXPECT_EQ(line_for(result, "host", "outputs").match, Agreement::Exact);
  EXPECT_EQ(line_for(result, "host", "weights").evidence, Evidence::Estimated);
  EXPECT_EQ(result.unaccounted, Bytes{0});
}

TEST(Explain, ShowsWhatIsUnaccountedFor) {
  const Explanation result = explained(llama_log("1124.00"));
  EXPECT_EQ(line_for(result, "host", "KV cache").match, Agreement::Differs);
  EXPECT_EQ(result.unaccounted, 100 * kMiB);
}

TEST(Explain, ReadsALogAsPeoplePasteIt) {
  std::string pasted = "\xef\xbb\xbfHere is my log:\r\n";
  for (const std::string& line : split(llama_log(), '\n')) {
    pasted += fmt::format("llama-1  | 2026-01-02T03:04:05Z \x1b[32mI \x1b[0m{}\x1b[0m\r\n", line);
  }
  EXPECT_EQ(line_for(explained(pasted), "host", "KV cache").match, Agreement::Exact);
}

TEST(Explain, SkipsTheDryRunOfFit) {
  const std::string dry_run = fmt::format(
      "{}print_info: no_alloc = 1\nllama_kv_cache: CPU KV buffer size = 7.00 MiB\n", kLoader);
  EXPECT_EQ(line_for(explained(dry_run + llama_log()), "host", "KV cache").match, Agreement::Exact);
}

TEST(Explain, StillShowsTheFiguresOfALogCutAtBothEnds) {
  const Explanation result =
      explained("llama_kv_cache:      CUDA1 KV buffer size =   512.00 MiB\nllama_cont");
  EXPECT_EQ(line_for(result, "GPU 1", "KV cache").match, Agreement::NotCalculated);
  EXPECT_THAT(note_in(result.notes, "not-calculated"), HasSubstr("MODEL"));
  EXPECT_NE(note_in(result.notes, "log-cut-short"), "");
}

TEST(Explain, NamesTheCauseAndAFixThatFitsForAFailedStart) {
  const Explanation result = explained(fmt::format(R"({}
llama_model_load_from_file_impl: using device CUDA0 (NVIDIA GeForce RTX 3060) (0000:01:00.0) - 11500 MiB free
load_tensors: offloaded 33/33 layers to GPU
llama_context: n_seq_max     = 1
llama_context: n_ctx         = 131072
ggml_backend_cuda_buffer_type_alloc_buffer: allocating 16384.00 MiB on device 0: cudaMalloc failed: out of memory
llama_init_from_model: failed to initialize the context: failed to allocate buffer for kv cache
)",
                                                   kLoader));
  EXPECT_THAT(result.failure->cause,
              HasSubstr("KV cache does not fit beside the weights (it asked for 16384.00 MiB"));
  EXPECT_EQ(result.answer->verdict.fits, false);
  EXPECT_THAT(render(result), HasSubstr("-c "));
  EXPECT_FALSE(result.answer->fixes.empty());
}

TEST(Explain, ReadsTheLastLoadOfOllamasOwnEngine) {
  const std::string load =
      R"(level=INFO source=server.go:1 msg="starting runner" cmd="ollama runner --ollama-engine --model /gone/sha256-0 --port 1"
level=INFO source=runner.go:1 msg=load request="{{Operation:commit Parallel:2 BatchSize:512 FlashAttention:Disabled KvSize:{} KvCacheType: NumThreads:1}}"
level=INFO source=device.go:1 msg="kv cache" device=CPU size="{}"
level=INFO source=server.go:1 msg="llama runner started in 1.00 seconds"
)";
  const Explanation result = explained(
      "level=INFO source=routes.go:1 msg=\"Listening on 127.0.0.1:11434 (version 0.24.0)\"\n" +
          fmt::format(fmt::runtime(load), 8192, "1.0 GiB") +
          fmt::format(fmt::runtime(load), 2048, "256.0 MiB"),
      "llama-3.1-8b");
  EXPECT_EQ(result.engine.release, "0.24.0");
  EXPECT_EQ(line_for(result, "host", "KV cache and state").match, Agreement::Exact);
  EXPECT_EQ(result.answer->cache.kv.bytes, 256 * kMiB);
}

constexpr const char* kVllmStart = R"(
(APIServer pid=1) INFO 04-22 00:16:12 [utils.py:233] non-default args: {'model': 'llama-3.1-8b', 'api_key': ['secret'], 'max_model_len': 32768, 'tensor_parallel_size': 2}
(EngineCore pid=2) INFO 04-22 00:16:25 [core.py:105] Initializing a V1 LLM engine (v0.19.0) with config: model='llama-3.1-8b', dtype=torch.bfloat16, seed=0
(Worker_TP1 pid=4) INFO 04-22 00:16:40 [gpu_model_runner.py:1] Model loading took 7.51 GiB memory and 4.1 seconds
)";

TEST(Explain, ChecksVllmsConcurrencyAgainstItsOwnPool) {
  // Each of 2 ranks keeps 64 KiB a position, so 32,768 positions take 2 GiB.
  const Explanation result = explained(std::string(kVllmStart) + R"(
(Worker_TP0 pid=3) INFO Available KV cache memory: 10.00 GiB
(EngineCore pid=2) INFO Maximum concurrency for 32,768 tokens per request: 5.00x)");
  EXPECT_EQ(line_for(result, "GPU 0", "pool").match, Agreement::Given);
  EXPECT_EQ(line_for(result, "GPU 0", "sequences in the pool").match, Agreement::Exact);
  EXPECT_NEAR(line_for(result, "GPU 1", "weights").calculated / 0x1p30, 7.51, 0.05);
  EXPECT_THAT(result.answer->command, ::testing::Not(Contains(HasSubstr("secret"))));
}

TEST(Explain, GivesTheLengthThatVllmWouldStartWith) {
  const Explanation result =
      explained(std::string(kVllmStart) +
                "ValueError: To serve at least one request with the models's max seq len (32768), "
                "(2.00 GiB KV cache is needed, "
                "which is larger than the available KV cache memory (1.00 GiB). Based on the "
                "available memory, the estimated maximum model length is 16384.");
  EXPECT_THAT(result.failure->advice, HasSubstr("--max-model-len 16384"));
  EXPECT_EQ(result.answer->verdict.starts, false);
  // The cards are not known, so a larger pool is not known to fit.
  EXPECT_FALSE(result.answer->fixes.empty());
  for (const Fix& fix : result.answer->fixes)
    EXPECT_THAT(fix.summary, ::testing::Not(HasSubstr("--kv-cache-memory-bytes")));
}

TEST(Explain, SaysWhenAFailureIsNotAboutMemory) {
  const Explanation result =
      explained(std::string(kVllmStart) + R"(Traceback (most recent call last):
OSError: no file named model.safetensors
RuntimeError: Engine core initialization failed.)");
  EXPECT_EQ(result.failure->cause, "it reported: OSError: no file named model.safetensors");
  EXPECT_THAT(result.failure->advice, HasSubstr("no shortage of memory"));
}

TEST(Explain, AddsUpSglangsKeysAndValues) {
  // 16,384 tokens of 128 KiB.
  const Explanation result = explained(
      R"([2026-01-02 03:04:05] server_args=ServerArgs(model_path='llama-3.1-8b', tp_size=1, context_length=None, api_key='x')
[2026-01-02 03:04:06 TP0] KV Cache is allocated. dtype: torch.bfloat16, #tokens: 16384, K size: 1.00 GB, V size: 1.00 GB
[2026-01-02 03:04:07 TP0] max_total_num_tokens=16384, chunked_prefill_size=8192)");
  EXPECT_EQ(result.engine.name, "sglang");
  EXPECT_EQ(line_for(result, "GPU 0", "KV cache").match, Agreement::Exact);
}

/// On a card of 24 GiB.
Failure torch_error(const char* wanted, const char* free, const char* tensors, const char* idle) {
  return explained(fmt::format("Traceback\ntorch.OutOfMemoryError: CUDA out of memory. Tried to "
                               "allocate {}. GPU 0 has a "
                               "total capacity of 24.00 GiB of which {} is free. Of the allocated "
                               "memory {} is allocated "
                               "by PyTorch, and {} is reserved by PyTorch but unallocated.",
                               wanted, free, tensors, idle))
      .failure.value();
}

TEST(Explain, TellsTheCausesOfPyTorchsErrorApartByItsFigures) {
  const Failure full = torch_error("512.00 MiB", "0 bytes", "23.00 GiB", "256.00 MiB");
  EXPECT_THAT(full.cause, HasSubstr("the card is full"));
  EXPECT_THAT(full.cause, HasSubstr("768 MiB was in use outside"));  // 24 - 23 - 0.25 GiB
  EXPECT_EQ(full.log_line, 2);
  EXPECT_THAT(torch_error("64.00 GiB", "8.00 GiB", "15.00 GiB", "0 bytes").cause,
              HasSubstr("one tensor"));
  EXPECT_THAT(torch_error("1.00 GiB", "512.00 MiB", "5.00 GiB", "0 bytes").advice,
              HasSubstr("nvidia-smi"));
  EXPECT_THAT(torch_error("2.00 GiB", "512.00 MiB", "18.00 GiB", "5.00 GiB").advice,
              HasSubstr("expandable_segments"));
}

TEST(Explain, ReadsPyTorchsOlderWordingAndClaimsNoStart) {
  const Explanation result = explained(
      "RuntimeError: CUDA out of memory. Tried to allocate 20.00 MiB (GPU 0; 11.00 GiB total "
      "capacity; 10.00 GiB already allocated; 5.00 MiB free; 10.50 GiB reserved in total by "
      "PyTorch)");
  EXPECT_THAT(result.failure->cause, HasSubstr("kept 512 MiB idle"));
  EXPECT_FALSE(result.answer);
  EXPECT_THAT(render(result), HasSubstr("OUT OF MEMORY"));
}

TEST(Explain, ReadsTheOneLineThatPeoplePaste) {
  for (const auto& [line, title, cause] : {
           std::tuple{
               "Error: llama runner process has terminated: cudaMalloc failed: out of memory",
               "Ollama", "a card ran out"},
           {"Error: llama-server process has terminated: signal: killed", "Ollama", "host memory"},
           {"Error: model runner has unexpectedly stopped", "Ollama", "does not say why"},
           {"torch.OutOfMemoryError: CUDA out of memory. Tried to allo", "PyTorch",
            "a card ran out"},
           {"MPS backend out of memory (MPS allocated: 17 GB, max allowed: 18.13 GB)", "PyTorch",
            "18.13 GB"},
           {"CUDA error: out of memory", "ggml", "a card ran out"},
           {"error: Insufficient Memory (8:kIOGPUCommandBufferCallbackErrorOutOfMemory)", "ggml",
            "Apple GPU"},
           {"RuntimeError: Prefill out of memory. Try to lower your batch size.", "SGLang", "pool"},
           {"RuntimeError: Hybrid state cache is too small to serve any requests. Try to increase "
            "--mem-fraction-static",
            "SGLang", "recurrent state"},
           {"Out of memory: Killed process 42 (llama-server) total-vm:1kB", "Linux",
            "llama-server"},
       }) {
    const Explanation result = explained(line);
    EXPECT_EQ(result.engine.title, title) << line;
    EXPECT_THAT(result.failure->cause, HasSubstr(cause));
  }
}

TEST(Explain, AnAllocationThatLlamaCppRetriesIsNoFailure) {
  const Explanation result = explained(R"(llama_kv_cache: CUDA1 KV buffer size = 512.00 MiB
ggml_backend_cuda_buffer_type_alloc_buffer: allocating 900.00 MiB on device 1: cudaMalloc failed: out of memory
graph_reserve: failed to allocate compute buffers
sched_reserve: compute buffer allocation failed, retrying without pipeline parallelism)");
  EXPECT_FALSE(result.failure);
}

TEST(Explain, TheTailOfAServingVllmIsNotAFailedStart) {
  const Explanation result = explained(R"((EngineCore pid=2) ERROR Dumping input data for V1 engine
(EngineCore pid=2) ERROR CUDA out of memory. Tried to allocate 2.00 GiB)");
  EXPECT_THAT(render(result), HasSubstr("FAILED AFTER STARTING"));
}

std::string flag_in(const Explanation& explanation, std::string_view flag) {
  const std::vector<std::string>& words = explanation.answer->command;
  const auto found = std::ranges::find(words, flag);
  return found == words.end() || found + 1 == words.end() ? "" : *(found + 1);
}

constexpr const char* kOneCard =
    "llama_model_load_from_file_impl: using device CUDA0 (NVIDIA GeForce RTX 3060) - 11500 MiB "
    "free";

TEST(Explain, TakesAMappedSpanForNoMoreThanTheFile) {
  // The host's tensors lie at both ends of the file, so its span is all of it.
  const Explanation result = explained(fmt::format(R"({}{}
load_tensors: offloaded 25/33 layers to GPU
load_tensors: CUDA0 model buffer size = 3400.00 MiB
load_tensors: CPU_Mapped model buffer size = 4685.30 MiB)",
                                                   kOneCard, kLoader));
  EXPECT_EQ(line_for(result, "host", "mapped file").match, Agreement::InRange);
  EXPECT_EQ(result.unaccounted, Bytes{0});
  EXPECT_THAT(note_in(result.notes, "mapped-span"), HasSubstr("used elsewhere"));
}

TEST(Explain, RebuildsLayersWhosePatternTheLogCutsShort) {
  const std::string loader = R"(
llama_model_loader: loaded meta data with 12 key-value pairs and 99 tensors from /gone/g.gguf (version GGUF V3 (latest))
llama_model_loader: - kv 0: general.architecture str = gemma4
llama_model_loader: - kv 1: gemma4.block_count u32 = 12
llama_model_loader: - kv 2: gemma4.context_length u32 = 131072
llama_model_loader: - kv 3: gemma4.embedding_length u32 = 1024
llama_model_loader: - kv 4: gemma4.feed_forward_length u32 = 4096
llama_model_loader: - kv 5: gemma4.attention.head_count u32 = 8
llama_model_loader: - kv 6: gemma4.attention.head_count_kv u32 = 2
llama_model_loader: - kv 7: gemma4.attention.key_length u32 = 512
llama_model_loader: - kv 8: gemma4.attention.value_length u32 = 512
llama_model_loader: - kv 9: gemma4.attention.key_length_swa u32 = 256
llama_model_loader: - kv 10: gemma4.attention.value_length_swa u32 = 256
llama_model_loader: - kv 11: gemma4.attention.sliding_window u32 = 512
llama_model_loader: - kv 12: gemma4.attention.sliding_window_pattern arr[bool,12] = [true, true, true, true, true, false,...
print_info: file size = 512.00 MiB (8.50 BPW)
print_info: n_vocab = 262144
llama_context: n_seq_max = 1
llama_context: n_ctx = 8192
)";
  // A full layer takes 8,192 cells of 4 KiB, and a sliding one 1,024 of 2 KiB.
  const Explanation repeated = explained(loader + "llama_kv_cache: CPU KV buffer size = 84.00 MiB");
  EXPECT_EQ(line_for(repeated, "host", "KV cache").match, Agreement::Exact);
  EXPECT_THAT(note_in(repeated.notes, "list-extended"), HasSubstr("sliding_window_pattern"));

  const Explanation listed = explained(
      loader +
      "print_info: n_embd_k_gqa = [512, 512, 512, 512, 512, 1024, 512, 512, 1024, 512, 512, 1024]\n"
      "llama_kv_cache: CPU KV buffer size = 114.00 MiB");
  EXPECT_EQ(line_for(listed, "host", "KV cache").match, Agreement::Exact);
  EXPECT_EQ(note_in(listed.notes, "list-extended"), "");
}

TEST(Explain, WritesOnlyFlagsThatTheLoggedBuildTakes) {
  const Explanation result =
      explained("build: 5760 (0000000)\n" + llama_log() + "llama_context: flash_attn = 1\n");
  EXPECT_THAT(result.answer->command, ::testing::Not(Contains("-fit")));
  EXPECT_THAT(result.answer->command, ::testing::Not(Contains("on")));
  EXPECT_EQ(flag_in(explained("build: 9000 (0000000)\n" + llama_log()), "-fit"), "off");
}

TEST(Explain, FindsTheSplitThatTheBuffersShow) {
  // 8 and 24 layers, each with 8,192 cells of 4 KiB.
  const Explanation result = explained(fmt::format(R"({}
llama_model_load_from_file_impl: using device CUDA1 (NVIDIA GeForce RTX 3060) - 11500 MiB free{}
load_tensors: offloaded 33/33 layers to GPU
load_tensors: CPU_Mapped model buffer size = 281.81 MiB
load_tensors: CUDA0 model buffer size = 1000.00 MiB
load_tensors: CUDA1 model buffer size = 3403.49 MiB
llama_context: n_seq_max = 1
llama_context: n_ctx = 8192
llama_kv_cache: CUDA0 KV buffer size = 256.00 MiB
llama_kv_cache: CUDA1 KV buffer size = 768.00 MiB)",
                                                   kOneCard, kLoader));
  EXPECT_EQ(flag_in(result, "-ts"), "8,25");
  EXPECT_EQ(result.unaccounted, Bytes{0});
  EXPECT_THAT(note_in(result.notes, "flag-inferred"), HasSubstr("-ts"));
}

TEST(Explain, FindsHowManyLayersKeptTheirExpertsOnTheHost) {
  // 8 layers of 3 x 64 x 512 x 2,048 expert values are 192 MiB each at 8 bits; 3 stay on the host.
  const Explanation result = explained(fmt::format(R"({}
llama_model_loader: loaded meta data with 9 key-value pairs and 99 tensors from /gone/e.gguf (version GGUF V3 (latest))
llama_model_loader: - kv 0: general.architecture str = qwen3moe
llama_model_loader: - kv 1: qwen3moe.block_count u32 = 8
llama_model_loader: - kv 2: qwen3moe.context_length u32 = 4096
llama_model_loader: - kv 3: qwen3moe.embedding_length u32 = 2048
llama_model_loader: - kv 4: qwen3moe.attention.head_count u32 = 16
llama_model_loader: - kv 5: qwen3moe.attention.head_count_kv u32 = 4
llama_model_loader: - kv 6: qwen3moe.expert_count u32 = 64
llama_model_loader: - kv 7: qwen3moe.expert_used_count u32 = 8
llama_model_loader: - kv 8: qwen3moe.expert_feed_forward_length u32 = 512
print_info: file size = 1744.00 MiB (8.00 BPW)
print_info: n_vocab = 32768
load_tensors: offloaded 9/9 layers to GPU
load_tensors: CUDA_Host model buffer size = 640.00 MiB
load_tensors: CUDA0 model buffer size = 1104.00 MiB)",
                                                   kOneCard));
  EXPECT_EQ(flag_in(result, "--n-cpu-moe"), "3");
  EXPECT_EQ(result.unaccounted, Bytes{0});
}

TEST(Explain, ReadsTheLoadBeforeOneThatIsStillWaiting) {
  const std::string runner =
      R"(level=INFO source=server.go:1 msg="starting runner" cmd="ollama runner --model /gone/m.gguf --ctx-size 8192 --parallel 2")";
  const Explanation result = explained(
      runner + llama_log() +
      "level=INFO source=server.go:1 msg=\"llama runner started in 1.00 seconds\"\n"
      "llama_model_loader: loaded meta data with 1 key-value pairs from /gone/next (version 3)\n" +
      runner);
  EXPECT_TRUE(result.started);
  EXPECT_EQ(line_for(result, "host", "KV cache").calculated, 0x1p30);
  EXPECT_THAT(note_in(result.notes, "later-start-unread"), HasSubstr("earlier one"));
}

TEST(Explain, TakesVllmsBatchFromWhatItCompiledAndChecksItsTokens) {
  // 10 GiB hold 163,840 positions of 64 KiB.
  const Explanation result = explained(std::string(kVllmStart) + R"(
INFO compilation_config={'compile_ranges_endpoints': [512, 4096]}
(Worker_TP0 pid=3) INFO Available KV cache memory: 10.00 GiB
INFO GPU KV cache size: 163,840 tokens, Maximum concurrency for 32,768 tokens per request: 5.00x)");
  EXPECT_EQ(flag_in(result, "--max-num-batched-tokens"), "4096");
  EXPECT_EQ(line_for(result, "GPU 0", "tokens in the pool").match, Agreement::Exact);
  // The figure for loading holds 32 MiB of rotary tables too.
  EXPECT_EQ(line_for(result, "GPU 1", "weights").match, Agreement::InRange);
}

TEST(Explain, ReadsSglangsSettingsAsADictionaryAndAPoolThatWasSizedLast) {
  // 16,384 tokens of 128 KiB on each of two replicas.
  const Explanation result = explained(
      R"([2026-01-02 03:04:05] server_args={'model_path': '/gone/Llama-3.1-8B', 'tp_size': 1, 'dp_size': 2, 'context_length': 8192, 'cpu_offload_gb': 0}
[2026-01-02 03:04:06 DP1] KV Cache VA upper bound. dtype: torch.bfloat16, #tokens: 65536, K size: 4.00 GB, V size: 4.00 GB
[2026-01-02 03:04:07 DP1] Post-capture KV sizing: KV cache allocated. dtype: torch.bfloat16, #tokens: 16384, KV size: 2.00 GB, avail mem=1.00 GB)");
  EXPECT_EQ(line_for(result, "GPU 1", "KV cache").match, Agreement::Exact);
  EXPECT_THAT(note_in(result.notes, "model-by-name"), HasSubstr("llama-3.1-8b"));
}

TEST(Explain, NamesNcclsFailureAloneAndInAServersLog) {
  const std::string error =
      "Traceback\ntorch.distributed.DistBackendError: NCCL error, unhandled cuda error\n"
      "Failed to CUDA calloc 1048576 bytes\n";
  for (const std::string& log : {error, kVllmStart + error}) {
    EXPECT_THAT(explained(log).failure->cause, HasSubstr("no room for 1048576 bytes"));
  }
}

TEST(Explain, AdvisesOnlyWhatCanBeEnough) {
  const auto short_pool = [](const char* pool) {
    return explained(fmt::format("ValueError: max seq len (32768), (4.00 GiB KV cache is needed, "
                                 "which is larger than the available KV cache memory ({} GiB). The "
                                 "estimated maximum model length is 8192.",
                                 pool))
        .failure->advice;
  };
  EXPECT_THAT(short_pool("3.00"), HasSubstr("fp8"));
  EXPECT_THAT(short_pool("1.00"), ::testing::Not(HasSubstr("fp8")));

  // 7.5 GiB of weights on each card of 8 GB: no larger budget would hold them.
  const Explanation result =
      explained(std::string(kVllmStart) + "ValueError: No available memory for the cache blocks.",
                "--gpu rtx4060:2");
  EXPECT_EQ(result.failure->advice, result.answer->fixes.at(0).summary);
  EXPECT_THAT(render(result), ::testing::Not(HasSubstr("raise --gpu-memory-utilization")));
}

/// Llama 3.1 8B in Q4_K_M, whole on one card.
std::string offloaded_to(std::string_view card, std::string_view compute_mib) {
  return fmt::format(R"({0}load_tensors: offloaded 33/33 layers to GPU
load_tensors: CPU_Mapped model buffer size = 281.81 MiB
load_tensors: {1} model buffer size = 4403.49 MiB
llama_context: n_seq_max = 1
llama_context: n_ctx = 4096
llama_context: n_ubatch = 512
llama_kv_cache: {1} KV buffer size = 512.00 MiB
sched_reserve: {1} compute buffer size = {2} MiB
)",
                     kLoader, card, compute_mib);
}

TEST(Explain, TakesAnUnnamedBuildForOneThatReservedWhatTheLogShows) {
  // Logits for a whole micro-batch are 250.5 MiB, which the newest builds do not reserve.
  const std::string log = kOneCard + offloaded_to("CUDA0", "258.50");
  const Explanation older = explained(log);
  EXPECT_EQ(older.engine.release, "b9445");
  EXPECT_EQ(older.unaccounted, Bytes{0});
  EXPECT_THAT(note_in(older.notes, "release-inferred"), HasSubstr("b9445"));
  // A line that only newer builds print leaves the gap in view, as does a named release.
  EXPECT_GT(explained(log + "llama_context: n_outputs_max = 1\n").unaccounted, Bytes{0});
  EXPECT_GT(explained(log, "--engine llama.cpp@v1.0.0").unaccounted, Bytes{0});
}

TEST(Explain, SetsOllamasLoadBesideTheCardThatItTook) {
  constexpr std::string_view kCard =
      R"(source=types.go:1 msg="inference compute" id=0 library=CUDA name=CUDA{} description="{}" total="{} GiB" available="11.0 GiB")";
  const Explanation result = explained(fmt::format(
      R"log(source=routes.go:1 msg="Listening on 127.0.0.1:11434 (version 0.24.0)"
{}
{}
source=server.go:1 msg="starting runner" cmd="ollama runner --model /gone/m.gguf --ctx-size 4096"
{}source=server.go:1 msg="llama runner started in 1.00 seconds")log",
      fmt::format(kCard, 1, "NVIDIA GeForce RTX 3090", "24.0"),
      fmt::format(kCard, 0, "NVIDIA GeForce RTX 3060", "12.0"), offloaded_to("CUDA1", "258.50")));
  ASSERT_EQ(result.answer->devices.size(), 1U);
  EXPECT_EQ(result.answer->devices[0].usable->bytes, 24 * kGiB);
  EXPECT_EQ(result.unaccounted, Bytes{0});
}

TEST(Explain, GivesARebuiltModelsOutputLayerTheQuantisersSixBits) {
  // With the output layer alone on the card: 128,256 x 4,096 values in Q6_K.
  const Explanation result = explained(fmt::format(R"(build: 9000 (0000000)
{}{}load_tensors: offloaded 1/33 layers to GPU
load_tensors: CUDA0 model buffer size = 410.98 MiB)",
                                                   kOneCard, kLoader));
  EXPECT_NEAR(line_for(result, "GPU 0", "weights").calculated / 0x1p20, 410.98, 0.1);
}

TEST(Explain, ARebuiltModelsCardBorrowsTheMatricesOnTheHost) {
  // This build offloads the output layer last. The card copies its 411 MiB beside the logits.
  const Explanation result = explained(fmt::format(R"(build: 7423 (0000000)
{}{}load_tensors: offloaded 32/33 layers to GPU
llama_context: n_ctx = 4096
llama_context: CUDA0 compute buffer size = 669.48 MiB)",
                                                   kOneCard, kLoader));
  EXPECT_NEAR(line_for(result, "GPU 0", "scratch").calculated / 0x1p20, 669.48, 10);
}

TEST(Explain, TakesANamedCardsSizeFromTheLogUnlessItIsAnotherCard) {
  const auto usable = [](std::string_view cards) {
    const std::string log =
        std::string(kVllmStart) + "Free memory on device (22.50/24.00 GiB) on startup.\n";
    return explained(log, cards).answer->devices[1].usable->bytes;
  };
  EXPECT_EQ(usable("--gpu rtx3090:2"), 24 * kGiB);
  EXPECT_GT(usable("--gpu h100:2"), 79 * kGiB);
}

TEST(Explain, SaysThatItWasTheDraftThatDidNotFit) {
  const std::string failure = "ERROR Failed to load model - not enough GPU memory.\n";
  const std::string start = kVllmStart;
  EXPECT_THAT(explained(start + "INFO Loading drafter model...\n" + failure).failure->cause,
              HasSubstr("the draft's"));
  EXPECT_EQ(explained(start + failure).failure->cause, "the weights do not fit");
}

TEST(Explain, ADriversErrorWhileLoadingIsAFailureButNotOfMemory) {
  const Explanation result = explained(std::string(kLoader) + "ROCm error: illegal memory access\n",
                                       "--gpu rtx4060 -- llama-server -c 65536 -ngl 99");
  EXPECT_EQ(result.answer->verdict.fits, false);
  EXPECT_TRUE(result.answer->fixes.empty());
  EXPECT_THAT(result.failure.value().cause, HasSubstr("illegal memory access"));
  EXPECT_THAT(result.failure->advice, HasSubstr("no shortage of memory"));
}

TEST(Explain, RefusesALogWithNothingToRead) {
  EXPECT_THAT(refusal_of([] { explained("good morning\n"); }), HasSubstr("nothing in it reads as"));
  EXPECT_THAT(refusal_of([] { explained("srv    load_model: loading model 'm.gguf'\n"); }),
              HasSubstr("-lv 4"));
}

}  // namespace ask_explain_test
}  // namespace kvgauge
