#include "kvgauge/report.h"

#include "ask/sheet_files.h"
#include "base/text.h"
#include "cli/subcommand.h"
#include "message/message.h"
#include "outputs.h"
#include "question/options.h"
#include "write_file.h"

namespace kvgauge::cli {
namespace {

class ReportCommand : public Subcommand {
 public:
  About about() const override {
    return {
        "report",
        Message("What is calculated, what was observed and what is untested, for a decision"),
        {"kvgauge report sheet.toml run.json",
         "kvgauge report sheet.toml l40s.json h100.json --offers offers.csv --html report.html"}};
  }

  void declare(Options& options) override {
    options.argument("SHEET", sheet_, Message("A file from size --save, or -"))
        .arguments("RUN", runs_, Message("Records that verify wrote"))
        .value("--offers", "FILE", offers_,
               Message("Compare rental offers: name, card, count, price"))
        .output(style_)
        .value("--html", "FILE", html_,
               Message("Also write one page with charts; - prints it instead"))
        .value("--shell", "posix|powershell", shell_,
               Message("The shell that the printed commands are for"));
  }

  Outcome run(const Call&) override {
    const InShell shell(asking::shell_from(shell_));
    if (sheet_.empty()) refuse("report needs a sheet; kvgauge size --save writes one");
    if (lower(sheet_).ends_with(".json")) {
      refuse("{sheet}: the sheet comes first, then the runs: kvgauge report SHEET RUN...", sheet_);
    }
    const bool prints_page = html_ == "-";
    if (prints_page && style_.format != Style::Format::Text) {
      refuse(
          "--html - prints the page, so no other output format can be printed; give --html a file "
          "name");
    }
    const Sheet sheet = read_sheet({.name = sheet_});
    if (!prints_page) check_page(sheet);

    ReportOptions options{.offers = offers_};
    for (const std::string& run : runs_) options.runs.push_back({.name = run});
    const Report result = report(sheet, options);
    const bool yes = result.outcome == kvgauge::Outcome::Untested
                         ? result.predicted != false
                         : result.outcome == kvgauge::Outcome::Passed;
    Outcome outcome = outcome_of(
        result, style_, yes, result.cannot_tell && result.outcome == kvgauge::Outcome::Untested);
    if (prints_page) {
      outcome.output = render_html(result, style_);
    } else if (!html_.empty()) {
      write_file(html_, render_html(result, style_));
    }
    return outcome;
  }

 private:
  void check_page(const Sheet& sheet) const {
    std::vector<std::string> inputs = files_named_in(located(sheet));
    inputs.insert(inputs.end(), runs_.begin(), runs_.end());
    inputs.insert(inputs.end(), {sheet_, offers_});
    expect_writable({{"--html", html_, Output::Kind::Page}}, inputs);
  }

  std::string sheet_, offers_, html_, shell_;
  std::vector<std::string> runs_;
  Style style_;
};

}  // namespace

std::unique_ptr<Subcommand> report_command() { return std::make_unique<ReportCommand>(); }

}  // namespace kvgauge::cli
