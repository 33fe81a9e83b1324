#include "deploy/targets.h"

#include <algorithm>
#include <cmath>

#include "message/message.h"

namespace kvgauge::deploy {

void check_targets(const Targets& targets, const Model& model) {
  if (const auto speed = targets.min_speed; speed && !(*speed > 0 && std::isfinite(*speed))) {
    refuse("--min-speed {speed:g}: must be more than 0 tokens a second, such as 30", *speed);
  }
  if (const auto time = targets.max_first_token; time && !(*time > 0 && std::isfinite(*time))) {
    refuse("--max-first-token {time:g}: must be more than 0 seconds, such as 2", *time);
  }
  if (targets.any() && model.purpose != Purpose::Generation) {
    refuse("{option}: {name} generates no text; leave the option out",
           targets.min_speed ? "--min-speed" : "--max-first-token", model.name);
  }
}

void tighten(std::optional<Headroom>& headroom, Headroom::Of limit, double room) {
  if (!std::isfinite(room)) return;
  const double share = std::max(0.0, room - 1);
  if (!headroom || share < headroom->share) headroom = {limit, share};
}

void tighten(std::optional<Headroom>& headroom, const Targets& targets, const Service& service) {
  if (targets.min_speed && service.decode) {
    tighten(headroom, Headroom::Of::Speed, *service.decode / *targets.min_speed);
  }
  if (targets.max_first_token && service.first_token > 0) {
    tighten(headroom, Headroom::Of::FirstToken, *targets.max_first_token / service.first_token);
  }
}

bool is_near_target(const Targets& targets, const Plan& plan) {
  if (!plan.speed) return false;
  const Service estimate{.decode = plan.speed->decode.value,
                         .first_token = plan.speed->first_token.value};
  std::optional<Headroom> nearest;
  tighten(nearest, targets, plan.service.value_or(estimate));
  tighten(nearest, targets, {.decode = estimate.decode});
  return nearest && nearest->share < kTargetMargin;
}

}  // namespace kvgauge::deploy
