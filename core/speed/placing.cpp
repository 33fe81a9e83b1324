// Puts each stage's work on the devices that do it.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "model/fitted.h"
#include "speed/step_model.h"
#include "speed/work.h"

namespace kvgauge::speed {
namespace {

/// Without flash attention, each score is written in 32 bits, read and written by the softmax, and
/// read again.
constexpr double kBytesPerScore = 16;
/// State is kept in 32 bits, and is read and written.
constexpr double kBytesPerStateValue = 8;
/// Cards exchange activations in 16 bits.
constexpr double kBytesPerActivation = 2;

/// The shares of a stage's work that one part does.
struct Shares {
  double dense = 1;
  double experts = 1;
  double cache = 1;

  bool any() const { return dense > 0 || experts > 0 || cache > 0; }
};

Part::Product product_on(const Device& device, const Matrices& matrices, double share,
                         bool copied) {
  const double bytes = matrices.bytes * share;
  Part::Product product{.read = bytes / device.bandwidth,
                        .copy = copied ? bytes / (device.bus * fitted::kBusReached) : 0};
  for (std::size_t i = 0; i < kMaths; ++i) {
    const double parameters = matrices.parameters[i] * share;
    product.multiply += 2 * parameters / device.matrix[i];
    if (device.unpacks[i]) product.unpack += parameters / device.shaders;
  }
  return product;
}

double packed_share_of(const Matrices& matrices) {
  double all = 0;
  for (const double parameters : matrices.parameters) all += parameters;
  const double plain = matrices.parameters[static_cast<std::size_t>(Math::Half)] +
                       matrices.parameters[static_cast<std::size_t>(Math::Single)];
  return all > 0 ? 1 - plain / all : 0;
}

class Placer {
 public:
  Placer(const Execution& execution, const Hardware& hardware, double host_bandwidth)
      : execution_(execution), hardware_(hardware), host_(host_device(host_bandwidth)) {}

  /// False when a card's speed is not known.
  bool add(const Model& model, const std::shared_ptr<const Weights>& weights,
           const Execution::Stage& stage, std::vector<Part>& parts) {
    const Work work = work_of(model, weights, stage, execution_);
    if (stage.cards.empty()) {
      add_on_host(work, {}, first_card(), true, parts);
      return true;
    }
    const std::optional<Device> device = slowest_of(stage.cards);
    if (!device) return false;
    guessed_ |= device->guessed;
    const Shares on_host{stage.dense_on_host, stage.experts_on_host, stage.cache_on_host};
    Part own = part_on(*device, work, {1 - on_host.dense, 1 - on_host.experts, 1 - on_host.cache});
    add_layers(own, *device, work);
    own.traffic = traffic_of(model, work, stage, *device);
    parts.push_back(std::move(own));
    if (on_host.any()) add_on_host(work, on_host, device, false, parts);
    return true;
  }

  bool guessed() const { return guessed_; }

 private:
  std::optional<Device> slowest_of(const std::vector<std::size_t>& cards) const {
    std::optional<Device> slowest;
    const Card* last = nullptr;
    for (const std::size_t index : cards) {
      if (index >= hardware_.cards.size()) return std::nullopt;
      const Card& card = hardware_.cards[index];
      if (last != nullptr && last->id == card.id) continue;
      const std::optional<Device> device = device_of(card);
      if (!device) return std::nullopt;
      slowest = slowest ? slower_of(*slowest, *device) : *device;
      last = &card;
    }
    return slowest;
  }

  std::optional<Device> first_card() const {
    return hardware_.cards.empty() ? std::nullopt : device_of(hardware_.cards.front());
  }

  double sharing_replicas() const {
    const bool shares = execution_.shared != Execution::Shared::Nothing;
    return shares ? static_cast<double>(execution_.replicas) : 1;
  }

