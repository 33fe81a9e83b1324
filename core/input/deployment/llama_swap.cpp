// From internal/config of https://github.com/mostlygeek/llama-swap.

#include "input/deployment/llama_swap.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "input/deployment/container.h"
#include "input/deployment/llama_swap_sets.h"
#include "input/deployment/script.h"
#include "message/message.h"

namespace kvgauge::deployment {
namespace {

/// Without the lines that are comments, and without the backslashes that end lines.
PlacedText without_swap_comments(const PlacedText& text, bool joins_lines) {
  PlacedText kept;
  std::size_t line_start = 0;
  const auto end_line = [&] {
    const PlacedText line(kept.begin() + static_cast<std::ptrdiff_t>(line_start), kept.end());
    const std::string plain = plain_text(line);
    if (trim(plain).starts_with('#')) {
      kept.resize(line_start);
    } else if (joins_lines && trim(plain).ends_with('\\')) {
      const auto last = std::find_if(kept.rbegin(), kept.rend(),
                                     [](const TextRun& run) { return contains(run.text, "\\"); });
      last->text[last->text.rfind('\\')] = ' ';
    }
    line_start = kept.size();
  };
  for (const TextRun& run : text) {
    for (std::size_t from = 0; from < run.text.size();) {
      const std::size_t end = std::min(run.text.find('\n', from), run.text.size() - 1) + 1;
      kept.push_back({run.text.substr(from, end - from), run.place, run.kind});
      if (run.text[end - 1] == '\n') end_line();
      from = end;
    }
  }
  end_line();
  return kept;
}

/// The macros of one model. Each may use only those that are defined before it.
class SwapMacros {
 public:
  SwapMacros(const Context& context, ExpansionBudget& budget)
      : context_(&context), budget_(&budget) {}

  /// One that is defined again keeps its position.
  void define(const std::string& name, const Yaml& value) {
    budget_->spend(name.size(), place_of(value));
    macros_.try_emplace(name, macros_.size(), value).first->second.second = value;
  }

  void define_all(const Yaml& macros) {
    for (const Yaml::Member& member : macros.members()) define(member.key, member.value);
  }

  PlacedText expanded(const PlacedText& text) {
    PlacedText result;
    add(text, macros_.size(), 0, result);
    return result;
  }

  std::vector<Unknown> unknowns;
  std::optional<Remark> obstacle;

 private:
  void add(const PlacedText& text, std::size_t visible, int depth, PlacedText& result) {
    static const RE2 kUse(R"(((?s:.*?))\$\{(env\.)?([\w-]+)\})", RE2::Latin1);
    const TextRun::Kind kind = depth == 0 ? TextRun::Kind::Written : TextRun::Kind::Filled;
    for (const TextRun& run : text) {
      if (depth > kDeepestNesting) {
        refuse("{place}: macros nest deeper than the limit of {most}", where(run.place),
               kDeepestNesting);
      }
      budget_->spend(run.text.size(), run.place);
      re2::StringPiece rest(run.text);
      std::string before;
      std::string prefix;
      std::string name;
      while (RE2::Consume(&rest, kUse, &before, &prefix, &name)) {
        budget_->spend(sizeof(TextRun), run.place);
        result.push_back({before, run.place, kind});
        const auto macro = macros_.find(name);
        if (!prefix.empty()) {
          add_variable(name, run.place, result);
        } else if (macro != macros_.end() && macro->second.first < visible) {
          add(written_text(macro->second.second), macro->second.first, depth + 1, result);
        } else if (!obstacle) {
          obstacle = {run.place,
                      say("No macro {name} is defined before this, so llama-swap refuses "
                          "the file.",
                          printable(name))};
        }
      }
      result.push_back({std::string(rest.data(), rest.size()), run.place, kind});
    }
  }

  void add_variable(const std::string& name, const Place& place, PlacedText& result) {
    if (const std::optional<std::string> value = context_->variable(name)) {
      return budget_->fill(text_at(*value, place), result);
    }
    result.push_back({name, place, TextRun::Kind::Reference});
    unknowns.push_back({name, place, say("The environment does not set it.")});
  }

  const Context* context_;
  ExpansionBudget* budget_;
  std::map<std::string, std::pair<std::size_t, Yaml>> macros_;
};

class LlamaSwapReader {
 public:
  LlamaSwapReader(const LaunchFile& file, const Context& context) : file_(file), context_(context) {
    const std::vector<Yaml> documents = documents_of(file, RepeatedKeys::Refused);
    if (!documents.empty()) config_ = documents.front();
  }

