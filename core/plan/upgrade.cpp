#include "plan/upgrade.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "engines/releases.h"
#include "message/message.h"
#include "plan/offload.h"

namespace kvgauge {
namespace {

/// Goes from an older release's answer to a newer one's, and keeps the steps that change a figure.
class ReleaseWalk {
 public:
  ReleaseWalk(const Subject& subject, Question question, const Answer& older)
      : subject_(subject), question_(std::move(question)), last_(older) {}

  std::vector<UpgradeStep> to(const Answer& newer, const std::vector<ReleaseRule>& rules) && {
    for (auto rule = rules.begin(); rule != rules.end(); ++rule) {
      const auto later = static_cast<int>(
          std::ranges::count(rule + 1, rules.end(), rule->release, &ReleaseRule::release));
      // First the release without its rows, which shows what it changes outside the table.
      if (rule == rules.begin() || (rule - 1)->release != rule->release) {
        size_with(rule->release, later + 1, {});
      }
      size_with(rule->release, later, rule->sentence);
    }
    arrive(newer, {});
    return std::move(steps_);
  }

 private:
  void size_with(const std::string& release, int rules_left_out, Message rule) {
    question_.engine = fmt::format("{}@{}", last_.engine.name, release);
    try {
      Scenario scenario = scenario_of(subject_, question_);
      scenario.job.rules_left_out = rules_left_out;
      arrive(answer_allowing_offload(scenario), rule);
    } catch (const InputError&) {
      skipped_ = true;
    }
  }

  void arrive(Answer answer, Message rule) {
    UpgradeStep step{.release = answer.engine.release,
                     .before = key_figures(last_),
                     .after = key_figures(answer)};
    if (!same_figures(step.before, step.after)) {
      const bool explained = !rule.empty() && !skipped_;
      step.kind = explained ? UpgradeStep::Kind::Rule : UpgradeStep::Kind::Unexplained;
      step.cause = explained ? say(rule) : unexplained_words(answer);
      steps_.push_back(std::move(step));
    }
    last_ = std::move(answer);
    skipped_ = false;
  }

  std::string unexplained_words(const Answer& answer) const {
    if (answer.command != last_.command) {
      return say(
          "No known change in this release explains it, but kvgauge chooses different flags for "
          "it.");
    }
    if (answer.engine.release == last_.engine.release) {
      return say("No known change in this release explains it.");
    }
    return say("No known change since {release} explains it.", last_.engine.release);
  }

  const Subject& subject_;
  Question question_;
  Answer last_;
  bool skipped_ = false;  ///< A step was refused, so the next one holds more than its own rule.
  std::vector<UpgradeStep> steps_;
};

bool within_tolerance(std::optional<double> one, std::optional<double> other, double tolerance) {
  return one && other ? std::abs(*one - *other) <= tolerance : one == other;
}

}  // namespace

KeyFigures key_figures(const Answer& answer) {
  KeyFigures figures{.host = answer.host.total.bytes, .verdict = answer.verdict};
  if (answer.pool) {
    figures.pool = answer.pool->size.bytes;
    figures.sequences = answer.pool->sequences;
    figures.longest_sequence = answer.pool->longest_sequence;
  }
  for (const Budget& device : answer.devices) {
    figures.card = std::max(figures.card.value_or(Bytes{}), device.total.bytes);
  }
  if (answer.speed && answer.speed->generates) figures.decode = answer.speed->decode.value;
  return figures;
}

bool same_speed(const KeyFigures& one, const KeyFigures& other) {
  return within_tolerance(one.decode, other.decode,
                          0.005 * std::max(one.decode, other.decode).value_or(0));
}

bool same_room(const KeyFigures& one, const KeyFigures& other) {
  return within_tolerance(one.sequences, other.sequences, 0.01);
}

bool same_verdict(const Verdict& one, const Verdict& other) {
  return one.fits == other.fits && one.cannot_tell == other.cannot_tell &&
         one.close == other.close && one.spill.empty() == other.spill.empty();
}

bool same_figures(const KeyFigures& one, const KeyFigures& other) {
  return one.pool == other.pool && one.longest_sequence == other.longest_sequence &&
         one.card == other.card && one.host == other.host && same_room(one, other) &&
         same_speed(one, other) && same_verdict(one.verdict, other.verdict);
}

std::vector<UpgradeStep> release_steps(const Subject& subject, const Question& question,
                                       const Answer& from, const Answer& to) {
  if (same_figures(key_figures(from), key_figures(to))) return {};
  const auto rules_between = [](const Answer& older, const Answer& newer) {
    const auto table = engine_named(older.engine.name).rules_between;
    return table != nullptr ? table(older.engine.release, newer.engine.release)
                            : std::vector<ReleaseRule>();
  };
  const std::vector<ReleaseRule> undone = rules_between(to, from);
  if (undone.empty()) return ReleaseWalk(subject, question, from).to(to, rules_between(from, to));

  std::vector<UpgradeStep> steps = ReleaseWalk(subject, question, to).to(from, undone);
  std::ranges::reverse(steps);
  for (UpgradeStep& step : steps) {
    std::swap(step.before, step.after);
    if (step.kind == UpgradeStep::Kind::Rule)
      step.cause = say("No longer true in the older release: {rule}", step.cause);
  }
  return steps;
}

}  // namespace kvgauge
