#include "input/traces/read_trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "local_files.h"
#include "support/expect.h"
#include "support/requests.h"
#include "tokenizer.h"

namespace kvgauge {
namespace traces_read_trace_test {

using ::testing::ElementsAre;
using Rows = std::vector<std::string>;

Trace trace_of(const std::string& text, const TraceOptions& options = {}) {
  return read_trace(open_source(text_source(text, "t")), options);
}

/// Each request as "arrival input output".
Rows rows_of(const std::string& text, const TraceOptions& options = {}) {
  Rows rows;
  for (const TracedRequest& request : trace_of(text, options).requests) {
    rows.push_back(fmt::format("{} {} {}", request.arrival, request.input, request.output));
  }
  return rows;
}

std::string refusal_for(const std::string& text, const TraceOptions& options = {}) {
  return refusal_of([&] { trace_of(text, options); });
}

std::string at_times(const Rows& times) {
  std::string text = "timestamp\tinput_tokens\toutput_tokens\n";
  for (const std::string& time : times) text += time + "\t1\t1\n";
  return text;
}

double seconds_between(const std::string& first, const std::string& second,
                       const std::string& columns = {}) {
  return trace_of(at_times({first, second}), {.columns = columns}).requests.back().arrival;
}

TEST(TableTrace, GivesTheCleanResultAsSpreadsheetsSaveIt) {
  for (const std::string text : {
           "timestamp,input_tokens,output_tokens\n10,1200,30\n12.5,40,0\n",
           "\xef\xbb\xbfTimestamp;Input Tokens;Output Tokens\r\n10;1.200;30\r\n12,5;40;0",
           "Traffic in "
           "May,,\n\ntimestamp,input_tokens,output_tokens\n10,\"1,200\",30\n,,\n12.5,40,0",
           "output_tokens|note|timestamp|input_tokens\n0|late|12.5|40\n30||10|1200\n",
           "timestamp,input_tokens,output_tokens\n10,1.2e3,30.0\n12.5,40 tokens,0\nTotal,1240,30\n",
           "Arrival (ms),prompt_len,output_len\n10000,1200,30\n12500,40,0\nExported on Monday\n",
           "time,input,output\nms,tokens,tokens\n10000,1200,30\n12500,40,0\n",
           "time,input,output\n10 s,1200,30\n12500 ms,40,0\n",
           "Date,Time,Input,Output\n2024-05-10,23:59:59,1200,30\n2024-05-11,0:00:01.5,40,0\n",
           "TIMESTAMP,CONTEXTTOKENS,GENERATEDTOKENS\n0,1200,30\n2.5,40,0",
           "created,usage.prompt_tokens,usage.completion_tokens\n0,1200,30\n2.5,40,0",
           "arrived_at,num_prefill_tokens,num_decode_tokens\r0,1200,30\r2.5,40,0\r",
       }) {
    EXPECT_THAT(rows_of(text), ElementsAre("0 1200 30", "2.5 40 0")) << text;
  }
}

TEST(TableTrace, SortsByArrivalAndKeepsTheOrderOfTies) {
  std::mt19937 random(7);
  std::string text = "timestamp,input_tokens,output_tokens\n";
  for (int row = 0; row < 20'000; ++row) text += fmt::format("{},{},1\n", random() % 100, row);
  const Trace trace = trace_of(text);
  EXPECT_EQ(trace.requests.size(), 20'000);
  EXPECT_TRUE(std::ranges::is_sorted(trace.requests, {}, [](const TracedRequest& request) {
    return std::pair(request.arrival, request.input);
  }));
}

TEST(TableTrace, KnowsAzure) {
  const std::string text =
      "TIMESTAMP,NumImages,ContextTokens,GeneratedTokens\r\n"
      "2023-11-16 18:17:03.9799600,2,10,1\r\n2023-11-16 18:17:04.0319600,0,20,2";
  EXPECT_THAT(rows_of(text), ElementsAre("0 10 1", "0.052 20 2"));
  EXPECT_EQ(trace_of(text).format, "Azure");
  EXPECT_THAT(note_in(trace_of(text).notes, "trace-images"), HasSubstr("2 images in 1 request"));
}

TEST(TableTrace, KnowsBurstGptAndItsFailures) {
  const Trace trace = trace_of(
      "Timestamp,Session ID,Elapsed time,Model,Request tokens,Response tokens,Total tokens,Log "
      "Type\n"
      "19440110.0,,3,GPT-4,10,5,15,API log\n19440114.0,s,0,ChatGPT,20,0,20,Conversation log\n");
  EXPECT_EQ(trace.format, "BurstGPT");
  EXPECT_EQ(trace.requests[1].arrival, 4);
  EXPECT_FALSE(trace.requests[0].failed);
  EXPECT_TRUE(trace.requests[1].failed);
  EXPECT_THAT(note_in(trace.notes, "several-models"), HasSubstr("ChatGPT, GPT-4"));
}

TEST(TableTrace, ReadsSequencesLimitsAndCancellations) {
  const Trace trace = trace_of(
      "timestamp,input_tokens,output_tokens,n,max_tokens,cancelled_after\n"
      "0,10,5,4,64,1.5\n1,10,,,32,\n");
  EXPECT_EQ(trace.requests[0].sequences, 4);
  EXPECT_EQ(trace.requests[0].output_limit, 64);
  EXPECT_EQ(trace.requests[0].cancelled_after, 1.5F);
  EXPECT_EQ(trace.requests[1].output, 32);
  EXPECT_EQ(trace.requests[1].cancelled_after, TracedRequest::kNever);
  EXPECT_THAT(note_in(trace.notes, "assumed-outputs"), HasSubstr("1 request"));
}

TEST(TableTrace, TakesAnyHeadingsFromColumns) {
  EXPECT_THAT(rows_of("When,A,B,input\n0,1,2,9\n500,3,4,9\n",
                      {.columns = "time=when:ms, input=A, output=B"}),
              ElementsAre("0 1 2", "0.5 3 4"));
  const std::string text = at_times({"0"});
  EXPECT_THAT(refusal_for(text, {.columns = "input=A"}),
              HasSubstr("the header has no \"A\" column"));
  EXPECT_THAT(refusal_for(text, {.columns = "size=A"}), HasSubstr(R"("size" is not a role)"));
  EXPECT_THAT(refusal_for(text, {.columns = "input"}), HasSubstr("is not ROLE=NAME"));
}

TEST(TableTrace, NamesABadCell) {
  const auto third = [](const std::string& row) {
    return refusal_for("timestamp,input_tokens,output_tokens\n0,1,1\n" + row + "\n");
  };
  EXPECT_EQ(third("1,n/a,1"), R"(t:3: "input_tokens" is "n/a", expected a whole number)");
  EXPECT_EQ(third("1,2.500,1"), R"(t:3: "input_tokens" is "2.500", expected a whole number)");
  EXPECT_THAT(third("1,1,-4"), HasSubstr(R"(t:3: "output_tokens" is "-4", expected 0 to)"));
  EXPECT_THAT(third("1,99999999999,1"), HasSubstr("expected 0 to 1,073,741,824"));
  EXPECT_THAT(third("1,,1"), HasSubstr("t:3: no input length"));
  EXPECT_THAT(third(",1,1"), HasSubstr("t:3: no time"));
  EXPECT_THAT(third("#REF!,1,1"), HasSubstr(R"(t:3: "timestamp" is "#REF!")"));
  EXPECT_THAT(third("1,1,200,5"), HasSubstr("t:3: more cells than the header's 3"));
}

TEST(TableTrace, TellsThousandsFromThreeDecimalsOrRefuses) {
  const std::string header = "time;input;output\n";
  EXPECT_THAT(rows_of(header + "0;7;1\n1;2.000;1\n"), ElementsAre("0 7 1", "1 2000 1"));
  EXPECT_THAT(refusal_for(header + "0;2.000;1\n"), HasSubstr("could be 2 or 2000"));
}

TEST(TableTrace, SaysWhatTheHeaderLacks) {
  EXPECT_THAT(refusal_for("0,1,2\n"), HasSubstr("no header"));
  EXPECT_THAT(refusal_for("input,output\n1,2\n"), HasSubstr("make arrivals with --rate"));
  EXPECT_THAT(refusal_for("time,input\n1,2\n"), HasSubstr("assume a length with --output"));
  EXPECT_THAT(refusal_for("time,input,output\n"), HasSubstr("it holds no requests"));
}

TEST(TraceTimes, AreTheSameInEverySpelling) {
  // 90 seconds after 2023-11-16 23:59:00 UTC, which is Unix time 1700179140.
  for (const char* later :
       {"2023-11-17 00:00:30", "2023-11-17T00:00:30.000Z", "2023-11-17T05:30:30+05:30",
        "2023-11-16 19:00:30 -0500", "2023/11/17 0:00:30 UTC", "17.11.2023 00:00:30",
        "11/17/2023 12:00:30 AM", "17/11/23 00:00:30", "17 Nov 2023 00:00:30",
        "November 17, 2023 12:00:30 am", "Fri, 17 Nov 2023 00:00:30 GMT",
        "17/Nov/2023:00:00:30 +0000", "November 17th 2023, 02:00:30 GMT+2", "1700179230",
        "1700179230000", "1700179230000000000", "1.70017923e9"}) {
    EXPECT_EQ(seconds_between("2023-11-16T23:59:00Z", later), 90) << later;
  }
}

TEST(TraceTimes, SettleTheDayAndTheMonthByOtherRowsOrAsk) {
  EXPECT_EQ(seconds_between("12/01/2024 10:00:00", "13/01/2024 10:00:00"), 86'400);
  EXPECT_EQ(seconds_between("01/12/2024 10:00:00", "01/13/2024 10:00:00"), 86'400);
  EXPECT_EQ(seconds_between("01/02/2024 10:00:00", "01/02/2024 10:00:05"), 5);
  EXPECT_THAT(refusal_for(at_times({"01/02/2024 10:00:00", "02/02/2024 10:00:00"})),
              HasSubstr(R"(t:2: "01/02/2024 10:00:00" could start with the day or the month)"));
  EXPECT_EQ(seconds_between("01/02/2024 10:00:00", "02/02/2024 10:00:00", "time=:mdy"),
            31 * 86'400);
  EXPECT_THAT(refusal_for(at_times({"13/01/2024 10:00:00", "01/14/2024 10:00:00"})),
              HasSubstr("t:3: the time \"01/14/2024 10:00:00\" is not written like"));
}

TEST(TraceTimes, SettleTheDecimalMarkByOtherRowsOrAsk) {
  EXPECT_EQ(seconds_between("0", "1.234"), 1.234);
  EXPECT_EQ(seconds_between("0,0", "1,234"), 1.234);
  EXPECT_EQ(seconds_between("0.0", "1,234"), 1234);
  EXPECT_THAT(refusal_for(at_times({"0", "1,234"})), HasSubstr("decimals or thousands"));
  EXPECT_EQ(seconds_between("0", "1,234", "time=:comma"), 1.234);
}

TEST(TraceTimes, RefuseWhatASpreadsheetHasSpoilt) {
  EXPECT_THAT(refusal_for(at_times({"17:04.0"})), HasSubstr("only minutes and seconds"));
  EXPECT_THAT(refusal_for(at_times({"2024-05-10"})), HasSubstr("has no time of day"));
  EXPECT_THAT(refusal_for(at_times({"45246.5", "45246.75"})), HasSubstr("a spreadsheet's date"));
  EXPECT_EQ(seconds_between("45246.5", "45246.75", "time=:days"), 6 * 3600);
  EXPECT_THAT(note_in(trace_of(at_times({"5/10/2024 18:17"})).notes, "coarse-times"),
              HasSubstr("no seconds"));
}

TEST(TraceTimes, RefuseWhatCannotBeCompared) {
  for (const Rows& times : {Rows{"1700179230", "0"}, Rows{"10:00:00", "5"},
                            Rows{"2024-05-10 10:00:00", "2024-05-10 10:00:00+02:00"}}) {
    EXPECT_THAT(refusal_for(at_times(times)), HasSubstr("cannot be compared")) << times[1];
  }
  EXPECT_THAT(refusal_for(at_times({"23:59:59", "00:00:01"})), HasSubstr("past midnight"));
  EXPECT_THAT(refusal_for(at_times({"2023-02-30 10:00:00"})), HasSubstr("expected seconds or"));
  EXPECT_THAT(refusal_for(at_times({"1e30"})), HasSubstr("too large"));
}

TEST(TraceArrivals, AreDrawnAtTheRateAndRepeatWithTheSeed) {
  std::string text = "input,output\n";
  for (int row = 0; row < 10'000; ++row) text += "1,1\n";
  const auto last = [&](std::uint64_t seed) {
    return trace_of(text, {.rate = 20, .seed = seed}).requests.back().arrival;
  };
  // 500 seconds, with a standard deviation of 5.
  EXPECT_NEAR(last(1), 500, 20);
  EXPECT_EQ(last(1), last(1));
  EXPECT_NE(last(1), last(2));
  EXPECT_THAT(refusal_for(text, {.rate = 0}), HasSubstr("--rate 0"));
}

TEST(RecordTrace, KnowsMooncakesMillisecondsAndBlocks) {
  const Trace trace = trace_of(
      R"({"timestamp": 0, "input_length": 600, "output_length": 1, "hash_ids": [0, 1]}
{"timestamp": 1500, "input_length": 1024, "output_length": 2, "hash_ids": [0, 2]})");
  EXPECT_EQ(trace.format, "Mooncake");
  EXPECT_EQ(trace.requests[1].arrival, 1.5);
  EXPECT_EQ(trace.hash_block, 512);
  const auto first = trace.hashes_of(trace.requests[0]);
  const auto second = trace.hashes_of(trace.requests[1]);
  EXPECT_EQ(first[0], second[0]);
  EXPECT_NE(first[1], second[1]);
}

TEST(RecordTrace, KnowsBailiansSecondsAndSharesOnlyWholePrefixes) {
  const Trace trace = trace_of(
      R"({"chat_id": 0, "timestamp": 0, "input_length": 32, "output_length": 1, "hash_ids": [1, 9]}
{"chat_id": 1, "timestamp": 15, "input_length": 20, "output_length": 2, "hash_ids": [2, 9]})");
  EXPECT_EQ(trace.format, "Bailian");
  EXPECT_EQ(trace.requests[1].arrival, 15);
  EXPECT_EQ(trace.hash_block, 16);
  EXPECT_NE(trace.hashes_of(trace.requests[0])[1], trace.hashes_of(trace.requests[1])[1]);
}

TEST(RecordTrace, FindsAnotherBlockSizeOrSaysThatThereIsNone) {
  const auto with_input = [](int input, const std::string& columns = {}) {
    return trace_of(
        fmt::format(R"({{"ts": 0, "input": {}, "output": 1, "hash_ids": [1, 2, 3, 4]}})", input),
        {.columns = columns});
  };
  EXPECT_EQ(with_input(256).hash_block, 64);
  EXPECT_EQ(with_input(400).hash_block, 128);
  EXPECT_THAT(note_in(with_input(360).notes, "hashes-unused"), HasSubstr("no prefix is shared"));
  EXPECT_EQ(with_input(360, "hashes=:90").hash_block, 90);
}

TEST(RecordTrace, WarnsOfMooncakesNamesWithoutItsHashes) {
  const Trace trace = trace_of(R"({"timestamp": 5, "input_length": 1, "output_length": 1})");
  EXPECT_THAT(note_in(trace.notes, "time-unit"), HasSubstr("read as seconds"));
}

TEST(RecordTrace, FollowsPathsFromColumns) {
  const std::string text = R"([{"at": {"ms": 250}, "n_in": 3, "stats": {"out": 4}},
                               {"at": {"ms": 0}, "n_in": 1, "stats": {"out": 2}}])";
  EXPECT_THAT(rows_of(text, {.columns = "time=at.ms,input=n_in,output=stats.out"}),
              ElementsAre("0 1 2", "0.25 3 4"));
  EXPECT_EQ(refusal_for(text, {.columns = "input=nin"}), R"(t:1: no "nin", which --columns names)");
}

TEST(RequestLog, TakesItsLengthsFromEachServersUsage) {
  for (const std::string line : {
           R"({"created": 1700000000, "usage": {"prompt_tokens": 30, "completion_tokens": 4}})",
           R"({"time": "2024-05-10T10:00:00Z", "request": {"messages": []}, "response":)"
           R"( {"created": 1, "body": {"usage": {"prompt_tokens": 30, "completion_tokens": 4}}}})",
           R"({"ts": 0, "response": "{\"usage\": {\"input_tokens\": 30, \"output_tokens\": 4}}"})",
           R"({"ts": 0, "usage": {"input_tokens": 5, "cache_read_input_tokens": 25,)"
           R"( "output_tokens": 4}})",
           R"({"created_at": "2024-05-10T10:00:00Z", "prompt_eval_count": 30, "eval_count": 4})",
           R"({"ts": 0, "usageMetadata": {"promptTokenCount": 30, "candidatesTokenCount": 4}})",
           R"({"data": [{"ts": 0, "input_tokens": 30, "output_tokens": 4}]})",
       }) {
    EXPECT_THAT(rows_of(line), ElementsAre("0 30 4")) << line;
  }
}

TEST(RequestLog, SharesTheOutputAmongTheSequences) {
  const Trace trace =
      trace_of(R"({"ts": 0, "request": {"prompt": "a", "n": 3, "max_tokens": 50},)"
               R"( "response": {"usage": {"prompt_tokens": 2, "completion_tokens": 30}}})");
  EXPECT_EQ(trace.format, "request log");
  EXPECT_EQ(trace.requests[0].sequences, 3);
  EXPECT_EQ(trace.requests[0].output, 10);
  EXPECT_EQ(trace.requests[0].output_limit, 50);
}

TEST(RequestLog, LeavesOutAnErrorOfUnknownLengthAndSaysSo) {
  const Trace trace = trace_of(R"({"ts": 0, "usage": {"prompt_tokens": 2, "total_tokens": 2}}
{"ts": 1, "response": {"status_code": 500}})");
  EXPECT_EQ(trace.requests.size(), 1);
  EXPECT_THAT(note_in(trace.notes, "errors-left-out"), HasSubstr("1 failed request"));
}

TEST(RequestLog, NamesTheFirstBadLine) {
  EXPECT_THAT(refusal_for("{\"ts\": 0, \"input\": -1, \"output\": 1}\n{\"ts\": \n"),
              HasSubstr("t:1: \"input\" is \"-1\""));
  EXPECT_THAT(refusal_for(R"({"ts": 0, "prompt": "a"})"), HasSubstr("t:1: it has no \"usage\""));
  EXPECT_THAT(refusal_for(R"({"start": 0, "created": 2, "input": 1, "output": 1})"),
              HasSubstr(R"("start" and "created" could both be the timestamp)"));
}

TEST(RequestLog, CountsWhatHasNoUsageAndLoadsTheTokenizerOnce) {
  const WordTokenizer words;
  int loads = 0;
  TraceOptions options{.output = Positions{7}};
  options.tokenizer = [&] {
    ++loads;
    return std::make_shared<const Tokenizer>(read_tokenizer({.name = words.path()}));
  };
  const std::string text =
      R"({"ts": 0, "messages": [{"role": "user", "content": "a b"}], "max_tokens": 9}
{"ts": 1, "request": {"prompt": "a"}, "response": {"choices": [{"text": "x y z"}]}}
{"ts": 2, "prompt": "a b c"})";
  EXPECT_THAT(rows_of(text, options), ElementsAre("0 5 9", "1 2 3", "2 4 7"));
  EXPECT_EQ(loads, 1);
  trace_of(at_times({"0"}), options);
  EXPECT_EQ(loads, 1);

  options.rate = 1;
  EXPECT_EQ(read_trace(open_source(text_source("one two\n", "prompts.txt")), options)
                .requests.at(0)
                .input,
            3);
}

TEST(DamagedTrace, IsRefusedByNameOrGivesSortedRequests) {
  const Rows samples = {
      "time;input;output;n;cancelled_after\n16/11/2023 18:17:03,5 +01:00;1.200;3;2;1,5\n"
      "17/11/2023 6:17:03 PM +0100;7;1;1;\n",
      R"([{"timestamp": 1.5e3, "input_length": 600, "output_length": 1, "hash_ids": [0, 1]}])",
      R"({"ts": "9 ms", "request": {"prompt": [[1], [2]], "n": 2}, "response": {"usage":)"
      R"( {"input_tokens": 2, "output_tokens": 8}, "choices": [{"text": "a\"b"}]}})"};
  constexpr std::string_view kSigns = "\"\\{}[],;:.-+/ \n09e";
  std::mt19937 random(11);
  int read = 0;
  for (int trial = 0; trial < 450; ++trial) {
    std::string text = samples[trial % samples.size()];
    const std::size_t at = random() % text.size();
    text.replace(at, random() % 3, random() % 3, kSigns[random() % kSigns.size()]);
    try {
      const Trace trace = trace_of(text);
      EXPECT_EQ(trace.requests.at(0).arrival, 0) << text;
      EXPECT_TRUE(std::ranges::is_sorted(trace.requests, {}, &TracedRequest::arrival)) << text;
      ++read;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), ::testing::StartsWith("t:")) << text;
    }
  }
  EXPECT_GT(read, 50);
}

