// From python/ray/llm/_internal/serve of https://github.com/ray-project/ray, as of its release
// 2.61, and from the pods that https://github.com/ray-project/kuberay builds.

#include "input/deployment/ray_service.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "base/text.h"
#include "input/deployment/machines.h"
#include "input/launch/flag_file.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::deployment {
namespace {

/// By the second number of Ray's release: the vLLM that its wheel asks for. From 2.56 that is
/// exact, and before it is the oldest allowed.
constexpr std::pair<int, std::string_view> kReleaseInRay[] = {
    {49, "0.10.0"}, {50, "0.10.2"}, {51, "0.11.0"}, {52, "0.11.0"}, {53, "0.12.0"},
    {54, "0.15.0"}, {55, "0.18.0"}, {56, "0.22.0"}, {57, "0.25.1"}, {58, "0.26.0"},
    {59, "0.27.0"}, {60, "0.29.0"}, {61, "0.34.0"},
};

struct RayAccelerator {
  std::string_view types;   ///< As `accelerator_type` takes them.
  std::string_view cards;   ///< On which it is sized where the pods name no machine.
  std::string_view others;  ///< Further cards that Ray gives the same type.
};

constexpr RayAccelerator kRayAccelerators[] = {
    {"P100", "p100", ""},
    {"V100", "v100-16gb v100-32gb", ""},
    {"T4", "t4", ""},
    {"A10 A10G", "a10g", ""},
    {"L4", "l4", ""},
    {"L40S", "l40s", ""},
    {"A100", "a100-40gb a100-80gb", "a100-pcie-40gb a100-pcie-80gb"},
    {"A100-40G", "a100-40gb", "a100-pcie-40gb"},
    {"A100-80G", "a100-80gb", "a100-pcie-80gb"},
    {"H100", "h100", "h100-pcie h100-nvl"},
    {"H200", "h200", "h200-nvl"},
    {"H20", "h20", "h20-3e"},
    {"B200", "b200", ""},
    {"B300", "b300", ""},
    {"GB200", "gb200", ""},
    {"GB300", "gb300", ""},
    {"RTX-PRO-6000", "rtx-pro-6000", ""},
    {"AMD-Instinct-MI210", "mi210", ""},
    {"AMD-Instinct-MI300X-OAM", "mi300x", ""},
    {"AMD-Instinct-MI325X-OAM", "mi325x", ""},
    {"AMD-Instinct-MI350X-OAM", "mi350x", ""},
    {"AMD-Instinct-MI355X-OAM", "mi355x", ""},
};

/// Pods that are alike, and give Ray their cards.
struct RayGroup {
  std::string name;
  ContainerSpec container;
  std::int64_t most_pods = 1;
};

/// The models of one application. None for one that runs other code.
std::vector<Yaml> llm_configs_of(const Yaml& application) {
  const std::string& builder = application["import_path"].text();
  const Yaml& arguments = application["args"];
  if (has_word("ray.serve.llm:build_pd_openai_app ray.serve.llm.build_pd_openai_app", builder)) {
    if (arguments["prefill_config"].is_null() || arguments["decode_config"].is_null()) return {};
    return {arguments["decode_config"], arguments["prefill_config"]};
  }
  if (!has_word("ray.serve.llm:build_openai_app ray.serve.llm.build_openai_app", builder)) {
    return {};
  }
  const std::span<const Yaml> configs = arguments["llm_configs"].items();
  return {configs.begin(), configs.end()};
}

/// Whether each worker gets whole cards, on as few pods as hold them.
bool packs_whole_cards(const Yaml& placement) {
  if (contains(placement["strategy"].text(), "SPREAD")) return false;
  std::vector<Yaml> bundles(placement["bundles"].items().begin(),
                            placement["bundles"].items().end());
  bundles.push_back(placement["bundle_per_worker"]);
  std::erase_if(bundles, [](const Yaml& bundle) { return bundle["GPU"].is_null(); });
  return !bundles.empty() && std::ranges::all_of(bundles, [](const Yaml& bundle) {
    return to_real(bundle["GPU"].text()) >= 1;
  });
}

/// A setting with which the model is not one vLLM on cards of its own. Null where there is none.
Yaml::Member unfollowed_setting(const Yaml& config) {
  for (const Yaml::Member& member : config.members()) {
    const Yaml& value = member.value;
    const bool differs = has_word("server_cls resources_per_bundle", member.key) ||
                         (member.key == "llm_engine" && value.text() != "vLLM") ||
                         (member.key == "accelerator_config" && value["kind"].text() != "gpu") ||
                         (member.key == "placement_group_config" && !packs_whole_cards(value));
    if (differs && !value.is_null()) return member;
  }
  const Yaml& copies = config["engine_kwargs"]["data_parallel_size"];
  return {"data_parallel_size", copies.text() == "1" ? Yaml() : copies};
}

class RayServiceReader {
 public:
  explicit RayServiceReader(const Manifest& manifest)
      : manifest_(manifest), written_(manifest.object.body["spec"]["serveConfigV2"]) {
    const std::string& text = written_.text();
    manifest.budget.spend(text.size(), place_of(written_));
    for (std::size_t start = 0; start < text.size();) {
      const std::size_t end = std::min(text.find('\n', start), text.size());
      // A line's indentation counts to the line before it, so its last byte is asked for.
      lines_.push_back(written_.line_at(end > start ? end - 1 : start));
      start = end + 1;
    }
  }

