#include "families/weights/module_set.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"

namespace kvgauge::families::weights {
namespace {

/// Real configs have up to one pattern a layer.
constexpr std::size_t kMostPatterns = 2048;

/// Drops the prefix that differs between checkpoints, and names every expert as the first.
std::string canonical(std::string path) {
  static const RE2 prefix(R"(^((model|language_model|backbone|transformer)\.)+)");
  static const RE2 expert(R"(experts\.\d+)");
  RE2::Replace(&path, prefix, "");
  RE2::Replace(&path, expert, "experts.0");
  if (path.ends_with('.')) path.pop_back();
  return path;
}

std::string pattern_of_glob(const std::string& glob) {
  std::vector<std::string> pieces = split(canonical(glob), '*');
  for (std::string& piece : pieces) piece = RE2::QuoteMeta(piece);
  return join(pieces, ".*") + R"((\.|$))";
}

}  // namespace

ModuleSet::ModuleSet(const Json::Array& entries) {
  std::set<std::string> patterns;
  for (const Json& entry : entries) {
    const std::string* text = entry.string();
    if (!text) continue;
    if (text->starts_with("re:")) {
      patterns.insert(text->substr(3));
    } else if (contains(*text, "*")) {
      patterns.insert(pattern_of_glob(*text));
    } else {
      names_.insert(canonical(*text));
    }
  }
  std::vector<std::string> readable;
  for (const std::string& pattern : patterns) {
    if (readable.size() < kMostPatterns && RE2(pattern, RE2::Quiet).ok()) {
      readable.push_back(pattern);
    }
  }
  complete_ = readable.size() == patterns.size();
  if (readable.empty()) return;
  patterns_ = std::make_shared<const RE2>("^(?:(?:" + join(readable, ")|(?:") + "))", RE2::Quiet);
  complete_ = complete_ && patterns_->ok();
}

bool ModuleSet::holds(std::string_view path) const {
  if (names_.empty() && !patterns_) return false;
  const std::string module = canonical(std::string(path));
  // No real module is named in more parts than this.
  constexpr std::size_t kMostParts = 16;
  const std::vector<std::string> parts = split(module, '.');
  const std::span<const std::string> all(parts.data(), std::min(parts.size(), kMostParts));
  for (std::size_t first = 0; first < all.size(); ++first) {
    // The model's "layers.0" is not the draft's "mtp.layers.0".
    if (first == 1 && all[0] == "mtp") continue;
    for (std::size_t length = 1; first + length <= all.size(); ++length) {
      if (names_.contains(join(all.subspan(first, length), "."))) return true;
    }
  }
  constexpr const char* kPrefixes[] = {"", "model.", "model.language_model.",
                                       "language_model.model.", "backbone."};
  return patterns_ && patterns_->ok() && std::ranges::any_of(kPrefixes, [&](const char* prefix) {
           return RE2::PartialMatch(prefix + module, *patterns_);
         });
}

}  // namespace kvgauge::families::weights
