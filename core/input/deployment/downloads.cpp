#include "input/deployment/downloads.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "model/word_list.h"

namespace kvgauge::deployment {
namespace {

/// One simple command without its quotes.
using DownloadStep = std::vector<std::string>;

/// With the container's variables filled in. One that it lacks stays, and spoils its download.
std::string with_container_variables(const std::string& line, const ContainerSpec& container) {
  static const RE2 kVariable(R"(([^$]*)(\$(?:\{(\w+)\}|(\w*))))", RE2::Latin1);
  re2::StringPiece rest(line);
  std::string filled;
  std::string before;
  std::string whole;
  std::string braced;
  std::string bare;
  constexpr std::size_t kLongestStep = 1 << 16;
  while (filled.size() < kLongestStep &&
         RE2::Consume(&rest, kVariable, &before, &whole, &braced, &bare)) {
    const auto variable =
        std::ranges::find(container.variables, braced + bare, &ContainerSpec::Variable::name);
    filled += before;
    filled += variable == container.variables.end() ? whole : plain_text(variable->value);
  }
  return filled.append(rest.data(), rest.size());
}

std::string value_after(const DownloadStep& step, std::string_view flags) {
  for (std::size_t i = 0; i < step.size(); ++i) {
    const auto [name, joined] = launch::assignment_in(step[i]);
    if (!has_word(flags, name)) continue;
    if (name != step[i]) return joined;
    if (i + 1 < step.size()) return step[i + 1];
  }
  return "";
}

bool is_hub_repository(const std::string& word) {
  static const RE2 kRepository(R"(\w[\w.-]*/[\w.-]+)", RE2::Latin1);
  return RE2::FullMatch(word, kRepository);
}

/// `hf download ID [FILE...] --local-dir PATH`, from the word after "download".
FetchedModel hub_download(const DownloadStep& step) {
  const std::string folder = value_after(step, "--local-dir");
  const auto id = std::ranges::find_if(
      step, [&](const std::string& word) { return is_hub_repository(word) && word != folder; });
  if (id == step.end() || folder.empty()) return {};
  return {*id, folder};
}

/// `wget -O PATH URL`, `curl -o PATH URL`, `git clone URL PATH`.
FetchedModel address_download(const DownloadStep& step) {
  static const RE2 kAddress(
      R"(https://(?:huggingface\.co|hf\.co)/([\w.-]+/[\w.-]+?)(?:\.git|(/resolve/[^?]+).*)?)",
      RE2::Latin1);
  for (std::size_t i = 0; i < step.size(); ++i) {
    std::string id;
    std::string file;
    if (!RE2::FullMatch(step[i], kAddress, &id, &file)) continue;
    if (file.empty()) return {id, i + 1 < step.size() ? step[i + 1] : ""};
    const std::string path = value_after(step, "-O -o -Lo --output --output-document");
    if (!path.starts_with('-')) return {fmt::format("https://huggingface.co/{}{}", id, file), path};
  }
  return {};
}

/// The model that a step, from its word `first`, has an engine's server fetch; or "".
std::string model_pulled_in(const DownloadStep& step, std::size_t first, const Context& context) {
  const Command command{.words = {step.begin() + static_cast<std::ptrdiff_t>(first), step.end()}};
  for (const launch::Server& server : context.servers) {
    if (server.model_asked_for == nullptr || !server.recognises(command)) continue;
    return server.model_asked_for(command);
  }
  return "";
}

std::optional<FetchedModel> download_in(const DownloadStep& step, const Context& context) {
  for (std::size_t i = 0; i + 1 < step.size(); ++i) {
    const std::string program = launch::program_name(step[i]);
    if (has_word("echo printf #", program)) break;
    const DownloadStep rest(step.begin() + static_cast<std::ptrdiff_t>(i) + 1, step.end());
    FetchedModel fetched;
    if (std::string pulled = model_pulled_in(step, i, context); !pulled.empty()) {
      if (contains(pulled, "$")) break;
      return FetchedModel{std::move(pulled)};
    }
    if (has_word("hf huggingface-cli", program) && rest[0] == "download") {
      fetched = hub_download(rest);
    } else if (program == "snapshot_download") {
      fetched = {value_after(rest, "repo_id"), value_after(rest, "local_dir")};
      if (fetched.model.empty()) fetched.model = rest[0];
      if (!is_hub_repository(fetched.model)) break;
    } else if (has_word("wget curl git", program)) {
      fetched = address_download(rest);
    } else if (step[i].starts_with("hf://") && step.size() == 2) {
      // The arguments of KServe's storage initializer.
      fetched = {split(step[i].substr(5), ':').front(), rest[0]};
    }
    if (!fetched.path.empty() && !contains(fetched.model + fetched.path, "$")) return fetched;
  }
  return std::nullopt;
}

}  // namespace

std::vector<FetchedModel> models_fetched_by(const ContainerSpec& container,
                                            const std::vector<PlacedText>& command,
                                            const Context& context) {
  constexpr std::size_t kMostWordsInStep = 64;
  std::vector<FetchedModel> models;
  DownloadStep step;
  Place start;
  std::string word;
  const auto end_word = [&] {
    if (!word.empty() && step.size() < kMostWordsInStep) {
      step.push_back(with_container_variables(word, container));
    }
    word.clear();
  };
  const auto end_step = [&] {
    end_word();
    if (std::optional<FetchedModel> fetched = download_in(std::exchange(step, {}), context)) {
      fetched->place = start;
      models.push_back(std::move(*fetched));
    }
  };
  // An engine's image supplies the program of `pull NAME`.
  if (!container.entry && !command.empty() && plain_text(command[0]) == "pull") {
    step.push_back(split(launch::program_name(plain_text(container.image)), ':').front());
    start = container.place;
  }
  char last = 0;
  for (const PlacedText& text : command) {
    for (const TextRun& run : text) {
      for (const char c : plain_text({run})) {
        if (step.empty() && word.empty()) start = run.place;
        // Python's arguments go on after a comma or a bracket.
        const bool ends_line = c == '\n' && last != '\\' && last != ',' && last != '(';
        if (ends_line || c == ';' || c == '&' || c == '|') {
          end_step();
        } else if (contains(" \t\n\\(),", {&c, 1})) {
          end_word();
        } else if (c != '"' && c != '\'') {
          word += c;
        }
        last = c;
      }
    }
    end_word();
  }
  end_step();
  return models;
}

}  // namespace kvgauge::deployment
