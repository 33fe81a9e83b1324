#include "base/text.h"

#include <fmt/core.h>

#include "kvgauge/report.h"
#include "render/layout.h"
#include "report/render/sections.h"

namespace kvgauge {
namespace reporting {
namespace {

std::string report_text(const Report& report, const Style& style) {
  std::string text = headline(title_of(report), verdict_of(report));
  for (const Section& section : sections_of(report, style)) {
    text += section.title.empty() ? "\n" : fmt::format("\n{}\n", printable(section.title));
    if (!section.rows.empty()) text += section.table().render(Style::Format::Text);
    if (!section.rows.empty() && !section.remarks.empty()) text += "\n";
    for (const Remark& remark : section.remarks) {
      text += !remark.command.empty()
                  ? labelled_command(remark.label, remark.command)
                  : labelled(remark.label.empty() ? "      -" : remark.label, remark.text);
    }
  }
  return text;
}

std::string report_markdown(const Report& report, const Style& style) {
  std::string text =
      fmt::format("# {}\n\n**{}**\n", markdown_text(title_of(report)), verdict_of(report));
  for (Section& section : sections_of(report, style)) {
    if (!section.title.empty()) text += fmt::format("\n## {}\n", markdown_text(section.title));
    for (Column& column : section.columns) column.title = markdown_text(column.title);
    if (!section.rows.empty()) text += "\n" + section.table().render(Style::Format::Markdown);
    if (!section.remarks.empty()) text += "\n";
    for (const Remark& remark : section.remarks) {
      const std::string label =
          remark.label.empty() ? "" : "**" + markdown_text(remark.label) + "** ";
      // An indented block shows any command as it is.
      text += !remark.command.empty() ? fmt::format("- {}\n\n      {}\n\n", trim(label),
                                                    join(split(remark.text, '\n'), "\n      "))
                                      : fmt::format("- {}{}\n", label, markdown_text(remark.text));
    }
    if (text.ends_with("\n\n")) text.pop_back();
  }
  return text;
}

}  // namespace
}  // namespace reporting

std::string render(const Report& report, const Style& style) {
  if (style.format == Style::Format::Json) return reporting::report_json(report);
  if (style.format == Style::Format::Csv) return reporting::report_csv(report);
  if (style.format == Style::Format::Markdown) return reporting::report_markdown(report, style);
  return reporting::report_text(report, style);
}

}  // namespace kvgauge
