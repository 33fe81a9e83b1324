#include "engines/vllm/offload.h"

#include <algorithm>

#include "base/text.h"
#include "engines/vllm/arguments.h"
#include "engines/vllm/choices.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::vllm {
namespace {

/// Before this release, any connector turns the hybrid cache manager off.
constexpr Version kConnectorsGroupLayers{0, 22, 0};
constexpr std::string_view kUngroupedConnectors =
    "ExampleConnector SharedStorageConnector LMCacheConnectorV1 HF3FSKVConnector";
/// They move blocks in and out of the pool, and keep none of their own.
constexpr std::string_view kPoolConnectors =
    "NixlConnector NixlPullConnector NixlPushConnector MooncakeConnector MooncakePullConnector "
    "MoRIIOConnector DecodeBenchConnector PrefillBenchConnector ExampleConnector "
    "SharedStorageConnector";
/// Another package decides how much they keep on the host.
constexpr std::string_view kStoreConnectors =
    "LMCacheConnectorV1 MooncakeStoreConnector UMBPStoreConnector FlexKVConnectorV1 "
    "HF3FSKVConnector";
constexpr Bytes kSimpleOffloadSize = 8 * kGiB;
constexpr std::string_view kTransferFlag = "--kv-transfer-config";

std::optional<Bytes> size_in(const Json& extra, std::string_view key) {
  const Json& value = extra[key];
  if (value.is_null()) return std::nullopt;
  const double size = value.string() != nullptr
                          ? static_cast<double>(human_number(*value.string()).value_or(-1))
                          : value.real().value_or(-1);
  if (size < 0) refuse("vllm --kv-transfer-config: \"{key}\" must be a number of bytes", key);
  return scaled(Bytes{1}, size);
}

void add_connector(Connector& sum, const Json& config, const Command& command, Settings& settings) {
  const std::string* named = config["kv_connector"].string();
  if (named == nullptr) return;
  const std::string& name = *named;
  const Json& extra = config["kv_connector_extra_config"];
  const std::optional<Bytes> size = size_in(extra, "cpu_bytes_to_use");
  const auto left_out = [&](Flag::Effect effect) {
    leave_out(settings, omission_of(say("the connector {name}", printable(name)), effect));
  };
  if (settings.rules.release < kConnectorsGroupLayers || has_word(kUngroupedConnectors, name)) {
    sum.groups_layers = false;
  }
  if (name == "MultiConnector" && extra["connectors"].array() != nullptr) {
    for (const Json& part : *extra["connectors"].array())
      add_connector(sum, part, command, settings);
  } else if (name == "SimpleCPUOffloadConnector") {
    const std::optional<Bytes> each = size_in(extra, "cpu_bytes_to_use_per_rank");
    const Count ranks = settings.ranks.tensor * std::ssize(settings.ranks.stages);
    sum.on_host += each ? *each * ranks : size.value_or(kSimpleOffloadSize);
  } else if (name == "OffloadingConnector" && size) {
    sum.on_host += *size;
    sum.in_shared_memory += *size;
  } else if (has_word(kPoolConnectors, name)) {
    sum.mirrors_pool = sum.mirrors_pool || config["kv_buffer_device"] == Json("cpu");
  } else {
    // LMCache's own file can ask for a buffer on the card.
    const bool host_only =
        name == "OffloadingConnector" || name == "LMCacheMPConnector" ||
        (has_word(kStoreConnectors, name) && !variable_of(command, "LMCACHE_CONFIG_FILE"));
    left_out(host_only ? Flag::Effect::UncountedOnHost : Flag::Effect::Uncounted);
  }
}

/// `--kv-offloading-size` stands for a connector, and replaces any other.
Json transfer_config(const Command& command, const Flags& flags) {
  Json config = json_of(flags, kTransferFlag);
  if (lower(flags.text("--kv-offloading-size").value_or("none")) == "none") return config;
  const double size = *flags.real("--kv-offloading-size");
  if (size < 0) refuse("vllm --kv-offloading-size {size}: give 0 or more GiB", size);
  if (size == 0) return config;
  const bool simple = variable_of(command, "VLLM_USE_SIMPLE_KV_OFFLOAD").value_or("0") != "0";
  config.set("kv_connector", flags.text("--kv-offloading-backend") == "lmcache"
                                 ? "LMCacheMPConnector"
                             : simple ? "SimpleCPUOffloadConnector"
                                      : "OffloadingConnector");
  Json extra = config["kv_connector_extra_config"];
  return config.set("kv_connector_extra_config",
                    extra.set("cpu_bytes_to_use", scaled(kGiB, size).count));
}

}  // namespace

serving::WeightOffload weight_offload_of(const Flags& flags, Settings& settings) {
  const double size = flags.real("--cpu-offload-gb").value_or(0);
  if (size < 0) refuse("vllm --cpu-offload-gb {offload}: give 0 or more", size);
  serving::WeightOffload offload{.limit = scaled(kGiB, size)};
  if (flags.integer("--offload-group-size").value_or(0) != 0 &&
      flags.text("--offload-backend") != "uva") {
    offload.group = *positive_number(flags, "--offload-group-size");
    offload.in_group = positive_number(flags, "--offload-num-in-group").value_or(1);
    offload.ahead = positive_number(flags, "--offload-prefetch-step").value_or(1);
    if (offload.in_group > offload.group) {
      refuse("vllm --offload-num-in-group {layers}: is more than --offload-group-size {group}",
             offload.in_group, offload.group);
    }
  }
  const std::string flag = offload.group > 0 ? "--offload-params" : "--cpu-offload-params";
  const std::string names = join(flags.all(flag), " ");
  offload.experts_only = has_word("experts mlp.experts routed_experts", names) ||
                         names == "w13_weight w2_weight" || names == "w2_weight w13_weight";
  if (!names.empty() && !offload.experts_only)
    leave_out(settings, omission_of(flag, Flag::Effect::Uncounted));
  return offload;
}

Connector connector_of(const Job& job, const Flags& flags, Settings& settings) {
  Connector connector;
  add_connector(connector, transfer_config(*job.command, flags), *job.command, settings);
  connector.on_host *= settings.ranks.data;
  return connector;
}

}  // namespace kvgauge::vllm
