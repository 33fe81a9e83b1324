#include "input/deployment/read.h"

#include <algorithm>
#include <any>
#include <map>
#include <utility>

#include "base/text.h"
#include "input/deployment/compose.h"
#include "input/deployment/dockerfile.h"
#include "input/deployment/kubernetes.h"
#include "input/deployment/llama_swap.h"
#include "input/deployment/presets.h"
#include "input/deployment/script.h"
#include "input/deployment/shell/value.h"
#include "input/deployment/unit.h"
#include "message/message.h"

namespace kvgauge::deployment {
namespace {

/// The first that recognises a file reads it, so a format with surer signs comes earlier.
const std::vector<Format>& launch_formats() {
  static const std::vector<Format> kFormats = {
      // YAML and JSON.
      {is_kubernetes, read_kubernetes, gather_kubernetes},
      {is_llama_swap, read_llama_swap},
      {is_compose, read_compose},

      // Lines of text.
      {is_unit, read_unit, gather_unit},
      {is_dockerfile, read_dockerfile},
      {is_presets, read_presets},
      {is_script, read_script},
  };
  return kFormats;
}

const Format* launch_format_of(const LaunchFile& file) {
  const std::vector<Format>& formats = launch_formats();
  const auto found =
      std::ranges::find_if(formats, [&](const Format& format) { return format.recognises(file); });
  return found == formats.end() ? nullptr : &*found;
}

/// A script that another file runs, and presets that one names, are judged as that file uses them.
void drop_those_used(std::span<const LaunchFile> files, std::span<const Format* const> formats,
                     std::vector<ReadFile>& read) {
  std::map<std::string, std::size_t> usable;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (formats[i] == nullptr ||
        (formats[i]->read != read_script && formats[i]->read != read_presets))
      continue;
    usable[shell::resolved(shell::kStartingFolder, files[i].name)] = i;
  }
  for (std::size_t i = 0; i < files.size() && !usable.empty(); ++i) {
    for (const FoundServer& server : read[i].found.servers) {
      for (const Word& word : server.words) {
        if (server.obstacle || word.place.file == files[i].name) continue;
        const auto used = usable.find(shell::resolved(shell::kStartingFolder, word.place.file));
        if (used == usable.end() || used->second == i) continue;
        if (!read[used->second].found.servers.empty()) {
          read[used->second].found = {
              .remarks = {{{word.place.file},
                           say("It is judged as {file} uses it.", printable(files[i].name))}}};
        }
      }
    }
  }
}

}  // namespace

bool is_launch_file(const LaunchFile& file) { return launch_format_of(file) != nullptr; }

std::vector<ReadFile> read_launch_files(std::span<const LaunchFile> files, Context context) {
  std::vector<ReadFile> read(files.size());
  std::vector<const Format*> formats;
  std::map<const Format*, std::any> gathered;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const Format* format = formats.emplace_back(launch_format_of(files[i]));
    if (format == nullptr || format->gather == nullptr) continue;
    try {
      format->gather(files[i], gathered[format]);
    } catch (const InputError& error) {
      read[i].error = error.what();
    }
  }
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (formats[i] == nullptr) continue;
    context.gathered = &gathered[formats[i]];
    try {
      Found found = with_routers_opened(formats[i]->read(files[i], context), files[i], context);
      read[i] = {std::move(found), ""};
    } catch (const InputError& error) {
      read[i] = {{}, error.what()};
    }
  }
  drop_those_used(files, formats, read);
  return read;
}

}  // namespace kvgauge::deployment
