#pragma once

#include <string>
#include <utility>
#include <vector>

#include "input/deployment/container.h"
#include "input/deployment/kubernetes_objects.h"

namespace kvgauge::deployment {

/// What the readers of one object of a manifest share.
struct Manifest {
  const LaunchFile& file;
  const Context& context;
  const KubernetesIndex& index;
  const KubernetesObject& object;
  ExpansionBudget& budget;
};

struct Pod {
  Yaml spec;
  Yaml metadata;
  /// The variables that a controller puts before those of each container.
  std::vector<std::pair<std::string, std::string>> variables;
};

/// The containers that keep running, each under its own name.
std::vector<ContainerSpec> containers_of(const Pod& pod, const Manifest& manifest);

/// Makes the containers those of the first of `nodes` pods of one server, whose other pods have the
/// `workers`.
void span_nodes(std::int64_t nodes, const std::vector<ContainerSpec>& workers,
                std::vector<ContainerSpec>& containers);

/// The servers of a pod's containers. They are given `name`, and their container's where that is
/// needed to tell them apart.
Found servers_of_pod(std::vector<ContainerSpec> containers, const std::string& name,
                     const Manifest& manifest);

/// A server of the manifest's object that cannot be judged, unless the object is to be skipped.
Found unread_server(std::string name, Remark why, const Manifest& manifest);

/// A whole number of at least 1, or `usual` where the key is not there.
std::int64_t count_under(const Yaml& map, std::string_view key, std::int64_t usual);

}  // namespace kvgauge::deployment
