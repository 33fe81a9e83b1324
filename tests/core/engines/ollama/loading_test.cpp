#include "engines/ollama/loading.h"

#include "core/engines/ollama/jobs.h"
#include "input/launch/container.h"

namespace kvgauge::ollama {
namespace ollama_loading_test {

using ::testing::ContainsRegex;
using ::testing::EndsWith;

constexpr const char* kStart = "ollama serve & sleep 2 && kill -0 $! && ";

/// A question about the GGUF that `argument` names.
Job gguf_job(const std::string& argument, std::string_view line = "ollama serve") {
  Model model = small_llama();
  model.source = {.kind = Provenance::Kind::Gguf, .place = argument};
  if (argument.starts_with("org/")) model.source.hub_id = "org/repo";
  Job job = job_of(std::move(model), line);
  job.model_argument = argument;
  return job;
}

std::string printed(const Job& job) {
  return shell_text(engine().command_for(job, {.model = true}));
}

/// The job that the printed line alone gives.
Job read_back(Job job) {
  job.command = command_from(shell_words(printed(job)));
  job.options = {};
  return job;
}

std::string model_in(const Job& job) {
  const std::vector<Input> inputs = engine().inputs(*job.command, job.companions);
  return std::ranges::find(inputs, Input::Kind::Model, &Input::kind)->argument;
}

TEST(OllamaLoading, TheLineLoadsTheModelByTheNameThatOllamaTakes) {
  const std::string start = kStart;
  EXPECT_EQ(printed(gguf_job("ollama:qwen3:8b")), start + "ollama run qwen3:8b");
  EXPECT_EQ(printed(gguf_job("org/repo:Q8_0")), start + "ollama run hf.co/org/repo:Q8_0");
  EXPECT_THAT(printed(gguf_job("my models/a.gguf")),
              ContainsRegex(R"(printf '%s.n' 'FROM '"..PWD."'/my models/a.gguf' . ollama create )"
                            R"(kvgauge-[0-9a-f]{8} -f /dev/stdin && ollama run kvgauge-)"));
  Model model = in_q4("qwen3-8b");
  model.source = {.kind = Provenance::Kind::BuiltIn, .hub_id = "Qwen/Qwen3-8B"};
  const Job planned = job_of(std::move(model), "ollama serve");
  EXPECT_THAT(printed(planned), EndsWith("ollama run qwen3:8b-q4_K_M"));
}

TEST(OllamaLoading, TheLineReadsBackToTheSameFiguresWithNoOtherOption) {
  for (const char* line : {"ollama serve", "OLLAMA_HOST=:1 sudo ollama serve", "ollama run old",
                           "ls; ollama serve & ollama run old", "docker run ollama/ollama"}) {
    for (const char* model : {"ollama:qwen3:8b", "/data/a.gguf"}) {
      Job job = gguf_job(model, line);
      job.options.settings = {{"num_ctx", "3000"}, {"num_batch", "64"}};
      const Job again = read_back(job);
      EXPECT_EQ(launch::path_outside(*again.command, model_in(again)), model) << line;
      EXPECT_EQ(context_of(again), 3000) << line;
      EXPECT_EQ(all_lines(sized(again)).scratch.bytes, all_lines(sized(job)).scratch.bytes) << line;
      EXPECT_EQ(printed(again), printed(job));
    }
  }
}

TEST(OllamaLoading, EarlierStepsEndBeforeTheServerStarts) {
  EXPECT_EQ(printed(gguf_job("ollama:x", "systemctl stop ollama && ollama serve")),
            std::string("systemctl stop ollama; ") + kStart + "ollama run x");
}

TEST(OllamaLoading, AContainerIsAskedThroughExecAndGainsAMountForTheFile) {
  EXPECT_THAT(
      printed(gguf_job("/data/a.gguf", "sudo docker run --name o ollama/ollama")),
      ContainsRegex("^sudo docker run --name o -v /data:/mnt/0:ro -d ollama/ollama && sleep 2 && "
                    ".* 'FROM /mnt/0/a.gguf' . sudo docker exec -i o ollama create .* && "
                    "sudo docker exec o ollama run kvgauge-"));
}

TEST(OllamaLoading, AUsersOwnLineIsLeftUntilItsModelIsReplaced) {
  const char* line = "ollama create mine -f Modelfile && ollama run mine";
  Job job = gguf_job("ollama:base", line);
  job.companions.texts["Modelfile"] = "FROM base\nPARAMETER num_ctx 3000";
  EXPECT_EQ(printed(job), line);

  job.options.settings["num_batch"] = "64";
  EXPECT_THAT(printed(job), HasSubstr("ollama create mine -f Modelfile && printf '%s\\n' "
                                      "'FROM mine' 'PARAMETER num_batch 64' |"));
  EXPECT_EQ(context_of(read_back(job)), 3000);

  Job other = gguf_job("ollama:other", line);
  other.companions = job.companions;
  EXPECT_EQ(model_in(read_back(other)), "ollama:other");
  EXPECT_EQ(context_of(read_back(other)), 3000);
  EXPECT_THAT(printed(other), ::testing::Not(HasSubstr("mine")));
}

}  // namespace ollama_loading_test
}  // namespace kvgauge::ollama
