#include "engines/llamacpp/engine.h"

#include "engines/llamacpp/allocate.h"
#include "engines/llamacpp/arguments.h"
#include "engines/llamacpp/flag_table.h"
#include "engines/llamacpp/read_flags.h"
#include "engines/llamacpp/releases.h"
#include "engines/llamacpp/router.h"

namespace kvgauge::llamacpp {
namespace {

constexpr PlainValues kPlainValues = {
    .flags =
        "-a -t -tb -C -Cr -Cb -Crb -td -tbd -Cd -Crd -Cbd -s -l -jf -n -gan -gaw -f -sysf -bf -ptc "
        "-o -rea -co -to -lv -lm -sps -dt -dr -hfv -hfrv -hffv -lzm -mv -lcs -lcd "
        "--threads-http --api-prefix --cors-headers --hf-repo-v --hf-file-v",
    .verbatim_flags = "-j --json-schema --grammar --chat-template",
    .variables = "LLAMA_ARG_API_PREFIX",
};

constexpr Message kLessForGgml =
    Message("lower -c, -ub or -ngl; under Ollama, num_ctx, num_batch or num_gpu");

constexpr StrayRule kStrayFailures[] = {
    {"ggml",
     {"kIOGPUCommandBufferCallbackErrorOutOfMemory",
      Message("the work needs more than the Apple GPU may use"), kLessForGgml}},
    {"ggml",
     {R"((?:CUDA|ROCm) error: out of memory|cudaMalloc failed: out of memory|ErrorOutOfDeviceMemory)",
      Message("a card ran out of memory"), kLessForGgml}},
};

}  // namespace

const Engine& engine() {
  static constexpr Engine kEngine{
      .name = "llama.cpp",
      .title = "llama.cpp",
      .cache_summary = Message("reserves every position at the start, in multiples of 256, with a "
                               "micro-batch more for each window"),
      .reserves = Engine::Reserves::Slots,
      .loads_gguf = true,
      .formats = {kGgufFormats, kGgufLadder, "f32 f16 bf16 q8_0 q5_1 q4_0"},
      .preference = [](std::string_view /*weight_format*/, bool /*is_gguf*/) { return 1; },
      .suitability = [](const Hardware&, Use, Count) { return Suitability::Usual; },
      .copies = "gguf",
      .projector_flag = "--mmproj",
      .allocate =
          [](const Job& job) {
            return allocate(job.model, settings_of(job), job.hardware, job.load);
          },
      .levers = levers_of,
      .rules_between = rules_between,
      .check_release = check_release,
      .recognises = [](const Command& command) { return program_in(command) != Program::None; },
      .router = &kRouter,
      .images = kImages,
      .flags = flag_table,
      .typed_flags = [](const Command& command) { return flags_of(command); },
      .parser_name = parser_name,
      .rejected_part = rejected_part,
      .variables = "LLAMA GGML",
      .plain = kPlainValues,
      .inputs = [](const Command& command,
                   const Companions& /*read*/) { return inputs_of(flags_of(command)); },
      .command_for = command_for,
      .read_log = read_log,
      .stray_failures = kStrayFailures,
      .server = &kServer,
      .scheduler = scheduler_of,
      .failed_requests =
          Message("{requests} end in an error: when the unified cache fills, llama.cpp fails every "
                  "running request; raise -c, or give -np without -kvu"),
      .roomy_slots =
          Message("Each slot has room for the longest request. With -kvu in the command they share "
                  "a smaller pool, but every running request fails if that fills."),
  };
  return kEngine;
}

}  // namespace kvgauge::llamacpp
