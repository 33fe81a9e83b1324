#pragma once

#include <string>
#include <string_view>

namespace kvgauge::deployment {

/// A row of data/images.tsv: an image that no engine's own makers publish.
struct ImageRow {
  enum class Kind {
    Guess,     ///< Somebody's build of an engine. Given flags, it is taken to run `entry`.
    Other,     ///< A model server that kvgauge does not size.
    Helper,    ///< No server, although it may be named after one.
    Harmless,  ///< Loads no model even where it is given a card.
  };

  Kind kind = Kind::Harmless;
  std::string title;
  std::string entry;
  std::string engine;
  std::string release_pattern;

  /// What the image's tag says, as `--engine` takes it. Empty where it says nothing.
  std::string release_in(const std::string& image) const;
};

/// The first row that matches the image's name, or null.
const ImageRow* image_row(std::string_view image);

}  // namespace kvgauge::deployment
