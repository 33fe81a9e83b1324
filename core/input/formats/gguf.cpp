#include "input/formats/gguf.h"

#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <set>

#include "base/text.h"
#include "input/files/content.h"
#include "input/formats/extents.h"
#include "message/message.h"
#include "model/number_format.h"

namespace kvgauge {
namespace {

// Real headers have under 100 keys and 5,000 tensors, and take 16 MiB with the largest vocabulary.
constexpr Bytes kLargestHeader = 256 * kMiB;
constexpr Count kMostKeys = 16'384;
constexpr Count kMostTensors = 131'072;
constexpr Count kMostDimensions = 8;
constexpr Count kLongestName = 1024;
constexpr int kDeepestArray = 8;

// What is stepped over rather than kept. Per-layer arrays are far shorter.
constexpr Count kLongestKeptArray = 4096;
constexpr Count kLongestKeptString = kMiB.count;
constexpr Bytes kMostKept = 16 * kMiB;
// The largest vocabulary has 262,144 tokens and twice as many merges, and takes 70 MiB in memory.
constexpr Bytes kMostKeptWithVocabulary = 256 * kMiB;

enum class ValueType { U8, I8, U16, I16, U32, I32, F32, Bool, String, Array, U64, I64, F64 };

/// By type; for a string and an array, the least that one can take.
constexpr std::array<Count, 13> kValueBytes = {1, 1, 2, 2, 4, 4, 4, 1, 8, 12, 8, 8, 8};

Count bytes_of(ValueType type) { return kValueBytes[static_cast<std::size_t>(type)]; }

class Parser {
 public:
  explicit Parser(File& file)
      : file_(file), end_(std::min(file.size().value_or(kLargestHeader), kLargestHeader).count) {}

  Json parse_with_vocabulary() {
    with_vocabulary_ = true;
    read_start();
    return std::move(header_.metadata);
  }

  GgufFile parse() {
    const Count tensors = read_start();
    const Count alignment = read_alignment();
    TensorTable table;
    table.tensors.reserve(tensors);
    for (Count i = 0; i < tensors; ++i) read_tensor(table, alignment);
    check_names(table.tensors, file_.place());
    const Bytes missing = check_extents(table, alignment, file_);
    header_.tensors = std::move(table.tensors);
    return {std::move(header_), missing};
  }

 private:
  /// Reads up to the tensors, and gives their number.
  Count read_start() {
    file_.skip(4);
    check_version(file_.take<std::uint32_t>());
    const Count tensors = at_most(file_.take<std::uint64_t>(), kMostTensors,
                                  Message("{count} tensors, past the limit of {limit}"));
    read_metadata(at_most(file_.take<std::uint64_t>(), kMostKeys,
                          Message("{count} metadata keys, past the limit of {limit}")));
    return tensors;
  }

  [[noreturn]] void refuse_damaged(std::string_view cause) const {
    refuse("{place}: {cause}; the header is damaged", file_.place(), printable(cause));
  }

  void check_version(std::uint32_t version) const {
    if (version == 2 || version == 3) return;
    if (version != 0 && (version & 0xffffU) == 0) {
      refuse("{place}: a big-endian GGUF; use the little-endian one, which has the same sizes",
             file_.place());
    }
    refuse("{place}: GGUF version {version}; only versions 2 and 3 can be read", file_.place(),
           version);
  }

  Count at_most(std::uint64_t count, Count limit, Message too_many) const {
    if (count <= static_cast<std::uint64_t>(limit)) return static_cast<Count>(count);
    refuse_damaged(say(too_many, count, grouped(limit)));
  }

  /// A count of things of `each` bytes that must still fit the file and the limit.
  Count read_length(Count each) {
    const auto length = file_.take<std::uint64_t>();
    const Count room = std::max<Count>(0, end_ - file_.position());
    if (length > static_cast<std::uint64_t>(room / each)) refuse_too_long();
    return static_cast<Count>(length);
  }

