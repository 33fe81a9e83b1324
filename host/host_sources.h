#pragma once

#include "ask/sources.h"

namespace kvgauge {

/// For a stranger's question: built-in names, hub ids and this machine's cards, but no file, folder
/// or address. Since such questions come in series, what the hub said is kept for five minutes.
class ConfinedSources : public Sources {
 public:
  std::optional<std::chrono::year_month> this_month() const override;
  Model model(const std::string& name, const ReadOptions& options) const override;
  Weights weights(const std::string& name) const override;
  KnownCards cards(const std::string& file) const override;
  Hardware machine(std::span<const Card> known) const override;
};

/// All that the user of this machine can open and write.
class HostSources : public Sources {
 public:
  File open_file(const std::string& name) const override;
  std::string peek_input(Count count) const override;
  bool has_path(const std::string& path) const override;
  bool has_file(const std::string& path) const override;
  std::optional<std::vector<FolderEntry>> entries(const std::string& path) const override;
  std::optional<std::string> environment(const std::string& name) const override;
  std::string resolved(const std::string& path) const override;
  std::string home() const override;
  /// KVGAUGE_TODAY, such as 2026-12-31, stands in for the clock.
  std::optional<std::chrono::year_month> this_month() const override;

  Model model(const std::string& name, const ReadOptions& options) const override;
  Weights weights(const std::string& name) const override;
  /// The usual places are KVGAUGE_CARDS, and then kvgauge/cards.toml in the configuration folder.
  KnownCards cards(const std::string& file) const override;
  Hardware machine(std::span<const Card> known) const override;
  std::vector<StoredModel> stored_models(const std::string& folder) const override;

  void check_outputs(const std::vector<Output>& outputs,
                     const std::vector<std::string>& inputs) const override;
  std::optional<File> replaced_file(const std::string& path) const override;
  void write(const std::string& path, std::string_view contents) const override;
};

}  // namespace kvgauge
