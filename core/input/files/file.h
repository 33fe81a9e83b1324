#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "kvgauge/source.h"
#include "model/arithmetic.h"

namespace kvgauge {

/// Bytes that are read front to back through a small buffer, from a disk, a pipe or a server.
class File {
 public:
  /// Appends the bytes from `offset` on to `buffer`: about `wanted` of them, and none only at the
  /// end. Offsets never go back.
  using Fetch = std::function<void(Count offset, Count wanted, std::string& buffer)>;

  File(std::string place, std::optional<Bytes> size, Fetch fetch);

  /// Its name in messages.
  const std::string& place() const { return place_; }
  /// Unknown for a pipe.
  std::optional<Bytes> size() const { return size_; }
  Count position() const { return position_; }

  /// The next `count` bytes, or fewer where the file ends. Valid until the next call.
  std::string_view peek(Count count) {
    if (buffer_end_ - position_ < count) fill(count);
    return std::string_view(buffer_).substr(buffer_.size() - (buffer_end_ - position_), count);
  }
  /// Those of the next bytes that are already fetched. Valid until the next call.
  std::string_view buffered() { return peek(std::max<Count>(0, buffer_end_ - position_)); }
  /// Steps over bytes without fetching them.
  void skip(Count count) { position_ += count; }

  /// The next bytes of a header, which must all be there. Valid until the next call.
  std::string_view take(Count count) {
    const std::string_view bytes = peek(count);
    if (static_cast<Count>(bytes.size()) < count) refuse_early_end();
    skip(count);
    return bytes;
  }
  /// The same, as a little-endian number.
  template <typename Number>
  Number take() {
    Number number;
    std::memcpy(&number, take(sizeof number).data(), sizeof number);
    return number;
  }

  [[noreturn]] void refuse_early_end() const;

 private:
  void fill(Count count);

  std::string place_;
  std::optional<Bytes> size_;
  Fetch fetch_;
  std::string buffer_;
  Count buffer_end_ = 0;  ///< The offset of the byte after the buffer's last.
  Count position_ = 0;
};

/// The contents that a source carries. Files on a disk are opened by `Sources`.
File open_contents(const Source& source);

}  // namespace kvgauge