  Part part_on(const Device& device, const Work& work, const Shares& shares,
               bool copied = false) const {
    Part part{
        .device_class = device.device_class,
        .on_host = device.device_class == kHostClass,
        .dense = product_on(device, work.dense, shares.dense, copied),
        .experts = product_on(device, work.experts, shares.experts, copied),
        .output = product_on(device, work.output, shares.dense, copied),
        .expert_share = work.expert_share,
        .expert_count = work.expert_count,
        .expert_replicas = sharing_replicas(),
        .state_read = shares.cache * work.state_values * kBytesPerStateValue / device.bandwidth,
        .state_scan = shares.cache * work.state_values / device.shaders,
        .packed_share = packed_share_of(work.dense),
        .eager = execution_.eager};
    // The parameters are counted for each replica's tokens, but are unpacked once for them all.
    part.experts.unpack /= part.expert_replicas;
    if (execution_.whole_experts) {
      const auto ranks = static_cast<double>(execution_.stages.front().cards.size());
      part.expert_cards = ranks * part.expert_replicas;
    }
    if (shares.cache <= 0) return part;
    const double half = device.matrix[static_cast<std::size_t>(Math::Half)];
    const double score_bytes = execution_.flash_attention ? 0 : kBytesPerScore;
    for (const Attending& layers : work.attending) {
      const double bytes = shares.cache * layers.bytes;
      // A CPU takes the query heads in turn, and the first of those that share a KV head waits for
      // its values about as long again as it computes.
      const double first_heads =
          device.device_class == kHostClass ? 2 * layers.bytes * 8 / execution_.cache_bits : 0;
      const double single = shares.cache * (layers.single_operations + first_heads);
      part.lookbacks.push_back(
          {.reach = layers.reach,
           .read = bytes / device.bandwidth,
           .copy = copied ? bytes / (device.bus * fitted::kBusReached) : 0,
           .single = single / half,
           .single_on_shaders = single / device.shaders,
           .prompt = shares.cache * layers.prompt_operations / half,
           .scores = shares.cache * layers.scores * score_bytes / device.bandwidth});
    }
    return part;
  }

  static void add_layers(Part& part, const Device& device, const Work& work) {
    part.activations = work.hidden_values / device.bandwidth;
    part.layers = work.layers;
    part.expert_layers = work.expert_layers;
    part.state_layers = work.state_layers;
    part.latent_layers = work.latent_layers;
    part.norms = work.norms;
  }

  /// `whole` is for layers of which no card runs any part.
  void add_on_host(const Work& work, const Shares& shares, const std::optional<Device>& card,
                   bool whole, std::vector<Part>& parts) const {
    using enum Execution::Offload;
    const bool copies =
        card && execution_.offload != Host && (!whole || execution_.offload == HostOrCopied);
    const bool computes = !copies || execution_.offload == HostOrCopied;
    if (computes) {
      Part& part = parts.emplace_back(part_on(host_, work, shares));
      if (copies) part.when = Part::When::FewTokens;
      if (whole) {
        add_layers(part, host_, work);
      } else {
        // Each layer that is shared goes to the CPU and back.
        part.traffic.hops =
            2 * work.layers * std::max({shares.dense, shares.experts, shares.cache});
      }
    }
    if (copies) {
      Part& part = parts.emplace_back(part_on(*card, work, shares, true));
      if (computes) part.when = Part::When::ManyTokens;
      if (execution_.offload == Prefetched) part.dense.copy += std::exchange(part.experts.copy, 0);
      if (whole) add_layers(part, *card, work);
    }
  }

