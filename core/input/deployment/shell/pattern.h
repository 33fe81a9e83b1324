#pragma once

#include <optional>
#include <string>
#include <string_view>

/// The patterns of `case`, `[[ = ]]` and `${NAME#...}`. A backslash makes the next character text.
namespace kvgauge::deployment::shell {

/// The pattern that matches only this text.
std::string pattern_for(std::string_view text);

/// Nothing for a pattern that is not followed, such as `!(a)`.
std::optional<bool> matches(std::string_view pattern, std::string_view text);

/// `sign` is that of `${NAME#pattern}` or `${NAME/pattern/other}`: # ## % %% / // /# or /%. The
/// time is up to the square of the text's length.
std::optional<std::string> edited(std::string_view text, std::string_view sign,
                                  std::string_view pattern, std::string_view other);

}  // namespace kvgauge::deployment::shell
