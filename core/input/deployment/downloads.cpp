#include "input/deployment/downloads.h"

#include <fmt/core.h>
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

/// `hf download ID [FILE...] --local-dir PATH`.
FetchedModel hub_download(std::span<const std::string> words) {
  for (std::size_t i = 2; i < words.size(); ++i) {
    if (!words[i].starts_with('-')) {
      const std::string revision = value_after(words, "--revision");
      return {revision.empty() ? words[i] : fmt::format("{}@{}", words[i], revision),
              value_after(words, "--local-dir")};
    }
    const bool is_switch = has_word("--quiet --force-download --resume-download", words[i]);
    if (!is_switch && !contains(words[i], "=")) ++i;
  }
  return {};
}

/// `git clone URL [PATH]`, from the hub.
FetchedModel clone_download(std::span<const std::string> words) {
  static const RE2 kRepository(
      R"(https://(?:huggingface\.co|hf\.co)/([\w.-]+/[\w.-]+?)(?:\.git)?/?)", RE2::Latin1);
  for (std::size_t i = 2; i < words.size(); ++i) {
    std::string id;
    if (!RE2::FullMatch(words[i], kRepository, &id)) continue;
    const bool has_path = i + 1 < words.size() && !words[i + 1].starts_with('-');
    return {id, has_path ? words[i + 1] : launch::program_name(id)};
  }
  return {};
}

/// `wget` or `curl` of a GGUF, whose options `outputs` name the file to write.
FetchedModel address_download(std::span<const std::string> words, std::string_view outputs) {
  for (const std::string& word : words) {
    const std::string address = word.substr(0, word.find('?'));
    if (!address.starts_with("https://") || !address.ends_with(".gguf")) continue;
    if (std::string path = value_after(words, outputs); !path.empty()) {
      return {address, std::move(path)};
    }
    const std::string folder = value_after(words, "-P --directory-prefix --output-dir");
    return {address,
            fmt::format("{}/{}", folder.empty() ? "." : folder, launch::program_name(address))};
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
    if (std::string pulled = model_pulled_in(step, i, context); !pulled.empty()) {
      if (contains(pulled, "$")) break;
      return FetchedModel{std::move(pulled)};
    }
    FetchedModel fetched = download_by(std::span(step).subspan(i));
    if (program == "snapshot_download") {
      static const RE2 kRepository(R"(\w[\w.-]*/[\w.-]+)", RE2::Latin1);
      fetched = {value_after(step, "repo_id"), value_after(step, "local_dir")};
      if (fetched.model.empty()) fetched.model = step[i + 1];
      if (!RE2::FullMatch(fetched.model, kRepository)) break;
    } else if (step[i].starts_with("hf://") && step.size() == 2) {
      // The arguments of KServe's storage initializer.
      fetched = {split(step[i].substr(5), ':').front(), step[i + 1]};
    }
    if (!fetched.path.empty() && !contains(fetched.model + fetched.path, "$")) return fetched;
  }
  return std::nullopt;
}

}  // namespace

std::string value_after(std::span<const std::string> words, std::string_view flags) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto [name, joined] = launch::assignment_in(words[i]);
    if (!has_word(flags, name)) continue;
    if (name != words[i]) return joined;
    if (i + 1 < words.size()) return words[i + 1];
  }
  return "";
}

FetchedModel download_by(std::span<const std::string> words) {
  if (words.size() < 2) return {};
  const std::string program = launch::program_name(words[0]);
  if (has_word("hf huggingface-cli", program) && words[1] == "download") return hub_download(words);
  if (program == "git" && has_word("clone lfs", words[1])) return clone_download(words);
  if (program == "wget") return address_download(words, "-O -qO --output-document");
  if (program == "curl") return address_download(words, "-o -Lo --output");
  return {};
}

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
