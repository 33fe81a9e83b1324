// The servers of launch files: for a terminal, a program, a pull request and a workflow's log.

#include "check/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "base/text.h"
#include "kvgauge/language.h"
#include "message/message.h"
#include "model/arithmetic.h"
#include "model/word_list.h"
#include "plan/from_metrics.h"
#include "plan/upgrade.h"
#include "render/answer_json.h"
#include "render/answer_text.h"
#include "render/documents.h"
#include "render/layout.h"
#include "render/speed_text.h"
#include "render/table.h"
#include "render/upgrade.h"

namespace kvgauge::checking {
namespace {

using deployment::where;

std::string as_sentence(std::string text) {
  if (!text.empty() && !text.ends_with('.') && !text.ends_with('?')) text += '.';
  return text;
}

std::string placed(const Remark& remark) {
  if (remark.place == Place{}) return remark.text;
  return fmt::format("{}: {}", where(remark.place), remark.text);
}

std::string title_of(const CheckedServer& server) {
  if (server.name.empty()) return where(server.place);
  return fmt::format("{} ({})", where(server.place), printable(server.name));
}

template <typename Has>
Count servers_with(const Check& check, Has has) {
  return std::ranges::count_if(check.servers, has, &CheckedServer::verdict);
}

bool is_forced_to_spill(const Verdict& verdict) {
  return verdict.fits == true && !verdict.spill.empty() && !verdict.spill_chosen;
}

std::string overall_words(const Check& check) {
  const auto fails = [](const Verdict& verdict) { return verdict.fits == false; };
  if (check.fits == false && servers_with(check, fails) == 0) return say("TOO CLOSE TO THE LIMIT");
  return verdict_words({.starts = check.fits, .fits = check.fits, .cannot_tell = !check.fits});
}

/// How many servers have each verdict, the worst first.
std::string tally_words(const Check& check) {
  const Count all = std::ssize(check.servers);
  if (all == 0 && check.errors.empty()) {
    return say("No server was found in {files}.", counted(check.files, "launch file"));
  }
  std::vector<std::string> parts;
  const auto add = [&](Message sentence, auto has) {
    const Count number = servers_with(check, has);
    if (number == 0) return;
    parts.push_back(say(sentence, number == all ? counted(all, "server")
                                                : say("{number} of {servers}", grouped(number),
                                                      counted(all, "server"))));
  };
  add(Message("{servers} would fail."), [](const Verdict& one) { return one.fits == false; });
  add(Message("{servers} could not be judged."),
      [](const Verdict& one) { return one.cannot_tell; });
  if (parts.empty()) {
    add(Message("{servers} would start and hold the load."), [](const Verdict&) { return true; });
  }
  add(check.fails_on_close
          ? Message("{servers} would have little to spare, which fails this check.")
          : Message("{servers} would have little to spare."),
      [](const Verdict& one) { return one.fits == true && one.close; });
  add(Message("{servers} would run partly on the CPU."), is_forced_to_spill);
  if (!check.errors.empty()) {
    parts.push_back(say("{files} could not be read.", counted(std::ssize(check.errors), "file")));
  }
  return join(parts, " ");
}

/// "Qwen3-8B, bf16, on vLLM 0.30.0".
std::string served_words(const Answer& answer) {
  const std::string engine = engine_title(answer.engine);
  if (!answer.weights) return say("{model} on {engine}", answer.model.name, engine);
  return say("{model}, {weights}, on {engine}", answer.model.name, answer.weights->format, engine);
}

std::string tokens_words(const LoadSummary& load) {
  const std::string sequences = counted(load.sequences, "sequence");
  const std::string longest = counted(load.longest.count, "token");
  if (load.shortest == load.longest) return say("{sequences} of {positions}", sequences, longest);
  return say("{sequences} of {shortest} to {positions}", sequences, grouped(load.shortest.count),
             longest);
}

/// The memory that has the least to spare, and the host's.
std::string memory_words(const Answer& answer, const Style& style) {
  const auto words = [&](const Budget& budget) {
    const std::string need = readable(budget.total.bytes - budget.lines.saved.bytes, style.decimal);
    if (!budget.usable) return fmt::format("{}: {}", budget.name, need);
    const std::string usable = readable(budget.usable->bytes, style.decimal);
    if (budget.in_use == Bytes{}) {
      return say("{memory}: {needed} of {usable}", budget.name, need, usable);
    }
    return say("{memory}: {needed} of {usable}; other servers use {taken}", budget.name, need,
               usable, readable(budget.in_use, style.decimal));
  };
  std::vector<std::string> parts;
  const auto fullest = std::ranges::max_element(
      answer.devices, {}, [](const Budget& device) { return device.total.bytes; });
  if (fullest != answer.devices.end()) parts.push_back(words(*fullest));
  if (answer.host.usable) parts.push_back(words(answer.host));
  if (!parts.empty()) return join(parts, "; ");
  const Budget& all = answer.host;
  return say("{size} in all", readable(all.total.bytes - all.lines.saved.bytes, style.decimal));
}

std::string ruling_words(const Verdict& verdict) {
  std::string ruling = verdict_words(verdict);
  if (verdict.fits != true || verdict.spill.empty()) return ruling;
  return say("{verdict}, with {spill}", ruling, verdict.spill);
}

std::string edit_words(const Edit& edit) {
  if (edit.before.empty()) return say("add {text}", edit.after);
  if (edit.after.empty()) return say("remove {text}", edit.before);
  return say("change {old} to {new}", edit.before, edit.after);
}

std::string file_fix_words(const FileFix& fix) {
  std::vector<std::string> edits;
  const Edit* last = nullptr;
  for (const Edit& edit : fix.edits) {
    if (last == nullptr || last->place.file != edit.place.file) {
      edits.push_back(placed({edit.place, edit_words(edit)}));
    } else if (last->place.line != edit.place.line) {
      edits.push_back(say("on line {line}, {edit}", edit.place.line, edit_words(edit)));
    } else if (last->before.empty() && edit.before.empty()) {
      edits.back() += " " + edit.after;
    } else {
      edits.push_back(edit_words(edit));
    }
    last = &edit;
  }
  Fix told = fix.fix;
  if (fix.edits_suffice) told.summary = say("The edited server");
  const std::string effect = fix_words(told, false);
  return edits.empty() ? effect : fmt::format("{} {}", as_sentence(join(edits, "; ")), effect);
}

/// One line of what is said about a server.
struct Statement {
  std::string label;
  std::string text;
};

std::string cause_words(const CheckedServer& server) {
  const std::string reason = as_sentence(server.verdict.reason);
  return server.cause == server.place ? reason : placed({server.cause, reason});
}

/// Without `detail`, the first of each cost, so that a short list shows different ways out.
std::vector<Statement> fix_statements(const CheckedServer& server, bool detail) {
  std::vector<Statement> statements;
  for (const FileFix& fix : server.fixes) {
    const bool same_cost = &fix != server.fixes.data() && (&fix - 1)->fix.cost == fix.fix.cost;
    if (same_cost && !detail) continue;
    const std::string first = server.verdict.fits == true ? say("Faster") : say("Fix");
    statements.push_back({statements.empty() ? first : say("Or"), file_fix_words(fix)});
  }
  return statements;
}

/// All but the memory: why, beside what, what to change, and what to know.
std::vector<Statement> statements_on(const CheckedServer& server, const Check& check, bool detail) {
  std::vector<Statement> statements;
  if (!server.verdict.reason.empty()) statements.push_back({say("Why"), cause_words(server)});
  if (server.verdict.close && server.verdict.fits) {
    statements.push_back({say("Close"), say("The limit lies inside the range of the estimates, so "
                                            "a run could go either way.")});
  }
  std::vector<std::string> names;
  names.reserve(server.beside.size());
  for (const std::size_t other : server.beside) names.push_back(title_of(check.servers.at(other)));
  // The reason of a server that fails beside others names them.
  if (!names.empty() && server.verdict.fits != false)
    statements.push_back({say("Beside"), join(names, ", ")});
  std::vector<std::string> machines;
  machines.reserve(server.machines.size());
  for (const OnMachine& machine : server.machines) {
    machines.push_back(
        fmt::format("{}: {}", machine.written, quiet_verdict_words(machine.verdict)));
  }
  if (!machines.empty()) statements.push_back({say("Nodes"), join(machines, "; ")});
  std::ranges::move(fix_statements(server, detail), std::back_inserter(statements));
  for (const Remark& warning : server.warnings) {
    statements.push_back({say("Warning"), as_sentence(placed(warning))});
  }
  for (const Note& note : server.answer ? server.answer->notes : std::vector<Note>{}) {
    if (has_word(kScrapedRemarks, note.code)) statements.push_back({say("Note"), note.text});
    if (note.level != Note::Level::Warning) continue;
    statements.push_back({say("Warning"), as_sentence(note.text)});
  }
  for (const Remark& remark : server.remarks) {
    statements.push_back({say("Note"), as_sentence(placed(remark))});
  }
  return statements;
}

std::string server_text(const CheckedServer& server, const Check& check, const Style& style) {
  std::string text = headline(title_of(server), ruling_words(server.verdict));
  if (const std::optional<Answer>& answer = server.answer) {
    text += labelled(say("Serves"), served_words(*answer) + ": " + tokens_words(answer->load));
    text += labelled(say("Memory"), memory_words(*answer, style));
    if (answer->speed && server.verdict.starts == true) {
      text += labelled(say("Speed"), speed_headline(*answer->speed));
    }
  }
  for (const Statement& statement : statements_on(server, check, style.detail)) {
    text += labelled(statement.label, statement.text);
  }
  if (style.detail && server.answer) text += "\n" + answer_text(*server.answer, style);
  return text;
}

/// Those that pass come last, so that the first screen has what must be mended.
std::vector<const CheckedServer*> worst_first(const Check& check) {
  std::vector<const CheckedServer*> servers;
  servers.reserve(check.servers.size());
  for (const CheckedServer& server : check.servers) servers.push_back(&server);
  std::ranges::stable_sort(servers, {}, [](const CheckedServer* server) {
    return server->verdict.fits == false ? 0 : (server->verdict.cannot_tell ? 1 : 2);
  });
  return servers;
}

std::string change_title(const ServerChange& change) {
  return title_of({.name = change.name, .place = change.place});
}

bool is_unchanged(const ServerChange& change) {
  return change.before && change.after && change.before->engine && change.edits.empty() &&
         same_figures(change.before->figures, change.after->figures);
}

std::vector<Statement> change_statements(const ServerChange& change, const Style& style) {
  const auto verdict = [](const ServerVersion& version) {
    return quiet_verdict_words(version.figures.verdict);
  };
  if (!change.after) return {{say("Removed"), say("It is no longer in the files.")}};
  if (!change.before)
    return {{say("Added"), say("It is new. Verdict: {verdict}.", verdict(*change.after))}};
  std::vector<Statement> statements;
  if (!change.edits.empty()) statements.push_back({say("Edits"), join(change.edits, " ")});
  const bool sized = change.before->engine && change.after->engine;
  statements.push_back(
      {say("Change"),
       sized ? as_sentence(changed_figures(change.before->figures, change.after->figures, style))
             : say("Its verdict was \"{before}\" and is \"{after}\"; no figures can be compared.",
                   verdict(*change.before), verdict(*change.after))});
  if (!change.before->engine) {
    statements.push_back({say("Before"), as_sentence(change.before->figures.verdict.reason)});
  }
  for (const UpgradeStep& step : change.steps) {
    statements.push_back({step.release.empty() ? say("Step") : step.release,
                          fmt::format("{} ({})", step.cause, effect_of(step, style))});
  }
  return statements;
}

std::string changes_tally(const std::vector<ServerChange>& changes) {
  const auto same = std::ranges::count_if(changes, is_unchanged);
  if (same == std::ssize(changes)) return say("No change affects a server.");
  if (same == 0) return say("What changed:");
  return say("What changed ({servers} unchanged):", counted(same, "server"));
}

std::string changes_text(const std::vector<ServerChange>& changes, const Style& style) {
  if (changes.empty()) return {};
  std::string text = fmt::format("\n{}\n", changes_tally(changes));
  for (const ServerChange& change : changes) {
    if (is_unchanged(change)) continue;
    text += "\n" + headline(change_title(change), "");
    for (const Statement& statement : change_statements(change, style)) {
      text += labelled(statement.label, statement.text);
    }
  }
  return text;
}

std::string check_text(const Check& check, const Style& style) {
  std::string text = fmt::format("{}    {}\n", overall_words(check), tally_words(check));
  for (const CheckedServer* server : worst_first(check)) {
    text += "\n" + server_text(*server, check, style);
  }
  return check.changes ? text + changes_text(*check.changes, style) : text;
}

/// A pull request would also make a link of an address, a mention of "@name" and an emoji of
/// ":name:". In a code span it does none of these, and nothing but a backtick ends one.
std::string markdown_literal(std::string_view text) {
  std::vector<std::string> words = split(printable(text), ' ');
  for (std::string& word : words) {
    const bool is_live = word.find_first_of("@#$") != std::string::npos || contains(word, "://") ||
                         contains(lower(word), "www.") || word.starts_with(':');
    if (!is_live) {
      word = markdown_text(word);
      continue;
    }
    std::ranges::replace(word, '`', '\'');
    std::ranges::replace(word, '|', '?');
    word = fmt::format("`{}`", word);
  }
  return join(words, " ");
}

std::string changes_markdown(const std::vector<ServerChange>& changes, const Style& style) {
  if (changes.empty()) return {};
  std::string text = fmt::format("\n### {}\n", changes_tally(changes));
  for (const ServerChange& change : changes) {
    if (is_unchanged(change)) continue;
    text += fmt::format("\n#### {}\n\n", markdown_literal(change_title(change)));
    for (const Statement& statement : change_statements(change, style)) {
      text += fmt::format("- **{}** {}\n", statement.label, markdown_literal(statement.text));
    }
  }
  return text;
}

std::string check_markdown(const Check& check, const Style& style) {
  std::string text = fmt::format("### kvgauge: {}\n\n{}\n", overall_words(check),
                                 markdown_literal(tally_words(check)));
  std::string details;
  if (!check.servers.empty()) {
    text += fmt::format("\n| {} | {} | {} | {} | {} |\n|---|---|---|---|---|\n", say("server"),
                        say("verdict"), say("model"), say("load"), say("memory"));
  }
  for (const CheckedServer* server : worst_first(check)) {
    const std::optional<Answer>& answer = server->answer;
    const std::string title = markdown_literal(title_of(*server));
    text += fmt::format("| {} | {} | {} | {} | {} |\n", title,
                        markdown_literal(ruling_words(server->verdict)),
                        answer ? markdown_literal(served_words(*answer)) : "",
                        answer ? tokens_words(answer->load) : "",
                        answer ? markdown_literal(memory_words(*answer, style)) : "");
    const std::vector<Statement> statements = statements_on(*server, check, style.detail);
    if (!statements.empty()) details += fmt::format("\n#### {}\n\n", title);
    for (const Statement& statement : statements) {
      details += fmt::format("- **{}** {}\n", statement.label, markdown_literal(statement.text));
    }
  }
  if (!check.errors.empty() || !check.warnings.empty()) details += "\n";
  for (const Remark& error : check.errors) {
    details += fmt::format("- **{}** {}\n", say("Error"), markdown_literal(error.text));
  }
  for (const Remark& warning : check.warnings) {
    details += fmt::format("- **{}** {}\n", say("Warning"), markdown_literal(placed(warning)));
  }
  if (check.changes) details += changes_markdown(*check.changes, style);
  return text + details;
}

/// A workflow command's value, in which `special` characters are written as "%3A".
std::string workflow_escaped(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    escaped += contains(special, {&c, 1}) ? fmt::format("%{:02X}", static_cast<int>(c))
                                          : std::string(1, c);
  }
  return escaped;
}

std::string annotation_line(std::string_view level, const Place& place, const std::string& title,
                            const std::vector<std::string>& lines) {
  constexpr std::string_view kInProperty = "%\r\n:,";
  std::string properties;
  if (!place.file.empty() && place.file != "-") {
    const std::string file = place.file.substr(place.file.starts_with("./") ? 2 : 0);
    properties = fmt::format("file={},", workflow_escaped(printable(file), kInProperty));
    if (place.line > 0) properties += fmt::format("line={},", place.line);
  }
  std::vector<std::string> shown(lines.size());
  std::ranges::transform(lines, shown.begin(), printable);
  return fmt::format("::{} {}title={}::{}\n", level, properties,
                     workflow_escaped(printable(title), kInProperty),
                     workflow_escaped(join(shown, "\n"), "%\r\n"));
}

/// A runner obeys any line that starts with "::" or holds "##[", and a file's text could make one.
std::string without_workflow_commands(const std::string& text) {
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) {
    const bool needs_guard = contains(line, "::");
    for (std::size_t at = 0; (at = line.find("##[", at)) != std::string::npos;) {
      line.insert(at + 2, " ");
    }
    if (needs_guard) line.insert(0, "| ");
  }
  return join(lines, "\n");
}

