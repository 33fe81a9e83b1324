#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/text.h"
#include "support/expect.h"
#include "support/files.h"
#include "support/program.h"

namespace kvgauge {
namespace cli_check_test {

using ::testing::Not;
using ::testing::StartsWith;

/// A Pod whose flags start on line 11, one to a line.
std::string checked_pod(std::string_view flags, std::string_view card = "NVIDIA-L4",
                        std::string_view limits = "nvidia.com/gpu: 1",
                        std::string_view annotations = "") {
  std::string text =
      fmt::format(R"(apiVersion: v1
kind: Pod
metadata: {{name: chat, annotations: {{{}}}}}
spec:
  nodeSelector: {{{}{}}}
  containers:
    - name: server
      image: vllm/vllm-openai:v0.30.0
      resources: {{limits: {{{}}}}}
      args:
)",
                  annotations, card.empty() ? "" : "nvidia.com/gpu.product: ", card, limits);
  for (const std::string& word : split(flags, ' ')) text += fmt::format("        - '{}'\n", word);
  return text;
}

std::string checked_service(std::string_view name, std::string_view card, std::string_view flags) {
  return fmt::format(R"(  {}:
    image: vllm/vllm-openai:v0.30.0
    deploy: {{resources: {{reservations: {{devices: [{{device_ids: ["{}"], capabilities: [gpu]}}]}}}}}}
    command: {}
)",
                     name, card, flags);
}

constexpr std::string_view kShortChat = "--model=Qwen/Qwen3-8B --max-model-len=8192";
constexpr std::string_view kLongChat =
    "--model=meta-llama/Llama-3.1-8B-Instruct --max-model-len=131072";

class CheckCommand : public ::testing::Test {
 protected:
  cli::Outcome check(std::string_view text, std::string_view options = "") const {
    return run_line(fmt::format("check {} {}", folder_.write("a.yaml", text), options));
  }
  Json checked(std::string_view text, std::string_view options = "") const {
    return Json::parse(check(text, fmt::format("{} --json", options)).output, "output");
  }
  static Json server_in(const Json& result, std::size_t number = 0) {
    return result["servers"].array()->at(number);
  }
  static std::string reason_in(const Json& result, std::size_t number = 0) {
    return server_in(result, number)["reason"].dump();
  }

  /// The text with each edit of a fix made on its line.
  static std::string edited(const std::string& text, const Json& fix) {
    std::vector<std::string> lines = split(text, '\n');
    for (const Json& edit : *fix["edits"].array()) {
      std::string& line = lines.at(edit["line"].integer().value() - 1);
      const std::string* before = edit["before"].string();
      const std::string& after = *edit["after"].string();
      if (before == nullptr) {
        line += " " + after;
      } else {
        line.replace(line.find(*before), before->size(), after);
      }
    }
    return join(lines, "\n");
  }

  ScopedVariable offline_{"KVGAUGE_OFFLINE", "1"};
  ScratchFolder folder_;
};

TEST_F(CheckCommand, GivesTheAnswerOfSizeOnTheCommandWrittenOut) {
  const Json server = server_in(checked(checked_pod(kShortChat)));
  const Json sized = json_from("size --gpu l4 -- " + *server["command"].string());
  for (const auto& [key, value] : *sized.object()) {
    if (key != "schema") {
      EXPECT_EQ(server[key].dump(), value.dump()) << key;
    }
  }
  EXPECT_EQ(server["fits"], Json(true));
}

TEST_F(CheckCommand, NamesTheLineThatAFixChanges) {
  const std::string pod = checked_pod(kLongChat);
  const cli::Outcome outcome = check(pod);
  EXPECT_EQ(outcome.status, cli::kAnsweredNo);
  EXPECT_THAT(outcome.output, StartsWith("DOES NOT FIT"));
  EXPECT_THAT(outcome.output, HasSubstr("a.yaml:12: change --max-model-len=131072 to"));
}

