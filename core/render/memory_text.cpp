#include "render/memory_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "message/message.h"
#include "model/arithmetic.h"
#include "model/figure.h"
#include "render/layout.h"
#include "render/lines.h"
#include "render/table.h"

namespace kvgauge {
namespace {

using Holds = Table::Column::Holds;

constexpr int kBarWidth = 20;
constexpr std::size_t kMostCardLines = 3;

std::string detail_of(const Figure& figure, const Style& style) {
  const std::string range = range_of(figure, style);
  if (range.empty() || figure.basis.empty()) return range + figure.basis;
  return fmt::format("{}; {}", range, figure.basis);
}

std::string limit_of(const Budget& budget, const Style& style) {
  if (!budget.usable) return {};
  const std::string size = readable(budget.usable->bytes, style.decimal);
  return ", " + (budget.usable->evidence == Evidence::Estimated
                     ? say("{size} usable (estimated)", size)
                     : say("{size} usable", size));
}

std::string lines_text(const Budget& budget, const Style& style) {
  const Bytes scale = std::max({budget.total.bytes + budget.in_use,
                                budget.usable ? budget.usable->bytes : Bytes{}, Bytes{1}});
  Table table({{}, {"", Holds::Sizes}, {}, {}, {}});
  const auto add = [&](std::string_view label, const Figure& figure, const std::string& drawn) {
    table.add({fmt::format("{:12}", label),
               fmt::format("{:>10}", readable(figure.bytes, style.decimal)), drawn,
               label_of(figure.evidence), detail_of(figure, style)});
  };
  for (const LineName& name : kLineNames) {
    const Figure& figure = budget.lines.*name.line;
    if (figure.high > Bytes{})
      add(say(name.label), figure, text_bar(figure.bytes.count, scale.count, kBarWidth));
  }
  add(say("total"), budget.total, "");
  if (budget.in_use > Bytes{}) table.add({say("already used"), {budget.in_use, style}, "", "", ""});
  if (budget.reserved > Bytes{}) {
    table.add({say("kept free"), {budget.reserved, style}, "", "", say("the engine's own margin")});
  }
  if (budget.free) {
    const bool over = *budget.free < Bytes{};
    const bool grows = budget.lines.saved.high > Bytes{};
    table.add({over ? say("over by") : (grows ? say("free at start") : say("free")),
               {*budget.free * (over ? -1 : 1), style},
               "",
               "",
               ""});
  }
  if (budget.load_lacks > Bytes{}) {
    table.add(
        {say("load lacks"), {budget.load_lacks, style}, "", "", say("cache beyond the pool")});
  }
  return limit_of(budget, style) + "\n" + table.rows("  ");
}

std::string_view card_name(const Budget& budget) {
  return std::string_view(budget.name).substr(0, budget.name.rfind(" #"));
}

/// A bar for each line on each device and on the host. Devices that are alike are shown once.
std::string budgets_text(const Answer& answer, const Style& style) {
  const std::vector<Budget>& devices = answer.devices;
  std::string text;
  for (std::size_t first = 0, last = 0; first < devices.size(); first = ++last) {
    const std::string lines = lines_text(devices[first], style);
    while (last + 1 < devices.size() && card_name(devices[last + 1]) == card_name(devices[first]) &&
           lines_text(devices[last + 1], style) == lines) {
      ++last;
    }
    const std::string name = printable(devices[first].name);
    text +=
        "\n" + (last == first ? name : say("{first_card} to #{last}, each", name, last)) + lines;
  }
  if (answer.host.total.high > Bytes{}) {
    // The formula puts nothing anywhere unless it is given a place.
    const bool placed = !answer.engine.release.empty() || answer.host.usable;
    text += fmt::format(
        "\n{}{}",
        placed ? answer.host.name : say("With the weights, before any engine's own memory"),
        lines_text(answer.host, style));
  }
  return text;
}

std::string figure_words(const Figure& figure, const Style& style) {
  const std::string range = range_of(figure, style);
  return fmt::format("{}, {}{}", in_full(figure.bytes, style), label_of(figure.evidence),
                     range.empty() ? "" : fmt::format(" ({})", range));
}

std::string working_text(const CacheSummary& cache, const Style& style) {
  Table table({{}, {"", Table::Column::Holds::Sizes}, {}});
  for (const CacheGroup& group : cache.groups) {
    table.add(
        {group.kind, {group.bytes, style}, group.working.empty() ? "" : "= " + group.working});
  }
  return table.rows("  ");
}

std::string use_words(const CacheSummary& cache, const Style& style) {
  std::string words = say("each position costs {size} in {format}",
                          readable(cache.bytes_per_position, style.decimal), cache.format);
  if (cache.useful_bytes < cache.kv.bytes) {
    const double share =
        static_cast<double>(cache.useful_bytes.count) / static_cast<double>(cache.kv.bytes.count);
    words = say("{size} of it holds tokens ({share:.0f}%)",
                readable(cache.useful_bytes, style.decimal), 100 * share) +
            "; " + words;
  }
  return words;
}

std::string cache_text(const CacheSummary& cache, const Style& style) {
  std::string text = "\n" + labelled(say("KV cache"), figure_words(cache.kv, style));
  if (cache.kv.bytes > Bytes{}) text += labelled("", use_words(cache, style));
  if (cache.state.bytes > Bytes{}) text += labelled(say("State"), figure_words(cache.state, style));
  return text + working_text(cache, style);
}

std::string pool_words(const Pool& pool, const Style& style) {
  std::string size = readable(pool.size.bytes, style.decimal);
  if (pool.blocks && pool.block_size == Positions{1}) {
    size = say("{size} for {positions}", size, counted(*pool.blocks, "position"));
  } else if (pool.blocks && pool.block_size) {
    size = say("{size} in {blocks} of {positions}", size, counted(*pool.blocks, "block"),
               counted(pool.block_size->count, "position"));
  }
  const std::string longest = counted(pool.longest_sequence.count, "position");
  return fmt::format(
      "{}, {}: {}", size, label_of(pool.size.evidence),
      pool.sequences == 1
          ? say("room for 1 full-length sequence, the longest {positions}", longest)
          : say("room for {number:.4g} full-length sequences, the longest {positions}",
                pool.sequences, longest));
}

/// "11.20 GiB of 11.58 GiB". A server starts without the caches that it saves as it runs. With
/// unified memory, the host's line is the whole machine's, so it includes the GPU's part.
std::string fullness_words(const Budget& budget, const Answer& answer, const Style& style) {
  const bool is_host = &budget == &answer.host;
  const Bytes own = budget.total.bytes - budget.lines.saved.bytes;
  std::vector<std::string> parts = {readable(is_host ? own + budget.in_use : own, style.decimal)};
  const auto add = [&](Message words, Bytes bytes) {
    if (bytes > Bytes{}) parts.push_back(say(words, readable(bytes, style.decimal)));
  };
  if (budget.usable) {
    parts.front() =
        say("{used} of {usable}", parts.front(), readable(budget.usable->bytes, style.decimal));
  } else if (is_host && !answer.engine.release.empty()) {
    parts.push_back(say("add --ram to check that"));
  }
  add(is_host ? Message("{size} of that is for the GPU") : Message("other programs use {size}"),
      budget.in_use);
  add(Message("the engine keeps {size} free"), budget.reserved);
  add(Message("over by {size}"), -1 * budget.free.value_or(Bytes{}));
  add(Message("the load lacks {size}"), budget.load_lacks);
  return join(parts, "; ");
}

/// One memory's lines in four kinds. The exact bytes beside the cache are those of all memories.
std::string brief_lines(const Budget& budget, const CacheSummary& cache, const Style& style) {
  const Lines& lines = budget.lines;
  const Bytes scale = std::max({budget.total.bytes + budget.in_use,
                                budget.usable ? budget.usable->bytes : Bytes{}, Bytes{1}});
  Table table({{}, {"", Holds::Sizes}, {}, {}, {}});
  const auto add = [&](const std::string& label, const Figure& figure, const std::string& words) {
    table.add({label, fmt::format("{:>10}", readable(figure.bytes, style.decimal)),
               text_bar(figure.bytes.count, scale.count, kBarWidth), label_of(figure.evidence),
               words});
  };
  const auto exactly = [](const Figure& here, const Figure& all) {
    const std::string bytes = counted(all.bytes.count, "byte");
    return here.bytes == all.bytes ? bytes : say("{bytes} in all", bytes);
  };
  if (lines.weights.high > Bytes{}) add(say("weights"), lines.weights, "");
  if (cache.kv.high > Bytes{}) {
    add(say("KV cache"), lines.kv,
        fmt::format("{}, {}", exactly(lines.kv, cache.kv), cache.format));
  }
  if (cache.state.high > Bytes{}) add(say("state"), lines.state, exactly(lines.state, cache.state));
  const Figure working = lines.scratch + lines.outputs + lines.runtime;
  if (working.high > Bytes{}) add(say("working"), working, range_of(working, style));
  return table.rows("  ");
}

/// Neighbouring cards of one kind, which the fullest stands for.
struct CardRun {
  std::string name;
  const Budget* fullest = nullptr;
};

Bytes room_in(const Budget* budget) { return budget->free.value_or(-1 * budget->total.bytes); }

std::vector<CardRun> card_runs(const std::vector<Budget>& devices) {
  std::vector<CardRun> runs;
  for (std::size_t first = 0, end = 0; first < devices.size(); first = end) {
    const std::string name = printable(card_name(devices[first]));
    const Budget* fullest = &devices[first];
    bool alike = true;
    for (; end < devices.size() && card_name(devices[end]) == card_name(*fullest); ++end) {
      alike = alike && devices[end].total.bytes == fullest->total.bytes;
      fullest = std::ranges::min(fullest, &devices[end], {}, room_in);
    }
    const std::size_t count = end - first;
    runs.push_back({count == 1 ? name
                               : (alike ? say("{count} x {card}, each", count, name)
                                        : say("{count} x {card}, the fullest", count, name)),
                    fullest});
  }
  return runs;
}

}  // namespace

std::string brief_memory(const Answer& answer, const Style& style) {
  std::vector<CardRun> places = card_runs(answer.devices);
  std::ranges::stable_sort(places, {}, [](const CardRun& run) { return room_in(run.fullest); });
  if (places.size() > kMostCardLines) places.resize(kMostCardLines);
  if (places.empty() || answer.host.usable || !answer.verdict.spill.empty()) {
    // The first place is shown line by line, so it is the one that decides the verdict.
    const auto is_over = [](const Budget& budget) {
      return budget.free.value_or(Bytes{}) < Bytes{};
    };
    const bool decides = is_over(answer.host) && std::ranges::none_of(answer.devices, is_over);
    places.insert(decides ? places.begin() : places.end(), {answer.host.name, &answer.host});
  }
  std::size_t width = 0;
  for (const CardRun& place : places) width = std::max(width, width_of(place.name));
  std::string text;
  for (const CardRun& place : places) {
    text += fmt::format("{}{:{}}{}\n", place.name, "", width + 3 - width_of(place.name),
                        fullness_words(*place.fullest, answer, style));
    if (&place == &places.front()) text += brief_lines(*place.fullest, answer.cache, style);
  }
  return text;
}

std::string detailed_memory(const Answer& answer, const Style& style) {
  // With a memory to fit into, the budget is the answer; without one, the cache is.
  const bool judged = !answer.question.gpu.empty() || answer.host.usable;
  const bool cache_alone =
      !judged && answer.devices.empty() &&
      answer.host.total.bytes == answer.cache.kv.bytes + answer.cache.state.bytes;
  const std::string budgets = cache_alone ? "" : budgets_text(answer, style);
  const std::string cache = cache_text(answer.cache, style);
  std::string text = judged ? budgets + cache : cache + budgets;
  if (!answer.pool) return text;
  const std::string words = pool_words(*answer.pool, style);
  return text + "\n" +
         labelled(say("Pool"),
                  answer.devices.size() > 1 && answer.pool->size.bytes < answer.cache.kv.bytes
                      ? say("on the tightest card, {pool}", words)
                      : words);
}

}  // namespace kvgauge