TEST(TableTrace, TakesHoursFromItsHeading) {
  EXPECT_THAT(rows_of("Time (hours),input,output\n0,1,1\n0.5,1,1"),
              ElementsAre("0 1 1", "1800 1 1"));
}

TEST(TableTrace, RefusesUnixTimesThatASpreadsheetRounded) {
  EXPECT_THAT(refusal_for(at_times({"1.70018E+12", "1.70019E+12"})), HasSubstr("lost its last"));
  EXPECT_EQ(seconds_between("1.7e+09", "1.700000002e+09"), 2);
}

TEST(TableTrace, AsksWhatANumberBesideADateMeans) {
  const std::string latency =
      "date,time,input,output\n2024-01-01 10:00:00,3.5,1,1\n"
      "2024-01-01 11:00:00,2.5,1,1";
  EXPECT_THAT(refusal_for(latency), HasSubstr(R"(t:2: "date" and "time" could both give)"));
  EXPECT_THAT(rows_of(latency, {.columns = "time=date"}), ElementsAre("0 1 1", "3600 1 1"));
  EXPECT_THAT(refusal_for("day,time,input,output\n1,70,1,1\n2,10,1,1"), HasSubstr("t:3: \"day\""));
  EXPECT_THAT(rows_of("day,time,input,output\n1,0,1,1\n2,90000,1,1"),
              ElementsAre("0 1 1", "90000 1 1"));
}