TEST_F(CheckCommand, AddsToAFixTheSharedMemoryThatItNeeds) {
  const Json fixes = server_in(checked(checked_pod(kLongChat), "--engine vllm@0.36"))["file_fixes"];
  const std::string more_cards = fixes.array()->at(fixes.array()->size() - 2).dump();
  EXPECT_THAT(more_cards, HasSubstr("--tensor-parallel-size 2"));
  EXPECT_THAT(more_cards, HasSubstr("the shared memory of 64 MiB"));
}

TEST_F(CheckCommand, JudgesEveryMachineThatAnAffinityAllows) {
  const std::string pod =
      checked_pod("--model=Qwen/Qwen3-14B --max-model-len=8192", "") + R"(  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions:
              - {key: nvidia.com/gpu.product, operator: In, values: [NVIDIA-L40S, NVIDIA-L4]}
)";
  const Json server = server_in(checked(pod));
  EXPECT_EQ(server["fits"], Json(false));
  EXPECT_EQ(server["machines"].array()->at(0)["fits"], Json(true));
  EXPECT_EQ(server["machines"].array()->at(1)["fits"], Json(false));
}

TEST_F(CheckCommand, JudgesTheModelsOfASwapGroupTogetherOnlyIfTheyStayLoaded) {
  const auto config = [](bool swap) {
    return fmt::format(R"(models:
  one: {{cmd: "llama-server -hf unsloth/Qwen3-14B-GGUF:Q4_K_M -c 32768 -ngl 99"}}
  two: {{cmd: "llama-server -hf unsloth/Qwen3-14B-GGUF:Q4_K_M -c 32768 -ngl 99"}}
groups:
  both: {{swap: {}, members: [one, two]}}
)",
                       swap);
  };
  EXPECT_EQ(checked(config(true), "--gpu rtx4090")["fits"], Json(true));
  EXPECT_THAT(reason_in(checked(config(false), "--gpu rtx4090"), 1), HasSubstr("beside one"));
}

TEST_F(CheckCommand, NeverPassesWhatItDidNotJudge) {
  const cli::Outcome no_kind = check(checked_pod(kShortChat, ""));
  EXPECT_EQ(no_kind.status, cli::kCannotTell);
  EXPECT_THAT(no_kind.output, HasSubstr("which kind of card"));
  EXPECT_EQ(check(checked_pod(kShortChat, ""), "--ram 512GiB").status, cli::kCannotTell);
  EXPECT_EQ(check(checked_pod(kShortChat, ""), "--gpu l4").status, cli::kAnswered);

  const cli::Outcome no_server = check("services:\n  web:\n    image: nginx\n");
  EXPECT_EQ(no_server.status, cli::kCannotTell);
  EXPECT_THAT(no_server.output, HasSubstr("No server was found"));
}

TEST_F(CheckCommand, TakesTheCountOfCardsFromTheFileAndTheirKindFromTheOption) {
  const std::string flags = fmt::format("{} --tensor-parallel-size=2", kShortChat);
  const std::string two = checked_pod(flags, "NVIDIA-L4", "nvidia.com/gpu: 2");
  EXPECT_EQ(server_in(checked(two, "--gpu h100"))["gpu"], Json("h100:2"));
  EXPECT_EQ(server_in(checked(two, "--gpu h100:8"))["gpu"], Json("h100:2"));
  EXPECT_THAT(reason_in(checked(two, "--gpu h100:1")), HasSubstr("asks for 2 cards"));
  EXPECT_EQ(server_in(checked(checked_pod(flags)))["starts"], Json(false));
}

TEST_F(CheckCommand, TakesTheCountOfCardsFromTheCommandWhereNothingElseGivesIt) {
  const std::string script = "#!/bin/sh\nvllm serve Qwen/Qwen3-8B -tp 2\n";
  const Json server = server_in(checked(script, "--gpu l40s"));
  EXPECT_EQ(server["gpu"], Json("l40s:2"));
  EXPECT_EQ(server["fits"], Json(true));
  EXPECT_THAT(server["file_warnings"].dump(), HasSubstr("does not say how many cards"));
  EXPECT_EQ(checked(script, "--gpu l40s:1")["fits"], Json(false));
}

