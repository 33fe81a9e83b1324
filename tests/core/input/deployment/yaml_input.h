#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/text.h"
#include "engines/command.h"
#include "engines/launch_text.h"
#include "input/deployment/read.h"
#include "support/expect.h"

namespace kvgauge::deployment {

/// Files in one folder, and the variables of the process that reads them.
struct YamlInput {
  std::vector<LaunchFile> given;
  std::map<std::string, std::string> others;
  std::map<std::string, std::string> variables;

  /// What the first file starts. Throws its error.
  Found found() const {
    Context context{.servers = all_servers()};
    context.variable = [&](const std::string& name) -> std::optional<std::string> {
      if (!variables.contains(name)) return std::nullopt;
      return variables.at(name);
    };
    context.beside = [&](const LaunchFile&, const std::string& path) -> std::optional<LaunchFile> {
      const std::string name = path.substr(path.starts_with("./") ? 2 : 0);
      if (!others.contains(name)) return std::nullopt;
      return LaunchFile{name, others.at(name)};
    };
    const ReadFile read = read_launch_files(given, context).front();
    if (!is_launch_file(given.front())) throw InputError("not recognised");
    if (!read.error.empty()) throw InputError(read.error);
    return read.found;
  }

  FoundServer only_server() const {
    const Found all = found();
    EXPECT_EQ(all.servers.size(), 1U);
    return all.servers.at(0);
  }
};

inline YamlInput yaml_input(std::string text, std::string name = "a.yaml") {
  return {.given = {{std::move(name), std::move(text)}}};
}

/// The engine's program and arguments.
inline std::string engine_line(const FoundServer& server) {
  return join(command_from(texts_of(server.words)).words, " ");
}

inline std::string whole_line(const FoundServer& server) {
  return join(texts_of(server.words), " ");
}

/// "file:line" of the word.
inline std::string place_of_word(const FoundServer& server, std::string_view text) {
  const auto word = std::ranges::find(server.words, text, &Word::text);
  return word == server.words.end() ? "no such word" : where(word->place);
}

inline std::string obstacle_of(const FoundServer& server) {
  return server.obstacle ? server.obstacle->text : "";
}

/// The servers that run together, by name: "a b, a c".
inline std::string groups_in(const Found& found) {
  std::vector<std::string> groups;
  for (const Together& together : found.together) {
    std::vector<std::string> names;
    names.reserve(together.servers.size());
    for (const std::size_t index : together.servers) names.push_back(found.servers.at(index).name);
    groups.push_back(join(names, " "));
  }
  return join(groups, ", ");
}

}  // namespace kvgauge::deployment
