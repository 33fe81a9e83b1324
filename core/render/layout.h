#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kvgauge/kvgauge.h"

namespace kvgauge {

inline constexpr std::size_t kPageWidth = 100;

/// Columns on a terminal, at one for each UTF-8 character.
std::size_t width_of(std::string_view text);

/// A label in the margin and the text beside it, folded to the page.
std::string labelled(std::string_view label, std::string_view text);
/// A command for the current shell. It has a second line only where the first is a comment.
std::string command_lines(const std::vector<std::string>& words);
/// A label and such a command, which is never folded, so that it can be pasted.
std::string labelled_command(std::string_view label, const std::vector<std::string>& words);

/// The first line of an answer, with its verdict at the right.
std::string headline(std::string_view text, std::string_view verdict);

/// `part` of `whole` in eighths of a column, padded to `columns`. Anything above zero shows.
std::string text_bar(std::int64_t part, std::int64_t whole, int columns);

/// Text that Markdown shows as it is.
std::string markdown_text(std::string_view text);

/// Each remark once, in order. Warnings belong on standard error, and are left out.
std::string remarks(std::span<const Note> notes, Style::Format format);

/// "1.20 GiB to 1.50 GiB", or "" for a figure with no range.
std::string range_of(const Figure& figure, const Style& style);
/// Parameters as models are named: "135M", "8.2B", "235B".
std::string short_count(std::int64_t parameters);
/// "4,026,531,840 bytes, 3.75 GiB".
std::string in_full(Bytes bytes, const Style& style);
/// "llama.cpp b9222", "the formula".
std::string engine_title(const EngineSummary& engine);
/// "4 sequences of 32,768 positions".
std::string load_words(const LoadSummary& load);
/// "FITS", "SPILLS", "DOES NOT FIT, BUT CLOSE", "CANNOT TELL"; empty when there is nothing to judge
/// against. An offload that was chosen FITS.
std::string verdict_words(const Verdict& verdict);
/// The same for a table or a sentence: "fits", "does not fit, but close".
std::string quiet_verdict_words(const Verdict& verdict);

}  // namespace kvgauge