std::string check_annotations(const Check& check, const Style& style) {
  std::string text;
  for (const Remark& error : check.errors) {
    text += annotation_line("error", error.place, "kvgauge", {error.text});
  }
  for (const Remark& warning : check.warnings) {
    text += annotation_line("warning", warning.place, "kvgauge", {warning.text});
  }
  if (check.servers.empty() && check.errors.empty()) {
    text += annotation_line("error", {}, "kvgauge", {tally_words(check)});
  }
  for (const CheckedServer* server : worst_first(check)) {
    const Verdict& verdict = server->verdict;
    const bool fails = verdict.fits != true || (verdict.close && check.fails_on_close);
    const bool spills = is_forced_to_spill(verdict);
    if (!fails && !verdict.close && !spills && server->warnings.empty()) continue;
    std::vector<std::string> lines = {title_of(*server)};
    if (server->answer) lines.front() += ": " + served_words(*server->answer);
    for (const Statement& statement : statements_on(*server, check, false)) {
      lines.push_back(fmt::format("{}: {}", statement.label, statement.text));
    }
    text += annotation_line(fails ? "error" : "warning", server->cause,
                            "kvgauge: " + ruling_words(verdict), lines);
  }
  return without_workflow_commands(check_text(check, style)) + text;
}

Json::Object place_json(const Place& place) {
  return {{"file", json_of(place.file)}, {"line", place.line > 0 ? Json(place.line) : Json()}};
}

