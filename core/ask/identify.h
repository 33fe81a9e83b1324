#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "kvgauge/source.h"

namespace kvgauge::asking {

/// What a file or a text is, for a front that takes anything in one place.
struct Identity {
  enum class Kind {
    Gguf,
    Companion,  ///< A GGUF that is no model: a projector, an adapter, a draft head.
    Safetensors,
    Config,
    Name,  ///< Of a model.
    Sheet,
    Command,
    Launch,
    Variables,  ///< NAME=value on each line, as in a `.env` beside a launch file.
    Log,
    Error,  ///< A failure for want of memory, without the start of the program that met it.
    Trace,
    Offers,
    Requests,  ///< Their text or their lengths, without times.
    Measurements,
    Metrics,
    Unknown,
  };

  Kind kind = Kind::Unknown;
  std::string set;      ///< For a GGUF: what the names of all its parts have in common.
  std::string weights;  ///< For the name of a model with files of its own: "gguf" or "safetensors".
  std::vector<std::string> arguments;  ///< For a sheet: its question, as options of `size`.
  std::string refusal;                 ///< Why it is of no use alone.
};

/// Goes by `source.contents`, of which the start and the end are enough, and asks the readers' own
/// recognisers. Only a `pasted` text can be a name.
Identity identify(const Source& source, bool pasted);

/// The answer of the route, whose fields are "file", "pasted" and "lang".
Json identity_json(const Json& fields);

}  // namespace kvgauge::asking
