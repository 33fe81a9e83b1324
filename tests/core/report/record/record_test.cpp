#include "report/record/record.h"

#include <filesystem>
#include <limits>

#include "base/json.h"
#include "local_files.h"
#include "support/expect.h"
#include "support/files.h"
#include "write_file.h"

namespace kvgauge {
namespace record_test {

/// Never change this file: records that people have stored look like it.
std::string version_1() { return source_file("tests/core/report/record/version1.json"); }

Run stored_run() { return parse_record(version_1(), "run.json"); }

std::string refusal_with(std::string_view old, std::string_view replacement) {
  std::string text = version_1();
  text.replace(text.find(old), old.size(), replacement);
  return refusal_of([&] { parse_record(text, "run.json"); });
}

/// Later versions may add members.
void expect_kept(const Json& old, const Json& written) {
  if (const Json::Object* members = old.object()) {
    for (const auto& [name, value] : *members) expect_kept(value, written[name]);
  } else if (const Json::Array* items = old.array()) {
    ASSERT_EQ(written.array()->size(), items->size());
    for (std::size_t i = 0; i < items->size(); ++i)
      expect_kept((*items)[i], written.array()->at(i));
  } else {
    EXPECT_EQ(written.dump(), old.dump());
  }
}

TEST(Record, OpensVersion1) {
  const auto run = stored_run();
  EXPECT_EQ(run.outcome, Outcome::Failed);
  EXPECT_EQ(run.server.devices.at(0).total, 22600 * kMiB);
  EXPECT_EQ(run.cases.at(0).kind, CaseResult::Kind::Concurrent);
  EXPECT_EQ(run.cases[0].requests.at(0).end, RequestResult::End::OutOfMemory);
  EXPECT_EQ(run.cases[0].requests[0].counted_output, std::nullopt);
  EXPECT_EQ(run.limit.value().passed, Positions{513});
}

TEST(Record, WritesBackAllThatItRead) {
  expect_kept(Json::parse(version_1(), ""), Json::parse(record_text(stored_run()), ""));
}

TEST(Record, ReplacesTheFileAndLeavesNoOther) {
  const ScratchFolder folder;
  const std::string path = folder.write("run.json", "older");
  write_file(path, record_text({}));
  EXPECT_FALSE(read_record(open_source({path})).finished);
  write_file(path, record_text(stored_run()));
  EXPECT_TRUE(read_record(open_source({path})).finished);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(Record, StaysReadableWhateverAServerSaid) {
  auto run = stored_run();
  run.cases[0].reason = "bad \xff\n\"bytes\"";
  run.loading->seconds = std::numeric_limits<double>::infinity();
  EXPECT_EQ(parse_record(record_text(run), "").cases.at(0).reason, "bad ?\n\"bytes\"");
}

TEST(Record, StoresNoKey) {
  auto run = stored_run();
  run.server.command = {"HF_TOKEN=s3cret", "vllm", "serve", "--api-key", "s3cret-in-a-flag"};
  run.server.url = "http://me:s3cret@127.0.0.1:8000";
  run.sheet = "version = 1\n[engine]\ncommand = 'ZORK=s3cret-in-the-sheet vllm serve'";
  run.cases[0].requests[0].error = "Incorrect key: s3cret-in-a-flag, s3cret-in-the-sheet";
  const std::string text = record_text(run);
  EXPECT_THAT(text, Not(HasSubstr("s3cret")));
  EXPECT_THAT(text, HasSubstr("Incorrect key: (hidden)"));
}

TEST(Record, NamesThePartThatIsDamaged) {
  EXPECT_THAT(refusal_with(R"("sent": 1.5,)", ""),
              HasSubstr("run.json: the record is damaged: /cases/0/requests/0/sent is missing"));
  EXPECT_THAT(refusal_with(R"("input": 400)", R"("input": "400")"),
              HasSubstr("/cases/0/input is not a whole number"));
  EXPECT_THAT(refusal_with(R"("failed")", R"("fine")"), HasSubstr("/outcome is not a word"));
}

TEST(Record, RefusesANewerVersionAndOtherFiles) {
  EXPECT_THAT(refusal_with(R"("run_record": 1)", R"("run_record": 2)"),
              HasSubstr("update kvgauge"));
  EXPECT_THAT(refusal_with("run_record", "other"), HasSubstr("not a run record"));
  EXPECT_THAT(refusal_of([] { parse_record("[model]", "a.toml"); }), HasSubstr("not a run record"));
}

TEST(Record, RefusesEveryRecordThatWasCutShort) {
  const std::string whole = version_1();
  for (std::size_t length = 1; length < whole.rfind('}'); length += 13) {
    ASSERT_THAT(refusal_of([&] { parse_record(whole.substr(0, length), "run.json"); }),
                HasSubstr("cut short"));
  }
}

}  // namespace record_test
}  // namespace kvgauge
