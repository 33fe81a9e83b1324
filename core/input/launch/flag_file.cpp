#include "input/launch/flag_file.h"

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "message/message.h"

namespace kvgauge::launch {
namespace {

constexpr std::size_t kMostFlagsInFile = 1000;

/// Typed as YAML 1.1 types it, which is what Python's reader follows.
Json json_of_scalar(const Yaml& value) {
  const std::string& text = value.text();
  if (!value.is_plain() && (value.tag().empty() || value.tag().ends_with(":str"))) return text;
  if (const std::optional<bool> on = value.boolean()) return *on;
  std::string digits = text;
  std::erase(digits, '_');
  if (const auto whole = to_integer(digits)) return *whole;
  if (const auto real = to_real(text)) return *real;
  return text;
}

Json json_of(const Yaml& value) {
  if (value.is_scalar()) return json_of_scalar(value);
  if (value.is_list()) {
    Json::Array items;
    for (const Yaml& item : value.items()) items.push_back(json_of(item));
    return items;
  }
  if (!value.is_map()) return {};
  Json::Object members;
  for (const Yaml::Member& member : value.members()) {
    members.emplace_back(member.key, json_of(member.value));
  }
  return members;
}

std::string word_of(const Json& value) {
  return value.string() != nullptr ? *value.string() : value.dump();
}

}  // namespace

std::vector<ConfigEntry> config_entries(const std::string& text, std::string_view place) {
  if (text.size() > kMaxConfigFile) {
    refuse("{place}: over {max_config_file} bytes, too long for a file of flags", place,
           grouped(kMaxConfigFile));
  }
  const std::vector<Yaml> documents = read_yaml(text, "", place, RepeatedKeys::LastCounts);
  return config_entries(documents.empty() ? Yaml() : documents.front(), place);
}

std::vector<ConfigEntry> config_entries(const Yaml& mapping, std::string_view place) {
  const Json file = json_of(mapping);
  if (file.object() == nullptr) {
    refuse("{place}: holds {kind}; write one \"flag-name: value\" a line", place, file.kind());
  }
  if (file.object()->size() > kMostFlagsInFile) {
    refuse("{place}: more than {most_flags_in_file} flags", place, grouped(kMostFlagsInFile));
  }
  std::vector<ConfigEntry> entries;
  for (const auto& [name, value] : *file.object()) {
    ConfigEntry entry{.flag = fmt::format("--{}", printable(name))};
    std::ranges::replace(entry.flag, '_', '-');
    if (const auto on = value.boolean()) {
      entry.on = *on;
    } else if (const Json::Array* items = value.array()) {
      if (items->empty()) continue;
      for (const Json& item : *items) entry.values.push_back(word_of(item));
    } else if (value.is_null()) {
      continue;
    } else {
      entry.values.push_back(word_of(value));
    }
    entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace kvgauge::launch
