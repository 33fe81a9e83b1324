#include "input/deployment/script.h"

#include <cstdio>
#include <random>

#include "base/text.h"
#include "lines_read.h"

namespace kvgauge::deployment::lines_test {
namespace deployment_script_test {

using ScriptGroups = std::vector<std::vector<std::size_t>>;

Found in_script(const std::string& text, const Texts& beside = {}) {
  return found_in({"s.sh", text}, beside);
}

std::vector<std::string> started_by(const std::string& text, const Texts& beside = {}) {
  return lines_of(in_script(text, beside));
}

/// Each of these starts `vllm serve` with words that its own text decides.
constexpr const char* kDecidedScripts[] = {
    R"(A='a  b' B="x $A"; vllm serve $A "$B" '$A' \$A a\ b "" $'t\tu' "q\"\\" a"b"'c')",
    R"(unset U; E=; vllm serve ${U:-d e} "${E:-f g}" "${E-h}" ${U+i} ${E+j} "${E:+k}" ${U:=l} $U)",
    R"(P=/m/Qwen3-8B.Q4.gguf; vllm serve ${P##*/} ${P#*/} ${P%.*} ${P%%.*} ${P/Q/x} ${P//Q/x})",
    R"(P=Ab/c-d; vllm serve ${#P} ${P:1:3} ${P: -2} ${P^^} ${P,,} ${P//\//_} ${P/#A/z} ${P/%d/z})",
    R"(N=4; ((N++)); let N+=1; vllm serve $((N*8*1024)) $((2**N%7)) $((N>5?1:2)) $((1<<4|010)))",
    R"(A=(1 "2 3"); A+=(4); A[5]=6; vllm serve "${A[@]}" ${A[*]} "${A[*]}" ${#A[@]} ${!A[@]})",
    R"(A=(a b c d); E=(); vllm serve "${A[@]:1:2}" "${A[-1]}" "${E[@]}" x"${A[@]}"y ${A[@]/a/z})",
    R"(E=(); F=(1 "2 3"); vllm serve ${E[@]+"${E[@]}"} ${F[@]+"${F[@]}"} "${E[@]:-}")",
    "A=(\n  --a 1 # why\n  --b '{\"c\": 2}'\n)\nvllm serve \\\n  \"${A[@]}\" # not this",
    R"(declare -A M=([a]=1 ["b c"]=2); M[d]=3; K=d; vllm serve ${M[a]} "${M[b c]}" ${M[$K]})",
    R"(f() { local X=$1; shift; vllm serve "$X" "$@" $#; }; X=0; f a "b c" d; vllm serve $X)",
    R"sh(function g { echo "n $(($1*2))"; return 3; }; vllm serve $(g 2) "`g 4`"; g 1 >/dev/null || vllm serve z)sh",
    R"(X=1; (X=2); echo | { X=3; }; X=4 true; { Y=5; }; vllm serve $X $Y)",
    R"(M=b; if [ $M = a ]; then N=1; elif [[ $M == [bc]* && -n $M ]]; then N=2; else N=3; fi; vllm serve $N)",
    R"(for M in x.gguf 70B z; do case $M in *.gguf|y) N=1;; [0-9]*B) N=2;& q) N+=0;; *) N=3;; esac; vllm serve $N; done)",
    R"(for i in {1..3} $(seq 7 2 9); do [ $i -eq 2 ] && continue; ((i>8)) && break; vllm serve $i; done)",
    R"(for ((i=0;i<2;i++)); do vllm serve $i; done; until [ $i -ge 4 ]; do i=$((i+1)); done; vllm serve $i)",
    R"(set -- --tp 2 --x; while [ $# -gt 0 ]; do case $1 in --tp) T=$2; shift 2;; *) shift;; esac; done; vllm serve $T)",
    R"(L=0,1,,3; IFS=, read -ra G <<< "$L"; vllm serve ${#G[@]} "${G[@]}" $(echo $L | tr , '\n' | wc -l))",
    R"(C="vllm serve 'a b'"; eval "$C" c; N=C; vllm serve "${!N}" $(basename /a/b.c .c) $(dirname a/b))",
    R"(printf -v X '%s-%d' a 2; [[ $X =~ ^(a|b)-[0-9]+$ ]] && vllm serve $X {p,q}r; ! false && vllm serve y)",
    "J=$(cat <<EOF\n{\"a\": \"$((1+1))\", \"b\": \")\"}\nEOF\n)\nvllm serve \"$J\"",
    "cat >/dev/null <<-'E'\n\tvllm serve no\n\tE\nvllm serve yes",
    R"(declare -i N=2+3; readonly R=r; export X=1 Y; unset X; test -z "$X" -a $N -lt 6 && vllm serve $N $R)",
    R"(bash -c 'vllm serve "$0" "$@"' a b c; X=1 bash -c "vllm serve \$X"; vllm serve $(case a in a) echo b;; esac))",
};

TEST(ScriptReader, GivesTheWordsThatBashGives) {
  for (const std::string script : kDecidedScripts) {
    const std::string line = launch::line_of(
        launch::Words{"bash", "-c",
                      launch::literal(R"(vllm() { printf '[%s]' "$@"; echo; }; export -f vllm;)"
                                      "\n" +
                                      script + "\n")});
    FILE* const bash = popen((line + " 2>/dev/null").c_str(), "r");
    ASSERT_NE(bash, nullptr);
    std::string printed;
    for (int c = 0; (c = std::fgetc(bash)) != EOF;) printed += static_cast<char>(c);
    pclose(bash);
    ASSERT_THAT(printed, HasSubstr("[serve]")) << script;

    std::string read;
    for (const FoundServer& server : in_script(script).servers) {
      const Command command = launch::read_command(texts_of(server.words), all_servers());
      for (std::size_t i = 1; i < command.words.size(); ++i)
        read += fmt::format("[{}]", command.words[i]);
      read += '\n';
    }
    EXPECT_EQ(read, printed) << script;
  }
}

TEST(ScriptReader, AValueIsPlacedWhereItIsSet) {
  const Found found = in_script("C=8192\nA=\"-c $C\"\nexec llama-server $A \\\n -np 4 >log 2>&1");
  EXPECT_THAT(lines_of(found), ElementsAre("llama-server -c 8192 -np 4"));
  EXPECT_EQ(place_of_word(found, "8192"), "s.sh:1");
  EXPECT_EQ(place_of_word(found, "-c"), "s.sh:2");
  EXPECT_EQ(place_of_word(found, "4"), "s.sh:4");
  EXPECT_EQ(found.servers[0].place.line, 3);
}

TEST(ScriptReader, TheScriptThatJoinsRayNodesHidesNoServer) {
  EXPECT_THAT(started_by("bash /examples/multi-node-serving.sh leader; vllm serve m"),
              ElementsAre("vllm serve m"));
  EXPECT_EQ(in_script("bash /examples/other.sh leader; vllm serve m").servers.size(), 2U);
}

TEST(ScriptReader, ACloneOfTheHubIsTheModelAtItsPath) {
  const Found found = in_script("git clone https://huggingface.co/a/b.git; vllm serve b");
  EXPECT_EQ(found.servers.at(0).models.at(0).model, "a/b");
}

TEST(ScriptReader, OnlyExportedVariablesReachTheServer) {
  EXPECT_THAT(started_by("A=1; export B=2 C=3; unset C; set -a; D=4; set +a; E=5 ollama serve"),
              ElementsAre("B=2 D=4 E=5 ollama serve"));
}

TEST(ScriptReader, SaysWhichDefaultsItTakes) {
  for (const char* start : {"N=${N:-8}", ": ${N:=8}", "[ -z \"$N\" ] && N=8",
                            "[ -n \"$N\" ] || N=8", "if [ -z \"$N\" ]; then N=8; fi"}) {
    const Found found = in_script(std::string(start) + "\nllama-server -c $N");
    EXPECT_THAT(lines_of(found), ElementsAre("llama-server -c 8")) << start;
    EXPECT_THAT(remarks_of(found.servers.at(0).remarks), HasSubstr("1: N is assumed to be unset"));
  }
  for (const char* start : {"N=${1:-8}", "N=$1; N=${N:-8}", "N=8; [ $# -gt 0 ] && N=$1",
                            "N=8; while getopts n: o; do N=$OPTARG; done",
                            "N=8; while (( $# )); do case $1 in -n) N=$2;; esac; shift; done"}) {
    const Found found = in_script(std::string(start) + "\nllama-server -c $N \"$@\"");
    EXPECT_THAT(lines_of(found), ElementsAre("llama-server -c 8")) << start;
    EXPECT_THAT(remarks_of(found.servers.at(0).remarks), HasSubstr("no further arguments"));
  }
}

TEST(ScriptReader, NamesSeveralDefaultsInOneSentence) {
  EXPECT_EQ(
      remarks_of(in_script("U=${U:-1}\nllama-server -c ${C:-8} -np ${N:-2}").servers.at(0).remarks),
      "2: These are assumed to be unset, so their defaults apply: C, N.\n");
}

TEST(ScriptReader, TakesAVariableOfTheProcessButNoSecret) {
  const Found found =
      found_in({"s.sh", "llama-server -c ${N:-8} --api-key $KEY"}, {}, {{"N", "16"}, {"KEY", "k"}});
  EXPECT_THAT(lines_of(found), ElementsAre(R"(llama-server -c 16 --api-key "${KEY}")"));
}

TEST(ScriptReader, NamesWhatCannotBeKnownWithItsLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"\n", "N:3"},
      {"\nN=$(nproc)", "N:2"},
      {"\nN=$1", "1:2"},
      {"[ $# -lt 1 ] && exit 1\nN=${1:?}", "1:2"},
      {"N=1\nif nvidia-smi | grep -q H100; then N=2; fi", "N:2"},
      {"N=1\n[ -n \"$BIG\" ] && N=2", "N:2"},
      {"N=1\ncase $(uname) in Darwin) N=2;; esac", "N:2"},
      {"N=1\nwhile curl -s x; do N=$((N*2)); done", "N:2"},
      {"N=1\nfor f in *.gguf; do N=2; done", "N:2"},
      {"N=1\nread -r N", "N:2"},
      {"G=$(nproc)\nN=$((G*2))", "N:2"},
      {"f() { [ -e x ] && return; N=2; }\nN=1; f", "N:2"},
      {"N=1\n. /etc/default/llama", "N:2"},
      {"export $(xargs <.env)\nN=${N:-1}", "N:2"},
  };
  for (const auto& [start, unknown] : cases) {
    EXPECT_THAT(unknowns_of(in_script(std::string(start) + "\nllama-server -c $N")),
                ::testing::Contains(unknown))
        << start;
  }
  EXPECT_THAT(unknowns_of(in_script("vllm serve \"$@\" --port 1")), ElementsAre("@:1"));
}

