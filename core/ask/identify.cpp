#include "ask/identify.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <span>
#include <string_view>
#include <utility>

#include "ask/launch_input.h"
#include "ask/sent_files.h"
#include "base/text.h"
#include "engines/engine.h"
#include "input/benchmarks/benchmark.h"
#include "input/files/content.h"
#include "input/formats/gguf_set.h"
#include "input/hub_name.h"
#include "input/launch/words.h"
#include "input/offers.h"
#include "input/read_contents.h"
#include "input/requests/read_requests.h"
#include "input/requests/requests_in.h"
#include "input/traces/record_rows.h"
#include "input/traces/table_trace.h"
#include "kvgauge/language.h"
#include "message/message.h"
#include "question/options.h"
#include "question/sheet_text.h"
#include "secrets/free_text.h"
#include "secrets/safe_command.h"

namespace kvgauge::asking {
namespace {

using IdentityKind = Identity::Kind;

/// In the order of `Identity::Kind`.
constexpr std::array<std::string_view, 17> kIdentityKindNames = {
    "gguf",    "companion", "safetensors",  "config",  "name",   "sheet",
    "command", "launch",    "variables",    "log",     "error",  "trace",
    "offers",  "requests",  "measurements", "metrics", "unknown"};

/// Whether a reader takes what it is given. Its refusal is kept in `refusal`, if that is not null.
template <typename Read>
bool reader_accepts(const Read& read, std::string* refusal = nullptr) {
  try {
    return read();
  } catch (const InputError& error) {
    if (refusal != nullptr) *refusal = error.what();
    return false;
  }
}

Identity identity_of_gguf(const Source& source) {
  const GgufPart name = parse_gguf_part(source.name);
  const bool by_name =
      source.name.ends_with(".gguf") && name.part == 1 && gguf_models({source.name}).empty();
  // A model's header may go on past the sample, but these have no vocabulary.
  const bool by_header = reader_accepts([&] {
    File file = open_contents(source);
    const Json metadata = read_gguf(file).header.metadata;
    return metadata["general.architecture"] == Json("clip") ||
           metadata["general.type"] == Json("adapter");
  });
  return {.kind = by_name || by_header ? IdentityKind::Companion : IdentityKind::Gguf,
          .set = name.parts > 1 ? name.stem : source.name};
}

/// Tells one text from another. The surest signs are asked for first.
class TextIdentifier {
 public:
  TextIdentifier(const Source& source, bool pasted) : source_(source), pasted_(pasted) {
    constexpr Count kStartOfArchive = Count{256} * 1024;
    // The sample of a large gzip file cannot be unpacked to its end.
    if (!reader_accepts([&] { return !(text_ = read_log_text(file(), 16 * kMiB)).empty(); })) {
      text_ = TextStream(file()).peek(kStartOfArchive);
    }
    std::erase(text_, '\r');
  }

  Identity identity() {
    // Without its name, since the readers take an extension for a sign of JSON.
    TextStream text(open_contents({"", source_.contents}));
    const RecordLayout layout = layout_of(text);
    const bool is_json = layout != RecordLayout::TextLines;
    const std::optional<MachineText> written = machine_text_of(text);
    if (written == MachineText::Metrics) return {IdentityKind::Metrics};
    if (is_json && is_config()) return {IdentityKind::Config};
    if (is_measurement()) return {IdentityKind::Measurements};
    if (std::optional<Identity> sheet = as_sheet()) return *std::move(sheet);

    const std::optional<IdentityKind> of_records = is_json ? kind_of_records(layout) : std::nullopt;
    if (of_records) return {*of_records};
    const std::vector<LogLine> lines = lines_without_comments();
    const std::optional<bool> telling = is_telling_log(lines);
    if (telling == true) return {IdentityKind::Log};
    if (names_launch_file(source_, Sources())) return {IdentityKind::Launch};
    if (stray_failure_in(lines)) return {IdentityKind::Error};
    if (written != MachineText::LogLines && names_server() && is_command()) {
      return {IdentityKind::Command};
    }
    if (const auto table = is_json ? std::nullopt : kind_of_table(written)) return {*table};
    if (telling || written == MachineText::LogLines) return {IdentityKind::Log};
    if (layout == RecordLayout::JsonLines && lines.size() > 1) return {IdentityKind::Trace};
    if (pasted_ && !is_json && trim(text_).find_first_of(" \t\n") == std::string_view::npos) {
      return as_name(std::string(trim(text_)));
    }
    return unknown(lines);
  }

