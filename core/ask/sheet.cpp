#include "kvgauge/sheet.h"

#include <filesystem>

#include "ask/sheet_files.h"
#include "ask/subject.h"
#include "base/text.h"
#include "engines/engine.h"
#include "input/files/content.h"
#include "input/hub_name.h"
#include "message/message.h"
#include "model/figure.h"
#include "question/options.h"
#include "question/sheet_text.h"
#include "secrets/safe_command.h"
#include "secrets/safe_question.h"

namespace kvgauge {
namespace {

constexpr Bytes kLargestSheet = kMiB;

/// The way from one folder to another: empty when they are the same. "" is the working directory.
std::string way_between(const std::filesystem::path& from, const std::filesystem::path& to,
                        const Sources& sources) {
  const std::string way = std::filesystem::path(sources.resolved(to / "."))
                              .lexically_proximate(sources.resolved(from / "."));
  return way == "." ? "" : (way.ends_with('/') ? way.substr(0, way.size() - 1) : way);
}

/// A sheet that a person wrote may hold a secret.
std::string safe_text(const Sheet& sheet) {
  secrets::Screen screen;
  return sheets::sheet_text(secrets::safe_sheet(sheet, screen));
}

/// Each way of giving the lengths replaces the others.
void drop_other_lengths(Question& kept, const Question& options) {
  if (!options.lengths.empty()) kept.sequences = std::nullopt;
  if (options.context || options.input) kept.lengths.clear();
  if (!options.lengths.empty() || (options.context && !options.input)) {
    kept.input = kept.long_input = std::nullopt;
  }
  const bool reserves = lower(options.cache.empty() ? kept.cache : options.cache) == "static";
  if ((options.input || !options.lengths.empty()) && !reserves) kept.context = std::nullopt;
  if (options.input > kept.long_input) kept.long_input = std::nullopt;
}

/// Null for none, and for all of them side by side.
const Engine* engine_in(const Question& question) {
  if (!question.command.empty()) {
    return secrets::with_safe_errors(
        question.command, [&] { return &engine_running(command_from(question.command)); });
  }
  const std::string name = split(split(question.engine, ',').front(), '@').front();
  return name.empty() || lower(name) == "all" ? nullptr : &engine_named(name);
}

/// One engine's release, flags and settings mean nothing to another.
void drop_other_engine(Question& kept, const Question& options, const Sources& sources) {
  if (options.engine.empty() && options.command.empty()) return;
  if (engine_in(options) == engine_in(kept)) return;
  kept.engine = kept.cache = kept.dtype = "";
  kept.block_size = std::nullopt;
  kept.settings.clear();
  if (kept.model.name.empty() && !kept.command.empty() && options.command.empty()) {
    kept.model.name = model_argument_of(kept, sources);
  }
  kept.command.clear();
}

std::optional<Sheet> replaced_sheet(const std::string& path, const Sources& sources) {
  if (!sources.replaced_file(path)) return std::nullopt;
  return located(read_sheet({.name = path}, sources), sources);
}

/// Without its revision. Empty where the question names none, or none that can still be found.
std::string model_named_in(const Question& question, const Sources& sources) {
  try {
    const std::string name = model_argument_of(question, sources);
    return name.substr(0, name.find('@'));
  } catch (const InputError&) {
    return "";
  }
}

}  // namespace

Sheet sheet_of(const Answer& answer) {
  Sheet sheet{.question = answer.question,
              .revision = answer.model.revision,
              .weight_format = answer.weights ? answer.weights->format : "",
              .cache_format = answer.cache.format};
  Question& question = sheet.question;
  if (question.model.name == "-") {
    refuse("a sheet cannot name a model that came from standard input; give its file");
  }
  question.model.contents = nullptr;
  question.model.confined = false;
  if (hub::is_commit(sheet.revision) && question.model.name.ends_with("@" + sheet.revision)) {
    question.model.name.erase(question.model.name.rfind('@'));
  }
  question.engine = answer.engine.name;
  if (!answer.engine.release.empty()) question.engine += "@" + answer.engine.release;
  if (!answer.command.empty()) {
    // The command holds these as flags, and an edit there must not be overruled.
    question.command = answer.command;
    question.dtype = question.kv_dtype = "";
    question.block_size = std::nullopt;
  }
  return sheet;
}

Sheet read_sheet(const Source& source, const Sources& sources) {
  Sheet sheet = sheets::parse_sheet(read_utf8(sources.open(source), kLargestSheet), source.name);
  if (!source.contents) {
    sheet.folder =
        way_between("", std::filesystem::path(source.name).parent_path() / sheet.folder, sources);
  }
  return sheet;
}

std::string render(const Sheet& sheet) {
  Sheet beside_its_files = sheet;
  beside_its_files.folder.clear();
  return safe_text(beside_its_files);
}

void save(const Sheet& sheet, const std::string& path, const Sources& sources) {
  sources.check_outputs({{"--save", path, Output::Kind::Sheet}},
                        files_named_in(located(sheet, sources)));
  Sheet seen_from_there = sheet;
  seen_from_there.folder =
      way_between(std::filesystem::path(path).parent_path(), sheet.folder, sources);
  // Without relative paths the sheet can go anywhere, and says nothing of this machine's folders.
  if (!has_relative_paths(sheet, sources)) seen_from_there.folder.clear();
  std::optional<File> replaced = sources.replaced_file(path);
  const std::string old = replaced ? read_utf8(*std::move(replaced), kLargestSheet) : "";
  sources.write(path, sheets::with_comments_of(old, safe_text(seen_from_there)));
}

std::vector<Note> changes_since(const Sheet& sheet, const Answer& answer) {
  std::vector<Note> notes;
  const auto compare = [&](Message changed, const std::string& then, const std::string& now) {
    if (then.empty() || now.empty() || lower(then) == lower(now)) return;
    notes.push_back(warning("sheet-changed", say(changed, printable(then), now)));
  };
  // A branch or a tag was written by hand, and names no commit to compare.
  if (hub::is_commit(sheet.revision) || !hub::is_commit(answer.model.revision)) {
    compare(Message("the sheet was saved with the revision {saved}, and now has {current}; save it "
                    "again if that is meant"),
            sheet.revision, answer.model.revision);
  }
  compare(Message("the sheet was saved with weights in {saved}, and now has {current}; save it "
                  "again if that is meant"),
          sheet.weight_format, answer.weights ? answer.weights->format : "");
  compare(Message("the sheet was saved with a cache in {saved}, and now has {current}; save it "
                  "again if that is meant"),
          sheet.cache_format, answer.cache.format);
  return notes;
}

bool names_sheet(const std::string& model) { return lower(model).ends_with(".toml"); }

Sheet overridden(Sheet sheet, const Question& options, const Sources& sources) {
  const std::string engine = sheet.question.engine;
  drop_other_lengths(sheet.question, options);
  drop_other_engine(sheet.question, options, sources);
  sheet.question = asking::with_options_of(options, sheet.question);
  // Formats that the options change are no news to whoever typed them.
  const bool same_flags = options.command.empty() && engine == sheet.question.engine;
  if (!same_flags || !options.dtype.empty() || !options.model.weights.empty()) {
    sheet.weight_format = sheet.cache_format = "";
  }
  if (!options.kv_dtype.empty() || !options.cache.empty()) sheet.cache_format = "";
  return sheet;
}

Sheet sheet_to_save(const Answer& answer, const Sheet& basis, const std::string& path,
                    const Sources& sources) {
  std::optional<Sheet> replaced = replaced_sheet(path, sources);
  Sheet sheet = sheet_of(answer);
  // One model's tokenizer and template would miscount another's requests.
  if (const std::string before = replaced ? model_named_in(replaced->question, sources) : "";
      !before.empty() && before != model_named_in(sheet.question, sources)) {
    replaced->tokenizer = replaced->chat_template = "";
  }
  for (const std::optional<Sheet>& source : {replaced, std::optional(basis)}) {
    if (!source) continue;
    if (!source->tokenizer.empty()) sheet.tokenizer = source->tokenizer;
    if (!source->chat_template.empty()) sheet.chat_template = source->chat_template;
    if (!source->requests.empty()) sheet.requests = source->requests;
    if (source->targets.any()) sheet.targets = source->targets;
    if (source->acceptance != Acceptance{}) sheet.acceptance = source->acceptance;
    if (source->stop != Sheet::Stop::Length) {
      sheet.stop = source->stop;
      sheet.stop_texts = source->stop_texts;
    }
  }
  return sheet;
}

}  // namespace kvgauge
