#include "engines/vllm/workers.h"

#include <algorithm>
#include <initializer_list>

#include "engines/last_made.h"
#include "engines/serving/draft_weights.h"
#include "engines/serving/rank_weights.h"
#include "engines/vllm/overhead.h"
#include "message/message.h"
#include "model/figure.h"
#include "model/fitted.h"
#include "model/quadrature.h"
#include "model/weight_plan.h"

namespace kvgauge::vllm {
namespace {

/// The extensible cache leaves this free, or this share of the activation peak if that is more.
constexpr Bytes kMargin = kGiB;
constexpr double kMarginShare = 0.75;

/// The range of what is subtracted widens the result in the other direction.
Figure less(const Figure& whole, const Figure& part) {
  return {whole.bytes - part.bytes, whole.low - part.high, whole.high - part.low,
          weakest(whole.evidence, part.evidence)};
}

/// The same for parts whose errors are independent, and so are seldom all at one end: the distances
/// to each end add as squares.
Figure less_independent(const Figure& whole, std::initializer_list<Figure> parts) {
  const auto number = [](Bytes bytes) { return static_cast<double>(bytes.count); };
  Bytes likely = whole.bytes;
  double below = number(whole.bytes - whole.low);
  double above = number(whole.high - whole.bytes);
  for (const Figure& part : parts) {
    likely -= part.bytes;
    below = in_quadrature(below, number(part.high - part.bytes));
    above = in_quadrature(above, number(part.bytes - part.low));
  }
  return {likely, likely - scaled(Bytes{1}, below), likely + scaled(Bytes{1}, above),
          Evidence::Estimated};
}

Figure each_of(const Figure& a, const Figure& b, const Bytes& (*pick)(const Bytes&, const Bytes&)) {
  return {pick(a.bytes, b.bytes), pick(a.low, b.low), pick(a.high, b.high),
          weakest(a.evidence, b.evidence)};
}

Figure times(const Figure& figure, double factor) {
  return {scaled(figure.bytes, factor), scaled(figure.low, factor), scaled(figure.high, factor),
          figure.evidence};
}

/// Replicas of a mixture of experts pool their ranks for the experts, with or without `-ep`.
serving::Shard shard_on(const serving::Stage& stage, const Settings& settings) {
  const Ranks& ranks = settings.ranks;
  serving::Shard shard = serving::shard_of(stage, ranks.tensor);
  shard.experts = ranks.tensor * ranks.data;
  shard.expert_cuts = ranks.expert_cuts;
  if (settings.memory.whole_towers) shard.tower = 1;
  if (!settings.memory.towers && !settings.exceptions.reads_audio) shard.tower = 0;
  shard.draft_layers = settings.speculation.own_layers;
  shard.ngrams_on_host = settings.exceptions.ngrams_on_host;
  const int generation = generation_of(settings);
  shard.marlin = generation != 9 && generation != 10;
  return shard;
}

Figure draft_weights(const Settings& settings) {
  const Model& draft = *settings.speculation.draft;
  const serving::Shard shard =
      serving::shard_of({0, std::ssize(draft.layers)}, settings.ranks.tensor);
  return serving::draft_on_rank(draft, settings.speculation.draft_is_head, settings.formats.dtype,
                                shard);
}

/// Draft layers are built with an embedding and an output layer of their own, which are freed when
/// they take the model's.
Figure passing_tables(const Model& model, const Settings& settings) {
  const Count rows = ceil_div(model.vocabulary, settings.ranks.tensor);
  return exact(bytes_of(product({2, rows, model.hidden_size}), settings.formats.dtype),
               Evidence::FromSource);
}

/// Under WSL, CUDA reports the whole card, though Windows keeps a part of it.
Figure total_of(const Card& card, const Settings& settings) {
  if (!settings.memory.under_wsl || card.total < card.usable.bytes) return card.usable;
  return exact(card.total, Evidence::Estimated);
}

/// On NVIDIA's unified memory, vLLM takes what the host has available for what the card has free.
bool measures_the_host(const Card& card) {
  return card.shared && card.vendor == Card::Vendor::Nvidia;
}

/// With unified memory, the host's processes come out of what the card has free.
Figure free_on(const Card& card, const Settings& settings) {
  Figure free = less(total_of(card, settings),
                     context_on(&card, settings) + exact(card.in_use, Evidence::Observed));
  if (settings.memory.under_wsl) free = less(free, fitted::kVllmKeptByWindows.figure());
  if (!card.shared) return free;
  const Bytes hosts_own = measures_the_host(card) ? Bytes{} : *card.shared - card.usable.bytes;
  const Figure beyond = less(host_runtime(settings), exact(hosts_own, Evidence::Calculated));
  return less(free, each_of(beyond, {}, std::max<Bytes>));
}

Figure runtime_on(const Card* card, const Overhead& overhead, const Settings& settings) {
  Figure runtime = context_on(card, settings) + overhead.libraries + overhead.graphs;
  runtime.basis +=
      ", " + overhead.libraries.basis + (settings.memory.graphs > 0 ? ", " + say("graphs") : "");
  return runtime;
}

void set_budget(Worker& worker, const Card& card, const Overhead& overhead,
                const Settings& settings) {
  const Memory& memory = settings.memory;
  const Figure peak = overhead.scratch + overhead.outputs;
  const Figure free = free_on(card, settings);
  const Figure growth = measures_the_host(card) ? fitted::kVllmHostGrowth.figure() : Figure{};
  const auto left_of = [&](const Figure& whole, bool graphs, const Figure& step) {
    return less_independent(whole, {worker.lines.weights, step, overhead.libraries, growth,
                                    graphs ? overhead.graphs : Figure{}});
  };
  Figure budget = times(total_of(card, settings), memory.utilization);
  worker.before_warm_up = left_of(budget, false, peak).bytes;
  if (memory.extensible) {
    const Figure least =
        exact(card.vendor == Card::Vendor::Amd ? settings.rules.rocm_margin : kMargin,
              Evidence::FromSource);
    budget = each_of(budget, less(free, each_of(least, times(peak, kMarginShare), std::max<Bytes>)),
                     std::min<Bytes>);
  }
  worker.free_at_start = free;
  worker.budget = budget.bytes;
  worker.available = left_of(budget, memory.budgets_graphs, peak);
  // A later start gains all that compiling took, however the other parts turn out.
  Figure later_peak = peak;
  later_peak.bytes -= overhead.first_start;
  worker.available->high = left_of(budget, memory.budgets_graphs, later_peak).high;
  if (memory.pool || memory.blocks || worker.block == Bytes{}) return;
  const Bytes left = card.usable.bytes - card.in_use - total(worker.lines).bytes;
  worker.reserved = std::max(Bytes{}, left - worker.available->bytes);
}

}  // namespace

std::vector<Worker> workers_of(const Job& job, const Weights& weights, const Layout& layout,
                               const Settings& settings) {
  const Model& model = *job.model;
  const Ranks& ranks = settings.ranks;
  const std::size_t tensor = ranks.tensor;
  std::vector<Worker> workers(ranks.devices.size());
  for (std::size_t number = 0; number < ranks.stages.size(); ++number) {
    const serving::Stage& stage = ranks.stages[number];
    const serving::Shard shard = shard_on(stage, settings);
    const Overhead overhead = overhead_of(model, stage, settings);
    const serving::Offloaded offloaded =
        serving::offloaded_by(model, weights, shard, settings.offload);
    Worker alike{
        .stage = number, .offloaded = offloaded.on_host, .block = bytes_per_block(layout, stage)};
    alike.first_start = overhead.first_start;
    alike.lines.scratch = overhead.scratch;
    alike.lines.outputs = overhead.outputs;
    alike.lines.weights =
        share_of(weights, serving::weights_on_rank(model, weights, shard) - alike.offloaded) +
        serving::expert_padding(model, weights, shard);
    if (settings.offload.group > 0) {
      alike.lines.weights += share_of(weights, offloaded.layer * settings.offload.ahead);
    }
    serving::add_adapters(alike.lines.weights,
                          serving::adapters_on_rank(model, settings.adapters, shard));
    if (stage.closes && settings.speculation.draft) alike.lines.weights += draft_weights(settings);

    for (std::size_t i = 0; i < tensor * ranks.data; ++i) {
      alike.replica = i / tensor;
      const std::size_t rank = (alike.replica * ranks.stages.size() + number) * tensor + i % tensor;
      Worker& worker = workers[rank] = alike;
      worker.device = ranks.devices[rank];
      const Card* card = job.hardware.cards.empty() ? nullptr : &job.hardware.cards[worker.device];
      worker.lines.runtime = runtime_on(card, overhead, settings);
      if (card == nullptr || weights.tensors.empty()) continue;
      set_budget(worker, *card, overhead, settings);
      if (stage.closes && settings.speculation.own_layers) {
        worker.free_while_loading = less_independent(
            *worker.free_at_start,
            {worker.lines.weights, overhead.libraries, passing_tables(model, settings)});
      }
    }
  }
  return workers;
}

std::shared_ptr<const Weights> loaded_weights(const std::shared_ptr<const Model>& model,
                                              const Formats& formats) {
  thread_local LastMade<std::pair<NumberFormat, std::string>, Weights> last;
  return last.of(model, {formats.dtype, formats.quantization}, [&] {
    if (formats.quantization.empty()) return weights_in(model->weights, formats.dtype);
    return weights_in(weights_as(*model, formats.quantization), formats.dtype);
  });
}

}  // namespace kvgauge::vllm
