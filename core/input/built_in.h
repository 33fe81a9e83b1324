#pragma once

#include <string>

#include "input/catalog.h"
#include "input/read_contents.h"

namespace kvgauge {

Model model_of_built_in(const BuiltIn& built_in, const ReadOptions& options);

/// A built-in model in the format of the published copy that `argument` names: "org/name",
/// "org/name:QUANT" or "ollama:name:tag". `cause` says why the copy's own files were not read.
std::optional<Model> model_of_copy(std::string_view argument, const ReadOptions& options,
                                   const std::string& cause);

/// Refuses a bare word that is no file and no built-in model, with what the user may have meant.
/// Ollama's models are among that only `with_store`, where its store can be read.
[[noreturn]] void refuse_unknown_name(const std::string& name, bool with_store = true);

}  // namespace kvgauge
