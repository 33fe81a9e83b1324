#include "input/deployment/kubernetes.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.h"
#include "input/deployment/kserve.h"
#include "input/deployment/pod.h"
#include "input/deployment/ray_service.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::deployment {
namespace {

/// These may hold a pod's spec, and start none.
constexpr std::string_view kKindsWithoutPods =
    "ConfigMap Secret CustomResourceDefinition ServingRuntime ClusterServingRuntime "
    "LLMInferenceServiceConfig PodTemplate Kustomization Component ClusterPolicy Policy "
    "ControllerRevision";

/// By API group: the kinds from which an operator writes a model server's command.
constexpr std::pair<std::string_view, std::string_view> kOperatedKinds[] = {
    {"kubeai.org", "Model"},
    {"ollama.ayaka.io", "Model"},
    {"kaito.sh", "Workspace InferenceSet"},
    {"apps.nvidia.com", "NIMService NIMPipeline"},
    {"nvidia.com", "DynamoGraphDeployment DynamoGraphDeploymentRequest DynamoComponentDeployment"},
    {"production-stack.vllm.ai", "VLLMRuntime"},
    {"ome.io", "InferenceService"},
    {"llm-d.ai", "ModelService"},
    {"inference.llmaz.io", "Playground"},
    {"inference.llmkube.dev", "InferenceService"},
};

/// A group of pods is one server, whose command is the leader's.
Found read_leader_and_workers(const Yaml& group, const Manifest& manifest) {
  const std::int64_t size = count_under(group, "size", 1);
  const std::string& name = manifest.object.name();
  const auto containers = [&](const Yaml& pod, const char* index) {
    launch::Variables variables = {{"LWS_LEADER_ADDRESS", fmt::format("{0}-0.{0}", name)},
                                   {"LWS_GROUP_SIZE", std::to_string(size)},
                                   {"LWS_WORKER_INDEX", index}};
    return containers_of({pod["spec"], pod["metadata"], std::move(variables)}, manifest);
  };
  const Yaml& worker = map_under(group, "workerTemplate");
  const Yaml& leader = map_under(group, "leaderTemplate");
  std::vector<ContainerSpec> first = containers(leader.is_map() ? leader : worker, "0");
  std::vector<ContainerSpec> others = containers(worker, "1");
  span_nodes(size, others, first);
  Found found = servers_of_pod(std::move(first), name, manifest);
  if (!found.servers.empty() || size == 1) return found;
  // The leader only routes, so nothing says how many of the workers make one server.
  found = servers_of_pod(std::move(others), name, manifest);
  for (FoundServer& server : found.servers) {
    if (server.obstacle || size == 2) continue;
    server.obstacle = {server.place, say("Its leader pod starts no server, so kvgauge cannot tell "
                                         "how many workers form one server.")};
  }
  return found;
}

/// Finds the pods wherever a kind keeps them.
void add_nested_pods(const Yaml& value, const Yaml& metadata, const Manifest& manifest,
                     Found& found) {
  if (value["leaderWorkerTemplate"].is_map()) {
    return add_found(read_leader_and_workers(value["leaderWorkerTemplate"], manifest), found);
  }
  if (!list_under(value, "containers").items().empty()) {
    return add_found(servers_of_pod(containers_of({value, metadata}, manifest),
                                    manifest.object.name(), manifest),
                     found);
  }
  for (const Yaml& item : value.items()) add_nested_pods(item, metadata, manifest, found);
  for (const Yaml::Member& member : value.members()) {
    if (has_word("metadata status", member.key)) continue;
    // Other kinds may mean something else by the word.
    if (!member.value["containers"].is_null() && !member.value["containers"].is_list() &&
        member.key != "spec") {
      continue;
    }
    add_nested_pods(member.value, value["metadata"].is_map() ? value["metadata"] : metadata,
                    manifest, found);
  }
}

bool is_kustomization(const LaunchFile& file) {
  return has_word("kustomization.yaml kustomization.yml", launch::program_name(file.name));
}

Found read_kubernetes_object(const Manifest& manifest) {
  const KubernetesObject& object = manifest.object;
  if (has_word(kKindsWithoutPods, object.kind)) return {};
  if (object.group == "serving.kserve.io") return read_kserve(manifest);
  const bool is_operated = std::ranges::any_of(kOperatedKinds, [&](const auto& row) {
    return row.first == object.group && has_word(row.second, object.kind);
  });
  if (is_operated) {
    return unread_server(
        object.name(),
        {place_of(object.body),
         say("An operator writes the command of this {kind}. Give the pods that it "
             "makes, as `kubectl get pods -o yaml` prints them.",
             printable(object.kind))},
        manifest);
  }
  if (std::optional<Found> served = read_ray_service(manifest)) return *std::move(served);
  Found found;
  add_nested_pods(object.body, {}, manifest, found);
  const Yaml& spec = object.body["spec"];
  for (const Yaml* cluster : {&spec, &spec["rayClusterSpec"], &spec["rayClusterConfig"]}) {
    const Yaml& workers = (*cluster)["workerGroupSpecs"];
    for (FoundServer& server : found.servers) {
      if (workers.items().empty() || server.obstacle) continue;
      server.obstacle = {place_of(workers), say("Ray places it on the cluster's workers, and the "
                                                "file does not show on which.")};
    }
  }
  if (object.kind == "HelmRelease" || object.kind == "HelmChart") {
    found.remarks.push_back({place_of(object.body), say("The chart that this installs is not read. "
                                                        "Give what `helm template` prints.")});
  }
  return found;
}

}  // namespace

bool is_kubernetes(const LaunchFile& file) {
  if (!may_be_yaml(file)) return false;
  if (is_kustomization(file) || file.text.starts_with("kind:") || contains(file.text, "\nkind:")) {
    return true;
  }
  // A chart's values may hold objects deep inside, but not at their start.
  const bool may_be_indented = contains(file.text, "\"apiVersion\"") ||
                               trim(file.text).starts_with("- ") ||
                               trim(file.text).starts_with("apiVersion");
  return has_yaml_key(file.text, "kind", true) &&
         has_yaml_key(file.text, "apiVersion", may_be_indented);
}

Found read_kubernetes(const LaunchFile& file, const Context& context) {
  static const KubernetesIndex kNoObjects;
  const auto* index = std::any_cast<KubernetesIndex>(context.gathered);
  if (is_kustomization(file)) {
    return {.remarks = {{{file.name},
                         say("What this changes in other files is not applied. Give "
                             "what `kustomize build` prints.")}}};
  }
  ExpansionBudget budget;
  Found found;
  for (const KubernetesObject& object : kubernetes_objects(file)) {
    const Manifest manifest{file, context, index == nullptr ? kNoObjects : *index, object, budget};
    add_found(read_kubernetes_object(manifest), found);
  }
  return found;
}

void gather_kubernetes(const LaunchFile& file, std::any& gathered) {
  if (!KubernetesIndex::may_index(file.text)) return;
  if (!gathered.has_value()) gathered = KubernetesIndex();
  auto& index = std::any_cast<KubernetesIndex&>(gathered);
  for (const KubernetesObject& object : kubernetes_objects(file)) index.add(object);
}

}  // namespace kvgauge::deployment
