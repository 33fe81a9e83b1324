#pragma once

#include <string>

#include "base/json.h"
#include "kvgauge/fit.h"
#include "render/table.h"

namespace kvgauge {

/// What `size` would be asked to see this answer, and the little of it that a choice needs.
Json setup_json(const Answer& answer);

/// Adds the targets, the plans and the offers to a fit's document.
Json& add_plans(Json& json, const Plans& plans);

/// The offers if there are any, and otherwise the plans by card.
Table plans_table(const Plans& plans, const Style& style);

/// One line under a label; nothing without targets.
std::string targets_text(const Targets& targets);
/// "8 x H100 80GB, as 4 replicas of 2 cards", "16 x H100 80GB, on 2 nodes".
std::string plan_words(const Plan& plan);
/// What the plan gives under its load, in a sentence. Empty where that is not known.
std::string plan_speed_words(const Plan& plan);
/// A line on whether the plan has the margin on its targets; none without an estimated target.
std::string margin_text(const Plan& plan, const Targets& targets);
/// The lines that start it, with `label` at the first.
std::string plan_commands_text(std::string_view label, const Plan& plan);
/// The table, and then the first plan in full. Nothing where there is neither.
std::string plans_text(const Plans& plans, const Style& style);

/// The engine's command or, for one that has none, the question that shows the answer.
std::string command_text(std::string_view label, const Answer& answer);
/// A server's command, followed by each other node's where it spans several.
std::string server_commands_text(std::string_view label, const EngineSummary& engine,
                                 const std::vector<std::string>& command,
                                 std::string_view indent = {});

}  // namespace kvgauge
