#include "engines/checkpoint.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "base/text.h"
#include "input/hub_name.h"
#include "model/weight_plan.h"
#include "model/word_list.h"

namespace kvgauge {
namespace {

using Place = Checkpoint::Place;

bool is_gguf_path(std::string_view path) { return lower(path).ends_with(".gguf"); }

bool is_unquantised(std::string_view format) {
  const std::optional<NumberFormat> found = find_format(format);
  return found == kF32 || found == kF16 || found == kBf16;
}

std::string last_part(std::string_view path) {
  while (path.ends_with('/') || path.ends_with('\\')) path.remove_suffix(1);
  return std::string(path.substr(path.find_last_of("/\\") + 1));
}

std::string letters_and_digits(std::string_view text) {
  std::string kept = lower(text);
  std::erase_if(kept, [](unsigned char c) { return std::isalnum(c) == 0; });
  return kept;
}

/// The repository as the question names it, which for a built-in model may be one of its aliases.
hub::Name repository_of(const Job& job) {
  std::optional<hub::Name> name;
  if (contains(job.model_argument, "/")) {
    name = hub::parse_address(job.model_argument);
    if (!name) name = hub::parse_id(job.model_argument);
  }
  return name.value_or(hub::Name{.id = job.model->source.hub_id});
}

/// A search writes hundreds of commands for one model.
const std::optional<BuiltIn>& published_as(const std::string& id) {
  thread_local std::string last_id;
  thread_local std::optional<BuiltIn> last;
  if (id != last_id) {
    last = find_published_as(id);
    last_id = id;
  }
  return last;
}

Checkpoint hub_checkpoint(const hub::Name& name) {
  return {Place::Hub, name.id, name.revision == hub::kMainBranch ? "" : name.revision, name.choice};
}

/// llama.cpp opens a split GGUF only by its first part.
std::string first_part_of(std::string path) {
  static const LazyRE2 kPart{R"(-\d{5}(-of-\d{5}\.gguf)$)"};
  if (contains(path, "-of-")) RE2::Replace(&path, *kPart, "-00001\\1");
  return path;
}

/// It is a word of a command, and so is the same in every language.
std::string placeholder(const Job& job, std::string_view format, std::string_view files) {
  const Model& model = *job.model;
  if (model.source.kind == Provenance::Kind::Dimensions || model.source.reshaped) {
    return fmt::format("<a {} of a model with these dimensions>", files);
  }
  std::string name = model.source.hub_id.empty() ? model.name : repository_of(job).id;
  std::erase_if(name, [](char c) { return contains("<>'\"", {&c, 1}); });
  if (format.empty()) return fmt::format("<a {} of {}>", files, name);
  // A format's name is read letter by letter.
  const bool vowel = contains("aefhilmnorsx", lower(format.substr(0, 1)));
  return fmt::format("<{} {} {} of {}>", vowel ? "an" : "a", format, files, name);
}

}  // namespace

bool is_replanned(const Model& model) {
  const std::string& stored = model.source.replaced_format;
  return !stored.empty() && stored != model.weights.format;
}

std::optional<Checkpoint> gguf_checkpoint(const Job& job) {
  const Provenance& source = job.model->source;
  const std::string& argument = job.model_argument;
  if (source.kind != Provenance::Kind::Gguf || source.reshaped || is_replanned(*job.model) ||
      argument.empty()) {
    return std::nullopt;
  }
  constexpr std::string_view kOllama = "ollama:";
  if (source.place.starts_with(kOllama)) {
    return Checkpoint{Place::OllamaStore, source.place.substr(kOllama.size())};
  }
  if (!source.hub_id.empty()) {
    const hub::Name name = repository_of(job);
    Checkpoint checkpoint = hub_checkpoint(name);
    // Only a file can be fetched at a revision, or out of one folder among several.
    if (!is_gguf_path(name.choice) && (!name.folder.empty() || !checkpoint.revision.empty())) {
      const std::size_t start = source.place.find(name.id + "/");
      checkpoint.selector =
          start == 0 ? source.place.substr(name.id.size() + 1) : last_part(source.place);
    }
    checkpoint.selector = first_part_of(checkpoint.selector);
    return checkpoint;
  }
  if (contains(argument, "://")) return Checkpoint{Place::Web, first_part_of(argument)};
  const bool chosen_from_folder = !is_gguf_path(argument) && is_gguf_path(source.place);
  return Checkpoint{Place::Disk, first_part_of(chosen_from_folder ? source.place : argument)};
}

std::optional<Checkpoint> tensor_checkpoint(const Job& job) {
  const Provenance& source = job.model->source;
  if (source.kind == Provenance::Kind::Gguf || source.reshaped) return std::nullopt;
  if (!source.hub_id.empty()) {
    const hub::Name name = repository_of(job);
    // Built-in facts also stand in for a GGUF that could not be read.
    const bool is_gguf = source.kind == Provenance::Kind::BuiltIn && !name.choice.empty();
    if (is_gguf || !name.folder.empty() || contains(name.choice, "/")) return std::nullopt;
    return hub_checkpoint({.id = name.id, .revision = name.revision});
  }
  if (source.kind != Provenance::Kind::Safetensors || contains(job.model_argument, "://")) {
    return std::nullopt;
  }
  const std::string folder = std::filesystem::path(source.place).parent_path();
  return Checkpoint{Place::Disk, folder.empty() ? "." : folder};
}

std::optional<Copy> published_copy(const Job& job, Copy::Kind kind) {
  const Model& model = *job.model;
  if (model.source.hub_id.empty() || model.source.reshaped) return std::nullopt;
  const hub::Name own = repository_of(job);
  if (own.revision != hub::kMainBranch || !own.folder.empty()) return std::nullopt;
  const std::optional<BuiltIn>& built_in = published_as(own.id);
  if (!built_in) return std::nullopt;
  const bool is_gguf = kind == Copy::Kind::Gguf || kind == Copy::Kind::Ollama;
  const Copy* first =
      copy_of(*built_in, kind, is_gguf ? gguf_format_of(model) : model.weights.format);
  if (first == nullptr) return std::nullopt;
  // The repository that the question names comes before another with the same format.
  const auto named = std::ranges::find_if(built_in->copies, [&](const Copy& copy) {
    return copy.kind == kind && copy.format == first->format && lower(copy.name) == lower(own.id);
  });
  return named == built_in->copies.end() ? *first : *named;
}

bool is_only_cast(const Model& model) {
  return is_unquantised(model.source.replaced_format) && is_unquantised(model.weights.format);
}

bool names_same_model(std::string_view name, const Job& job, bool gguf) {
  const Model& model = *job.model;
  const bool is_file_name = name.find_first_of("/\\:") != std::string::npos || is_gguf_path(name);
  if (!is_file_name || is_placeholder(name) || lower(name).ends_with(".json")) return false;
  if (model.source.kind == Provenance::Kind::Dimensions) return true;
  if (model.source.reshaped || name == job.model_argument) return false;

  // The same file or folder, seen from a container or on another machine.
  const std::optional<Checkpoint> own = gguf ? gguf_checkpoint(job) : tensor_checkpoint(job);
  if (own && !is_replanned(model) && !own->revision.empty()) return false;
  if (own && !is_replanned(model) && own->place == Place::Disk) {
    return last_part(name) == last_part(own->name);
  }

  const bool needs_format = gguf || (is_replanned(model) && !is_only_cast(model));
  const std::string format =
      letters_and_digits(gguf ? gguf_format_of(model) : model.weights.format);
  std::string rest = letters_and_digits(last_part(name));
  const auto take = [&](std::string_view part) {
    const std::size_t at = part.empty() ? std::string::npos : rest.find(part);
    if (at != std::string::npos) rest.erase(at, part.size());
    return at != std::string::npos;
  };
  if (!take(letters_and_digits(last_part(model.source.hub_id))) &&
      !take(letters_and_digits(model.name))) {
    return false;
  }
  const bool has_format = take(format);
  if (gguf && !take("gguf")) return false;
  take("gguf");
  return (has_format || !needs_format) && (rest.empty() || has_word("instruct it chat", rest));
}

std::string gguf_placeholder(const Job& job) {
  return placeholder(job, gguf_format_of(*job.model), "GGUF");
}

std::string tensor_placeholder(const Job& job) {
  return placeholder(job, job.model->weights.format, "checkpoint");
}

bool is_placeholder(std::string_view word) {
  return word.starts_with('<') && word.ends_with('>') && contains(word, " ");
}

}  // namespace kvgauge
