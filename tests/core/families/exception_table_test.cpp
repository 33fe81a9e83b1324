#include "engines/exception_table.h"

#include <string>
#include <vector>

#include "engines/llamacpp/exceptions.h"
#include "support/expect.h"

namespace kvgauge {
namespace families_exception_table_test {

struct Traits {
  Count page = 16;
};

constexpr FamilyRow<Traits> kPages[] = {
    {{"mistral", "qwen2"}, {.page = 32}},
    {{"llava"}, {.page = 64}},
};

Count page_of(const std::string& family, const std::string& model_type) {
  return exceptions_in(kPages, Model{.family = family, .model_type = model_type}).page;
}

TEST(ExceptionTable, PrefersAWrappersRowToThatOfItsFamily) {
  EXPECT_EQ(page_of("qwen2", "qwen2"), 32);
  EXPECT_EQ(page_of("mistral", "mistral3"), 32);
  EXPECT_EQ(page_of("mistral", "llava"), 64);
  EXPECT_EQ(page_of("llama", ""), 16);
}

constexpr FamilyRow<Traits> kRepeated[] = {{{"mistral", "qwen2"}, {}}, {{"qwen2"}, {}}};

TEST(ExceptionTable, FindsANameWithTwoRows) {
  EXPECT_TRUE(names_each_once(kPages));
  EXPECT_FALSE(names_each_once(kRepeated));
}

// The compiler checks an engine's names against the records. This checks the other way.
TEST(ExceptionTable, LlamaCppHasARowForEachFamilysArchitecture) {
  std::vector<std::string_view> unknown;
  for (const families::Family& family : families::table::kFamilies) {
    for (const families::Architecture& architecture : family.gguf) {
      const Model model{.gguf_architecture = std::string(architecture.name)};
      const std::string refusal = refusal_of([&] { llamacpp::architecture_of(model, {}); });
      if (refusal.find("no known release") != std::string::npos)
        unknown.push_back(architecture.name);
    }
  }
  // No known release loads GPT-J, and the others are names from Ollama's library.
  EXPECT_THAT(unknown, ::testing::UnorderedElementsAre("gptj", "deepseekocr", "glm4moelite",
                                                       "glmocr", "gptoss", "mllama",
                                                       "nemotron_h_omni", "olmo3", "qwen25vl"));
}

}  // namespace families_exception_table_test
}  // namespace kvgauge
