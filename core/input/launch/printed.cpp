#include "input/launch/printed.h"

#include <fmt/core.h>

#include <utility>
#include <vector>

#include "base/text.h"
#include "input/launch/powershell.h"
#include "input/launch/words.h"
#include "kvgauge/shell.h"
#include "message/message.h"

namespace kvgauge {

std::string printed_line(std::span<const std::string> words) {
  if (current_shell() == ShellSyntax::Posix) return launch::line_of(words);
  launch::PowerShellLine line = launch::powershell_line(words);
  if (line.obstacle.empty()) return std::move(line.text);
  const std::string reason = say(
      "PowerShell has no equivalent of {part}, so this line is for a POSIX shell, such as WSL's.",
      printable(line.obstacle));
  return fmt::format("# {}\n{}", reason, launch::line_of(words));
}

std::string printed_change(const Command& parts) {
  if (current_shell() == ShellSyntax::Posix) return shell_text(parts);
  std::vector<std::string> statements;
  statements.reserve(parts.environment.size() + 1);
  for (const auto& [name, value] : parts.environment) {
    statements.push_back(launch::powershell_assignment(name, value));
  }
  std::vector<std::string> words;
  words.reserve(parts.words.size());
  for (const std::string& word : parts.words) words.push_back(launch::powershell_argument(word));
  if (!words.empty()) statements.push_back(join(words, " "));
  return join(statements, "; ");
}

std::string printed_option(std::string_view option, const std::string& value) {
  const bool posix = current_shell() == ShellSyntax::Posix;
  return fmt::format("{} {}", option, posix ? value : launch::powershell_argument(value));
}

}  // namespace kvgauge