TEST(ScriptReader, ABranchThatEndsTheScriptDecidesNothing) {
  EXPECT_THAT(started_by("N=1\nif ! command -v x; then N=2; exit 1; fi\nmkdir a && M=3\n"
                         "source .venv/bin/activate\nllama-server -c $N -np $M"),
              ElementsAre("llama-server -c 1 -np 3"));
}

TEST(ScriptReader, AConditionMayAddFlagsThatCannotAffectMemory) {
  EXPECT_THAT(started_by("A=(vllm serve m); [ -n \"$K\" ] && A+=(--api-key \"$K\"); \"${A[@]}\""),
              ElementsAre("vllm serve m"));
  EXPECT_THAT(started_by("A='vllm serve m'; [ -n \"$Q\" ] && A=\"$A --quantization $Q\"; $A"),
              ElementsAre(R"(vllm serve m "${A}")"));
}

TEST(ScriptReader, KnowsWhichServersRunAtOnce) {
  const std::pair<const char*, ScriptGroups> cases[] = {
      {"vllm serve a & vllm serve b & wait; vllm serve c", {{0, 1}}},
      {"vllm serve a; vllm serve b", {}},
      {"vllm serve a & P=$!; vllm serve b & kill $P; vllm serve c", {{0, 1}, {1, 2}}},
      {"vllm serve a & echo $! > p; kill $(cat p); vllm serve b", {}},
      {"nohup vllm serve a | tee l & pkill -f vllm; vllm serve b", {}},
      {"vllm serve a & if x; then vllm serve b & else vllm serve c & fi; vllm serve d",
       {{0, 1, 3}, {0, 2, 3}}},
      {"case $1 in a) vllm serve a & ;; b) vllm serve b & ;; esac", {}},
      {"f() { vllm serve $1 & }; for m in a b; do f $m; done", {{0, 1}}},
      {"docker run -d --name a vllm/vllm-openai a; wait; vllm serve b; docker stop a; vllm serve c",
       {{0, 1}}},
      {"ssh one vllm serve a & ssh two 'vllm serve b' &", {}},
  };
  for (const auto& [text, groups] : cases) {
    const Found found = in_script(text);
    EXPECT_GE(found.servers.size(), 2U) << text;
    EXPECT_EQ(groups_of(found), groups) << text;
  }
  EXPECT_THAT(started_by("while true; do vllm serve a; sleep 1; done"),
              ElementsAre("vllm serve a"));
  EXPECT_THAT(started_by("for g in $CARDS; do vllm serve a & done"),
              ElementsAre(HasSubstr("cannot be counted")));
}

