#include "input/requests/read_requests.h"

#include <re2/re2.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/text.h"
#include "input/requests/json_view.h"
#include "input/requests/requests_in.h"
#include "message/message.h"

namespace kvgauge {
namespace {

struct MachineTextSign {
  const char* line;  ///< A pattern for the start of most of its lines.
  Message refusal;
};

/// In the order of `MachineText`.
constexpr MachineTextSign kMachineTexts[] = {
    {R"(# (HELP|TYPE) \S|[a-zA-Z]\w*[_:][\w:]*(\{.*\})? +([-+]?[\d.]+(e[-+]?\d+)?|NaN|\+Inf)( \d+)?$)",
     Message("these are Prometheus metrics, which sum requests up and list none; give them to "
             "--metrics, or give a log of the requests or of their lengths")},
    {R"((data|event): *(\{|\[DONE\]|[a-z_.]+$))",
     Message("this is a server's streamed answer, not the requests that were sent to it")},
    {R"([\d"][\d.:/TZ+" -]*([,;\t|].*)?$)",
     Message(
         "this is a table of numbers, not requests; to give lengths, add a header that names the "
         "columns input_tokens and output_tokens")},
    {R"((\(\w+ pid=\d+\) )?\[?((INFO|WARNING|WARN|ERROR|DEBUG|GIN)\b|(time=)?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:)"
     R"(|[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:|[\d.]+ ([IWED] |\S+ \S+ \[)|(srv|slot) +\w+:|[a-z]+_[a-z_]+: +\S.* \S))",
     Message("this is a server's log, which lists no requests; kvgauge explain reads such a log")},
    {R"((- )?[a-z][\w.-]*(:| *=)( *\S+)?$|\[[\w.-]+\]$|- \S+$|[A-Z_]+=\S*$)",
     Message("this is a file of settings, not requests")},
};

}  // namespace

std::optional<MachineText> machine_text_of(TextStream& text) {
  constexpr Count kSample = Count{16} * 1024;
  constexpr Count kTellingLines = 2;
  std::vector<std::string> lines = split(text.peek(kSample), '\n');
  for (std::string& line : lines) line = std::string(trim(line));
  std::erase(lines, "");
  for (const MachineTextSign& kind : kMachineTexts) {
    const RE2 pattern(fmt::format("^(?:{})", kind.line), RE2::Latin1);
    const Count alike = std::ranges::count_if(
        lines, [&](const std::string& line) { return RE2::PartialMatch(line, pattern); });
    if (alike >= kTellingLines && alike * 2 > std::ssize(lines)) {
      return static_cast<MachineText>(&kind - kMachineTexts);
    }
  }
  return std::nullopt;
}

RecordLayout request_layout_of(TextStream& text) {
  static const RE2 kTableName(R"((?i)\.[ct]sv(?:\.gz)?$)");
  const RecordLayout layout = layout_of(text);
  if (layout != RecordLayout::TextLines) return layout;
  if (RE2::PartialMatch(text.place(), kTableName)) {
    refuse(
        "{place}: a table, where requests are needed; give JSON Lines or one prompt a line, or "
        "give a table of lengths to --trace",
        text.place());
  }
  if (const std::optional<MachineText> kind = machine_text_of(text)) {
    refuse(
        "{place}: {refusal}. If its lines really are prompts, write each as {{\"prompt\": "
        "\"...\"}}",
        text.place(), say(kMachineTexts[static_cast<std::size_t>(*kind)].refusal));
  }
  return layout;
}

void for_each_request(File file, const std::function<bool(Request)>& visit) {
  TextStream text(std::move(file));
  RecordReader records(text, request_layout_of(text));
  while (const std::optional<LogEntry> record = records.next()) {
    std::vector<Request> requests;
    try {
      if (record->is_json) check_json(record->text);
      requests = requests_in(*record);
    } catch (const InputError& error) {
      refuse("{place}:{line}: {cause}", text.place(), record->line, error.what());
    }
    for (Request& request : requests) {
      if (!visit(std::move(request))) return;
    }
  }
}

}  // namespace kvgauge