  /// Each mixer and each network ends in an all-reduce, and each stage hands its tokens to the
  /// next.
  Part::Traffic traffic_of(const Model& model, const Work& work, const Execution::Stage& stage,
                           const Device& device) const {
    const double token = static_cast<double>(model.hidden_size) * kBytesPerActivation;
    const double within = device.link > 0 ? device.link : device.bus;
    const Card& card = hardware_.cards[stage.cards.front()];
    // An engine that runs no pipeline of steps has all its cards in one machine.
    const bool spans = execution_.pipeline == Execution::Pipeline::Steps && card.most_per_node > 0;
    const std::size_t node = spans ? static_cast<std::size_t>(card.most_per_node) : SIZE_MAX;

    Part::Traffic traffic;
    if (stage.first > 0) {
      const bool new_node = stage.cards.front() > 0 && stage.cards.front() % node == 0;
      traffic.hops = 1;
      traffic.each_token = token / (new_node ? fitted::kNetworkBandwidth : within);
      if (new_node) traffic.network_wait = fitted::kNetworkLatency;
    }
    const double replicas = sharing_replicas();
    const double ranks = static_cast<double>(stage.cards.size()) * replicas;
    if (ranks == 1) return traffic;
    const double nodes = std::ceil(ranks / static_cast<double>(node));
    const double local = ranks / nodes;
    const double reductions = 2 * work.layers;
    // Replicas that share a network gather their tokens before it, and scatter them after it.
    const double bytes = token * work.layers * (1 + replicas);
    (device.link > 0 ? traffic.link_rounds : traffic.bus_rounds) = reductions * std::log2(local);
    traffic.each_token += bytes * 2 * (local - 1) / local / within;
    traffic.network_wait += reductions * std::log2(nodes) * fitted::kNetworkLatency;
    traffic.each_token += bytes * 2 * (nodes - 1) / nodes / local / fitted::kNetworkBandwidth;
    return traffic;
  }

  const Execution& execution_;
  const Hardware& hardware_;
  Device host_;
  bool guessed_ = false;
};

double assumed_host_bandwidth(const Hardware& hardware) {
  for (const Card& card : hardware.cards) {
    if (card.shared && card.bandwidth > 0) return card.bandwidth * fitted::kUnifiedShareOfCpu;
  }
  return fitted::kHostBandwidth;
}

/// A measurement says nothing of other kernels, nor of other cards.
void keep_what_holds(Correction& correction, const Execution& execution, const Hardware& hardware) {
  const auto was_measured = [&](const Card& card) {
    return std::ranges::count(correction.card_ids, card.id) > 0;
  };
  if (correction.kernels != execution.kernels) correction.cards = correction.host = {};
  if (!std::ranges::all_of(hardware.cards, was_measured)) correction.cards = {};
}

/// A draft runs beside the last stage. A model's own draft layer is about as large as its last one.
void add_draft(const Model& model, const Execution& execution, Placer& placer,
               std::vector<Part>& parts) {
  const Execution::Draft& draft = execution.draft;
  Execution::Stage stage{.cards = execution.stages.back().cards};
  if (draft.model) {
    stage.end = std::ssize(draft.model->layers);
    placer.add(*draft.model, {draft.model, &draft.model->weights}, stage, parts);
  } else if (draft.own_layers) {
    stage.end = std::ssize(model.layers);
    stage.first = std::max<Count>(0, stage.end - 1);
    placer.add(model, execution.weights, stage, parts);
  }
}

}  // namespace

std::optional<StepModel> step_model_of(const Model& model, const Execution& execution,
                                       const Hardware& hardware, const Givens& givens) {
  const ConstantsTable& table = built_in_constants();
  if (execution.stages.empty() || !execution.weights || execution.weights->tensors.empty() ||
      table.find(execution.kernels, kHostClass) == nullptr) {
    return std::nullopt;
  }
  StepModel result{.execution = execution, .givens = givens};
  Correction& correction = result.givens.correction;
  keep_what_holds(correction, execution, hardware);
  result.host_bandwidth = correction.host.timed()
                              ? correction.host_bandwidth
                              : givens.host_bandwidth.value_or(assumed_host_bandwidth(hardware));
  Placer placer(execution, hardware, result.host_bandwidth);
  for (const Execution::Stage& stage : execution.stages) {
    if (!placer.add(model, execution.weights, stage, result.parts)) return std::nullopt;
  }
  std::ranges::stable_partition(result.parts, [](const Part& part) { return !part.on_host; });
  if (execution.draft.tokens > 0) add_draft(model, execution, placer, result.draft_parts);
  result.guessed = placer.guessed();
  result.use(table);
  return result;
}

}  // namespace kvgauge::speed
