#include "input/deployment/dockerfile_lines.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/json.h"
#include "base/text.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::deployment {
namespace {

constexpr std::string_view kDockerInstructions =
    "ADD ARG CMD COPY ENTRYPOINT ENV EXPOSE FROM HEALTHCHECK LABEL MAINTAINER ONBUILD RUN SHELL "
    "STOPSIGNAL USER VOLUME WORKDIR";

class DockerLineReader {
 public:
  DockerLineReader(const LaunchFile& file, shell::Ledger& ledger)
      : lines_(split(file.text, '\n')),
        ledger_(ledger),
        file_(ledger.origin_at({file.name}).file) {}

  DockerLines read() && {
    static const RE2 kDirective(R"((?i)#\s*(\w+)\s*=\s*(\S+)\s*)", RE2::Latin1);
    std::string name;
    for (std::string value;
         next_ < lines_.size() && RE2::FullMatch(lines_[next_], kDirective, &name, &value);
         ++next_) {
      if (lower(name) == "escape" && value == "`") read_.escape = '`';
    }
    while (skip_comments()) read_instruction();
    return std::move(read_);
  }

 private:
  shell::Origin origin() const { return {file_, static_cast<int>(next_) + 1}; }

  /// Also between the lines of one instruction. Says whether a line is left.
  bool skip_comments() {
    while (next_ < lines_.size() &&
           (trim(lines_[next_]).empty() || trim(lines_[next_]).starts_with('#')))
      ++next_;
    return next_ < lines_.size();
  }

  void read_instruction() {
    static const RE2 kName(R"(\s*(\S+)\s*)", RE2::Latin1);
    static const RE2 kOption(R"((--\S+)\s*)", RE2::Latin1);
    DockerInstruction instruction{.origin = origin()};
    for (bool goes_on = true; goes_on && skip_comments(); ++next_) {
      std::string line = lines_[next_];
      line.erase(line.find_last_not_of(" \t") + 1);
      goes_on = line.ends_with(read_.escape);
      if (goes_on) line.pop_back();
      instruction.text.push_back({std::move(line), origin()});
    }
    const std::string whole = shell::marked(instruction.text);
    re2::StringPiece rest(whole);
    RE2::Consume(&rest, kName, &instruction.name);
    instruction.name = upper(instruction.name);
    if (!has_word(kDockerInstructions, instruction.name)) {
      refuse(
          "{place}: Docker has no such instruction; if the line belongs to the one before it, end "
          "that with {escape}",
          where(ledger_.place_of(instruction.origin)), read_.escape);
    }
    if (has_word("FROM RUN COPY ADD", instruction.name)) {
      for (std::string option; RE2::Consume(&rest, kOption, &option);)
        instruction.options.push_back(option);
      read_documents(std::string(rest), instruction);
    }
    instruction.text = shell::slice(instruction.text, whole.size() - rest.size());
    read_.instructions.push_back(std::move(instruction));
  }

  void read_documents(const std::string& text, DockerInstruction& instruction) {
    static const RE2 kOpening(R"((?:^|\s)\d*<<(-?)(["']?(\w+)["']?))", RE2::Latin1);
    re2::StringPiece rest(text);
    std::string dash;
    std::string written;
    for (std::string delimiter;
         RE2::FindAndConsume(&rest, kOpening, &dash, &written, &delimiter);) {
      shell::Run document{"", origin()};
      for (;; ++next_) {
        if (next_ == lines_.size()) {
          refuse("{place}: {cause}", where(ledger_.place_of(instruction.origin)),
                 say("no line holds only {delimiter}, so the here-document never ends", delimiter));
        }
        std::string_view line = lines_[next_];
        while (!dash.empty() && line.starts_with('\t')) line.remove_prefix(1);
        if (line == delimiter) break;
        document.text.append(line).append("\n");
      }
      ++next_;
      instruction.documents.push_back({std::move(document)});
      instruction.delimiters.push_back(written);
    }
  }

  std::vector<std::string> lines_;
  shell::Ledger& ledger_;
  int file_;
  std::size_t next_ = 0;
  DockerLines read_;
};

}  // namespace

DockerLines docker_lines(const LaunchFile& file, shell::Ledger& ledger) {
  ledger.spend(file.text.size());
  return DockerLineReader(file, ledger).read();
}

std::optional<shell::Values> exec_form(const shell::Value& text) {
  static const RE2 kString(R"re("(?:[^"\\]|\\.)*")re", RE2::Latin1);
  const std::string whole = shell::marked(text);
  if (!whole.starts_with('[')) return std::nullopt;
  Json list;
  try {
    list = Json::parse(whole, "");
  } catch (const InputError&) {
    return std::nullopt;
  }
  shell::Values words;
  re2::StringPiece rest(whole);
  auto run = text.begin();
  std::size_t run_end = run->text.size();
  for (const Json& item : *list.array()) {
    if (item.string() == nullptr || !RE2::FindAndConsume(&rest, kString)) return std::nullopt;
    while (run_end < whole.size() - rest.size()) run_end += (++run)->text.size();
    words.push_back(shell::value_of(*item.string(), run->origin));
  }
  return words;
}

}  // namespace kvgauge::deployment
