#pragma once

#include <span>
#include <string>
#include <string_view>

#include "input/launch/command.h"

/// What is printed for a person to paste, in the syntax of `current_shell()`.
namespace kvgauge {

/// From words in the notation of words.h. A line that this shell has no form for is given for a
/// POSIX shell, below a comment that says so.
std::string printed_line(std::span<const std::string> words);

/// Some variables and words that stand for a change to a command, and are no command themselves.
std::string printed_change(const Command& parts);

/// An option of kvgauge's own with its value, for a reader to add to their question.
std::string printed_option(std::string_view option, const std::string& value);

}  // namespace kvgauge
