#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "engines/command.h"
#include "model/card.h"
#include "model/load.h"
#include "model/model.h"

namespace kvgauge {

/// The question's own options for the cache, in the user's spelling. Empty means the default.
struct CacheOptions {
  std::string kind;  ///< dynamic, padded, static, quantized, offloaded.
  std::optional<Positions> block_size;
  std::string dtype;
  std::string kv_dtype;
  /// `--set NAME=VALUE`: settings of an engine that have no command line to stand in.
  std::map<std::string, std::string> settings;
};

/// A file or model that a command names.
struct Input {
  enum class Kind {
    Model,    ///< The one being served.
    Draft,    ///< A second model.
    Weights,  ///< A GGUF of tensors alone: a projector or an adapter.
    Text,     ///< A Modelfile, or a file of further flags.
  };

  Kind kind = Kind::Model;
  std::string argument;      ///< In any form that MODEL takes.
  bool prefer_gguf = false;  ///< From a repository that ships several forms.
  std::string overrides;     ///< Fields that replace the config's own: a JSON object, or empty.
  /// It was made from the served model. A MODEL stands in for it too, if it is not on this machine.
  bool part_of_model = false;
};

/// What a command names besides its model, already read, by `Input::argument`.
struct Companions {
  std::map<std::string, std::shared_ptr<const Model>> drafts;
  std::map<std::string, std::shared_ptr<const Weights>> weights;
  std::map<std::string, std::string> texts;
};

/// Everything that an engine needs to size one question. Cheap to copy and vary.
struct Job {
  std::shared_ptr<const Model> model;
  std::string model_argument;  ///< As the question names it; empty if it has no name.
  Companions companions;
  std::optional<Load> load;  ///< Without one, the answer is the command's capacity.
  CacheOptions options;
  std::optional<Command> command;
  std::string release;  ///< As typed after '@'; empty for the engine's default.
  /// To find what each rule does: so many of the last rows of the release's table do not apply.
  int rules_left_out = 0;
  Hardware hardware;
  bool command_ran = false;  ///< A log shows that the engine took the command's flags.
};

}  // namespace kvgauge
