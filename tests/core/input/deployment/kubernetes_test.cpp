#include <fmt/core.h>

#include "base/embedded.h"
#include "input/cards.h"
#include "input/deployment/pod_resources.h"
#include "yaml_input.h"

namespace kvgauge::deployment {
namespace deployment_kubernetes_test {

/// A pod of one container, given as the insides of flow maps.
std::string pod_with(const std::string& container, const std::string& spec = "") {
  return fmt::format(
      "apiVersion: v1\nkind: Pod\nmetadata: {{name: chat}}\nspec: {{{}containers: [{{name: c, "
      "{}}}]}}\n",
      spec.empty() ? "" : spec + ", ", container);
}

constexpr const char* kServingContainer = "image: vllm/vllm-openai:v0.30.0, args: [a/b]";

std::string cards_under(const std::string& spec, const std::string& limits = "nvidia.com/gpu: 1") {
  const std::string container =
      fmt::format("{}, resources: {{limits: {{{}}}}}", kServingContainer, limits);
  std::vector<std::string> cards;
  const FoundServer server = yaml_input(pod_with(container, spec)).only_server();
  cards.reserve(server.resources.machines.size());
  for (const Machine& machine : server.resources.machines) cards.push_back(machine.card);
  return join(cards, " ");
}

TEST(Kubernetes, FindsTheServerAmongSidecarsAndOtherObjects) {
  const FoundServer server = yaml_input(R"(apiVersion: v1
kind: Service
metadata: {name: chat}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly, annotations: {kvgauge/context: 8k, kvgauge/sequences: "2"}}
spec:
  jobTemplate:
    spec:
      template:
        metadata: {annotations: {kvgauge/context: 4k}}
        spec:
          containers:
            - {name: proxy, image: nginx}
            - name: server
              image: mirror.example/vllm/vllm-openai:v0.30.0@sha256:00
              args:
                - a/b
                - --max-model-len=$(LENGTH)
              env:
                - {name: LENGTH, value: "4096"}
              resources: {limits: {nvidia.com/gpu: 2, memory: 1.5Gi}}
)")
                                 .only_server();
  EXPECT_EQ(server.name, "nightly");
  EXPECT_EQ(engine_line(server), "vllm serve a/b --max-model-len=4096");
  EXPECT_EQ(place_of_word(server, "--max-model-len=4096"), "a.yaml:22");
  EXPECT_EQ(server.resources.cards, 2);
  EXPECT_EQ(server.resources.memory_limit, kMiB * 1536);
  EXPECT_EQ(server.resources.shared_memory, kMiB * 64);
  ASSERT_EQ(server.annotations.size(), 2U);
  EXPECT_EQ(server.annotations[1].value, "4k");
}

TEST(Kubernetes, ReadsATypedListInJson) {
  const FoundServer server = yaml_input(R"({"apiVersion": "v1", "kind": "PodList", "items": [
      {"metadata": {"name": "x"}, "spec": {"containers": [{"image": "ollama/ollama"}]}}]})")
                                 .only_server();
  EXPECT_EQ(engine_line(server), "ollama serve");
}

TEST(Kubernetes, ACommandReplacesTheEntryPoint) {
  EXPECT_EQ(engine_line(yaml_input(pod_with("image: vllm/vllm-openai, command: [python3, -m, "
                                            "sglang.launch_server], args: [--model-path, a/b]"))
                            .only_server()),
            "python3 -m sglang.launch_server --model-path a/b");
  EXPECT_TRUE(yaml_input(pod_with("image: vllm/vllm-openai, command: [sleep, '9']"))
                  .found()
                  .servers.empty());
}

TEST(Kubernetes, ExpandsOnlyEarlierVariablesAndKeepsAnEscapedDollar) {
  const FoundServer server =
      yaml_input(
          pod_with("image: vllm/vllm-openai, args: ['$(B)', '$$(A)', '$$$(A)'], env: ["
                   "{name: A, value: x}, {name: B, value: '$(A)/$(C)'}, {name: C, value: y}]"))
          .only_server();
  EXPECT_THAT(whole_line(server), ::testing::EndsWith("vllm-openai x/${C} $(A) $x"));
  EXPECT_EQ(server.unknowns.at(0).name, "C");
}