TEST(ScriptReader, TheProgramMayLieInAnyFolder) {
  for (const char* start : {"B=$(command -v llama-server)", "B=$D/llama-server",
                            "if x; then B=/a/llama-server; else B=$D/llama-server; fi"}) {
    EXPECT_THAT(started_by(std::string(start) + "\n\"$B\" -c 8"),
                ElementsAre(::testing::EndsWith("llama-server -c 8")))
        << start;
  }
}

TEST(ScriptReader, AMentionIsNoServer) {
  EXPECT_THAT(
      started_by("# vllm serve a\necho vllm serve a\nlog 'vllm serve a'\npkill llama-server\n"
                 "cp llama-server /bin\ncmake --build b --target llama-server -j\n"
                 "llama-server --version\nvllm bench serve --model a\ndocker logs llama-server -f\n"
                 "cat <<E\nvllm serve a\nE\nollama list"),
      IsEmpty());
}

TEST(ScriptReader, ReportsWhatLooksLikeAServer) {
  const std::pair<const char*, const char*> cases[] = {
      {"\n$BIN -m a.gguf -ngl 99", "2: This looks like a server, but its program depends on BIN"},
      {"if x; then C='vllm serve a'; else C='sglang serve a'; fi\n$C", "2: This starts a server"},
      {"./other.sh", "1: The script that this line runs"},
      {"python -m dynamo.vllm --model a", "1: It runs dynamo.vllm"},
      {"python my_server.py --max-model-len 8", "1: This looks like a model server"},
      {"docker run my/image --model a --max-model-len 8", "entry point of its image"},
      {"docker run ghcr.io/huggingface/text-generation-inference --model-id a", "does not size"},
      {"ollama serve &\nollama create a -f Modelfile", "2: This line makes a model"},
      {"cat > a.service <<E\n[Service]\nExecStart=/bin/vllm serve a\nE", "2: This here-document"},
      {"f() {\n vllm serve a; }\n\"$@\"", "2: The script does not reach"},
      {"vllm serve a \\ \n --max-model-len 8", "2: This line starts a new command"},
      {"vllm serve a \\\n # --x \\\n --max-model-len 8", "3: This line starts a new command"},
  };
  for (const auto& [text, obstacle] : cases)
    EXPECT_THAT(started_by(text), ElementsAre(HasSubstr(obstacle))) << text;
}

