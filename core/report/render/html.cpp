#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "base/text.h"
#include "kvgauge/language.h"
#include "kvgauge/report.h"
#include "message/message.h"
#include "render/svg_chart.h"
#include "report/record/run.h"
#include "report/render/charts.h"
#include "report/render/sections.h"

namespace kvgauge {
namespace reporting {
namespace {

constexpr std::string_view kStyleSheet = R"(
body{font:15px/1.45 system-ui,sans-serif;color:#1c1c1c;background:#fff;max-width:66rem;margin:2rem auto;padding:0 1rem;print-color-adjust:exact}
h1{font-size:1.6rem;margin:0 0 .5rem;overflow-wrap:anywhere}
h2{font-size:1.15rem;margin:2.2rem 0 .7rem;border-bottom:1px solid #ddd}
h3{font-size:.95rem;margin:1rem 0 .2rem}
.verdict{display:inline-block;margin:0;padding:.15rem .7rem;border-radius:4px;font-weight:600;color:#fff;background:#595959}
.verdict.passed{background:#00704f}.verdict.failed{background:#b03a00}
.scroll{overflow-x:auto}.scroll+.scroll{margin-top:1rem}
table{border-collapse:collapse;font-variant-numeric:tabular-nums;font-size:.92rem}
th,td{padding:.22rem .65rem;text-align:left;white-space:nowrap;border-bottom:1px solid #e6e6e6}
th{border-color:#888}.number{text-align:right}
.calculated{background:#e9f2fa}.observed{background:#e6f5ef}.untested:not(p){background:#f2f2f2}
td.long{white-space:normal;min-width:22rem;overflow-wrap:anywhere}td.failed{color:#b03a00;font-weight:600}
ul{padding:0;list-style:none}li{display:flex;gap:.5rem;margin:.2rem 0;overflow-wrap:anywhere}
li b{flex:none;min-width:6rem;white-space:nowrap}li b:empty{min-width:1rem}li b:empty::before{content:"\2022"}
code{min-width:0}code span{display:inline-block;max-width:100%}
svg{max-width:100%;height:auto}footer{margin:2rem 0;color:#595959;font-size:.85rem}
.bars p{display:grid;grid-template-columns:6rem minmax(0,13rem) 1fr 13rem;gap:.5rem;margin:0;font-size:.85rem;align-items:center}
.bars .first{margin-top:.5rem}.track{position:relative;display:flex;height:.95rem;min-width:5rem}
.track .range{position:absolute;top:40%;height:20%}.range{background:#1c1c1c}
.cut{width:0;border:.3rem solid transparent;border-left:.5rem solid #1c1c1c;border-right:0}
.track .cut{position:absolute;right:-.35rem;top:calc(50% - .3rem)}
.usable{position:absolute;top:-40%;height:180%;border-left:2px dashed #1c1c1c}
.legend{font-size:.85rem}.legend span{white-space:nowrap;margin-right:.6rem}
.legend i{display:inline-block;width:.8rem;height:.8rem;margin-right:.3rem;vertical-align:middle}.legend .range{height:3px}.legend .cut{width:0;height:0}
.weights{background:#0072b2}.kv{background:#e69f00}.state{background:#cc79a7}.scratch{background:#56b4e9}
.outputs{background:#f0e442}.saved{background:#d55e00}.runtime{background:#aaa}.seen{background:#009e73}
@media(max-width:44rem){.bars p{grid-template-columns:1fr auto}.bars b{grid-column:1/-1}.bars b:empty{display:none}.track{grid-column:1/-1;order:1}}
)";

constexpr std::size_t kLongestUnfolded = 70;

std::string classes_for(const Column& column, const std::string& shown) {
  std::string classes = column.holds == Table::Column::Holds::Text ? "" : " number";
  if (column.shows == Column::Shows::Calculated) classes += " calculated";
  if (column.shows == Column::Shows::Observed) classes += " observed";
  if (column.shows == Column::Shows::Untested) classes += " untested";
  if (shown.size() > kLongestUnfolded) classes += " long";
  if (shown == label_of(Outcome::Failed)) classes += " failed";
  return classes.empty() ? "" : fmt::format(" class=\"{}\"", classes.substr(1));
}

std::string table_html(const Section& section) {
  std::vector<std::string> lines(section.rows.size() + 1);
  for (std::size_t i = 0; i < section.columns.size(); ++i) {
    if (std::ranges::all_of(section.rows, [&](const auto& row) { return row[i].shown.empty(); })) {
      continue;
    }
    const Column& column = section.columns[i];
    lines[0] +=
        fmt::format("<th scope=col{}>{}</th>", classes_for(column, ""), xml_text(column.title));
    for (std::size_t row = 0; row < section.rows.size(); ++row) {
      const std::string& shown = section.rows[row][i].shown;
      lines[row + 1] += fmt::format("<td{}>{}</td>", classes_for(column, shown), xml_text(shown));
    }
  }
  std::string html = "<div class=scroll><table>\n";
  for (const std::string& line : lines) html += fmt::format("<tr>{}</tr>\n", line);
  return html + "</table></div>\n";
}

/// A line breaks between a command's words, and never at the hyphen inside a flag.
std::string command_html(const std::string& text) {
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) {
    std::vector<std::string> words = split(line, ' ');
    for (std::string& word : words) word = fmt::format("<span>{}</span>", xml_text(word));
    line = join(words, " ");
  }
  return fmt::format("<code>{}</code>", join(lines, "<br>"));
}

std::string remarks_html(const std::vector<Remark>& remarks) {
  std::string html = "<ul>\n";
  for (const Remark& remark : remarks) {
    html +=
        fmt::format("<li><b>{}</b>{}</li>\n", xml_text(remark.label),
                    remark.command.empty() ? fmt::format("<span>{}</span>", xml_text(remark.text))
                                           : command_html(remark.text));
  }
  return html + "</ul>\n";
}

std::string section_html(const Section& section, const Report& report, const Style& style) {
  using enum Section::Topic;
  std::string html =
      section.title.empty() ? "" : fmt::format("<h2>{}</h2>\n", xml_text(section.title));
  if (section.topic == Memory) html += memory_bars(report, style);
  if (!section.rows.empty()) html += table_html(section);
  if (!section.remarks.empty()) html += remarks_html(section.remarks);
  if (section.topic == Limits) html += limits_chart(report);
  if (section.topic == Offers) html += offers_chart(report);
  if (section.topic == Runs) html += runs_charts(report, style);
  return html;
}

}  // namespace
}  // namespace reporting

std::string render_html(const Report& report, const Style& style) {
  const Style wide{Style::Format::Markdown, style.decimal};
  std::string html = fmt::format(
      "<!doctype html>\n<html lang={4}>\n<meta charset=utf-8>\n"
      "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
      "<meta http-equiv=Content-Security-Policy "
      "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
      "<title>{0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n<p class=\"verdict {2}\">{3}</p>\n",
      xml_text(reporting::title_of(report)), reporting::kStyleSheet, name_of(report.outcome),
      xml_text(reporting::verdict_of(report)), code_of(current_language()));
  for (const reporting::Section& section : reporting::sections_of(report, wide)) {
    html += reporting::section_html(section, report, wide);
  }
  for (const reporting::Section& section : reporting::record_sections(report, wide)) {
    html += reporting::section_html(section, report, wide);
  }
  return html + fmt::format("<footer>{}</footer>\n</html>\n",
                            xml_text(say("Made by kvgauge {version}.", report.version)));
}

}  // namespace kvgauge