  std::optional<Found> found() && {
    const std::vector<Yaml> documents =
        read_yaml(written_.text(), "", where(place_of(written_)) + ": serveConfigV2",
                  RepeatedKeys::LastCounts);
    if (documents.empty()) return std::nullopt;
    const std::span<const Yaml> applications = documents.front()["applications"].items();
    if (std::ranges::all_of(applications, &std::vector<Yaml>::empty, llm_configs_of)) {
      return std::nullopt;
    }
    const Yaml& cluster = manifest_.object.body["spec"]["rayClusterConfig"];
    add_group(cluster["headGroupSpec"], 1);
    for (const Yaml& group : list_under(cluster, "workerGroupSpecs").items()) {
      add_group(group, to_integer(group["maxReplicas"].text())
                           .value_or(std::numeric_limits<std::int32_t>::max()));
    }
    for (const Yaml& application : applications) {
      const std::vector<Yaml> configs = llm_configs_of(application);
      for (const Yaml& config : configs) add_model(config, application);
      if (!configs.empty()) continue;
      report(application["name"].text(), application,
             say("This application runs code that the file does not show, and may load a model."));
    }
    return std::move(found_);
  }

 private:
  /// Where a value of the inner document is in the file.
  Place at(const Yaml& inner) const {
    const bool is_there = inner.line() > 0 && inner.line() <= std::ssize(lines_);
    return {written_.file(), is_there ? lines_[inner.line() - 1] : written_.line()};
  }

  std::string name_with(const std::string& part) const {
    const std::string& own = manifest_.object.name();
    return own.empty() || part.empty() ? own + part : fmt::format("{}/{}", own, part);
  }

  void report(const std::string& name, const Yaml& inner, std::string why) {
    add_found(unread_server(name_with(name), {at(inner), std::move(why)}, manifest_), found_);
  }

  /// Ray runs in a pod's first container. The others are read as in any pod.
  void add_group(const Yaml& group, std::int64_t most_pods) {
    const Yaml& pod = group["template"];
    const std::size_t count = list_under(pod["spec"], "containers").items().size();
    if (count == 0 || group["suspend"].boolean() == true) return;
    std::vector<ContainerSpec> containers =
        containers_of({pod["spec"], pod["metadata"]}, manifest_);
    const auto first = containers.end() - static_cast<std::ptrdiff_t>(count);
    ContainerSpec own = std::move(*first);
    containers.erase(first);
    add_found(servers_of_pod(std::move(containers), manifest_.object.name(), manifest_), found_);

    const Yaml& parameters = group["rayStartParams"];
    const Yaml& offered = parameters["num-gpus"];
    if (!own.has_accelerator || offered.text() == "0") return;
    if (offered.is_scalar() && to_integer(offered.text()) != own.resources.cards) {
      own.obstacle = {place_of(offered), unfollowed("num-gpus")};
    }
    // KubeRay mounts a /dev/shm as large as the container's memory, where the pod has none.
    if (own.resources.shared_memory_place == own.place &&
        parameters["plasma-directory"].is_null()) {
      own.resources.shared_memory.reset();
    }
    groups_.push_back({group["groupName"].text(), std::move(own), most_pods});
  }

  static std::string unfollowed(std::string_view setting) {
    return say("kvgauge does not follow what Ray makes of {setting}.", setting);
  }

