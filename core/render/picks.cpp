#include "render/picks.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "message/message.h"
#include "model/figure.h"
#include "question/options.h"
#include "render/answer_json.h"
#include "render/documents.h"
#include "render/layout.h"
#include "render/speed_text.h"
#include "render/table.h"

namespace kvgauge {
namespace {

struct KeyAndWords {
  std::string_view key;  ///< In JSON.
  Message words;
};

// Each is in the order of its enumeration.
constexpr std::array<KeyAndWords, 4> kPickRoles = {{{"balanced", Message("balanced")},
                                                    {"largest", Message("largest")},
                                                    {"coder", Message("coder")},
                                                    {"fastest", Message("fastest")}}};
constexpr std::array<KeyAndWords, 4> kPickStores = {{{"hub-cache", Message("hub cache")},
                                                     {"ollama", Message("Ollama")},
                                                     {"lm-studio", Message("LM Studio")},
                                                     {"folder", Message("folder")}}};
constexpr std::array kPickHeadlines = {
    Message("For chat on {hardware}: {load}"), Message("For code on {hardware}: {load}"),
    Message("For images on {hardware}: {load}"), Message("For embeddings on {hardware}: {load}")};

template <typename Enum, typename Rows>
const auto& at_enum(Enum value, const Rows& rows) {
  return rows[static_cast<std::size_t>(value)];
}

Bytes bytes_on_cards(const Answer& answer) {
  Bytes sum;
  for (const Budget& card : answer.devices) sum += card.total.bytes;
  return sum;
}

Bytes bytes_on_host(const Answer& answer) {
  return answer.host.total.bytes - answer.host.lines.saved.bytes;
}

std::string pick_details(const Picks& picks, const ModelPick& pick, const Style& style);
std::string pick_rules_words(const Picks& picks);

Json pick_json(const Picks& picks, const ModelPick& pick) {
  const Answer& answer = pick.answer;
  const auto role_key = [](ModelPick::Role role) { return Json(at_enum(role, kPickRoles).key); };
  return Json::Object{{"name", pick.name},
                      {"picked_as", json_list(pick.roles, role_key)},
                      {"released", json_of(pick.released)},
                      {"parameters", pick.parameters},
                      {"active_parameters", pick.active_parameters},
                      {"store", pick.store ? Json(at_enum(*pick.store, kPickStores).key) : Json()},
                      {"engine", json_of(answer.engine)},
                      {"weights", pick.weights},
                      {"bits_per_weight", std::round(pick.bits_per_weight * 100) / 100},
                      {"cache_format", json_of(answer.cache.format)},
                      {"device_bytes", bytes_on_cards(answer).count},
                      {"host_bytes", bytes_on_host(answer).count},
                      {"spill", json_of(answer.verdict.spill)},
                      {"close", answer.verdict.close},
                      {"evidence", name_of(total(answer.lines).evidence)},
                      {"context", answer.load.longest.count},
                      {"longest_context", pick.longest_context.count},
                      {"speed", json_of(answer.speed)},
                      {"remark", pick_details(picks, pick, {})},
                      {"command", command_json(answer.command)},
                      {"arguments", json_of(asking::arguments_of(answer.question))},
                      {"notes", json_of(answer.notes)}};
}

Json picks_json(const Picks& picks) {
  const PickRules& rules = picks.rules;
  const auto speed = [&](double value) { return rules.by_speed ? Json(value) : Json(); };
  const Json ranked_by = Json::Object{{"released_since", json_of(rules.since)},
                                      {"with_chat_models", rules.with_chat_models},
                                      {"least_speed", speed(rules.least_speed)},
                                      {"balanced_speed", speed(rules.balanced_speed)},
                                      {"balanced_parameters", rules.balanced_parameters},
                                      {"fastest_parameters", rules.fastest_parameters},
                                      {"words", pick_rules_words(picks)}};
  const auto picked = [&](const ModelPick& pick) { return pick_json(picks, pick); };
  const auto left_out = [](const Picks::LeftOut& one) {
    return Json(Json::Object{{"name", one.name}, {"reason", one.reason}});
  };
  return Json::Object{{"for", at_enum(picks.use, kUseNames)},
                      {"hardware", picks.hardware},
                      {"load", json_of(picks.load)},
                      {"fits", !picks.models.empty()},
                      {"cannot_tell", false},
                      {"reason", json_of(picks.reason)},
                      {"ranked_by", picks.models.empty() ? Json() : ranked_by},
                      {"models", json_list(picks.models, picked)},
                      {"left_out", json_list(picks.left_out, left_out)},
                      {"notes", json_of(picks.notes)}};
}

/// An embedding model writes nothing, so its speed is that of reading.
const SpeedFigure& main_speed(Use use, const Speed& speed) {
  return use == Use::Embedding ? speed.prefill : speed.decode;
}

/// The engine's command or, for one that has none, the question that shows the answer.
std::string pick_command(const Answer& answer) {
  std::vector<std::string> words = answer.command;
  if (words.empty()) {
    words = asking::arguments_of(answer.question);
    words.insert(words.begin(), {"kvgauge", "size"});
  }
  return command_lines(words);
}

std::vector<std::string> roles_words(const ModelPick& pick) {
  std::vector<std::string> words;
  words.reserve(pick.roles.size());
  for (const ModelPick::Role role : pick.roles)
    words.push_back(say(at_enum(role, kPickRoles).words));
  return words;
}

/// Where it sits. The host's part is left to the spill's own words.
std::string pick_place(const Answer& answer, const Style& style) {
  if (answer.devices.empty()) {
    return say("{size} on the CPU", readable(bytes_on_host(answer), style.decimal));
  }
  const std::string cards = readable(bytes_on_cards(answer), style.decimal);
  return answer.verdict.spill.empty()
             ? say("{size}, all on the GPU", cards)
             : say("{size} on the GPU, {spill}", cards, answer.verdict.spill);
}

/// What the row does not say.
std::string pick_details(const Picks& picks, const ModelPick& pick, const Style& style) {
  const Answer& answer = pick.answer;
  std::vector<std::string> parts;
  if (const std::vector<std::string> roles = roles_words(pick); roles.size() > 1) {
    parts.push_back(say("also {roles}", join(std::span(roles).subspan(1), ", ")));
  }
  if (pick.store) parts.push_back(say(at_enum(*pick.store, kPickStores).words));
  parts.push_back(pick_place(answer, style));
  if (answer.verdict.close) {
    parts.push_back(pick.needs_share ? say("the GPU's share may need raising")
                                     : say("little to spare"));
  }
  if (pick.small_cache) parts.push_back(say("{format} cache", answer.cache.format));
  if (answer.speed && picks.use != Use::Embedding) {
    parts.push_back(say("reads {speed} tokens a second", roughly(answer.speed->prefill.value)));
  }
  return join(parts, "; ");
}

/// In text, the details and the command have lines of their own, and no columns.
Table picks_table(const Picks& picks, const Style& style) {
  using enum Table::Column::Holds;
  const bool is_text = style.format == Style::Format::Text;
  Table table({{say("pick")},
               {say("model")},
               {say("weights")},
               {say("bits"), Numbers},
               {say("released")},
               {say("parameters"), Numbers},
               {say("tokens a second"), Numbers},
               {say("max context"), Numbers},
               {say("remark")},
               {say("command")}});
  for (const ModelPick& pick : picks.models) {
    const Answer& answer = pick.answer;
    Table::Cell parameters = pick.parameters;
    parameters.shown = short_count(pick.parameters);
    Table::Cell speed = "";
    if (answer.speed) {
      const SpeedFigure& figure = main_speed(picks.use, *answer.speed);
      speed.shown = say("{speed} ({low} to {high})", roughly(figure.value), roughly(figure.low),
                        roughly(figure.high));
      speed.plain = fmt::format("{:.1f}", figure.value);
    }
    table.add({pick.roles.empty() ? "" : roles_words(pick).front(), pick.name, pick.weights,
               with_local_marks(fmt::format("{:.1f}", pick.bits_per_weight)), pick.released,
               parameters, speed, pick.longest_context,
               is_text ? "" : pick_details(picks, pick, style),
               is_text ? "" : pick_command(answer)});
  }
  return table;
}

std::string pick_rows(const Picks& picks, const Style& style) {
  const std::vector<std::string> rows = split(picks_table(picks, style).render(style.format), '\n');
  std::string text = rows.front() + "\n";
  for (std::size_t i = 0; i < picks.models.size(); ++i) {
    const ModelPick& pick = picks.models[i];
    text += fmt::format("{}\n  {}\n  {}\n", rows[i + 1], pick_details(picks, pick, style),
                        join(split(pick_command(pick.answer), '\n'), "\n  "));
  }
  return text;
}

std::string pick_rules_words(const Picks& picks) {
  const PickRules& rules = picks.rules;
  const std::string balanced = short_count(rules.balanced_parameters);
  const std::string fastest = short_count(rules.fastest_parameters);
  std::vector<std::string> sentences;
  if (!rules.since.empty()) sentences.push_back(say("Released since {month}.", rules.since));
  if (!rules.by_speed) {
    sentences.push_back(
        say("Balanced: the newest of {balanced} or more. Fastest: the fewest active "
            "parameters, of {fastest} or more. This card's speed is not known.",
            balanced, fastest));
  } else if (rules.least_speed <= 0) {
    sentences.push_back(
        say("None runs comfortably. Balanced: the newest of {balanced} or more. "
            "Fastest: of {fastest} or more.",
            balanced, fastest));
  } else {
    sentences.push_back(
        say("Balanced: the newest of {balanced} or more at {brisk} tokens a second. Largest: the "
            "most parameters at {least}. Fastest: of {fastest} or more.",
            balanced, grouped(std::llround(rules.balanced_speed)),
            grouped(std::llround(rules.least_speed)), fastest));
  }
  const auto is_coder = [](const ModelPick& pick) {
    return std::ranges::count(pick.roles, ModelPick::Role::Coder) > 0;
  };
  if (std::ranges::any_of(picks.models, is_coder)) {
    sentences.push_back(say("Coder: the newest made mainly for code."));
  }
  if (rules.with_chat_models)
    sentences.push_back(say("Few models for code run here, so those for chat count."));
  return join(sentences, " ");
}

std::string picks_caveat(const Picks& picks) {
  const std::string estimated = picks.assumed_bandwidth
                                    ? say("These are estimates, for a desktop CPU with {rate:.0f} "
                                          "GB/s. Quality is not judged.",
                                          *picks.assumed_bandwidth / 1e9)
                                    : say("These are estimates. Quality is not judged.");
  return picks.lists_all ? estimated : estimated + " " + say("See also --all.");
}

std::string picks_text(const Picks& picks, const Style& style) {
  const bool none = picks.models.empty();
  std::string text =
      headline(say(at_enum(picks.use, kPickHeadlines), picks.hardware, load_words(picks.load)),
               none ? say("NOTHING FITS") : "") +
      "\n";
  text += none ? labelled(say("Why"), picks.reason)
               : pick_rows(picks, style) + "\n" + labelled(say("Ranked"), pick_rules_words(picks));
  for (const Picks::LeftOut& one : picks.left_out) {
    text += labelled(say("Left out"), fmt::format("{}: {}", one.name, one.reason));
  }
  text += remarks(picks.notes, Style::Format::Text);
  return none ? text : text + labelled(say("Untested"), picks_caveat(picks));
}

}  // namespace

std::string other_way_text(const Answer& answer, const Style& style) {
  std::string speed;
  if (answer.speed) {
    const SpeedFigure& decode = answer.speed->decode;
    speed =
        say("about {speed} tokens a second ({low} to {high}, {evidence})", roughly(decode.value),
            roughly(decode.low), roughly(decode.high), label_of(decode.evidence));
  }
  std::string text = headline(
      say("FITS as {format} on {engine}", answer.weights->format, answer.engine.title), speed);
  text += fmt::format("  {}: {}\n", load_words(answer.load), pick_place(answer, style));
  if (!answer.verdict.spill.empty() && !answer.host.usable) {
    text += fmt::format("  {}\n", say("The host must hold {size}; add --ram to check that.",
                                      readable(bytes_on_host(answer), style.decimal)));
  }
  return text + fmt::format("  {}\n\n", pick_command(answer));
}

Json document_body(const Picks& picks) { return picks_json(picks); }

std::string render(const Picks& picks, const Style& style) {
  if (style.format == Style::Format::Json) return document(picks_json(picks));
  if (style.format == Style::Format::Text) return picks_text(picks, style);
  const InLanguage language(language_for(style));
  return picks_table(picks, style).render(style.format);
}

}  // namespace kvgauge