  [[noreturn]] void refuse_too_long() const {
    if (end_ < kLargestHeader.count) file_.refuse_early_end();
    refuse_damaged(
        say("a length runs past the limit of {largest_header}", readable(kLargestHeader)));
  }

  std::string read_name() {
    return std::string(
        file_.take(at_most(file_.take<std::uint64_t>(), kLongestName,
                           Message("{count} bytes in a name, past the limit of {limit}"))));
  }

  ValueType read_type() {
    const auto type = file_.take<std::uint32_t>();
    if (type >= kValueBytes.size()) {
      refuse_damaged(say("{key} has the unknown value type {type}", key_, type));
    }
    return static_cast<ValueType>(type);
  }

  /// A vocabulary has half a million, so those that lie whole in one window are stepped over there.
  void skip_strings(Count count) {
    constexpr std::size_t kLength = sizeof(std::uint64_t);
    while (count > 0) {
      file_.skip(read_length(1));
      --count;
      const std::string_view window = file_.buffered();
      if (window.size() < kLength) continue;
      // Each step waits for the one before, so it is kept to one load and one addition.
      const char* text = window.data() + kLength;
      const char* const end = window.data() + window.size();
      for (; count > 0; --count) {
        std::uint64_t length = 0;
        std::memcpy(&length, text - kLength, kLength);
        const auto room = static_cast<std::size_t>(end - text);
        if (length >= room || room - length < kLength) break;
        text += kLength;
        text += length;
      }
      file_.skip(text - kLength - window.data());
    }
  }

  void skip_items(ValueType type, Count count, int depth) {
    if (type == ValueType::String) {
      skip_strings(count);
    } else if (type != ValueType::Array) {
      file_.skip(count * bytes_of(type));
    } else if (depth == kDeepestArray) {
      refuse_damaged(say("{key} is nested more than {deepest_array} deep", key_, kDeepestArray));
    } else {
      for (Count i = 0; i < count; ++i) {
        const ValueType inner = read_type();
        skip_items(inner, read_length(bytes_of(inner)), depth + 1);
      }
    }
  }

  void count_as_kept(Count bytes) {
    kept_ += Bytes{bytes};
    if (kept_ > kMostKeptWithVocabulary) {
      refuse_damaged(say("over {size} of vocabulary", readable(kMostKeptWithVocabulary)));
    }
    if (kept_ > kMostKept && !with_vocabulary_) {
      refuse_damaged(say("over {size} of metadata besides the vocabulary", readable(kMostKept)));
    }
  }

  /// Null in place of a long one, such as a whole tokenizer.json.
  Json read_string() {
    const Count length = read_length(1);
    if (length > kLongestKeptString) {
      file_.skip(length);
      return {};
    }
    count_as_kept(length);
    return file_.take(length);
  }

  Json read_u64() {
    const auto value = file_.take<std::uint64_t>();
    const bool fits = value <= std::uint64_t{std::numeric_limits<Count>::max()};
    return fits ? Json(value) : Json(static_cast<double>(value));
  }

  Json read_scalar(ValueType type) {
    count_as_kept(sizeof(Json));
    // clang-format off
    switch (type) {
      case ValueType::U8: return file_.take<std::uint8_t>();
      case ValueType::I8: return file_.take<std::int8_t>();
      case ValueType::U16: return file_.take<std::uint16_t>();
      case ValueType::I16: return file_.take<std::int16_t>();
      case ValueType::U32: return file_.take<std::uint32_t>();
      case ValueType::I32: return file_.take<std::int32_t>();
      case ValueType::U64: return read_u64();
      case ValueType::I64: return file_.take<std::int64_t>();
      case ValueType::F32: return double{file_.take<float>()};
      case ValueType::F64: return file_.take<double>();
      case ValueType::Bool: return file_.take<std::uint8_t>() != 0;
      default: return read_string();
    }
    // clang-format on
  }

