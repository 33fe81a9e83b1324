#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "input/launch/words.h"

/// Variables in a pasted text. Their values come from that text alone.
namespace kvgauge::launch {

/// The value in `known` of what stands between the braces of `${...}`, or else that reference.
std::vector<Piece> value_or_reference(const std::string& text, const Variables& known);

/// Takes `$NAME`, `${...}` or `$(...)` from the start of `rest`, and gives its value in `known` or
/// else a reference. Gives a plain dollar for anything else that starts with one.
std::vector<Piece> take_expansion(std::string_view& rest, const Variables& known);

/// The word for a text in which only dollars are special, and `$$` is one, as in a compose file.
std::string interpolated(std::string_view text, const Variables& known = {});

/// The word with each reference that has a default replaced by that.
std::string with_defaults(std::string_view word, const Variables& known);

/// Refuses a word that bears on memory and whose value is not known. `place` is its flag or name.
[[noreturn]] void refuse_unexpanded(std::string_view place, std::string_view word);

}  // namespace kvgauge::launch
