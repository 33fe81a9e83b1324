#include "engines/ollama/engine.h"

#include "engines/ollama/arguments.h"
#include "engines/ollama/releases.h"

namespace kvgauge::ollama {
namespace {

constexpr PlainValues kPlainValues = {
    .flags = "--keepalive --dimensions --draft-quantize --think",
    .verbatim_flags = "--format",
    .variables =
        "OLLAMA_KEEP_ALIVE OLLAMA_EXPERIMENT OLLAMA_REMOTES OLLAMA_FLASH_ATTENTION "
        "OLLAMA_SCHED_SPREAD OLLAMA_NEW_ENGINE",
    .model_operand = true,
    .client = "ollama",
    .client_verbs = "pull run create stop ps show list",
    .client_options = "-f --file -q --quantize",
};

}  // namespace

const Engine& engine() {
  static constexpr Engine kEngine{
      .name = "ollama",
      .title = "Ollama",
      .cache_summary =
          Message("reserves a whole context for each slot, with a batch more for each window"),
      .reserves = Engine::Reserves::Slots,
      .loaded_models_variable = "OLLAMA_MAX_LOADED_MODELS",
      .loads_gguf = true,
      .formats = {"f16 Q8_0 Q6_K Q5_K_M Q4_K_M IQ4_XS Q3_K_M Q2_K mlx-mxfp8 mlx-nvfp4", kGgufLadder,
                  "f16 q8_0 q4_0"},
      .usual_weights = "Q4_K_M",
      .address_variable = "OLLAMA_HOST",
      .suitability = [](const Hardware&, Use, Count) { return Suitability::Possible; },
      .copies = "ollama gguf",
      .allocate = allocate,
      .levers = levers_of,
      .rules_between = rules_between,
      .recognises = [](const Command& command) { return program_of(command) == "ollama"; },
      .is_client = is_client,
      .model_asked_for = model_asked_for,
      .images = kImages,
      .flags = flag_table,
      .typed_flags = flags_of,
      .rejected_part = rejected_part,
      .variables = "OLLAMA LLAMA GGML",
      .set_by_variables = true,
      .plain = kPlainValues,
      .inputs = inputs_of,
      .command_for = command_for,
      .read_log = read_log,
      .server = &kServer,
      .scheduler = scheduler_of,
  };
  return kEngine;
}

}  // namespace kvgauge::ollama
