#pragma once

#include <map>
#include <string>
#include <vector>

#include "input/files/folder.h"

namespace kvgauge {

/// Gives 61 bytes at a time, so that values straddle the buffer's end.
inline File memory_file(const std::string& name, const std::string& bytes) {
  return {name, Bytes{std::ssize(bytes)},
          [bytes](Count offset, Count /*wanted*/, std::string& buffer) {
            if (offset < std::ssize(bytes)) buffer.append(bytes, offset, 61);
          }};
}

/// Called "f".
inline Folder memory_folder(const std::map<std::string, std::string>& files) {
  std::vector<std::string> names;
  names.reserve(files.size());
  for (const auto& [name, bytes] : files) names.push_back(name);
  return {"f", [names] { return names; },
          [files](const std::string& name) { return files.contains(name); },
          [files](const std::string& name) { return memory_file("f/" + name, files.at(name)); }};
}

}  // namespace kvgauge
