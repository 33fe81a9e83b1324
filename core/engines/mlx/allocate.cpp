#include "engines/mlx/allocate.h"

#include <fmt/core.h>

#include <algorithm>

#include "engines/checkpoint.h"
#include "engines/mlx/loading.h"
#include "engines/mlx/notes.h"
#include "engines/mlx/scratch.h"
#include "message/message.h"
#include "model/fitted.h"

namespace kvgauge::mlx_lm {
namespace {

/// Python, transformers and a tokenizer. README.md says what these rest on.
constexpr fitted::Size kPythonRuntime{400, 100, 900};
constexpr fitted::Size kMetalRuntime{100, 30, 300};

void check_cards(const Hardware& hardware) {
  for (const Card& card : hardware.cards) {
    const bool may_be_mac =
        card.vendor == Card::Vendor::Apple || card.vendor == Card::Vendor::Unknown;
    if (may_be_mac && hardware.cards.size() == 1) continue;
    refuse(
        "--gpu: MLX is sized for one Mac, or for a CPU, and not for {cards}; name a Mac such as "
        "m4-max-36gb, or use another engine",
        may_be_mac ? counted(std::ssize(hardware.cards), "card") : card.name);
  }
}

Load load_to_size(const Model& model, const std::optional<Load>& load) {
  if (load) return *load;
  if (!model.trained_length) {
    refuse(
        "no length is given, and {name} has no trained one; add --context, or --input and --output",
        model.name);
  }
  return uniform(1, *model.trained_length);
}

/// A batch is padded to its longest sequence. A length without an output is all prompt.
Passes passes_of(const Load& load, const Settings& settings) {
  const Count length = longest_in(load).count;
  const Count output = std::min(load.output.value_or(Positions{}).count, length - 1);
  return {length - output, output, settings.prefill_step};
}

Evidence cache_evidence(const Settings& settings, const Load& load) {
  if (!settings.omissions.empty()) return Evidence::Estimated;
  // How far a cache grows past the length depends on the order of arrivals, and on the drafts.
  const bool measured = load.groups.size() == 1 && !settings.draft;
  return weakest(settings.release.evidence, measured ? Evidence::Calculated : Evidence::FromSource);
}

std::string format_of(const Cache& cache, const Settings& settings) {
  return cache.quantised ? fmt::format("q{}", settings.quantised.value().bits)
                         : std::string(settings.dtype.name);
}

/// An empty line has no evidence, so that it cannot weaken a sum's.
Figure cache_line(Bytes bytes, Evidence evidence, std::string basis) {
  return bytes == Bytes{} ? Figure{} : exact(bytes, evidence, std::move(basis));
}

/// A kept cache is a lazy slice, and holds on to the whole batch that it came from until it is
/// used. The limit on bytes counts only the slices, and acts only when a request joins a batch.
Figure kept_prompts(const Settings& settings, Bytes batch, Count running, bool batches) {
  const KeptPrompts& kept = settings.kept;
  const Bytes slice{batch.count / running};
  if (kept.count == 0 || slice == Bytes{}) return {};
  Count count = kept.count;
  if (kept.bytes && batches) {
    count = std::min(count, std::min(count, kept.bytes->count / slice.count) + running);
  }
  return estimate(batch * count, slice, batch * count,
                  say("the caches of up to {requests} that have ended", counted(count, "request")));
}

Settings settings_for_draft(const Model& model, const Cache& cache, Settings settings) {
  if (cache.state > Bytes{}) {
    refuse(
        "--draft-model: mlx-lm cannot take back drafted tokens from the recurrent state of {name}; "
        "leave the draft out",
        model.name);
  }
  settings.model = exceptions_for(*settings.draft);
  settings.dtype = dtype_of(*settings.draft);
  return settings;
}

void add_draft(const Model& model, const Cache& served, const Settings& settings,
               const Passes& passes, Lines& lines, Allocation& allocation) {
  const Model& draft = *settings.draft;
  const Settings own = settings_for_draft(model, served, settings);
  const Cache cache = cache_of(draft, own, passes);
  const Weights weights = loaded_weights(draft, own);
  lines += Lines{.weights = share_of(weights, bytes_of(weights)),
                 .kv = cache_line(cache.kv, draft.evidence, {}),
                 .state = cache_line(cache.state, draft.evidence, {})};
  for (CacheGroup& group : groups_of(draft, own, passes, 1)) {
    group.kind = say("draft, {kind}", group.kind);
    allocation.groups.push_back(std::move(group));
  }
  allocation.useful_bytes += cache.useful;
  allocation.bytes_per_position += cache.per_position;
}

/// The sequences that run at once are the longest.
Bytes useful_in(const Model& model, const Settings& settings, Load load, Count running) {
  std::ranges::stable_sort(load.groups, std::greater{}, &Sequences::length);
  Settings unconverted = settings;
  if (unconverted.quantised && longest_in(load).count >= unconverted.quantised->start) {
    unconverted.quantised->start = 0;
  }
  Bytes useful;
  for (const Sequences& group : load.groups) {
    const Count counted_here = std::min(group.count, running);
    if (counted_here == 0) break;
    useful += cache_of(model, unconverted, {.prompt = group.length.count}).useful * counted_here;
    running -= counted_here;
  }
  return useful;
}

std::optional<Ruling> ruling_on_weights(const Model& model, const Settings& settings) {
  if (can_load(model, settings.model)) return std::nullopt;
  if (is_replanned(model)) {
    refuse(
        "--weights {format}: MLX cannot load such weights of {name}; use a format such as "
        "--weights mlx-4bit",
        model.weights.format, model.name);
  }
  return Ruling{false, false,
                say("MLX cannot load these {format} weights; use a format such as --weights "
                    "mlx-4bit",
                    model.weights.format)};
}

std::string why_they_wait(const Settings& settings, const Cache& cache, Count slots) {
  if (!settings.serves) return say("this program runs one sequence; mlx_lm.server runs several");
  if (settings.quantised) return say("with a quantised cache, requests are served one at a time");
  if (settings.draft) return say("with a draft model, requests are served one at a time");
  if (!cache.batches) return say("with chunked attention, requests are served one at a time");
  return say("the server runs at most {sequences} at once", counted(slots, "sequence"));
}

Execution execution_of(const Model& model, const Settings& settings, const Cache& cache,
                       Weights weights, Count slots) {
  Execution execution{.kernels = "mlx",
                      .cache_bits = bits_per_value(settings.dtype),
                      .sequences = slots,
                      .step_tokens = product({settings.prefill_step, settings.prompts}),
                      .flash_attention = !cache.quantised && !settings.model.plain_attention,
                      .expands_latents = settings.model.expands_latents};
  execution.weights = std::make_shared<const Weights>(std::move(weights));
  execution.stages.push_back({.end = std::ssize(model.layers), .cards = {0}});
  if (cache.quantised) {
    const QuantisedCache& format = settings.quantised.value();
    execution.cache_bits = static_cast<double>(format.bits) +
                           2 * execution.cache_bits / static_cast<double>(format.group);
  }
  if (settings.draft) {
    execution.draft.tokens = settings.draft_tokens;
    execution.draft.model = settings.draft;
  }
  return execution;
}

void place(Lines lines, const Hardware& hardware, Allocation& allocation) {
  if (hardware.cards.empty()) {
    allocation.host = std::move(lines);
    allocation.execution.stages.clear();
  } else {
    lines.runtime = kMetalRuntime.figure(say("Metal's kernels and queues"));
    allocation.devices = {std::move(lines)};
  }
  allocation.host.runtime = kPythonRuntime.figure(say("the program and its tokenizer"));
}

}  // namespace

Allocation allocate(const Model& model, const Settings& settings, const Hardware& hardware,
                    const std::optional<Load>& load) {
  check_cards(hardware);
  const Load sized = load_to_size(model, load);
  const Passes passes = passes_of(sized, settings);
  const Cache cache = cache_of(model, settings, passes);
  const Count slots = cache.batches ? settings.sequences : 1;
  const Count running = std::min(slots, sequences_in(sized));
  if (running > 1 && settings.model.batch_fails) {
    refuse(
        "{name}: mlx-lm's class for it stops with an error when two requests run at once; size "
        "one sequence, or use --engine llama.cpp",
        model.name);
  }
  Weights weights = loaded_weights(model, settings);

  Allocation allocation{.release = to_string(settings.release.version),
                        .complete = model.hidden_size > 0,
                        .uncounted = uncounted_of(settings.omissions, hardware),
                        .weight_format = weights.format,
                        .parameters = parameters_of(weights),
                        .cache_format = format_of(cache, settings),
                        .groups = groups_of(model, settings, passes, running),
                        .useful_bytes = useful_in(model, settings, sized, running),
                        .bytes_per_position = cache.per_position,
                        .capacity = Sequences{running, Positions{passes.length()}}};
  allocation.starts = ruling_on_weights(model, settings);
  if (load && running < sequences_in(sized)) {
    allocation.holds_load = Ruling{false, false, why_they_wait(settings, cache, slots)};
  }

  const Backend backend = hardware.cards.empty() && hardware.ram ? Backend::Cpu : Backend::Metal;
  const Scratch scratch = scratch_of(model, settings, passes, cache, running, backend);
  const Evidence evidence = cache_evidence(settings, sized);
  Lines lines{.weights = share_of(weights, bytes_of(weights) + bytes_of(weights, Role::Draft)),
              .kv = cache_line(cache.kv * running, evidence,
                               say("{format}, grown in steps of 256", allocation.cache_format)),
              .state = cache_line(cache.state * running, evidence, say("for each sequence")),
              .scratch = scratch.peak};
  if (settings.draft) add_draft(model, cache, settings, passes, lines, allocation);
  const bool batches = cache.batches && !settings.quantised && !settings.draft;
  lines.saved = kept_prompts(settings, lines.kv.bytes + lines.state.bytes, running, batches);

  allocation.execution = execution_of(model, settings, cache, std::move(weights), slots);
  place(std::move(lines), hardware, allocation);
  allocation.notes = notes_on({model, settings, hardware, load, cache, scratch, allocation});
  return allocation;
}

std::optional<Count> room_for_prompts(const Allocation& allocation, const Hardware& hardware) {
  if (hardware.cards.empty() && !hardware.ram) return std::nullopt;
  Lines lines = hardware.cards.empty() ? allocation.host : allocation.devices.front();
  lines.saved = {};
  const Bytes limit = hardware.cards.empty()
                          ? *hardware.ram
                          : hardware.cards.front().usable.bytes - hardware.cards.front().in_use;
  const Count each = (lines.kv.bytes + lines.state.bytes).count;
  return std::max<Count>(0, (limit - total(lines).bytes).count / std::max<Count>(1, each));
}

}  // namespace kvgauge::mlx_lm
