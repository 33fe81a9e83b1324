#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <tuple>

#include "ask/sources.h"

namespace kvgauge {

/// Other sources, with some files in front of them that exist only in memory. Each model is read
/// once, however many servers load it.
class HeldSources : public Sources {
 public:
  /// `behind` must outlive it.
  explicit HeldSources(const Sources& behind) : behind_(behind) {}

  void hold(const std::string& path, std::shared_ptr<const std::string> contents);
  /// Whether `open_file` was asked for the path, whoever had it.
  bool was_opened(const std::string& path) const;

  File open_file(const std::string& name) const override;
  bool has_path(const std::string& path) const override;
  bool has_file(const std::string& path) const override;
  std::optional<std::vector<FolderEntry>> entries(const std::string& path) const override;
  std::optional<std::string> environment(const std::string& name) const override;
  std::string resolved(const std::string& path) const override;
  std::string home() const override;
  std::optional<std::chrono::year_month> this_month() const override;

  Model model(const std::string& name, const ReadOptions& options) const override;
  Weights weights(const std::string& name) const override;
  std::shared_ptr<const TokenCounter> tokenizer(const ModelChoice& model,
                                                const TokenizerOptions& options) const override;

  KnownCards cards(const std::string& file) const override;
  Hardware machine(std::span<const Card> known) const override;
  std::vector<StoredModel> stored_models(const std::string& folder) const override;

  void check_outputs(const std::vector<Output>& outputs,
                     const std::vector<std::string>& inputs) const override;
  std::optional<File> replaced_file(const std::string& path) const override;
  void write(const std::string& path, std::string_view contents) const override;

 private:
  /// Null for a file that is not held.
  std::shared_ptr<const std::string> held(const std::string& path) const;
  void note_opened(const std::string& path) const;

  const Sources& behind_;
  std::map<std::string, std::shared_ptr<const std::string>> files_;

  mutable std::mutex mutex_;  ///< Guards those below.
  mutable std::set<std::string> opened_;
  mutable std::map<std::tuple<std::string, bool, bool, std::string>, Model> models_;
  mutable std::map<std::string, KnownCards> cards_;
};

/// The path without "." and "..", by which two names of one file compare equal.
std::string normal_path(const std::string& path);

}  // namespace kvgauge
