#pragma once

#include <fmt/core.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engines/launch_text.h"
#include "input/deployment/read.h"
#include "support/expect.h"

namespace kvgauge::deployment::lines_test {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Texts = std::map<std::string, std::string>;

inline Context context_with(Texts beside, Texts variables = {}) {
  return {all_servers(),
          [variables = std::move(variables)](const std::string& name) {
            return variables.contains(name) ? std::optional(variables.at(name)) : std::nullopt;
          },
          [beside = std::move(beside)](const LaunchFile&, std::string path) {
            if (path.starts_with("./")) path.erase(0, 2);
            return beside.contains(path) ? std::optional(LaunchFile{path, beside.at(path)})
                                         : std::nullopt;
          }};
}

inline Found found_in(const LaunchFile& file, const Texts& beside = {},
                      const Texts& variables = {}) {
  const ReadFile read = read_launch_files({&file, 1}, context_with(beside, variables)).at(0);
  if (!is_launch_file(file)) throw InputError("not recognised");
  if (!read.error.empty()) throw InputError(read.error);
  return read.found;
}

/// Each server's line, or the line number and text of its obstacle.
inline std::vector<std::string> lines_of(const Found& found) {
  std::vector<std::string> lines;
  lines.reserve(found.servers.size());
  for (const FoundServer& server : found.servers) {
    lines.push_back(server.obstacle
                        ? fmt::format("{}: {}", server.obstacle->place.line, server.obstacle->text)
                        : launch::line_of(texts_of(server.words)));
  }
  return lines;
}

/// As "NAME:LINE".
inline std::vector<std::string> unknowns_of(const Found& found) {
  std::vector<std::string> names;
  for (const Unknown& unknown : found.servers.at(0).unknowns) {
    names.push_back(fmt::format("{}:{}", unknown.name, unknown.place.line));
  }
  return names;
}

inline std::vector<std::vector<std::size_t>> groups_of(const Found& found) {
  std::vector<std::vector<std::size_t>> groups;
  groups.reserve(found.together.size());
  for (const Together& together : found.together) groups.push_back(together.servers);
  return groups;
}

inline std::string remarks_of(const std::vector<Remark>& remarks) {
  std::string all;
  for (const Remark& remark : remarks)
    all += fmt::format("{}: {}\n", remark.place.line, remark.text);
  return all;
}

/// The place of the first server's word with this text, as "file:line".
inline std::string place_of_word(const Found& found, std::string_view text) {
  for (const Word& word : found.servers.at(0).words) {
    if (word.text == text) return where(word.place);
  }
  return "(no such word)";
}

}  // namespace kvgauge::deployment::lines_test