 private:
  File file() const { return open_contents(source_); }

  bool is_config() {
    const auto read = [&] {
      return !read_contents(source_, {.assume_plain = true}).layers.empty();
    };
    // A config that lists a format for every module is longer than a sample.
    return reader_accepts(read, &refusal_) ||
           (std::ssize(text_) >= kMiB.count && contains(text_, "\"quantization_config\""));
  }

  bool is_measurement() const {
    return contains(text_, "\"run_record\"") ||
           reader_accepts([&] { return !benchmark_tests(text_, source_.name).empty(); });
  }

  std::optional<Identity> as_sheet() {
    Identity sheet{IdentityKind::Sheet};
    const auto read = [&] {
      sheet.arguments = arguments_of(sheets::parse_sheet(text_, source_.name).question);
      return !sheet.arguments.empty();
    };
    if (!reader_accepts(read, source_.name.ends_with(".toml") ? &refusal_ : nullptr)) return {};
    return sheet;
  }

  /// By the first of a few records that states a length or holds a request.
  std::optional<IdentityKind> kind_of_records(RecordLayout layout) const {
    constexpr int kRecordsTried = 20;
    TextStream text(file());
    RecordReader records(text, layout);
    const traces::ByRole<traces::ColumnChoice> usual_names;
    std::optional<IdentityKind> kind;
    for (int tried = 0; tried < kRecordsTried && !kind; ++tried) {
      reader_accepts([&] {
        const std::optional<LogEntry> record = records.next();
        if (!record) return false;
        traces::RecordRows rows(usual_names, []() -> const TokenCounter& { throw InputError(""); });
        const bool states_input = rows.states_input(*record);
        if (states_input || !find_requests(*record).empty()) kind = IdentityKind::Requests;
        if (states_input) rows.add(*record);
        if (!rows.rows().empty() && !rows.rows().front().cells[traces::kTime].empty()) {
          kind = IdentityKind::Trace;
        }
        return true;
      });
    }
    return kind;
  }

  /// A script's comment may quote the error that its flags avoid.
  std::vector<LogLine> lines_without_comments() const {
    std::vector<LogLine> lines = log_lines(text_);
    std::erase_if(lines, [](const LogLine& line) {
      return trim(line.text).empty() || trim(line.text).starts_with("# ");
    });
    return lines;
  }

  /// Whether an engine's log has a figure or a failure. Nothing for a text that is no engine's log.
  static std::optional<bool> is_telling_log(Log lines) {
    std::optional<bool> telling;
    for (const Engine* engine : all_engines()) {
      if (engine->read_log == nullptr) continue;
      const auto read = [&] {
        const std::optional<LoggedStart> start = engine->read_log(lines);
        if (start) telling = false;
        return start && (start->failure || !start->observations.empty());
      };
      if (reader_accepts(read)) return true;
    }
    return telling;
  }

  /// Whether it is worth telling why the text is no command.
  bool names_server() const {
    constexpr std::size_t kLongestCommand = std::size_t{1} << 16;
    constexpr std::size_t kProgramWords = 4;
    if (text_.size() > kLongestCommand) return false;
    if (reader_accepts([&] { return engine_of(shell_words(text_)); })) return true;
    std::string spaced = text_;
    std::ranges::replace(spaced, '\n', ' ');
    const std::vector<std::string> words = split(spaced, ' ');
    for (std::size_t i = 0; i + 1 < words.size(); ++i) {
      const auto first = std::span(words).subspan(i, std::min(kProgramWords, words.size() - i));
      const Command start{.words = {first.begin(), first.end()}};
      const auto recognises = [&](const Engine* engine) {
        return engine->recognises != nullptr && engine->recognises(start);
      };
      if (std::ranges::any_of(all_engines(), recognises)) return true;
    }
    return false;
  }

