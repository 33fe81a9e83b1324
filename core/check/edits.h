#pragma once

// A change of a command as edits to the lines of its file.

#include <string>
#include <vector>

#include "check/check.h"
#include "check/sites.h"

namespace kvgauge::checking {

/// What turns the server's command `before` into `after`. Both are safe to show.
std::vector<Edit> edits_between(const std::vector<std::string>& before,
                                const std::vector<std::string>& after,
                                const deployment::FoundServer& found);

/// One of the answer's fixes, for the file of its server.
FileFix file_fix_of(const Fix& fix, const Answer& answer, const deployment::FoundServer& found,
                    const Site& site);

/// The line of the first flag or variable that the text names and the server has; else the server's
/// own.
Place place_named_in(const std::string& text, const deployment::FoundServer& found);

}  // namespace kvgauge::checking
