#include <fmt/core.h>

#include "kvgauge/sheet.h"
#include "support/expect.h"
#include "support/program.h"
#include "support/requests.h"

namespace kvgauge {
namespace cli_requests_option_test {

/// 100 prompts, of 2 to 101 tokens with the BOS, that each reserve 8 more.
class LoadFromRequests : public ::testing::Test {
 protected:
  LoadFromRequests() {
    std::string lines;
    std::string prompt;
    for (int i = 0; i < 100; ++i) {
      prompt += "w ";
      lines += fmt::format("{{\"prompt\": \"{}\", \"max_tokens\": 8}}\n", prompt);
    }
    options =
        fmt::format("--tokenizer {} --requests {}", words.path(), folder.write("r.jsonl", lines));
  }

  WordTokenizer words;
  ScratchFolder folder;
  std::string options;
};

TEST_F(LoadFromRequests, AdmitsTheLongestAndStatesItsPercentile) {
  const Json answer = json_from("size qwen3-8b --sequences 3 " + options);
  EXPECT_EQ(answer["load"]["longest"].integer(), 101 + 8);
  EXPECT_THAT(answer["notes"].dump(), HasSubstr("at least the 99th percentile"));
  EXPECT_EQ(json_from("fit qwen3-8b --gpu h100 --sequences 3 " + options)["load"], answer["load"]);
}

TEST_F(LoadFromRequests, YieldsToOptions) {
  const Json load =
      json_from("size qwen3-8b --sequences 2 --input 9 --output 1 " + options)["load"];
  EXPECT_EQ(load["shortest"].integer(), 9 + 1);
  EXPECT_EQ(load["longest"].integer(), 101 + 1);
  const Json capped = json_from("size qwen3-8b --sequences 2 --long-input 60 " + options)["load"];
  EXPECT_EQ(capped["longest"].integer(), 60 + 8);
}

TEST_F(LoadFromRequests, ReplacesASheetsInputsAndIsSavedWithItsFiles) {
  const std::string path = folder.write("s.toml", "");
  run_line("size qwen3-8b --context 4k --save " + path);
  run_line(fmt::format("size {0} --save {0} {1}", path, options));
  const Sheet sheet = read_sheet({.name = path});
  EXPECT_EQ(sheet.question.input, Positions{52});
  EXPECT_EQ(sheet.tokenizer, words.path());
  EXPECT_THAT(sheet.requests, HasSubstr("r.jsonl"));
}

TEST_F(LoadFromRequests, NamesOnlyWhatItTookAndWhatAContextLeavesOut) {
  EXPECT_THAT(json_from("size qwen3-8b --input 200 " + options)["notes"].dump(),
              HasSubstr("r.jsonl. The output is their mean, 8."));
  // 93 to 101 tokens, and 8 more.
  EXPECT_THAT(run_line("size qwen3-8b --context 100 " + options).messages,
              HasSubstr("too short for 9 of 100 requests"));
}

TEST_F(LoadFromRequests, WarnsOfRequestsThatItCannotSize) {
  folder.write("r.jsonl", R"({"prompt": "a", "max_tokens": 8}
{"prompt": "a"}
{"prompt": "a", "n": 4}
{"prompt": 1})");
  EXPECT_EQ(run_line("size qwen3-8b " + options).status, cli::kRefused);
  const std::string notes = json_from("size qwen3-8b --keep-going " + options)["notes"].dump();
  EXPECT_THAT(notes, HasSubstr("1 request rejected"));
  EXPECT_THAT(notes, HasSubstr("no max_tokens in 2 of 3 requests, which are assumed to stop at 8"));
  EXPECT_THAT(notes, HasSubstr("add --beams 4"));
}

TEST_F(LoadFromRequests, IsCountedWithTheCommandsTokenizerAndTemplate) {
  const std::string line = fmt::format(
      "size --json --requests {} -- vllm serve qwen3-8b --tokenizer {} --chat-template ",
      folder.write("c.jsonl", R"({"messages": [{"role": "user", "content": "a"}]})"), words.path());
  const std::string six_words = "1 2 3 4 5 {{ messages[0].content }}";
  for (const std::string& value : {folder.write("t.jinja", six_words), "'" + six_words + "'"}) {
    EXPECT_THAT(run_line(line + value).output, HasSubstr("which holds 6 positions.")) << value;
  }
  EXPECT_THAT(run_line(line + "chatml").messages,
              HasSubstr("without the command's template chatml"));
}

TEST_F(LoadFromRequests, IsWhatCountGivesForTheSheet) {
  const std::string path = folder.write("s.toml", "");
  run_line(fmt::format("size qwen3-8b --save {} {}", path, options));
  EXPECT_EQ(json_from("count " + path)["input"]["median"].integer(), 51);
  const std::string other = folder.write("o.jsonl", R"({"prompt": "a b"})");
  const Json counts = json_from(fmt::format("count {} {}", path, other));
  EXPECT_EQ(counts["reserved"]["total"].integer(), 3 + 8);
}

TEST_F(LoadFromRequests, IsReplayedWithTheSheetsTokenizer) {
  const std::string path = folder.write("s.toml", "");
  run_line(fmt::format("size qwen3-8b --save {} {}", path, options));
  const Json replay =
      json_from(fmt::format("replay {} --trace {} --prefill-rate 100 --decode-rate 10", path,
                            folder.write("log.jsonl", R"({"timestamp": 0, "prompt": "a b c"})")));
  EXPECT_EQ(replay["totals"]["input_tokens"].integer(), 4);
  // Its output is the sheet's limit, and was never recorded.
  EXPECT_EQ(*replay["evidence"].string(), "estimated");
}

TEST_F(LoadFromRequests, NeverFallsBackOnLoggedLengthsAfterAnError) {
  const std::string usage = R"("usage": {"prompt_tokens": 100, "completion_tokens": 20}})";
  const std::string log = folder.write("r.jsonl", R"({"prompt": "a b", )" + usage);
  EXPECT_EQ(json_from("size qwen3-8b " + options)["load"]["longest"].integer(), 3);
  EXPECT_EQ(run_line("size qwen3-8b --tokenizer ./absent --requests " + log).status, cli::kRefused);
  const Json uncounted = json_from("size --layers 2 --kv-heads 1 --head-dim 64 --requests " + log);
  EXPECT_EQ(uncounted["load"]["longest"].integer(), 120);

  folder.write("r.jsonl", R"({"prompt": "a", )" + usage + "\n" + R"({"messages": 1, )" + usage);
  EXPECT_THAT(run_line("size qwen3-8b " + options).messages, HasSubstr("r.jsonl:2: \"messages\""));
}

TEST_F(LoadFromRequests, NamesTheBadCellOfALogOfLengths) {
  const std::string log = folder.write("t.csv", "input_tokens,output_tokens\n1,2\nmany,2\n");
  EXPECT_THAT(run_line("size qwen3-8b --requests " + log).messages, HasSubstr("t.csv:3: "));
}

TEST_F(LoadFromRequests, CountsCachedTokensThatAreLoggedApart) {
  const std::string log = folder.write(
      "t.csv", "timestamp,input_tokens,cache_read_input_tokens,output_tokens\n0,10,30000,100\n");
  EXPECT_EQ(json_from("size qwen3-8b --requests " + log)["load"]["longest"].integer(), 30'110);
}

TEST_F(LoadFromRequests, RefusesAPrometheusDump) {
  folder.write("m.txt", "# TYPE vllm:prompt_tokens_total counter\nvllm:prompt_tokens_total 9.0\n");
  const cli::Outcome outcome = run_line(fmt::format(
      "size qwen3-8b --tokenizer {} --requests {}/m.txt", words.path(), folder.path().string()));
  EXPECT_EQ(outcome.status, cli::kRefused);
  EXPECT_THAT(outcome.messages, HasSubstr("Prometheus metrics"));
}

TEST_F(LoadFromRequests, ComesFromALogOfLengthsWithoutATokenizer) {
  const std::string usage = R"({"usage": {"prompt_tokens": 100, "completion_tokens": 20}})";
  const std::string sheet = folder.write("s.toml", "");
  for (const std::string& log : {folder.write("t.csv", "prompt_tokens,completion_tokens\n100,20\n"),
                                 folder.write("u.jsonl", usage)}) {
    for (const std::string& model :
         {std::string("--layers 2 --kv-heads 1 --head-dim 64"),
          fmt::format("qwen3-8b --keep-going --tokenizer {} --save {}", words.path(), sheet)}) {
      const Json answer =
          json_from(fmt::format("size {} --sequences 200 --requests {}", model, log));
      EXPECT_EQ(answer["load"]["longest"].integer(), 120);
      EXPECT_THAT(answer["notes"].dump(), HasSubstr("as the file states them"));
    }
    EXPECT_EQ(read_sheet({.name = sheet}).requests, "");
  }
}

/// Seven requests in ten hold 300 positions and three hold 8,100, so the mean is 2,640.
class SkewedLog : public ::testing::Test {
 protected:
  SkewedLog() {
    std::string rows = "input_tokens,output_tokens\n";
    for (int i = 0; i < 100; ++i) rows += i % 10 < 7 ? "200,100\n" : "8000,100\n";
    requests = " --requests " + folder.write("t.csv", rows);
  }

  Json sized(const std::string& options, std::int64_t sequences) const {
    return json_from(
        fmt::format("size llama-3.1-8b {} --sequences {}{}", options, sequences, requests));
  }

  ScratchFolder folder;
  std::string requests;
};

TEST_F(SkewedLog, DoesNotFitAPoolThatHoldsOnlyItsMedians) {
  // The pool has about 220,000 positions. 100 medians take 30,000, and 100 means 264,000.
  EXPECT_EQ(sized("--gpu l40s", 100)["fits"].boolean(), false);
  const Json fewer = sized("--gpu l40s", 30);
  EXPECT_EQ(fewer["fits"].boolean(), true);
  EXPECT_THAT(fewer["command"].dump(), HasSubstr("8100"));
}

TEST_F(SkewedLog, GivesEachOfEqualSlotsRoomForTheLongest) {
  const std::string engine = "--engine ollama --weights Q4_K_M --gpu h100";
  const Json all_long =
      json_from("size llama-3.1-8b --input 8000 --output 100 --sequences 8 " + engine);
  EXPECT_EQ(sized(engine, 8)["cache"]["kv_bytes"].integer(),
            all_long["cache"]["kv_bytes"].integer());
}

TEST_F(SkewedLog, GivesFitTheLimitThatSizeFinds) {
  for (const std::string engine : {"--gpu l40s", "--gpu l40s --engine llama.cpp --weights Q8_0"}) {
    const Json fit = json_from("fit llama-3.1-8b " + engine + requests);
    const std::int64_t most = fit["most_sequences"]["value"].integer().value_or(0);
    ASSERT_GT(most, 30) << engine;
    EXPECT_LT(most, 100) << engine;
    EXPECT_EQ(sized(engine, most)["fits"].boolean(), true) << engine;
  }
  const auto most = json_from("fit llama-3.1-8b --gpu l40s" + requests)["most_sequences"]["value"];
  EXPECT_EQ(sized("--gpu l40s", most.integer().value_or(0) + 1)["fits"].boolean(), false);
}

TEST_F(SkewedLog, GivesEachRowOfATableItsOwnLoad) {
  const std::string table = json_from("size llama-3.1-8b --sequences 4,400" + requests).dump();
  EXPECT_THAT(table, HasSubstr(sized("", 4)["load"].dump()));
  EXPECT_THAT(table, HasSubstr(sized("", 400)["load"].dump()));
}

}  // namespace cli_requests_option_test
}  // namespace kvgauge
