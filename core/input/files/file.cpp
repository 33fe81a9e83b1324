#include "input/files/file.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>

#include "base/text.h"
#include "message/message.h"

namespace kvgauge {

static_assert(std::endian::native == std::endian::little, "File::take copies numbers as stored");

namespace {

constexpr Count kChunk = Count{64} * 1024;
constexpr std::uint64_t kCacheLine = 64;

}  // namespace

File::File(std::string place, std::optional<Bytes> size, Fetch fetch)
    : place_(std::move(place)), size_(size), fetch_(std::move(fetch)) {}

void File::fill(Count count) {
  const Count unread = std::max<Count>(0, buffer_end_ - position_);
  // Some processors copy three times as fast where the buffer and the file are aligned alike.
  const auto address = reinterpret_cast<std::uintptr_t>(buffer_.data());
  const auto padding = static_cast<std::size_t>((position_ - address) % kCacheLine);
  buffer_.replace(0, buffer_.size() - unread, padding, '\0');
  buffer_end_ = position_ + unread;
  while (buffer_end_ - position_ < count) {
    const Count held = std::ssize(buffer_);
    fetch_(buffer_end_, count - (buffer_end_ - position_), buffer_);
    if (std::ssize(buffer_) == held) return;
    buffer_end_ += std::ssize(buffer_) - held;
  }
}

void File::refuse_early_end() const {
  if (!size_) refuse("{place}: the header ends early; download the file again", place_);
  refuse("{place}: the header ends early, after {bytes}; download the file again", place_,
         counted(size_->count, "byte"));
}

File open_contents(const Source& source) {
  return {printable(source.name), Bytes{std::ssize(*source.contents)},
          [contents = source.contents](Count offset, Count /*wanted*/, std::string& buffer) {
            if (offset < std::ssize(*contents)) buffer.append(*contents, offset, kChunk);
          }};
}

}  // namespace kvgauge
