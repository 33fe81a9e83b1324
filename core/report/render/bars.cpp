#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "message/message.h"
#include "model/arithmetic.h"
#include "model/figure.h"
#include "render/lines.h"
#include "render/svg_chart.h"
#include "report/record/run.h"
#include "report/render/charts.h"
#include "report/render/sections.h"

namespace kvgauge::reporting {
namespace {

/// One memory in one case.
struct BarGroup {
  Case which;
  const Budget* budget;
  std::vector<const ReportedMemory*> peaks;
};

std::vector<BarGroup> groups_at(const Report& report, const std::string& place, Count device) {
  std::vector<BarGroup> groups;
  for (const ReportedMemory& row : report.memory) {
    if (row.place != place || !row.item.starts_with("peak") || !row.which) continue;
    if (groups.empty() || groups.back().which != *row.which) {
      const Answer& answer = *report.cases.at(static_cast<std::size_t>(*row.which)).calculated;
      groups.push_back({*row.which, device < 0 ? &answer.host : &answer.devices.at(device)});
    }
    if (row.observed) groups.back().peaks.push_back(&row);
  }
  return groups;
}

class BarPanel {
 public:
  BarPanel(const std::vector<BarGroup>& groups, const Style& style)
      : groups_(groups), style_(style) {
    if (const std::optional<Figure>& usable = groups.front().budget->usable)
      usable_ = usable->bytes;
    longest_ = std::max(usable_, Bytes{1});
    for (const BarGroup& group : groups) {
      // A range may be many times its figure, and is then cut off at the edge.
      const Figure& total = group.budget->total;
      longest_ = std::max(longest_, std::min(total.high, scaled(total.bytes, 1.5)));
      for (const ReportedMemory* peak : group.peaks) longest_ = std::max(longest_, *peak->observed);
    }
  }

  std::string html(const std::string& place) const {
    const std::string title = usable_ == Bytes{} ? place
                                                 : say("{place}: {size} usable, at the dashed line",
                                                       place, words(usable_));
    std::string text = fmt::format("<h3>{}</h3>\n<div class=bars>\n", xml_text(title));
    for (const BarGroup& group : groups_) {
      const Figure& total = group.budget->total;
      text +=
          bar(label_of(kind_of(group.which)), say("calculated"), calculated(*group.budget),
              is_cut(total) ? say("{size}; range to {high}", words(total.bytes), words(total.high))
                            : words(total.bytes));
      for (const ReportedMemory* peak : group.peaks) {
        text += bar("", trim(split(peak->counter, '(').front()),
                    piece("seen", *peak->observed, peak->counter),
                    peak->lower_bound ? say("at least {amount}", words(*peak->observed))
                                      : words(*peak->observed));
      }
      if (group.peaks.empty()) text += bar("", say("observed"), "", say("untested"));
    }
    return text + "</div>\n";
  }

  bool cuts_a_range() const {
    return std::ranges::any_of(groups_,
                               [&](const BarGroup& group) { return is_cut(group.budget->total); });
  }

 private:
  bool is_cut(const Figure& total) const { return total.high > longest_; }
  std::string words(Bytes bytes) const { return readable(bytes, style_.decimal); }

  std::string share(Bytes bytes) const {
    return fmt::format(
        "{:.2f}%", 100 * static_cast<double>(bytes.count) / static_cast<double>(longest_.count));
  }

  std::string piece(std::string_view kind, Bytes bytes, std::string_view label) const {
    return fmt::format(R"(<i class={} style="width:{}" title="{}: {}"></i>)", kind, share(bytes),
                       xml_text(label), words(bytes));
  }

  std::string calculated(const Budget& budget) const {
    std::string text;
    for (const LineName& name : kLineNames) {
      const Bytes bytes = (budget.lines.*name.line).bytes;
      if (bytes > Bytes{}) text += piece(name.key, bytes, say(name.label));
    }
    const Figure& total = budget.total;
    if (total.low == total.high) return text;
    if (is_cut(total)) text += "<i class=cut></i>";
    return text + fmt::format(R"(<i class=range style="left:{};width:{}"></i>)", share(total.low),
                              share(std::min(total.high, longest_) - total.low));
  }

  std::string bar(std::string_view name, std::string_view source, std::string pieces,
                  std::string_view amount) const {
    if (usable_ > Bytes{})
      pieces += fmt::format(R"(<i class=usable style="left:{}"></i>)", share(usable_));
    return fmt::format(
        "<p{}><b>{}</b><span>{}</span><span class=track>{}</span><span>{}</span></p>\n",
        name.empty() ? "" : " class=first", xml_text(name), xml_text(source), pieces,
        xml_text(amount));
  }

  const std::vector<BarGroup>& groups_;
  const Style& style_;
  Bytes usable_;
  Bytes longest_;
};

std::string legend_for(const Lines& lines, bool cut) {
  std::vector<std::string> entries;
  const auto add = [&](std::string_view kind, const std::string& label) {
    entries.push_back(fmt::format("<span><i class={}></i>{}</span>", kind, xml_text(label)));
  };
  for (const LineName& name : kLineNames) {
    if ((lines.*name.line).bytes > Bytes{}) add(name.key, say(name.label));
  }
  add("range", say("range of the estimates"));
  if (cut) add("cut", say("the range goes on past the edge"));
  add("seen", say("observed peak"));
  return fmt::format("<p class=legend>{}</p>\n", join(entries, " "));
}

}  // namespace

std::string memory_bars(const Report& report, const Style& style) {
  std::string text;
  std::set<Bytes> drawn;
  bool cut = false;
  const std::vector<Budget>& devices = report.answer.devices;
  for (Count device = 0; device <= std::ssize(devices); ++device) {
    const bool host = device == std::ssize(devices);
    const std::string place = host ? "host" : fmt::format("GPU {}", device);
    const std::vector<BarGroup> groups = groups_at(report, place, host ? -1 : device);
    const bool unseen =
        std::ranges::all_of(groups, [](const BarGroup& one) { return one.peaks.empty(); });
    // Of cards that are alike, one is drawn.
    if (groups.empty() || (!host && !drawn.insert(devices[device].total.bytes).second && unseen))
      continue;
    const BarPanel panel(groups, style);
    cut = cut || panel.cuts_a_range();
    text += panel.html(host ? say("host") : fmt::format("{}, {}", place, devices[device].name));
  }
  return text.empty() ? text : text + legend_for(report.answer.lines, cut);
}

}  // namespace kvgauge::reporting
