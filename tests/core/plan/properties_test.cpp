// What must hold between size, fit and the commands that they print, on seeded random questions.

#include <fmt/core.h>

#include <random>

#include "ask/answers.h"
#include "ask/subject.h"
#include "base/text.h"
#include "engines/command.h"
#include "kvgauge/kvgauge.h"
#include "library.h"
#include "plan/answer.h"
#include "plan/card_search.h"
#include "question/options.h"
#include "support/expect.h"
#include "support/files.h"
#include "support/program.h"
#include "support/tiny_model.h"

namespace kvgauge {
namespace plan_properties_test {

/// Builds each built-in model once, since a property asks about one of them hundreds of times.
class RememberedModels : public Sources {
 public:
  Model model(const std::string& name, const ReadOptions& options) const override {
    const auto known = std::ranges::find_if(
        models_, [&](const Remembered& one) { return one.name == name && one.options == options; });
    if (known != models_.end()) return known->model;
    Model model = local_sources().model(name, options);
    if (model.source.kind == Provenance::Kind::BuiltIn) models_.push_back({name, options, model});
    return model;
  }

  bool has_path(const std::string& path) const override { return local_sources().has_path(path); }
  bool has_file(const std::string& path) const override { return local_sources().has_file(path); }

 private:
  struct Remembered {
    std::string name;
    ReadOptions options;
    Model model;
  };
  mutable std::vector<Remembered> models_;
};

/// The answer to the words that the program prints for a question.
Answer asked_again(const Question& question) {
  const std::string line = shell_text({.words = asking::arguments_of(question)});
  static const RememberedModels kSources;
  return size(question_from(line), Variations{}, kSources).rows.front();
}

/// A refusal is no verdict, so it fails the test.
bool runs_on_its_cards(const Question& question) {
  const Verdict verdict = asked_again(question).verdict;
  return verdict.fits == true && verdict.spill.empty();
}

/// Every smaller server on the question's kind of card, with its command split anew.
void expect_no_fewer_cards(const Question& question, Count least = 1) {
  const Subject subject = read_subject(question, local_sources());
  const Scenario scenario = scenario_of(subject, question);
  const std::vector<Card>& cards = subject.hardware.cards;
  for (const Count count : server_sizes(*scenario.engine, cards.front())) {
    if (count < least || count >= std::ssize(cards)) continue;
    const Verdict verdict = judge(with_cards(scenario, std::vector(count, cards.front()))).verdict;
    ASSERT_TRUE(verdict.fits.has_value());
    EXPECT_FALSE(*verdict.fits && verdict.spill.empty()) << count << " of " << question.gpu;
  }
}

/// The command alone, as its printed line, with the load and the hardware of its question.
void expect_same_from_command(const Answer& answer) {
  const std::string line = shell_text(command_from(answer.command));
  SCOPED_TRACE(line);
  Question again{.context = answer.question.context,
                 .sequences = answer.question.sequences,
                 .command = shell_words(line),
                 .gpu = answer.question.gpu};
  if (contains(line, " GGUF of ") || contains(line, " checkpoint of ")) {
    EXPECT_THAT(refusal_of([&] { size(again, Variations{}); }), HasSubstr("is a placeholder"));
    EXPECT_THAT(lower(line), HasSubstr(lower(answer.question.model.weights)));
    again.model = answer.question.model;
  }
  const Answer passed_back = size(again, Variations{}).rows.front();
  EXPECT_EQ(passed_back.verdict.fits, answer.verdict.fits);
  EXPECT_EQ(passed_back.verdict.spill, answer.verdict.spill);
  EXPECT_EQ(passed_back.cache.kv.bytes, answer.cache.kv.bytes);
  EXPECT_EQ(passed_back.lines.weights.bytes, answer.lines.weights.bytes);
  EXPECT_EQ(total(passed_back.lines).bytes, total(answer.lines).bytes);
}

class Property : public ::testing::TestWithParam<std::string> {
 protected:
  template <typename Value>
  Value any_of(std::initializer_list<Value> values) {
    return values.begin()[random_() % values.size()];
  }

  /// Dense, sliding, sparse and hybrid models, from a tight fit to a loose one.
  Question any_question() {
    const bool gguf = GetParam() == "llama.cpp" || GetParam() == "ollama";
    const char* model =
        any_of({"llama-3.1-8b", "gemma-3-12b", "qwen3-30b-a3b", "qwen3.5-27b", "gpt-oss-20b"});
    const char* cards = gguf ? any_of({"rtx3060", "rtx4090", "rtx4090,rtx3060", "l4:2"})
                             : any_of({"l40s", "h100", "rtx4090:2", "l40s:2"});
    const int context = any_of({3000, 8192, 20000, 32768});
    const int sequences = any_of({1, 3, 16});
    Question question =
        question_from(fmt::format("{} --engine {} --gpu {} --context {} --sequences {}", model,
                                  GetParam(), cards, context, sequences));
    question.model.weights =
        gguf ? any_of({"Q4_K_M", "Q4_K_M", "Q8_0", ""}) : any_of({"", "", "fp8", "awq"});
    return question;
  }

  /// KVGAUGE_ROUNDS multiplies the rounds, for a longer search than the quick tests make.
  static int rounds(int usual) {
    const char* factor = std::getenv("KVGAUGE_ROUNDS");
    return usual * static_cast<int>(to_integer(factor != nullptr ? factor : "").value_or(1));
  }

