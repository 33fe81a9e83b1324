#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "input/deployment/shell/arithmetic.h"
#include "input/deployment/shell/state.h"
#include "input/deployment/shell/syntax.h"

namespace kvgauge::deployment::shell {

/// A text that is being evaluated.
struct ScriptText {
  int file = 0;
  std::string path;  ///< As BASH_SOURCE gives it.
  Value made;        ///< What it was put together from, if it is the text of `eval` or `sh -c`.
};

using Parts = std::vector<WordPart>;

/// `NAME[KEY]+=VALUE`, or an item `[KEY]=VALUE` of a list.
struct Assignment {
  std::string name;
  std::optional<Parts> key;
  bool appends = false;
  Parts value;
};

std::optional<Assignment> assignment_of(const Token& word);

/// Fills in a script's words from its variables, and sets those.
class Expander {
 public:
  /// The value that the script's caller gives a variable, if that is known.
  using Outside = std::function<std::optional<std::string>(const std::string& name)>;
  /// What the commands of a `$(...)` print.
  using Output = std::function<Value(const WordPart& commands)>;

  Expander(Ledger& ledger, State& state, Outside outside, Output output)
      : ledger_(ledger), state_(state), outside_(std::move(outside)), output_(std::move(output)) {}

  /// After braces, variables and splitting. With `are_files`, any pattern of names is a gap;
  /// without, only one that looks like a path.
  Values fields(std::span<const Token> words, bool are_files = false);
  /// As in an assignment, where nothing is split.
  Value text(const Parts& parts);
  /// For `matches`, or as a regular expression. Nothing where it has a gap.
  std::optional<std::string> pattern(const Parts& parts);
  Value document(const launch::HereDocument& document);
  /// Of `$((...))`.
  Value calculation(const std::string& expression, int line);

  /// As the script would find it, also where it has not set it.
  Variable variable(const std::string& name, Origin origin);
  /// Sets a plain variable or one item, and keeps it exported if it is.
  void assign(const std::string& name, Value value, const Value& key = value_of("0", {}));
  void assign(const Assignment& assignment, const Token& word);
  /// From here on, any variable may hold what `why` says cannot be read.
  void forget_variables(Origin origin, const std::string& name, const std::string& why);
  /// The cause of that, once there is one.
  const Gap& unread_variables() const;

  Origin at(int line) const { return {source->file, line}; }

  const ScriptText* source = nullptr;
  /// What the values that were read rest on. Whoever starts a command clears it.
  Assumed assumed;
  /// To ask what the script does when its caller gives it no arguments.
  bool without_arguments = false;

 private:
  struct Bit {
    enum class Kind { Written, Quoted, Splits, Break };
    Kind kind;
    Run run;
  };
  using Bits = std::vector<Bit>;
  struct Parameter;

  void add_parts(const Parts& parts, bool in_operand, Bits& bits);
  void add_parameter(const WordPart& part, Bits& bits);
  void add_operand(const Parameter& parameter, const WordPart& part, Bits& bits);
  void add_fields(const Bits& bits, bool are_files, Values& fields);
  static void add_value(const Value& value, bool quoted, Bits& bits);
  Origin origin_of_text(const WordPart& part);
  Variable selected(const Parameter& parameter, Origin origin);
  Variable arguments_selected(const Parameter& parameter, Origin origin);
  Variable changed(Variable variable, const Parameter& parameter, const WordPart& part);
  std::optional<Variable> cut(Variable variable, const Parameter& parameter, int line);
  Value edited_value(const Value& value, const Parameter& parameter, const WordPart& part);
  Value key_for(const std::string& name, const std::string& subscript, int line);
  Value key_for(const std::string& name, const Value& subscript, int line);
  Value calculated_value(const Value& expression, const std::string& name, int line);
  Parts operand_parts(const std::string& text, bool quoted, int line);
  std::string separators();
  void assign_list(const Assignment& assignment, const Token& word);
  void store(const std::string& name, Variable variable);

  Ledger& ledger_;
  State& state_;
  Outside outside_;
  Output output_;
  bool in_last_word_ = true;
};

}  // namespace kvgauge::deployment::shell