  Found found() && {
    const Yaml& models = map_under(config_, "models");
    // Ports are handed out in the order of the names.
    constexpr std::int64_t kUsualPort = 5800;
    constexpr std::int64_t kLastPort = 65535;
    std::int64_t port = std::clamp<std::int64_t>(
        to_integer(config_["startPort"].text()).value_or(kUsualPort), 1, kLastPort);
    std::map<std::string, std::int64_t> ports;
    for (const Yaml::Member& model : models.members()) ports[model.key] = 0;
    for (auto& [name, own] : ports) {
      own = port;
      const Yaml& proxy = models[name]["proxy"];
      if (proxy.is_null() || contains(proxy.text(), "${")) ++port;
    }
    std::vector<std::vector<std::size_t>> servers;
    for (const Yaml::Member& model : models.members()) {
      const std::size_t first = found_.servers.size();
      add_found(read_model(model, ports[model.key]), found_);
      std::vector<std::size_t>& own = servers.emplace_back();
      for (std::size_t i = first; i < found_.servers.size(); ++i) own.push_back(i);
    }
    std::set<std::vector<std::size_t>> seen;
    for (const SwapSet& set : swap_sets(config_, budget_, found_.remarks)) {
      Together together{.place = set.place};
      for (const std::size_t model : set.models) {
        together.servers.insert(together.servers.end(), servers[model].begin(),
                                servers[model].end());
      }
      budget_.spend(together.servers.size(), set.place);
      if (together.servers.size() > 1 && seen.insert(together.servers).second) {
        found_.together.push_back(std::move(together));
      }
    }
    return std::move(found_);
  }

 private:
  Found read_model(const Yaml::Member& model, std::int64_t port) {
    const Yaml& command = model.value["cmd"];
    const Place place{file_.name, model.line};
    if (!command.is_scalar()) {
      refuse("{place}: the model {name} has no \"cmd\" that is text", where(place),
             printable(model.key));
    }
    std::vector<Annotation> annotations;
    for (const Yaml::Member& member : model.value["metadata"].members()) {
      add_annotation(member.key, written_text(member.value), annotations);
    }
    if (take_skip(annotations)) {
      return {.remarks = {
                  {place, say("{name} is left out, as kvgauge/skip asks.", printable(model.key))}}};
    }
    SwapMacros macros(context_, budget_);
    macros.define("PORT", command.with_text(std::to_string(port)));
    macros.define("MODEL_ID", command.with_text(model.key));
    macros.define_all(map_under(config_, "macros"));
    macros.define_all(map_under(model.value, "macros"));

    Process process;
    for (const Yaml& variable : list_under(model.value, "env").items()) {
      const Word word = word_of(macros.expanded(written_text(variable)));
      if (launch::is_assignment(word.text)) process.variables.push_back(word);
    }
    const PlacedText line = without_swap_comments(
        macros.expanded(without_swap_comments(written_text(command), false)), true);
    std::optional<Remark> obstacle = macros.obstacle;
    for (const PlacedText& word : split_command(line)) {
      process.words.push_back(word_of(word));
      if (obstacle || !process.words.back().text.starts_with('#')) continue;
      obstacle = {process.words.back().place,
                  say("llama-swap takes only whole lines for comments, and passes this one on. "
                      "Move it to a line of its own.")};
    }
    process.unknowns = macros.unknowns;
    Found found =
        obstacle || process.words.empty() ? Found{} : read_process(process, file_, context_);
    if (found.servers.empty()) {
      FoundServer& server = found.servers.emplace_back();
      server.place = place_of(command);
      server.obstacle = obstacle.value_or(
          Remark{server.place, say("Its command starts no engine that kvgauge knows. To leave it "
                                   "out, add kvgauge/skip: true to its metadata.")});
    }
    for (FoundServer& server : found.servers) {
      server.name = model.key;
      if (server.place.file == file_.name) server.place = place_of(command);
      server.annotations.insert(server.annotations.end(), annotations.begin(), annotations.end());
    }
    return found;
  }

  /// A line with a Windows drive or program in it is split as there, where a backslash is text.
  static std::vector<PlacedText> split_command(PlacedText line) {
    static const RE2 kWindows(R"((?i)(?:^|[\s"=])(?:[a-z]:|\.)\\|\.exe\b)", RE2::Latin1);
    if (RE2::PartialMatch(plain_text(line), kWindows)) {
      for (TextRun& run : line) RE2::GlobalReplace(&run.text, R"(\\([^"]|$))", R"(\\\\\1)");
    }
    return split_text(line, "\"\\$`").words;
  }

  const LaunchFile& file_;
  const Context& context_;
  Yaml config_;
  ExpansionBudget budget_;
  Found found_;
};

}  // namespace

bool is_llama_swap(const LaunchFile& file) {
  return may_be_yaml(file) && has_yaml_key(file.text, "models", false) &&
         has_yaml_key(file.text, "cmd", true);
}

Found read_llama_swap(const LaunchFile& file, const Context& context) {
  return LlamaSwapReader(file, context).found();
}

}  // namespace kvgauge::deployment
