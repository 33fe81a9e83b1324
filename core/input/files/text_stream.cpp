#include "input/files/text_stream.h"

#include <algorithm>

#include "base/text.h"
#include "input/files/content.h"
#include "input/files/decoded.h"
#include "input/files/other_forms.h"
#include "message/message.h"

namespace kvgauge {
namespace {

constexpr Count kStoredPiece = Count{64} * 1024;

/// Reads `stored` on, so that its position tells how far the text has come.
File draining(const std::shared_ptr<File>& stored) {
  return {stored->place(), std::nullopt,
          [stored](Count /*offset*/, Count /*wanted*/, std::string& buffer) {
            const std::string_view bytes = stored->peek(kStoredPiece);
            buffer += bytes;
            stored->skip(std::ssize(bytes));
          }};
}

}  // namespace

TextStream::TextStream(File file)
    : stored_(std::make_shared<File>(std::move(file))),
      text_(as_utf8(unzipped(draining(stored_)))) {
  if (is_lfs_pointer(text_)) {
    refuse("{place}: a Git LFS pointer, not the file itself; run `git lfs pull`", place());
  }
  const std::string_view start = peek(kStoredPiece);
  if (start.empty()) refuse("{place}: the file is empty", place());
  expect_text(start, place());
  if (!contains(start, "\n") && contains(start.substr(0, start.size() - 1), "\r")) line_end_ = '\r';
}

Progress TextStream::progress(std::string_view doing) const {
  const std::optional<Bytes> size = stored_->size();
  return {doing, stored_->position(), size ? std::optional(size->count) : std::nullopt};
}

void TextStream::pass(Count count) {
  line_ += std::ranges::count(peek(count), line_end_);
  text_.skip(count);
}

std::optional<std::string_view> TextStream::next_line() {
  std::string_view line = peek_until([this](std::string_view ahead) {
    const std::size_t end = ahead.find(line_end_);
    return end == std::string_view::npos ? end : end + 1;
  });
  if (line.empty()) return std::nullopt;
  text_.skip(std::ssize(line));
  ++line_;
  while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
  return without_mark(line);
}

Count TextStream::wider(Count window) const {
  if (window >= kLongestPiece.count) {
    refuse(
        "{place}:{line}: longer than {longest_piece}, the limit for one line or record; write one "
        "request a line",
        place(), line_, readable(kLongestPiece));
  }
  return window * 4;
}

}  // namespace kvgauge
