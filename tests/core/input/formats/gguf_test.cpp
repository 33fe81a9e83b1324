#include "input/formats/gguf.h"

#include <random>

#include "support/expect.h"
#include "support/gguf_writer.h"
#include "support/memory_file.h"

namespace kvgauge {
namespace formats_gguf_test {

GgufFile parsed(const std::string& bytes) {
  File file = memory_file("m.gguf", bytes);
  return read_gguf(file);
}

std::string refusal_for(const std::string& bytes) {
  return refusal_of([&] { parsed(bytes); });
}

std::string text(const std::string& value) { return little_endian(std::ssize(value), 8) + value; }

/// A header without tensors whose one key has this type number and these bytes.
std::string with_value(Count type, const std::string& value) {
  return "GGUF" + little_endian(3, 4) + little_endian(0, 8) + little_endian(1, 8) + text("k") +
         little_endian(type, 4) + value;
}

std::string with_version(const std::string& version) {
  return gguf_bytes(R"({"k": 1})").replace(4, 4, version);
}

const std::string kTwoTensors =
    gguf_bytes(R"({"heads": [8, 0, 4], "tokenizer.ggml.tokens": ["a", "bc"], "name": "x"})",
               {{"a", {256, 3}, "q4_k"}, {"b", {5}, "f32"}});

TEST(Gguf, KeepsPerLayerArraysAndOnlyTheLengthOfTheVocabulary) {
  const GgufHeader header = parsed(kTwoTensors).header;
  EXPECT_EQ(header.metadata.dump(), R"({"heads":[8,0,4],"name":"x"})");
  EXPECT_EQ(header.long_arrays.at("tokenizer.ggml.tokens"), 2);
}

TEST(Gguf, SizesTensorsByTheirBlocks) {
  const GgufFile file = parsed(kTwoTensors);
  ASSERT_EQ(file.header.tensors.size(), 2);
  EXPECT_EQ(file.header.tensors[0].type, "q4_k");
  EXPECT_EQ(file.header.tensors[0].bytes, Bytes{432});  // 3 blocks of 144 bytes
  EXPECT_EQ(file.header.tensors[1].bytes, Bytes{20});
  EXPECT_EQ(file.missing, Bytes{0});
}

TEST(Gguf, ReadsNumbersOfEveryWidth) {
  const auto value = [](Count type, Count bits, int width) {
    return parsed(with_value(type, little_endian(bits, width))).header.metadata["k"];
  };
  EXPECT_EQ(value(0, -1, 1), Json(255));
  EXPECT_EQ(value(1, -1, 1), Json(-1));
  EXPECT_EQ(value(2, -1, 2), Json(65535));
  EXPECT_EQ(value(3, -1, 2), Json(-1));
  EXPECT_EQ(value(4, -1, 4), Json(4'294'967'295));
  EXPECT_EQ(value(5, -1, 4), Json(-1));
  EXPECT_EQ(value(6, 0x3fc00000, 4), Json(1.5));
  EXPECT_EQ(value(7, 1, 1), Json(true));
  EXPECT_EQ(value(10, -1, 8), Json(0x1p64));
  EXPECT_EQ(value(11, -1, 8), Json(-1));
  EXPECT_EQ(value(12, 0x3ff8000000000000, 8), Json(1.5));
}

TEST(Gguf, ReadsVersionsTwoAndThreeOnly) {
  EXPECT_EQ(parsed(with_version(little_endian(2, 4))).header.metadata["k"], Json(1));
  EXPECT_THAT(refusal_for(with_version(little_endian(1, 4))), HasSubstr("GGUF version 1;"));
  EXPECT_THAT(refusal_for(with_version(little_endian(4, 4))), HasSubstr("GGUF version 4;"));
  EXPECT_THAT(refusal_for(with_version({"\0\0\0\3", 4})), HasSubstr("big-endian"));
}

TEST(Gguf, CountsTheWeightsThatAWholeHeaderLacks) {
  const std::string header = gguf_header_bytes("{}", {{"a", {64}, "f32"}});
  EXPECT_EQ(parsed(header).missing, Bytes{256});
  EXPECT_EQ(parsed(header + std::string(200, '\0')).missing, Bytes{56});
}

TEST(Gguf, RefusesAHeaderThatEndsAtAnyByte) {
  const std::size_t end = kTwoTensors.rfind(text("b")) + 9 + 4 + 8 + 4 + 8;
  for (std::size_t length = 4; length < end; ++length) {
    ASSERT_THAT(refusal_for(kTwoTensors.substr(0, length)), HasSubstr("m.gguf: the header ends"))
        << length;
  }
  EXPECT_EQ(parsed(kTwoTensors.substr(0, end)).header.tensors.size(), 2);
}

TEST(Gguf, FollowsTheStatedAlignment) {
  const std::vector<GgufTensor> tensors = {{"a", {2}, "f32"}, {"b", {2}, "f32", 8}};
  EXPECT_EQ(parsed(gguf_bytes(R"({"general.alignment": 8})", tensors)).missing, Bytes{0});
  EXPECT_THAT(refusal_for(gguf_bytes("{}", tensors)), HasSubstr("not aligned to 32"));
  EXPECT_THAT(refusal_for(gguf_bytes(R"({"general.alignment": 0})")), HasSubstr("power of two"));
}

TEST(Gguf, RefusesTensorsThatContradictEachOther) {
  const auto refusal = [](const std::vector<GgufTensor>& tensors) {
    return refusal_for(gguf_header_bytes("{}", tensors));
  };
  EXPECT_THAT(refusal({{"a", {64}}, {"b", {64}, "f16", 96}}), HasSubstr("a and b overlap"));
  EXPECT_THAT(refusal({{"a", {64}}, {"b", {64}, "f16", 160}}), HasSubstr("32 bytes before b"));
  EXPECT_THAT(refusal({{"a", {64}}, {"a", {64}}}), HasSubstr("a is listed twice"));
  EXPECT_THAT(refusal({{"a", {48, 2}, "q8_0"}}), HasSubstr("rows of 48"));
  EXPECT_THAT(refusal({{"a", {1 << 30, 1 << 30}}}), HasSubstr("shape of tensor a overflows"));
  EXPECT_THAT(refusal({{"a", {64}, "f16", -32}}), HasSubstr("offset of tensor a overflows"));
  EXPECT_THAT(refusal({{.name = "a", .shape = {64}, .type_number = 140}}),
              HasSubstr("unknown type 140"));
}

TEST(Gguf, ReadsTheNewestTypesByTheirNumbers) {
  const GgufHeader header =
      parsed(gguf_bytes("{}", {{.name = "a", .shape = {128}, .type = "q2_0", .type_number = 42},
                               {.name = "b", .shape = {128}, .type = "fp8", .type_number = 43}}))
          .header;
  EXPECT_EQ(header.tensors[0].bytes, Bytes{36});  // 2 blocks of 64 values in 18 bytes
  EXPECT_EQ(header.tensors[1].bytes, Bytes{128});
}

TEST(Gguf, ReadsOllamasOwnNumberForMxfp4InGptOssAlone) {
  const std::vector<GgufTensor> tensors = {{"a", {64}, "mxfp4", 0, 4}};
  const std::string gpt_oss = gguf_bytes(R"({"general.architecture": "gptoss"})", tensors);
  EXPECT_EQ(parsed(gpt_oss).header.tensors[0].bytes, Bytes{34});  // 2 blocks of 17 bytes
  EXPECT_THAT(refusal_for(gguf_bytes("{}", tensors)), HasSubstr("unknown type 4"));
}

TEST(Gguf, RefusesDamagedMetadata) {
  EXPECT_THAT(refusal_for(gguf_bytes(R"({"k": 1, "k": 2})")), HasSubstr("\"k\" is repeated"));
  EXPECT_THAT(refusal_for(with_value(13, "")), HasSubstr("unknown value type 13"));
  EXPECT_THAT(refusal_for(with_value(8, little_endian(-1, 8))), HasSubstr("ends early"));
  EXPECT_THAT(refusal_for(gguf_bytes("{}").replace(8, 8, little_endian(-1, 8))),
              HasSubstr("tensors, past the limit"));
  std::string nested;
  for (int i = 0; i < 20; ++i) nested += little_endian(9, 4) + little_endian(1, 8);
  EXPECT_THAT(refusal_for(with_value(9, nested)), HasSubstr("nested more than 8 deep"));
}

TEST(Gguf, StopsAtItsLimitInAPipeWithoutEnd) {
  const std::string start = with_value(9, little_endian(8, 4) + little_endian(Count{1} << 40, 8));
  File endless("pipe", std::nullopt, [&](Count offset, Count /*wanted*/, std::string& buffer) {
    buffer += offset == 0 ? start : std::string(4096, '\0');
  });
  EXPECT_THAT(refusal_of([&] { read_gguf(endless); }), HasSubstr("limit of 256 MiB"));
}

TEST(Gguf, ReadsOrRefusesAHeaderWithAnyBytesChanged) {
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string bytes = kTwoTensors;
    for (int i = 0; i < 2; ++i) bytes[random() % 230] = static_cast<char>(random());
    const std::string refusal = refusal_for(bytes);
    if (refusal == "(not refused)") continue;
    ASSERT_THAT(refusal, HasSubstr("m.gguf: "));
    ++refused;
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace formats_gguf_test
}  // namespace kvgauge
