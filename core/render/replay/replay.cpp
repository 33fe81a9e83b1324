#include "kvgauge/replay.h"

#include <fmt/core.h>

#include <vector>

#include "base/text.h"
#include "kvgauge/language.h"
#include "message/message.h"
#include "model/arithmetic.h"
#include "model/figure.h"
#include "render/answer_json.h"
#include "render/documents.h"
#include "render/layout.h"
#include "render/plans.h"
#include "render/replay/json.h"
#include "render/replay/tables.h"
#include "render/replay/terminal_chart.h"
#include "render/replay/words.h"

namespace kvgauge {
namespace replaying {
namespace {

using Format = Style::Format;

/// The other formats are named after who published them.
std::string format_label(const std::string& format) {
  for (const Message known :
       {Message("plain CSV"), Message("JSON records"), Message("request log")}) {
    if (known.english == format) return say(known);
  }
  return format;
}

std::string trace_words(const TraceSummary& trace) {
  if (trace.clients > 0) {
    return say(
        "each client sends a short request that is not timed, and then two of up to {positions}",
        counted(trace.longest.count, "position"));
  }
  return say(
      "{name} ({format}): {tokens} in and {output_tokens} out; the longest request has {longest}",
      trace.name, format_label(trace.format), counted(trace.input_tokens, "token"),
      grouped(trace.output_tokens), grouped(trace.longest.count));
}

std::string evidence_words(const Replay& replay) {
  return fmt::format("{}: {}", label_of(replay.evidence), replay.basis);
}

std::string replay_verdict(const Replay& replay) {
  if (replay.starts == false)
    return replay.close ? say("DOES NOT START, BUT CLOSE") : say("DOES NOT START");
  if (replay.cannot_tell) return say("CANNOT TELL");
  const Outcomes& outcomes = replay.run.outcomes;
  if (outcomes.failed > 0) return say("{count} FAILED", grouped(outcomes.failed));
  if (outcomes.rejected > 0) return say("{count} REJECTED", grouped(outcomes.rejected));
  return outcomes.cut_short > 0 ? say("{count} CUT SHORT", grouped(outcomes.cut_short)) : "";
}

std::string replay_title(const Replay& replay) {
  return fmt::format("{}: {}", subject_words(replay.model, replay.engine, replay.hardware),
                     traffic_words(replay.trace));
}

std::string command_line(std::string_view label, const Replay& replay) {
  return replay.command.empty() ? "" : labelled_command(label, replay.command);
}

std::string replay_text(const Replay& replay, const Style& style) {
  std::string text = headline(replay_title(replay), replay_verdict(replay)) + "\n" +
                     labelled(say("Trace"), trace_words(replay.trace)) +
                     command_line(say("Engine"), replay);
  if (replay.starts == false) return text + labelled(say("Why"), replay.reason);
  if (replay.cannot_tell) text += labelled(say("Why"), replay.reason);
  const ReplayRun& run = replay.run;
  text += labelled(say("Room"), capacity_words(replay.capacity, style)) +
          labelled(say("Speed"), speed_words(replay.speed)) + "\n" + terminal_chart(replay, style) +
          "\n" + spread_table(run, style).render(Format::Text) + "\n" +
          speeds_table(replay, style).render(Format::Text) + "\n";
  text += labelled(say("Peak"), say("{peak}, after {peak_seconds}; over the whole run, "
                                    "{useful_share:.1f}% of the allocated cache is useful",
                                    in_full(run.cache.peak, style),
                                    duration_words(run.peak_seconds), 100 * run.useful_share));
  return text + labelled(say("Evidence"), evidence_words(replay)) +
         remarks(replay.notes, Format::Text) +
         labelled(say("Untested"),
                  say("no run has confirmed this, and the speed is an input, not a promise"));
}

std::string replay_markdown(const Replay& replay, const Style& style) {
  std::string title = markdown_text(replay_title(replay));
  if (replay.cannot_tell)
    title = say("{title}. Cannot tell: {reason}.", title, markdown_text(replay.reason));
  if (replay.starts == false) {
    return say("{title}. It does not start: {reason}.", title, markdown_text(replay.reason)) + "\n";
  }
  return fmt::format("{}\n\n{}\n{}\n- {}\n- {}\n{}", title,
                     spread_table(replay.run, style).render(Format::Markdown),
                     speeds_table(replay, style).render(Format::Markdown),
                     say("Speed: {speed}.", speed_words(replay.speed)),
                     say("Evidence: {evidence}.", evidence_words(replay)),
                     remarks(replay.notes, Format::Markdown));
}

std::string limits_words(const ServiceLimits& limits) {
  return say(
      "{percentile:g}% of the requests wait at most {max_wait}; preemptions stay within "
      "{max_preemptions:g} in 100 requests; none fails or is turned away for want of memory",
      limits.percentile, duration_words(limits.max_wait), limits.max_preemptions);
}

std::string smallest_pool_text(const Replay& replay, const Style& style) {
  const Pool& pool = *replay.capacity.pool;
  const bool several = replay.capacity.cache > pool.size.bytes && !replay.hardware.empty();
  const std::string size = in_full(pool.size.bytes, style);
  const std::string evidence = label_of(replay.evidence);
  const std::string heading =
      several ? say("Smallest pool: {size} on the tightest device ({evidence})", size, evidence)
              : say("Smallest pool: {size} ({evidence})", size, evidence);
  return "\n" + heading + "\n" +
         labelled("  " + say("room"), capacity_words(replay.capacity, style)) +
         labelled("  " + say("speed"), speed_words(replay.speed)) +
         command_line("  " + say("run"), replay) +
         (replay.starts == false ? labelled("  " + say("but"), replay.reason) : "") + "\n" +
         speeds_table(replay, style).render(Format::Text);
}

std::string trace_fit_text(const TraceFit& fit, const Style& style) {
  const std::string yes = fit.hardware.empty() ? "" : say("FITS");
  const std::string no = fit.cannot_tell ? say("CANNOT TELL") : say("DOES NOT FIT");
  std::string text =
      headline(fmt::format("{}: {}", subject_words(fit.model, fit.engine, fit.hardware),
                           traffic_words(fit.trace)),
               fit.fits ? yes : no) +
      "\n" + labelled(say("Trace"), trace_words(fit.trace)) +
      labelled(say("Limits"), limits_words(fit.limits)) + targets_text(fit.targets);
  if (fit.smallest_pool) text += smallest_pool_text(*fit.smallest_pool, style);
  text += plans_text(fit, style);
  if (const Plan* first = fit.first(); first != nullptr && !first->speed && !fit.smallest_pool) {
    text += labelled(say("Speed"), speed_words(first->replay->speed));
  }
  if (!fit.reason.empty()) text += labelled(say("Why"), fit.reason);
  return text + remarks(fit.notes, Format::Text) +
         labelled(say("Untested"),
                  say("no run has confirmed this, and it leaves no margin for other traffic"));
}

}  // namespace
}  // namespace replaying

Json document_body(const Replay& replay) { return replaying::replay_json(replay); }

Json document_body(const TraceFit& fit) { return replaying::trace_fit_json(fit); }

std::string render(const Replay& replay, const Style& style) {
  const InLanguage language(language_for(style));
  using enum Style::Format;
  if (style.format == Json) return document(document_body(replay));
  if (style.format == Csv) return replaying::series_table(replay, style).render(Csv);
  return style.format == Text ? replaying::replay_text(replay, style)
                              : replaying::replay_markdown(replay, style);
}

std::string render(const TraceFit& fit, const Style& style) {
  const InLanguage language(language_for(style));

  if (style.format == Style::Format::Json) return document(document_body(fit));
  if (style.format == Style::Format::Text) return replaying::trace_fit_text(fit, style);
  const bool pool_alone = fit.fewest_cards.empty() && fit.offers.empty() && fit.smallest_pool;
  if (!pool_alone) return plans_table(fit, style).render(style.format);
  return replaying::pool_table(*fit.smallest_pool, style).render(style.format);
}

std::string render_step(const ReplayStep& step, bool first) {
  constexpr std::string_view kHeader =
      "seconds,prefill_tokens,decode_tokens,running,waiting,blocks,cache_bytes,admitted,preempted,"
      "finished,rejected,failed,prefix_hit_tokens\n";
  return fmt::format("{}{:.6f},{},{},{},{},{},{},{},{},{},{},{},{}\n", first ? kHeader : "",
                     step.seconds, step.prefill_tokens, step.decode_tokens, step.running,
                     step.waiting, step.blocks, step.cache.count, step.admitted, step.preempted,
                     step.finished, step.rejected, step.failed, step.prefix_hit_tokens);
}

}  // namespace kvgauge