TEST(ScriptReader, FollowsFilesBesideItAndThoseThatItWrites) {
  const Texts beside = {{"env.sh", "N=8\nup() { llama-server -m \"$1\" -c $N; }"},
                        {"run.sh", "vllm serve $1 -tp $T"}};
  const Found found = in_script(
      "D=$(cd \"$(dirname \"${BASH_SOURCE[0]}\")\" && pwd)\n. \"$D/env.sh\"\n"
      "cd sub; up \"$D/m.gguf\"; cd -; T=2 bash run.sh a",
      beside);
  EXPECT_THAT(lines_of(found),
              ElementsAre("cd ./sub && llama-server -m ../m.gguf -c 8", "T=2 vllm serve a -tp 2"));
  EXPECT_EQ(place_of_word(found, "8"), "env.sh:1");

  const Found written =
      in_script("N=8\ncat > c.yaml <<E\nmax-model-len: $N\nE\nvllm serve a --config c.yaml");
  ASSERT_EQ(written.servers.at(0).files.size(), 1U);
  EXPECT_EQ(written.servers[0].files[0].text, "max-model-len: 8\n");
  EXPECT_EQ(written.servers[0].files[0].place.line, 3);
  EXPECT_THAT(started_by("cat > c.yaml <<E\nmax-model-len: $N\nE\nvllm serve a --config c.yaml"),
              ElementsAre(HasSubstr("2: The script writes N")));
}

