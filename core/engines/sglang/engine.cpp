#include "engines/sglang/engine.h"

#include "engines/serving/launch.h"
#include "engines/sglang/arguments.h"
#include "engines/sglang/flag_table.h"
#include "engines/sglang/releases.h"

namespace kvgauge::sglang {
namespace {

constexpr PlainValues kPlainValues = {
    .flags =
        "--default-priority-value --forward-pass-metrics-worker-id "
        "--return-aux-hidden-state-layer-ids --bucket-time-to-first-token "
        "--kt-max-deferred-experts-per-token --limit-mm-data-per-request --log-level-http "
        "--sidecar --enable-strict-thinking --kv-canary-real-data "
        "--tokenizer-metrics-custom-labels-header --tokenizer-metrics-allowed-custom-labels",
    .verbatim_flags = "--chat-template --completion-template",
    .model_operand = true,
};

constexpr StrayRule kStrayFailures[] = {
    {"SGLang",
     {R"(Out of memory even after retracting|[Oo]ut of memory\. Try to lower your batch size)",
      Message("the token pool was full while it served"),
      Message("raise --mem-fraction-static or --schedule-conservativeness, or lower "
              "--max-running-requests")}},
};

}  // namespace

const Engine& engine() {
  static constexpr Engine kEngine{
      .name = "sglang",
      .title = "SGLang",
      .cache_summary =
          Message("fills a fixed share of each card with pools of tokens, windows and states"),
      .reserves = Engine::Reserves::Pool,
      .share_flag = "--mem-fraction-static",
      .uses_torch = true,
      .formats = {kTorchFormats, kTorchLadder, "bf16 fp8"},
      .spans_machines = true,
      .command_on_node = command_on_node,
      .runs_on = serving::is_built_for,
      .copies = "checkpoint",
      .allocate = allocate,
      .levers = levers_of,
      .rules_between = [](std::string_view older,
                          std::string_view newer) { return kReleases.between(older, newer); },
      .recognises = recognises,
      .images = kImages,
      .flags = flag_table,
      .typed_flags = typed_flags,
      .variables = "SGLANG SGL",
      .plain = kPlainValues,
      .inputs = inputs,
      .command_for = command_for,
      .read_log = read_log,
      .stray_failures = kStrayFailures,
      .server = &kServer,
      .scheduler = scheduler_of,
  };
  return kEngine;
}

}  // namespace kvgauge::sglang
