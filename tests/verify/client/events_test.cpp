#include "client/events.h"

#include <random>
#include <string>
#include <vector>

#include "support/expect.h"

namespace kvgauge::http {
namespace client_events_test {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<std::string> events_in(const std::vector<std::string_view>& pieces) {
  std::vector<std::string> events;
  const EventParser::Handler keep = [&](std::string_view data) { events.emplace_back(data); };
  EventParser parser;
  for (const std::string_view piece : pieces) EXPECT_TRUE(parser.feed(piece, keep));
  parser.finish(keep);
  return events;
}

TEST(Events, ReadsServerSentEvents) {
  EXPECT_THAT(events_in({"data: {\"a\":1}\n\ndata:[DONE]\n\n"}),
              ElementsAre("{\"a\":1}", "[DONE]"));
}

TEST(Events, JoinsTheDataLinesOfOneEvent) {
  EXPECT_THAT(events_in({"data: a\ndata: b\n\n"}), ElementsAre("a\nb"));
}

TEST(Events, PassesOverCommentsAndOtherFields) {
  EXPECT_THAT(events_in({": keep alive\n\nevent: ping\nid: 3\n\ndata:\n\n"}), IsEmpty());
}

TEST(Events, ReadsOllamasLines) {
  EXPECT_THAT(events_in({"{\"a\":1}\n{\"done\":true}"}),
              ElementsAre("{\"a\":1}", "{\"done\":true}"));
}

TEST(Events, HandsOverAnErrorField) {
  EXPECT_THAT(events_in({"error: {\"code\":500}\n\n"}), ElementsAre(R"({"error":{"code":500}})"));
}

TEST(Events, GivesTheSameEventsWhereverThePiecesEnd) {
  constexpr std::string_view kBody =
      "\xef\xbb\xbf"
      "data: one\r\n\r\n: x\rdata: two\r\rdata: 3a\r\ndata: 3b\n\n{\"four\":4}\r\ndata: five";
  std::mt19937 random(5);
  for (int round = 0; round < 500; ++round) {
    std::vector<std::string_view> pieces;
    for (std::string_view rest = kBody; !rest.empty(); rest.remove_prefix(pieces.back().size())) {
      pieces.push_back(rest.substr(0, random() % (1 + round % 12 + 1)));
    }
    ASSERT_THAT(events_in(pieces), ElementsAre("one", "two", "3a\n3b", "{\"four\":4}", "five"));
  }
}

TEST(Events, GivesUpOnAnEndlessEvent) {
  EventParser parser;
  const std::string half(EventParser::kLargestEvent / 2 + 1, 'x');
  EXPECT_TRUE(parser.feed(half, {}));
  EXPECT_FALSE(parser.feed(half, {}));
}

}  // namespace client_events_test
}  // namespace kvgauge::http