TEST(ScriptReader, LooksIntoContainers) {
  const Found found = in_script(
      "export A=1 B=2\ndocker run -e A --shm-size 2g -m 8g --entrypoint bash "
      "lmsysorg/sglang:v0.5.9 -c 'export C=3; sglang serve m --tp $A'");
  const Command command = launch::read_command(texts_of(found.servers.at(0).words), all_servers());
  EXPECT_THAT(command.words, ElementsAre("sglang", "serve", "m", "--tp", "1"));
  EXPECT_EQ(command.environment, (launch::Variables{{"A", "1"}, {"C", "3"}}));
  EXPECT_EQ(found.servers[0].resources.shared_memory, 2 * kGiB);
  EXPECT_EQ(found.servers[0].resources.memory_limit, 8 * kGiB);
  EXPECT_THAT(started_by("docker run my/vllm-custom --model a"),
              ElementsAre("docker run --entrypoint '' my/vllm-custom vllm serve --model a"));
  EXPECT_THAT(started_by("apptainer run --nv -B /a:/b /i/vllm-openai_v0.19.1.sif --model m"),
              ElementsAre("docker run --ipc=host -v /a:/b vllm-openai:v0.19.1 --model m"));
}

TEST(ScriptReader, KeepsWhatItFetchesAndInstalls) {
  const FoundServer pulled =
      in_script("ollama serve &\nfor m in a b:8b; do ollama pull $m; done").servers.at(0);
  ASSERT_EQ(pulled.models.size(), 2U);
  EXPECT_EQ(pulled.models[1].model, "ollama:b:8b");
  const FoundServer fetched =
      in_script("pip install vllm==0.19.1\nhf download o/m --local-dir m\nvllm serve ./m")
          .servers.at(0);
  EXPECT_EQ(fetched.models.at(0).model, "o/m");
  EXPECT_EQ(fetched.models[0].path, "./m");
  EXPECT_EQ(fetched.annotations.at(0).value, "vllm@0.19.1");
  EXPECT_EQ(in_script("hf download o/m --include '*Q4*' --local-dir m\nllama-server -m m/a.gguf")
                .servers.at(0)
                .models.at(0)
                .model,
            "o/m:a.gguf");
}

TEST(ScriptReader, ACommentGivesOptionsToTheServersBelowIt) {
  const Found found = in_script(
      "# kvgauge: context=8k sequences=2\nvllm serve a\n# kvgauge: context=1k\n"
      "vllm serve b\n# kvgauge: skip=true\nvllm serve c");
  ASSERT_EQ(found.servers.size(), 2U);
  EXPECT_EQ(found.servers[0].annotations.at(0).value, "8k");
  EXPECT_EQ(found.servers[1].annotations.at(1).value, "1k");
  EXPECT_THAT(refusal_of([] { in_script("\n# kvgauge: context 8k"); }),
              HasSubstr("s.sh:2: write each"));
}