Json remark_json(const Remark& remark) {
  return Json(place_json(remark.place)).set("text", remark.text);
}

Json edit_json(const Edit& edit) {
  return Json(place_json(edit.place))
      .set("before", json_of(edit.before))
      .set("after", json_of(edit.after));
}

Json file_fix_json(const FileFix& fix) {
  return Json::Object{{"summary", fix.fix.summary},
                      {"price", json_of(fix.fix.price)},
                      {"close", fix.fix.close},
                      {"edits", json_list(fix.edits, edit_json)},
                      {"edits_suffice", fix.edits_suffice}};
}

/// Programs compare a verdict, so it is English in every language.
template <typename Words>
Json in_english(const Words& words) {
  const InLanguage for_programs(Language::English);
  return words();
}

Json machine_json(const OnMachine& machine) {
  return Json::Object{{"written", machine.written},
                      {"gpu", json_of(machine.gpu)},
                      {"fits", json_of(machine.verdict.fits)},
                      {"close", machine.verdict.close},
                      {"reason", json_of(machine.verdict.reason)}};
}

Json server_json(const CheckedServer& server) {
  Json::Object members = place_json(server.place);
  members.emplace_back("name", json_of(server.name));
  const Verdict& verdict = server.verdict;
  const Json answer =
      server.answer ? json_of(*server.answer)
                    : Json::Object{{"starts", json_of(verdict.starts)},
                                   {"fits", json_of(verdict.fits)},
                                   {"cannot_tell", verdict.cannot_tell},
                                   {"close", verdict.close},
                                   {"verdict", in_english([&] { return verdict_words(verdict); })},
                                   {"reason", json_of(verdict.reason)}};
  members.insert(members.end(), answer.object()->begin(), answer.object()->end());
  return Json(std::move(members))
      .set("gpu", server.answer ? json_of(server.answer->question.gpu) : Json())
      .set("cause", verdict.reason.empty() ? Json() : Json(place_json(server.cause)))
      .set("machines", json_list(server.machines, machine_json))
      .set("beside", Json::Array(server.beside.begin(), server.beside.end()))
      .set("file_fixes", json_list(server.fixes, file_fix_json))
      .set("file_warnings", json_list(server.warnings, remark_json))
      .set("file_remarks", json_list(server.remarks, remark_json));
}

