#pragma once

// Files and folders on this machine.

#include <filesystem>
#include <string>
#include <vector>

#include "input/files/folder.h"

namespace kvgauge {

/// A file, or standard input for "-". Pipes work too.
File open_local(const std::string& path);
/// The same, or the contents that the source carries.
File open_source(const Source& source);
/// The first `count` bytes of standard input, which are kept for whoever opens it next.
std::string peek_standard_input(Count count);

/// An empty path is the working directory. Its list reaches one folder down, where repositories
/// keep split GGUFs, and leaves out hidden files.
Folder local_folder(const std::filesystem::path& path);

/// The names in a directory, sorted; none if it cannot be read.
std::vector<std::string> names_in(const std::filesystem::path& directory);

/// These follow links, and give false where the standard ones would throw.
bool is_folder(const std::filesystem::path& path);
bool is_present(const std::filesystem::path& path);

}  // namespace kvgauge
