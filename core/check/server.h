#pragma once

// The verdict on one server of a launch file, on one machine.

#include <map>
#include <string>
#include <vector>

#include "check/check.h"
#include "check/sites.h"
#include "plan/scenario.h"

namespace kvgauge::checking {

/// A server on one site, with all that it names already read.
struct Placed {
  const deployment::FoundServer* found = nullptr;
  Site site;
  Subject subject;
  Question question;  ///< Safe to show.
  Targets targets;
  std::vector<Note> notes;         ///< To add to its answer.
  std::vector<std::string> cards;  ///< As `card_names_for` gives them.
};

/// The question by which a server was judged, with what others hold taken from its hardware.
struct Sized {
  Subject subject;
  Question question;
};

/// Memory that servers hold while they run.
struct Held {
  std::map<std::string, Figure> cards;  ///< By their names on the machine.
  Figure host;

  Held& operator+=(const Held& more);
  Held& operator-=(const Held& part);
  Bytes on_cards() const;
};

/// Where nothing else counts its cards, the command does: `-tp 2` makes them two.
Placed with_cards_needed(Placed placed);

/// What the server holds, by its answer. One that does not start holds nothing.
Held held_by(const Placed& placed, const CheckedServer& checked);

/// As `size` judges it where `others` is in use, and then against the file's limits and the
/// targets. It has no name and no fixes.
CheckedServer judged(const Placed& placed, const Held& others = {});

Sized sized_beside(const Placed& placed, const Held& others);

/// The fixes of a server that was judged so, for its answer and for its file.
void add_fixes(const Placed& placed, const Held& others, CheckedServer& checked);

/// Gives the server, and its answer if it has one, this verdict for the reason.
void rule_out(CheckedServer& checked, const Remark& reason, bool close = false);
void leave_untold(CheckedServer& checked, const Remark& reason);

/// For choosing the worse of two verdicts.
int severity_of(const Verdict& verdict);

}  // namespace kvgauge::checking