  void read_array(Json::Object& members) {
    const ValueType type = read_type();
    const Count count = read_length(bytes_of(type));
    const bool wanted =
        key_.starts_with("tokenizer.") ? with_vocabulary_ : count <= kLongestKeptArray;
    if (!wanted || type == ValueType::Array) {
      skip_items(type, count, 1);
      header_.long_arrays[key_] = count;
      return;
    }
    Json::Array items;
    items.reserve(std::min(count, kLongestKeptArray));
    for (Count i = 0; i < count; ++i) items.push_back(read_scalar(type));
    members.emplace_back(key_, std::move(items));
  }

  void read_metadata(Count keys) {
    Json::Object members;
    std::set<std::string> seen;
    for (Count i = 0; i < keys; ++i) {
      key_ = read_name();
      if (!seen.insert(key_).second) refuse_damaged(say("key \"{key}\" is repeated", key_));
      const ValueType type = read_type();
      if (type == ValueType::Array) {
        read_array(members);
      } else {
        members.emplace_back(key_, read_scalar(type));
      }
    }
    header_.metadata = std::move(members);
  }

  Count read_alignment() const {
    constexpr Count kDefault = 32;
    const Json* stated = header_.metadata.find("general.alignment");
    if (stated == nullptr) return kDefault;
    const Count alignment = stated->integer().value_or(0);
    if (alignment > kGiB.count || alignment <= 0 ||
        !std::has_single_bit(static_cast<std::uint64_t>(alignment))) {
      refuse_damaged(say("general.alignment is {stated}, not a power of two", stated->dump()));
    }
    return alignment;
  }

  NumberFormat read_format(const std::string& tensor) {
    // Ollama shipped gpt-oss before ggml had a number for MXFP4, under one that ggml had retired.
    constexpr Count kOllamaMxfp4 = 4;
    const Count type = file_.take<std::uint32_t>();
    const bool ollama_mxfp4 =
        type == kOllamaMxfp4 && header_.metadata["general.architecture"] == Json("gptoss");
    const auto format = ollama_mxfp4 ? find_format("mxfp4") : find_ggml_format(type);
    if (!format) {
      refuse(
          "{place}: tensor {tensor} has the unknown type {type}; it may need a fork or a newer "
          "llama.cpp",
          file_.place(), printable(tensor), type);
    }
    return *format;
  }

  void read_tensor(TensorTable& table, Count alignment) {
    StoredTensor tensor{.name = read_name()};
    tensor.shape.resize(at_most(file_.take<std::uint32_t>(), kMostDimensions,
                                Message("{count} dimensions, past the limit of {limit}")));
    for (Count& length : tensor.shape) length = file_.take<Count>();
    const NumberFormat format = read_format(tensor.name);
    const auto offset = file_.take<Count>();

    tensor.type = format.name;
    tensor.bytes = kvgauge::bytes_of(values_in(tensor, file_.place()), format);
    const Count row = tensor.shape.empty() ? 1 : tensor.shape.front();
    if (row % format.block_values != 0) {
      refuse_damaged(
          say("tensor {name} has rows of {row}, not whole {format} blocks of {block_values}",
              tensor.name, row, format.name, format.block_values));
    }
    if (offset % alignment != 0) {
      refuse_damaged(say("tensor {name} starts at {offset}, which is not aligned to {alignment}",
                         tensor.name, offset, alignment));
    }
    table.tensors.push_back(std::move(tensor));
    table.offsets.push_back(offset);
  }

  File& file_;
  Count end_;  ///< No part of the header may lie past this offset.
  GgufHeader header_;
  std::string key_;  ///< The one being read.
  Bytes kept_;
  bool with_vocabulary_ = false;
};

}  // namespace

GgufFile read_gguf(File& file) {
  expect_content(file, Content::Gguf);
  return Parser(file).parse();
}

Json read_gguf_with_vocabulary(File& file) {
  expect_content(file, Content::Gguf);
  return Parser(file).parse_with_vocabulary();
}

}  // namespace kvgauge
