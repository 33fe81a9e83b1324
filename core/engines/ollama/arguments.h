#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engines/flags.h"
#include "engines/job.h"
#include "engines/ollama/loading.h"
#include "engines/ollama/modelfile.h"
#include "input/launch/image.h"

namespace kvgauge::ollama {

inline constexpr launch::Image kImages[] = {
    {.repositories = "ollama/ollama", .entry = "ollama", .arguments = "serve"}};

enum class Verb { Serve, Run, Create };

/// As in `Engine`.
bool is_client(const Command& command);
std::string model_asked_for(const Command& client);
std::span<const Flag> flag_table();

/// Throws InputError for one of Ollama's commands that loads no model.
Verb verb_of(const Command& command);
Flags flags_of(const Command& command);

std::string modelfile_path(const Creation& creation);
/// With its arguments as they are written, except that a path may start from the working folder.
Modelfile piped_modelfile(const Creation& creation);
/// For a model that the line creates, once its Modelfile has been read: all that is said of it,
/// with each file and model named as `Input::argument` names it.
std::optional<Modelfile> modelfile_of(const Loading& loading, const Companions& read);
/// The flags of the step that makes the model or, without one, of the command itself.
Flags loading_flags(const Command& command, const Loading& loading);

/// Ollama's name for a model, as `Input::argument` gives it.
std::string model_named(const std::string& name);
bool is_path(const std::string& name);

/// As `Engine::inputs`.
std::vector<Input> inputs_of(const Command& command, const Companions& read);

}  // namespace kvgauge::ollama
