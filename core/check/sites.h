#pragma once

// The hardware that a launch file asks for.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "check/check.h"
#include "input/launch/command.h"

namespace kvgauge::checking {

/// One machine on which a server is judged.
struct Site {
  std::string written;  ///< As the file names it. Empty where an option does.
  Place place;          ///< Of that name.
  std::string gpu;      ///< As `--gpu` takes it. Empty for no cards, or for none that are known.
  std::optional<std::int64_t> most_cards;  ///< That one such machine has, where that is known.
  /// Nothing says how many cards the server has, so `gpu` gives one to each node.
  bool is_count_open = false;
  /// These two are over all the server's nodes.
  std::optional<Bytes> machine_ram;
  std::optional<Bytes> memory_limit;

  std::optional<Remark> obstacle;  ///< Why its cards are not known.
  std::optional<Remark> shortage;  ///< It lacks the cards that the file asks for.
  std::optional<Remark> warning;

  /// The lesser of the two, once `others` have taken their part of the machine's.
  std::optional<Bytes> ram(Bytes others = {}) const;
};

/// At least one. The question's `gpu` replaces the file's kind of card, and its count says how many
/// the machine has. Without a count, there are as many as the file asks for.
std::vector<Site> sites_for(const deployment::FoundServer& found,
                            const std::optional<Command>& command, const Question& question);

/// For each of the `cards` that a command is sized on, a name for it that is the same for all the
/// servers of one machine: "1", "GPU-8f6e". It is empty for a card that the server does not see.
std::vector<std::string> card_names_for(const Command& command, std::size_t cards);

}  // namespace kvgauge::checking
