#pragma once

#include <optional>

#include "kvgauge/fit.h"
#include "model/model.h"

namespace kvgauge::deploy {

/// What a plan should have to spare on a target, since its speed is an estimate. A judgement.
inline constexpr double kTargetMargin = 0.1;

/// Throws InputError for targets that are out of range, or that mean nothing for the model.
void check_targets(const Targets& targets, const Model& model);

/// Keeps the nearer of the two limits. `room` is what is allowed, as a multiple of what is needed.
void tighten(std::optional<Headroom>& headroom, Headroom::Of limit, double room);
/// The same for each target, given what the slowest requests get.
void tighten(std::optional<Headroom>& headroom, const Targets& targets, const Service& service);

/// Whether the plan has less than the margin on a target. Rates that the user gave need none.
bool is_near_target(const Targets& targets, const Plan& plan);

}  // namespace kvgauge::deploy
