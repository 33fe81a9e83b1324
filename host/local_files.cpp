#include "local_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <mutex>
#include <system_error>
#include <utility>

#include "base/text.h"
#include "message/message.h"

namespace kvgauge {
namespace {

namespace fs = std::filesystem;

constexpr Count kLocalChunk = Count{64} * 1024;

/// The common causes in our own words, and any other in the system's.
std::string last_system_error() {
  if (errno == ENOENT) return say("no such file or directory");
  if (errno == EACCES) return say("permission denied");
  return lower(std::generic_category().message(errno));
}

/// Swaps what was read of standard input to look at it, and has not been taken yet.
std::string exchange_peeked_input(std::string bytes) {
  static std::mutex mutex;
  static std::string peeked;
  const std::scoped_lock lock(mutex);
  return std::exchange(peeked, std::move(bytes));
}

class Descriptor {
 public:
  Descriptor(const std::string& path, std::string place)
      : place_(std::move(place)),
        number_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (number_ < 0) throw InputError(fmt::format("{}: {}", place_, last_system_error()));
    if (path == "-") peeked_ = exchange_peeked_input({});
    position_ = std::ssize(peeked_);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  std::optional<Bytes> size() const {
    struct stat status {};
    if (fstat(number_, &status) != 0) fail();
    if (S_ISDIR(status.st_mode)) refuse("{place}: a folder, where a file is needed", place_);
    return S_ISREG(status.st_mode) ? std::optional(Bytes{status.st_size}) : std::nullopt;
  }

  /// Reads its way to `offset`, since a pipe cannot seek and a header has no long gaps.
  void append_from(Count offset, std::string& buffer) {
    // All that was peeked at goes at once, so that a further peek keeps it whole.
    if (offset < std::ssize(peeked_)) {
      buffer.append(peeked_, offset);
      return;
    }
    const std::size_t held = buffer.size();
    // What the reader still holds is usually a few bytes, and should not make the buffer move.
    buffer.reserve(kLocalChunk + kLocalChunk / 2);
    buffer.resize(held + kLocalChunk);
    Count count = 0;
    do {
      const Count gap = offset - position_;
      count = read_next(&buffer[held], gap > 0 ? std::min(gap, kLocalChunk) : kLocalChunk);
    } while (count > 0 && position_ <= offset);
    buffer.resize(held + std::max<Count>(count, 0));
    if (count < 0) fail();
  }

 private:
  [[noreturn]] void fail() const {
    throw SystemError(fmt::format("{}: {}", place_, last_system_error()));
  }

  /// How many bytes it read, or -1 with `errno` set.
  Count read_next(char* bytes, Count most) {
    ssize_t count = 0;
    while ((count = read(number_, bytes, most)) < 0) {
      if (errno != EINTR) return count;
    }
    position_ += count;
    return count;
  }

  std::string place_;
  int number_;
  std::string peeked_;  ///< The first bytes, which were read before it was opened.
  Count position_ = 0;
};

constexpr Count kMostFiles = 100'000;

std::vector<std::string> files_in(const fs::path& root) {
  std::vector<std::string> files;
  for (const std::string& name : names_in(root)) {
    if (is_folder(root / name)) {
      for (const std::string& inner : names_in(root / name)) {
        files.push_back(fmt::format("{}/{}", name, inner));
      }
    } else {
      files.push_back(name);
    }
    if (std::ssize(files) > kMostFiles) {
      refuse("{root}: more than {most_files} files; give the model's own folder",
             printable(root.string()), grouped(kMostFiles));
    }
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

File open_local(const std::string& path) {
  const std::string place = path == "-" ? say("standard input") : printable(path);
  const auto descriptor = std::make_shared<Descriptor>(path, place);
  return {place, descriptor->size(),
          [descriptor](Count offset, Count /*wanted*/, std::string& buffer) {
            descriptor->append_from(offset, buffer);
          }};
}

File open_source(const Source& source) {
  return source.contents ? open_contents(source) : open_local(source.name);
}

std::string peek_standard_input(Count count) {
  File file = open_local("-");
  std::string start(file.peek(count));
  exchange_peeked_input(std::string(file.buffered()));
  return start;
}

Folder local_folder(const fs::path& path) {
  std::error_code ignored;
  return {printable(path.string()), [path] { return files_in(path.empty() ? "." : path); },
          [path](const std::string& name) { return is_present(path / name); },
          [path](const std::string& name) { return open_local(path / name); },
          fs::current_path(ignored)};
}

std::vector<std::string> names_in(const fs::path& directory) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    std::string name = entry->path().filename();
    if (!name.starts_with('.')) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

}  // namespace kvgauge