TEST(TableTrace, NeverTakesRowNumbersForSequences) {
  const std::string numbered = "n,time,input,output\n1,0,1,1\n2,0,1,1\n3,0,1,1";
  EXPECT_THAT(refusal_for(numbered), HasSubstr("could number the rows"));
  EXPECT_EQ(trace_of(numbered, {.columns = "sequences=n"}).requests.back().sequences, 3);
}

TEST(RequestLog, WarnsOfMooncakesNamesWithOtherBlocks) {
  const std::string row = R"({"timestamp": 5, "input_length": 32, "output_length": 1,)"
                          R"( "hash_ids": [1, 2]})";
  EXPECT_THAT(note_in(trace_of(row).notes, "time-unit"), HasSubstr("Mooncake's milliseconds"));
  EXPECT_TRUE(trace_of(row, {.columns = "time=:s"}).notes.empty());
}

TEST(RequestLog, AddsWhatAServerCountsApart) {
  EXPECT_THAT(rows_of(R"({"ts": 0, "usageMetadata": {"promptTokenCount": 5,)"
                      R"( "candidatesTokenCount": 4, "thoughtsTokenCount": 900}})"),
              ElementsAre("0 5 904"));
  EXPECT_THAT(rows_of(R"({"ts": 0, "usage": {"inputTokens": 5, "outputTokens": 4,)"
                      R"( "cacheReadInputTokens": 100}})"),
              ElementsAre("0 105 4"));
}