TEST(Kubernetes, TakesConfigMapsFromAnyFileAndNoValueFromASecret) {
  YamlInput input = yaml_input(pod_with(
      "image: vllm/vllm-openai, args: ['$(P_MODEL)', --max-model-len, '$(N)', --api-key, '$(KEY)', "
      "--config, /etc/v/c.yaml], envFrom: [{prefix: P_, configMapRef: {name: m}}, {secretRef: "
      "{name: s}}], env: [{name: N, valueFrom: {configMapKeyRef: {name: m, key: length}}}], "
      "volumeMounts: [{name: v, mountPath: /etc/v}]",
      "volumes: [{name: v, configMap: {name: m, items: [{key: file, path: c.yaml}]}}]"));
  input.given.push_back({"b.yaml", R"(kind: ConfigMap
metadata: {name: m}
data:
  MODEL: a/b
  length: "512"
  file: "dtype: half"
---
{kind: Secret, metadata: {name: s}, stringData: {KEY: hunter2}})"});
  const FoundServer server = input.only_server();
  EXPECT_THAT(whole_line(server), HasSubstr("a/b --max-model-len 512 --api-key ${KEY}"));
  EXPECT_THAT(whole_line(server), ::testing::Not(HasSubstr("hunter2")));
  EXPECT_EQ(place_of_word(server, "512"), "b.yaml:5");
  ASSERT_EQ(server.files.size(), 1U);
  EXPECT_EQ(server.files[0].path, "/etc/v/c.yaml");

  input.given.push_back({"c.yaml", input.given.back().text});
  EXPECT_THAT(input.only_server().unknowns.at(0).why,
              HasSubstr("missing from the input or is there twice"));
}

TEST(Kubernetes, FollowsADownloadThroughTheVolumeThatContainersShare) {
  const FoundServer server =
      yaml_input(pod_with("image: vllm/vllm-openai, args: [/m/q], volumeMounts: [{name: v, "
                          "mountPath: /m}]",
                          "initContainers: [{image: python, command: [sh, -c, 'pip install x && hf "
                          "download $ID --local-dir /data/q'], env: [{name: ID, value: a/b}], "
                          "volumeMounts: [{name: v, mountPath: /data/}]}]"))
          .only_server();
  ASSERT_EQ(server.models.size(), 1U);
  EXPECT_EQ(server.models[0].model, "a/b");
  EXPECT_EQ(server.models[0].path, "/m/q");
}

TEST(Kubernetes, ReportsWhatMayBeAServerAndCannotBeRead) {
  const auto obstacle = [](const std::string& container) {
    return obstacle_of(yaml_input(pod_with(container)).only_server());
  };
  const std::string card = ", resources: {limits: {nvidia.com/gpu: 1}}";
  EXPECT_THAT(obstacle("image: nvcr.io/nim/meta/llama:1"), HasSubstr("NVIDIA NIM"));
  EXPECT_THAT(obstacle("image: vllm/vllm-openai, args: [--model a/b]"), HasSubstr("one argument"));
  EXPECT_THAT(obstacle("image: ours/app" + card), HasSubstr("may run a model"));
  EXPECT_THAT(obstacle("image: '${IMAGE}', args: [--model, a/b]" + card), HasSubstr("IMAGE"));
  EXPECT_THAT(obstacle("args: [--max-model-len, '8']" + card), HasSubstr("kustomize build"));
  EXPECT_THAT(obstacle("image: ollama/ollama, resources: {limits: {nvidia.com/gpu.shared: 1}}"),
              HasSubstr("shares its card"));
  EXPECT_THAT(obstacle("image: ollama/ollama, resources: {limits: {google.com/tpu: 4}}"),
              HasSubstr("google.com/tpu"));
  EXPECT_THAT(obstacle_of(yaml_input("apiVersion: kubeai.org/v1\nkind: Model").only_server()),
              HasSubstr("operator"));
  EXPECT_TRUE(yaml_input(pod_with("image: nvidia/dcgm-exporter" + card)).found().servers.empty());
  EXPECT_TRUE(yaml_input("kind: Pod\nmetadata: {annotations: {kvgauge/skip: 'true'}}\n"
                         "spec: {containers: [{image: tritonserver}]}")
                  .found()
                  .servers.empty());
}

TEST(Kubernetes, SaysThatItGuessedAVendorsEntryPoint) {
  const FoundServer server =
      yaml_input(pod_with("image: vendor.example/vllm-cuda:3.2.0, args: [--model, a/b]"))
          .only_server();
  EXPECT_EQ(engine_line(server), "vllm serve --model a/b");
  EXPECT_EQ(release_of(command_from(texts_of(server.words))), "");
  EXPECT_THAT(server.remarks.at(0).text, HasSubstr("entry point"));
}

TEST(Kubernetes, NamesCardsByAnyLabel) {
  EXPECT_EQ(cards_under("nodeSelector: {cloud.google.com/gke-accelerator: nvidia-tesla-a100}"),
            "a100-40gb");
  EXPECT_EQ(cards_under("nodeSelector: {karpenter.k8s.aws/instance-family: g6}"), "l4");
  EXPECT_EQ(cards_under("nodeSelector: {karpenter.k8s.aws/instance-gpu-name: a100}"),
            "a100-40gb a100-80gb");
  EXPECT_EQ(
      cards_under("nodeSelector: {node.kubernetes.io/instance-type: standard_nc40ads_h100_v5}"),
      "h100-nvl");
  EXPECT_EQ(cards_under("nodeSelector: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}",
                        "nvidia.com/mig-1g.10gb: 1"),
            "a100-80gb-1g.10gb");
  EXPECT_EQ(cards_under("", "nvidia.com/mig-3g.40gb: 1"), "h100-3g.40gb a100-80gb-3g.40gb");
}

TEST(Kubernetes, TermsOfAnAffinityAreAlternatives) {
  const auto under = [](const std::string& terms) {
    return cards_under(
        "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
        "{nodeSelectorTerms: [" +
        terms + "]}}}");
  };
  const std::string types =
      "{matchExpressions: [{key: node.kubernetes.io/instance-type, operator: In, values: "
      "[g5.xlarge, p5.48xlarge]}]}";
  EXPECT_EQ(under(types), "a10g h100");
  EXPECT_EQ(under(types + ", {matchExpressions: [{key: pool, operator: Exists}]}"), "");
}

TEST(Kubernetes, NotInBarsMachinesByAnyLabel) {
  const auto affinity = [](const std::string& wanted, const std::string& barred) {
    return fmt::format(
        "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: "
        "{{nodeSelectorTerms: [{{matchExpressions: [{{operator: In, {}}}, "
        "{{operator: NotIn, {}}}]}}]}}}}}}",
        wanted, barred);
  };
  const std::string types = "key: node.kubernetes.io/instance-type, values: [g5.xlarge, g6.xlarge]";
  const std::string product = "key: nvidia.com/gpu.product, values: ";
  EXPECT_EQ(cards_under(affinity(types, "key: karpenter.k8s.aws/instance-family, values: [g5]")),
            "l4");
  EXPECT_EQ(cards_under(affinity(types, product + "[NVIDIA-L4]")), "a10g");
  EXPECT_EQ(cards_under(affinity(product + "[Tesla-T4, NVIDIA-L4]", product + "[Tesla-T4]")),
            "NVIDIA-L4");
  EXPECT_EQ(cards_under(affinity("key: karpenter.k8s.aws/instance-gpu-name, values: [a100]",
                                 "key: node.kubernetes.io/instance-type, values: [p4d.24xlarge]")),
            "a100-80gb");
  EXPECT_EQ(cards_under(affinity("key: pool, values: [a]", product + "[Tesla-T4]")), "");
  EXPECT_THAT(
      obstacle_of(yaml_input(pod_with(kServingContainer, affinity(types, types))).only_server()),
      HasSubstr("never scheduled"));
}

TEST(Kubernetes, SharedMemoryIsThatOfTheVolume) {
  const auto shared = [](const std::string& volume) {
    return yaml_input(pod_with(fmt::format("{}, volumeMounts: [{{name: s, mountPath: /dev/shm}}]",
                                           kServingContainer),
                               "volumes: [{name: s, emptyDir: " + volume + "}]"))
        .only_server()
        .resources.shared_memory;
  };
  EXPECT_EQ(shared("{medium: Memory, sizeLimit: 2G}"), Bytes{2'000'000'000});
  EXPECT_EQ(shared("{medium: Memory}"), std::nullopt);
}

TEST(Kubernetes, QuantitiesFollowItsOwnGrammar) {
  EXPECT_EQ(kubernetes_quantity("129e6"), Bytes{129'000'000});
  EXPECT_EQ(kubernetes_quantity("400m"), Bytes{1});
  EXPECT_EQ(kubernetes_quantity("1Ti"), kGiB * 1024);
  EXPECT_EQ(kubernetes_quantity("16GB"), std::nullopt);
}

TEST(Kubernetes, ALeaderAndItsWorkersAreOneServer) {
  const auto group = [](int cards_of_worker) {
    return yaml_input(fmt::format(R"(kind: LeaderWorkerSet
metadata: {{name: big}}
spec:
  replicas: 5
  leaderWorkerTemplate:
    size: 2
    leaderTemplate:
      spec:
        containers:
          - image: vllm/vllm-openai
            args: [a/b, -pp, $(LWS_GROUP_SIZE)]
            resources: {{limits: {{nvidia.com/gpu: 8, memory: 900Gi}}}}
    workerTemplate:
      spec:
        containers:
          - image: vllm/vllm-openai
            args: [a/b, --headless]
            resources: {{limits: {{nvidia.com/gpu: {}, memory: 500Gi}}}})",
                                  cards_of_worker))
        .only_server();
  };
  const FoundServer server = group(8);
  EXPECT_EQ(engine_line(server), "vllm serve a/b -pp 2");
  EXPECT_EQ(server.resources.nodes, 2);
  EXPECT_EQ(server.resources.cards, 8);
  EXPECT_EQ(server.resources.memory_limit, kGiB * 500);
  EXPECT_THAT(obstacle_of(group(4)), HasSubstr("different numbers of cards"));
}

TEST(Kubernetes, APodOfASetSpansTheNodesThatItsCommandNames) {
  EXPECT_EQ(yaml_input(pod_with("image: vllm/vllm-openai, args: [a/b, --nnodes, '2']"))
                .only_server()
                .resources.nodes,
            2);
}

TEST(Kubernetes, OnlyASecretThatIsNamedForCredentialsIsTakenToHoldNoSettings) {
  const auto unknowns = [](const std::string& name) {
    return yaml_input(
               pod_with("image: ollama/ollama, envFrom: [{secretRef: {name: " + name + "}}]"))
        .only_server()
        .unknowns.size();
  };
  EXPECT_EQ(unknowns("hf-secret"), 0U);
  EXPECT_EQ(unknowns("settings"), 1U);
}

TEST(Kubernetes, AWordOfAFoldedScriptKeepsItsLine) {
  const FoundServer server = yaml_input(R"(kind: Pod
spec:
  containers:
    - image: vllm/vllm-openai
      command: [bash, -c]
      env: [{name: N, value: "77"}]
      args:
        - >
          vllm serve a/b
          --seed 1
          --max-model-len $(N))")
                                 .only_server();
  EXPECT_EQ(place_of_word(server, "--seed"), "a.yaml:10");
  EXPECT_EQ(place_of_word(server, "77"), "a.yaml:6");
}

TEST(Kubernetes, SomeVendorsTagsHoldTheEnginesRelease) {
  const FoundServer server =
      yaml_input(pod_with("image: 'public.ecr.aws/deep-learning-containers/vllm:0.11.0-gpu', args: "
                          "[--model, a/b]"))
          .only_server();
  EXPECT_EQ(server.annotations.at(0).value, "vllm@0.11.0");
}

TEST(Kubernetes, AValueInDoubleBracesIsUnknown) {
  const FoundServer server = yaml_input(
                                 "kind: Pod\nspec:\n  containers:\n  - image: vllm/vllm-openai\n   "
                                 " args:\n    - {{ MODEL }}\n")
                                 .only_server();
  EXPECT_EQ(server.unknowns.at(0).name, "MODEL");
}

TEST(Machines, EveryCardOfTheTableIsKnown) {
  const std::vector<Card> cards = built_in_cards();
  for (const std::string& line : split(embedded_file("machines.tsv"), '\n')) {
    if (line.empty() || line.starts_with('#')) continue;
    const std::string card = split(line, '\t').at(2);
    EXPECT_TRUE(card.empty() || std::ranges::count(cards, card, &Card::id) == 1) << line;
  }
}

std::string service_with(const std::string& predictor) {
  return "apiVersion: serving.kserve.io/v1beta1\nkind: InferenceService\nmetadata: {name: s}\n"
         "spec: {predictor: {" +
         predictor + "}}\n";
}

TEST(KServe, TheHuggingFaceRuntimeIsVllmBehindOtherFlags) {
  const FoundServer server =
      yaml_input(service_with("model: {modelFormat: {name: huggingface}, runtimeVersion: "
                              "v0.16.0-gpu, args: [--model_name, s, --model_id=a/b, --max_length, "
                              "'99', --dtype=half], resources: {limits: {nvidia.com/gpu: 1}}}"))
          .only_server();
  EXPECT_EQ(engine_line(server), "vllm serve a/b --max-model-len 99 --dtype=half");
  EXPECT_EQ(release_of(command_from(texts_of(server.words))), "0.9.2");
  EXPECT_EQ(server.resources.shared_memory, std::nullopt);
}

TEST(KServe, AModelAddsToItsRuntime) {
  YamlInput input = yaml_input(
      service_with("model: {modelFormat: {name: vLLM}, runtime: ours, storageUri: 'hf://a/b:v2', "
                   "args: [--enforce-eager], resources: {limits: {nvidia.com/gpu: 2}}}"));
  EXPECT_THAT(obstacle_of(input.only_server()), HasSubstr("ServingRuntime"));
  input.given.push_back({"runtime.yaml", R"(apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata: {name: ours}
spec:
  containers:
    - name: kserve-container
      image: vllm/vllm-openai:v0.30.0
      args: [--model=/mnt/models]
      resources: {limits: {nvidia.com/gpu: 1, memory: 8Gi}})"});
  const FoundServer server = input.only_server();
  EXPECT_EQ(engine_line(server), "vllm serve --model=/mnt/models --enforce-eager");
  EXPECT_EQ(server.models.at(0).model, "a/b@v2");
  EXPECT_EQ(server.resources.cards, 2);
  EXPECT_EQ(where(server.resources.memory_place), "runtime.yaml:9");
}

TEST(KServe, WorkersGiveTheCardsThatTheParallelismNeeds) {
  const FoundServer server =
      yaml_input(
          service_with("model: {modelFormat: {name: huggingface}, storageUri: 'hf://a/b'}, "
                       "workerSpec: {tensorParallelSize: 2, pipelineParallelSize: 2, "
                       "containers: [{name: w, resources: {requests: {nvidia.com/gpu: 2}}}]}"))
          .only_server();
  EXPECT_EQ(engine_line(server),
            "vllm serve /mnt/models --tensor-parallel-size=2 --pipeline-parallel-size=2");
  EXPECT_EQ(server.resources.nodes, 2);
  EXPECT_EQ(server.resources.cards, 2);
  EXPECT_EQ(obstacle_of(server), "");
}

TEST(KServe, APredictorWithoutALimitGetsTheClustersDefault) {
  const auto usual = [](const std::string& predictor) {
    return yaml_input(service_with(predictor)).only_server().resources.usual_memory_limit;
  };
  EXPECT_EQ(usual("model: {modelFormat: {name: vLLM}}"), kGiB * 2);
  EXPECT_EQ(usual("model: {modelFormat: {name: huggingface}}, workerSpec: {}"), kGiB * 12);
  EXPECT_EQ(usual("containers: [{image: vllm/vllm-openai, args: [a/b]}]"), kGiB * 2);
  EXPECT_EQ(usual("model: {modelFormat: {name: vLLM}, resources: {limits: {memory: 1Gi}}}"),
            std::nullopt);
}

TEST(KServe, OtherKindsOfModelAreNoServers) {
  EXPECT_TRUE(
      yaml_input(service_with("model: {modelFormat: {name: sklearn}}")).found().servers.empty());
}

TEST(KServe, AnLlmServiceHasADecoderAndAPrefiller) {
  const Found found = yaml_input(R"(apiVersion: serving.kserve.io/v1alpha1
kind: LLMInferenceService
metadata: {name: s}
spec:
  model: {uri: "hf://a/b"}
  parallelism: {tensor: 2}
  template:
    containers:
      - name: main
        env: [{name: VLLM_ADDITIONAL_ARGS, value: "--max-model-len 99"}]
        args: [--dtype half]
  prefill: {replicas: 2})")
                          .found();
  ASSERT_EQ(found.servers.size(), 2U);
  EXPECT_EQ(engine_line(found.servers[0]),
            "vllm serve /mnt/models --tensor-parallel-size=2 --max-model-len 99 --dtype half");
  EXPECT_EQ(found.servers[1].name, "s-prefill");
  EXPECT_EQ(found.servers[1].models.at(0).model, "a/b");
}

/// A group of at most two pods.
std::string ray_group(const std::string& name, int cards, const std::string& product = "") {
  return fmt::format(
      "{{groupName: {}, maxReplicas: 2, template: {{spec: {{nodeSelector: {{{}{}}}, containers: "
      "[{{image: 'rayproject/ray-llm:2.58.0-py312', resources: {{limits: {{nvidia.com/gpu: {}}}}}"
      "}}]}}}}}}",
      name, product.empty() ? "" : "nvidia.com/gpu.product: ", product, cards);
}

/// One model, whose further settings are on line 10.
Found ray_service(const std::string& settings, const std::string& groups) {
  return yaml_input(fmt::format(R"(kind: RayService
metadata: {{name: s}}
spec:
  serveConfigV2: |
    applications:
    - import_path: ray.serve.llm:build_openai_app
      args:
        llm_configs:
        - {{model_loading_config: {{model_id: m, model_source: a/b}},
           {}}}
  rayClusterConfig: {{workerGroupSpecs: [{}]}})",
                                settings, groups))
      .found();
}

TEST(RayService, AModelIsAVllmServerOnTheCardsThatItsParallelismTakes) {
  const Found found = ray_service(
      "accelerator_type: A100, engine_kwargs: {tensor_parallel_size: 2, max_model_len: 99, "
      "enable_prefix_caching: false, trust_remote_code: false, limit_mm_per_prompt: {image: 1}}",
      ray_group("g", 8));
  ASSERT_EQ(found.servers.size(), 1U);
  const FoundServer& server = found.servers[0];
  EXPECT_EQ(server.name, "s/m");
  EXPECT_THAT(
      engine_line(server),
      ::testing::StartsWith(
          "vllm serve a/b --distributed-executor-backend=ray --tensor-parallel-size 2 "
          "--max-model-len 99 --no-enable-prefix-caching --limit-mm-per-prompt {\"image\""));
  EXPECT_EQ(place_of_word(server, "99"), "a.yaml:10");
  EXPECT_EQ(release_of(command_from(texts_of(server.words))), "0.26.0");
  EXPECT_EQ(server.resources.cards, 2);
  EXPECT_EQ(server.resources.machines.size(), 2U);  // Of 40 GB and of 80.
  EXPECT_EQ(server.resources.shared_memory, std::nullopt);
}

TEST(RayService, AModelLandsOnEachGroupThatHasItsCards) {
  const std::string groups =
      ray_group("small", 1, "NVIDIA-L4") + ", " + ray_group("large", 4, "NVIDIA-H100-80GB-HBM3");
  EXPECT_EQ(ray_service("", groups).servers.at(1).name, "s/m/large");
  for (const char* settings :
       {"accelerator_type: H100", "engine_kwargs: {tensor_parallel_size: 4}"}) {
    const Found found = ray_service(settings, groups);
    ASSERT_EQ(found.servers.size(), 1U);
    EXPECT_EQ(found.servers[0].resources.machines.at(0).card, "NVIDIA-H100-80GB-HBM3");
  }
  const Found spread =
      ray_service("engine_kwargs: {tensor_parallel_size: 4, pipeline_parallel_size: 2}", groups);
  EXPECT_EQ(spread.servers.at(0).resources.nodes, 2);
}

TEST(RayService, ReportsWhatItDoesNotFollow) {
  const auto obstacle = [](const std::string& settings, const std::string& more = "") {
    return obstacle_of(ray_service(settings, ray_group("g", 2, "NVIDIA-L4") + more).servers.at(0));
  };
  EXPECT_EQ(obstacle("placement_group_config: {bundles: [{GPU: 1}]}"), "");
  EXPECT_THAT(obstacle("placement_group_config: {bundles: [{GPU: 0.5}]}"),
              HasSubstr("placement_group_config"));
  EXPECT_THAT(obstacle("server_cls: ours"), HasSubstr("server_cls"));
  EXPECT_THAT(obstacle("accelerator_type: H100"), HasSubstr("no group"));
  EXPECT_THAT(obstacle("engine_kwargs: {tensor_parallel_size: 8}"), HasSubstr("no group"));
  EXPECT_THAT(obstacle("engine_kwargs: {tensor_parallel_size: 3}"), HasSubstr("different numbers"));
  EXPECT_THAT(obstacle("accelerator_type: L4", ", " + ray_group("h", 1)), HasSubstr("on which"));
}

}  // namespace deployment_kubernetes_test
}  // namespace kvgauge::deployment
