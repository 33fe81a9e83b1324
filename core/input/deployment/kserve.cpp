// From the controllers and the default runtimes and configs of https://github.com/kserve/kserve, as
// of its release 0.20.

#include "input/deployment/kserve.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/text.h"
#include "input/deployment/pod_resources.h"
#include "message/message.h"
#include "model/arithmetic.h"
#include "model/word_list.h"

namespace kvgauge::deployment {
namespace {

/// Where the storage initializer puts the model.
constexpr std::string_view kKserveModelFolder = "/mnt/models";
constexpr std::string_view kKserveContainer = "kserve-container";
/// The memory limits of config/runtimes. The first is also that of the ConfigMap
/// inferenceservice-config, for a custom predictor.
constexpr Bytes kKserveMemory = 2 * kGiB;
constexpr Bytes kKserveMultinodeMemory = 12 * kGiB;

Yaml list_of_texts(const Yaml& place, const launch::Words& texts) {
  std::vector<Yaml> items;
  for (const std::string& text : texts) items.push_back(place.with_text(text));
  return place.with_items(std::move(items));
}

/// A pod of one container with a /dev/shm in memory, as KServe's defaults have.
Yaml usual_kserve_pod(const Yaml& place, std::string_view name, const std::string& image,
                      const std::string& shared_memory) {
  const Yaml none = place.with_members({});
  const Yaml volume = none.with("name", place.with_text("dshm"));
  const Yaml mount = volume.with("mountPath", place.with_text("/dev/shm"));
  const Yaml container = none.with("name", place.with_text(std::string(name)))
                             .with("image", place.with_text(image))
                             .with("volumeMounts", place.with_items({mount}));
  const Yaml limit = none.with("sizeLimit", place.with_text(shared_memory));
  return none.with("containers", place.with_items({container}))
      .with("volumes", place.with_items({volume.with("emptyDir", limit)}));
}

void add_flag(ContainerSpec& container, const char* flag, std::int64_t value, const Yaml& place) {
  container.arguments.push_back(text_at(fmt::format("{}={}", flag, value), place_of(place)));
}

/// `hf://ID` or `hf://ID:REVISION` is a model that can be sized.
void add_storage(const Yaml& uri, ContainerSpec& container) {
  constexpr std::string_view kHub = "hf://";
  if (!uri.is_scalar()) return;
  if (!uri.text().starts_with(kHub)) {
    container.remarks.push_back(
        {place_of(uri), say("The model comes from storage that kvgauge does not read. Name it with "
                            "the annotation kvgauge/model.")});
    return;
  }
  std::string id = uri.text().substr(kHub.size());
  std::ranges::replace(id, ':', '@');
  container.models.push_back({id, std::string(kKserveModelFolder), place_of(uri)});
}

class PredictorReader {
 public:
  explicit PredictorReader(const Manifest& manifest)
      : manifest_(manifest),
        predictor_(map_under(manifest.object.body["spec"], "predictor")),
        model_(predictor_["huggingface"].is_map() ? predictor_["huggingface"]
                                                  : map_under(predictor_, "model")),
        format_(predictor_["huggingface"].is_map() ? "huggingface"
                                                   : lower(model_["modelFormat"]["name"].text())) {}

  Found found() && {
    if (predictor_.is_null()) return {};
    const Yaml runtime = model_.is_map() ? runtime_spec() : Yaml();
    Yaml pod = strategically_merged(runtime, predictor_);
    if (model_.is_map()) pod = with_model(pod, runtime);
    if (predictor_["triton"].is_map()) {
      const Yaml triton = predictor_["triton"].with("image", predictor_.with_text("tritonserver"));
      pod = pod.with("containers", pod.with_items({triton}));
    }
    const Yaml workers = strategically_merged(runtime["workerSpec"], predictor_["workerSpec"]);
    Pod first{pod, predictor_};
    if (predictor_["workerSpec"].is_map()) {
      for (const auto& [key, variable] :
           {std::pair("tensorParallelSize", "TENSOR_PARALLEL_SIZE"),
            std::pair("pipelineParallelSize", "PIPELINE_PARALLEL_SIZE")}) {
        first.variables.emplace_back(variable, std::to_string(count_under(workers, key, 1)));
      }
    }
    std::vector<ContainerSpec> containers = containers_of(first, manifest_);
    if (containers.empty()) return {};
    const auto named = std::ranges::find(containers, kKserveContainer, &ContainerSpec::name);
    ContainerSpec& own = named == containers.end() ? containers.front() : *named;
    add_storage(storage_uri(pod), own);
    if (predictor_["workerSpec"].is_map()) spread(workers, own);
    if (model_.is_map() && runtime.is_null()) note_missing_runtime(own);
    // The webhook gives a limit to the first container of a predictor that has no runtime.
    const bool is_custom = !model_.is_map() && &own == containers.data();
    if ((is_usual_ || is_custom) && !own.resources.memory_limit) {
      const bool has_workers = is_usual_ && predictor_["workerSpec"].is_map();
      own.resources.usual_memory_limit = has_workers ? kKserveMultinodeMemory : kKserveMemory;
      own.remarks.push_back(
          {own.place, say("It sets no memory limit, so KServe gives it the cluster's default, "
                          "which is {limit} as KServe is shipped.",
                          readable(*own.resources.usual_memory_limit))});
    }
    return servers_of_pod(std::move(containers), manifest_.object.name(), manifest_);
  }

