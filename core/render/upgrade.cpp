#include "render/upgrade.h"

#include <fmt/core.h>

#include <array>
#include <optional>

#include "base/text.h"
#include "message/message.h"
#include "model/arithmetic.h"
#include "plan/upgrade.h"
#include "render/answer_json.h"
#include "render/layout.h"

namespace kvgauge {
namespace {

/// A figure as "A to B" or, with `as_difference`, as "+D".
template <typename Value, typename Show>
std::string change_words(std::optional<Value> before, std::optional<Value> after, Show show,
                         bool as_difference) {
  if (as_difference && before && after) {
    return *after < *before ? "-" + show(*before - *after) : "+" + show(*after - *before);
  }
  return say("{before} to {after}", before ? show(*before) : say("none"),
             after ? show(*after) : say("none"));
}

std::string figure_changes(const KeyFigures& before, const KeyFigures& after, const Style& style,
                           bool as_differences) {
  const auto sizes = [&](std::optional<Bytes> was, std::optional<Bytes> is) {
    const auto show = [&](Bytes bytes) { return readable(bytes, style.decimal); };
    return change_words(was, is, show, as_differences || (was && is && show(*was) == show(*is)));
  };
  const auto numbers = [&](std::optional<double> was, std::optional<double> is, int decimals) {
    const auto show = [&](double n) {
      return with_local_marks(fmt::format("{:.{}f}", n, decimals));
    };
    return change_words(was, is, show, as_differences);
  };
  std::vector<std::string> parts;
  if (before.pool != after.pool)
    parts.push_back(say("pool {change}", sizes(before.pool, after.pool)));
  if (!same_room(before, after)) {
    parts.push_back(
        say("room for {change} sequences", numbers(before.sequences, after.sequences, 2)));
  }
  if (before.longest_sequence != after.longest_sequence) {
    const auto show = [](Positions length) { return grouped(length.count); };
    parts.push_back(
        say("longest sequence {change}",
            change_words(before.longest_sequence, after.longest_sequence, show, false)));
  }
  if (before.card != after.card) {
    parts.push_back(say("fullest card {change}", sizes(before.card, after.card)));
  }
  if (before.host != after.host)
    parts.push_back(say("host {change}", sizes(before.host, after.host)));
  if (!same_speed(before, after)) {
    parts.push_back(say("tokens a second {change}", numbers(before.decode, after.decode, 1)));
  }
  const std::string was = quiet_verdict_words(before.verdict);
  const std::string is = quiet_verdict_words(after.verdict);
  if (was != is) {
    parts.push_back(say("verdict \"{before}\" to \"{after}\"", was.empty() ? say("none") : was,
                        is.empty() ? say("none") : is));
  }
  return parts.empty() ? say("no figure changes") : join(parts, "; ");
}

}  // namespace

std::string changed_figures(const KeyFigures& before, const KeyFigures& after, const Style& style) {
  return figure_changes(before, after, style, false);
}

std::string effect_of(const UpgradeStep& step, const Style& style) {
  return figure_changes(step.before, step.after, style, true);
}

std::string steps_text(const std::vector<UpgradeStep>& steps, const Style& style) {
  std::string text;
  for (const UpgradeStep& step : steps) {
    const std::string effect = effect_of(step, style);
    if (style.format == Style::Format::Markdown) {
      text +=
          fmt::format("- {} *{}*\n", markdown_text(fmt::format("{}: {}", step.release, step.cause)),
                      markdown_text(effect));
    } else {
      text += labelled(step.release, step.cause);
      text += labelled("", fmt::format("({})", effect));
    }
  }
  return text;
}

Json key_figures_json(const KeyFigures& figures) {
  const auto real = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  return Json::Object{{"pool_bytes", json_of(figures.pool)},
                      {"sequences", real(figures.sequences)},
                      {"longest_sequence", json_of(figures.longest_sequence)},
                      {"card_bytes", json_of(figures.card)},
                      {"host_bytes", figures.host.count},
                      {"decode", real(figures.decode)},
                      {"fits", json_of(figures.verdict.fits)},
                      {"close", figures.verdict.close},
                      {"cannot_tell", figures.verdict.cannot_tell}};
}

Json steps_json(const std::vector<UpgradeStep>& steps) {
  return json_list(steps, [](const UpgradeStep& step) -> Json {
    constexpr std::array kKinds = {"rule", "edit", "unexplained"};
    return Json::Object{{"kind", kKinds.at(static_cast<std::size_t>(step.kind))},
                        {"release", json_of(step.release)},
                        {"cause", step.cause},
                        {"before", key_figures_json(step.before)},
                        {"after", key_figures_json(step.after)}};
  });
}

}  // namespace kvgauge
