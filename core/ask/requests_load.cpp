#include "ask/requests_load.h"

#include <algorithm>
#include <iterator>

#include "ask/answers.h"
#include "ask/subject.h"
#include "base/text.h"
#include "count/summary.h"
#include "engines/flags.h"
#include "input/requests/requests_in.h"
#include "input/traces/read_trace.h"
#include "input/traces/record_rows.h"
#include "input/traces/table_trace.h"
#include "message/message.h"
#include "model/arithmetic.h"
#include "model/figure.h"
#include "model/length_spread.h"
#include "model/word_list.h"
#include "secrets/safe_command.h"

namespace kvgauge {
namespace {

/// The flag takes a file, a template's text, or the name of one that is built into the engine.
void take_template(const Command& command, const Sources& sources, TokenizerChoice& choice) {
  const std::optional<std::string> value =
      flag_value(command, "--chat-template --chat_template --chat-template-file");
  if (!value) return;
  if (contains(*value, "{{") || contains(*value, "{%")) {
    choice.chat_template = {say("the command's template"),
                            std::make_shared<const std::string>(*value)};
  } else if (sources.has_path(*value)) {
    choice.chat_template.name = *value;
  } else {
    choice.notes.push_back(
        warning("template-flag", say("the requests were counted without the command's template "
                                     "{name}; name it as a Jinja file that is here",
                                     printable(*value))));
  }
}

/// What a file gives of each request: its text, the lengths that a server logged, or both.
enum class LogContents { Requests, Lengths, Both };

/// Nothing for a record that has neither, such as an error or a broken line.
std::optional<LogContents> contents_of_record(const LogEntry& record) {
  try {
    const bool has_request = !find_requests(record).empty();
    const traces::ByRole<traces::ColumnChoice> usual_names;
    if (traces::RecordRows(usual_names, nullptr).states_input(record)) {
      return has_request ? LogContents::Both : LogContents::Lengths;
    }
    return has_request ? std::optional(LogContents::Requests) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;  // The reader that is chosen meets it again, and names its line.
  }
}

/// By the file's header or its first records. A pipe can be read only once, so it is not looked
/// into, and is taken to hold requests.
LogContents contents_of_log(const Source& log, const Sources& sources) {
  if (!log.contents && (log.name == "-" || !sources.has_file(log.name))) {
    return LogContents::Requests;
  }
  TextStream text(sources.open(log));
  const RecordLayout layout = layout_of(text);
  if (layout == RecordLayout::TextLines) {
    return traces::starts_like_table(text) ? LogContents::Lengths : LogContents::Requests;
  }
  RecordReader records(text, layout);
  while (const std::optional<LogEntry> record = records.next()) {
    if (const auto contents = contents_of_record(*record)) return *contents;
  }
  return LogContents::Requests;
}

/// Failed requests are left out.
TokenCounts logged_lengths(File log, const CountQuestion& asked) {
  const Trace trace = read_trace(std::move(log), {.rate = 1, .output = asked.output});
  TokenCounts start{.source = trace.name, .context = asked.context};
  std::ranges::copy_if(trace.notes, std::back_inserter(start.notes),
                       [](const Note& note) { return note.code != "random-arrivals"; });
  CountSummary summary(std::move(start), false);
  for (const TracedRequest& request : trace.requests) {
    if (request.failed) continue;
    MeasuredRequest measured;
    measured.counted.tokens = Positions{request.input};
    measured.counted.output = Positions{request.output};
    measured.counted.sequences = request.sequences;
    measured.counted.exceeds_context =
        asked.context && Positions{request.input} + Positions{request.output} > *asked.context;
    summary.add(measured);
  }
  return std::move(summary).finish();
}

/// Says which figures the requests gave, and not those that `asked` already had.
Note load_note(const TokenCounts& counts, const Question& asked, const Question& filled) {
  std::vector<std::string> sentences = {say("The load is taken from the {requests} in {source}.",
                                            counted(counts.input.requests, "request"),
                                            printable(counts.source))};
  const Positions output = filled.output.value_or(Positions{});
  if (!asked.long_input && (filled.long_input || (filled.input && !asked.input))) {
    const Positions longest = filled.long_input.value_or(*filled.input) + output;
    sentences.push_back(say("It admits the longest of them, which holds {positions}.",
                            counted(longest.count, "position")));
  }
  if (filled.spread) {
    sentences.push_back(
        say("Any other sequences are sized so that the total reaches at least the {percentile}th "
            "percentile for the same number of requests drawn at random.",
            LengthSpread::kPercentile));
  }
  if (!asked.output && filled.output) {
    sentences.push_back(say("The output is their mean, {output}.", grouped(output.count)));
  }
  if (!asked.beams && filled.beams) {
    sentences.push_back(say("Each has {beams} sequences, their median.", *filled.beams));
  }
  if (counts.sequences.most > filled.beams.value_or(1)) {
    sentences.push_back(
        say("Some ask for up to {most} sequences; to hold that, add --beams {most}.",
            counts.sequences.most));
  }
  return remark("load-from-requests", join(sentences, " "));
}

}  // namespace

TokenizerChoice tokenizer_choice(const Sheet& sheet, const Sources& sources) {
  const Question& question = sheet.question;
  const Command command = secrets::with_safe_errors(question.command, [&] {
    return question.command.empty() ? Command{} : command_from(question.command);
  });
  TokenizerChoice choice{.model = question.model, .chat_template = {.name = sheet.chat_template}};
  const std::string other = sheet.tokenizer.empty()
                                ? flag_value(command, "--tokenizer --tokenizer-path").value_or("")
                                : sheet.tokenizer;
  if (other.empty()) {
    choice.model.name = model_argument_of(question, sources);
  } else {
    choice.model = {.name = other};
  }
  if (sheet.chat_template.empty()) take_template(command, sources, choice);
  if (flag_value(command, "--chat-template-kwargs --default-chat-template-kwargs")) {
    choice.notes.push_back(
        warning("template-flag", say("the requests were counted without the command's template "
                                     "arguments; give each request its \"chat_template_kwargs\"")));
  }
  return choice;
}

TokenCounts count_for(const Sheet& sheet, CountQuestion question, const Sources& sources,
                      const Watcher& watcher) {
  const TokenizerChoice choice = tokenizer_choice(sheet, sources);
  if (!names_model(choice.model)) {
    refuse("counting requests needs a tokenizer: name a MODEL, or a tokenizer beside it");
  }
  question.model = choice.model;
  if (!question.chat_template.contents) question.chat_template = choice.chat_template;
  TokenCounts counts = count(question, sources, watcher);
  counts.notes.insert(counts.notes.begin(), choice.notes.begin(), choice.notes.end());
  return counts;
}

TokenCounts lengths_for(const Sheet& sheet, const CountQuestion& question, const Sources& sources,
                        const Watcher& watcher) {
  // What the file holds decides whether it is counted, so an error on either way is the answer.
  const LogContents contents = contents_of_log(question.requests, sources);
  const auto can_count = [&] { return names_model(tokenizer_choice(sheet, sources).model); };
  if (contents == LogContents::Lengths || (contents == LogContents::Both && !can_count())) {
    return logged_lengths(sources.open(question.requests), question);
  }
  return count_for(sheet, question, sources, watcher);
}

std::vector<Note> notes_on_load(const TokenCounts& counts, const Question& asked,
                                const Question& filled) {
  std::vector<Note> notes = counts.notes;
  // These speak of the options of `count`.
  std::erase_if(notes, [](const Note& note) {
    return has_word("no-context no-output-limit plain-text", note.code);
  });
  const Count unlimited = counts.input.requests - counts.output.requests;
  if (unlimited > 0 && !asked.output && filled.output) {
    notes.push_back(warning("no-output-limit",
                            say("no max_tokens in {unlimited} of {requests}, which are assumed to "
                                "stop at {tokens} like the others; give --output",
                                grouped(unlimited), counted(counts.input.requests, "request"),
                                grouped(counts.output.p99))));
  }
  if (asked.context && counts.over_context.requests > 0) {
    const Count line = counts.over_context.first.front().line;
    const std::string over = grouped(counts.over_context.requests);
    const std::string all = counted(counts.input.requests, "request");
    notes.push_back(
        warning("requests-too-long",
                line == 0 ? say("--context {context} is too short for {number} of {requests}",
                                asked.context->count, over, all)
                          : say("--context {context} is too short for {number} of {requests}, the "
                                "first at {file}:{line}",
                                asked.context->count, over, all, printable(counts.source), line)));
  }
  notes.push_back(load_note(counts, asked, filled));
  if (counts.tokenizer.empty()) {
    notes.push_back(remark("logged-lengths", say("Their lengths are as the file states them.")));
  } else if (counts.template_tokens.requests == 0) {
    notes.push_back(
        remark("plain-text", say("They are plain prompts, counted with no chat template.")));
  }
  return notes;
}

}  // namespace kvgauge