 private:
  bool is_language_format() const { return has_word("huggingface vllm", format_); }

  Yaml runtime_in_input() const {
    for (const char* kind : {"ServingRuntime", "ClusterServingRuntime"}) {
      if (model_["runtime"].is_scalar()) {
        const Yaml named = manifest_.index.find(kind, model_["runtime"].text(), manifest_.object);
        if (named.is_map()) return named["spec"];
        continue;
      }
      Yaml chosen;
      std::int64_t highest = -1;
      for (const Yaml& runtime : manifest_.index.all(kind, manifest_.object)) {
        const Yaml& spec = runtime["spec"];
        manifest_.budget.spend(spec["supportedModelFormats"].items().size(), place_of(model_));
        if (spec["disabled"].boolean() == true) continue;
        if (spec["workerSpec"].is_map() != predictor_["workerSpec"].is_map()) continue;
        for (const Yaml& format : spec["supportedModelFormats"].items()) {
          const std::int64_t priority = to_integer(format["priority"].text()).value_or(0);
          if (lower(format["name"].text()) != format_ || format["autoSelect"].boolean() != true ||
              priority <= highest) {
            continue;
          }
          chosen = spec;
          highest = priority;
        }
      }
      if (chosen.is_map()) return chosen;
    }
    return {};
  }

  /// Null where it is neither in the input nor one of KServe's own for language models.
  Yaml runtime_spec() {
    if (Yaml given = runtime_in_input(); given.is_map()) return given;
    const std::string& name = model_["runtime"].text();
    const bool is_own = name.empty() || has_word(
                                            "kserve-huggingfaceserver kserve-vllmserver "
                                            "kserve-huggingfaceserver-multinode",
                                            name);
    if (!is_own || !is_language_format()) return {};
    is_usual_ = true;
    const std::string shared_memory = predictor_["workerSpec"].is_map() ? "3Gi" : "0";
    if (format_ == "huggingface") {
      return usual_kserve_pod(model_, kKserveContainer, "kserve/huggingfaceserver", shared_memory);
    }
    const Yaml pod = usual_kserve_pod(model_, kKserveContainer, "vllm/vllm-openai", shared_memory);
    const Yaml arguments = list_of_texts(model_, {fmt::format("--model={}", kKserveModelFolder)});
    return pod.with("containers",
                    model_.with_items({pod["containers"].items()[0].with("args", arguments)}));
  }

  /// The model's fields are those of the runtime's container, whose arguments come first.
  Yaml with_model(const Yaml& pod, const Yaml& runtime) const {
    const std::span<const Yaml> given = runtime["containers"].items();
    const auto named = std::ranges::find(given, kKserveContainer, [](const Yaml& item) {
      return std::string_view(item["name"].text());
    });
    Yaml base = given.empty() ? Yaml() : given.front();
    if (named != given.end()) base = *named;

    std::vector<Yaml> arguments;
    for (const Yaml& item : list_under(base, "args").items()) arguments.push_back(item);
    for (const Yaml& item : list_under(model_, "args").items()) arguments.push_back(item);
    Yaml own = strategically_merged(base, model_)
                   .with("args", model_.with_items(std::move(arguments)))
                   .with("name", model_.with_text(std::string(kKserveContainer)));
    const Yaml& version = model_["runtimeVersion"];
    const std::string image = own["image"].text();
    if (version.is_scalar() && !image.empty() && !contains(image, "@")) {
      const std::string repository = image.substr(0, image.find(':', image.rfind('/') + 1));
      own = own.with("image", version.with_text(fmt::format("{}:{}", repository, version.text())));
    }
    std::vector<Yaml> containers = {own};
    for (const Yaml& other : pod["containers"].items()) {
      if (other["name"].text() != base["name"].text()) containers.push_back(other);
    }
    return pod.with("containers", pod.with_items(std::move(containers)));
  }

