#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "input/deployment/found.h"

/// What a job asks of Slurm.
namespace kvgauge::deployment {

struct SlurmJob {
  struct Variable {
    std::string name;
    std::optional<std::string> value;  ///< Nothing where only the running job knows it.
    Place place;
  };

  std::string name;
  Resources resources;
  std::vector<Variable> variables;
};

/// From the #SBATCH lines before the script's first command; nothing where there are none.
std::optional<SlurmJob> slurm_job_in(std::string_view script, Place first_line);

/// Changes the resources as the options of an `sbatch` or `srun` command do.
void read_slurm_options(std::span<const std::string> words, const Place& place,
                        Resources& resources);

}  // namespace kvgauge::deployment
