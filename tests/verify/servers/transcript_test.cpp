#include "servers/transcript.h"

#include "support/expect.h"
#include "verify/bursts.h"

namespace kvgauge::load_test {
namespace servers_transcript_test {

Event counted_token(Count so_far, const char* finish = "") {
  return {.output = Positions{so_far}, .finish = finish};
}

TEST(Transcript, NotesHowFarEachHadComeAtTheFirstEnd) {
  Transcript transcript(burst_of(3, 10, 9));
  transcript.take(0, counted_token(4), 1);
  transcript.take(1, counted_token(1), 2);
  transcript.take(1, counted_token(5), 3);
  transcript.take(0, counted_token(9, "length"), 4);
  EXPECT_FALSE(transcript.all_started());
  transcript.take(1, counted_token(9, "length"), 5);
  transcript.take(2, counted_token(9, "length"), 6);
  const std::vector<Reply> replies = transcript.replies();
  EXPECT_EQ(replies[1].output_at_first_end, Positions{5});
  EXPECT_EQ(replies[1].started_after, Positions{3});
  EXPECT_EQ(replies[2].output_at_first_end, Positions{0});
}

TEST(Transcript, ScalesPiecesByTheFinalCount) {
  Transcript transcript(burst_of(2, 10, 40));
  for (const std::size_t prompt : {0, 1, 0}) transcript.take(prompt, {.has_token = true}, 1);
  transcript.take(0, {.finish = "length"}, 2);
  transcript.take(1, {.has_token = true, .finish = "length"}, 3);
  transcript.take(1, {.output = Positions{40}}, 3);
  EXPECT_EQ(transcript.replies()[1].output_at_first_end, Positions{20});
}

TEST(Transcript, AnAnswerInOnePieceShowsNoOverlap) {
  Transcript transcript(burst_of(2, 10, 400));
  for (const std::size_t prompt : {0, 1}) transcript.take(prompt, counted_token(400, "length"), 1);
  EXPECT_FALSE(transcript.replies()[1].output_at_first_end);
}

TEST(Transcript, AnOrderlyCloseIsNoEndAndKeepsAnEarlierError) {
  Transcript transcript(burst_of(2, 10, 9));
  transcript.take(0, {.error = "CUDA out of memory"}, 1);
  transcript.take(1, counted_token(9), 1);
  for (const std::size_t prompt : {0, 1}) transcript.close(prompt, "", 0, 2);
  EXPECT_EQ(transcript.replies()[0].result.end, RequestResult::End::OutOfMemory);
  EXPECT_EQ(transcript.replies()[1].result.error, "the stream ended before the answer did");
}

Reply after_a_stream_of(const std::vector<std::string>& texts, const std::string& error = "") {
  Transcript transcript(burst_of(1, 10, 99), dialect_named("ollama")->repeat_limit());
  for (const std::string& text : texts) transcript.take(0, {.text = text, .has_token = true}, 1);
  transcript.close(0, error, 0, 2);
  return transcript.replies().front();
}

TEST(Transcript, OllamasStopAfterRepeatedTokensIsAnEndAndNoBreak) {
  std::vector<std::string> texts(31, " the");
  texts.front() = "the";
  EXPECT_EQ(after_a_stream_of(texts).result.end, RequestResult::End::Finished);
  EXPECT_EQ(after_a_stream_of(texts).result.finish_reason, kEndedForRepeating);
  EXPECT_EQ(after_a_stream_of(texts, "it broke").result.end, RequestResult::End::Error);
  texts[15] = " a";
  EXPECT_EQ(after_a_stream_of(texts).result.end, RequestResult::End::Error);

  const Json said = Json::Object{{"error", "prediction aborted, token repeat limit reached"}};
  EXPECT_EQ(dialect_named("ollama")->event_in(said).finish, kEndedForRepeating);
}

}  // namespace servers_transcript_test
}  // namespace kvgauge::load_test
