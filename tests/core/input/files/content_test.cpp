#include "input/files/content.h"

#include "support/expect.h"
#include "support/memory_file.h"
#include "support/safetensors_writer.h"

namespace kvgauge {
namespace files_content_test {

using namespace std::string_literals;

Content content(const std::string& bytes) {
  File file = memory_file("x", bytes);
  return content_of(file);
}

TEST(Content, IsToldByTheFirstBytes) {
  EXPECT_EQ(content("GGUF"), Content::Gguf);
  EXPECT_EQ(content("\xef\xbb\xbf\r\n {}"), Content::Json);
  // A header of 123 bytes makes the file start with a brace.
  EXPECT_EQ(content(safetensors_header_bytes("{}" + std::string(121, ' '))), Content::Safetensors);
}

TEST(Content, NamesWhatAWrongFileIs) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "x: the file is empty"},
      {"\n<!DOCTYPE html>", "x: an HTML page"},
      {"version https://git-lfs.github.com/spec/v1\n", "x: a Git LFS pointer"},
      {"{\0}\0"s, "x: UTF-16 text without a byte order mark"},
      {"PK\3\4", "x: a PyTorch checkpoint"},
      {"tjgg", "x: a GGML file from before GGUF"},
      {"Entry not found\n", "it starts with \"Entry not found\""},
      {"\x1b[2J", "it starts with \"?[2J\""},
  };
  for (const auto& wrong : cases) {
    EXPECT_THAT(refusal_of([&] { content(wrong.first); }), HasSubstr(wrong.second));
  }
}

TEST(ReadUtf8, DropsAByteOrderMarkAndConvertsUtf16) {
  for (const std::string& bytes :
       {"\xef\xbb\xbfh\xc3\xa9"s, "\xff\xfeh\0\xe9\0"s, "\xfe\xff\0h\0\xe9"s}) {
    EXPECT_EQ(read_utf8(memory_file("x", bytes), kMiB), "h\xc3\xa9");
  }
}

TEST(ReadUtf8, StopsAtTheLimitEvenInAPipe) {
  EXPECT_EQ(read_utf8(memory_file("x", "1234"), Bytes{4}), "1234");
  EXPECT_THAT(refusal_of([] { read_utf8(memory_file("x", "12345"), Bytes{4}); }),
              HasSubstr("x: larger than"));
  const File endless("pipe", std::nullopt,
                     [](Count, Count, std::string& buffer) { buffer.append(4096, 'y'); });
  EXPECT_THAT(refusal_of([&] { read_utf8(endless, kMiB); }), HasSubstr("pipe: larger than 1 MiB"));
}

TEST(ReadUtf8, NamesWhatIsNotText) {
  const auto refusal = [](const std::string& bytes) {
    return refusal_of([&] { read_utf8(memory_file("x", bytes), kMiB); });
  };
  EXPECT_THAT(refusal("h\0i\0"s), HasSubstr("UTF-16 without a byte order mark"));
  EXPECT_THAT(refusal("PK\3\4"), HasSubstr("a workbook"));
}

TEST(ReadUtf8, NamesTheLineOfAByteThatIsNoUtf8) {
  EXPECT_THAT(refusal_of([] { read_utf8(memory_file("x", "a\ncaf\xe9"), kMiB); }),
              HasSubstr("x:2: not valid UTF-8"));
}

TEST(ReadLogText, AloneTakesWhatRotationAndCutTokensLeave) {
  const std::string packed = "\x1f\x8b\x08\0\0\0\0\0\2\3\xcb\xc8\4\0\xac\x2a\x93\xd8\2\0\0\0"s;
  EXPECT_EQ(read_log_text(memory_file("x", packed), kMiB), "hi");
  const std::string holed = std::string(4096, '\0') + "hi \xe6";
  EXPECT_EQ(read_log_text(memory_file("x", holed), kMiB), "hi \xe6");
  EXPECT_THAT(refusal_of([&] { read_utf8(memory_file("x", holed), kMiB); }), HasSubstr("not text"));
}

TEST(ReadJsonObject, ReadsWhatPowerShellRedirects) {
  const std::string bytes = "\xff\xfe{\0\"\0n\0\"\0:\0 \0007\0}\0"s;
  EXPECT_EQ(content(bytes), Content::Json);
  EXPECT_EQ(read_json_object(memory_file("x", bytes), kMiB)["n"].integer(), 7);
  EXPECT_THAT(refusal_of([] { read_json_object(memory_file("x", "\xff\xfe[\0]\0"s), kMiB); }),
              HasSubstr("a list, where a JSON object is needed"));
}

}  // namespace files_content_test
}  // namespace kvgauge
