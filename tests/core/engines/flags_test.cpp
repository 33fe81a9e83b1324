#include "engines/flags.h"

#include "support/expect.h"

namespace kvgauge {
namespace engines_flags_test {

using enum Flag::Takes;
using enum Flag::Effect;
using ::testing::ElementsAre;

constexpr Flag kFlags[] = {
    {"-c --ctx-size", Value, Modelled, "CTX"},
    {"-kvu --kv-unified !-no-kvu", Nothing},
    {"--port --host", Value, Harmless},
    {"--names", Values, Harmless},
};

Flags flags_of(std::string_view line, bool abbreviations = false) {
  return {command_from(shell_words(line)), {kFlags, 1, abbreviations}};
}

TEST(Flags, ReadsEverySpellingAndTakesTheLast) {
  EXPECT_EQ(flags_of("run -c 1 --ctx_size=2").integer("-c"), 2);
  EXPECT_EQ(flags_of("run -c -1").integer("-c"), -1);
  EXPECT_EQ(flags_of("run -kvu -no-kvu").toggle("-kvu"), false);
  EXPECT_EQ(flags_of("run").toggle("-kvu"), std::nullopt);
}

TEST(Flags, PrefersAFlagToItsVariable) {
  EXPECT_EQ(flags_of("CTX=1 run").integer("-c"), 1);
  EXPECT_EQ(flags_of("CTX=1 run -c 2").integer("-c"), 2);
}

TEST(Flags, AcceptsAPrefixOnlyWhereTheEngineDoes) {
  EXPECT_EQ(flags_of("run --ctx 2", true).integer("-c"), 2);
  EXPECT_FALSE(flags_of("run --ctx 2").has("-c"));
}

TEST(Flags, SetsPositionalsApartFromValues) {
  const Flags flags = flags_of("run model --names a b -kvu other");
  EXPECT_THAT(flags.positionals(), ElementsAre("model", "other"));
  EXPECT_THAT(flags.all("--names"), ElementsAre("a", "b"));
}

TEST(Flags, RefusesAMissingOrMalformedValue) {
  EXPECT_EQ(refusal_of([] { flags_of("run -c"); }), "run -c: the value is missing");
  EXPECT_THAT(refusal_of([] { flags_of("run -c 8k").integer("-c"); }), HasSubstr("\"8k\""));
}

TEST(Flags, RewritesInPlaceInTheUsersSpelling) {
  Flags flags = flags_of("CTX=1 run -c 2 --port 80 --ctx-size=3 -kvu");
  flags.set("-c", "4").set_toggle("-kvu", false);
  EXPECT_EQ(shell_text(flags.command()), "run --ctx-size 4 --port 80 -no-kvu");
}

}  // namespace engines_flags_test
}  // namespace kvgauge
