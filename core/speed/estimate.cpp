#include "speed/estimate.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "message/message.h"
#include "model/fitted.h"
#include "model/quadrature.h"

namespace kvgauge::speed {
namespace {

/// The part of a CPU's doubt that short answers remove from long ones. A judgement.
constexpr double kShownByShortAnswers = 0.6;

struct BoundName {
  std::string_view key;
  Message words;
};

constexpr std::array<BoundName, kBounds> kBoundNames = {{
    {"weights", Message("reading the weights")},
    {"cache", Message("reading the cache")},
    {"arithmetic", Message("the card's arithmetic")},
    {"attention", Message("attention's arithmetic")},
    {"overhead", Message("the fixed cost of each layer")},
    {"links", Message("traffic between cards")},
    {"bus", Message("copying from host memory")},
    {"host", Message("the CPU and its memory")},
    {"prompts", Message("other clients' prompts")},
}};

double share_in(const Seconds& seconds, Bound bound) { return seconds[bound] / seconds.total(); }

/// The logarithms of the factors to the ends of a range.
struct Doubt {
  double slower = 0;
  double faster = 0;
};

/// The share of a time that is spent on devices where its like was measured. What a cache costs a
/// CPU hardly shows in sequences much shorter than `length`.
double share_measured(const Seconds& seconds, bool Factors::*timed, Positions length,
                      const Correction& correction) {
  const double on_host = share_in(seconds, Bound::Host);
  const double moving = share_in(seconds, Bound::Links) + share_in(seconds, Bound::Bus);
  const bool deeper =
      timed != &Factors::prompts && length.count / 3 > correction.host.longest.count;
  return (correction.host.*timed ? on_host * (deeper ? kShownByShortAnswers : 1) : 0) +
         (correction.cards.*timed ? 1 - on_host - moving : 0);
}

/// Reading weights is the surest part of a time, and a host that nobody described the least sure.
Doubt doubt_about(const Seconds& seconds, Doubt usual, bool Factors::*timed, Positions length,
                  const StepModel& model) {
  const Correction& correction = model.givens.correction;
  const double unsure = 1 - fitted::kSurerForWeights * share_in(seconds, Bound::Weights);
  const double host =
      model.givens.host_bandwidth ? fitted::kKnownHostFactor : fitted::kAnyHostFactor;
  const double computed =
      share_in(seconds, Bound::Arithmetic) + share_in(seconds, Bound::Attention);
  double unmeasured = std::log(host) * share_in(seconds, Bound::Host) +
                      std::log(fitted::kUnmeasuredFactor) * share_in(seconds, Bound::Bus);
  if (model.guessed) unmeasured += std::log(fitted::kGuessedArithmeticFactor) * computed;
  const bool drafts = model.execution.draft.tokens > 0 && model.givens.acceptance;
  const double drafting = drafts ? std::log(fitted::kUnmeasuredFactor) / 2 : 0;
  const double measured = share_measured(seconds, timed, length, correction);
  const auto doubt = [&](double of_class) {
    const double before = in_quadrature(of_class * unsure, unmeasured);
    // A measurement that fits well cannot make a narrow range wider.
    const double after = in_quadrature(std::min(before, fitted::kCorrectedDoubt), correction.doubt);
    return in_quadrature(std::lerp(before, after, measured), drafting);
  };
  return {doubt(usual.slower), doubt(usual.faster)};
}

SpeedFigure figure_of(double value, Doubt doubt, std::string basis) {
  return {value, value / std::exp(doubt.slower), value * std::exp(doubt.faster),
          Evidence::Estimated, std::move(basis)};
}

std::vector<std::string> assumptions_in(const Seconds& seconds, const StepModel& model) {
  const Correction& correction = model.givens.correction;
  std::vector<std::string> clauses;
  if (is_corrected(model)) clauses.push_back(say("it is corrected by {file}", correction.source));
  if (seconds[Bound::Host] > 0 && !model.givens.host_bandwidth && !correction.host.timed()) {
    clauses.push_back(say("the host's memory is assumed to give {rate:.0f} GB/s (--ram-bandwidth)",
                          model.host_bandwidth / 1e9));
  }
  if (model.guessed && !correction.cards.prompts) {
    clauses.push_back(say("the card's arithmetic is a guess"));
  }
  return clauses;
}

/// What a figure rests on, and then what was assumed for it.
std::string basis_of(std::string words, const Seconds& seconds, const StepModel& model) {
  std::vector<std::string> clauses = assumptions_in(seconds, model);
  clauses.insert(clauses.begin(),
                 {std::move(words), say("bound by {bound}", bound_words(seconds.largest()))});
  return join(clauses, "; ");
}

/// Without an acceptance rate the figures are those of no drafting, and their ranges reach from a
/// draft that is seldom right to one that mostly is.
void widen_for_drafting(Speed& speed, StepModel model, const Clients& clients) {
  const Speed plain = speed;
  for (const double acceptance : {fitted::kPoorAcceptance, fitted::kGoodAcceptance}) {
    model.givens.acceptance = acceptance;
    const Serving serving = serving_of(model, clients);
    const auto widen = [&](SpeedFigure Speed::*member, double value) {
      SpeedFigure& figure = speed.*member;
      const double gain = value / figure.value;
      figure.low = std::min(figure.low, (plain.*member).low * gain);
      figure.high = std::max(figure.high, (plain.*member).high * gain);
    };
    widen(&Speed::decode, 1 / serving.token.total());
    widen(&Speed::throughput, serving.throughput);
  }
  speed.assumptions.push_back(say("speculative decoding is left out until --acceptance is given"));
  for (SpeedFigure* figure : {&speed.decode, &speed.throughput}) {
    figure->basis += "; " + speed.assumptions.back();
  }
}

}  // namespace

Speed estimate_for(const StepModel& model, const Clients& clients) {
  const Serving serving = serving_of(model, clients);
  Speed speed{.decode_bound = serving.token.largest(),
              .prefill_bound = serving.prompt.largest(),
              .input = clients.input,
              .output = clients.output,
              .clients = clients.count,
              .running = serving.running,
              .corrected = is_corrected(model)};
  speed.assumptions = assumptions_in(serving.token, model);
  const Constants& constants = model.constants();
  const Positions length = clients.input + clients.output;
  const Doubt decode_doubt =
      doubt_about(serving.token, {constants.decode_slower, constants.decode_faster},
                  serving.running > 1 ? &Factors::batches : &Factors::answers, length, model);
  const Doubt prefill_doubt =
      doubt_about(serving.prompt, {constants.prefill_slower, constants.prefill_faster},
                  &Factors::prompts, length, model);
  const std::string loaded =
      basis_of(say("{requests} at once, of {input} tokens in and {output} out",
                   counted(serving.running, "request"), grouped(clients.input.count),
                   grouped(clients.output.count)),
               serving.token, model);
  const std::string alone =
      basis_of(say("a prompt of {tokens} alone", counted(clients.input.count, "token")),
               serving.prompt, model);

  const double first_token = serving.prompt.total();
  const double answering = static_cast<double>(clients.output.count) * serving.token.total();
  const double in_prompt = first_token / (first_token + answering);
  const Doubt mixed_doubt{std::lerp(decode_doubt.slower, prefill_doubt.slower, in_prompt),
                          std::lerp(decode_doubt.faster, prefill_doubt.faster, in_prompt)};
  speed.decode = figure_of(1 / serving.token.total(), decode_doubt, loaded);
  speed.throughput = figure_of(serving.throughput, mixed_doubt, loaded);
  speed.prefill =
      figure_of(static_cast<double>(clients.input.count) / first_token, prefill_doubt, alone);
  speed.first_token = figure_of(first_token, {prefill_doubt.faster, prefill_doubt.slower}, alone);
  if (model.execution.draft.tokens > 0 && !model.givens.acceptance) {
    widen_for_drafting(speed, model, clients);
  }
  return speed;
}

bool is_corrected(const StepModel& model) {
  const Correction& correction = model.givens.correction;
  return std::ranges::any_of(model.parts, [&](const Part& part) {
    return (part.on_host ? correction.host : correction.cards).timed();
  });
}

std::string_view name_of(Bound bound) { return kBoundNames[static_cast<std::size_t>(bound)].key; }

std::string bound_words(Bound bound) {
  return say(kBoundNames[static_cast<std::size_t>(bound)].words);
}

}  // namespace kvgauge::speed
