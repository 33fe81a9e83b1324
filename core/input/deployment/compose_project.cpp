#include "input/deployment/compose_project.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::deployment {
namespace {

/// `[A=1, B]` as `{A: 1, B: null}`, in which form it can be merged.
Yaml pairs_as_map(const Yaml& value) {
  if (!value.is_list()) return value;
  std::vector<Yaml::Member> members;
  std::map<std::string, std::size_t> by_key;
  for (const Yaml& item : value.items()) {
    // The list may have been given maps by mistake: `- A: 1`.
    if (!item.is_scalar()) refuse("{place}: this item must be NAME=value", where(place_of(item)));
    const auto [key, text] = launch::assignment_in(item.text());
    const auto [entry, is_new] = by_key.emplace(key, members.size());
    if (is_new) members.emplace_back();
    members[entry->second] = {key, key == item.text() ? Yaml() : item.with_text(text), item.line()};
  }
  return value.with_members(std::move(members));
}

/// `over` laid on `base` by Compose's rules. `key` is the one under which both stand.
Yaml compose_merged(const Yaml& base, const Yaml& over, std::string_view key) {
  if (over.tag() == "!reset") return {};
  if (over.is_null()) return base;
  if (over.tag() == "!override" || has_word("command entrypoint", key)) return over;
  if (!base.is_null() && has_word("environment labels annotations depends_on", key) &&
      (base.is_list() || over.is_list())) {
    return compose_merged(pairs_as_map(base), pairs_as_map(over), "");
  }
  if (over.is_map()) {
    std::vector<Yaml::Member> members;
    for (const Yaml::Member& member : base.members()) {
      if (over[member.key].tag() == "!reset") continue;
      members.push_back(
          {member.key, compose_merged(member.value, over[member.key], member.key), member.line});
    }
    for (const Yaml::Member& member : over.members()) {
      if (!base[member.key].is_null() || member.value.tag() == "!reset") continue;
      members.push_back(member);
    }
    // A key without a value in `base` is there twice now, and the later has its value.
    std::map<std::string, std::size_t> counts;
    for (const Yaml::Member& member : members) ++counts[member.key];
    std::erase_if(members, [&](const Yaml::Member& member) { return counts[member.key]-- > 1; });
    return (base.is_map() ? base : over).with_members(std::move(members));
  }
  if (key != "env_file" && !(base.is_list() && over.is_list())) return over;
  std::vector<Yaml> items(one_or_more(base).begin(), one_or_more(base).end());
  items.insert(items.end(), one_or_more(over).begin(), one_or_more(over).end());
  return over.with_items(std::move(items));
}

std::size_t values_within(const Yaml& value) {
  std::size_t count = 1;
  for (const Yaml& item : value.items()) count += values_within(item);
  for (const Yaml::Member& member : value.members()) count += values_within(member.value);
  return count;
}

class ComposeProjectReader {
 public:
  ComposeProjectReader(const Context& context, ExpansionBudget& budget)
      : context_(context), budget_(budget) {}

  ComposeProject read(const LaunchFile& file) && {
    auto variables = std::make_shared<ComposeVariables>(context_, budget_);
    if (const auto defaults = context_.beside(file, ".env")) variables->add_defaults(*defaults);
    std::vector<Yaml> layers = {document_of(file)};
    const std::string name = launch::program_name(file.name);
    const std::string stem = name.substr(0, name.find('.'));
    if (has_word("compose docker-compose", stem) &&
        has_word(".yaml .yml", name.substr(stem.size()))) {
      if (const auto over = first_beside(file, stem + ".override")) {
        layers.push_back(document_of(*over));
        project_.remarks.push_back(
            {{over->name}, say("It overrides {file}, as it does for Compose.", printable(name))});
      }
    } else if (name.starts_with(stem + ".override.y") && has_word("compose docker-compose", stem) &&
               first_beside(file, stem)) {
      return {.remarks = {{{file.name}, say("It is read with the file that it overrides.")}}};
    }
    add_project(layers, variables, 0);
    return std::move(project_);
  }

 private:
  using Variables = std::shared_ptr<const ComposeVariables>;

  std::optional<LaunchFile> first_beside(const LaunchFile& file, const std::string& stem) const {
    std::optional<LaunchFile> found = context_.beside(file, stem + ".yml");
    return found ? found : context_.beside(file, stem + ".yaml");
  }

  /// Each document of a file overrides those before it.
  Yaml document_of(const LaunchFile& file) {
    const auto [entry, is_new] = documents_.try_emplace(file.name);
    if (!is_new) return entry->second;
    for (const Yaml& document : documents_of(file, RepeatedKeys::Refused)) {
      if (!document.is_map()) refuse("{place}: a Compose file is a map", where(place_of(document)));
      entry->second = entry->second.is_null() ? document : merged(entry->second, document);
    }
    return entry->second;
  }

