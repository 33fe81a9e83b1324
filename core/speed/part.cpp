#include "speed/part.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/quadrature.h"

namespace kvgauge::speed {
namespace {

/// From a pass of so many tokens on, ggml has a card multiply by weights that the host holds,
/// and its CPU hands a product to BLAS.
constexpr double kFewestOffloaded = 32;

/// A device reads and computes at the same time, but never overlaps the two fully: the time is the
/// root of the sum of their squares.
void add_overlapped(Seconds& seconds, Bound reading, double read, Bound computing, double compute) {
  const double both = in_quadrature(read, compute);
  if (both <= 0) return;
  const double of_reading = read * read / both;
  seconds[reading] += of_reading;
  seconds[computing] += both - of_reading;
}

/// `reached` is the share of the weights that is read, and `rows` the tokens that each multiplies.
void add_product(const Part& part, const Part::Product& product, double reached, double rows,
                 Seconds& seconds) {
  const Constants& constants = part.constants;
  const double each_row =
      product.multiply / constants.arithmetic + product.unpack * constants.rescale;
  const double multiplying = rows * each_row * (rows < kFewestOffloaded ? part.few_rows_cost : 1);
  add_overlapped(seconds, Bound::Weights, reached * product.read / constants.bandwidth,
                 Bound::Arithmetic, reached * product.unpack * constants.unpack + multiplying);
  seconds[Bound::Bus] += reached * product.copy;
}

void add_experts(const Part& part, double tokens, Seconds& seconds) {
  const Constants& constants = part.constants;
  const double all_tokens = tokens * part.expert_replicas;
  double reached = 1 - std::pow(1 - part.expert_share, std::pow(all_tokens, constants.routing));
  double rows = tokens * part.expert_share;
  if (part.expert_cards > 1) {
    // All wait for the card that the most experts are reached on: the largest of some binomials.
    const double spread =
        std::sqrt(reached * (1 - reached) * part.expert_cards / part.expert_count);
    const double busiest = std::min(1.0, reached + spread * std::sqrt(std::log(part.expert_cards)));
    rows *= busiest / reached;
    reached = busiest;
  }
  // The tiles of a small batch are no larger than it is.
  const double tiled = (all_tokens - 1) / (all_tokens + constants.expert_tile);
  rows += reached * constants.expert_tile * tiled / part.expert_replicas;
  add_product(part, part.experts, reached, rows * constants.expert_cost, seconds);
}

void add_lookback(const Part& part, const Part::Lookback& layers, const Tokens& tokens,
                  Seconds& seconds) {
  const Constants& constants = part.constants;
  const double scores = layers.scores / constants.bandwidth;
  if (tokens.answers > 0) {
    const double positions = tokens.answers * std::min(tokens.answer_depth, layers.reach);
    const double each = tokens.width * layers.single * part.one_query_cost / constants.attention +
                        layers.single_on_shaders * constants.single_query;
    add_overlapped(seconds, Bound::Cache,
                   positions * (layers.read / constants.cache_bandwidth + scores), Bound::Attention,
                   positions * each);
    seconds[Bound::Bus] += positions * layers.copy;
  }
  const double seen = std::min(tokens.prompt_depth, layers.reach);
  seconds[Bound::Attention] +=
      tokens.prompt * seen * (layers.prompt / constants.attention + scores);
  if (tokens.prompt > 0) seconds[Bound::Bus] += seen * layers.copy;
}

Seconds busy_seconds(const Part& part, const Tokens& tokens) {
  const Constants& constants = part.constants;
  const double all = tokens.all();
  Seconds seconds;
  add_product(part, part.dense, 1, all, seconds);
  if (part.experts.read > 0) add_experts(part, all, seconds);
  add_product(part, part.output, 1, std::max(1.0, tokens.answers * tokens.width), seconds);
  for (const Part::Lookback& layers : part.lookbacks) add_lookback(part, layers, tokens, seconds);
  seconds[Bound::Cache] +=
      tokens.answers * part.state_read * constants.state_passes / constants.cache_bandwidth;
  seconds[Bound::Attention] += all * part.state_scan * constants.scan;
  seconds[Bound::Arithmetic] += all * part.activations * constants.activations;

  const Part::Traffic& traffic = part.traffic;
  seconds[Bound::Links] += traffic.link_rounds * constants.exchange +
                           traffic.bus_rounds * constants.bus_exchange +
                           traffic.hops * constants.hop + traffic.network_wait +
                           all * traffic.each_token / constants.link;
  return seconds;
}

}  // namespace

double Seconds::total() const { return std::accumulate(spent.begin(), spent.end(), 0.0); }

Bound Seconds::largest() const {
  return static_cast<Bound>(std::ranges::max_element(spent) - spent.begin());
}

void Seconds::add(const Seconds& other, double times) {
  for (std::size_t i = 0; i < kBounds; ++i) spent[i] += other.spent[i] * times;
}

void add_pass(const Part& part, const Tokens& tokens, Seconds& seconds) {
  const bool many = tokens.all() >= kFewestOffloaded;
  if (part.when == (many ? Part::When::FewTokens : Part::When::ManyTokens)) return;
  const Constants& constants = part.constants;
  const double layers = part.layers + part.expert_layers * constants.expert_layer +
                        part.state_layers * constants.state_layer +
                        part.latent_layers * constants.latent_layer + part.norms * constants.norm;
  Seconds own = busy_seconds(part, tokens);
  own[Bound::Overhead] += layers * constants.layer;
  if (part.eager || tokens.prompt > 0) {
    // The CPU starts the next kernels while the device runs the last.
    const double each = part.eager ? constants.eager_launch : constants.launch;
    const double launch = layers * each * (1 + part.packed_share * constants.packed_launch);
    const double busy = own.total();
    own[Bound::Overhead] += in_quadrature(busy, launch) - busy;
  }
  if (part.on_host) {
    seconds[Bound::Host] += own.total();
  } else {
    seconds.add(own);
  }
}

}  // namespace kvgauge::speed