TEST_F(CheckCommand, CannotTellWhereAllTheCardsMayBeEnoughAndOneIsNot) {
  const std::string compose = R"(services:
  chat:
    image: ghcr.io/ggml-org/llama.cpp:server-cuda
    command: -hf unsloth/Qwen3-32B-GGUF:Q8_0 -c 8192 -ngl 99
    deploy: {resources: {reservations: {devices: [{count: all, capabilities: [gpu]}]}}}
)";
  const Json result = checked(compose, "--gpu rtx4090");
  EXPECT_TRUE(result["fits"].is_null());
  EXPECT_THAT(reason_in(result), HasSubstr("--gpu rtx4090:2"));
  EXPECT_EQ(server_in(result)["cause"]["line"], Json(5));
  EXPECT_EQ(checked(compose, "--gpu rtx4090:1")["fits"], Json(false));
  EXPECT_EQ(checked(compose, "--gpu l40s")["fits"], Json(true));
}

TEST_F(CheckCommand, WarnsOfKservesDefaultMemoryLimit) {
  const std::string service = R"(apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
spec:
  predictor:
    model:
      modelFormat: {name: vLLM}
      storageUri: hf://Qwen/Qwen3-1.7B
      resources: {limits: {nvidia.com/gpu: 1}}
)";
  EXPECT_THAT(server_in(checked(service, "--gpu l40s"))["file_warnings"].dump(),
              HasSubstr("default limit of 2.00 GiB"));
  EXPECT_EQ(check(service, "--gpu l40s --fail-on-close").status, cli::kAnsweredNo);
}

TEST_F(CheckCommand, PointsAtTheFilesCountOfCardsWhenTheCommandNeedsMore) {
  const Json result = checked(checked_pod(fmt::format("{} --tensor-parallel-size=4", kShortChat)));
  EXPECT_THAT(reason_in(result), HasSubstr("needs 4 cards, and the file asks for 1"));
  EXPECT_EQ(server_in(result)["cause"]["line"], Json(9));
}

TEST_F(CheckCommand, WarnsOfACardsNumberThatTheMachineLacks) {
  const std::string compose = "services:\n" + checked_service("chat", "1", kShortChat);
  EXPECT_THAT(check(compose, "--gpu l40s:1").output, HasSubstr("it names card 1"));
  EXPECT_THAT(check(compose, "--gpu l40s:2").output, Not(HasSubstr("it names card")));
}

TEST_F(CheckCommand, DoesNotPassAScriptThatAlsoStartsAnotherKindOfServer) {
  const auto status = [&](std::string_view line) {
    const std::string script = fmt::format("vllm serve Qwen/Qwen3-8B &\n{}\n", line);
    return run_line(fmt::format("check {} --gpu l40s", folder_.write("a.sh", script))).status;
  };
  EXPECT_EQ(status("text-generation-launcher --model-id org/name"), cli::kCannotTell);
  EXPECT_EQ(status("python3 -m llama_cpp.server --model a.gguf"), cli::kCannotTell);
  EXPECT_EQ(status("/opt/bin/tritonserver --version"), cli::kAnswered);
}

TEST_F(CheckCommand, GivesAShorterLengthTheSpeedThatTheMendedFileGets) {
  const std::string pod =
      checked_pod("--model=meta-llama/Llama-3.1-8B-Instruct --max_model_len=131072");
  const Json fixes = server_in(checked(pod))["file_fixes"];
  const auto shorter = std::ranges::find_if(*fixes.array(), [](const Json& fix) {
    return contains(fix["edits"].dump(), "--max_model_len=131072");
  });
  ASSERT_NE(shorter, fixes.array()->end());
  const cli::Outcome mended = check(edited(pod, *shorter));
  ASSERT_EQ(mended.status, cli::kAnswered) << mended.output;
  const std::size_t start = mended.output.find("about ");
  const std::string speed = mended.output.substr(start, mended.output.find(" (", start) - start);
  EXPECT_THAT(check(pod, "--markdown").output, HasSubstr(speed + ". That is"));
}

