#include <tuple>

#include "kvgauge/sheet.h"
#include "support/expect.h"
#include "support/program.h"

namespace kvgauge {
namespace question_cases_test {

using Numbers = std::tuple<std::int64_t, std::int64_t, std::int64_t>;

/// Sequences, input and output.
Numbers load_in(std::string_view options, Case which) {
  const Question question = question_for({.question = question_from(options)}, which);
  return {*question.sequences, question.input->count, question.output->count};
}

TEST(SheetCases, ChangeOneDimensionAtATime) {
  const char* options = "--input 400 --long-input 900 --output 100 --sequences 4";
  EXPECT_EQ(load_in(options, Case::Usual), Numbers(1, 400, 100));
  EXPECT_EQ(load_in(options, Case::Long), Numbers(1, 900, 100));
  EXPECT_EQ(load_in(options, Case::Concurrent), Numbers(4, 400, 100));
  EXPECT_EQ(load_in(options, Case::Corner), Numbers(4, 900, 100));
}

TEST(SheetCases, SplitAWholeLengthAndKeepIt) {
  EXPECT_EQ(load_in("--context 8k --sequences 2", Case::Concurrent), Numbers(2, 7936, 256));
  EXPECT_EQ(load_in("--context 400 --output 10", Case::Long), Numbers(1, 390, 10));
  EXPECT_EQ(load_in("--input 400", Case::Usual), Numbers(1, 300, 100));
}

TEST(SheetCases, KeepTheTotalAndTheLongestOfRaggedLengths) {
  const char* options = "--lengths 1000,4000,4000 --output 100";
  EXPECT_EQ(load_in(options, Case::Concurrent), Numbers(3, 2900, 100));
  EXPECT_EQ(load_in(options, Case::Long), Numbers(1, 3900, 100));
}

TEST(SheetCases, TakeTheCapacityOfACommandThatHasNoLoad) {
  EXPECT_EQ(load_in("-- llama-server -m llama-3.1-8b -c 8192 -np 4", Case::Concurrent),
            Numbers(4, 2048 - 256, 256));
}

}  // namespace question_cases_test
}  // namespace kvgauge
