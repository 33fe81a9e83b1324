#include "fuzz/launch_files.h"

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ask/ask.h"
#include "ask/held_sources.h"
#include "base/json.h"
#include "engines/launch_text.h"
#include "fuzz/parts.h"
#include "fuzz/sizing.h"
#include "input/deployment/read.h"

namespace kvgauge::fuzz {
namespace {

using deployment::LaunchFile;

void require_whole(const deployment::Found& found) {
  require(found.servers.size() <= deployment::kMostServersInFile, "a file has few enough servers");
  for (const deployment::Together& group : found.together) {
    for (const std::size_t index : group.servers) {
      require(index < found.servers.size(), "a group holds servers of its file");
    }
  }
  for (const deployment::FoundServer& server : found.servers) {
    require(server.resources.nodes > 0 && server.resources.cards.value_or(0) >= 0,
            "a server has a node, and no fewer cards than none");
    accepts([&] { launch::read_command(deployment::texts_of(server.words), all_servers()); });
  }
}

void check_whole(const std::vector<LaunchFile>& files, bool names_cards) {
  const Sources built_in;
  HeldSources sources(built_in);
  asking::Request request{asking::Action::Check};
  if (names_cards) request.question.gpu = "h100";
  for (const LaunchFile& file : files) {
    const auto contents = std::make_shared<const std::string>(file.text);
    sources.hold(file.name, contents);
    if (deployment::is_launch_file(file)) request.files.push_back({file.name, contents});
  }
  const asking::Result result = asking::ask(request, sources);
  asking::render_result(result, {});
  const std::string reply = asking::render_result(result, {Style::Format::Json});
  require(accepts([&] { Json::parse(reply, "reply"); }), "a reply is JSON");
}

}  // namespace

void launch_files(std::string_view input) {
  const Parts parts = parts_of(input);
  std::vector<LaunchFile> files;
  for (const auto& [name, text] : parts) files.push_back({name, text});

  deployment::Context context{.servers = all_servers()};
  context.variable = [](const std::string& /*name*/) { return std::optional<std::string>(); };
  context.beside = [&](const LaunchFile& from, const std::string& path) {
    const auto part =
        parts.find(normal_path(std::filesystem::path(from.name).parent_path() / path));
    return part == parts.end() ? std::optional<LaunchFile>()
                               : LaunchFile{part->first, part->second};
  };
  bool has_server = false;
  for (const deployment::ReadFile& read : deployment::read_launch_files(files, context)) {
    if (!read.error.empty()) throw InputError(read.error);
    require_whole(read.found);
    has_server = has_server || !read.found.servers.empty();
  }
  if (!has_server) throw InputError("no server");
  const std::size_t lot = std::hash<std::string_view>()(input) % 16;
  if (lot < 2) check_whole(files, lot == 0);
}

}  // namespace kvgauge::fuzz