TEST_F(CheckCommand, MendsASliceAsADataCentreWould) {
  const auto on_slice = [&](std::string_view flags) {
    return check(checked_pod(flags, "NVIDIA-A100-SXM4-80GB", "nvidia.com/mig-2g.20gb: 1"),
                 "--engine vllm@0.36 --markdown")
        .output;
  };
  const std::string larger = on_slice(kLongChat);
  EXPECT_THAT(larger, HasSubstr("a machine with"));
  EXPECT_THAT(larger, Not(HasSubstr("rtx")));
  EXPECT_THAT(on_slice("--model=Qwen/Qwen3-4B --gpu-memory-utilization=0.5"),
              HasSubstr("as it does by default"));
}

TEST_F(CheckCommand, DoesNotAskForAClustersNameOfACardToBeRewritten) {
  const std::string job = "#!/bin/bash\n#SBATCH --gres=gpu:a100:1\nvllm serve Qwen/Qwen3-8B\n";
  const cli::Outcome outcome = run_line(fmt::format("check {} --json", folder_.write("a.sh", job)));
  EXPECT_EQ(outcome.status, cli::kCannotTell);
  EXPECT_THAT(outcome.output, HasSubstr("a100-40gb. Name the card with --gpu"));
}

TEST_F(CheckCommand, CannotTellOnlyWhereMemoryDependsOnTheUnknown) {
  const ScopedVariable unset_length("LENGTH", std::nullopt);
  const ScopedVariable unset_key("KEY", std::nullopt);
  const auto service = [](std::string_view flags) {
    return "services:\n" + checked_service("chat", "0", fmt::format("Qwen/Qwen3-8B {}", flags));
  };
  const Json unknown = checked(service("--max-model-len ${LENGTH}"), "--gpu l40s");
  EXPECT_TRUE(unknown["fits"].is_null());
  EXPECT_THAT(reason_in(unknown), HasSubstr("LENGTH"));
  EXPECT_EQ(server_in(unknown)["cause"]["line"], Json(5));
  EXPECT_EQ(checked(service("--api-key ${KEY}"), "--gpu l40s")["fits"], Json(true));
}

TEST_F(CheckCommand, JudgesServersOnOneCardTogetherAndMendsThemTogether) {
  const auto project = [](std::string_view second_card) {
    return "services:\n" + checked_service("chat", "0", "Qwen/Qwen3-8B --max-model-len 8192") +
           checked_service("small", second_card, "Qwen/Qwen3-1.7B --max-model-len 4096");
  };
  EXPECT_EQ(checked(project("1"), "--gpu l40s")["fits"], Json(true));
  const Json shared = checked(project("0"), "--gpu l40s");
  EXPECT_EQ(server_in(shared, 0)["fits"], Json(true));
  EXPECT_EQ(server_in(shared, 1)["starts"], Json(false));
  EXPECT_THAT(reason_in(shared, 1), HasSubstr("fits alone, but not beside chat"));
  const std::string mended =
      edited(project("0"), server_in(shared, 1)["file_fixes"].array()->at(0));
  EXPECT_EQ(checked(mended, "--gpu l40s")["fits"], Json(true)) << mended;
}

TEST_F(CheckCommand, CannotTellBesideAServerOfUnknownSize) {
  const std::string project = "services:\n" + checked_service("own", "0", "/models/absent") +
                              checked_service("chat", "0", "Qwen/Qwen3-8B") +
                              checked_service("apart", "1", "Qwen/Qwen3-8B");
  const Json result = checked(project, "--gpu l40s");
  EXPECT_THAT(reason_in(result, 1), HasSubstr("beside own, whose memory is not known"));
  EXPECT_EQ(server_in(result, 2)["fits"], Json(true));
}

