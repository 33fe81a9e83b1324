#include "render/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "engines/command.h"
#include "input/launch/printed.h"
#include "kvgauge/language.h"
#include "message/message.h"
#include "model/arithmetic.h"

namespace kvgauge {
namespace {

/// The columns for a label. Those of other languages are longer than the English ones.
std::size_t label_width() { return current_language() == Language::English ? 8 : 14; }

/// `line`, and then the words of `text` on as many lines as they need, the later ones indented.
std::string folded(std::string line, std::string_view text, std::size_t indent) {
  std::string done;
  for (const std::string& word : split(printable(text), ' ')) {
    if (width_of(line) > indent && width_of(line) + 1 + width_of(word) > kPageWidth) {
      done += line + "\n";
      line.assign(indent, ' ');
    }
    line += " " + word;
  }
  return done + line + "\n";
}

/// A verdict as a headline has it, and as a table does.
struct VerdictWords {
  Message loud;
  Message quiet;
};

VerdictWords words_for(const Verdict& verdict) {
  if (verdict.cannot_tell) return {Message("CANNOT TELL"), Message("cannot tell")};
  if (verdict.fits == false) {
    if (verdict.close)
      return {Message("DOES NOT FIT, BUT CLOSE"), Message("does not fit, but close")};
    return {Message("DOES NOT FIT"), Message("does not fit")};
  }
  if (!verdict.starts) {
    if (verdict.close)
      return {Message("HOLDS THE LOAD, BUT CLOSE"), Message("holds the load, but close")};
    return {Message("HOLDS THE LOAD"), Message("holds the load")};
  }
  if (verdict.spill_chosen) {
    if (verdict.close) return {Message("FITS, BUT CLOSE"), Message("fits with offload, but close")};
    return {Message("FITS"), Message("fits with offload")};
  }
  if (!verdict.spill.empty()) {
    // What is close is running out of memory even so, and not doing without the spill.
    if (verdict.close) return {Message("SPILLS"), Message("spills, with little to spare")};
    return {Message("SPILLS"), Message("spills")};
  }
  if (verdict.close) return {Message("FITS, BUT CLOSE"), Message("fits, but close")};
  return {Message("FITS"), Message("fits")};
}

}  // namespace

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

std::string labelled(std::string_view label, std::string_view text) {
  return folded(fmt::format("{:{}}", label, label_width()), text, label_width());
}

std::string command_lines(const std::vector<std::string>& words) {
  std::vector<std::string> shown = words_of(command_from(words));
  std::ranges::transform(shown, shown.begin(), printable);
  return printed_line(shown);
}

std::string labelled_command(std::string_view label, const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& line : split(command_lines(words), '\n')) {
    text += fmt::format("{:{}} {}\n", text.empty() ? label : "", label_width(), line);
  }
  return text;
}

std::string headline(std::string_view text, std::string_view verdict) {
  if (verdict.empty()) return printable(text) + "\n";
  const std::size_t used = std::min(width_of(text) + width_of(verdict), kPageWidth - 4);
  return fmt::format("{}{:{}}{}\n", printable(text), "", kPageWidth - used, verdict);
}

std::string text_bar(std::int64_t part, std::int64_t whole, int columns) {
  constexpr std::array kEighths = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const double share = static_cast<double>(part) / static_cast<double>(whole);
  const long eighths = part > 0 ? std::max(1L, std::lround(share * columns * 8)) : 0;
  std::string drawn;
  for (long i = 0; i < eighths / 8; ++i) drawn += "█";
  drawn += kEighths[eighths % 8];
  return drawn + std::string(columns - width_of(drawn), ' ');
}

std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (contains("\\`*_[]<>|&~", {&c, 1})) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string remarks(std::span<const Note> notes, Style::Format format) {
  std::vector<std::string_view> seen;
  std::string text;
  for (const Note& note : notes) {
    if (note.level != Note::Level::Remark || std::ranges::count(seen, note.text) > 0) continue;
    seen.emplace_back(note.text);
    const std::string sentence = note.text.ends_with('.') ? note.text : note.text + ".";
    if (format == Style::Format::Text) text += labelled(say("Note"), sentence);
    if (format == Style::Format::Markdown) text += fmt::format("- {}\n", markdown_text(sentence));
  }
  return text;
}

std::string range_of(const Figure& figure, const Style& style) {
  if (figure.low == figure.high) return {};
  return say("{low} to {high}", readable(figure.low, style.decimal),
             readable(figure.high, style.decimal));
}

std::string short_count(std::int64_t parameters) {
  const double billions = static_cast<double>(parameters) / 1e9;
  if (billions < 0.9995) return fmt::format("{:.0f}M", billions * 1e3);
  return with_local_marks(fmt::format("{:.{}f}", billions, billions < 9.95 ? 1 : 0)) + "B";
}

std::string in_full(Bytes bytes, const Style& style) {
  const std::string whole = counted(bytes.count, "byte");
  return bytes.count < 1024 ? whole : fmt::format("{}, {}", whole, readable(bytes, style.decimal));
}

std::string engine_title(const EngineSummary& engine) {
  return engine.release.empty() ? engine.title : fmt::format("{} {}", engine.title, engine.release);
}

std::string load_words(const LoadSummary& load) {
  const std::string sequences = counted(load.sequences, "sequence");
  const std::string longest = counted(load.longest.count, "position");
  if (load.shortest == load.longest) return say("{sequences} of {positions}", sequences, longest);
  return say("{sequences} of {shortest} to {positions}", sequences, grouped(load.shortest.count),
             longest);
}

std::string verdict_words(const Verdict& verdict) {
  return verdict.fits || verdict.cannot_tell ? say(words_for(verdict).loud) : "";
}

std::string quiet_verdict_words(const Verdict& verdict) {
  return verdict.fits || verdict.cannot_tell ? say(words_for(verdict).quiet) : "";
}

}  // namespace kvgauge
