#pragma once

// The servers of one file, of which some share a machine.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "check/server.h"

namespace kvgauge::checking {

/// One server with one model, ready to be judged.
struct Member {
  std::string name;
  std::size_t server = 0;  ///< Among the file's. Several models of one server have the same.
  const deployment::FoundServer* found = nullptr;
  std::vector<Placed> sites;  ///< Empty where it cannot be sized, which `obstacle` then explains.
  Remark obstacle;
  Trouble trouble = Trouble::None;
  /// The cards that it sees, as `card_names_for` gives them. Nothing where those are not known.
  std::optional<std::vector<std::string>> sees;
};

/// One verdict for each member: the worst over its sites and over the groups that it is in. Each
/// `beside` counts from the first of these members.
std::vector<CheckedServer> judge_together(std::span<const Member> members,
                                          std::span<const deployment::Together> groups);

}  // namespace kvgauge::checking
