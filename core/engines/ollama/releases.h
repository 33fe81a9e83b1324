#pragma once

#include <string_view>
#include <vector>

#include "engines/llamacpp/releases.h"
#include "engines/releases.h"
#include "model/arithmetic.h"

namespace kvgauge::ollama {

/// A behaviour that Ollama has from some release on.
enum class Feature {
  WidePadding,         ///< The Go engine pads its cells to 256 without flash attention too.
  AutoFlashAttention,  ///< The llama.cpp runner turns flash attention on unless told not to.
  ContextByMemory,     ///< The default context grows with the cards' memory.
  FewerCheckpoints,    ///< 24 copies of a recurrent state, where there were 32.
  LlamaServer,         ///< Every GGUF runs in llama-server; the two runners are gone.
  ProjectorBySize,     ///< A projector goes to any card with room, not only to those over 10 GiB.
  ProjectorMargin,     ///< llama-server is told to leave the projector's size free.
  PascalFlashAttention,
  /// `create` takes no adapter and quantises no GGUF, and stores safetensors for the MLX runner.
  PlainImports,
  RunnerLists,  ///< A tag may have a form for each runner, and a Mac takes the one for MLX.
};

struct Rules {
  /// The build that it carries. Before 0.30 that is a commit, and this a build with the same rules.
  Count llama_cpp = 0;
  Features<Feature> features;
};

struct Release {
  Version version;   ///< As it was asked for.
  Version sized_as;  ///< The same, or the oldest known for one before that.
  Rules rules;
  bool past_newest = false;
  Evidence evidence = Evidence::FromSource;
  std::vector<Note> notes;
};

/// "0.24", "v0.30.5", or empty for the newest known. Throws InputError.
Release release_named(std::string_view text, int rules_left_out = 0);
std::vector<ReleaseRule> rules_between(std::string_view older, std::string_view newer);

bool has(const Release& release, Feature feature);

llamacpp::Release carried_by(const Release& release);

}  // namespace kvgauge::ollama
