#include "input/read_contents.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/text.h"
#include "input/files/content.h"
#include "input/formats/gguf_set.h"
#include "input/model_files.h"
#include "message/message.h"

namespace kvgauge {
namespace {

/// The headers that follow one another in `file`: a whole GGUF's, or one for each of its parts.
GgufFile read_gguf_headers(File& file, std::optional<Bytes> bytes_after) {
  std::vector<GgufFile> parts = {read_gguf(file)};
  const Count count = parts.front().header.metadata["split.count"].integer().value_or(1);
  while (std::ssize(parts) < count) {
    if (file.peek(4) != "GGUF") {
      refuse(
          "{place}: a GGUF split into {count} parts, each of which lists its own tensors; give "
          "them all",
          file.place(), count);
    }
    parts.push_back(read_gguf(file));
  }
  GgufFile whole = join_parts(std::move(parts), file.place());
  Bytes listed;
  for (const StoredTensor& tensor : whole.header.tensors) listed += tensor.bytes;
  whole.missing = std::max(Bytes{}, listed - bytes_after.value_or(listed));
  return whole;
}

}  // namespace

bool has_model_extension(const std::string& argument) {
  const std::string path = lower(argument.substr(0, argument.find_first_of(":@")));
  return std::ranges::any_of(std::array{".json", ".gguf", ".safetensors", ".bin"},
                             [&](const char* extension) { return path.ends_with(extension); });
}

Model read_contents(const Source& source, const ReadOptions& options,
                    std::optional<Bytes> bytes_after_headers) {
  File file = open_contents(source);
  const std::string name = std::filesystem::path(source.name).filename();
  if (content_of(file) != Content::Gguf) {
    // Under its customary name a config would be called after its folder, and it has none.
    const Folder empty{.has = [](const std::string&) { return false; }};
    const bool names_model = name != "config.json" && !contains(name, ".safetensors");
    return read_file(std::move(file), empty, names_model ? name : "", options);
  }
  Model model = model_of_gguf(read_gguf_headers(file, bytes_after_headers), file.place(), options);
  if (name.ends_with(".gguf")) model.name = printable(parse_gguf_part(name).stem);
  return model;
}

}  // namespace kvgauge
