#include <random>

#include "base/text.h"
#include "engines/engine.h"
#include "input/launch/cards.h"
#include "input/launch/container.h"
#include "kvgauge/kvgauge.h"
#include "support/expect.h"

namespace kvgauge::launch {
namespace launch_read_test {

using ::testing::ElementsAre;

Command typed(std::string_view line) { return command_from(shell_words(line)); }

std::string with_variable(std::string_view line) {
  Command command = typed(line);
  set_variable(command, "NEW", "a b");
  EXPECT_EQ(variable_of(typed(shell_text(command)), "NEW"), "a b") << line;
  return shell_text(command);
}

Answer sized_on(const char* gpu, std::string_view line) {
  return size({.model = {.name = "llama-3.1-8b"}, .command = shell_words(line), .gpu = gpu});
}

TEST(LaunchReader, EveryEngineSeesOnlyItsOwnWordsAndTheLinePrintsBack) {
  for (const std::string own : {"llama-server-be0e35 -c 8", "ollama serve", "vllm serve m",
                                "python3 -u -m sglang.launch_server --tp 2"}) {
    for (const std::string before :
         {"sudo -u ollama ", "numactl --interleave all ", "time ", "nohup nice -n 5 ",
          "srun -p gpu --gres=gpu:1 --pty ", "taskset -c 0-7 ", "uv run --with x ", "ssh host ",
          "cd /srv && source .venv/bin/activate && ", "pkill llama-server; ",
          "echo a > log && docker run --rm -it -p 80:80 my/image "}) {
      const Command command = typed(before + own);
      EXPECT_EQ(command.words, shell_words(own)) << before;
      EXPECT_EQ(shell_text(command), before + own);
    }
    const std::string nested = "bash -lc 'cd /srv && " + own + "'";
    EXPECT_EQ(typed(nested).words, shell_words(own));
    EXPECT_EQ(shell_text(typed(nested)), nested);
  }
}

TEST(LaunchReader, AnImageSuppliesItsProgramAndItsRelease) {
  const auto check = [](const char* line, const char* words, const char* release) {
    EXPECT_EQ(typed(line).words, shell_words(words));
    EXPECT_EQ(release_of(typed(line)), release) << line;
    EXPECT_EQ(shell_text(typed(line)), line);
  };
  check("docker run ghcr.io/ggml-org/llama.cpp:server-cuda-b8224 -c 8", "llama-server -c 8",
        "b8224");
  check("docker run ghcr.io/ggml-org/llama.cpp:full --server -c 8", "llama-server -c 8", "");
  check("sudo podman run -d --gpus=all docker.io/ollama/ollama:0.24.0-rocm", "ollama serve",
        "0.24.0");
  check("docker run vllm/vllm-openai:v0.19.1 m", "vllm serve m", "0.19.1");
  check("docker run --entrypoint vllm vllm/vllm-openai serve m", "vllm serve m", "");
  check("docker run lmsysorg/sglang:v0.4.6.post1-cu124 sglang serve m", "sglang serve m", "0.4.6");
  check("docker run nvcr.io/nvidia/vllm:25.09.1-py3 vllm serve m", "vllm serve m", "");
  check("KVGAUGE_RELEASE=b8224 llama-server", "llama-server", "b8224");
}

TEST(LaunchReader, ANewVariableGoesWhereItReachesTheEngine) {
  EXPECT_EQ(with_variable("cd /srv && A=1 numactl -l vllm serve m"),
            "cd /srv && A=1 NEW='a b' numactl -l vllm serve m");
  EXPECT_EQ(with_variable("A=1 sudo B=2 ollama serve"), "A=1 sudo env B=2 NEW='a b' ollama serve");
  EXPECT_EQ(with_variable("time ollama serve"), "time env NEW='a b' ollama serve");
  EXPECT_EQ(with_variable("A=1 docker run -e B=2 --rm ollama/ollama"),
            "A=1 docker run -e B=2 -e NEW='a b' --rm ollama/ollama");
  EXPECT_EQ(with_variable("docker run lmsysorg/sglang sh -c 'sglang serve m'"),
            "docker run -e NEW='a b' lmsysorg/sglang sh -c 'sglang serve m'");
}

TEST(LaunchReader, OnlyVariablesThatReachTheEngineCount) {
  for (const char* line :
       {"A=1 sudo -E ollama serve", "A=1 docker run -e A ollama/ollama",
        "export A=1; cd /srv; ollama serve", "A=1 sh -c 'ollama serve'",
        "docker run --env=A=1 ollama/ollama", "docker run -iteA=1 ollama/ollama"}) {
    EXPECT_EQ(variable_of(typed(line), "A"), "1") << line;
  }
  for (const char* line : {"A=1 sudo ollama serve", "A=1 docker run ollama/ollama",
                           "A=1 env -u A ollama serve", "A=1 ls; ollama serve"}) {
    EXPECT_EQ(variable_of(typed(line), "A"), std::nullopt) << line;
  }
}

TEST(LaunchReader, ARemovedVariableIsUnsetWhereAnEarlierStepExportsIt) {
  Command command = typed("export CUDA_VISIBLE_DEVICES=0\ncd /srv\nvllm serve m");
  show_all_cards(command, 2);
  EXPECT_EQ(shell_text(command),
            "export CUDA_VISIBLE_DEVICES=0; cd /srv; env -u CUDA_VISIBLE_DEVICES vllm serve m");
}

TEST(LaunchReader, OpensWhatTheFirstSheetsStored) {
  EXPECT_EQ(shell_text(typed("cd /srv '&&' source a/activate '&&' vllm serve m")),
            "cd /srv && source a/activate && vllm serve m");
}

TEST(LaunchReader, RefusesWhatItWouldMisread) {
  EXPECT_THAT(refusal_of([] { typed("vllm serve a & vllm serve b"); }), HasSubstr("more than one"));
  EXPECT_THAT(refusal_of([] { typed("vllm serve\norg/m --max-model-len 8"); }),
              HasSubstr("--max-model-len does not reach"));
  EXPECT_THAT(refusal_of([] { typed("docker run --env-file a ollama/ollama"); }),
              HasSubstr("--env-file a"));
}

TEST(LaunchReader, WhateverIsReadPrintsAsALineThatGivesTheEngineTheSame) {
  const std::vector<std::string> starts = split(
      "A=1,B=\"$A x\",export C=2;,cd a &&,ls > b;,sudo,sudo -E,env,env -u A,env -i,time,nice,ssh h,"
      "docker run -e A i,docker run -e B=3 --entrypoint env i,podman run -it i,D=${E},\n",
      ',');
  const std::vector<std::string> ends = split(
      "--host $H,--alias '$H;',--alias ~/a,2>&1,| tee a,& ls,-c ${N:-8},--alias \"\",\\\n", ',');
  std::mt19937 random(1);
  for (int round = 0; round < 400; ++round) {
    std::string line = "llama-server";
    for (auto count = random() % 3; count > 0; --count) line += " " + ends[random() % ends.size()];
    for (auto count = random() % 6; count > 0; --count) {
      if (random() % 8 == 0) {
        line = shell_text({.words = {"sh", "-c", line}});
      } else {
        line.insert(0, starts[random() % starts.size()] + " ");
      }
    }
    Command command = typed(line);
    if (program_of(command) != "llama-server") continue;
    set_variable(command, "A", "new");
    const Command again = typed(shell_text(command));
    EXPECT_EQ(again.words, command.words) << line;
    EXPECT_THAT(again.environment, ::testing::UnorderedElementsAreArray(command.environment))
        << line << "\n"
        << shell_text(command);
  }
}

TEST(LaunchVariables, ADefaultOrAnEarlierValueIsUsed) {
  EXPECT_EQ(sized_on("h100", "OLLAMA_CONTEXT_LENGTH=${CTX:-32768} ollama serve").load.longest,
            Positions{32'768});
  for (const char* line : {"CTX=8; llama-server -c $CTX", "A='-c 8'\nllama-server $A ${MORE:-}",
                           "export N=8 && C=${C:-$N} && llama-server -c \"${C}\"",
                           "docker run -e C=8 my/image sh -c 'llama-server -c $C'"}) {
    EXPECT_THAT(typed(line).words, ElementsAre("llama-server", "-c", "8")) << line;
  }
}

TEST(LaunchVariables, OneThatMattersAndHasNoValueIsNamed) {
  // PATH is set wherever the tests run.
  for (const char* line :
       {"OLLAMA_CONTEXT_LENGTH=$PATH ollama serve", "llama-server -c $PATH", "vllm serve m $PATH",
        "docker run --gpus $PATH ollama/ollama", "docker run ollama/ollama:$PATH",
        "CUDA_VISIBLE_DEVICES=$PATH sglang serve m", "llama-server -m $PATH/a.gguf"}) {
    EXPECT_THAT(refusal_of([&] { size({.command = shell_words(line)}); }),
                HasSubstr("${PATH} has no value"))
        << line;
  }
  EXPECT_THAT(refusal_of([] { typed("docker run -e OLLAMA_NUM_PARALLEL ollama/ollama"); }),
              HasSubstr("${OLLAMA_NUM_PARALLEL} has no value"));
  EXPECT_EQ(sized_on("h100", "vllm serve $MODEL").engine.name, "vllm");
}

TEST(LaunchVariables, OneThatCannotMatterPrintsBackForTheShell) {
  EXPECT_EQ(shell_text(typed("docker run -e HF_TOKEN=$HF_TOKEN -v $HOME/x:/y -v ~/a:/b -u $(id -u) "
                             "vllm/vllm-openai m --port ${PORT:-80} --api-key '$K${L}'")),
            R"x(docker run -e HF_TOKEN="${HF_TOKEN}" -v "${HOME}"/x:/y -v ~/a:/b -u "$(id -u)" )x"
            R"(vllm/vllm-openai m --port "${PORT:-80}" --api-key '$K${L}')");
  // The shell outside fills in the one, and the shell inside the other.
  EXPECT_EQ(shell_text(typed(R"(sudo sh -c "vllm serve m --port $P --host \$H")")),
            R"(sudo sh -c 'vllm serve m --port "'"${P}"'" --host "${H}"')");
}

TEST(LaunchCards, AContainerHidesCardsFromEveryEngine) {
  for (const std::string limit :
       {"--gpus 1", "--gpus device=0", "--gpus '\"device=5\"'", "--device nvidia.com/gpu=0",
        "--runtime nvidia -e NVIDIA_VISIBLE_DEVICES=0", "--gpus all -e CUDA_VISIBLE_DEVICES=0"}) {
    const std::string run = "docker run " + limit;
    for (const char* server :
         {" vllm/vllm-openai m -tp 2", " lmsysorg/sglang sglang serve m --tp 2"}) {
      EXPECT_EQ(sized_on("h100:2", run + server).verdict.starts, false) << run << server;
    }
    for (const char* server : {" ghcr.io/ggml-org/llama.cpp:server -ngl 99 -c 8192",
                               " -e OLLAMA_SCHED_SPREAD=1 ollama/ollama"}) {
      EXPECT_EQ(sized_on("h100:2", run + server).devices.at(1).lines.kv.bytes, Bytes{}) << run;
    }
    Command command = typed(run + " ollama/ollama");
    show_all_cards(command, 2);
    EXPECT_THAT(visible_cards(typed(shell_text(command)), 2).indexes, ElementsAre(0, 1)) << run;
  }
  EXPECT_EQ(sized_on("h100:2", "docker run --gpus 2 vllm/vllm-openai m -tp 2").verdict.starts,
            true);
}

TEST(LaunchCards, AVariableCountsAmongTheContainersCards) {
  const Command command =
      typed(R"(docker run --gpus '"device=1,2"' -e CUDA_VISIBLE_DEVICES=1 ollama/ollama)");
  EXPECT_THAT(visible_cards(command, 3).indexes, ElementsAre(2));
}

TEST(LaunchPaths, AreFollowedThroughMountsAndFolders) {
  const auto outside = [](const std::string& before, const char* path) {
    return path_outside(typed(before + " llama-server"), path);
  };
  EXPECT_EQ(outside("cd /srv && cd a &&", "m.gguf"), "/srv/a/m.gguf");
  EXPECT_EQ(outside("docker run -v /data:/m:ro -v /b:/m/c i", "/m/a.gguf"), "/data/a.gguf");
  EXPECT_EQ(outside("docker run -v $(pwd)/d:/m -w /m i", "a.gguf"), "./d/a.gguf");
  EXPECT_EQ(outside("docker run --mount type=bind,src=/d,dst=/m i", "/m/a"), "/d/a");
  EXPECT_EQ(outside("docker run -v volume:/m i", "/m/a"), "/m/a");
}

}  // namespace launch_read_test
}  // namespace kvgauge::launch
