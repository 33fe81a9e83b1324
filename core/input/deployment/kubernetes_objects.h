#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "input/deployment/placed_text.h"

namespace kvgauge::deployment {

/// An object of a manifest. The items of a typed list take their kind from it.
struct KubernetesObject {
  std::string kind;
  std::string group;  ///< Of its API: "apps", "serving.kserve.io".
  Yaml body;

  const std::string& name() const { return body["metadata"]["name"].text(); }
  const std::string& space() const { return body["metadata"]["namespace"].text(); }
};

/// In the order of the file, with the items of each list in its place.
std::vector<KubernetesObject> kubernetes_objects(const LaunchFile& file);

/// The objects of the whole input to which others refer by name. Of a Secret it keeps only the
/// keys.
class KubernetesIndex {
 public:
  /// Whether a text may hold such an object, which is quicker to say than to read it.
  static bool may_index(std::string_view text);
  void add(const KubernetesObject& object);

  /// The object that `from` means by this name. Null where there is none, or where several files
  /// other than its own each have one.
  Yaml find(std::string_view kind, std::string_view name, const KubernetesObject& from) const;
  /// Those of a kind that `from` can see.
  std::vector<Yaml> all(std::string_view kind, const KubernetesObject& from) const;

 private:
  /// By "kind/name".
  std::map<std::string, std::vector<KubernetesObject>, std::less<>> objects_;
  /// By "kind/name/file", so that many files which each have their own are read in linear time.
  std::map<std::string, std::vector<KubernetesObject>, std::less<>> by_file_;
};

/// `over` laid on `base` as a strategic merge patch: maps are merged, and so are the items of a
/// list that have the same name.
Yaml strategically_merged(const Yaml& base, const Yaml& over);

}  // namespace kvgauge::deployment