  Yaml storage_uri(const Yaml& pod) const {
    if (model_["storageUri"].is_scalar()) return model_["storageUri"];
    for (const Yaml& entry : predictor_["storageUris"].items()) {
      const std::string& path = entry["mountPath"].text();
      if (path.empty() || path == kKserveModelFolder) return entry["uri"];
    }
    for (const Yaml& container : pod["containers"].items()) {
      for (const Yaml& variable : container["env"].items()) {
        if (variable["name"].text() == "STORAGE_URI") return variable["value"];
      }
    }
    return {};
  }

  /// The controller makes as many pods as give the cards that both kinds of parallelism need.
  void spread(const Yaml& workers, ContainerSpec& head) const {
    const std::int64_t tensor = count_under(workers, "tensorParallelSize", 1);
    const std::int64_t pipeline = count_under(workers, "pipelineParallelSize", 1);
    const std::int64_t total = tensor * pipeline;
    if (is_usual_) {
      add_flag(head, "--tensor-parallel-size", tensor, workers);
      add_flag(head, "--pipeline-parallel-size", pipeline, workers);
    }
    std::vector<ContainerSpec> others = containers_of({workers, predictor_}, manifest_);
    if (others.empty()) others.emplace_back();
    ContainerSpec& worker = others.front();
    const std::int64_t on_worker = std::max<std::int64_t>(worker.resources.cards.value_or(0), 1);
    std::int64_t on_head = head.resources.cards.value_or(0);
    if (on_head == 0) on_head = (total - 1) % on_worker + 1;
    head.resources.cards = std::min(on_head, total);
    worker.resources.cards = on_worker;
    head.has_accelerator = worker.has_accelerator = true;

    std::vector<ContainerSpec> first = {head};
    span_nodes(on_head >= total ? 1 : (total + on_worker - 1) / on_worker, others, first);
    head = std::move(first.front());
  }

  void note_missing_runtime(ContainerSpec& container) const {
    if (!container.has_accelerator && !is_language_format()) return;
    // A model that names both its image and its command leaves little to its runtime.
    if (container.entry && !container.image.empty()) return;
    container.has_accelerator = true;
    container.obstacle = {place_of(model_), say("Its ServingRuntime, which holds the command, is "
                                                "not in the input. Give that file too.")};
  }

  const Manifest& manifest_;
  const Yaml& predictor_;
  const Yaml& model_;
  std::string format_;
  bool is_usual_ = false;  ///< The runtime is one of KServe's own.
};

class LlmServiceReader {
 public:
  explicit LlmServiceReader(const Manifest& manifest) : manifest_(manifest) {
    const Yaml& own = map_under(manifest.object.body, "spec");
    for (const Yaml& base : list_under(own, "baseRefs").items()) {
      const Yaml config =
          manifest.index.find("LLMInferenceServiceConfig", base["name"].text(), manifest.object);
      if (config.is_null() && !missing_) {
        missing_ = {place_of(base), say("It builds on the LLMInferenceServiceConfig {name}, which "
                                        "is not in the input. Give that file too.",
                                        printable(base["name"].text()))};
      }
      constexpr std::size_t kBytesOfMerge = 1 << 16;
      manifest.budget.spend(kBytesOfMerge, place_of(base));
      spec_ = strategically_merged(spec_, config["spec"]);
    }
    spec_ = strategically_merged(spec_, own);
  }

  Found found() && {
    Found found = workload(spec_, manifest_.object.name());
    if (spec_["prefill"].is_map()) {
      add_found(workload(spec_["prefill"], manifest_.object.name() + "-prefill"), found);
    }
    return found;
  }

 private:
  std::vector<ContainerSpec> containers(const Yaml& workload, const char* key,
                                        std::int64_t nodes) const {
    const Yaml& place = workload[key].is_map() ? workload[key] : manifest_.object.body;
    const Yaml usual = usual_kserve_pod(place, "main", "ghcr.io/llm-d/llm-d-cuda", "1Gi");
    Pod pod{strategically_merged(usual, map_under(workload, key)), workload};
    if (nodes > 1) {
      pod.variables = {{"LWS_LEADER_ADDRESS", manifest_.object.name()},
                       {"LWS_GROUP_SIZE", std::to_string(nodes)},
                       {"LWS_WORKER_INDEX", "0"}};
    }
    return containers_of(pod, manifest_);
  }

