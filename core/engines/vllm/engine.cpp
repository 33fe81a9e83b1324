#include "engines/vllm/engine.h"

#include <algorithm>

#include "engines/serving/launch.h"
#include "engines/vllm/arguments.h"
#include "engines/vllm/flag_table.h"
#include "engines/vllm/releases.h"

namespace kvgauge::vllm {
namespace {

constexpr PlainValues kPlainValues = {
    .flags =
        "-asc -dpa -dpb -dpl -dpn -dpp -dpr -n -r -dc -pcp --allowed-headers --generation-config "
        "--device-ids --masked-token-ids --cpu-offload-params --offload-params "
        "--reasoning-effort-map --prefill-hold-ttft-weight",
    .verbatim_flags = "--chat-template",
    .variables = "VLLM_CPU_OMP_THREADS_BIND",
    .model_operand = true,
};

/// It is at its best on a data centre's cards, and with many requests at once on NVIDIA's others.
Suitability suitability_of(const Hardware& hardware, Use /*use*/, Count sequences) {
  constexpr Count kManySequences = 8;
  const std::vector<Card>& cards = hardware.cards;
  if (cards.empty()) return Suitability::None;
  const Card& card = cards.front();
  const bool is_recent = std::ranges::count(card.formats, "bf16") > 0;
  const bool are_alike = std::ranges::count(cards, card.id, &Card::id) == std::ssize(cards);
  const bool in_data_centre = card.card_class == Card::Class::DataCentre;
  const bool has_cuda = card.vendor == Card::Vendor::Nvidia || card.vendor == Card::Vendor::Unknown;
  if (!in_data_centre && !has_cuda) return Suitability::None;
  const bool serves = in_data_centre || sequences >= kManySequences;
  return is_recent && are_alike && serves ? Suitability::Best : Suitability::Possible;
}

}  // namespace

const Engine& engine() {
  static constexpr Engine kEngine{
      .name = "vllm",
      .title = "vLLM",
      .cache_summary =
          Message("fills the card with one pool of equal blocks, padding unlike layers to match"),
      .reserves = Engine::Reserves::Pool,
      .share_flag = "--gpu-memory-utilization",
      .uses_torch = true,
      .formats = {kTorchFormats, kTorchLadder, "bf16 fp8"},
      .spans_machines = true,
      .command_on_node = command_on_node,
      .runs_on = serving::is_built_for,
      .preference = [](std::string_view /*weight_format*/,
                       bool is_gguf) { return is_gguf ? 0 : 2; },
      .suitability = suitability_of,
      .copies = "checkpoint",
      .allocate = allocate,
      .levers = levers_of,
      .rules_between = [](std::string_view older,
                          std::string_view newer) { return kReleases.between(older, newer); },
      .recognises = recognises,
      .images = kImages,
      .flags = flag_table,
      .typed_flags = typed_flags,
      .variables = "VLLM",
      .plain = kPlainValues,
      .inputs = inputs,
      .command_for = command_for,
      .read_log = read_log,
      .server = &kServer,
      .scheduler = scheduler_of,
  };
  return kEngine;
}

}  // namespace kvgauge::vllm
