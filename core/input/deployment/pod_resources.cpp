#include "input/deployment/pod_resources.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "input/deployment/machines.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::deployment {
namespace {

constexpr std::string_view kWholeCardResources =
    "nvidia.com/gpu amd.com/gpu gpu.intel.com/i915 gpu.intel.com/xe intel.com/gpu";
constexpr std::string_view kSliceResource = "nvidia.com/mig-";

/// The resources of device plugins that hand out one card to several pods.
bool is_shared_resource(const std::string& name) {
  static const RE2 kShared(R"(\.shared$|gpumem|gpucores|gpu-mem|gpu-core|vgpu|vcuda)");
  return RE2::PartialMatch(name, kShared);
}

bool is_foreign_resource(const std::string& name) {
  static const RE2 kForeign(
      R"((?i)/tpu|neuron|gaudi|ascend|spyre|rebellions|furiosa|tenstorrent|qaic|[gn]pu|/[dm][cl]u)");
  return RE2::PartialMatch(name, kForeign);
}

/// One way of meeting the pod's rules for its node.
struct NodeTerm {
  std::vector<NodeLabel> wanted;
  std::vector<NodeLabel> barred;
};

std::vector<NodeTerm> node_terms(const Yaml& pod, ExpansionBudget& budget) {
  // What it costs to look a barred name up among the cards, in the budget's bytes.
  constexpr std::size_t kBytesOfLookUp = 4096;
  NodeTerm selected;
  for (const Yaml::Member& member : map_under(pod, "nodeSelector").members()) {
    budget.spend(member.key.size(), place_of(member.value));
    selected.wanted.push_back({member.key, {member.value}});
  }
  const Yaml& required =
      pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
  std::vector<NodeTerm> terms;
  for (const Yaml& written : required["nodeSelectorTerms"].items()) {
    budget.spend(selected.wanted.size() * sizeof(NodeLabel), place_of(written));
    NodeTerm& term = terms.emplace_back(selected);
    for (const Yaml& rule : written["matchExpressions"].items()) {
      const std::span<const Yaml> values = rule["values"].items();
      const bool bars = rule["operator"].text() == "NotIn";
      budget.spend(values.size() * (bars ? kBytesOfLookUp : sizeof(Yaml)), place_of(rule));
      if (!bars && rule["operator"].text() != "In") continue;
      (bars ? term.barred : term.wanted)
          .push_back({rule["key"].text(), {values.begin(), values.end()}});
    }
  }
  if (terms.empty()) terms.push_back(std::move(selected));
  return terms;
}

class PodResourceReader {
 public:
  PodResourceReader(const Yaml& container, const Pod& pod, const Manifest& manifest,
                    ContainerSpec& spec)
      : container_(container), pod_(pod), manifest_(manifest), spec_(spec), own_(spec.resources) {}

  void read() {
    const Yaml& resources = map_under(container_, "resources");
    own_.cards_place = spec_.place;
    own_.cards = 0;
    // The two must agree on cards, and some controllers copy one to the other.
    for (const char* part : {"requests", "limits"}) {
      for (const Yaml::Member& member : map_under(resources, part).members()) add_resource(member);
    }
    if (!spec_.has_accelerator) add_cards_without_limit(resources);
    add_machines();

    for (const Yaml* limits : {&pod_.spec["resources"]["limits"], &resources["limits"]}) {
      const Yaml& memory = (*limits)["memory"];
      if (memory.is_null()) continue;
      own_.memory_limit = size_of(memory);
      own_.memory_place = place_of(memory);
    }
    add_shared_memory();
  }

 private:
  void hinder(const Yaml& value, std::string why) {
    if (!spec_.obstacle) spec_.obstacle = {place_of(value), std::move(why)};
  }

  void hinder_as_shared(const Yaml& value) {
    hinder(value, say("It shares its card with other pods, whose memory the file does not show."));
  }

  void hinder_as_foreign(const std::string& name, const Yaml& value) {
    spec_.has_accelerator = true;
    hinder(value, say("It asks for {resource}, which kvgauge does not know.", printable(name)));
  }

  /// Nothing for a size of zero, which sets no limit.
  std::optional<Bytes> size_of(const Yaml& value) {
    const std::optional<Bytes> size = kubernetes_quantity(value.text());
    if (!size) hinder(value, say("Kubernetes does not accept this size. Write it like 96Gi."));
    return size == Bytes{0} ? std::nullopt : size;
  }

  void add_resource(const Yaml::Member& resource) {
    const std::string& name = resource.key;
    const bool is_slice = name.starts_with(kSliceResource);
    const bool is_card = is_slice || has_word(kWholeCardResources, name);
    if (!is_card && !is_shared_resource(name) && !is_foreign_resource(name)) return;
    const std::optional<Bytes> count = kubernetes_quantity(resource.value.text());
    if (count == Bytes{0} || resource.value.is_null()) return;
    spec_.has_accelerator = true;
    if (is_shared_resource(name)) return hinder_as_shared(resource.value);
    if (!is_card) return hinder_as_foreign(name, resource.value);
    if (!count) return hinder(resource.value, say("The number of its cards is not a number."));
    own_.cards = count->count;
    own_.cards_place = place_of(resource.value);
    if (is_slice) slice_ = resource.value.with_text(name.substr(kSliceResource.size()));
  }