  static bool engine_of(const std::vector<std::string>& words) {
    return !words.empty() && secrets::with_safe_errors(words, [&] {
      return !engine_running(command_from(words)).is_formula;
    });
  }

  bool is_command() {
    return reader_accepts([&] { return engine_of(shell_words(text_)); }, &refusal_);
  }

  /// A table of numbers under other headings is a trace whose columns have to be named.
  std::optional<IdentityKind> kind_of_table(std::optional<MachineText> written) const {
    TextStream text(file());
    if (!contains(trim(text_), "\n")) return std::nullopt;
    if (traces::starts_like_table(text)) {
      const bool has_times = has_header(text, std::span(traces::known_columns()).first(1));
      return has_times ? IdentityKind::Trace : IdentityKind::Requests;
    }
    if (reader_accepts([&] { return starts_like_offers(text); })) return IdentityKind::Offers;
    return written == MachineText::Numbers ? std::optional(IdentityKind::Trace) : std::nullopt;
  }

  static Identity as_name(const std::string& name) {
    Identity identity{IdentityKind::Name};
    std::optional<hub::Name> on_hub = hub::parse_address(name);
    if (!on_hub) on_hub = hub::parse_id(name);
    if (on_hub || contains(name, ":")) {
      const bool is_gguf = contains(lower(name), "gguf") || !on_hub ||
                           (!on_hub->choice.empty() && !has_model_extension(on_hub->choice));
      identity.weights = is_gguf ? "gguf" : "safetensors";
    }
    return identity;
  }

  Identity unknown(Log lines) const {
    const auto assigns = [](const LogLine& line) { return launch::is_assignment(line.text); };
    const bool are_variables = !lines.empty() && std::ranges::all_of(lines, assigns);
    Identity identity{.kind = are_variables ? IdentityKind::Variables : IdentityKind::Unknown,
                      .refusal = refusal_};
    File start = file();
    if (is_lfs_pointer(start)) content_of(start);
    if (refusal_.empty()) {
      identity.refusal =
          say("It does not read as a model, an engine's command, a launch file, a server's log, an "
              "error about memory, or a table of traffic or offers.");
    }
    return identity;
  }

  const Source& source_;
  bool pasted_;
  std::string text_;
  std::string refusal_;  ///< By the reader that it most looks meant for.
};

}  // namespace

Identity identify(const Source& source, bool pasted) {
  Content content = Content::Json;
  std::string as_model;
  File file = open_contents(source);
  reader_accepts([&] { return (content = content_of(file)) == Content::Json; }, &as_model);
  if (content == Content::Gguf) return identity_of_gguf(source);
  if (content == Content::Safetensors) {
    return {
        .kind = IdentityKind::Safetensors,
        .refusal = say("The weights alone do not give the number of attention heads or the sliding "
                       "window. Give the model's folder, or its config.json with them.")};
  }
  try {
    return TextIdentifier(source, pasted).identity();
  } catch (const InputError& error) {
    const bool is_weights = has_model_extension(source.name) && !as_model.empty();
    return {.refusal = secrets::without_logins(is_weights ? as_model : error.what())};
  }
}

Json identity_json(const Json& fields) {
  const std::string* code = fields["lang"].string();
  const InLanguage language(code == nullptr ? current_language() : language_from(*code));
  const Identity identity =
      identify(sent_file_from(fields["file"], "file").source, fields["pasted"] == Json(true));
  const auto if_any = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return Json::Object{
      {"kind", kIdentityKindNames.at(static_cast<std::size_t>(identity.kind))},
      {"set", if_any(identity.set)},
      {"weights", if_any(identity.weights)},
      {"arguments", Json::Array(identity.arguments.begin(), identity.arguments.end())},
      {"refusal", if_any(identity.refusal)}};
}

}  // namespace kvgauge::asking
