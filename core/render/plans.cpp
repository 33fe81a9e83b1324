#include "render/plans.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "deploy/targets.h"
#include "engines/command.h"
#include "engines/engine.h"
#include "engines/flags.h"
#include "input/launch/command.h"
#include "message/message.h"
#include "model/figure.h"
#include "question/options.h"
#include "render/answer_json.h"
#include "render/layout.h"
#include "render/money.h"
#include "render/replay/json.h"
#include "render/replay/words.h"
#include "render/speed_text.h"

namespace kvgauge {
namespace {

struct HeadroomName {
  std::string_view key;
  Message words;
};

constexpr std::array<HeadroomName, 4> kHeadroomNames = {{{"memory", Message("cache")},
                                                         {"speed", Message("speed")},
                                                         {"first_token", Message("first token")},
                                                         {"wait", Message("wait")}}};

const HeadroomName& name_in(const Headroom& headroom) {
  return kHeadroomNames[static_cast<std::size_t>(headroom.limit)];
}

Json figure_or_null(std::optional<double> number) { return number ? Json(*number) : Json(); }

Json service_json(const std::optional<Service>& service) {
  if (!service) return {};
  return Json::Object{{"percentile", service->percentile},
                      {"decode", figure_or_null(service->decode)},
                      {"first_token", service->first_token},
                      {"wait", service->wait}};
}

Json headroom_json(const std::optional<Headroom>& headroom) {
  if (!headroom) return {};
  return Json::Object{{"limit", name_in(*headroom).key}, {"share", headroom->share}};
}

/// What a plan and an offer both have. An offer with no plan has them as null.
Json& add_deployment(Json& json, const Plan* plan) {
  const Plan none;
  const Plan& shown = plan != nullptr ? *plan : none;
  const auto number = [&](std::int64_t value) { return plan != nullptr ? Json(value) : Json(); };
  return json.set("card", json_of(shown.id))
      .set("count", number(shown.count))
      .set("replicas", number(shown.replicas))
      .set("nodes", number(shown.nodes))
      .set("speed", json_of(shown.speed))
      .set("service", service_json(shown.service))
      .set("headroom", headroom_json(shown.headroom))
      .set("command", command_json(shown.answer.command))
      .set("commands", json_list(shown.commands, command_json));
}

Json replica_json(const Plan& plan) {
  return plan.replay ? replaying::replayed_plan_json(plan) : setup_json(plan.answer);
}

Json plan_json(const Plan& plan) {
  Json json = replica_json(plan).set("name", plan.name);
  return add_deployment(json, &plan);
}

Json ranked_offer_json(const RankedOffer& offer) {
  const Plan* plan = offer.plan ? &*offer.plan : nullptr;
  Json json =
      Json::Object{{"name", offer.name},
                   {"gpu", offer.gpu},
                   {"price", offer.price},
                   {"fits", offer.copies > 0},
                   {"copies", offer.copies},
                   {"cost", offer.plan ? Json(offer.cost) : Json()},
                   {"cost_per_hour", offer.plan ? Json(offer.cost_per_hour) : Json()},
                   {"cost_per_million_tokens", figure_or_null(offer.cost_per_million_tokens)},
                   {"evidence", name_of(Evidence::Untested)},
                   {"reason", json_of(offer.reason)},
                   {"each", offer.plan ? replica_json(*offer.plan) : Json()}};
  return add_deployment(json, plan);
}

Table::Cell figure_cell(std::optional<double> value, std::string (*words)(double)) {
  Table::Cell cell(value ? words(*value) : "");
  if (value) cell.plain = fmt::format("{:.6g}", *value);
  return cell;
}

std::string rough_seconds(double seconds) { return say("{seconds} s", roughly(seconds)); }

std::string two_digit_money(double amount) {
  const double unit = amount >= 0.1 ? 100 : 10'000;
  return money(std::round(amount * unit) / unit);
}

std::string headroom_words(const std::optional<Headroom>& headroom) {
  if (!headroom) return {};
  const std::string limit = say(name_in(*headroom).words);
  if (headroom->share >= 9)
    return fmt::format("{} {}x", limit, grouped(std::llround(headroom->share + 1)));
  return fmt::format("{} +{:.0f}%", limit, std::floor(100 * headroom->share));
}

std::string plan_remarks(const Plan& plan, const Targets& targets) {
  std::vector<std::string> remarks;
  if (plan.answer.verdict.close) remarks.push_back(say("close"));
  if (deploy::is_near_target(targets, plan)) remarks.push_back(say("near target"));
  for (const Note& note : plan.answer.notes) {
    if (note.code.starts_with("card-lacks-")) {
      remarks.push_back(say("no {format}", split(note.code, '-').back()));
    }
  }
  return join(remarks, ", ");
}

/// Builds a table of plans. A reader is spared the columns that say the same in every row.
class PlanRows {
 public:
  PlanRows(const Plans& plans, const Style& style)
      : targets_(plans.targets), in_full_(style.format == Style::Format::Csv) {
    const auto note = [&](const Plan& plan) {
      with_replicas_ |= plan.replicas > 1;
      with_nodes_ |= plan.nodes > 1;
      with_total_ |= plan.speed && plan.speed->generates && plan.speed->clients > 1;
    };
    std::ranges::for_each(plans.fewest_cards, note);
    for (const RankedOffer& offer : plans.offers) {
      if (offer.plan) note(*offer.plan);
    }
    // An offer's copies are its nodes, and its cost for each token tells its throughput.
    if (!plans.offers.empty()) with_nodes_ = with_total_ = false;
  }

