#include "plan/advice.h"

#include <algorithm>

#include "base/text.h"
#include "engines/flags.h"
#include "message/message.h"
#include "model/figure.h"
#include "model/weight_plan.h"
#include "plan/card_list.h"
#include "plan/setup_check.h"
#include "speed/correction.h"

namespace kvgauge {
namespace {

using Advice = std::optional<Note>;

bool generates(const Scenario& scenario) {
  return scenario.job.model->purpose == Purpose::Generation;
}

Advice without_cache(const Scenario& scenario, const Answer& answer) {
  if (!scenario.job.model->encoder || answer.cache.kv.bytes > Bytes{}) return std::nullopt;
  return remark("encoder", say("An encoder keeps no cache. Beside its weights it needs working "
                               "memory for the inputs that it reads at once."));
}

Advice no_room_for_output(const Scenario& scenario, const Answer& answer) {
  if (!generates(scenario)) return std::nullopt;
  if (!answer.question.input || answer.question.output > Positions{0}) return std::nullopt;
  return warning("no-output",
                 say("no room is reserved for the output, although every generated token takes a "
                     "position too; add --output"));
}

Advice concurrency_left_at_one(const Scenario& scenario, const Answer& answer) {
  if (scenario.job.model->encoder) return std::nullopt;
  const Question& question = answer.question;
  if (question.sequences || !question.lengths.empty() || answer.load.is_capacity) {
    return std::nullopt;
  }
  return remark("one-sequence",
                say("Concurrency is left at 1. Each request that runs at once needs its own cache: "
                    "set --sequences."));
}

Advice small_weights_wide_cache(const Scenario& /*scenario*/, const Answer& answer) {
  constexpr double kFewBits = 7;
  const auto cache = find_format(answer.cache.format);
  if (!answer.weights || answer.weights->parameters == 0 || answer.cache.kv.bytes == Bytes{} ||
      !cache || bits_per_value(*cache) < 16) {
    return std::nullopt;
  }
  const double bits = 8.0 * static_cast<double>(answer.weights->size.bytes.count) /
                      static_cast<double>(answer.weights->parameters);
  if (bits > kFewBits) return std::nullopt;
  return remark(
      "cache-not-quantised",
      say("{format} weights do not shrink the cache, which stays {bits}-bit ({cache_format}) "
          "until its own format is set.",
          answer.weights->format, bits_per_value(*cache), cache->name));
}

Advice past_trained_length(const Scenario& scenario, const Answer& answer) {
  const std::optional<Positions>& trained = answer.model.trained_length;
  if (!trained || answer.load.longest <= *trained) return std::nullopt;
  const std::string positions = counted(answer.load.longest.count, "position");
  const std::string limit = grouped(trained->count);
  return warning("past-trained-length",
                 scenario.job.model->fixed_positions
                     ? say("{positions} is more than the {trained} that {model} was trained for; "
                           "its table of positions ends there, so this cannot run",
                           positions, limit, answer.model.name)
                     : say("{positions} is more than the {trained} that {model} was trained for; "
                           "expect worse answers unless its positions are scaled",
                           positions, limit, answer.model.name));
}

Advice floor_only(const Scenario& scenario, const Answer& answer) {
  const Verdict& verdict = answer.verdict;
  if (scenario.job.hardware.cards.empty() || verdict.fits || verdict.cannot_tell) {
    return std::nullopt;
  }
  return remark(
      "floor-only",
      answer.weights
          ? say("The formula leaves out activations and the engine's own memory, so it can only "
                "show that a card is too small. Choose an --engine for a verdict.")
          : say("The weights are not known, so this can only show that a card is too small."));
}

Advice converted_to_sixteen_bits(const Scenario& scenario, const Answer& answer) {
  const std::string& stored = scenario.job.model->weights.format;
  if (!scenario.engine->loads_gguf || !answer.weights || gguf_holds(scenario.job.model->weights) ||
      scenario.job.model->source.kind == Provenance::Kind::Gguf ||
      is_gguf_format(answer.weights->format) || answer.weights->format == stored ||
      answer.weights->format.starts_with("mlx")) {
    return std::nullopt;
  }
  return remark("converted-weights",
                say("No GGUF holds {stored} weights, so these are sized as their conversion to "
                    "{format}; --weights Q4_K_M plans a smaller one.",
                    stored, answer.weights->format));
}

Advice cache_alone(const Scenario& /*scenario*/, const Answer& answer) {
  if (answer.weights || answer.lines.scratch.bytes == Bytes{}) return std::nullopt;
  return warning(
      "totals-incomplete",
      say("the totals leave out the weights, and any activations that depend on them; name "
          "a whole model for a budget"));
}

Advice windows_by_hand(const Scenario& scenario, const Answer& answer) {
  const ModelChoice& model = answer.question.model;
  if (!model.window || model.sliding_layers == 0 || scenario.engine->is_formula)
    return std::nullopt;
  return warning("windows-assumed",
                 say("this assumes that the engine keeps only the window of a sliding layer. For "
                     "some families it keeps every position; name the model to be sure"));
}

Advice host_not_judged(const Scenario& /*scenario*/, const Answer& answer) {
  if (answer.verdict.spill.empty() || answer.host.usable) return std::nullopt;
  return remark("host-not-judged",
                say("The host must hold {size}; add --ram to check that.",
                    readable(answer.host.total.bytes - answer.host.lines.saved.bytes)));
}

Advice measurement_unused(const Scenario& scenario, const Answer& answer) {
  const std::shared_ptr<const speed::Correction>& correction = scenario.question.correction;
  if (!correction || !answer.speed || answer.speed->corrected) return std::nullopt;
  return warning("measured-unused",
                 say("{file} was measured with {setup}, so it does not correct the speed of "
                     "{engine} on this hardware",
                     correction->source, correction->setup, answer.engine.title));
}

Advice saved_caches_outgrow_host(const Scenario& /*scenario*/, const Answer& answer) {
  const Budget& host = answer.host;
  if (!host.free || *host.free < Bytes{} || host.lines.saved.high <= *host.free)
    return std::nullopt;
  return warning(
      "saved-caches-outgrow-host",
      say("as it runs, the server may save up to {size} of caches on the host ({basis}), and only "
          "{free} is free there; limit them",
          readable(host.lines.saved.high), host.lines.saved.basis, readable(*host.free)));
}

/// The command shows only what node 0 runs.
Advice several_nodes(const Scenario& scenario, const Answer& /*answer*/) {
  const Job& job = scenario.job;
  if (scenario.engine->command_on_node == nullptr || !job.command) return std::nullopt;
  const Count nodes = to_integer(flag_value(*job.command, "--nnodes").value_or("")).value_or(1);
  if (nodes < 2 || flag_value(*job.command, "--node-rank").value_or("0") != "0")
    return std::nullopt;
  const std::optional<Command> second = scenario.engine->command_on_node(*job.command, 1);
  if (!second) return std::nullopt;
  const auto rank = std::ranges::find(second->words, "--node-rank");
  return remark("several-nodes", say("The command is for node 0 of {nodes}. Each other node runs "
                                     "it with its own rank: {flags}.",
                                     nodes, join(std::span(rank, second->words.end()), " ")));
}

/// Each kind of card is warned of once.
void add_format_warnings(const Scenario& scenario, const Answer& answer, std::vector<Note>& notes) {
  std::vector<std::string> formats = {answer.cache.format};
  if (answer.weights) formats.push_back(answer.weights->format);
  for (const Card& card : scenario.job.hardware.cards) {
    for (Note& note : format_warnings(card, formats)) {
      if (std::ranges::count(notes, note.text, &Note::text) == 0) notes.push_back(std::move(note));
    }
  }
}

}  // namespace

std::vector<Note> advice_on(const Scenario& scenario, const Answer& answer) {
  std::vector<Note> notes;
  for (const auto check :
       {without_cache, no_room_for_output, concurrency_left_at_one, small_weights_wide_cache,
        past_trained_length, floor_only, converted_to_sixteen_bits, cache_alone, windows_by_hand,
        host_not_judged, measurement_unused, saved_caches_outgrow_host, several_nodes}) {
    if (Advice note = check(scenario, answer)) notes.push_back(std::move(*note));
  }
  add_format_warnings(scenario, answer, notes);
  return notes;
}

}  // namespace kvgauge