TEST_F(CheckCommand, KeepsAsManyOfOllamasModelsLoadedAsItsLimitSays) {
  const auto project = [](int limit) {
    return fmt::format(R"(services:
  ollama:
    image: ollama/ollama
    gpus: all
    environment: {{OLLAMA_MAX_LOADED_MODELS: "{}", OLLAMA_CONTEXT_LENGTH: "4096"}}
    labels: {{kvgauge/model: "qwen3-32b,qwen3-14b", kvgauge/weights: Q4_K_M}}
)",
                       limit);
  };
  EXPECT_EQ(checked(project(1), "--gpu rtx4090")["fits"], Json(true));
  EXPECT_THAT(reason_in(checked(project(2), "--gpu rtx4090")), HasSubstr("evict one another"));
  EXPECT_THAT(check(project(0), "--gpu rtx4090").output, HasSubstr("take turns"));
  EXPECT_EQ(checked(project(2), "--gpu l40s")["fits"], Json(true));
}

TEST_F(CheckCommand, JudgesTheMemoryLimitAndSharedMemory) {
  const Json limited =
      checked(checked_pod(kShortChat, "NVIDIA-L4", "nvidia.com/gpu: 1, memory: 512Mi"));
  EXPECT_THAT(reason_in(limited), HasSubstr("the memory limit is 512"));
  EXPECT_EQ(server_in(limited)["cause"]["line"], Json(9));
  const Json both =
      checked(checked_pod(kLongChat, "NVIDIA-L4", "nvidia.com/gpu: 1, memory: 512Mi"));
  EXPECT_THAT(server_in(both)["file_fixes"].array()->at(0).dump(),
              HasSubstr("the memory limit of 512 MiB"));

  const std::string two = checked_pod(fmt::format("{} --tensor-parallel-size=2", kShortChat),
                                      "NVIDIA-L4", "nvidia.com/gpu: 2");
  EXPECT_EQ(check(two).status, cli::kAnswered);
  EXPECT_THAT(check(two).output, HasSubstr("/dev/shm has only 64"));
  EXPECT_THAT(reason_in(checked(two, "--engine vllm@0.36")), HasSubstr("/dev/shm has 64"));
}

TEST_F(CheckCommand, TakesTheLoadAndTargetsFromAnnotationsASheetOrOptions) {
  const auto annotated = [](std::string_view annotations) {
    return checked_pod(kShortChat, "NVIDIA-L40S", "nvidia.com/gpu: 1", annotations);
  };
  const std::string busy = annotated("kvgauge/context: 8k, kvgauge/sequences: '200'");
  EXPECT_EQ(checked(busy)["fits"], Json(false));
  EXPECT_EQ(checked(busy, "--sequences 2")["fits"], Json(true));
  EXPECT_THAT(reason_in(checked(annotated("kvgauge/min-speed: '900'"))), HasSubstr("--min-speed"));
  EXPECT_EQ(checked(annotated(""), "--min-speed 5")["fits"], Json(true));

  const std::string sheet = folder_.write(
      "load.toml", "version = 1\n[load]\ncontext = 2048\nsequences = 3\nmin_speed = 900\n");
  for (const Json& result :
       {checked(annotated("kvgauge/sheet: load.toml")), checked(busy, "--sheet " + sheet)}) {
    EXPECT_EQ(server_in(result)["load"]["sequences"], Json(3));
    EXPECT_THAT(reason_in(result), HasSubstr("--min-speed 900"));
  }
  const cli::Outcome slip = check(annotated("kvgauge/sequence: '200'"));
  EXPECT_EQ(slip.status, cli::kRefused);
  EXPECT_THAT(slip.output, HasSubstr("kvgauge/sequence is not an option of check"));
}

TEST_F(CheckCommand, FailsACloseVerdictOnlyWhenAskedTo) {
  const std::string pod = checked_pod(kShortChat, "NVIDIA-L40S");
  const Json speed = server_in(checked(pod))["speed"]["decode"];
  const std::string target = fmt::format("--min-speed {}", speed["low"].real().value() * 1.01);
  EXPECT_EQ(check(pod, target).status, cli::kAnswered);
  EXPECT_EQ(check(pod, target + " --fail-on-close").status, cli::kAnsweredNo);
}