  bool in_full() const { return in_full_; }

  static std::vector<Table::Column> after(std::vector<Table::Column> columns) {
    using enum Table::Column::Holds;
    columns.insert(columns.end(), {{say("replicas"), Numbers},
                                   {say("nodes"), Numbers},
                                   {say("tokens/s"), Numbers},
                                   {say("range"), Numbers},
                                   {say("slowest"), Numbers},
                                   {say("first token"), Numbers},
                                   {say("throughput"), Numbers},
                                   {say("headroom")},
                                   {say("remark")}});
    return columns;
  }

  std::vector<Table::Cell> after(std::vector<Table::Cell> row, const Plan& plan) const {
    const auto count = [&](bool shown, std::int64_t number) {
      return shown || in_full_ ? Table::Cell(number) : "";
    };
    std::optional<double> decode, slowest, first_token, total;
    std::string range;
    if (plan.speed) {
      const Speed& speed = *plan.speed;
      const SpeedFigure& rate = speed.generates ? speed.decode : speed.prefill;
      decode = rate.value;
      range = fmt::format("{}-{}", roughly(rate.low), roughly(rate.high));
      if (speed.generates) first_token = speed.first_token.value;
      if (speed.generates && (with_total_ || in_full_)) total = speed.throughput.value;
    }
    if (plan.service) {
      slowest = plan.service->decode;
      first_token = plan.service->first_token;
    }
    row.insert(row.end(), {count(with_replicas_, plan.replicas), count(with_nodes_, plan.nodes),
                           figure_cell(decode, roughly), range, figure_cell(slowest, roughly),
                           figure_cell(first_token, rough_seconds), figure_cell(total, roughly),
                           headroom_words(plan.headroom), plan_remarks(plan, targets_)});
    return row;
  }