 private:
  std::mt19937 random_{20};
};

TEST_P(Property, SizeAcceptsWhatFitReturnsAndNotOneStepMore) {
  int limits = 0;
  for (int round = 0; round < rounds(3); ++round) {
    const Question question = any_question();
    SCOPED_TRACE(join(asking::arguments_of(question), " "));
    const Fit found = fit(question);

    std::vector<Limit> contexts = found.frontier;
    if (found.longest_context) contexts.push_back(*found.longest_context);
    for (const Limit& limit : contexts) {
      Question next = limit.answer.question;
      EXPECT_TRUE(runs_on_its_cards(next));
      next.context = Positions{limit.value + 1};
      EXPECT_TRUE(next.context > found.model.trained_length || !runs_on_its_cards(next));
      next.context = Positions{1 + limit.value * any_of({2, 5, 7, 9}) / 10};
      EXPECT_TRUE(runs_on_its_cards(next)) << next.context->count;
      ++limits;
    }
    if (found.most_sequences) {
      Question next = found.most_sequences->answer.question;
      EXPECT_TRUE(runs_on_its_cards(next));
      next.sequences = found.most_sequences->value + 1;
      EXPECT_FALSE(runs_on_its_cards(next));
    }
    if (found.largest_weights) {
      EXPECT_TRUE(runs_on_its_cards(found.largest_weights->question));
    }
    for (const Plan& choice : found.fewest_cards) {
      EXPECT_TRUE(runs_on_its_cards(choice.answer.question));
      if (choice.replicas == 1) expect_no_fewer_cards(choice.answer.question);
    }
  }
  EXPECT_GT(limits, 0);
}

TEST_P(Property, AFixHasTheFewestCardsThatWork) {
  int fixes = 0;
  for (int round = 0; round < rounds(4); ++round) {
    Question question = any_question();
    question.gpu = any_of({"rtx3060", "rtx4060"});
    question.sequences = any_of({2, 4});
    question.context = Positions{GetParam() == "transformers" ? 2048 : 32'768};
    SCOPED_TRACE(join(asking::arguments_of(question), " "));
    for (const Fix& fix : size(question).fixes) {
      if (!fix.question.gpu.starts_with(question.gpu + ":")) continue;
      EXPECT_TRUE(runs_on_its_cards(fix.question));
      expect_no_fewer_cards(fix.question);
      ++fixes;
    }
  }
  EXPECT_GT(fixes, 0);
}

TEST_P(Property, EveryFixFits) {
  int fixes = 0;
  for (int round = 0; round < rounds(6); ++round) {
    Question question = any_question();
    if (round % 2 == 1) question.command = asked_again(question).command;
    if (round % 3 == 2) question.sequences = *question.sequences * 4;
    for (const Fix& fix : size(question).fixes) {
      EXPECT_EQ(asked_again(fix.question).verdict.fits, true)
          << join(asking::arguments_of(question), " ") << "\nwith " << fix.summary;
      EXPECT_NE(fix.summary, "");
      ++fixes;
    }
  }
  EXPECT_GT(fixes, 0);
}

TEST_P(Property, TheGroupsAndThePlacesAddUpToTheCache) {
  for (int round = 0; round < rounds(12); ++round) {
    const Question question = any_question();
    SCOPED_TRACE(join(asking::arguments_of(question), " "));
    const Answer answer = asked_again(question);
    Bytes groups;
    for (const CacheGroup& group : answer.cache.groups) groups += group.bytes;
    EXPECT_EQ(groups, answer.cache.kv.bytes + answer.cache.state.bytes);
    EXPECT_LE(answer.cache.useful_bytes, answer.cache.kv.bytes);
    EXPECT_LE(answer.lines.scratch.low, answer.lines.scratch.bytes);
    EXPECT_GE(answer.lines.scratch.high, answer.lines.scratch.bytes);
  }
}

class Server : public Property {};

TEST_P(Server, EveryPrintedCommandGivesTheSameAnswerOrIsRefusedForItsPlaceholder) {
  const ScratchFolder folder;
  const bool gguf = GetParam() == "llama.cpp" || GetParam() == "ollama";
  for (int round = 0; round < rounds(8); ++round) {
    Question question = any_question();
    question.kv_dtype = gguf ? any_of({"", "q8_0"}) : any_of({"", "fp8"});
    if (gguf && round % 4 == 1) {
      question.model = {.name = folder.write("tiny.gguf", tiny_gguf())};
      question.context = Positions{any_of({200, 512})};
      question.kv_dtype.clear();
    }
    if (round % 4 == 2) question.context.reset();
    SCOPED_TRACE(join(asking::arguments_of(question), " "));
    const Answer answer = size(question);
    expect_same_from_command(answer);
    for (const Fix& fix : answer.fixes) {
      const Answer fixed = asked_again(fix.question);
      EXPECT_EQ(fixed.command, fix.command);
      expect_same_from_command(fixed);
    }
    if (round % 4 != 1 && round % 4 != 3) continue;
    const Fit found = fit(question);
    for (const std::optional<Limit>& limit : {found.longest_context, found.most_sequences}) {
      if (limit) expect_same_from_command(limit->safe_answer.value_or(limit->answer));
    }
    for (const std::optional<Answer>& other : {found.largest_weights, found.offloaded}) {
      if (other) expect_same_from_command(*other);
    }
    for (const Plan& choice : found.fewest_cards) expect_same_from_command(choice.answer);
  }
}

std::string engine_word(const ::testing::TestParamInfo<std::string>& engine) {
  return join(split(engine.param, '.'), "");
}

INSTANTIATE_TEST_SUITE_P(Engines, Property,
                         ::testing::Values("transformers", "llama.cpp", "ollama", "vllm", "sglang"),
                         engine_word);
INSTANTIATE_TEST_SUITE_P(Engines, Server,
                         ::testing::Values("llama.cpp", "ollama", "vllm", "sglang"), engine_word);

}  // namespace plan_properties_test
}  // namespace kvgauge
