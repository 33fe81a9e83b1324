#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/text.h"
#include "kvgauge/kvgauge.h"
#include "message/message.h"
#include "model/arithmetic.h"
#include "model/figure.h"
#include "plan/from_metrics.h"
#include "render/answer_json.h"
#include "render/documents.h"
#include "render/layout.h"
#include "render/picks.h"
#include "render/plans.h"
#include "render/table.h"

namespace kvgauge {
namespace {

using Format = Style::Format;
using Holds = Table::Column::Holds;
using Object = Json::Object;

Evidence evidence_of(const Answer& answer) { return total(answer.lines).evidence; }

Json limit_json(const Limit& limit) {
  return setup_json(limit.answer)
      .set("value", limit.value)
      .set("safe_value", limit.safe_value)
      .set("safe", limit.safe_answer ? setup_json(*limit.safe_answer) : Json())
      .set("limited_by", limit.limited_by)
      .set("ends_search", limit.ends_search);
}

Json other_way_json(const Answer& answer) {
  return setup_json(answer)
      .set("engine", json_of(answer.engine))
      .set("speed", json_of(answer.speed));
}

Json fit_json(const Fit& fit) {
  Json json =
      Object{{"model", json_of(fit.model)},
             {"engine", json_of(fit.engine)},
             {"load", json_of(fit.load)},
             {"fits", fit.cannot_tell ? Json() : Json(fit.fits)},
             {"cannot_tell", fit.cannot_tell},
             {"reason", json_of(fit.reason)},
             {"longest_context", fit.longest_context ? limit_json(*fit.longest_context) : Json()},
             {"most_sequences", fit.most_sequences ? limit_json(*fit.most_sequences) : Json()},
             {"frontier", json_list(fit.frontier, limit_json)},
             {"largest_weights", fit.largest_weights ? setup_json(*fit.largest_weights) : Json()},
             {"offloaded", fit.offloaded ? setup_json(*fit.offloaded) : Json()},
             {"other_way", fit.other_way ? other_way_json(*fit.other_way) : Json()}};
  return add_plans(json, fit).set("notes", json_of(fit.notes));
}

std::string close_word(const Answer& answer) { return answer.verdict.close ? say("close") : ""; }

std::string noting_close(const std::string& text, const Answer& answer) {
  return answer.verdict.close ? fmt::format("{}; {}", text, close_word(answer)) : text;
}

/// The label of a line under a heading.
std::string indented(const std::string& label) { return "  " + label; }

Table frontier_table(const Fit& fit) {
  Table table({{say("sequences"), Holds::Numbers},
               {say("longest context"), Holds::Numbers},
               {say("safely"), Holds::Numbers},
               {say("evidence")}});
  for (const Limit& point : fit.frontier) {
    table.add({point.answer.load.sequences, point.value, point.safe_value,
               label_of(evidence_of(point.answer))});
  }
  return table;
}

bool ranks_cards(const Fit& fit) { return !fit.offers.empty() || fit.hardware.empty(); }

/// `heading` says which limit it is, and `amount` is its value with its unit.
std::string limit_text(const Limit& limit, const std::string& heading, const std::string& amount) {
  const Answer& answer = limit.answer;
  std::string text = fmt::format("\n{}: {} ({})\n", heading, amount, label_of(evidence_of(answer)));
  if (!answer.verdict.spill.empty()) text += labelled(indented(say("with")), answer.verdict.spill);
  if (limit.safe_answer) {
    text += labelled(indented(say("safely")), say("{number}, at the top of the estimate's range",
                                                  grouped(limit.safe_value)));
    text += command_text(indented(say("run")), *limit.safe_answer);
  } else if (limit.safe_value == 0) {
    text += labelled(indented(say("safely")), say("none, at the top of the estimate's range"));
  }
  text += labelled(indented(say("limit")), limit.ends_search
                                               ? limit.limited_by
                                               : say("with more than {number}, {obstacle}",
                                                     grouped(limit.value), limit.limited_by));
  if (limit.safe_answer && limit.safe_answer->command == answer.command) return text;
  return text + command_text(indented(limit.safe_answer ? say("edge") : say("run")), answer);
}

std::string no_limit_text(const std::string& heading) {
  return fmt::format("\n{}: {}\n", heading, say("none fits"));
}

std::string longest_context_text(const Fit& fit) {
  const std::string heading =
      say("Longest context, for {sequences}", counted(fit.load.sequences, "sequence"));
  const std::optional<Limit>& limit = fit.longest_context;
  return limit ? limit_text(*limit, heading, counted(limit->value, "position"))
               : no_limit_text(heading);
}

std::string most_sequences_text(const Fit& fit) {
  const std::optional<Limit>& limit = fit.most_sequences;
  const LoadSummary& load = limit ? limit->answer.load : fit.load;
  const std::string usual = counted(load.shortest.count, "position");
  const std::string heading = load.shortest == load.longest
                                  ? say("Most at once, of {positions}", usual)
                                  : say("Most at once, of {positions}, one of them {longest}",
                                        usual, grouped(load.longest.count));
  return limit ? limit_text(*limit, heading, counted(limit->value, "request"))
               : no_limit_text(heading);
}

std::string offload_text(const Fit& fit, const Style& style) {
  if (!fit.offloaded) return {};
  const Answer& answer = *fit.offloaded;
  const std::string heading =
      say("{load} can run with {spill}", load_words(answer.load), answer.verdict.spill);
  const std::string on_host =
      readable(answer.host.total.bytes - answer.host.lines.saved.bytes, style.decimal);
  return fmt::format("\n{}\n", noting_close(heading, answer)) +
         labelled(indented(say("speed")),
                  say("each token reads {size} from host memory",
                      readable(answer.verdict.spill_per_token, style.decimal))) +
         labelled(indented(say("host")),
                  answer.host.usable
                      ? say("it needs {size} there", on_host)
                      : say("it needs {size} there; add --ram to check that", on_host)) +
         command_text(indented(say("run")), answer);
}

std::string choices_text(const Fit& fit, const Style& style) {
  const std::string load = load_words(fit.load);
  std::string text =
      fmt::format("\n{}\n", fit.offloaded ? say("For {load}, with nothing more on the CPU", load)
                                          : say("For {load}", load));
  std::string weights = fit.targets.any()
                            ? say("no format of the weights fits and meets the targets")
                            : say("no format of the weights fits");
  if (const auto& answer = fit.largest_weights) {
    weights = noting_close(say("weights up to {format}, about {size}", answer->weights->format,
                               readable(answer->weights->size.bytes, style.decimal)),
                           *answer);
  }
  text += labelled(indented(say("format")), weights);
  // For a host without cards, the first few of all the known ones are enough.
  constexpr std::size_t kMostSuggested = 3;
  const std::span plans(fit.fewest_cards);
  for (const Plan& plan :
       fit.short_list ? plans.first(std::min(plans.size(), kMostSuggested)) : plans) {
    text += labelled(indented(say("cards")),
                     noting_close(say("at least {cards}", plan_words(plan)), plan.answer));
    if (plan.speed) text += labelled(indented(say("speed")), plan_speed_words(plan));
    text += margin_text(plan, fit.targets);
    text += plan_commands_text(indented(say("run")), plan);
  }
  return text;
}

std::string limits_text(const Fit& fit, const Style& style) {
  std::string text = offload_text(fit, style) + longest_context_text(fit) +
                     most_sequences_text(fit) + choices_text(fit, style);
  return fit.frontier.empty() ? text : text + "\n" + frontier_table(fit).render(Format::Text);
}

/// Any answer that has the question's own weights and cache format.
const Answer* typical_answer(const Fit& fit) {
  if (fit.longest_context) return &fit.longest_context->answer;
  if (fit.offloaded) return &*fit.offloaded;
  return fit.first() != nullptr ? &fit.first()->answer : nullptr;
}

/// The formats decide every limit, and a model's name does not show them.
std::string formats_text(const Fit& fit, const Style& style) {
  const Answer* answer = typical_answer(fit);
  if (answer == nullptr || !answer->weights) return {};
  const std::string formats =
      say("{size} of {weight_format} weights, and a cache in {cache_format}",
          readable(answer->weights->size.bytes, style.decimal), answer->weights->format,
          answer->cache.format);
  return "\n" + labelled(say("Formats"), formats);
}

std::string fit_verdict(const Fit& fit) {
  if (fit.cannot_tell) return say("CANNOT TELL");
  if (!fit.fits) return say("DOES NOT FIT");
  return fit.offloaded ? say("FITS, PARTLY ON THE CPU") : "";
}

std::string fit_text(const Fit& fit, const Style& style) {
  const bool ranking = ranks_cards(fit);
  std::string text = fit.other_way ? other_way_text(*fit.other_way, style) : "";
  text += headline(say("{model} on {engine}: {load_or_cards}", fit.model.name,
                       engine_title(fit.engine), ranking ? load_words(fit.load) : fit.hardware),
                   fit_verdict(fit));
  text += formats_text(fit, style) + targets_text(fit.targets);
  text += ranking ? plans_text(fit, style) : limits_text(fit, style) + "\n";
  if (!fit.reason.empty()) text += labelled(say("Why"), fit.reason);
  return text + remarks(fit.notes, Format::Text) +
         labelled(say("Untested"),
                  say("No run has confirmed this, and every speed is an estimate."));
}

}  // namespace

Json document_body(const Fit& fit) {
  Json json = fit_json(fit);
  if (fit.scraped) json.set("metrics", scraped_json(*fit.scraped, answer_on_own_cards(fit)));
  return json;
}

std::string render(const Fit& fit, const Style& style) {
  if (style.format == Format::Json) return document(document_body(fit));
  if (style.format == Format::Text) return fit_text(fit, style);
  const InLanguage language(language_for(style));
  return (ranks_cards(fit) ? plans_table(fit, style) : frontier_table(fit)).render(style.format);
}

}  // namespace kvgauge
