#include "input/files/decoded.h"

#include <rapidjson/encodings.h>
#include <rapidjson/stream.h>
#include <rapidjson/stringbuffer.h>
#define ZLIB_CONST
#include <zlib.h>

#include <cstdint>
#include <memory>

#include "base/out_of_memory.h"
#include "message/message.h"

namespace kvgauge {
namespace {

constexpr Count kDecodedPiece = Count{64} * 1024;

class Inflater {
 public:
  explicit Inflater(File packed) : packed_(std::move(packed)) {
    constexpr int kGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipHeader) != Z_OK) run_out_of_memory();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  std::string next() {
    std::string bytes(kDecodedPiece, '\0');
    stream_.next_out = reinterpret_cast<Bytef*>(bytes.data());
    stream_.avail_out = kDecodedPiece;
    while (stream_.avail_out == kDecodedPiece) {
      const std::string_view input = packed_.peek(kDecodedPiece);
      if (input.empty() && between_members_) break;
      unpack(input);
    }
    bytes.resize(kDecodedPiece - stream_.avail_out);
    return bytes;
  }

 private:
  void unpack(std::string_view input) {
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = static_cast<uInt>(input.size());
    const int status = inflate(&stream_, Z_NO_FLUSH);
    packed_.skip(std::ssize(input) - stream_.avail_in);
    if (status == Z_MEM_ERROR) run_out_of_memory();
    // Rotated logs are often several gzip files joined.
    between_members_ = status == Z_STREAM_END;
    if (between_members_) {
      inflateReset(&stream_);
    } else if (status == Z_BUF_ERROR) {
      refuse("{place}: the gzip data ends early; copy the file again", packed_.place());
    } else if (status != Z_OK) {
      refuse("{place}: the gzip data is damaged; copy the file again", packed_.place());
    }
  }

  File packed_;
  z_stream stream_{};
  bool between_members_ = false;
};

/// By RapidJSON's encodings, since iconv would add every legacy table to the WebAssembly module.
class Utf16Converter {
 public:
  explicit Utf16Converter(File wide)
      : wide_(std::move(wide)), big_endian_(wide_.take(2) == "\xfe\xff") {}

  /// A log that was cut short may end inside a character, which is dropped.
  std::string next() {
    const std::string_view piece = wide_.peek(kDecodedPiece);
    std::u16string units;
    for (std::size_t at = 0; at + 1 < piece.size(); at += 2) {
      const auto first = static_cast<unsigned char>(piece[at]);
      const auto second = static_cast<unsigned char>(piece[at + 1]);
      units += static_cast<char16_t>(big_endian_ ? first << 8 | second : second << 8 | first);
    }
    const bool ends_in_pair = !units.empty() && (units.back() & 0xfc00) == 0xd800;
    if (ends_in_pair) units.pop_back();

    using Wide = rapidjson::UTF16<char16_t>;
    rapidjson::GenericStringStream<Wide> in(units.c_str());
    rapidjson::StringBuffer out;
    while (in.Tell() < units.size()) {
      if (!rapidjson::Transcoder<Wide, rapidjson::UTF8<>>::Transcode(in, out)) {
        refuse("{place}: not valid UTF-16; save the file as UTF-8", wide_.place());
      }
    }
    wide_.skip(2 * std::ssize(units));
    return {out.GetString(), out.GetSize()};
  }

 private:
  File wide_;
  bool big_endian_;
};

template <typename Decoder>
File through(File file) {
  std::string place = file.place();
  const auto decoder = std::make_shared<Decoder>(std::move(file));
  return {std::move(place), std::nullopt,
          [decoder](Count /*offset*/, Count /*wanted*/, std::string& buffer) {
            buffer += decoder->next();
          }};
}

}  // namespace

File unzipped(File file) {
  if (file.peek(2) == "\x1f\x8b") return through<Inflater>(std::move(file));
  return file;
}

File as_utf8(File file) {
  const std::string_view start = file.peek(3);
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    return through<Utf16Converter>(std::move(file));
  }
  file.skip(std::ssize(start) - std::ssize(without_mark(start)));
  return file;
}

std::string_view without_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

}  // namespace kvgauge
