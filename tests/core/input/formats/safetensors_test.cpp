#include "input/formats/safetensors.h"

#include "support/expect.h"
#include "support/gguf_writer.h"
#include "support/memory_file.h"
#include "support/safetensors_writer.h"

namespace kvgauge {
namespace formats_safetensors_test {

SafetensorsFile parsed_header(const std::string& bytes) {
  File file = memory_file("m.safetensors", bytes);
  return read_safetensors(file);
}

std::string refusal_of_header(const std::string& json) {
  return refusal_of([&] { parsed_header(safetensors_header_bytes(json)); });
}

TEST(Safetensors, ListsTensorsAndWhatTheFileLacks) {
  const SafetensorsFile file =
      parsed_header(safetensors_header_bytes(R"({"__metadata__": {"a": "b"},
      "w": {"dtype": "F8_E4M3", "shape": [4, 8], "data_offsets": [4, 36]},
      "scale": {"dtype": "F32", "shape": [], "data_offsets": [0, 4]},
      "empty": {"dtype": "F32", "shape": [0], "data_offsets": [4, 4]},
      "packed": {"dtype": "F4", "shape": [8], "data_offsets": [36, 40]}}  )"));
  ASSERT_EQ(file.tensors.size(), 4);
  EXPECT_EQ(file.tensors[0].type, "f8_e4m3");
  EXPECT_EQ(file.tensors[0].shape, (std::vector<Count>{4, 8}));
  EXPECT_EQ(file.tensors[0].bytes, Bytes{32});
  EXPECT_EQ(file.missing, Bytes{40});
  EXPECT_EQ(parsed_header(safetensors_bytes({{"w", {4, 8}}})).missing, Bytes{0});
}

TEST(Safetensors, RefusesAHeaderThatContradictsItself) {
  EXPECT_THAT(
      refusal_of_header(R"({"w": {"dtype": "F16", "shape": [4], "data_offsets": [0, 16]}})"),
      HasSubstr("w spans 16 bytes, but its shape and type take 8"));
  EXPECT_THAT(refusal_of_header(R"({"a": {"dtype": "U8", "shape": [4], "data_offsets": [0, 4]},
                              "b": {"dtype": "U8", "shape": [4], "data_offsets": [3, 7]}})"),
              HasSubstr("a and b overlap"));
  EXPECT_THAT(refusal_of_header(R"({"a": {"dtype": "U8", "shape": [4], "data_offsets": [0, 4]},
                              "a": {"dtype": "U8", "shape": [4], "data_offsets": [4, 8]}})"),
              HasSubstr("a is listed twice"));
}

TEST(Safetensors, RefusesEntriesThatAreNoTensors) {
  EXPECT_THAT(refusal_of_header(R"({"w": {"dtype": "F3", "shape": [8], "data_offsets": [0, 3]}})"),
              HasSubstr("unknown type F3"));
  EXPECT_THAT(refusal_of_header(R"({"w": {"dtype": "U8", "shape": [-4], "data_offsets": [0, 4]}})"),
              HasSubstr("w lacks a valid"));
  EXPECT_THAT(refusal_of_header(R"({"w": 1})"), HasSubstr("w lacks a valid"));
  EXPECT_THAT(refusal_of_header(R"({"w": {"dtype": "U8", "shape": [4294967296, 4294967296],
                                    "data_offsets": [0, 0]}})"),
              HasSubstr("overflows"));
}

TEST(Safetensors, ChecksTheHeadersLengthBeforeReadingIt) {
  EXPECT_THAT(refusal_of([] { parsed_header(little_endian(1'000'000, 8) + "{}"); }),
              HasSubstr("ends early, after 10 bytes"));
  EXPECT_THAT(refusal_of([] { parsed_header(little_endian(Count{1} << 40, 8) + "{}"); }),
              HasSubstr("past the format's limit"));
}

}  // namespace formats_safetensors_test
}  // namespace kvgauge
