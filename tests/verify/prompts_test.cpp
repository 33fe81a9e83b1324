#include "prompts.h"

#include <set>

#include "support/expect.h"
#include "verify/bursts.h"

namespace kvgauge::load_test {
namespace verify_prompts_test {

using PromptForm = Abilities::Form;

PromptMaker maker_from(const std::string& lines, Count length, PromptForm form) {
  const Source source{"requests.jsonl", std::make_shared<const std::string>(lines)};
  PromptMaker maker(letter_codec(),
                    read_own_requests(source, letter_codec(), {Positions{length}}, 4, [] {}), 1);
  maker.set_form(form);
  return maker;
}

TEST(SyntheticPrompts, HaveTheExactLengthInEveryFormAndShareNoPrefix) {
  const Codec codec = letter_codec();
  for (const PromptForm form : {PromptForm::Tokens, PromptForm::Text, PromptForm::Chat}) {
    PromptMaker maker(codec, {}, 42);
    maker.set_form(form);
    std::set<TokenIds> starts;
    for (Count length = 24; length < 224; ++length) {
      const Prompt prompt = maker.synthetic(Positions{length}).value();
      TokenIds seen = prompt.tokens;
      if (form == PromptForm::Text) seen = codec.encode(prompt.text, true);
      if (form == PromptForm::Chat) seen = codec.encode(codec.render(prompt.chat), false);
      ASSERT_EQ(std::ssize(seen), length);
      seen.resize(prompt.opening.count + 1);
      EXPECT_TRUE(starts.insert(seen).second);
    }
  }
}

TEST(SyntheticPrompts, WithoutATokenizerAreTokensAwayFromTheSpecialOnes) {
  PromptMaker maker({.vocabulary = 800}, {}, 1);
  EXPECT_THAT(maker.synthetic(Positions{500})->tokens,
              ::testing::Each(::testing::AllOf(::testing::Ge(100), ::testing::Lt(700))));
  maker.set_form(PromptForm::Text);
  EXPECT_THAT(refusal_of([&] { maker.synthetic(Positions{500}); }), HasSubstr("needs a tokenizer"));
}

TEST(SyntheticPrompts, CannotBeShorterThanTheTemplate) {
  PromptMaker maker(letter_codec(), {}, 1);
  EXPECT_FALSE(maker.synthetic(Positions{10}, true));
}

TEST(RecallPrompts, HideTheirFactNearTheStartWithOneBos) {
  PromptMaker maker(letter_codec(), {}, 1);
  maker.set_form(PromptForm::Text);
  const RecallPrompt recall = maker.recall(Positions{2000}).value();
  EXPECT_EQ(recall.prompt.length, Positions{2000});
  EXPECT_LT(recall.prompt.text.find(recall.fact), recall.prompt.text.size() / 5);
  EXPECT_EQ(std::ranges::count(recall.prompt.tokens, 1), 1);
}

TEST(OwnPrompts, GoAsTheyAreAtTheirLengthAndAreNotRepeatedWhileOthersRemain) {
  PromptMaker maker = maker_from(R"({"prompt": "abcdefghi"}
{"prompt": "far too long for the sheet"}
{"prompt": "abcdeXXXX", "id": "other"})",
                                 10, PromptForm::Text);
  EXPECT_EQ(maker.own(Positions{10}, 4)->text, "abcdefghi");
  const Prompt second = maker.own(Positions{10}, 4).value();
  EXPECT_EQ(second.id, "other");
  EXPECT_EQ(second.repeated, Positions{6});
  EXPECT_EQ(maker.own(Positions{10}, 4)->repeated, Positions{10});
  EXPECT_EQ(maker.lengthened(), 0);
}

TEST(OwnPrompts, AreLengthenedAtTheFront) {
  for (const char* line : {R"({"messages": [{"role": "user", "content": "Why?"}]})",
                           R"({"prompt": "Why?"})", R"({"prompt": [1, 87, 104, 121, 63]})"}) {
    PromptMaker maker = maker_from(line, 300, PromptForm::Tokens);
    const Prompt prompt = maker.own(Positions{300}, 4).value();
    EXPECT_EQ(std::ssize(prompt.tokens), 300);
    EXPECT_GT(
        std::ranges::search(prompt.tokens, TokenIds{'h', 'y', '?'}).begin() - prompt.tokens.begin(),
        280);
    EXPECT_EQ(prompt.tokens.front(), 1);
    EXPECT_EQ(maker.lengthened(), 1);
  }
}

TEST(OwnPrompts, AreRefusedWithTheirPlace) {
  const auto refusal = [](const char* lines) {
    return refusal_of([&] { maker_from(lines, 5, PromptForm::Tokens); });
  };
  EXPECT_THAT(refusal("{\"prompt\": \"a\"}\n{\"prompt\": [1, 9999]}"),
              HasSubstr("requests.jsonl:2: 9999 is not a token id"));
  EXPECT_THAT(refusal(R"({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]})"),
              HasSubstr("requests.jsonl:1: it holds more than text"));
  EXPECT_THAT(refusal(R"({"prompt": "much too long"})"), HasSubstr("no request is as short as"));
}

}  // namespace verify_prompts_test
}  // namespace kvgauge::load_test
