#include "system/processes.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

#include "local_files.h"

namespace kvgauge::os {
namespace {

/// 0 for a process that is gone, or has ended and waits for its parent.
Bytes resident_set(int pid) {
  Count mapped = 0;
  Count resident = 0;
  std::ifstream(fmt::format("/proc/{}/statm", pid)) >> mapped >> resident;
  return Bytes{sysconf(_SC_PAGESIZE)} * resident;
}

}  // namespace

std::vector<int> process_tree(int pid) {
  if (resident_set(pid) == Bytes{}) return {};
  std::vector<int> tree{pid};
  for (std::size_t next = 0; next < tree.size(); ++next) {
    const std::string threads = fmt::format("/proc/{}/task", tree[next]);
    for (const std::string& thread : names_in(threads)) {
      std::ifstream children(fmt::format("{}/{}/children", threads, thread));
      for (int child = 0; children >> child;) {
        if (std::ranges::find(tree, child) == tree.end()) tree.push_back(child);
      }
    }
  }
  return tree;
}

std::optional<Bytes> resident_memory(int pid) {
  Bytes sum;
  for (const int member : process_tree(pid)) sum += resident_set(member);
  return sum == Bytes{} ? std::nullopt : std::optional(sum);
}

}  // namespace kvgauge::os
