#include "plan/comparison.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "engines/releases.h"
#include "message/message.h"
#include "plan/answer.h"
#include "plan/offload.h"
#include "plan/question_load.h"
#include "plan/upgrade.h"

namespace kvgauge {
namespace {

Bytes cache_of(const Answer& answer) { return answer.cache.kv.bytes + answer.cache.state.bytes; }

/// What the figures themselves show about a difference from the formula.
std::vector<std::string> causes_of_difference(const Answer& answer, const Answer& formula) {
  const CacheSummary& own = answer.cache;
  const CacheSummary& plain = formula.cache;
  std::vector<std::string> causes;
  if (own.bytes_per_position != plain.bytes_per_position) {
    causes.push_back(
        say("a position takes {size} in {format}, not {formula_size} in {formula_format}",
            readable(own.bytes_per_position), own.format, readable(plain.bytes_per_position),
            plain.format));
  } else if (own.useful_bytes > plain.useful_bytes) {
    causes.push_back(say("{size} holds positions outside the windows",
                         readable(own.useful_bytes - plain.useful_bytes)));
  } else if (own.useful_bytes < plain.useful_bytes) {
    causes.push_back(
        say("it holds {size} less of the load", readable(plain.useful_bytes - own.useful_bytes)));
  }
  if (own.kv.bytes > own.useful_bytes) {
    causes.push_back(say("{size} is allocated and holds no token of this load",
                         readable(own.kv.bytes - own.useful_bytes)));
  }
  if (own.state.bytes != plain.state.bytes) {
    const Bytes more = own.state.bytes - plain.state.bytes;
    causes.push_back(more > Bytes{}
                         ? say("its recurrent state takes {size} more", readable(more))
                         : say("its recurrent state takes {size} less", readable(-1 * more)));
  }
  return causes;
}

std::string reason_for(const Engine& engine, const Answer& answer, const Answer& formula) {
  if (cache_of(answer) == cache_of(formula)) return {};
  const std::string causes = join(causes_of_difference(answer, formula), "; ");
  if (answer.cache.kv.bytes == formula.cache.kv.bytes) {
    return say("keeps the same keys and values; {causes}", causes);
  }
  return causes.empty() ? say(engine.cache_summary)
                        : fmt::format("{}: {}", say(engine.cache_summary), causes);
}

const Engine& engine_of_choice(const std::string& choice) {
  return engine_named(split(choice, '@').front());
}

std::string release_of_choice(const std::string& choice) {
  return contains(choice, "@") ? choice.substr(choice.find('@') + 1) : "";
}

/// A mistyped name or release is refused, so that it is not shown as a finding about a release.
void check_choice(const std::string& choice) {
  const Engine& engine = engine_of_choice(choice);
  const std::string release = release_of_choice(choice);
  if (engine.check_release != nullptr) {
    engine.check_release(release);
  } else if (!release.empty()) {
    version_from(release, engine.name);
  }
}

/// `comparison` has the entries before it.
Comparison::Entry entry_for(const Subject& subject, const Question& asked,
                            const Comparison& comparison) {
  const Engine& engine = engine_of_choice(asked.engine);
  Comparison::Entry entry{.engine = summary_of(engine, release_of_choice(asked.engine))};
  try {
    entry.answer = answer_allowing_offload(scenario_of(subject, asked));
  } catch (const InputError& refusal) {
    entry.reason = refusal.what();
    return entry;
  }
  entry.engine = entry.answer->engine;
  if (comparison.entries.empty()) return entry;
  const Comparison::Entry& first = comparison.entries.front();
  const Comparison::Entry& last = comparison.entries.back();
  if (first.answer && first.engine.name == formula_engine().name) {
    entry.reason = reason_for(engine, *entry.answer, *first.answer);
  }
  if (last.answer && last.engine.name == engine.name) {
    entry.steps = release_steps(subject, asked, *last.answer, *entry.answer);
  }
  return entry;
}

/// Of one engine's releases the last decides, since that is where an upgrade leads.
void judge_comparison(bool of_one_engine, Comparison& comparison) {
  const std::span<const Comparison::Entry> all = comparison.entries;
  if (of_one_engine && !all.back().answer) comparison.fits = false;
  for (const Comparison::Entry& entry : of_one_engine ? all.last(1) : all) {
    if (!entry.answer) continue;
    comparison.fits = std::max(comparison.fits, entry.answer->verdict.fits);
    comparison.cannot_tell = comparison.cannot_tell || entry.answer->verdict.cannot_tell;
  }
  if (comparison.fits == true) comparison.cannot_tell = false;
  if (comparison.cannot_tell) comparison.fits.reset();
}

}  // namespace

bool compares_engines(const Question& question) {
  return lower(question.engine) == "all" || contains(question.engine, ",");
}

std::vector<std::string> engines_compared(const Question& question) {
  if (!contains(question.engine, ",")) return engine_names();
  constexpr std::size_t kMostCompared = 16;
  static const RE2 kBareRelease(R"(@?([bBvV]?\d.*))");
  std::vector<std::string> choices;
  for (const std::string& piece : split(question.engine, ',')) {
    std::string choice(trim(piece));
    if (std::string release; !choices.empty() && RE2::FullMatch(choice, kBareRelease, &release)) {
      choice = fmt::format("{}@{}", engine_of_choice(choices.back()).name, release);
    }
    if (choice.empty() || choice.ends_with('@') || choices.size() == kMostCompared) {
      refuse("--engine {list}: name up to {most} engines or releases, as in vllm@0.19,vllm@0.36",
             printable(question.engine), kMostCompared);
    }
    check_choice(choice);
    choices.push_back(std::move(choice));
  }
  return choices;
}

Comparison comparison_of(const Subject& subject, const Question& question) {
  const std::vector<std::string> choices = engines_compared(question);
  const bool of_one_engine = std::ranges::all_of(choices, [&](const std::string& choice) {
    return &engine_of_choice(choice) == &engine_of_choice(choices.front());
  });
  if (!question.command.empty() && !of_one_engine) {
    refuse("--engine {engines} chooses each engine's flags; leave out the command after --",
           printable(question.engine));
  }
  Question asked = question;
  if (!gives_length(asked) && !of_one_engine) asked.context = subject.model->trained_length;

  Comparison comparison;
  for (const std::string& choice : choices) {
    asked.engine = choice;
    comparison.entries.push_back(entry_for(subject, asked, comparison));
  }
  judge_comparison(of_one_engine, comparison);
  const auto answered = [](const Comparison::Entry& entry) { return entry.answer.has_value(); };
  if (std::ranges::none_of(comparison.entries, answered)) {
    throw InputError(comparison.entries.front().reason);
  }
  return comparison;
}

}  // namespace kvgauge
