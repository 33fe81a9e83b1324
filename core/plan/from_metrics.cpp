#include "plan/from_metrics.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <utility>

#include "base/text.h"
#include "message/message.h"
#include "model/figure.h"
#include "plan/comparison.h"

namespace kvgauge {
namespace {

Positions scraped_tokens(double value) { return Positions{std::llround(value)}; }

std::string scraped_number(double value) {
  return value >= 100 ? grouped(std::llround(std::min(value, 1e18)))
                      : with_local_marks(fmt::format("{:.3g}", value));
}

/// A mean of 3.2 shows that 4 ran at some time. The margin is for rounding in the counters.
Count scraped_sequences(const ScrapedLoad& load) {
  if (!load.sequences) {
    refuse(
        "{source}: nothing was running, and the counters do not tell how many requests run at "
        "once; add --sequences, or a second scrape and --interval",
        load.source);
  }
  return std::max<Count>(1, std::llround(std::ceil(load.sequences->low - 0.05)));
}

/// The bound on the longest request, held to the server's limit unless one is known to exceed it.
Positions scraped_longest(ScrapedLoad& load, std::optional<Positions> limit) {
  const Positions low = scraped_tokens(load.longest->low);
  const Positions high = scraped_tokens(load.longest->high);
  if (!limit || *limit < low || *limit >= high) return high;
  if (load.longest->evidence != Evidence::Observed) {
    load.notes.push_back(warning(
        "metrics-longest", say("the longest request had {low} to {high} tokens, so the metrics "
                               "cannot tell whether the "
                               "limit of {limit} admits it; it is sized at that limit",
                               grouped(low.count), grouped(high.count), grouped(limit->count))));
  }
  return *limit;
}

void fill_scraped_lengths(ScrapedLoad& load, std::optional<Positions> limit, Question& question) {
  const Positions mean_output = scraped_tokens(load.output.value);
  const Positions output = question.output.value_or(mean_output);
  if (output > Positions{0}) question.output = output;
  std::optional<Positions> long_input = question.long_input;
  if (!long_input && load.longest) {
    long_input = std::max(Positions{1}, scraped_longest(load, limit) - mean_output);
  }
  if (!question.input) {
    const Positions mean = std::max(Positions{1}, scraped_tokens(load.input.value));
    question.input = load.requests ? std::min(mean, long_input.value_or(mean)) : *long_input;
  }
  if (long_input > question.input) question.long_input = long_input;
}

std::string scraped_source_sentence(const ScrapedLoad& load) {
  const std::string_view title = load.engine->title;
  if (!load.requests)
    return say("The load is from {title}'s metrics in {source}.", title, load.source);
  const std::string requests = counted(std::llround(std::min(*load.requests, 1e18)), "request");
  return load.since_start
             ? say("The load is from {title}'s metrics in {source}: {requests} since it started.",
                   title, load.source, requests)
             : say("The load is from {title}'s metrics in {source}: {requests} between the two.",
                   title, load.source, requests);
}

/// What the metrics showed, whether or not an option replaced it.
Note scraped_load_note(const ScrapedLoad& load, const std::vector<std::string>& typed) {
  std::vector<std::string> sentences = {scraped_source_sentence(load)};
  if (load.requests) {
    sentences.push_back(say("Their mean is {input} tokens in and {output} out (observed).",
                            scraped_number(load.input.value), scraped_number(load.output.value)));
  }
  if (load.longest && load.requests) {
    sentences.push_back(
        say("The longest request since it started had {low} to {high} tokens, input and output "
            "together (estimated).",
            scraped_number(load.longest->low), scraped_number(load.longest->high)));
  } else if (load.longest) {
    sentences.push_back(say("Its longest sequence had {tokens} tokens (observed).",
                            scraped_number(load.longest->value)));
  }
  if (load.sequences) {
    sentences.push_back(say("Running at once: {number} ({evidence}: {basis}).",
                            scraped_number(load.sequences->value),
                            label_of(load.sequences->evidence), load.sequences->basis));
  }
  if (load.rate) {
    sentences.push_back(say("Requests a second: {rate}.", scraped_number(load.rate->value)));
  } else if (load.throughput) {
    sentences.push_back(
        say("Output tokens a second: {rate}.", scraped_number(load.throughput->value)));
  }
  if (!typed.empty())
    sentences.push_back(
        say("These options override the scraped load: {options}.", join(typed, ", ")));
  return remark("load-from-metrics", join(sentences, " "));
}

Note scraped_limits_note(const ScrapedLoad& load) {
  std::vector<std::string> sentences = {
      say("Metrics record no peak, so more requests may have run at once; give your peak with "
          "--sequences.")};
  if (!load.requests) {
    sentences.push_back(
        say("{title} counts no requests, so each is sized as the longest.", load.engine->title));
  } else if (load.longest) {
    sentences.push_back(
        say("Histograms do not tell which lengths came together, so one sequence "
            "is sized at the bound and the others at the mean."));
  }
  if (!load.seconds && !load.since_start) {
    sentences.push_back(say("The scrapes hold no times; add --interval SECONDS for the rate."));
  }
  return remark("metrics-limits", join(sentences, " "));
}

void warn_of_pressure(ScrapedLoad& load) {
  if (load.waiting > 0) {
    load.notes.push_back(warning(
        "metrics-waiting",
        say("the server had a queue of {number} at a scrape, so its demand was above the load that "
            "is sized; give --sequences to run more at once",
            scraped_number(load.waiting))));
  }
  if (load.preempted > 0) {
    load.notes.push_back(
        warning("metrics-preempted", say("the server's pool ran full: it counted {number} "
                                         "preemptions, so this load has outgrown it at times",
                                         scraped_number(load.preempted))));
  }
}

std::vector<std::string> typed_load_options(const Question& question) {
  const std::pair<bool, const char*> options[] = {{question.context.has_value(), "--context"},
                                                  {!question.lengths.empty(), "--lengths"},
                                                  {question.input.has_value(), "--input"},
                                                  {question.long_input.has_value(), "--long-input"},
                                                  {question.output.has_value(), "--output"},
                                                  {question.sequences.has_value(), "--sequences"}};
  std::vector<std::string> typed;
  for (const auto& [given, name] : options) {
    if (given) typed.emplace_back(name);
  }
  return typed;
}

std::optional<Positions> length_limit_of(const Question& question, const Subject& subject) {
  if (question.command.empty()) return subject.model->trained_length;
  const Question unloaded{
      .model = question.model,
      .engine = compares_engines(question) ? engines_compared(question).back() : question.engine,
      .command = question.command};
  try {
    const Scenario scenario = scenario_of(subject, unloaded);
    const std::optional<Sequences> capacity = scenario.engine->allocate(scenario.job).capacity;
    return capacity ? std::optional(capacity->length) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;  // The answer meets the same refusal, or has options that avoid it.
  }
}

}  // namespace

Question with_scraped_load(Question question, std::optional<Positions> limit) {
  if (!question.scraped) return question;
  ScrapedLoad load = *question.scraped;
  const std::vector<std::string> typed = typed_load_options(question);
  if (!question.context && question.lengths.empty()) {
    if (!load.longest && !question.long_input) {
      load.notes.push_back(warning("metrics-longest",
                                   say("the metrics have no histogram of lengths, so only the mean "
                                       "request is sized; give --long-input for your longest")));
    }
    fill_scraped_lengths(load, limit, question);
  }
  if (!question.sequences && question.lengths.empty()) question.sequences = scraped_sequences(load);
  warn_of_pressure(load);
  load.notes.push_back(scraped_load_note(load, typed));
  load.notes.push_back(scraped_limits_note(load));
  question.scraped = std::make_shared<const ScrapedLoad>(std::move(load));
  return question;
}

Question with_scraped_load(Question question, const Subject& subject) {
  if (!question.scraped) return question;
  const std::optional<Positions> limit = length_limit_of(question, subject);
  return with_scraped_load(std::move(question), limit);
}

Question with_scraped_lengths(Question question) {
  if (!question.scraped) return question;
  ScrapedLoad load = *question.scraped;
  load.notes.push_back(scraped_load_note(load, typed_load_options(question)));
  if (!question.context) {
    const auto at_least_one = [](double mean) { return scraped_tokens(std::max(1.0, mean)); };
    question.input = question.input.value_or(at_least_one(load.input.value));
    question.output = question.output.value_or(at_least_one(load.output.value));
  }
  question.scraped = std::make_shared<const ScrapedLoad>(std::move(load));
  return question;
}

std::optional<ScrapedLoad::Measure> pool_beside(const ScrapedLoad& load, const Answer* answer) {
  if (!load.pool || answer == nullptr || answer->engine.name != load.engine->name) return {};
  const std::optional<Pool>& pool = answer->pool;
  if (!pool || !pool->blocks || !pool->block_size || pool->size.bytes <= Bytes{}) return {};
  const auto tokens =
      static_cast<double>((*pool->block_size * (*pool->blocks - load.pool->spare_blocks)).count);
  const auto at = [&](Bytes end) {
    return std::round(tokens * static_cast<double>(end.count) /
                      static_cast<double>(pool->size.bytes.count));
  };
  return ScrapedLoad::Measure{tokens, at(pool->size.low), at(pool->size.high), pool->size.evidence,
                              say("blocks times the tokens in each")};
}

std::vector<Note> notes_on_scraped(const ScrapedLoad& load, const Answer* answer) {
  std::vector<Note> notes = load.notes;
  if (!load.pool) return notes;
  const std::string theirs = scraped_number(load.pool->tokens);
  const std::optional<ScrapedLoad::Measure> ours = pool_beside(load, answer);
  if (!ours) {
    notes.push_back(remark("server-pool",
                           say("The server's own pool has {tokens} tokens (observed).", theirs)));
    return notes;
  }
  notes.push_back(
      remark("server-pool", say("The server's own pool has {tokens} tokens (observed), and the one "
                                "sized here {ours} ({evidence}).",
                                theirs, scraped_number(ours->value), label_of(ours->evidence))));
  constexpr double kSlack = 0.01;
  if (load.pool->tokens < ours->low * (1 - kSlack) ||
      load.pool->tokens > ours->high * (1 + kSlack)) {
    notes.push_back(warning("server-pool-differs",
                            say("the server's pool of {tokens} tokens is outside the {low} to "
                                "{high} sized here; if its "
                                "model, flags, release and cards are the same, trust the server's",
                                theirs, scraped_number(ours->low), scraped_number(ours->high))));
  }
  return notes;
}

void add_scraped_notes(Answer& answer) {
  if (!answer.question.scraped) return;
  const std::vector<Note> notes = notes_on_scraped(*answer.question.scraped, &answer);
  answer.notes.insert(answer.notes.begin(), notes.begin(), notes.end());
}

}  // namespace kvgauge
