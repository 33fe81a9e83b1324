#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/options.h"
#include "cli/run.h"

namespace kvgauge::cli {

/// What a command gets besides its own options.
struct Call {
  std::vector<std::string> engine_command;  ///< The words after `--`.
  Console console;
};

/// One of the program's commands: it declares its options, has them filled in, and runs.
class Subcommand {
 public:
  struct About {
    const char* name = "";
    Message summary;
    std::vector<const char*> examples;  ///< Whole lines, each starting with "kvgauge".
    bool takes_engine_command = false;
    bool is_absent = false;  ///< This build only says where to get it, whatever the options.
  };

  virtual ~Subcommand() = default;
  virtual About about() const = 0;
  virtual void declare(Options& options) = 0;
  virtual Outcome run(const Call& call) = 0;
};

using Subcommands = std::vector<std::unique_ptr<Subcommand>>;

/// New ones, in the order of the help.
Subcommands all_subcommands();

/// The command's own options, and `--lang`.
Options options_of(Subcommand& command);
/// As the help shows it: "--context T,...".
std::string usage_of(const Option& option);

std::unique_ptr<Subcommand> verify_command();
std::unique_ptr<Subcommand> report_command();
std::unique_ptr<Subcommand> serve_command();
std::unique_ptr<Subcommand> completion_command();
std::unique_ptr<Subcommand> manual_command();

void add_warning(const Note& note, Outcome& outcome);

/// 1 where `yes` is false, and 4 where memory that was not counted decides.
ExitStatus status_of(std::optional<bool> yes, bool cannot_tell);

/// A result with its warnings.
template <typename Result>
Outcome outcome_of(const Result& result, const Style& style, std::optional<bool> yes = {},
                   bool cannot_tell = false) {
  Outcome outcome{status_of(yes, cannot_tell), render(result, style)};
  if constexpr (requires { result.notes; }) {
    for (const Note& note : result.notes) {
      if (note.level == Note::Level::Warning) add_warning(note, outcome);
    }
  }
  return outcome;
}

}  // namespace kvgauge::cli
