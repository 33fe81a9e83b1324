#include "engines/lmstudio/engine.h"

#include "engines/lmstudio/arguments.h"

namespace kvgauge::lmstudio {
namespace {

constexpr PlainValues kPlainValues = {
    .flags = "--identifier --ttl --speculative-draft-min-continue-probability",
    .model_operand = true,
};

constexpr StrayRule kStrayFailures[] = {
    {"LM Studio",
     {"Model loading (?:was stopped|aborted) due to insufficient system resources|"
      "Not enough resources to load the model with the current settings",
      Message("its guardrails, which use their own memory estimate, refused to load the model"),
      Message("lower Context Length or choose a smaller quantisation; if the load fits by kvgauge "
              "size, relax Model loading guardrails in its settings")}},
};

}  // namespace

const Engine& engine() {
  static constexpr Engine kEngine{
      .name = "lmstudio",
      .title = "LM Studio",
      .cache_summary = Message("runs a GGUF on llama.cpp with one cache for all requests, and an "
                               "MLX model on MLX"),
      .reserves = Engine::Reserves::Slots,
      .loads_gguf = true,
      .formats = {"f16 Q8_0 Q6_K Q5_K_M Q4_K_M IQ4_XS Q3_K_M Q2_K mlx-8bit mlx-6bit mlx-4bit",
                  kGgufLadder, "f16 q8_0 q4_0"},
      .usual_weights = "Q4_K_M",
      .copies = "gguf mlx",
      .allocate = allocate,
      .levers = levers_of,
      .recognises = recognises,
      .flags = flag_table,
      .typed_flags = typed_flags,
      .variables = "LMS",
      .plain = kPlainValues,
      .inputs = inputs,
      .command_for = command_for,
      .stray_failures = kStrayFailures,
      .server = &kServer,
  };
  return kEngine;
}

}  // namespace kvgauge::lmstudio
