#include "input/deployment/comments.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "base/text.h"
#include "input/launch/shell_words.h"
#include "message/message.h"

namespace kvgauge::deployment {
namespace {

constexpr std::size_t kMostCommentedOptions = 256;

std::vector<Annotation> annotations_in_comments(const LaunchFile& file) {
  static const RE2 kComment(R"([ \t]*[#;]+[ \t]*kvgauge:(.*))", RE2::Latin1);
  std::vector<Annotation> all;
  if (!contains(file.text, "kvgauge:")) return all;
  Place place{file.name};
  for (const std::string& line : split(file.text, '\n')) {
    ++place.line;
    std::string options;
    if (!RE2::FullMatch(line, kComment, &options)) continue;
    try {
      for (const std::string& option : launch::split_quoted(options)) {
        if (option.find('=') == 0 || !contains(option, "=")) {
          refuse("write each option of this comment as name=value, such as context=32k");
        }
        if (all.size() == kMostCommentedOptions) {
          refuse("the file's comments give more than {most} options", kMostCommentedOptions);
        }
        auto [name, value] = launch::assignment_in(option);
        all.push_back({std::move(name), std::move(value), place});
      }
    } catch (const InputError& error) {
      refuse("{place}: {cause}", where(place), error.what());
    }
  }
  return all;
}

void take_out_skipped(Found& found) {
  std::vector<FoundServer> kept;
  std::map<std::size_t, std::size_t> indexes;
  for (std::size_t i = 0; i < found.servers.size(); ++i) {
    FoundServer& server = found.servers[i];
    const auto skip = std::ranges::find(server.annotations, "skip", &Annotation::name);
    if (skip != server.annotations.end()) {
      if (skip->value == "true") {
        found.remarks.push_back({server.place, say("This server is left out, as skip=true asks.")});
        continue;
      }
      if (skip->value != "false") refuse("{place}: skip must be true or false", where(skip->place));
      server.annotations.erase(skip);
    }
    indexes[i] = kept.size();
    kept.push_back(std::move(server));
  }
  found.servers = std::move(kept);
  for (Together& together : found.together) {
    std::erase_if(together.servers, [&](std::size_t index) { return !indexes.contains(index); });
    for (std::size_t& index : together.servers) index = indexes[index];
  }
  std::erase_if(found.together, [](const Together& one) { return one.servers.size() < 2; });
}

}  // namespace

void add_comments(const LaunchFile& file, Found& found) {
  const std::vector<Annotation> all = annotations_in_comments(file);
  if (all.empty()) return;
  int last = 0;
  for (const FoundServer& server : found.servers) {
    if (server.place.file == file.name) last = std::max(last, server.place.line);
  }
  for (FoundServer& server : found.servers) {
    for (const Annotation& annotation : all) {
      const int line = annotation.place.line;
      if (server.place.file == file.name && line > server.place.line && line <= last) continue;
      std::erase_if(server.annotations,
                    [&](const Annotation& earlier) { return earlier.name == annotation.name; });
      server.annotations.push_back(annotation);
    }
  }
  take_out_skipped(found);
}

}  // namespace kvgauge::deployment
