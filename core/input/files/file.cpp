#include "input/files/file.h"

#include <algorithm>
#include <bit>
#include <memory>

#include "base/text.h"
#include "message/message.h"

namespace kvgauge {

static_assert(std::endian::native == std::endian::little, "File::take copies numbers as stored");

namespace {

constexpr Count kChunk = Count{64} * 1024;

}  // namespace

File::File(std::string place, std::optional<Bytes> size, Fetch fetch)
    : place_(std::move(place)), size_(size), fetch_(std::move(fetch)) {}

void File::fill(Count count) {
  const Count unread = std::max<Count>(0, buffer_end_ - position_);
  buffer_.erase(0, buffer_.size() - unread);
  buffer_end_ = position_ + unread;
  while (buffer_end_ - position_ < count) {
    std::string more = fetch_(buffer_end_, count - (buffer_end_ - position_));
    if (more.empty()) return;
    buffer_end_ += std::ssize(more);
    buffer_ = buffer_.empty() ? std::move(more) : std::move(buffer_) + more;
  }
}

void File::refuse_early_end() const {
  if (!size_) refuse("{place}: the header ends early; download the file again", place_);
  refuse("{place}: the header ends early, after {bytes}; download the file again", place_,
         counted(size_->count, "byte"));
}

File open_contents(const Source& source) {
  return {printable(source.name), Bytes{std::ssize(*source.contents)},
          [contents = source.contents](Count offset, Count /*wanted*/) {
            return offset < std::ssize(*contents) ? contents->substr(offset, kChunk) : "";
          }};
}

}  // namespace kvgauge
