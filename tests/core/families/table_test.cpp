#include <algorithm>
#include <string>
#include <type_traits>
#include <vector>

#include "base/text.h"
#include "families/class_defaults.h"
#include "families/lookup.h"
#include "support/expect.h"
#include "support/models.h"

namespace kvgauge::families {
namespace families_table_test {

TEST(FamilyTable, GivesEachNameToOneRecord) {
  for (const Family& family : table::kFamilies) {
    EXPECT_EQ(find_family(family.name), &family) << family.name;
    for (const std::string_view alias : family.aliases) {
      EXPECT_EQ(find_family(alias), &family) << alias;
    }
  }
  for (const Wrapper& wrapper : table::kWrappers) {
    EXPECT_EQ(std::ranges::count(table::kWrappers, wrapper.name, &Wrapper::name), 1);
    EXPECT_EQ(find_family(wrapper.name), nullptr) << wrapper.name;
  }
}

TEST(FamilyTable, ListsEachArchitectureOnce) {
  std::vector<std::string_view> names;
  for (const Family& family : table::kFamilies) {
    for (const Architecture& architecture : family.gguf) names.push_back(architecture.name);
  }
  for (const RefusedArchitectures& refused : table::kRefusedArchitectures) {
    names.insert(names.end(), refused.names.begin(), refused.names.end());
  }
  for (const std::string_view name : names) EXPECT_EQ(std::ranges::count(names, name), 1) << name;
}

TEST(FamilyTable, ConvertsOnlyToListedArchitectures) {
  for (const Family& family : table::kFamilies) {
    EXPECT_EQ(find_architecture(family.converts_to).architecture.name, family.converts_to)
        << family.name;
  }
}

// Only a family that transformers can run has been measured.
TEST(FamilyTable, SpellsNamesAsTransformersDoes) {
  for (const Family& family : table::kFamilies) {
    if (family.evidence != Evidence::Calculated || !family.refusal.empty()) continue;
    EXPECT_TRUE(config_class_of(family.name)) << family.name;
  }
  for (const Wrapper& wrapper : table::kWrappers) {
    // Kimi K3's code ships with its checkpoint.
    EXPECT_EQ(config_class_of(wrapper.name).has_value(), wrapper.name != "kimi_k3") << wrapper.name;
  }
}

bool is_empty_or_object(std::string_view text) {
  return text.empty() || Json::parse(text, "the table").object() != nullptr;
}

TEST(FamilyTable, HoldsWellFormedDefaultsAndSpellings) {
  for (const Family& family : table::kFamilies) {
    EXPECT_TRUE(is_empty_or_object(family.layers.defaults)) << family.name;
    for (const Architecture& architecture : family.gguf) {
      EXPECT_TRUE(is_empty_or_object(architecture.built_in)) << architecture.name;
    }
    if (family.layers.spellings.empty()) continue;
    for (const std::string& entry : split(family.layers.spellings, ' ')) {
      EXPECT_EQ(std::ranges::count(entry, '='), 1) << family.name << ": " << entry;
    }
  }
  for (const Wrapper& wrapper : table::kWrappers) {
    EXPECT_TRUE(is_empty_or_object(wrapper.vision_defaults)) << wrapper.name;
  }
}

TEST(FamilyTable, AFamilyMayConvertToAnothersArchitecture) {
  const Model model = model_from_json(R"({"model_type": "bamba"})");
  EXPECT_EQ(model.gguf_architecture, "granitehybrid");
  EXPECT_TRUE(model.mix_traits.kv_heads_by_layer);
  EXPECT_EQ(find_architecture("granitehybrid").family, find_family("granitemoehybrid"));
}

template <typename Name, const char* Text>
concept Compiles = requires { typename std::bool_constant<!std::string_view(Name(Text)).empty()>; };

constexpr char kFamily[] = "gemma3_text";
constexpr char kWrapperAndArchitecture[] = "gemma3";
constexpr char kAlias[] = "kimi_k2";
constexpr char kMisspelt[] = "gemma_3";

TEST(FamilyTable, AMisspeltNameDoesNotCompile) {
  EXPECT_TRUE((Compiles<ModelType, kFamily>));
  EXPECT_TRUE((Compiles<ModelType, kWrapperAndArchitecture>));
  EXPECT_FALSE((Compiles<ModelType, kAlias>));
  EXPECT_FALSE((Compiles<ModelType, kMisspelt>));
  EXPECT_TRUE((Compiles<ArchitectureName, kWrapperAndArchitecture>));
  EXPECT_FALSE((Compiles<ArchitectureName, kFamily>));
}

}  // namespace families_table_test
}  // namespace kvgauge::families