  Yaml merged(const Yaml& base, const Yaml& over) {
    budget_.spend(sizeof(Yaml) * values_within(base), place_of(over));
    return compose_merged(base, over, "");
  }

  LaunchFile named_file(const Yaml& value, const ComposeVariables& variables, int depth) {
    if (depth >= kDeepestInclusion) {
      refuse("{place}: \"include\" and \"extends\" lead over {most} deep, or in a circle",
             where(place_of(value)), kDeepestInclusion);
    }
    const std::string path = plain_text(variables.interpolated(value));
    std::optional<LaunchFile> file = file_named_by(value, path, context_);
    if (!file) {
      refuse("{place}: the file {path} is not found; give what `docker compose config` prints",
             where(place_of(value)), printable(value.text()));
    }
    constexpr std::size_t kBytesOfFile = 4096;
    budget_.spend(file->text.size() + kBytesOfFile, place_of(value));
    return std::move(*file);
  }

  Yaml extended(const Yaml& service, const Yaml& document, const ComposeVariables& variables,
                int depth) {
    const Yaml& base = service["extends"];
    if (base.is_null()) return service;
    if (depth >= kDeepestInclusion) {
      refuse("{place}: \"include\" and \"extends\" lead over {most} deep, or in a circle",
             where(place_of(base)), kDeepestInclusion);
    }
    const Yaml source = base["file"].is_scalar()
                            ? document_of(named_file(base["file"], variables, depth))
                            : document;
    const std::string name =
        plain_text(variables.interpolated(base.is_map() ? base["service"] : base));
    const Yaml& other = source["services"][name];
    if (!other.is_map()) {
      refuse("{place}: the service that it extends is not there", where(place_of(base)));
    }
    return merged(extended(other, source, variables, depth + 1), service).with("extends", {});
  }

  /// An included project has a `.env` of its own, which fills in what the including one lacks.
  void add_included(const Yaml& entry, const ComposeVariables& outer, int depth) {
    auto variables = std::make_shared<ComposeVariables>(outer);
    std::vector<Yaml> layers;
    std::optional<LaunchFile> defaults;
    for (const Yaml& path : one_or_more(entry.is_map() ? entry["path"] : entry)) {
      const LaunchFile file = named_file(path, outer, depth);
      if (layers.empty()) defaults = context_.beside(file, ".env");
      layers.push_back(document_of(file));
    }
    const std::span<const Yaml> named = one_or_more(entry["env_file"]);
    for (const Yaml& path : std::views::reverse(named)) {
      variables->add_defaults(named_file(path, outer, depth));
    }
    if (defaults && named.empty()) variables->add_defaults(*defaults);
    add_project(layers, variables, depth + 1);
  }

  void add_project(const std::vector<Yaml>& layers, const Variables& variables, int depth) {
    Yaml whole;
    for (const Yaml& layer : layers) {
      for (const Yaml& entry : list_under(layer, "include").items()) {
        add_included(entry, *variables, depth);
      }
      std::vector<Yaml::Member> services;
      for (const Yaml::Member& member : map_under(layer, "services").members()) {
        services.push_back({member.key, extended(member.value, layer, *variables, 0), member.line});
      }
      const Yaml own = layer.with("services", layer.with_members(std::move(services)));
      whole = whole.is_null() ? own : merged(whole, own);
    }
    if (whole["models"].is_map()) project_.models = whole["models"];
    for (const Yaml::Member& member : whole["services"].members()) {
      Yaml fields = member.value;
      const Place place{fields.is_null() ? whole.file() : fields.file(), member.line};
      if (!fields.is_map()) {
        refuse("{place}: the service {name} is not a map; indent its keys below it", where(place),
               printable(member.key));
      }
      const auto [entry, is_new] = by_name_.emplace(member.key, project_.services.size());
      if (is_new) project_.services.emplace_back();
      fields = merged(project_.services[entry->second].fields, fields);
      for (const char* key : {"environment", "labels", "annotations", "depends_on"}) {
        if (fields[key].is_list()) fields = fields.with(key, pairs_as_map(fields[key]));
      }
      project_.services[entry->second] = {member.key, place, fields, whole["configs"], variables};
    }
  }

  const Context& context_;
  ExpansionBudget& budget_;
  ComposeProject project_;
  std::map<std::string, Yaml> documents_;
  std::map<std::string, std::size_t> by_name_;
};

}  // namespace

ComposeProject read_compose_project(const LaunchFile& file, const Context& context,
                                    ExpansionBudget& budget) {
  return ComposeProjectReader(context, budget).read(file);
}

std::optional<LaunchFile> file_named_by(const Yaml& value, const std::string& path,
                                        const Context& context) {
  return context.beside({.name = value.file()}, path);
}

std::span<const Yaml> one_or_more(const Yaml& value) {
  return value.is_list() || value.is_null() ? value.items() : std::span(&value, 1);
}

}  // namespace kvgauge::deployment
