// One answer, a table of them, and the engines side by side.

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "base/text.h"
#include "kvgauge/kvgauge.h"
#include "kvgauge/language.h"
#include "message/message.h"
#include "model/figure.h"
#include "plan/upgrade.h"
#include "render/answer_json.h"
#include "render/answer_text.h"
#include "render/caches.h"
#include "render/documents.h"
#include "render/layout.h"
#include "render/table.h"
#include "render/upgrade.h"

namespace kvgauge {
namespace {

using Format = Style::Format;
using Holds = Table::Column::Holds;
using Cells = std::vector<Table::Cell>;

/// `first`, then the columns that `figures_of` fills.
Table table_of_figures(std::vector<Table::Column> first) {
  first.insert(first.end(), {{say("cache format")},
                             {say("KV"), Holds::Sizes},
                             {say("KV bytes"), Holds::Exact},
                             {say("useful"), Holds::Sizes},
                             {say("state"), Holds::Sizes},
                             {say("state bytes"), Holds::Exact},
                             {say("evidence")},
                             {say("room for"), Holds::Numbers},
                             {say("weights"), Holds::Sizes},
                             {say("fullest card"), Holds::Sizes},
                             {say("verdict")}});
  return Table(std::move(first));
}

Cells with_figures(Cells first, const Answer& answer, const Style& style) {
  const auto unless_zero = [&](Bytes bytes) {
    const bool blank = bytes == Bytes{} && style.format != Format::Csv;
    return blank ? Table::Cell("") : Table::Cell(bytes, style);
  };
  const CacheSummary& cache = answer.cache;
  Bytes fullest;
  for (const Budget& device : answer.devices) fullest = std::max(fullest, device.total.bytes);
  first.insert(first.end(),
               {cache.format,
                {cache.kv.bytes, style},
                cache.kv.bytes.count,
                {cache.useful_bytes, style},
                unless_zero(cache.state.bytes),
                cache.state.bytes == Bytes{} ? "" : Table::Cell(cache.state.bytes.count),
                label_of((cache.kv + cache.state).evidence),
                answer.pool ? with_local_marks(fmt::format("{:.2f}", answer.pool->sequences)) : "",
                answer.weights ? Table::Cell(answer.weights->size.bytes, style) : "",
                answer.devices.empty() ? "" : Table::Cell(fullest, style),
                quiet_verdict_words(answer.verdict)});
  return first;
}

/// A title, a table and what follows it; CSV is the table alone.
std::string page(const std::string& title, const Table& table, const std::string& after,
                 const Style& style) {
  if (style.format == Format::Csv) return table.render(style.format);
  return fmt::format("{}\n\n{}{}{}",
                     style.format == Format::Markdown ? markdown_text(title) : printable(title),
                     table.render(style.format), after.empty() ? "" : "\n", after);
}

/// The remarks that hold for every row; the rest would not say which row they mean.
std::vector<Note> common_notes(const std::vector<Answer>& rows) {
  std::vector<Note> notes = rows.front().notes;
  std::erase_if(notes, [&](const Note& note) {
    return std::ranges::any_of(rows, [&](const Answer& row) {
      return std::ranges::count(row.notes, note.text, &Note::text) == 0;
    });
  });
  return notes;
}

/// Why each row that cannot be told cannot, and then what holds for every row.
std::vector<Note> table_notes(const std::vector<Answer>& rows) {
  std::vector<Note> notes;
  for (const Answer& row : rows) {
    if (!row.verdict.cannot_tell) continue;
    notes.push_back(remark("", say("Where it cannot tell, {reason}.", row.verdict.reason)));
  }
  std::ranges::copy(common_notes(rows), std::back_inserter(notes));
  return notes;
}

/// An engine's title before each remark about it.
std::vector<Note> differences(const Comparison& comparison) {
  std::vector<Note> notes;
  for (const Comparison::Entry& entry : comparison.entries) {
    const auto is_same = [&](const Comparison::Entry& other) {
      return other.engine.name == entry.engine.name;
    };
    const bool is_alone = std::ranges::count_if(comparison.entries, is_same) == 1;
    const std::string title = is_alone ? entry.engine.title : engine_title(entry.engine);
    if (!entry.reason.empty()) {
      notes.push_back(remark(
          "", entry.answer ? fmt::format("{} {}.", title, entry.reason)
                           : say("{engine} cannot be sized: {reason}.", title, entry.reason)));
    }
    if (!entry.answer) continue;
    const std::vector<Note>& own = entry.answer->notes;
    const auto assumed = std::ranges::find(own, "weights-assumed", &Note::code);
    if (assumed != own.end()) notes.push_back(*assumed);
    if (entry.answer->verdict.reason.empty()) continue;
    const Verdict& verdict = entry.answer->verdict;
    notes.push_back(remark(
        "", verdict.cannot_tell ? say("{engine} may fit: {reason}.", title, verdict.reason)
                                : say("{engine} does not fit: {reason}.", title, verdict.reason)));
  }
  return notes;
}

/// What changes from each release to the next one of the same engine.
std::string upgrades_text(const Comparison& comparison, const Style& style) {
  std::string text;
  for (std::size_t i = 1; i < comparison.entries.size(); ++i) {
    const Comparison::Entry& from = comparison.entries[i - 1];
    const Comparison::Entry& to = comparison.entries[i];
    if (!from.answer || !to.answer || from.engine.name != to.engine.name) continue;
    const std::string change =
        say("From {from} to {to}: {figures}.", engine_title(from.engine), to.engine.release,
            changed_figures(key_figures(*from.answer), key_figures(*to.answer), style));
    text += style.format == Format::Markdown ? markdown_text(change) + "\n\n"
                                             : labelled(say("Change"), change);
    text += steps_text(to.steps, style);
    text += "\n";
  }
  return text;
}

Json row_json(const Answer& row) {
  return json_of(row).set("cache_kind", json_of(row.question.cache));
}

std::string caches_page(const AnswerTable& table, const Style& style) {
  const Answer& first = table.rows.front();
  std::string title = fmt::format("{}, {}", first.model.name, engine_title(first.engine));
  const std::string load = load_words(first.load);
  if (std::ranges::all_of(table.rows,
                          [&](const Answer& row) { return load_words(row.load) == load; })) {
    title += ": " + load;
  }
  std::vector<Note> notes = table.notes;
  for (const Answer& row : table.rows) {
    if (row.verdict.fits != false) continue;
    notes.push_back(remark(
        "", say("With the {kind} cache, {reason}.", row.question.cache, row.verdict.reason)));
  }
  std::ranges::copy(table_notes(table.rows), std::back_inserter(notes));
  return page(title, caches_table(table, style),
              caches_calls(table, style) + remarks(notes, style.format), style);
}

Json entry_json(const Comparison::Entry& entry) {
  Json json =
      entry.answer ? json_of(*entry.answer) : Json::Object{{"engine", json_of(entry.engine)}};
  return json.set("steps", steps_json(entry.steps))
      .set(entry.answer ? "difference" : "refused", json_of(entry.reason));
}

}  // namespace

Json document_body(const Answer& answer) { return json_of(answer); }

std::string render(const Answer& answer, const Style& style) {
  if (style.format == Format::Json) return document(document_body(answer));
  if (style.format == Format::Text) return answer_text(answer, style);
  return render(AnswerTable{{answer}}, style);
}

Json document_body(const AnswerTable& table) {
  return Json::Object{{"fits", json_of(table.fits)},
                      {"cannot_tell", table.cannot_tell},
                      {"rows", json_list(table.rows, row_json)},
                      {"notes", json_of(table.notes)}};
}

std::string render(const AnswerTable& table, const Style& style) {
  if (style.format == Format::Json) return document(document_body(table));
  if (table.rows.empty()) return {};
  const InLanguage language(language_for(style));
  if (compares_caches(table)) return caches_page(table, style);
  Table rows = table_of_figures({{say("KV heads"), Holds::Numbers},
                                 {say("context"), Holds::Numbers},
                                 {say("sequences"), Holds::Numbers}});
  for (const Answer& row : table.rows) {
    const auto& kv_heads = row.question.model.kv_heads;
    rows.add(
        with_figures({kv_heads ? Table::Cell(*kv_heads) : "", row.load.longest, row.load.sequences},
                     row, style));
  }
  const Answer& first = table.rows.front();
  return page(fmt::format("{}, {}", first.model.name, engine_title(first.engine)), rows,
              remarks(table_notes(table.rows), style.format), style);
}

Json document_body(const Comparison& comparison) {
  return Json::Object{{"fits", json_of(comparison.fits)},
                      {"cannot_tell", comparison.cannot_tell},
                      {"engines", json_list(comparison.entries, entry_json)}};
}

std::string render(const Comparison& comparison, const Style& style) {
  if (style.format == Format::Json) return document(document_body(comparison));
  const InLanguage language(language_for(style));
  Table rows = table_of_figures({{say("engine")}});
  std::vector<Answer> answers;
  std::string commands;
  for (const Comparison::Entry& entry : comparison.entries) {
    if (!entry.answer) {
      Cells cells(rows.columns().size(), Table::Cell(""));
      cells.front() = engine_title(entry.engine);
      cells.back() = say("refused");
      rows.add(std::move(cells));
      continue;
    }
    answers.push_back(*entry.answer);
    rows.add(with_figures({engine_title(entry.engine)}, *entry.answer, style));
    const bool repeats = answers.size() > 1 && answers.end()[-2].command == entry.answer->command;
    if (style.format == Format::Text && !entry.answer->command.empty() && !repeats) {
      commands += labelled_command(commands.empty() ? say("Commands") : "", entry.answer->command);
    }
  }
  if (answers.empty()) return {};
  const Answer& first = answers.front();
  // With no load, each release is sized at its own capacity.
  return page(first.load.is_capacity
                  ? first.model.name
                  : fmt::format("{}: {}", first.model.name, load_words(first.load)),
              rows,
              upgrades_text(comparison, style) + remarks(differences(comparison), style.format) +
                  remarks(common_notes(answers), style.format) + commands,
              style);
}

}  // namespace kvgauge
