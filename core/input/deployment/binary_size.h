#pragma once

#include <optional>
#include <string>

#include "kvgauge/units.h"

namespace kvgauge::deployment {

/// "16g", "512M" or "1.5GiB" as Docker, systemd and Slurm read them: in powers of 1024, however the
/// unit is spelled.
std::optional<Bytes> binary_size(const std::string& text);

}  // namespace kvgauge::deployment