  /// By dynamic resource allocation, or because the runtime shows it all the node's cards.
  void add_cards_without_limit(const Yaml& resources) {
    for (const Yaml& claim : resources["claims"].items()) add_claim(claim);
    if (spec_.has_accelerator) return;
    const auto visible = std::ranges::find(spec_.variables, "NVIDIA_VISIBLE_DEVICES",
                                           &ContainerSpec::Variable::name);
    if (visible != spec_.variables.end()) {
      spec_.has_accelerator = !has_word("none void", plain_text(visible->value));
      if (spec_.has_accelerator) own_.cards.reset();
    } else if (pod_.spec["runtimeClassName"].text() == "nvidia" ||
               container_["securityContext"]["privileged"].boolean() == true) {
      own_.cards.reset();
    }
  }

  void add_claim(const Yaml& claim) {
    Yaml made;
    for (const Yaml& entry : pod_.spec["resourceClaims"].items()) {
      manifest_.budget.spend(0, spec_.place);
      if (entry["name"].text() != claim["name"].text()) continue;
      made = manifest_.index.find("ResourceClaimTemplate",
                                  entry["resourceClaimTemplateName"].text(), manifest_.object);
    }
    if (made.is_null()) {
      spec_.has_accelerator = true;
      return hinder(claim,
                    say("The ResourceClaimTemplate for its claim {name} is not in the input.",
                        printable(claim["name"].text())));
    }
    for (const Yaml& request : made["spec"]["spec"]["devices"]["requests"].items()) {
      manifest_.budget.spend(0, spec_.place);
      const Yaml& exact = request["exactly"].is_map() ? request["exactly"] : request;
      const Yaml& kind = exact["deviceClassName"];
      if (!kind.text().starts_with("gpu.")) {
        if (is_foreign_resource("/" + kind.text())) hinder_as_foreign(kind.text(), kind);
        continue;
      }
      spec_.has_accelerator = true;
      own_.cards_place = place_of(exact);
      if (exact["allocationMode"].text() == "All") own_.cards.reset();
      if (own_.cards) *own_.cards += count_under(exact, "count", 1);
    }
  }

  void add_machines() {
    for (const char* key : {"gpu-fraction", "gpu-memory"}) {
      const Yaml& share = pod_.metadata["annotations"][key];
      if (share.is_scalar()) hinder_as_shared(share);
    }
    for (const NodeTerm& term : node_terms(pod_.spec, manifest_.budget)) {
      std::optional<std::vector<Machine>> machines =
          machines_with(term.wanted, term.barred, slice_);
      if (!machines) continue;
      if (const Yaml sharing = sign_of_sharing(term.wanted); !sharing.is_null()) {
        hinder_as_shared(sharing);
      }
      if (machines->empty()) {
        // One way that names no card lets the pod land anywhere.
        own_.machines.clear();
        return;
      }
      for (Machine& machine : *machines) {
        manifest_.budget.spend(own_.machines.size(), machine.place);
        const auto is_same = [&](const Machine& other) {
          return other.written == machine.written && other.card == machine.card;
        };
        if (std::ranges::none_of(own_.machines, is_same))
          own_.machines.push_back(std::move(machine));
      }
    }
    if (own_.machines.empty()) {
      hinder(pod_.spec["affinity"],
             say("Its NotIn rules bar every machine that it asks for, so it is never scheduled."));
    }
  }

  void add_shared_memory() {
    own_.shared_memory_place = spec_.place;
    if (pod_.spec["hostIPC"].boolean() != true) own_.shared_memory = kUsualSharedMemory;
    const std::span<const Yaml> mounts = list_under(container_, "volumeMounts").items();
    const auto mount = std::ranges::find_if(mounts, [](const Yaml& entry) {
      return has_word("/dev/shm /dev/shm/ /dev", entry["mountPath"].text());
    });
    if (mount == mounts.end()) return;
    own_.shared_memory.reset();
    for (const Yaml& volume : pod_.spec["volumes"].items()) {
      const Yaml& limit = volume["emptyDir"]["sizeLimit"];
      if (volume["name"].text() != (*mount)["name"].text() || limit.is_null()) continue;
      own_.shared_memory = size_of(limit);
      own_.shared_memory_place = place_of(limit);
    }
  }

  const Yaml& container_;
  const Pod& pod_;
  const Manifest& manifest_;
  ContainerSpec& spec_;
  Resources& own_;
  Yaml slice_;  ///< A MIG profile: "3g.40gb".
};

}  // namespace

void add_pod_resources(const Yaml& container, const Pod& pod, const Manifest& manifest,
                       ContainerSpec& spec) {
  PodResourceReader(container, pod, manifest, spec).read();
}

std::optional<Bytes> kubernetes_quantity(std::string_view text) {
  static const RE2 kQuantity(
      R"(\+?((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?:([KMGTPE])i|([mkMGTPE]))?)");
  std::string digits;
  std::string binary;
  std::string decimal;
  if (!RE2::FullMatch(text, kQuantity, &digits, &binary, &decimal)) return std::nullopt;
  double bytes = 0;
  if (const std::optional<double> number = to_real(digits)) bytes = *number;
  const std::string letter = upper(binary + decimal);
  if (decimal == "m") {
    bytes /= 1000;
  } else if (!letter.empty()) {
    const auto power = static_cast<double>(std::string_view("KMGTPE").find(letter) + 1);
    bytes *= std::pow(binary.empty() ? 1000.0 : 1024.0, power);
  }
  constexpr double kLargestQuantity = 0x1p60;
  if (bytes > kLargestQuantity) return std::nullopt;
  return Bytes{static_cast<std::int64_t>(std::ceil(bytes))};
}

}  // namespace kvgauge::deployment
