#include "picks/picks.h"

#include <fmt/core.h>

#include <cstdlib>
#include <random>

#include "ask/ask.h"
#include "ask/subject.h"
#include "base/text.h"
#include "engines/command.h"
#include "picks/ranking.h"
#include "question/options.h"
#include "support/expect.h"
#include "support/files.h"
#include "support/program.h"
#include "support/tiny_model.h"

namespace kvgauge {
namespace picks_test {

using ::testing::Not;
using Role = ModelPick::Role;

/// `size` takes the pick's arguments, finds that they fit, and gives its command and its speed.
void expect_runs_as_printed(const Json& pick) {
  Command arguments;
  for (const Json& word : *pick["arguments"].array()) arguments.words.push_back(*word.string());
  SCOPED_TRACE(shell_text(arguments));
  const Json sized = json_from("size " + shell_text(arguments));
  EXPECT_EQ(sized["fits"], Json(true));
  EXPECT_EQ(sized["command"], pick["command"]);
  EXPECT_EQ(sized["speed"], pick["speed"]);
  EXPECT_THAT(*pick["command"].string(), Not(HasSubstr("<")));
}

/// Picks among a few built-in models, so that a new one in the catalogue changes no test.
Picks picks_among(const std::vector<std::string>& names, const std::string& options,
                  const picks::Wants& wants = {}) {
  std::vector<picks::Contender> contenders = picks::built_in_contenders();
  std::erase_if(contenders,
                [&](const auto& one) { return std::ranges::count(names, one.name) == 0; });
  EXPECT_EQ(contenders.size(), names.size());
  const Question question = question_from(options);
  return picks::ranked(contenders, read_hardware(question, Sources(), false), question, wants);
}

std::string picked_as(Role role, const Picks& picks) {
  for (const ModelPick& pick : picks.models) {
    if (std::ranges::count(pick.roles, role) > 0) return pick.name;
  }
  return "(none)";
}

std::string line_of(const ModelPick& pick) { return join(pick.answer.command, " "); }

class SeededPicks : public ::testing::TestWithParam<int> {};

TEST_P(SeededPicks, FitBySizeAndNameTheirFiles) {
  std::mt19937 random(static_cast<unsigned>(GetParam()));
  const auto one_of = [&](const std::vector<std::string>& choices) {
    return choices[random() % choices.size()];
  };
  const std::string machine = one_of(
      {"--gpu rtx4070 --ram 64GB", "--gpu m3-pro-36gb", "--gpu strix-halo-128gb", "--ram 24GB",
       "--gpu rtx4060-laptop --ram 16GB", "--gpu rtx3090:2 --ram 32GB", "--gpu h100",
       "--gpu m2-16gb", "--gpu rx7800xt --ram 32GB", "--gpu 16GB", "--gpu arc-b580 --ram 16GB"});
  const std::string use = one_of({"chat", "code", "vision", "embedding"});
  const std::string context = use == "embedding" ? "512" : one_of({"4k", "16k", "32k"});
  const std::string line = fmt::format("fit {} --for {} --context {} --sequences {}", machine, use,
                                       context, one_of({"1", "1", "2"}));
  SCOPED_TRACE(line);
  const Json answer = json_from(line);
  ASSERT_FALSE(answer["models"].array()->empty());
  for (const Json& pick : *answer["models"].array()) expect_runs_as_printed(pick);
}

/// KVGAUGE_ROUNDS multiplies the seeds, for a longer search than the quick tests make.
int seeds() {
  const char* factor = std::getenv("KVGAUGE_ROUNDS");
  return 8 * static_cast<int>(to_integer(factor != nullptr ? factor : "1").value_or(1));
}

INSTANTIATE_TEST_SUITE_P(Seeds, SeededPicks, ::testing::Range(0, seeds()));

TEST(Picks, PutAsFewExpertsOnTheCpuAsLeaveTheCardRoom) {
  const Picks picks = picks_among({"qwen3.6-35b-a3b"}, "--gpu rtx4070 --ram 64GB --context 64k");

  const Answer& answer = picks.models.at(0).answer;
  EXPECT_THAT(answer.verdict.spill, HasSubstr("the experts of"));
  EXPECT_FALSE(answer.verdict.close);
  Question fewer = answer.question;
  const auto layers = std::ranges::find(fewer.command, "--n-cpu-moe") + 1;
  *layers = std::to_string(*to_integer(*layers) - 1);
  EXPECT_TRUE(size(fewer).verdict.close);
}

TEST(Picks, PutNothingOnAHostOfUnknownSize) {
  const Picks picks = picks_among({"qwen3.6-35b-a3b", "qwen3.5-9b"}, "--gpu rtx4060 --context 4k");
  ASSERT_EQ(picks.models.size(), 1U);
  EXPECT_EQ(picks.models[0].name, "qwen3.5-9b");
}

TEST(Picks, QuantiseTheCacheBeforeALayerLeavesTheCard) {
  // 4.4 GiB of weights and 8 GiB of f16 cache are over 12 GB; an 8-bit cache takes 4.25 GiB.
  const Picks picks = picks_among({"llama-3.1-8b"}, "--gpu rtx4070 --ram 64GB --context 64k");
  EXPECT_THAT(line_of(picks.models.at(0)), HasSubstr("-ctk q8_0 -ctv q8_0"));
  EXPECT_EQ(picks.models[0].answer.verdict.spill, "");
}

TEST(Picks, TheLongestContextFitsAndAStepMoreIsClose) {
  const ModelPick pick = picks_among({"llama-3.1-8b"}, "--gpu rtx4070 --context 8k").models.at(0);
  Question question = pick.answer.question;
  question.context = pick.longest_context;
  EXPECT_EQ(size(question).verdict.fits, true);
  EXPECT_FALSE(size(question).verdict.close);
  question.context = pick.longest_context + Positions{1024};
  EXPECT_TRUE(size(question).verdict.close);
}

TEST(Picks, EachRoleFollowsItsFact) {
  const Picks picks = picks_among({"gpt-oss-120b", "qwen3.6-27b", "qwen3-30b-a3b", "qwen3.5-4b"},
                                  "--gpu rtx4090 --ram 128GB --context 8k");
  EXPECT_EQ(picked_as(Role::Largest, picks), "gpt-oss-120b");
  EXPECT_EQ(picked_as(Role::Balanced, picks), "qwen3.6-27b");
  EXPECT_EQ(picked_as(Role::Fastest, picks), "qwen3-30b-a3b");
}

TEST(Picks, AnOldModelIsListedButNotPicked) {
  const Picks picks =
      picks_among({"llama-3.1-8b", "qwen3.5-4b"}, "--gpu rtx4090 --context 8k", {.all = true});
  EXPECT_EQ(picked_as(Role::Largest, picks), "qwen3.5-4b");
  EXPECT_EQ(picks.models.at(1).name, "llama-3.1-8b");
}

TEST(Picks, ATargetForSpeedRulesOutTheSlower) {
  const std::vector<std::string> names = {"qwen3.6-27b", "qwen3.5-4b"};
  const Picks picks =
      picks_among(names, "--gpu rtx4090 --context 8k", {.targets = {.min_speed = 80}, .all = true});
  ASSERT_EQ(picks.models.size(), 1U);
  EXPECT_GE(picks.models[0].answer.speed->decode.value, 80);
  EXPECT_THAT(
      picks_among(names, "--gpu rtx4090 --context 8k", {.targets = {.min_speed = 5000}}).reason,
      HasSubstr("less than --min-speed"));
}

TEST(Picks, TheEngineSuitsTheMachineUnlessItIsNamed) {
  const auto engine_on = [](const std::string& options) {
    return picks_among({"qwen3-8b"}, options + " --context 8k").models.at(0).answer.engine.name;
  };
  EXPECT_EQ(engine_on("--gpu rtx4090"), "llama.cpp");
  EXPECT_EQ(engine_on("--gpu rtx4090 --sequences 8"), "vllm");
  EXPECT_EQ(engine_on("--gpu h100"), "vllm");
  EXPECT_EQ(engine_on("--gpu m3-pro-36gb"), "mlx");
  EXPECT_EQ(engine_on("--gpu p40"), "llama.cpp");
  EXPECT_EQ(engine_on("--gpu h100 --engine ollama"), "ollama");
}

TEST(Picks, ForCodeAChatModelCountsOnlyWhereFewCodersRun) {
  const std::vector<std::string> names = {"qwen3-coder-30b-a3b", "glm-4.7-flash", "gpt-oss-20b",
                                          "qwen3-32b", "qwen3-8b"};
  const Picks large = picks_among(names, "--gpu rtx5090 --context 4k", {.use = Use::Code});
  EXPECT_EQ(picked_as(Role::Largest, large), "qwen3-coder-30b-a3b");
  const Picks small = picks_among(names, "--gpu rtx4060 --context 4k", {.use = Use::Code});
  EXPECT_EQ(picked_as(Role::Largest, small), "qwen3-8b");
  EXPECT_TRUE(small.rules.with_chat_models);
}

TEST(Picks, AModelThatItsDefaultEngineCannotHoldIsFirstShownAsPeopleRunIt) {
  const Fit found = fit(question_from("qwen3.6-35b-a3b --gpu rtx4070 --context 64k"));
  EXPECT_EQ(found.engine.name, "vllm");
  EXPECT_FALSE(found.fits);
  ASSERT_TRUE(found.other_way);
  EXPECT_EQ(size(found.other_way->question).verdict.fits, true);
  EXPECT_THAT(render(found),
              ::testing::ContainsRegex(
                  "^FITS as [^\n]*Q4_K_M on llama.cpp.* -hf .* --n-cpu-moe .* on vLLM"));
}

TEST(Picks, NoOtherWayIsShownBesideAnEngineThatIsNamedOrFits) {
  EXPECT_FALSE(fit(question_from("qwen3-8b --gpu rtx4060 --engine vllm")).other_way);
  EXPECT_FALSE(fit(question_from("qwen3-0.6b --gpu rtx4060")).other_way);
}

TEST(Picks, LeaveTheHostRoomForWhatTheServerSaves) {
  const ModelPick pick = picks_among({"qwen3.5-9b"}, "--ram 16GB --context 32k").models.at(0);
  EXPECT_THAT(line_of(pick), HasSubstr("--cache-ram"));
  EXPECT_EQ(note_in(pick.answer.notes, "saved-caches-outgrow-host"), "");
}

TEST(Picks, FillNoMoreThanAScreen) {
  const cli::Outcome outcome = run_line("fit --for code --context 64k --gpu rtx4070 --ram 64GB");
  EXPECT_EQ(outcome.status, cli::kAnswered);
  Count lines = 0;
  for (const std::string& line : split(trim(outcome.messages + outcome.output), '\n')) {
    lines += std::max<Count>(1, ceil_div(std::ssize(line), 100));
  }
  EXPECT_LE(lines, 24) << outcome.output;
}

/// A machine with 16 GiB and no card.
class WithoutCard : public Sources {
  Hardware machine(std::span<const Card> /*known*/) const override { return {.ram = 16 * kGiB}; }
};

TEST(Picks, OnThisMachineWithoutACardTheArgumentsGiveItsMemory) {
  asking::Request request{asking::Action::Fit};
  request.use = "embedding";
  const Picks picks = std::get<Picks>(asking::ask(request, WithoutCard()).value);
  EXPECT_EQ(picks.models.at(0).answer.question.ram, 16 * kGiB);

  request = {asking::Action::Size};
  request.question = question_from("qwen3-8b --gpu auto");
  EXPECT_THAT(refusal_of([&] { asking::ask(request, WithoutCard()); }),
              HasSubstr("found no NVIDIA, AMD or Intel card"));
}

TEST(Picks, NothingFittingIsANoAndABadQuestionIsRefused) {
  const cli::Outcome none = run_line("fit --ram 16MiB");
  EXPECT_EQ(none.status, cli::kAnsweredNo);
  EXPECT_THAT(none.output, HasSubstr("larger than the memory"));
  for (const auto& [options, words] : std::vector<std::pair<std::string, std::string>>{
           {"--for poems", "choose chat, code"},
           {"qwen3-8b --for code", "leave out the model"},
           {"--ram 8GB --context 0", "at least 1"},
           {"--ram 8GB --engine nope", "no such engine"},
           {"--ram 8GB --for embedding --kv-dtype nope", "nope"},
           {"--ram 8GB --for embedding --weights nope", "nope"},
           {"--gpu 24GB --min-speed 20", "is not known"},
           {"--offers offers.csv", "name a model"}}) {
    const cli::Outcome outcome = run_line("fit " + options);
    EXPECT_EQ(outcome.status, cli::kRefused) << options;
    EXPECT_THAT(outcome.messages, HasSubstr(words));
  }
}

TEST(Picks, RankAFolderAndSayWhatIsLeftOut) {
  const ScratchFolder folder;
  folder.write("it's; small-Q8_0.gguf", tiny_gguf("q8_0"));
  folder.write("page.gguf", "<!DOCTYPE html><html></html>");
  const std::string whole = tiny_gguf();
  folder.write("cut-F16.gguf", whole.substr(0, whole.size() - 100));

  const Json answer =
      json_from(fmt::format("fit --folder {} --ram 8GB --context 512", folder.path().string()));

  ASSERT_EQ(answer["models"].array()->size(), 1U);
  expect_runs_as_printed(answer["models"].array()->front());
  EXPECT_THAT(answer["left_out"].dump(), HasSubstr("download it again"));
  EXPECT_THAT(answer["left_out"].dump(), HasSubstr("an HTML page"));
}

TEST(Picks, ForImagesAStoredGgufIsGivenItsProjector) {
  const ScratchFolder folder;
  folder.write("sees/a-F16.gguf", tiny_gguf());
  const std::string projector = folder.write("sees/mmproj-F16.gguf", tiny_projector());
  folder.write("blind/b-F16.gguf", tiny_gguf());

  const Json answer = json_from(
      fmt::format("fit --folder {} --for vision --ram 8GB --context 512", folder.path().string()));

  ASSERT_EQ(answer["models"].array()->size(), 1U);
  const Json& pick = answer["models"].array()->front();
  EXPECT_THAT(*pick["command"].string(), HasSubstr("--mmproj " + projector));
  expect_runs_as_printed(pick);
}

}  // namespace picks_test
}  // namespace kvgauge
