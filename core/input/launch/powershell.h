#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

/// A line as PowerShell has it, in a form that both Windows PowerShell 5.1 and PowerShell 7 take.
namespace kvgauge::launch {

struct PowerShellLine {
  std::string text;
  /// The first part of the line that only a POSIX shell runs. With one, there is no text.
  std::string obstacle;
};

/// From words in the notation of words.h.
PowerShellLine powershell_line(std::span<const std::string> words);

/// One argument that is plain text, quoted where PowerShell would make something else of it.
std::string powershell_argument(std::string_view text);
/// `$env:NAME = 'value'`, for a value that is plain text.
std::string powershell_assignment(std::string_view name, std::string_view value);

/// The same text with a POSIX shell's quotes and operators, where it is plainly PowerShell's.
std::optional<std::string> posix_from_powershell(std::string_view text);

}  // namespace kvgauge::launch
