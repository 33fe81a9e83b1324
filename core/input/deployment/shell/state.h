#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "input/deployment/shell/value.h"

/// What a shell holds at one point of a script, and how the ways that lead there are joined.
namespace kvgauge::deployment::shell {

/// A plain variable is an array with the one key "0". One without items is unset.
struct Variable {
  Values items;
  std::vector<std::string> keys;  ///< One for each item.
  bool is_array = false;
  bool has_named_keys = false;
  bool is_vague = false;  ///< One of its gaps stands for any number of items.
  bool exported = false;
  /// For the arguments, where those of the script's caller follow: the number of the first of them.
  std::optional<int> callers_from;
  Assumed assumed;
};

Variable variable_with(Value value);
Variable array_with(Values items);

// What is no variable of the script's is kept under a name that none can have.
inline constexpr const char* kArguments = "@";
inline constexpr const char* kOutput = ">";
inline constexpr const char* kExportsAll = "-a";
/// Set once a file or a set of variables could not be read. Its value is a gap that says why.
inline constexpr const char* kUnreadVariables = "unread variables";
inline constexpr std::string_view kFilePrefix = "<";
inline constexpr std::string_view kFunctionPrefix = "(";

bool is_variable_name(std::string_view name);

/// A condition on what the script's caller may leave out, such as `[ -z "$1" ]`.
struct Presumption {
  std::string name;
  bool holds = false;  ///< Where it is left out.
  Origin origin;
};

/// How a command ended.
struct Status {
  std::optional<bool> holds;  ///< Nothing where that cannot be known.
  std::optional<Presumption> presumption;
  bool usually_holds = false;  ///< As of `mkdir`, which is there to prepare and not to ask.
  bool asks_if_alive = false;  ///< `kill -0`, of a server that is taken to have started.
};

/// Each set of servers that may be running, by their indexes.
using Running = std::set<std::vector<std::size_t>>;

class State {
 public:
  /// Null stands for a variable that the script has not touched.
  using Held = std::shared_ptr<const Variable>;
  using Variables = std::map<std::string, Held>;

  /// A point from which several ways lead on.
  struct Fork {
    struct Way {
      Variables changes;
      Running running;
      Status status;
    };

    Origin origin;
    std::size_t mark = 0;
    Running running;
    std::vector<Way> ways;
    std::optional<Presumption> presumption;
    std::optional<std::size_t> presumed_way;
  };

  explicit State(Ledger& ledger) : ledger_(ledger) {}

  Held find(const std::string& name) const;
  const Variables& variables() const { return variables_; }
  void set(const std::string& name, Variable variable);
  void put(const std::string& name, Held held);

  Fork fork(Origin origin) const;
  /// Notes that one way reaches the fork's end as things stand, unless it has ended.
  void keep(Fork& fork);
  /// Goes back to the fork, to follow another way.
  void rewind(const Fork& fork);
  /// Goes on from all the ways that were kept. A variable on which they differ becomes unknown.
  void join(Fork& fork);
  /// The same for one more round of a loop. Says whether that has made anything unknown.
  bool widen(Fork& fork);
  /// The variables that have changed since the fork.
  Variables changes_since(const Fork& fork) const;

  Running running = {{}};
  Status status{true};
  /// The way has left by `exit`, `return`, `break` or `continue`.
  bool has_left = false;

 private:
  bool merge(Fork& fork, bool whole);
  std::optional<Held> presumed(const Fork& fork, const std::string& variable,
                               const std::vector<Held>& held);
  Variable merged(const std::string& name, const std::vector<Held>& held, Origin origin,
                  bool whole);

  Ledger& ledger_;
  Variables variables_;
  /// Each change with the value before it, so that a fork costs no copy of the variables.
  std::vector<std::pair<std::string, Held>> trail_;
};

}  // namespace kvgauge::deployment::shell
