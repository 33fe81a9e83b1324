#include "ask/held_sources.h"

#include <filesystem>
#include <utility>

#include "message/message.h"

namespace kvgauge {
namespace {

/// A large model's tensors take megabytes.
constexpr std::size_t kMostModelsKept = 64;

}  // namespace

std::string normal_path(const std::string& path) {
  return std::filesystem::path(path).lexically_normal();
}

void HeldSources::hold(const std::string& path, std::shared_ptr<const std::string> contents) {
  files_[normal_path(path)] = std::move(contents);
}

std::shared_ptr<const std::string> HeldSources::held(const std::string& path) const {
  const auto found = files_.find(normal_path(path));
  return found == files_.end() ? nullptr : found->second;
}

void HeldSources::note_opened(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  opened_.insert(normal_path(path));
}

bool HeldSources::was_opened(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  return opened_.contains(normal_path(path));
}

File HeldSources::open_file(const std::string& name) const {
  note_opened(name);
  const std::shared_ptr<const std::string> contents = held(name);
  return contents ? open_contents({name, contents}) : behind_.open_file(name);
}

bool HeldSources::has_path(const std::string& path) const {
  return held(path) || behind_.has_path(path);
}

bool HeldSources::has_file(const std::string& path) const {
  return held(path) || behind_.has_file(path);
}

std::optional<std::vector<FolderEntry>> HeldSources::entries(const std::string& path) const {
  return behind_.entries(path);
}

std::optional<std::string> HeldSources::environment(const std::string& name) const {
  return behind_.environment(name);
}

std::string HeldSources::resolved(const std::string& path) const { return behind_.resolved(path); }

std::string HeldSources::home() const { return behind_.home(); }

std::optional<std::chrono::year_month> HeldSources::this_month() const {
  return behind_.this_month();
}

Model HeldSources::model(const std::string& name, const ReadOptions& options) const {
  if (name == "-") refuse("a launch file's server cannot take its model from standard input");
  note_opened(name);
  const std::tuple key{name, options.assume_plain, options.prefer_gguf, options.overrides};
  {
    const std::scoped_lock lock(mutex_);
    if (const auto kept = models_.find(key); kept != models_.end()) return kept->second;
  }
  const std::shared_ptr<const std::string> contents = held(name);
  Model read = contents ? read_contents({name, contents}, options) : behind_.model(name, options);
  const std::scoped_lock lock(mutex_);
  if (models_.size() == kMostModelsKept) models_.clear();
  models_.emplace(key, read);
  return read;
}

Weights HeldSources::weights(const std::string& name) const { return behind_.weights(name); }

std::shared_ptr<const TokenCounter> HeldSources::tokenizer(const ModelChoice& model,
                                                           const TokenizerOptions& options) const {
  return behind_.tokenizer(model, options);
}

KnownCards HeldSources::cards(const std::string& file) const {
  const std::scoped_lock lock(mutex_);
  if (!cards_.contains(file)) cards_.emplace(file, behind_.cards(file));
  return cards_.at(file);
}

Hardware HeldSources::machine(std::span<const Card> known) const { return behind_.machine(known); }

std::vector<StoredModel> HeldSources::stored_models(const std::string& folder) const {
  return behind_.stored_models(folder);
}

void HeldSources::check_outputs(const std::vector<Output>& outputs,
                                const std::vector<std::string>& inputs) const {
  behind_.check_outputs(outputs, inputs);
}

std::optional<File> HeldSources::replaced_file(const std::string& path) const {
  return behind_.replaced_file(path);
}

void HeldSources::write(const std::string& path, std::string_view contents) const {
  behind_.write(path, contents);
}

}  // namespace kvgauge