  /// Leaves the machines that have the type of card, or names them by it. Says whether any is left.
  bool keep_machines_of(const Yaml& type, std::vector<Machine>& machines) const {
    if (!type.is_scalar()) return true;
    const auto* const row = std::ranges::find_if(kRayAccelerators, [&](const RayAccelerator& one) {
      return has_word(one.types, type.text());
    });
    const bool is_listed = row != std::end(kRayAccelerators);
    std::erase_if(machines, [](const Machine& machine) { return machine.card.empty(); });
    if (machines.empty()) {
      for (std::string& card : split(is_listed ? row->cards : "", ' ')) {
        machines.push_back({std::move(card), type.text(), at(type)});
      }
      return true;
    }
    std::erase_if(machines, [&](const Machine& machine) {
      constexpr std::size_t kBytesOfCardLookUp = 4096;
      manifest_.budget.spend(kBytesOfCardLookUp, machine.place);
      const std::vector<std::string> ids = card_ids_called(machine.card);
      return is_listed && !ids.empty() && std::ranges::none_of(ids, [&](const std::string& id) {
               return has_word(row->cards, id) || has_word(row->others, id);
             });
    });
    return !machines.empty();
  }

  void add_model(const Yaml& config, const Yaml& application) {
    const std::string& id = config["model_loading_config"]["model_id"].text();
    if (id.empty()) {
      return report("", config,
                    say("This model's settings are not written here, or have no model_id."));
    }
    if (const Yaml::Member setting = unfollowed_setting(config); !setting.value.is_null()) {
      return report(id, setting.value, unfollowed(setting.key));
    }
    std::int64_t cards = 1;
    for (const char* key : {"tensor_parallel_size", "pipeline_parallel_size"}) {
      constexpr std::int64_t kMostOfOneKind = 1 << 16;
      const Yaml& size = config["engine_kwargs"][key];
      const std::int64_t count = size.is_null() ? 1 : to_integer(size.text()).value_or(0);
      if (count < 1 || count > kMostOfOneKind) {
        return report(id, size, say("The number of its cards is not a number."));
      }
      cards *= count;
    }

    std::vector<RayGroup> able;
    bool is_any_unnamed = false;
    for (RayGroup group : groups_) {
      Resources& resources = group.container.resources;
      constexpr std::size_t kBytesOfGroup = 1024;
      manifest_.budget.spend(kBytesOfGroup + group.container.variables.size() * sizeof(TextRun),
                             at(config));
      const bool is_unnamed =
          std::ranges::all_of(resources.machines, &std::string::empty, &Machine::card);
      if (!keep_machines_of(config["accelerator_type"], resources.machines)) continue;
      if (resources.cards > 0 && (cards - 1) / *resources.cards >= group.most_pods) continue;
      is_any_unnamed = is_any_unnamed || is_unnamed;
      able.push_back(std::move(group));
    }
    if (able.empty()) {
      return report(id, config,
                    say("It needs {cards}, and no group of the cluster's pods has that many of its "
                        "kind.",
                        counted(cards, "card")));
    }
    if (able.size() > 1 && is_any_unnamed && config["accelerator_type"].is_scalar()) {
      return report(id, config["accelerator_type"],
                    say("Ray places it on the cluster's workers, and the file does not show on "
                        "which."));
    }
    for (RayGroup& group : able) {
      ContainerSpec& server = group.container;
      server.name = name_with(able.size() > 1 ? fmt::format("{}/{}", id, group.name) : id);
      server.place = at(config);
      take_cards(cards, server);
      write_command(config, server);
      for (const Yaml* owner : {&application, &config})
        add_variables((*owner)["runtime_env"], server);
      name_release(config, application, server);
      add_found(read_container(std::move(server), manifest_.file, manifest_.context), found_);
    }
  }

  /// A part of one pod's cards, or all those of several pods.
  static void take_cards(std::int64_t cards, ContainerSpec& server) {
    Resources& own = server.resources;
    const std::int64_t in_pod = std::max<std::int64_t>(own.cards.value_or(cards), 1);
    if (cards < in_pod) own.cards_place = {};  // No line holds this count.
    own.cards = std::min(cards, in_pod);
    own.nodes = cards / *own.cards;
    if (cards % *own.cards == 0 || server.obstacle) return;
    server.obstacle = {server.place, say("Its pods have different numbers of cards, and kvgauge "
                                         "sizes only nodes that are alike.")};
  }

  /// A whole value `${NAME}` is left for `envsubst`.
  PlacedText word_at(const std::string& text, const Place& place, ContainerSpec& server) const {
    static const RE2 kLeftOpen(R"(\$\{?([A-Za-z_]\w*)\}?)", RE2::Latin1);
    manifest_.budget.spend(text.size() + sizeof(TextRun), place);
    std::string name;
    if (!RE2::FullMatch(text, kLeftOpen, &name)) return text_at(text, place);
    server.unknowns.push_back({name, place, say("The file does not set it.")});
    return {{name, place, TextRun::Kind::Reference}};
  }

