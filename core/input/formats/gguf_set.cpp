#include "input/formats/gguf_set.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/concurrently.h"
#include "base/text.h"
#include "input/formats/extents.h"
#include "message/message.h"

namespace kvgauge {
namespace {

constexpr std::string_view kPreferred[] = {"Q4_K_M", "Q8_0"};
constexpr std::string_view kProjectorMark = "mmproj";
constexpr std::string_view kNotModels[] = {kProjectorMark, "imatrix", "mtp-"};

std::string file_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }
std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }
bool is_gguf(const std::string& name) { return lower(name).ends_with(".gguf"); }

/// 4 for Q4_K_M, 16 for BF16.
Count bits_in(const std::string& name) {
  static const RE2 kDigits(R"((\d{1,2}))");
  Count bits = 0;
  RE2::PartialMatch(parse_gguf_name(name).quantisation, kDigits, &bits);
  return bits;
}

/// Writers that split nothing leave the count out or give 0.
Count parts_stated(const GgufFile& part) {
  return std::max<Count>(1, part.header.metadata["split.count"].integer().value_or(1));
}

Count number_stated(const GgufFile& part) {
  const Count index = part.header.metadata["split.no"].integer().value_or(0);
  return index >= 0 && index < parts_stated(part) ? index + 1 : 0;
}

}  // namespace

GgufPart parse_gguf_part(const std::string& name) {
  static const LazyRE2 kPart{R"((?is)(.*)-(\d{5})-of-(\d{5})\.gguf)"};
  GgufPart parsed;
  if (!contains(lower(name), "-of-") ||
      !RE2::FullMatch(name, *kPart, &parsed.stem, &parsed.part, &parsed.parts)) {
    parsed.stem = is_gguf(name) ? name.substr(0, name.rfind('.')) : name;
  }
  return parsed;
}

GgufName parse_gguf_name(const std::string& name) {
  static const RE2 kQuantised(
      R"((?is)(?:(.*?)[-._])??((?:UD-)?(?:[IT]?Q\d|B?F16|FP?(?:16|32)|[MN][XV]FP4)(?:_\w+)?))");
  const std::string stem = file_of(parse_gguf_part(name).stem);
  GgufName parsed{.model = stem};
  RE2::FullMatch(stem, kQuantised, &parsed.model, &parsed.quantisation);
  parsed.quantisation = upper(parsed.quantisation);
  return parsed;
}

bool has_quantisation(const std::string& name, std::string_view quantisation) {
  const RE2 word(fmt::format("(?i)(?:^|[-._/]){}[-.]", RE2::QuoteMeta(std::string(quantisation))),
                 RE2::Quiet);
  return RE2::PartialMatch(name, word);
}

std::vector<std::string> gguf_models(const std::vector<std::string>& names) {
  std::vector<std::string> models;
  std::set<std::string> stems;
  for (const std::string& name : names) {
    const auto marks = [&](std::string_view mark) { return contains(file_of(name), mark); };
    if (!is_gguf(name) || std::ranges::any_of(kNotModels, marks)) continue;
    if (stems.insert(parse_gguf_part(name).stem).second) models.push_back(name);
  }
  return models;
}

std::string choose_gguf(const std::vector<std::string>& models, const std::string& quantisation,
                        const std::string& place) {
  const auto with = [&](std::string_view wanted) {
    return std::ranges::find_if(models, [&](auto& name) { return has_quantisation(name, wanted); });
  };
  if (models.empty()) {
    if (quantisation.empty()) refuse("{place} has no GGUF", place);
    refuse("{place} has no GGUF; leave out :{quantisation}, and plan that format with --weights",
           place, printable(quantisation));
  }
  if (!quantisation.empty()) {
    if (const auto found = with(quantisation); found != models.end()) return *found;
    refuse("{place} has no {quantisation} GGUF; it has {models}", place, printable(quantisation),
           list_ggufs(models));
  }
  for (const std::string_view preferred : kPreferred) {
    if (const auto found = with(preferred); found != models.end()) return *found;
  }
  return models.front();
}

