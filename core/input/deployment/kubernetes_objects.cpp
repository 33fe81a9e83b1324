#include "input/deployment/kubernetes_objects.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "model/word_list.h"

namespace kvgauge::deployment {
namespace {

constexpr std::string_view kIndexedKinds =
    "ConfigMap Secret ServingRuntime ClusterServingRuntime LLMInferenceServiceConfig "
    "ResourceClaimTemplate";

void add_kubernetes_objects(const Yaml& value, const KubernetesObject& usual,
                            std::vector<KubernetesObject>& objects) {
  for (const Yaml& item : value.items()) add_kubernetes_objects(item, usual, objects);
  if (!value.is_map()) return;
  KubernetesObject object = usual;
  if (value["kind"].is_scalar()) object.kind = value["kind"].text();
  if (const Yaml& version = value["apiVersion"]; version.is_scalar()) {
    object.group = split(version.text(), '/').front();
  }
  if (object.kind.ends_with("List") && value["items"].is_list()) {
    object.kind.resize(object.kind.size() - 4);
    add_kubernetes_objects(value["items"], object, objects);
  } else if (!object.kind.empty()) {
    object.body = value;
    objects.push_back(std::move(object));
  }
}

Yaml secret_without_values(const Yaml& secret) {
  std::vector<Yaml::Member> keys;
  for (const char* part : {"data", "stringData"}) {
    for (const Yaml::Member& member : secret[part].members()) keys.push_back({member.key});
  }
  const Yaml data = secret.with_members(std::move(keys));
  return secret.with_members({{"metadata", secret["metadata"]}, {"data", data}});
}

/// An object without a namespace is applied to whichever is current.
bool may_share_namespace(const KubernetesObject& a, const KubernetesObject& b) {
  return a.space().empty() || b.space().empty() || a.space() == b.space();
}

const std::string& merge_key_of(const Yaml& item) {
  return item[item["mountPath"].is_scalar() ? "mountPath" : "name"].text();
}

}  // namespace

std::vector<KubernetesObject> kubernetes_objects(const LaunchFile& file) {
  std::vector<KubernetesObject> objects;
  // A whole value that is left for the reader to replace, `{{TOKEN}}`, is unknown like `${TOKEN}`.
  static const RE2 kBlank(R"((?m)([:-] +)\{\{ *([A-Za-z_]\w*) *\}\}( *(?: #.*)?)$)", RE2::Latin1);
  LaunchFile plain = file;
  RE2::GlobalReplace(&plain.text, kBlank, R"(\1${\2}\3)");
  // Charts often repeat a label, and both Helm and kubectl let the last one count.
  for (const Yaml& document : documents_of(plain, RepeatedKeys::LastCounts)) {
    add_kubernetes_objects(document, {}, objects);
  }
  return objects;
}

bool KubernetesIndex::may_index(std::string_view text) {
  return std::ranges::any_of(split(kIndexedKinds, ' '),
                             [&](const std::string& kind) { return contains(text, kind); });
}

void KubernetesIndex::add(const KubernetesObject& object) {
  if (!has_word(kIndexedKinds, object.kind)) return;
  KubernetesObject& kept =
      objects_[fmt::format("{}/{}", object.kind, object.name())].emplace_back(object);
  if (object.kind == "Secret") kept.body = secret_without_values(object.body);
  by_file_[fmt::format("{}/{}/{}", object.kind, object.name(), object.body.file())].push_back(kept);
}

Yaml KubernetesIndex::find(std::string_view kind, std::string_view name,
                           const KubernetesObject& from) const {
  const auto own = by_file_.find(fmt::format("{}/{}/{}", kind, name, from.body.file()));
  if (own != by_file_.end() && own->second.size() == 1 &&
      may_share_namespace(own->second[0], from)) {
    return own->second[0].body;
  }
  const auto entry = objects_.find(fmt::format("{}/{}", kind, name));
  if (entry == objects_.end()) return {};
  const auto folder_of = [](const std::string& file) {
    return std::string_view(file).substr(0, file.rfind('/') + 1);
  };
  // The nearest counts: that of its own file, then of its folder, then of its namespace.
  const KubernetesObject* nearest = nullptr;
  int best = -1;
  for (const KubernetesObject& object : entry->second) {
    if (!may_share_namespace(object, from)) continue;
    const bool same_file = object.body.file() == from.body.file();
    const int nearness = (same_file ? 4 : 0) + (object.space() == from.space() ? 1 : 0) +
                         (folder_of(object.body.file()) == folder_of(from.body.file()) ? 2 : 0);
    if (nearness < best) continue;
    nearest = nearness > best || same_file ? &object : nullptr;
    best = nearness;
  }
  return nearest == nullptr ? Yaml() : nearest->body;
}

std::vector<Yaml> KubernetesIndex::all(std::string_view kind, const KubernetesObject& from) const {
  std::vector<Yaml> found;
  const std::string prefix = fmt::format("{}/", kind);
  for (auto entry = objects_.lower_bound(prefix);
       entry != objects_.end() && entry->first.starts_with(prefix); ++entry) {
    Yaml body = find(kind, entry->second.front().name(), from);
    if (!body.is_null()) found.push_back(std::move(body));
  }
  return found;
}

Yaml strategically_merged(const Yaml& base, const Yaml& over) {
  if (over.is_null()) return base;
  if (base.is_map() && over.is_map()) {
    std::vector<Yaml::Member> members;
    for (const Yaml::Member& member : base.members()) {
      if (over[member.key].is_null()) members.push_back(member);
    }
    for (const Yaml::Member& member : over.members()) {
      if (member.value.is_null()) continue;
      members.push_back(
          {member.key, strategically_merged(base[member.key], member.value), member.line});
    }
    return over.with_members(std::move(members));
  }
  if (!base.is_list() || over.items().empty() || merge_key_of(over.items()[0]).empty()) return over;
  std::vector<Yaml> items(base.items().begin(), base.items().end());
  std::map<std::string, std::size_t> by_key;
  for (std::size_t i = 0; i < items.size(); ++i) by_key[merge_key_of(items[i])] = i;
  for (const Yaml& item : over.items()) {
    const auto [entry, is_new] = by_key.emplace(merge_key_of(item), items.size());
    if (is_new) items.emplace_back();
    items[entry->second] = strategically_merged(items[entry->second], item);
  }
  return over.with_items(std::move(items));
}

}  // namespace kvgauge::deployment