  /// Ray passes `engine_kwargs` to the class that `vllm serve` fills from flags of the same names.
  void write_command(const Yaml& config, ContainerSpec& server) const {
    const Yaml& loading = config["model_loading_config"];
    Yaml model = loading["model_source"].is_null() ? loading["model_id"] : loading["model_source"];
    if (model["bucket_uri"].is_scalar()) model = Yaml(model["bucket_uri"]);
    server.entry = {text_at("vllm", server.place), text_at("serve", server.place)};
    server.arguments = {word_at(model.text(), at(model), server),
                        text_at("--distributed-executor-backend=ray", server.place)};
    const Yaml& settings = config["engine_kwargs"];
    for (const Yaml::Member& member : settings.members()) {
      const Place place = at(member.value);
      for (launch::ConfigEntry& entry :
           launch::config_entries(settings.with_members({member}), where(place))) {
        if (!entry.on) entry.flag.insert(2, "no-");
        // Not every switch has a negative flag, and only one that bears on memory can matter.
        if (!entry.on && !bears_on_memory(entry.flag)) continue;
        server.arguments.push_back(word_at(entry.flag, place, server));
        for (const std::string& value : entry.values) {
          server.arguments.push_back(word_at(value, place, server));
        }
      }
    }
    server.remarks.push_back(
        {server.place, say("Its engine_kwargs are shown as vLLM's flags. Ray's own processes and "
                           "object store are not counted in the host's memory.")});
  }

  bool bears_on_memory(const std::string& flag) const {
    return std::ranges::any_of(manifest_.context.servers, [&](const launch::Server& engine) {
      return engine.recognises({.words = {"vllm", "serve"}}) && engine.use_of_flag &&
             engine.use_of_flag(flag) == launch::FlagUse::Memory;
    });
  }

  void add_variables(const Yaml& environment, ContainerSpec& server) const {
    for (const Yaml::Member& member : environment["env_vars"].members()) {
      manifest_.budget.spend(member.key.size() + server.variables.size(), server.place);
      std::erase_if(server.variables,
                    [&](const ContainerSpec::Variable& given) { return given.name == member.key; });
      server.variables.push_back(
          {member.key, word_at(member.value.text(), at(member.value), server)});
    }
  }

  /// Puts vLLM's image of that release in place of Ray's.
  static void name_release(const Yaml& config, const Yaml& application, ContainerSpec& server) {
    static const RE2 kRayImage(R"((?:.*/)?ray-llm:2\.(\d{1,4})\..*)", RE2::Latin1);
    const auto installs = [](const Yaml& owner) {
      return std::ranges::any_of(owner["runtime_env"].members(), [](const Yaml::Member& member) {
        return has_word("pip uv conda image_uri container", member.key);
      });
    };
    int release = 0;
    const bool is_named = !installs(config) && !installs(application) &&
                          RE2::FullMatch(plain_text(server.image), kRayImage, &release);
    const Place place = word_of(server.image).place;
    if (is_named && release < kReleaseInRay[0].first && !server.obstacle) {
      server.obstacle = {place, say("Before 2.49, Ray starts vLLM with other defaults than vLLM's "
                                    "own server has, and kvgauge does not know them.")};
    }
    const auto* const row =
        std::ranges::find(kReleaseInRay, release, &std::pair<int, std::string_view>::first);
    if (!is_named || row == std::end(kReleaseInRay)) {
      server.image = text_at("vllm/vllm-openai", server.place);
      server.remarks.push_back({place, say("The image does not say which release of the engine it "
                                           "holds. Name that with --engine.")});
      return;
    }
    server.image = text_at(fmt::format("vllm/vllm-openai:v{}", row->second), place);
    server.remarks.push_back(
        {place, say("Ray 2.{number} is built for vLLM {engine_release}.", release, row->second)});
  }

  const Manifest& manifest_;
  const Yaml& written_;     ///< The inner document, as a text.
  std::vector<int> lines_;  ///< The file's line for each of its own.
  std::vector<RayGroup> groups_;
  Found found_;
};

}  // namespace

std::optional<Found> read_ray_service(const Manifest& manifest) {
  if (manifest.object.kind != "RayService") return std::nullopt;
  return RayServiceReader(manifest).found();
}

}  // namespace kvgauge::deployment