TEST(RequestLog, CountsLoggedReasoningAsOutput) {
  const WordTokenizer words;
  TraceOptions options;
  options.tokenizer = [&] {
    return std::make_shared<const Tokenizer>(read_tokenizer({.name = words.path()}));
  };
  EXPECT_THAT(rows_of(R"({"ts": 0, "prompt": "a", "response": {"choices": [{"message":)"
                      R"( {"content": "b", "reasoning_content": "c d e"}}]}})",
                      options),
              ElementsAre("0 2 4"));
}

TEST(RequestLog, NeverTakesADurationForTheArrival) {
  EXPECT_THAT(refusal_for(R"({"time": 1.5, "response": {"created": 1700000000, "usage":)"
                          R"( {"prompt_tokens": 5, "completion_tokens": 4}}})"),
              HasSubstr("could both be the timestamp"));
}

TEST(CachedTokens, AreAddedWhereTheInputLeavesThemOut) {
  for (const std::string text : {
           "ts,output_tokens,input_tokens,cache_read_input_tokens\n0,4,10,90",
           "ts,output_tokens,input_tokens,cache_read_input_tokens\n0,4,90,10",
           "ts,Output Tokens,Input Tokens,Cache Read,Cache Write\n0,4,70,20,10",
           "ts,outputTokens,inputTokens,cacheReadInputTokens,totalTokens\n0,4,90,10,104",
           "ts,output_tokens,usage.input_tokens,usage.cache_creation_input_tokens\n0,4,90,10",
           "ts,output_tokens,uncached_input_tokens,cached_input_tokens\n0,4,90,10",
           "ts,completion_tokens,prompt_tokens,cached_tokens\n0,4,10,90",
           R"({"ts": 0, "output_tokens": 4, "input_tokens": 90, "cache_read_input_tokens": 10})",
       }) {
    EXPECT_THAT(rows_of(text), ElementsAre("0 100 4")) << text;
    EXPECT_THAT(note_in(trace_of(text).notes, "cached-tokens"), HasSubstr("1 request")) << text;
  }
}

