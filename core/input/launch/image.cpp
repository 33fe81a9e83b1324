#include "input/launch/image.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "input/launch/words.h"
#include "model/word_list.h"

namespace kvgauge::launch {
namespace {

std::pair<std::string_view, std::string_view> repository_and_tag(std::string_view name) {
  name = name.substr(0, name.find('@'));
  const std::size_t colon = name.find(':', name.rfind('/') + 1);
  return {name.substr(0, colon), colon == std::string_view::npos ? "" : name.substr(colon + 1)};
}

}  // namespace

bool is_image(const Image& image, std::string_view name) {
  const auto [repository, tag] = repository_and_tag(name);
  const std::string last = program_name(repository);
  return tag.starts_with(image.tag) &&
         std::ranges::any_of(split(image.repositories, ' '),
                             [&](const std::string& own) { return program_name(own) == last; });
}

bool is_official(const Image& image, std::string_view name) {
  constexpr std::string_view kUsualRegistry = "docker.io/";
  std::string_view repository = repository_and_tag(name).first;
  if (repository.starts_with(kUsualRegistry)) repository.remove_prefix(kUsualRegistry.size());
  return has_word(image.repositories, repository);
}

std::string release_in_tag(std::string_view name) {
  static const RE2 kRelease(R"((?:^|-)(?:v?(\d+\.\d+\.\d+)|v(\d+\.\d+)|(b\d{4,})(?:-|$)))",
                            RE2::Latin1);
  // LMCache's build has the name of vLLM's, and its own releases for tags.
  if (contains(name, "lmcache/")) return "";
  std::string whole;
  std::string shorter;
  std::string build;
  RE2::PartialMatch(repository_and_tag(name).second, kRelease, &whole, &shorter, &build);
  return whole + shorter + build;
}

}  // namespace kvgauge::launch
