#include "core/engines/ollama/jobs.h"
#include "engines/ollama/modelfile.h"

namespace kvgauge::ollama {
namespace ollama_commands_test {

using ::testing::ElementsAre;
using ::testing::Pair;

std::vector<std::string> inputs_of(std::string_view line, const Companions& read = {}) {
  std::vector<std::string> arguments;
  for (const Input& input : engine().inputs(command_from(shell_words(line)), read)) {
    arguments.push_back(input.argument);
  }
  return arguments;
}

TEST(OllamaCommand, ANameIsOllamasOwnUnlessItIsPlainlyAPathOrAnAddress) {
  EXPECT_THAT(inputs_of("ollama run --verbose llama3.1:8b hello"),
              ElementsAre("ollama:llama3.1:8b"));
  EXPECT_THAT(inputs_of("ollama run models/a.gguf"), ElementsAre("models/a.gguf"));
  EXPECT_THAT(inputs_of("ollama run hf.co/org/name:Q8_0"), ElementsAre("hf.co/org/name:Q8_0"));
  EXPECT_THAT(refusal_of([] { inputs_of("ollama list"); }), HasSubstr("loads no model"));
  EXPECT_THAT(refusal_of([] { inputs_of("ollama serve a.gguf"); }), HasSubstr("as MODEL"));
}

TEST(OllamaCommand, AModelfilesPathsStartFromItsFolder) {
  const Companions read{.texts = {{"mine/Modelfile", "FROM ./a.gguf\nADAPTER lora.gguf\n"}}};
  EXPECT_THAT(inputs_of("ollama create x -f mine/Modelfile", read),
              ElementsAre("mine/Modelfile", "mine/./a.gguf", "mine/lora.gguf"));
  EXPECT_THAT(inputs_of("ollama create x"), ElementsAre("Modelfile"));
}

TEST(OllamaModelfile, SkipsCommentsAndQuotedBlocksInAnyLetterCase) {
  const Modelfile modelfile = modelfile_from(
      "# FROM other\r\nfrom \"my model.gguf\"\r\n"
      "SYSTEM \"\"\"Say \"\"\" often.\nPARAMETER num_ctx 1\n\"\"\"\n"
      "MESSAGE user \"two\nlines\"\nParameter num_gpu 1\n  PARAMETER\tnum_gpu 20 ",
      "Modelfile");
  EXPECT_THAT(modelfile.from, ElementsAre("my model.gguf"));
  EXPECT_THAT(modelfile.parameters, ElementsAre(Pair("num_gpu", "20")));
}

TEST(OllamaModelfile, ARefusalNamesTheLine) {
  const auto refusal = [](const char* text) {
    return refusal_of([&] { modelfile_from(text, "Modelfile"); });
  };
  EXPECT_THAT(refusal("FROM a\n\nPARAMETR num_ctx 1"), HasSubstr("Modelfile:3: \"parametr\""));
  EXPECT_THAT(refusal("FROM a\nSYSTEM \"\"\"open\n"), HasSubstr("Modelfile:2: a quote"));
  EXPECT_THAT(refusal("FROM"), HasSubstr("FROM names nothing"));
  EXPECT_THAT(refusal("# nothing"), HasSubstr("no FROM"));
}

TEST(OllamaSettings, RequestOverridesModelfileOverridesStoredOverridesVariable) {
  Model model = small_llama();
  const char* create = "OLLAMA_CONTEXT_LENGTH=1000 ollama create x";
  const Companions plain{.texts = {{"Modelfile", "FROM base"}}};
  Job job = job_of(model, create);
  job.companions = plain;
  EXPECT_EQ(context_of(job), 1000);
  EXPECT_THAT(note_in(sized(job).notes, "server-variables"), HasSubstr("ollama serve"));

  model.source.options["num_ctx"] = "2000";
  job.model = std::make_shared<const Model>(model);
  EXPECT_EQ(context_of(job), 2000);
  EXPECT_THAT(note_in(sized(job).notes, "context-overridden"), HasSubstr("stored num_ctx"));

  job.companions.texts["Modelfile"] = "FROM base\nPARAMETER num_ctx 3000";
  EXPECT_EQ(context_of(job), 3000);
  job.options.settings["num_ctx"] = "40000";
  EXPECT_EQ(context_of(job), 16'384);
  EXPECT_THAT(note_in(sized(job).notes, "context-capped"), HasSubstr("trained length"));
}

TEST(OllamaSettings, AVariableThatOllamaMisreadsOrIgnoresIsNamed) {
  const Allocation allocation = sized(job_of(
      small_llama(), "OLLAMA_CONTEXT_LENGTH=8k OLLAMA_NUM_PARALEL=2 OLLAMA_HOST=x ollama serve"));
  EXPECT_EQ(allocation.capacity->length, Positions{4096});
  EXPECT_THAT(note_in(allocation.notes, "variable-misread"), HasSubstr("digits"));
  EXPECT_THAT(note_in(allocation.notes, "unknown-variable"), HasSubstr("OLLAMA_NUM_PARALLEL?"));
  EXPECT_EQ(allocation.host.kv.evidence, Evidence::FromSource);

  const Job inherited = job_of(small_llama(), "LLAMA_ARG_SWA_FULL=1 ollama serve");
  EXPECT_EQ(sized(inherited).host.kv.evidence, Evidence::Estimated);
}

TEST(OllamaSettings, AnOptionThatOllamaRejectsIsRefused) {
  const auto refusal = [](const std::string& name, const std::string& value) {
    Job job = job_of(small_llama(), "ollama serve");
    job.options.settings[name] = value;
    return refusal_of([&] { sized(job); });
  };
  EXPECT_THAT(refusal("numctx", "1"), HasSubstr("did you mean num_ctx"));
  EXPECT_THAT(refusal("num_ctx", "many"), HasSubstr("a whole number"));
  EXPECT_THAT(refusal("num_batch", "0"), HasSubstr("from 1"));
}

TEST(OllamaCommand, TheOnePrintedIsTheServersAndHoldsTheLoad) {
  for (const char* release : {"0.24", "0.33"}) {
    Job job = job_of(small_llama(), "OLLAMA_DEBUG=1 ollama run x", release);
    job.load = uniform(3, Positions{5000});
    job.options.kv_dtype = "q8_0";
    job.command = engine().command_for(job, {.capacity = true});
    EXPECT_EQ(shell_text(*job.command),
              "OLLAMA_DEBUG=1 OLLAMA_CONTEXT_LENGTH=5000 OLLAMA_NUM_PARALLEL=3 "
              "OLLAMA_FLASH_ATTENTION=1 OLLAMA_KV_CACHE_TYPE=q8_0 ollama serve & sleep 2 && "
              "kill -0 $! && ollama run x");
    EXPECT_TRUE(sized(job).holds_load.value().yes);
    EXPECT_EQ(sized(job).cache_format, "q8_0");
    EXPECT_EQ(engine().command_for(job, {.capacity = true}), job.command);
  }
}

TEST(OllamaLevers, EachSmallerCacheTakesEffect) {
  const Job job = job_of(small_llama(), "ollama run x", "0.24");
  const Lever caches = engine().levers(job).front();
  ASSERT_EQ(caches.size(), 2U);
  EXPECT_EQ(caches[0].summary, "OLLAMA_FLASH_ATTENTION=1 OLLAMA_KV_CACHE_TYPE=q8_0 ollama serve");
  EXPECT_LT(kv_of(caches[0].job), kv_of(job));
  EXPECT_LT(kv_of(caches[1].job), kv_of(caches[0].job));
}

TEST(OllamaLevers, AStoredContextIsMendedByNumCtx) {
  Model model = small_llama();
  model.source.options["num_ctx"] = "2048";
  Job job = job_of(model, "OLLAMA_CONTEXT_LENGTH=8192 ollama serve");
  job.load = uniform(1, Positions{8192});
  ASSERT_FALSE(sized(job).holds_load.value().yes);

  const Change change = engine().levers(job).at(1).at(0);
  EXPECT_THAT(change.summary, HasSubstr("num_ctx 8192"));
  EXPECT_TRUE(sized(change.job).holds_load.value().yes);
  EXPECT_THAT(shell_text(*change.job.command),
              HasSubstr("'PARAMETER num_ctx 8192' | ollama create"));
}

TEST(OllamaLevers, ForcingEveryLayerOntoTheCardKeepsTheDefaultContext) {
  const Job job = job_of(in_q4("qwen3-32b"), "ollama serve", "", {24});
  const Change change = engine().levers(job).at(3).at(0);
  EXPECT_THAT(change.summary, HasSubstr("num_gpu 65"));
  EXPECT_EQ(context_of(change.job), 32'768);
}

}  // namespace ollama_commands_test
}  // namespace kvgauge::ollama