 private:
  Targets targets_;
  bool in_full_;
  bool with_replicas_ = false;
  bool with_nodes_ = false;
  bool with_total_ = false;
};

Table table_by_card(const Plans& plans, const Style& style) {
  using enum Table::Column::Holds;
  const PlanRows rows(plans, style);
  Table table(PlanRows::after(
      {{say("cards"), Numbers}, {say("card")}, {say("gpu option")}, {say("usable each"), Sizes}}));
  for (const Plan& plan : plans.fewest_cards) {
    const Table::Cell usable(plan.answer.devices.front().usable->bytes, style);
    table.add(rows.after({plan.count, rows.in_full() ? plan.name : plan.id,
                          rows.in_full() ? plan.gpu : "", rows.in_full() ? usable : ""},
                         plan));
  }
  return table;
}

Table table_by_offer(const Plans& plans, const Style& style) {
  using enum Table::Column::Holds;
  const PlanRows rows(plans, style);
  const std::vector<Table::Column> columns = PlanRows::after({{say("offer")},
                                                              {say("gpu")},
                                                              {say("price"), Numbers},
                                                              {say("copies"), Numbers},
                                                              {say("cost"), Numbers},
                                                              {say("an hour"), Numbers},
                                                              {say("1M tokens"), Numbers}});
  Table table(columns);
  for (const RankedOffer& offer : plans.offers) {
    std::vector<Table::Cell> row = {offer.name, offer.gpu,
                                    rows.in_full() ? money(offer.price) : ""};
    if (offer.plan) {
      const bool other_period = offer.cost != offer.cost_per_hour;
      row.insert(row.end(), {offer.copies, other_period || rows.in_full() ? money(offer.cost) : "",
                             figure_cell(offer.cost_per_hour, two_digit_money),
                             figure_cell(offer.cost_per_million_tokens, two_digit_money)});
      table.add(rows.after(std::move(row), *offer.plan));
    } else if (style.format != Style::Format::Text) {
      row.resize(columns.size() - 1, "");
      row.emplace_back(say("does not fit: {reason}", offer.reason));
      table.add(std::move(row));
    }
  }
  return table;
}

/// How to read the columns of speed, which differ with the way that the load was given.
std::string columns_words(const Plan& plan, const Targets& targets) {
  if (!plan.speed->generates) return say("Tokens/s is for reading one input alone.");
  if (!plan.service) {
    const std::string words =
        say("Tokens/s is for one answer under the load, and the first token for a request alone.");
    return targets.any()
               ? words
               : words + " " +
                     say("Add --min-speed or --max-first-token for plans that meet a target.");
  }
  if (!plan.replay) {
    return say(
        "Tokens/s is for one answer under the load. The slowest and the first token are the worst "
        "in a replay of it.");
  }
  return say(
      "Tokens/s is for the median answer in the replay. The slowest speed and the time to the "
      "first token are those that {percentile:g}% of the requests meet.",
      plan.service->percentile);
}

}  // namespace

Json setup_json(const Answer& answer) {
  return Json::Object{{"context", answer.load.longest.count},
                      {"sequences", answer.question.sequences.value_or(answer.load.sequences)},
                      {"weights", answer.weights ? Json(answer.weights->format) : Json()},
                      {"gpu", json_of(answer.question.gpu)},
                      {"evidence", name_of(total(answer.lines).evidence)},
                      {"close", answer.verdict.close},
                      {"spill", json_of(answer.verdict.spill)},
                      {"command", command_json(answer.command)},
                      {"arguments", json_of(asking::arguments_of(answer.question))}};
}

Json& add_plans(Json& json, const Plans& plans) {
  return json
      .set("targets",
           Json::Object{{"min_speed", figure_or_null(plans.targets.min_speed)},
                        {"max_first_token", figure_or_null(plans.targets.max_first_token)}})
      .set("fewest_cards", json_list(plans.fewest_cards, plan_json))
      .set("short_list", plans.short_list)
      .set("offers", json_list(plans.offers, ranked_offer_json))
      .set("price_unit", json_of(plans.price_unit));
}

Table plans_table(const Plans& plans, const Style& style) {
  return plans.offers.empty() ? table_by_card(plans, style) : table_by_offer(plans, style);
}

std::string targets_text(const Targets& targets) {
  std::vector<std::string> parts;
  if (targets.min_speed) {
    parts.push_back(say("at least {speed:g} tokens a second in each answer", *targets.min_speed));
  }
  if (targets.max_first_token) {
    parts.push_back(
        say("the first token within {time}", replaying::duration_words(*targets.max_first_token)));
  }
  return parts.empty() ? "" : labelled(say("Targets"), join(parts, "; "));
}

std::string plan_words(const Plan& plan) {
  std::vector<std::string> parts = {fmt::format("{} x {}", grouped(plan.count), plan.name)};
  if (plan.replicas > 1) {
    parts.push_back(say("as {replicas} of {cards}", counted(plan.replicas, "replica"),
                        counted(plan.count / plan.replicas, "card")));
  }
  if (plan.nodes > 1) parts.push_back(say("on {nodes}", counted(plan.nodes, "node")));
  return join(parts, ", ");
}

std::string plan_speed_words(const Plan& plan) {
  if (!plan.speed) return {};
  if (!plan.speed->generates) return speed_headline(*plan.speed);
  const double first_token =
      plan.service ? plan.service->first_token : plan.speed->first_token.value;
  return say("{speed}; the first token after {time}", speed_headline(*plan.speed),
             rough_seconds(first_token));
}

std::string margin_text(const Plan& plan, const Targets& targets) {
  if (!plan.speed || !targets.any()) return {};
  const double margin = 100 * deploy::kTargetMargin;
  return labelled(
      "", deploy::is_near_target(targets, plan)
              ? say("This plan has under {margin:g}% to spare on a target, so a real server may "
                    "miss it.",
                    margin)
              : say("This plan is chosen to have at least {margin:g}% to spare on each target.",
                    margin));
}

std::string server_commands_text(std::string_view label, const EngineSummary& engine,
                                 const std::vector<std::string>& command, std::string_view indent) {
  std::string text = std::string(indent) + labelled_command(label, command);
  const auto on_node = engine_named(engine.name).command_on_node;
  if (on_node == nullptr) return text;
  const Command first = command_from(command);
  const Count nodes = to_integer(flag_value(first, "--nnodes").value_or("")).value_or(1);
  if (nodes < 2 || flag_value(first, "--node-rank").value_or("0") != "0") return text;
  // No plan has more cards than this, so a greater number is a slip.
  constexpr Count kMostNodes = 1024;
  if (nodes > kMostNodes) return text;
  for (Count node = 1; node < nodes; ++node) {
    if (const auto other = on_node(first, node))
      text += std::string(indent) + labelled_command("", words_of(*other));
  }
  return text + labelled("", say("Each line is for one node, from node 0 on."));
}

std::string command_text(std::string_view label, const Answer& answer) {
  if (!answer.command.empty()) {
    const std::string text = server_commands_text(label, answer.engine, answer.command);
    const auto more = std::ranges::find(answer.notes, "settings-outside-command", &Note::code);
    return more == answer.notes.end() ? text : text + labelled("", more->text);
  }
  std::vector<std::string> words = asking::arguments_of(answer.question);
  words.insert(words.begin(), {"kvgauge", "size"});
  return labelled_command(label, words);
}

std::string plan_commands_text(std::string_view label, const Plan& plan) {
  if (plan.commands.empty()) return command_text(label, plan.answer);
  std::string text;
  for (const std::vector<std::string>& command : plan.commands) {
    text += labelled_command(text.empty() ? label : "", command);
  }
  std::vector<std::string> sentences;
  if (plan.nodes > plan.replicas) {
    sentences.push_back(plan.commands.size() > 1 ? say("Each line is for one node, from node 0 on.")
                                                 : say("Join the nodes into one cluster first."));
  }
  if (plan.replicas > 1) {
    const bool all_shown = plan.nodes == 1 && std::ssize(plan.commands) == plan.replicas;
    sentences.push_back(all_shown ? say("Put a load balancer in front of them.")
                                  : say("Start {replicas} in all, each on cards of its own, and "
                                        "put a load balancer in front.",
                                        counted(plan.replicas, "replica")));
  }
  return sentences.empty() ? text : text + labelled("", join(sentences, " "));
}

std::string plans_text(const Plans& plans, const Style& style) {
  const Plan* first = plans.first();
  std::string text = "\n";
  if (first != nullptr) text += plans_table(plans, style).render(Style::Format::Text) + "\n";
  for (const RankedOffer& offer : plans.offers) {
    if (!offer.plan)
      text +=
          labelled(say("No fit"), fmt::format("{} ({}): {}", offer.name, offer.gpu, offer.reason));
  }
  if (first == nullptr) return text;
  const std::string whose = plans.offers.empty() ? "" : plans.offers.front().name + ": ";
  text +=
      labelled(say("First"), whose + plan_words(*first)) + plan_commands_text(say("Run"), *first);
  if (first->speed) text += labelled(say("Speed"), columns_words(*first, plans.targets));
  text += margin_text(*first, plans.targets);
  if (!plans.offers.empty()) {
    const std::string tokens = say("A million tokens are those of the answers, under this load.");
    text += labelled(say("Prices"), plans.price_unit.empty()
                                        ? say("The prices are assumed to be hourly.") + " " + tokens
                                        : plans.price_unit + ". " + tokens);
  }
  if (plans.short_list) {
    text += labelled(say("More"), say("--gpu CARD gives that card's commands, --offers FILE ranks "
                                      "by price, and --all lists every card."));
  }
  return text;
}

}  // namespace kvgauge
