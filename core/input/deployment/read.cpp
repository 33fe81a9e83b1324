#include "input/deployment/read.h"

#include <algorithm>
#include <any>
#include <map>

#include "kvgauge/error.h"

namespace kvgauge::deployment {
namespace {

/// The first that recognises a file reads it, so a format with surer signs comes earlier.
const std::vector<Format>& launch_formats() {
  static const std::vector<Format> kFormats = {
      // YAML and JSON.

      // Lines of text.
  };
  return kFormats;
}

const Format* launch_format_of(const LaunchFile& file) {
  const std::vector<Format>& formats = launch_formats();
  const auto found =
      std::ranges::find_if(formats, [&](const Format& format) { return format.recognises(file); });
  return found == formats.end() ? nullptr : &*found;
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
      read[i] = {true, formats[i]->read(files[i], context), ""};
    } catch (const InputError& error) {
      read[i] = {true, {}, error.what()};
    }
  }
  return read;
}

}  // namespace kvgauge::deployment
