#include "cli/run.h"

#include <fmt/core.h>

#include "cli/terminal.h"
#include "support/expect.h"
#include "support/files.h"
#include "support/program.h"

namespace kvgauge {
namespace cli_run_test {

using ::testing::Not;

std::string by_hand(std::string_view options) {
  return fmt::format("size --layers 40 --kv-heads 8 --head-dim 128 {}", options);
}

std::string refusal(const std::string& line) {
  const cli::Outcome outcome = run_line(line);
  return outcome.status == cli::kRefused && outcome.output.empty() ? outcome.messages
                                                                   : "(answered)";
}

TEST(Program, SizesALoadFromDimensionsAlone) {
  const std::string line = by_hand("--input 3072 --output 1024 --sequences 6");
  EXPECT_THAT(run_line(line).output, HasSubstr("4,026,531,840 bytes, 3.75 GiB, calculated"));
  EXPECT_THAT(run_line(line + " --gb").output, HasSubstr("4.03 GB"));

  const Json answer = json_from(line);
  EXPECT_EQ(answer["schema"].integer(), 1);
  EXPECT_EQ(answer["cache"]["kv_bytes"].integer(), 4'026'531'840);
  EXPECT_TRUE(answer["fits"].is_null());
}

TEST(Program, CountsKAs1024AndBeamsAsSequences) {
  EXPECT_EQ(
      json_from(by_hand("--context=4K --sequences 2 --beams 3"))["cache"]["kv_bytes"].integer(),
      4'026'531'840);
}

TEST(Program, MakesATableFromListsAndRepeatedOptions) {
  EXPECT_EQ(run_line(by_hand("--context 1k --context 2k --kv-dtype f16,fp8 --csv")).output,
            "kv_heads,context,sequences,cache_format,kv_bytes,useful_bytes,state_bytes,evidence,"
            "room_for,weights_bytes,fullest_card_bytes,verdict\n"
            "8,1024,1,f16,167772160,167772160,0,calculated,,,,\n"
            "8,2048,1,f16,335544320,335544320,0,calculated,,,,\n"
            "8,1024,1,fp8,83886080,83886080,0,calculated,,,,\n"
            "8,2048,1,fp8,167772160,167772160,0,calculated,,,,\n");
  EXPECT_THAT(run_line(by_hand("--context 1k,2k --markdown")).output,
              HasSubstr("| 8 | 2,048 | 1 | f16 | 320 MiB |"));
}

TEST(Program, RefusesAListThatReadsAsOneNumber) {
  EXPECT_THAT(refusal(by_hand("--context 32,768")), HasSubstr("--context 32768 for one"));
  EXPECT_THAT(refusal(by_hand("--context 4k --sequences 1,000")),
              HasSubstr("one number or a list"));
  EXPECT_EQ(json_from(by_hand("--lengths 100,200"))["load"]["sequences"].integer(), 2);
}

TEST(Program, RefusesALoadThatIsNoneOrContradictsItself) {
  EXPECT_THAT(refusal(by_hand("--context 0")), HasSubstr("at least 1"));
  EXPECT_THAT(refusal(by_hand("--context 4k --sequences -1")), HasSubstr("at least 1"));
  EXPECT_THAT(refusal(by_hand("--context 32.768")), HasSubstr("not a whole number"));
  EXPECT_THAT(refusal(by_hand("--context 4000000000000 --sequences 4000000000000")),
              HasSubstr("64 bits"));
  EXPECT_THAT(refusal(by_hand("--context 100 --lengths 50,4000 --cache static")),
              HasSubstr("longer"));
  EXPECT_THAT(refusal(by_hand("--context 100 --output 100")), HasSubstr("no room for input"));
  EXPECT_THAT(refusal(by_hand("")), HasSubstr("add --context"));
}

TEST(Program, NamesTheWayOutOfASlip) {
  EXPECT_THAT(refusal("size llama-3.1-8b --contxt 4k"), HasSubstr("did you mean --context?"));
  EXPECT_THAT(refusal("size llama-3.1-8b llama-server -c 4096"), HasSubstr("after --"));
  EXPECT_THAT(refusal("sise"), HasSubstr("no such command"));
  EXPECT_THAT(refusal("size lama-3.1-8b"), HasSubstr("llama-3.1-8b"));
  EXPECT_THAT(refusal("size --layers 4 --kv-heads 2 --context 1"),
              HasSubstr("--head-dim is missing"));
  EXPECT_THAT(refusal("size llama-3.1-8b --engine vllm -- llama-server"),
              HasSubstr("runs llama.cpp"));
  EXPECT_THAT(refusal("size llama-3.1-8b --gpu rxt4090"), HasSubstr("rtx4090"));
}

TEST(Program, TranslatesTheWordsOfOtherTools) {
  EXPECT_THAT(refusal("fit qwen3-8b --vram 24"), HasSubstr("use --gpu"));
  EXPECT_THAT(refusal("fit qwen3-8b --users=200"), HasSubstr("use --sequences"));
  EXPECT_THAT(refusal("size qwen3-8b --num_ctx 8192"), HasSubstr("use --context"));
  EXPECT_THAT(refusal("size --model qwen3-8b"), HasSubstr("no option before it"));
  EXPECT_THAT(refusal("replay qwen3-8b day.csv.gz"), HasSubstr("use --trace"));
  EXPECT_THAT(refusal("size qwen3-8b --trace day.csv"), HasSubstr("use --requests"));
  EXPECT_THAT(refusal("why server.log"), HasSubstr("use explain"));
  EXPECT_THAT(refusal("cards --users 4"), Not(HasSubstr("--sequences")));
}

TEST(Program, FitNamesTheFormatsThatItsLimitsRestOn) {
  const std::string line = "fit gemma3:27b --engine ollama --gpu rtx4090";
  const std::string quantised = run_line(line).output;
  EXPECT_THAT(quantised, HasSubstr("of Q4_K_M weights, and a cache in f16\n"));
  EXPECT_THAT(quantised,
              testing::ContainsRegex("limit  with more than [0-9,]+, it runs only with 1 layer"));
  EXPECT_THAT(run_line("fit qwen3-8b --gpu h100").output, HasSubstr("limit  the trained length"));
}

TEST(Program, TakesGbAsMemoryIsSoldAndSaysSo) {
  const std::string line = "size qwen3-8b --engine ollama --weights Q4_K_M --ram 64GB --gpu ";
  const std::string text = run_line(line + "24GB").output;
  EXPECT_THAT(text, HasSubstr("24 GiB card"));
  EXPECT_THAT(text, HasSubstr("of 64.00 GiB"));
  // Ollama's default context steps up at 23 GiB.
  EXPECT_EQ(json_from(line + "24GB")["load"]["longest"].integer(), 32'768);
  EXPECT_EQ(json_from(line + "24GB")["load"], json_from(line + "rtx4090")["load"]);
}

TEST(Program, SaysSoForEachClassicMistake) {
  EXPECT_THAT(run_line(by_hand("--input 100 --sequences 2")).messages,
              HasSubstr("no room is reserved"));
  EXPECT_THAT(run_line(by_hand("--context 100")).output, HasSubstr("Concurrency is left at 1"));
  EXPECT_THAT(run_line("size llama-3.1-8b --weights Q4_K_M").output, HasSubstr("stays 16-bit"));
  EXPECT_THAT(run_line("size llama-3.1-8b --kv-heads 4").messages, HasSubstr("another model"));
  EXPECT_THAT(run_line("size llama-3.1-8b --context 1m").messages, HasSubstr("was trained for"));
  EXPECT_THAT(refusal("size --parameters 7B --context 4k"),
              HasSubstr("a parameter count does not"));

  const cli::Outcome sound = run_line("size llama-3.1-8b --input 100 --output 10 --sequences 1");
  EXPECT_EQ(sound.messages, "");
  EXPECT_THAT(sound.output, Not(HasSubstr("Note")));
}

TEST(Program, ExitsWithOneForANo) {
  EXPECT_EQ(run_line("size llama-3.1-8b --context 4k --gpu h100").status, cli::kAnswered);
  EXPECT_EQ(run_line("size llama-3.1-70b --context 4k --gpu h100").status, cli::kAnsweredNo);
  EXPECT_EQ(run_line("fit llama-3.1-70b --gpu h100").status, cli::kAnsweredNo);
}

TEST(Program, TakesACommandAsOneQuotedWord) {
  EXPECT_EQ(
      json_from("size -- 'llama-server -m llama-3.1-8b -c 1024'")["cache"]["kv_bytes"].integer(),
      134'217'728);
}

TEST(Program, ShowsWhereEachFactCameFrom) {
  const ScratchFolder folder;
  const std::string config = folder.write("config.json", R"({"model_type": "gemma2",
      "num_hidden_layers": 4, "num_attention_heads": 8, "num_key_value_heads": 1, "hidden_size": 64})");
  const std::string sheet = run_line("inspect " + config).output;
  EXPECT_THAT(sheet, HasSubstr("MQA, 4 layers"));
  EXPECT_THAT(sheet, HasSubstr("num_key_value_heads"));
  EXPECT_THAT(sheet, HasSubstr("gemma2 default"));
  EXPECT_EQ(json_from("inspect " + config)["layers"].array()->size(), 2);
}

TEST(Program, RefusesALineThatCannotBeParsedInItsOwnWords) {
  EXPECT_THAT(refusal("size gpt2 --ram"), HasSubstr("--ram takes one value"));
  EXPECT_THAT(refusal("size gpt2 --ram 1GiB --ram 2GiB"), HasSubstr("more than once"));
  EXPECT_THAT(refusal("size gpt2 --json=maybe"), HasSubstr("takes no value"));
  EXPECT_THAT(refusal("--lang xx models"), HasSubstr("choose en or vi"));
  EXPECT_THAT(refusal("serve --lang xx"), HasSubstr("choose en or vi"));
}

TEST(Program, TakesTheLanguageFromTheOptionOrElseTheLocale) {
  using enum Language;
  EXPECT_THAT(run_line("--lang vi " + by_hand("--context 4k")).output, HasSubstr("671.088.640"));
  EXPECT_THAT(run_line(by_hand("--context 4k --lang=vi")).output, HasSubstr("671.088.640"));
  EXPECT_EQ(cli::language_of({"size"}, Vietnamese), Vietnamese);
  EXPECT_EQ(cli::language_of({"size", "--lang", "en"}, Vietnamese), English);
  EXPECT_EQ(cli::language_of({"size", "--csv"}, Vietnamese), English);
  EXPECT_EQ(cli::language_of({"size", "--lang", "vi", "--json"}, English), Vietnamese);
  EXPECT_EQ(cli::language_of({"size", "--", "x", "--lang", "vi"}, English), English);
}

TEST(Program, ReadsTheLocaleAsGettextDoes) {
  const ScopedVariable lang("LANG", "vi_VN.UTF-8"), messages("LC_MESSAGES", std::nullopt);
  const ScopedVariable all("LC_ALL", std::nullopt), list("LANGUAGE", std::nullopt);
  EXPECT_EQ(cli::standard_console().language, Language::Vietnamese);
  const ScopedVariable overriding("LC_ALL", "C");
  EXPECT_EQ(cli::standard_console().language, Language::English);
  const ScopedVariable preferred("LANGUAGE", "fr:vi:en");
  EXPECT_EQ(cli::standard_console().language, Language::Vietnamese);
}

TEST(Program, ListsWhatItKnows) {
  EXPECT_GE(json_from("models")["models"].array()->size(), 30);
  EXPECT_GE(json_from("cards")["cards"].array()->size(), 40);
}

}  // namespace cli_run_test
}  // namespace kvgauge
