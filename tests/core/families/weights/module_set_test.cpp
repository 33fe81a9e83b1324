#include "families/weights/module_set.h"

#include "support/expect.h"

namespace kvgauge::families::weights {
namespace weights_module_set_test {

TEST(ModuleSet, ANameMatchesWholeParts) {
  const ModuleSet set({"gate", "model.language_model.layers.1.self_attn"});
  EXPECT_TRUE(set.holds("layers.7.mlp.gate"));
  EXPECT_FALSE(set.holds("layers.7.mlp.gate_proj"));
  EXPECT_TRUE(set.holds("layers.1.self_attn.q_proj"));
  EXPECT_FALSE(set.holds("layers.11.self_attn.q_proj"));
}

TEST(ModuleSet, ReadsGlobsAndPatterns) {
  const ModuleSet set({"model.layers.*.self_attn", R"(re:model\.layers\.[01]\.mlp\..*)"});
  EXPECT_TRUE(set.holds("layers.3.self_attn.k_proj"));
  EXPECT_TRUE(set.holds("layers.1.mlp.up_proj"));
  EXPECT_FALSE(set.holds("layers.2.mlp.up_proj"));
  EXPECT_TRUE(set.complete());
}

TEST(ModuleSet, OneExpertStandsForItsStack) {
  EXPECT_TRUE(
      ModuleSet({"model.layers.0.mlp.experts.17.up_proj"}).holds("layers.0.mlp.experts.0.up_proj"));
}

TEST(ModuleSet, SaysWhenAPatternCannotBeRead) {
  const ModuleSet set({"re:(?!.*mlp).*", "re:.*lm_head", 7});
  EXPECT_FALSE(set.complete());
  EXPECT_TRUE(set.holds("lm_head"));
}

}  // namespace weights_module_set_test
}  // namespace kvgauge::families::weights
