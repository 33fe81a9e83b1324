#pragma once

#include <optional>
#include <string>
#include <vector>

#include "input/files/folder.h"
#include "input/formats/gguf.h"

namespace kvgauge {

/// Which part of a set a file's name says that it is: "Q8_0/gemma-3-12b-Q8_0-00001-of-00002.gguf".
struct GgufPart {
  std::string stem;  ///< Without the part and the extension: "Q8_0/gemma-3-12b-Q8_0".
  Count part = 1;
  Count parts = 1;
};
GgufPart parse_gguf_part(const std::string& name);

/// What else the customary name says.
struct GgufName {
  std::string model;         ///< "gemma-3-12b".
  std::string quantisation;  ///< "Q8_0", or "".
};
GgufName parse_gguf_name(const std::string& name);

/// As a whole word in any letter case, so that F16 is not BF16 and Q2_K is not Q2_K_L.
bool has_quantisation(const std::string& name, std::string_view quantisation);

/// The GGUFs among `names` that are models, each by its first part: no projectors, importance
/// matrices or draft heads.
std::vector<std::string> gguf_models(const std::vector<std::string>& names);

/// The one of `models` with this quantisation in its name. For "", the one that llama.cpp's -hf
/// takes. Refuses with those that exist.
std::string choose_gguf(const std::vector<std::string>& models, const std::string& quantisation,
                        const std::string& place);

/// For a message: the first forty, with commas between.
std::string list_names(std::vector<std::string> names);
/// The quantisations of `models`, or their names where those do not tell them apart.
std::string list_ggufs(const std::vector<std::string>& models);

/// The projector that llama.cpp's -hf takes for `model`: the nearest by folder, then by bits.
std::optional<std::string> choose_projector(const std::vector<std::string>& names,
                                            const std::string& model);

/// One header from all the parts of a GGUF, in order. Refuses parts that do not belong together.
GgufFile join_parts(std::vector<GgufFile> parts, const std::string& place);

/// Reads `file`, which is called `name` in `folder`, with the other parts if it is one of several.
GgufFile read_gguf_set(File file, const Folder& folder, const std::string& name);

}  // namespace kvgauge
