#include <string>

#include "support/expect.h"
#include "support/files.h"
#include "transformers/runner.h"

namespace kvgauge::load_test::in_process {
namespace transformers_setup_test {

Question question_about(const std::string& model) {
  Question question;
  question.model.name = model;
  question.engine = "transformers";
  question.input = Positions{100};
  question.output = Positions{28};
  return question;
}

TEST(TransformersSetup, SetsOnlyTheFormatOfRandomWeights) {
  const Json setup = setup_for(question_about("llama-3.1-8b"));

  EXPECT_EQ(setup["loading"].dump(), R"({"dtype":"bfloat16"})");
  EXPECT_EQ(setup["generation"].dump(), R"({"num_beams":1})");
  EXPECT_EQ(setup["cards"].integer(), 0);
}

TEST(TransformersSetup, GivesABuiltInNameAndALoneConfigRandomWeights) {
  const ScratchFolder folder;
  const std::string config = folder.write("config.json", R"({"model_type": "llama"})");

  const Json built_in = setup_for(question_about("llama-3.1-8b"));
  EXPECT_EQ(built_in["random_weights"].boolean(), true);
  EXPECT_EQ(built_in["config"]["num_key_value_heads"].integer(), 8);
  const Json lone = setup_for(question_about(config));
  EXPECT_EQ(lone["random_weights"].boolean(), true);
  EXPECT_EQ(*lone["source"].string(), config);
}

TEST(TransformersSetup, PassesCardsAndTheirLimitsToFromPretrained) {
  Question question = question_about("llama-3.1-8b");
  question.gpu = "rtx4090:2";
  question.dtype = "f16";
  question.settings = {{"device_map", "sequential"}, {"max_memory", "0:1GiB,1:20GiB"}};

  const Json setup = setup_for(question);

  EXPECT_EQ(setup["cards"].integer(), 2);
  EXPECT_EQ(setup["loading"].dump(), R"({"dtype":"float16","device_map":"sequential",)"
                                     R"("max_memory":{"0":1073741824,"1":21474836480}})");
}

TEST(TransformersSetup, ReservesAStaticCacheOnlyAsTheQuestionStates) {
  Question question = question_about("llama-3.1-8b");
  question.cache = "static";
  EXPECT_TRUE(setup_for(question)["generation"]["max_cache_len"].is_null());

  question.context = Positions{4096};
  EXPECT_EQ(setup_for(question)["generation"]["max_cache_len"].integer(), 4096);
}

TEST(TransformersSetup, NamesTheBackendThatWasSized) {
  Question question = question_about("llama-3.1-8b");
  question.kv_dtype = "int8";

  const Json config = setup_for(question)["generation"]["cache_config"];

  EXPECT_EQ(*config["backend"].string(), "hqq");
  EXPECT_EQ(config["nbits"].integer(), 8);
}

TEST(TransformersSetup, RefusesAModelThatIsOnlyAPlan) {
  Question question = question_about("llama-3.1-8b");
  question.model.kv_heads = 4;

  EXPECT_THAT(refusal_of([&] { setup_for(question); }), HasSubstr("name a real model"));
}

}  // namespace transformers_setup_test
}  // namespace kvgauge::load_test::in_process