TEST_F(CheckCommand, ReadsAFolderAndLetsNoFileHideAnother) {
  folder_.write("deploy/b.yaml", checked_pod(kShortChat));
  folder_.write("deploy/node_modules/c.yaml", checked_pod(kLongChat));
  folder_.write("deploy/test.py", "POD = f'''\n" + checked_pod(kLongChat));
  folder_.write("deploy/notes.txt", "nothing");
  folder_.write("deploy/chart/Chart.yaml", "name: chart\n");
  const std::string chart =
      folder_.write("deploy/chart/templates/a.yaml", "kind: Pod\nspec: {{ .Values.spec }}\n");
  const std::string deploy = folder_.path() / "deploy";
  const cli::Outcome whole = run_line("check " + deploy);
  EXPECT_EQ(whole.status, cli::kAnswered);
  EXPECT_THAT(whole.messages, HasSubstr("helm template"));

  const cli::Outcome mixed =
      run_line(fmt::format("check {0}/notes.txt {0}/absent {1} {0}", deploy, chart));
  EXPECT_EQ(mixed.status, cli::kRefused);
  EXPECT_THAT(mixed.messages, HasSubstr("notes.txt: not a launch file"));
  EXPECT_THAT(mixed.messages, HasSubstr("absent"));
  EXPECT_THAT(mixed.messages, HasSubstr("a.yaml:2: a Helm template"));
  EXPECT_THAT(mixed.output, HasSubstr("b.yaml"));
}

TEST_F(CheckCommand, ReadsAFileAsWindowsSavesIt) {
  const std::string pod = checked_pod(kShortChat);
  const std::string windows = "\xef\xbb\xbf" + join(split(pod, '\n'), "\r\n") + "# caf\xe9\r\n";
  EXPECT_EQ(check(windows).output, check(pod).output);
}

TEST_F(CheckCommand, RepeatsNoSecretInAnyForm) {
  const std::string pod = checked_pod(fmt::format("{} --api-key=hunter2hunter2", kShortChat));
  for (const char* form : {"", "--detail", "--json", "--csv", "--markdown", "--github"}) {
    const cli::Outcome outcome = check(pod, form);
    EXPECT_EQ(outcome.status, cli::kAnswered) << form;
    EXPECT_THAT(outcome.output + outcome.messages, Not(HasSubstr("hunter2"))) << form;
  }
}

TEST_F(CheckCommand, DoesNotPassAScriptThatMayStartAnotherServer) {
  const auto fits = [&](std::string_view other) {
    return checked(fmt::format("#!/bin/sh\nvllm serve {}\n{}\n", kShortChat, other),
                   "--gpu h100")["fits"];
  };
  for (const char* other : {"python -m vllm.entrypoints.openai.run_batch --model a",
                            "python my_server.py --max-model-len 8", "./missing.sh"}) {
    EXPECT_EQ(fits(other), Json()) << other;
  }
  EXPECT_EQ(fits("# kvgauge: skip=true\n./missing.sh"), Json(true));
}

TEST_F(CheckCommand, SaysHowToNameAModelThatTheFileDoesNotName) {
  const std::string output = check("services:\n  o:\n    image: ollama/ollama\n").output;
  EXPECT_THAT(output, HasSubstr("names no model"));
  EXPECT_THAT(output, HasSubstr("kvgauge/model"));
  EXPECT_THAT(output, Not(HasSubstr("--layers")));
}

TEST_F(CheckCommand, OffersASmallerLoadLast) {
  const Json server =
      server_in(checked(checked_pod(kShortChat, "NVIDIA-L4", "nvidia.com/gpu: 1",
                                    "kvgauge/context: 8k, kvgauge/sequences: '32'")));
  const auto& fixes = *server["file_fixes"].array();
  ASSERT_GT(fixes.size(), 1U);
  EXPECT_EQ(fixes.front()["edits_suffice"], Json(true));
  EXPECT_EQ(fixes.back()["edits_suffice"], Json(false));
}

