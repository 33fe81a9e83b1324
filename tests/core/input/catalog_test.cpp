#include "input/catalog.h"

#include <re2/re2.h>

#include <map>
#include <set>

#include "base/embedded.h"
#include "base/text.h"
#include "input/built_in.h"
#include "model/weight_plan.h"
#include "support/counted.h"
#include "support/expect.h"

namespace kvgauge {
namespace input_catalog_test {

std::string found(std::string_view name) { return find_built_in(name).value_or(BuiltIn{}).name; }

double active_parameters(const Model& model) {
  auto active = static_cast<double>(parameters_of(model.weights));
  const bool is_sparse = bytes_of(model.weights, Role::Expert) > Bytes{};
  for (const Tensor& tensor : model.weights.tensors) {
    if (is_sparse && contains(tensor.name, "per_layer_token_embd")) {
      active -= static_cast<double>(tensor.parameters);
    }
    if (tensor.role != Role::Expert) continue;
    const FeedForward& network = model.layers.at(tensor.layer.value()).feed_forward;
    active -= static_cast<double>(tensor.parameters * (network.experts - network.active_experts)) /
              static_cast<double>(network.experts);
  }
  return active;
}

TEST(Catalog, FindsANameInAnyCaseAndPunctuation) {
  EXPECT_EQ(found("Llama3.1_8B"), "llama-3.1-8b");
  EXPECT_EQ(found("gemma3:12b"), "gemma-3-12b");
  EXPECT_EQ(found("qwen3-30b"), "qwen3-30b-a3b");
  EXPECT_EQ(found("Llama-3.3-70B-Instruct"), "llama-3.3-70b");
}

TEST(Catalog, KeepsDigitsApart) {
  EXPECT_EQ(found("gemma-31b"), "");
  EXPECT_EQ(found("qwen-33-2b"), "");
  EXPECT_EQ(found(""), "");
}

TEST(Catalog, EveryModelIsFoundByNameAndHubIdAndCountedExactly) {
  const std::vector<BuiltIn> models = built_ins();
  EXPECT_GE(models.size(), 45);
  for (const BuiltIn& entry : models) {
    EXPECT_EQ(found(entry.name), entry.name);
    EXPECT_EQ(found(entry.hub_id), entry.name);
    const Model model = counted_model(entry.config);
    EXPECT_FALSE(model.weights.tensors.empty()) << entry.name;
    EXPECT_LE(model.blueprint.uncertainty, 0.001) << entry.name;
    EXPECT_TRUE(model.notes.empty()) << entry.name;
    EXPECT_EQ(entry.parameters, parameters_of(model.weights)) << entry.name;
    EXPECT_NEAR(static_cast<double>(entry.active_parameters), active_parameters(model),
                0.02 * active_parameters(model))
        << entry.name;
    EXPECT_EQ(is_for(entry, Use::Embedding),
              !entry.uses.empty() && model.purpose == Purpose::Embedding)
        << entry.name;
    EXPECT_TRUE(model.multimodal || !is_for(entry, Use::Vision)) << entry.name;
  }
}

TEST(Catalog, ReadsEntryByEntryWhatAWholeParseGives) {
  const Json whole = Json::parse(embedded_file("models.json"), "data/models.json");
  const std::vector<BuiltIn> models = built_ins();
  ASSERT_EQ(models.size(), whole.object()->size());
  for (const BuiltIn& model : models) {
    const Json& entry = whole[model.name];
    EXPECT_EQ(model.config, entry["config"]) << model.name;
    if (entry["aliases"].is_null()) continue;
    for (const Json& alias : *entry["aliases"].array()) {
      EXPECT_EQ(found(*alias.string()), model.name);
    }
  }
}

TEST(Catalog, EveryUseDateAndFormatIsOneThatIsKnown) {
  const Model any = model_of_built_in(find_built_in("smollm2-135m").value(), {});
  std::set<std::string> formats;
  std::map<std::string, std::string> owners;
  for (const BuiltIn& model : built_ins()) {
    SCOPED_TRACE(model.name);
    for (const Use use : model.uses) EXPECT_LT(static_cast<std::size_t>(use), std::size(kUseNames));
    EXPECT_TRUE(RE2::FullMatch(model.released, R"((20\d\d-(0[1-9]|1[0-2]))?)"));
    for (const Copy& copy : model.copies) {
      formats.insert(copy.format);
      EXPECT_EQ(owners.try_emplace(lower(copy.name), model.name).first->second, model.name);
      EXPECT_EQ(contains(copy.name, "/"), copy.kind != Copy::Kind::Ollama) << copy.name;
    }
  }
  for (const std::string& format : formats) {
    EXPECT_EQ(lower(weights_as(any, format).format), lower(format));
  }
}

TEST(Catalog, FindsAModelByACopyOrItsHubIdButNotByAnAlias) {
  const auto owner = [](std::string_view name) {
    return find_published_as(name).value_or(BuiltIn{}).name;
  };
  EXPECT_EQ(owner("unsloth/Qwen3-8B-GGUF"), "qwen3-8b");
  EXPECT_EQ(owner("qwen/qwen3-8b-awq"), "qwen3-8b");
  EXPECT_EQ(owner("qwen3:8b-q4_k_m"), "qwen3-8b");
  EXPECT_EQ(owner("meta-llama/Llama-3.1-8B-Instruct"), "llama-3.1-8b");
  EXPECT_EQ(owner("meta-llama/Llama-3.1-8B"), "");
  EXPECT_EQ(owner("config"), "");
}

TEST(Catalog, ChoosesAGgufOfARepositoryAsLlamaCppDoes) {
  const auto format = [](std::string_view argument) {
    return model_of_copy(argument, {}, "").value_or(Model{}).weights.format;
  };
  EXPECT_EQ(format("unsloth/Qwen3-8B-GGUF:q8_0"), "Q8_0");
  EXPECT_EQ(format("unsloth/Qwen3-8B-GGUF"), "Q4_K_M");
  EXPECT_EQ(format("unsloth/Qwen3.6-35B-A3B-GGUF:Q4_K_M"), "UD-Q4_K_M");
  EXPECT_EQ(format("ggml-org/gpt-oss-20b-GGUF:MXFP4"), "Q8_0");
  EXPECT_EQ(format("unsloth/Qwen3-8B-GGUF:TQ1_0"), "");
  EXPECT_EQ(format("Qwen/Qwen3-8B-AWQ:Q4_K_M"), "");
  EXPECT_EQ(format("ollama:unsloth/Qwen3-8B-GGUF"), "");
}

}  // namespace input_catalog_test
}  // namespace kvgauge