std::string list_names(std::vector<std::string> names) {
  constexpr std::size_t kMostListed = 40;
  if (const std::size_t all = names.size(); all > kMostListed) {
    names.resize(kMostListed);
    names.push_back(say("and {count} more", all - kMostListed));
  }
  return printable(join(names, ", "));
}

std::string list_ggufs(const std::vector<std::string>& models) {
  std::set<std::string> tags;
  for (const std::string& name : models) tags.insert(parse_gguf_name(name).quantisation);
  const bool distinct = tags.size() == models.size() && !tags.contains("");
  return list_names(distinct ? std::vector(tags.begin(), tags.end()) : models);
}

std::optional<std::string> choose_projector(const std::vector<std::string>& names,
                                            const std::string& model) {
  std::vector<std::string> projectors;
  std::ranges::copy_if(names, std::back_inserter(projectors), [&](const std::string& name) {
    return is_gguf(name) && contains(name, kProjectorMark) && model.starts_with(folder_of(name));
  });
  if (projectors.empty()) return std::nullopt;
  return *std::ranges::min_element(projectors, {}, [&](const std::string& name) {
    return std::pair(-std::ssize(folder_of(name)), std::abs(bits_in(name) - bits_in(model)));
  });
}

GgufFile join_parts(std::vector<GgufFile> parts, const std::string& place) {
  const Count count = std::ssize(parts);
  for (Count i = 0; i < count; ++i) {
    if (parts_stated(parts[i]) == count && (count == 1 || number_stated(parts[i]) == i + 1)) {
      continue;
    }
    refuse(
        "{place}: part {part} of {count} says that it is part {stated_part} of {stated_count}; "
        "download the parts "
        "again",
        place, i + 1, count, number_stated(parts[i]), parts_stated(parts[i]));
  }
  GgufFile whole = std::move(parts.front());
  if (count == 1) return whole;

  std::vector<StoredTensor>& tensors = whole.header.tensors;
  for (Count i = 1; i < count; ++i) {
    std::ranges::move(parts[i].header.tensors, std::back_inserter(tensors));
    whole.missing += parts[i].missing;
  }
  check_names(tensors, place);
  const std::optional<Count> stated = whole.header.metadata["split.tensors.count"].integer();
  if (stated && *stated != std::ssize(tensors)) {
    refuse(
        "{place}: the parts hold {tensors}, but split.tensors.count is {stated}; download the "
        "parts again",
        place, counted(std::ssize(tensors), "tensor"), *stated);
  }
  return whole;
}

GgufFile read_gguf_set(File file, const Folder& folder, const std::string& name) {
  GgufFile given = read_gguf(file);
  const GgufPart parsed = parse_gguf_part(name);
  const Count count = parts_stated(given);
  if (count == 1 && parsed.parts == 1) return given;
  if (count != parsed.parts || number_stated(given) != parsed.part || parsed.part == 0) {
    refuse(
        "{place}: its header says that it is part {given} of {count}, and its name does not; give "
        "a split GGUF by path, with its parts named like NAME-00001-of-{other_count:05}.gguf",
        file.place(), number_stated(given), count, count);
  }

  std::vector<GgufFile> parts(count);
  parts.at(parsed.part - 1) = std::move(given);
  for_each_concurrently(parts.size(), kFilesAtOnce, [&](std::size_t index) {
    if (static_cast<Count>(index) == parsed.part - 1) return;
    const std::string other = fmt::format("{}-{:05}-of-{:05}.gguf", parsed.stem, index + 1, count);
    if (!folder.has(other)) {
      refuse("{place}: part {index} of {count} is missing; every part lists its own tensors",
             folder.place_of(other), index + 1, count);
    }
    File part = folder.open(other);
    parts[index] = read_gguf(part);
  });
  return join_parts(std::move(parts), file.place());
}

}  // namespace kvgauge