TEST(SlurmJob, GivesCardsNodesMemoryAndTheirVariables) {
  const Found found = in_script(
      "#!/bin/bash\n#SBATCH -J chat -N 2 # two\n#SBATCH --gres=gpu:h100:4\n##SBATCH --mem=1G\n"
      "#SBATCH --mem-per-gpu 64G\nmodule load cuda\n#SBATCH --nodes=9\n"
      "srun vllm serve m -tp $SLURM_GPUS_ON_NODE -pp ${SLURM_NNODES:-1}");
  EXPECT_THAT(lines_of(found), ElementsAre("srun vllm serve m -tp 4 -pp 2"));
  const Resources& resources = found.servers.at(0).resources;
  EXPECT_EQ(resources.cards, 4);
  EXPECT_EQ(resources.nodes, 2);
  EXPECT_EQ(resources.machines.at(0).card, "h100");
  EXPECT_EQ(resources.memory_limit, 256 * kGiB);
  EXPECT_EQ(found.servers[0].name, "chat");

  const Resources other =
      in_script("#SBATCH --gpus=4 --nodes=2 -C 'l40s|h200' --mem=1000\nvllm serve m")
          .servers.at(0)
          .resources;
  EXPECT_EQ(other.cards, 2);
  EXPECT_EQ(other.machines.size(), 2U);
  EXPECT_EQ(other.memory_limit, 1000 * kMiB);
}

TEST(ScriptProcess, AContainersShellSeesItsVariablesAndFiles) {
  const auto at = [](const char* text) { return Word{text, {"p.yaml", 10}}; };
  Process process{.words = {at("sh"), at("-c"),
                            at("cd /app\n. ./env\nvllm serve $1 -tp $T --seed $S"), at("sh"),
                            at("m")}};
  process.variables = {at("S=${S}")};
  process.unknowns = {{"S", {"p.yaml", 4}, "It is secret."}};
  process.container = {at("docker"), at("run"), at("i")};
  process.files = {{"/app/env", "T=2", {"p.yaml", 30}}};
  const Found found = read_process(process, {"p.yaml"}, context_with({}));
  EXPECT_THAT(
      lines_of(found),
      ElementsAre(
          R"(docker run -w /app -e S="${S}" --entrypoint '' i vllm serve m -tp 2 --seed "${S}")"));
  EXPECT_EQ(found.servers.at(0).place.line, 12);
  EXPECT_THAT(unknowns_of(found), ElementsAre("S:4"));
}

TEST(ScriptReader, RefusesWhatNoShellReadsAndWhatHasNoEnd) {
  const std::pair<std::string, const char*> cases[] = {
      {"\necho 'a", "s.sh:2: the command has an opening '"},
      {"\nif a; then b", "s.sh:2: the block that starts here has no \"fi\""},
      {"a\ndone", "s.sh:2: a shell does not expect \"done\""},
      {"cat <<E\na\n E", "s.sh:1: no line holds only E"},
      {"f() { f; }; f", "nest more than"},
      {std::string(100, '(') + " a", "nests more than"},
      {"A=x; for i in {1..40}; do A=$(printf %s%s $A $A); done", "the limit"},
      {"a" + join(std::vector<std::string>(300, " >b"), ""), "limit of 256 redirections"},
      {". ./s.sh", "run or source one another"},
  };
  for (const auto& one : cases) {
    EXPECT_THAT(refusal_of([&] {
                  in_script(one.first, {{"s.sh", one.first}});
                }),
                HasSubstr(one.second));
  }
}

TEST(ScriptReader, ReadsCurlyQuotesAndSaysThatAShellDoesNot) {
  const Found found = in_script("echo it\u2019s up\nA=\u201c-c 8\u201d\nllama-server\u00a0$A");
  EXPECT_THAT(lines_of(found), ElementsAre("llama-server -c 8"));
  EXPECT_THAT(remarks_of(found.servers.at(0).remarks), HasSubstr("2: A curly quote"));
}

TEST(ScriptReader, ADamagedScriptIsReadOrRefused) {
  std::mt19937 random(1);
  int read = 0;
  for (int round = 0; round < 200; ++round) {
    std::string text = kDecidedScripts[random() % std::size(kDecidedScripts)];
    const std::string other = kDecidedScripts[random() % std::size(kDecidedScripts)];
    text.replace(random() % text.size(), random() % 4,
                 other.substr(random() % other.size(), random() % 9));
    const std::string refusal =
        refusal_of([&] { read += in_script(text).servers.empty() ? 0 : 1; });
    if (refusal != "(not refused)") {
      EXPECT_THAT(refusal, ::testing::StartsWith("s.sh:")) << text;
    }
  }
  EXPECT_GT(read, 50);
}

}  // namespace deployment_script_test
}  // namespace kvgauge::deployment::lines_test
