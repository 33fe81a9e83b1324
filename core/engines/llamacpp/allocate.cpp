#include "engines/llamacpp/allocate.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "engines/llamacpp/execution.h"
#include "engines/llamacpp/notes.h"
#include "engines/llamacpp/runtime.h"
#include "engines/llamacpp/scratch.h"
#include "engines/llamacpp/slots.h"
#include "engines/llamacpp/spill.h"
#include "message/message.h"
#include "model/figure.h"

namespace kvgauge::llamacpp {
namespace {

/// The evidence for which device holds each buffer.
Evidence placement_evidence(const Process& process) {
  const Context& served = process.served;
  const Offload& offload = served.settings.offload;
  const bool unfollowed = std::ranges::any_of(served.settings.omissions, [](const Omission& one) {
    return one.effect != Flag::Effect::Harmless;
  });
  if (process.moved || unfollowed) return Evidence::Estimated;
  if (splits_layers(offload, served.placement)) {
    return offload.split == Offload::Split::Row ? Evidence::FromSource : Evidence::Estimated;
  }
  const bool old_rule = !has(served.settings.release, Feature::OutputFirst);
  return old_rule && !served.placement.cards.empty() ? Evidence::FromSource : Evidence::Calculated;
}

Evidence cache_evidence(const Process& process) {
  const Settings& settings = process.served.settings;
  const bool old_draft = process.draft && !has(settings.release, Feature::OneDraftContext);
  const Count read_in = process.served.layout.architecture->read_in;
  if (process.shortened_from || old_draft || settings.release.ceiling < read_in)
    return Evidence::Estimated;
  return weakest(weakest(settings.release.evidence, placement_evidence(process)),
                 read_in > 0 ? Evidence::FromSource : Evidence::Calculated);
}

/// "f16; 8 full, 40 sliding 1,024".
std::string cache_basis(const Context& context, const std::vector<CacheGroup>& groups) {
  std::vector<std::pair<std::string, Count>> kinds;
  for (const CacheGroup& group : groups) {
    if (group.kind == state_kind(false) || group.kind == state_kind(true)) continue;
    auto kind = std::ranges::find(kinds, group.kind, &std::pair<std::string, Count>::first);
    if (kind == kinds.end()) kind = kinds.insert(kind, {group.kind, 0});
    kind->second += group.layers;
  }
  std::vector<std::string> parts;
  parts.reserve(kinds.size());
  for (const auto& [kind, layers] : kinds) parts.push_back(fmt::format("{} {}", layers, kind));
  return fmt::format("{}; {}", name_of(context.settings.types), join(parts, ", "));
}

/// An empty line gets no evidence or basis, so that it cannot weaken the evidence of a sum.
Figure line(Bytes bytes, Evidence evidence, const std::string& basis) {
  return bytes == Bytes{} ? Figure{} : exact(bytes, evidence, basis);
}

/// Only some builds keep logits beside the embeddings.
Figure outputs_of(const Context& context) {
  const Model& model = *context.layout.model;
  const Settings& settings = context.settings;
  if (!settings.embeds) {
    return line(bytes_of(product({model.vocabulary, settings.slots}), kF32),
                settings.release.evidence, say("logits of one token for each slot"));
  }
  const Bytes embeddings = bytes_of(product({model.hidden_size, context.cells.micro_batch}), kF32);
  const Bytes logits = bytes_of(product({model.vocabulary, context.cells.micro_batch}), kF32);
  return estimate(embeddings + logits, embeddings, embeddings + logits,
                  say("embeddings and logits of a micro-batch"));
}

void add_context(const Context& context, const Process& process, const std::string& basis,
                 std::vector<Lines>& places) {
  const Evidence evidence = cache_evidence(process);
  const std::vector<Figure> scratch = scratch_figures(context);
  for (Place place = kHost; place < places.size(); ++place) {
    const Usage& usage = context.usage[place];
    Lines lines{.kv = line(usage.kv, evidence, basis),
                .state = line(usage.state, evidence, say("f32, for each slot")),
                .scratch = scratch[place]};
    if (usage.weights > Bytes{}) {
      lines.weights = share_of(*context.layout.weights, usage.weights);
      lines.weights.evidence = weakest(lines.weights.evidence, placement_evidence(process));
      if (!context.settings.adapters.empty() ||
          context.settings.offload.expert_cache.budget > Bytes{}) {
        lines.weights.evidence = weakest(lines.weights.evidence, Evidence::FromSource);
      }
    }
    places[place] += lines;
  }
  places[kHost].outputs += outputs_of(context);
}

void add_runtime(const Process& process, const Hardware& hardware, std::vector<Lines>& places) {
  bool with_cards = false;
  for (Place place = kHost + 1; place < places.size(); ++place) {
    const std::vector<Place>& given = process.served.placement.cards;
    if (std::ranges::count(given, place) == 0 && total(places[place]).bytes == Bytes{}) continue;
    places[place].runtime = card_runtime(hardware.cards[place - 1]);
    with_cards = true;
  }
  places[kHost].runtime = host_runtime(with_cards);
}

std::vector<Lines> lines_of(const Process& process, const Hardware& hardware,
                            const std::vector<CacheGroup>& groups) {
  std::vector<Lines> places(hardware.cards.size() + 1);
  const std::string basis = cache_basis(process.served, groups);
  add_context(process.served, process, basis, places);
  if (process.draft) add_context(*process.draft, process, basis, places);
  if (const auto& projector = process.served.settings.projector) {
    Figure weights = share_of(*projector, bytes_of(*projector));
    weights.evidence = weakest(weights.evidence, Evidence::FromSource);
    places[process.projector] += Lines{.weights = weights, .scratch = projector_scratch()};
  }
  places[kHost].saved = saved_by(process.served);
  add_runtime(process, hardware, places);
  return places;
}

/// The cache on the card with the least to spare, or on the host if no card has any.
Figure tightest_cache(const std::vector<Lines>& places, const Hardware& hardware) {
  Place tightest = kHost;
  Bytes least;
  for (Place place = kHost + 1; place < places.size(); ++place) {
    const Card& card = hardware.cards[place - 1];
    const Bytes spare = card.usable.bytes - card.in_use - total(places[place]).bytes;
    if (places[place].kv.bytes == Bytes{} || (tightest != kHost && spare >= least)) continue;
    tightest = place;
    least = spare;
  }
  return places[tightest].kv;
}

/// `--fit` keeps its margin only by changing the context or the placement.
std::vector<Bytes> fit_margins(const Process& process, const Hardware& hardware) {
  const Fitting& fitting = process.served.settings.fitting;
  std::vector<Bytes> margins(hardware.cards.size());
  if (!fitting.on || !(process.moved || process.shortened_from)) return margins;
  const std::vector<Place>& cards = process.served.placement.cards;
  for (std::size_t i = 0; i < cards.size(); ++i) margins[cards[i] - 1] = fitting.margin_of(i);
  return margins;
}

/// Vulkan limits one allocation, however much memory is free. Older builds then stop, and newer
/// ones stop or leave that step to the CPU.
void check_vulkan_limit(const Context& context, Allocation& allocation) {
  if (context.placement.backend != Backend::Vulkan) return;
  Bytes largest;
  for (const Place card : context.placement.cards) {
    largest = std::max(largest, largest_allocation(context, card));
  }
  if (largest < kSafeVulkanBuffer) return;
  if (largest >= kLargestVulkanBuffer && !has(context.settings.release, Feature::ChunkedBuffers)) {
    const std::string reason = say(
        "the compute buffer needs {size} in one piece, and Vulkan, which this card is assumed to "
        "run on, gives at most {limit}; turn on flash attention, or lower -ub or -c",
        readable(largest), readable(kLargestVulkanBuffer));
    allocation.starts = Ruling{.yes = false, .close = true, .reason = reason};
    return;
  }
  allocation.notes.push_back(warning(
      "vulkan-allocation",
      say("The compute buffer needs {size} in one piece, and a Vulkan driver gives at most {least} "
          "or {limit}. Past its limit, llama.cpp stops or leaves that step to the CPU; turn on "
          "flash attention, or lower -ub or -c.",
          readable(largest), readable(kSafeVulkanBuffer), readable(kLargestVulkanBuffer))));
}

void add_tokens(const Context& context, const Load& load, Allocation& allocation) {
  const CacheTypes& types = context.settings.types;
  Bytes useful;
  for (const Sequences& group : load.groups) {
    useful += useful_bytes(context.layout, types, cells_taken(load, group.length)) * group.count;
  }
  Bytes allocated;
  for (const Usage& usage : context.usage) allocated += usage.kv;
  allocation.useful_bytes += std::min(useful, allocated);
  for (const Block& block : context.layout.blocks) {
    allocation.bytes_per_position += cell_bytes(block, context.layout, types);
  }
}

}  // namespace

Allocation allocate(const std::shared_ptr<const Model>& model, const Settings& settings,
                    const Hardware& hardware, const std::optional<Load>& load) {
  Allocation allocation = allocation_of(start(model, settings, hardware), hardware, load);
  const bool reads_images = settings.projector || settings.uncounted_projector;
  if (load && load->images > 0 && !reads_images) {
    allocation.holds_load = Ruling{
        .yes = false, .reason = say("the load has images, and the command loads no projector")};
  }
  return allocation;
}

Allocation allocation_of(const Process& process, const Hardware& hardware,
                         const std::optional<Load>& load) {
  const Context& served = process.served;
  const Settings& settings = served.settings;
  const Sequences capacity = capacity_of(served);
  Allocation allocation{.release = settings.release.name,
                        .complete = !served.layout.pieces.empty(),
                        .uncounted = uncounted_of(settings.omissions, hardware),
                        .reserved = fit_margins(process, hardware),
                        .weight_format = served.layout.weights->format,
                        .parameters = served.layout.parameters,
                        .cache_format = name_of(settings.types),
                        .groups = groups_of(served.layout, served.settings, served.cells, false),
                        .capacity = capacity};
  const Load held = load.value_or(uniform(capacity.count, capacity.length));
  add_tokens(served, held, allocation);
  if (const std::optional<Context>& draft = process.draft) {
    const auto groups = groups_of(draft->layout, draft->settings, draft->cells, true);
    allocation.groups.insert(allocation.groups.end(), groups.begin(), groups.end());
    add_tokens(*draft, held, allocation);
  }

  const std::vector<Lines> places = lines_of(process, hardware, allocation.groups);
  allocation.host = places[kHost];
  allocation.devices.assign(places.begin() + 1, places.end());
  allocation.pool = Pool{.size = tightest_cache(places, hardware),
                         .blocks = served.cells.full * served.cells.streams,
                         .block_size = Positions{1},
                         .sequences = sequences_held(served),
                         .longest_sequence = capacity.length};
  if (load) allocation.holds_load = holds(served, *load);
  if (!hardware.cards.empty()) allocation.spill = spill_of(served);
  if (allocation.spill) allocation.spill->forced = process.moved;
  allocation.execution = execution_of(process);
  allocation.notes = notes_on(process, hardware, allocation.spill);
  check_vulkan_limit(served, allocation);
  return allocation;
}

}  // namespace kvgauge::llamacpp