  Found workload(const Yaml& workload, const std::string& name) const {
    const Yaml& parallelism = workload["parallelism"];
    const bool by_data = !parallelism["data"].is_null() || !parallelism["dataLocal"].is_null();
    std::int64_t nodes = 1;
    if (workload["worker"].is_map()) {
      nodes = by_data
                  ? count_under(parallelism, "data", 1) / count_under(parallelism, "dataLocal", 1)
                  : count_under(parallelism, "pipeline", 1);
      nodes = std::max<std::int64_t>(nodes, 1);
    }
    std::vector<ContainerSpec> first = containers(workload, "template", nodes);
    if (nodes > 1) span_nodes(nodes, containers(workload, "worker", nodes), first);
    const auto own = std::ranges::find(first, "main", &ContainerSpec::name);
    if (own == first.end()) return {};
    add_storage(spec_["model"]["uri"], *own);
    if (!own->entry) write_command(workload, by_data, *own);
    if (missing_) own->obstacle = missing_;
    return servers_of_pod(std::move(first), name, manifest_);
  }

  /// The default configs pass on the variable VLLM_ADDITIONAL_ARGS, then the container's arguments.
  void write_command(const Yaml& workload, bool by_data, ContainerSpec& container) const {
    std::vector<PlacedText> given = std::exchange(container.arguments, {});
    container.entry = {text_at("vllm", container.place), text_at("serve", container.place)};
    container.arguments.push_back(text_at(std::string(kKserveModelFolder), container.place));
    const Yaml& parallelism = workload["parallelism"];
    const auto pass = [&](const Yaml& map, const char* key, const char* flag) {
      if (!map[key].is_null()) add_flag(container, flag, count_under(map, key, 1), map[key]);
    };
    pass(parallelism, "tensor", "--tensor-parallel-size");
    if (workload["worker"].is_map() && by_data) {
      pass(parallelism, "data", "--data-parallel-size");
      add_flag(container, "--data-parallel-size-local", count_under(parallelism, "dataLocal", 1),
               parallelism);
      if (const Yaml& expert = parallelism["expert"]; expert.boolean() == true) {
        container.arguments.push_back(text_at("--enable-expert-parallel", place_of(expert)));
      }
    } else if (workload["worker"].is_map()) {
      pass(parallelism, "pipeline", "--pipeline-parallel-size");
    }
    if (const Yaml& lora = spec_["model"]["lora"]; !lora["adapters"].items().empty()) {
      container.arguments.push_back(text_at("--enable-lora", place_of(lora)));
      pass(lora, "maxRank", "--max-lora-rank");
      pass(lora, "maxAdapters", "--max-loras");
    }
    if (const Yaml& host = workload["kvCacheOffloading"]["cpu"]; host.is_scalar()) {
      const std::string config = fmt::format(
          R"(--kv-transfer-config={{"kv_connector":"OffloadingConnector","kv_role":"kv_both",)"
          R"("kv_connector_extra_config":{{"cpu_bytes_to_use":{}}}}})",
          kubernetes_quantity(host.text()).value_or(Bytes{}).count);
      container.arguments.push_back(text_at(config, place_of(host)));
    }
    const auto more = std::ranges::find(container.variables, "VLLM_ADDITIONAL_ARGS",
                                        &ContainerSpec::Variable::name);
    if (more != container.variables.end()) {
      given.insert(given.begin(), std::move(more->value));
      container.variables.erase(more);
    }
    // They all go through `eval`, which splits each of them again.
    for (const PlacedText& text : given) {
      std::vector<PlacedText> words = split_text(text, "\"\\$`").words;
      std::erase_if(words, [](const PlacedText& word) { return plain_text(word) == "\n"; });
      std::ranges::move(words, std::back_inserter(container.arguments));
    }
  }

  const Manifest& manifest_;
  Yaml spec_;
  std::optional<Remark> missing_;
};

}  // namespace

Found read_kserve(const Manifest& manifest) {
  if (manifest.object.kind == "InferenceService") return PredictorReader(manifest).found();
  if (manifest.object.kind == "LLMInferenceService") return LlmServiceReader(manifest).found();
  return {};
}

}  // namespace kvgauge::deployment
