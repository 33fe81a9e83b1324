#include "input/overrides.h"

#include "support/expect.h"

namespace kvgauge {
namespace input_overrides_test {

std::string overridden(std::string_view text, std::string_view overrides) {
  Json config = Json::parse(text, "config");
  apply_overrides(config, overrides);
  return config.dump();
}

TEST(Overrides, ChangeANestedConfigFieldByField) {
  EXPECT_EQ(overridden(R"({"text_config": {"a": 1, "b": 2}})", R"({"text_config": {"b": 3}})"),
            R"({"text_config":{"a":1,"b":3}})");
}

TEST(Overrides, ReplaceAnyOtherValueWhole) {
  EXPECT_EQ(overridden(R"({"rope_scaling": {"a": 1}})", R"({"rope_scaling": {"b": 3}, "c": 4})"),
            R"({"rope_scaling":{"b":3},"c":4})");
}

TEST(Overrides, MustBeAnObject) {
  EXPECT_THAT(refusal_of([] { overridden("{}", "[1]"); }), HasSubstr("are a list"));
}

}  // namespace input_overrides_test
}  // namespace kvgauge
