#pragma once

// The one table of options. It gives the command's parser and help, the keys of a sheet and of a
// request in JSON, `arguments`, and the types of the Python package and of the page.

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/json.h"
#include "kvgauge/language.h"
#include "kvgauge/shell.h"
#include "message/message.h"
#include "question/request.h"

namespace kvgauge::asking {

using Settings = std::map<std::string, std::string>;

/// A field of a request. Its type decides how the option's value is read and written.
using Field =
    std::variant<bool*, std::string*, std::optional<std::int64_t>*, std::optional<double>*,
                 std::optional<Positions>*, std::optional<Bytes>*, Source*, Settings*,
                 std::vector<std::string>*, std::vector<std::int64_t>*, std::vector<Positions>*,
                 std::vector<Source>*>;

/// Where an option of the `Question` stands in a sheet. Sheets are shared between people, so their
/// comments are always in English.
struct SheetLine {
  std::string_view table;
  std::string_view meaning;
  std::string_view example;  ///< Stands in a comment while the option is not set. May be empty.
};

struct Option {
  enum class Form {
    Named,       ///< --kv-dtype fp8
    Joined,      ///< The same, and its occurrences are joined with commas.
    Positional,  ///< MODEL
    Trailing,    ///< The words after `--`.
  };

  std::string_view name;  ///< As a key: "kv_dtype".
  Field (*field)(Request&) = nullptr;
  unsigned actions = 0;    ///< One bit for each `Action` that takes it.
  Message group;           ///< Its heading in the help.
  std::string_view value;  ///< What stands for its value there: "FILE".
  Message help;
  SheetLine sheet;                    ///< Has a table exactly for the options of the `Question`.
  Field (*list)(Request&) = nullptr;  ///< Where several values go, which make a table.
  Form form = Form::Named;
  bool needs_trace = false;

  bool belongs_to(Action action) const;
  bool in_question() const { return !sheet.table.empty(); }
  /// "--kv-dtype", or "MODEL".
  std::string spelling() const;
  bool is_flag() const;
  /// Whether a command line may give it several times.
  bool repeats() const;
};

/// A name has several rows where its help differs between actions.
std::span<const Option> all_options();
/// Null if the action does not take it.
const Option* find_option(Action action, std::string_view name);
/// Null if the `Question` has no such option.
const Option* find_question_option(std::string_view name);

/// "size".
std::string_view action_name(Action action);
Action action_named(std::string_view name);

// Reading values. Each function throws InputError.

/// Takes JSON's own types, and also what people type: "8k", "64GiB", a list as "1k,2k", a command
/// on one line. A file is its name, or `{"name": ..., "text": ...}`, or the same with "base64".
/// `label` names the option in a refusal.
void set_option(Request& request, const Option& option, const Json& value, std::string_view label);

/// Files that the caller holds in memory, by the name that stands for each.
using HeldFiles = std::map<std::string, std::shared_ptr<const std::string>>;

/// From an object of the action's options and any of the `Question`'s, with '-' or '_' in their
/// names. Null and "" leave an option unset. A refusal is in the language that the object asks for.
Request request_from_json(Action action, const Json& fields, const HeldFiles& held = {});

/// The language of `--lang`.
Language language_from(std::string_view code);
/// The shell of `--shell`, or this thread's for no name.
ShellSyntax shell_from(std::string_view name);

// Writing values.

/// The value of an option of the `Question`, or a file's name. Null for an option that is not set.
Json option_value(const Option& option, Request& request);
/// An object of the options that are set: {"model": "qwen3-8b", "context": 8192}.
Json question_json(const Question& question);
/// The words after `kvgauge size` that ask this question.
std::vector<std::string> arguments_of(const Question& question);
/// `kept`, with each option that `given` sets in place of its own.
Question with_options_of(const Question& given, const Question& kept);

// Words that are not known.

/// The end of the refusal of a word that is none of `choices`, which are options or commands: what
/// other tools' name for it means here, or else what it could be a slip for. May be empty.
std::string hint_for(const std::string& word, std::span<const std::string> choices);
/// Refuses a word that is none of a command's `options`.
[[noreturn]] void refuse_option(std::string_view command, const std::string& word,
                                std::span<const std::string> options, bool takes_engine_command);

}  // namespace kvgauge::asking
