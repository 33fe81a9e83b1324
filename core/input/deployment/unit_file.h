#pragma once

#include <optional>
#include <string>
#include <vector>

#include "input/deployment/found.h"
#include "input/deployment/shell/value.h"

/// The syntax of systemd's files: systemd.syntax(7), and `EnvironmentFile=` of systemd.exec(5).
namespace kvgauge::deployment {

struct UnitSetting {
  std::string section;
  /// Empty for a line without "=", which systemd passes over.
  std::string key;
  shell::Value value;
  shell::Origin origin;
};

std::vector<UnitSetting> unit_settings(const LaunchFile& file, shell::Ledger& ledger);

/// Divided at blanks outside quotes, with C's escapes read. A lone `;` gives a word without runs.
/// Throws InputError for a quote that is not closed.
shell::Values unit_words(const shell::Value& text, const shell::Ledger& ledger);

/// Each as NAME=value. With `raw`, as Podman and Docker read theirs: quotes are plain text.
shell::Values environment_file(const LaunchFile& file, bool raw, shell::Ledger& ledger);

}  // namespace kvgauge::deployment
