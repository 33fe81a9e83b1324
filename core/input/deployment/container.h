#pragma once

#include <optional>
#include <string>
#include <vector>

#include "input/deployment/found.h"
#include "input/deployment/placed_text.h"

namespace kvgauge::deployment {

/// A container as Kubernetes or Compose would start it, with the file's variables filled in.
struct ContainerSpec {
  struct Variable {
    std::string name;
    PlacedText value;
  };

  std::string name;
  Place place;
  PlacedText image;  ///< Empty where the file names none.
  /// What replaces the image's entry point.
  std::optional<std::vector<PlacedText>> entry;
  std::vector<PlacedText> arguments;
  std::vector<Variable> variables;  ///< Each name once.
  std::vector<Word> options;        ///< Of `docker run`.
  std::string folder;               ///< In which it starts, as a word.
  /// The file gives it an accelerator, so it takes memory there whatever it runs.
  bool has_accelerator = false;

  // Each of its servers is given these.
  Resources resources;
  std::vector<Unknown> unknowns;
  std::vector<Annotation> annotations;
  std::vector<SeenFile> files;
  std::vector<FetchedModel> models;
  std::vector<Remark> remarks;
  std::optional<Remark> obstacle;

  /// The entry point that the file gives, then the arguments.
  std::vector<PlacedText> command() const;
};

/// Keeps an annotation or label if it is one of kvgauge's, in place of an earlier one of its name.
void add_annotation(std::string_view key, const PlacedText& value, std::vector<Annotation>& all);
/// Whether the annotation `kvgauge/skip` is "true". Takes that annotation away.
bool take_skip(std::vector<Annotation>& annotations);

/// The container's servers. One that may be a server and cannot be read is given with an obstacle.
Found read_container(ContainerSpec container, const LaunchFile& file, const Context& context);

}  // namespace kvgauge::deployment
