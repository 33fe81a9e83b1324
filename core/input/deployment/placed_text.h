#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "input/deployment/found.h"
#include "input/formats/yaml.h"

/// What the readers of YAML share: text of which each part knows the line to edit.
namespace kvgauge::deployment {

std::vector<Yaml> documents_of(const LaunchFile& file, RepeatedKeys repeated);
/// Whether a line starts with `key:`, or JSON has the key. With `nested`, it may be indented.
bool has_yaml_key(std::string_view text, std::string_view key, bool nested);
/// Whether the file's name, if it has one, allows for YAML or JSON.
bool may_be_yaml(const LaunchFile& file);

Place place_of(const Yaml& value);
/// The list or map under `key`, or null. Refuses a value of any other kind.
const Yaml& list_under(const Yaml& map, std::string_view key);
const Yaml& map_under(const Yaml& map, std::string_view key);

/// A stretch of text from one line.
struct TextRun {
  enum class Kind {
    Written,
    Filled,     ///< The value of a variable or macro, whose place is where that is set.
    Reference,  ///< A value that is not known. `text` is its name.
  };

  std::string text;
  Place place;
  Kind kind = Kind::Written;
};

using PlacedText = std::vector<TextRun>;

/// Adds the bytes of a scalar from `from` up to `to`. An empty scalar gives one empty run.
void append_written(const Yaml& scalar, std::size_t from, std::size_t to, PlacedText& text);
PlacedText written_text(const Yaml& scalar);
PlacedText text_at(std::string text, const Place& place);

/// With each reference as `${NAME}`.
std::string plain_text(const PlacedText& text);
bool is_known(const PlacedText& text);
Word word_of(const PlacedText& text);
/// NAME=value, in the place of the value.
Word assignment_of(std::string_view name, const PlacedText& value);

/// Counts what variables, macros and other files add to one file, and refuses too much.
class ExpansionBudget {
 public:
  void spend(std::size_t bytes, const Place& place);
  /// Adds a variable's value to `text`.
  void fill(const PlacedText& value, PlacedText& text);

 private:
  std::size_t spent_ = 0;
};

struct SplitText {
  std::vector<PlacedText> words;
  /// Where the first of `stops` stands outside quotes. The words end there.
  std::optional<Place> stop;
};

/// Splits at blanks outside quotes, as programs do that run no shell. Within double quotes a
/// backslash escapes only `escaped`, or anything if that is empty. Refuses an unclosed quote.
SplitText split_text(const PlacedText& text, std::string_view escaped, std::string_view stops = "");

}  // namespace kvgauge::deployment