TEST_F(CheckCommand, SaysThatAFixEditsALineThatOtherServersShare) {
  const auto warnings = [&](std::string_view second) {
    const std::string text = "services:\n" +
                             checked_service("a", "0", fmt::format("&same {}", kLongChat)) +
                             checked_service("b", "1", second);
    return server_in(checked(text, "--gpu l4"))["file_warnings"].dump();
  };
  EXPECT_THAT(warnings("*same"), HasSubstr("2 servers share this line"));
  EXPECT_THAT(warnings(kShortChat), Not(HasSubstr("share this line")));
}

TEST_F(CheckCommand, KeepsAFilesTextAsText) {
  const std::string path =
      folder_.write("<b>|@all,##[x]%\n::stop-commands::.yaml", checked_pod(kLongChat));
  const std::string markdown = cli::run({"check", path, "--markdown"}).output;
  EXPECT_THAT(markdown, HasSubstr("| `" + folder_.path().string() + "/<b>?@all"));
  const std::string log = cli::run({"check", path, "--github"}).output;
  EXPECT_THAT(log, HasSubstr("@all%2C##[x]%25?%3A%3Astop-commands%3A%3A.yaml,line=12,"));
  for (const std::string& line : split(log, '\n')) {
    if (line.starts_with("::error ")) continue;
    EXPECT_FALSE(trim(line).starts_with("::") || contains(line, "##[")) << line;
  }
}

TEST_F(CheckCommand, SharesItsReaderWithSizeFitAndSheets) {
  const std::string pod = checked_pod(kShortChat, "NVIDIA-L40S");
  const std::string path = folder_.write("pod.yaml", pod);
  const Json pool = server_in(checked(pod))["pool"];
  EXPECT_EQ(json_from("size " + path)["pool"], pool);
  EXPECT_EQ(Json::parse(cli::run({"size", "--json", "--", pod}).output, "output")["pool"], pool);
  EXPECT_EQ(json_from("fit " + path)["fits"], Json(true));

  const std::string sheet = folder_.path() / "pod.toml";
  EXPECT_EQ(run_line(fmt::format("size {} --save {}", path, sheet)).status, cli::kAnswered);
  EXPECT_EQ(server_in(json_from("check " + sheet))["pool"], pool);

  const std::string two =
      folder_.write("two.yaml", "services:\n" + checked_service("chat", "0", "Qwen/Qwen3-8B") +
                                    checked_service("small", "1", "Qwen/Qwen3-1.7B"));
  EXPECT_THAT(run_line("size " + two).messages,
              HasSubstr("choose one of chat, small with --server"));
  EXPECT_THAT(run_line("size --server small " + two).output, HasSubstr("1.7"));
}

TEST_F(CheckCommand, SizeTakesALaunchFileOrAModelOnStandardInput) {
  const auto piped = [&](const std::string& text, std::string_view line) {
    const int own = dup(STDIN_FILENO);
    const int file = open(std::string(folder_.write("piped", text)).c_str(), O_RDONLY);
    dup2(file, STDIN_FILENO);
    close(file);
    cli::Outcome outcome = run_line(line);
    dup2(own, STDIN_FILENO);
    close(own);
    return outcome;
  };
  const std::string pod = checked_pod(kShortChat, "NVIDIA-L40S");
  EXPECT_EQ(Json::parse(piped(pod, "size - --json").output, "output")["pool"],
            server_in(checked(pod))["pool"]);
  EXPECT_THAT(piped("vllm serve Qwen/Qwen3-8B\n", "size - --gpu l40s").output, StartsWith("FITS"));
  const std::string config = R"({"model_type": "llama", "num_hidden_layers": 2,
      "num_attention_heads": 4, "hidden_size": 256})";
  EXPECT_EQ(piped(config, "size - --context 1k").status, cli::kAnswered);
  EXPECT_THAT(piped("Entry not found", "size -").messages, Not(HasSubstr("starts no server")));
}

}  // namespace cli_check_test
}  // namespace kvgauge