Json version_json(const std::optional<ServerVersion>& version) {
  if (!version) return {};
  Json json = key_figures_json(version->figures).set("engine", json_of(version->engine));
  return version->engine ? json : json.set("host_bytes", {});
}

Json change_json(const ServerChange& change) {
  const char* kept = is_unchanged(change) ? "unchanged" : "changed";
  return Json(place_json(change.place))
      .set("name", json_of(change.name))
      .set("status", change.before ? (change.after ? kept : "removed") : "added")
      .set("before", version_json(change.before))
      .set("after", version_json(change.after))
      .set("edits", json_of(change.edits))
      .set("steps", steps_json(change.steps));
}

Json check_json(const Check& check) {
  return Json::Object{{"fits", json_of(check.fits)},
                      {"cannot_tell", !check.fits},
                      {"verdict", in_english([&] { return overall_words(check); })},
                      {"summary", tally_words(check)},
                      {"files", check.files},
                      {"servers", json_list(check.servers, server_json)},
                      {"changes", check.changes ? json_list(*check.changes, change_json) : Json()},
                      {"errors", json_list(check.errors, remark_json)},
                      {"warnings", json_list(check.warnings, remark_json)}};
}

std::string check_csv(const Check& check, const Style& style) {
  using Holds = Table::Column::Holds;
  const InLanguage language(language_for(style));
  Table table({{say("file")},
               {say("line"), Holds::Numbers},
               {say("name")},
               {say("model")},
               {say("engine")},
               {say("cards")},
               {say("verdict")},
               {say("reason")}});
  for (const CheckedServer& server : check.servers) {
    const std::optional<Answer>& answer = server.answer;
    table.add({server.place.file, std::int64_t{server.place.line}, server.name,
               answer ? answer->model.name : "", answer ? engine_title(answer->engine) : "",
               answer ? answer->question.gpu : "", quiet_verdict_words(server.verdict),
               server.verdict.reason});
  }
  return table.render(style.format);
}

}  // namespace

Json document_body(const Check& check) { return check_json(check); }

std::string render(const Check& check, const Style& style) {
  switch (style.format) {
    case Style::Format::Json:
      return document(check_json(check));
    case Style::Format::Csv:
      return check_csv(check, style);
    case Style::Format::Markdown:
      return check_markdown(check, style);
    case Style::Format::GitHub:
      return check_annotations(check, style);
    case Style::Format::Text:
      break;
  }
  return check_text(check, style);
}

}  // namespace kvgauge::checking