TEST(CachedTokens, AreNotAddedTwice) {
  for (const std::string text : {
           "ts,completion_tokens,prompt_tokens,prompt_tokens_details.cached_tokens\n0,4,100,90",
           "ts,output_tokens,input_tokens,input_cached_tokens\n0,4,100,90",
           "ts,completion_tokens,prompt_tokens,cache_read_input_tokens,cached_tokens\n0,4,100,90,"
           "90",
           "ts,output_tokens,input_tokens,cache_read_tokens,total_tokens\n0,4,100,90,104",
           "ts,candidatesTokenCount,promptTokenCount,cachedContentTokenCount\n0,4,100,90",
           R"({"ts": 0, "input_tokens": 100, "usage": {"input_tokens": 10, "output_tokens": 4,)"
           R"( "cache_read_input_tokens": 90}})",
       }) {
    EXPECT_THAT(rows_of(text), ElementsAre("0 100 4")) << text;
  }
}

TEST(CachedTokens, AreApartInEveryRowOnceTheyExceedOneInput) {
  EXPECT_THAT(rows_of("ts,output_tokens,input_tokens,cached_tokens\n0,1,50,20\n1,1,5,70"),
              ElementsAre("0 70 1", "1 75 1"));
}

TEST(RequestLog, ReadsTheUsageBesideATextThatWasCutInsideAnEmoji) {
  EXPECT_THAT(
      rows_of(R"({"ts": 0, "note": ["\ud83d", NaN], "input_tokens": 5, "output_tokens": 4})"),
      ElementsAre("0 5 4"));
}

TEST(TableTrace, ReadsExportsThatWereJoined) {
  const std::string header = "\xef\xbb\xbftime,input,output\n";
  EXPECT_THAT(rows_of(header + "0,1,2\n" + header + "1,3,4\n"), ElementsAre("0 1 2", "1 3 4"));
}

TEST(TraceTimes, KeepTheNanosecondsOfUnixTime) {
  EXPECT_EQ(seconds_between("1700179230.000000001", "1700179230000000003"), 2e-9);
}

}  // namespace traces_read_trace_test
}  // namespace kvgauge
