#include "input/deployment/container.h"

#include <re2/re2.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/text.h"
#include "input/deployment/huggingface_server.h"
#include "input/deployment/images.h"
#include "input/deployment/script.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::deployment {
namespace {

template <typename Item>
void append_copies(const std::vector<Item>& more, std::vector<Item>& items) {
  items.insert(items.end(), more.begin(), more.end());
}

std::vector<Word> words_from(std::span<const PlacedText> texts) {
  std::vector<Word> words;
  std::ranges::transform(texts, std::back_inserter(words), word_of);
  return words;
}

std::vector<PlacedText> texts_at(std::string_view words, const Place& place) {
  std::vector<PlacedText> texts;
  if (words.empty()) return texts;
  for (std::string& word : split(words, ' ')) texts.push_back(text_at(std::move(word), place));
  return texts;
}

/// The reader of scripts counts a line for each line feed, but YAML may fold lines into one, or
/// write them on one. This finds each word in the script again.
void place_in_script(const PlacedText& script, std::vector<Word>& words) {
  if (script.empty()) return;
  std::string text;
  std::vector<std::size_t> ends;
  for (const TextRun& run : script) {
    text += run.text;
    ends.push_back(text.size());
  }
  std::vector<std::size_t> line_starts = {0};
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n') line_starts.push_back(at + 1);
  }
  line_starts.push_back(text.size());
  const Place first = script.front().place;
  std::size_t cursor = 0;
  for (Word& word : words) {
    const std::int64_t line = std::int64_t{word.place.line} - first.line;
    if (word.place.file != first.file || line < 0 || line + 1 >= std::ssize(line_starts)) continue;
    const std::string wanted = launch::text_in(word.text);
    const std::string_view to_end = std::string_view(text).substr(0, line_starts[line + 1]);
    std::size_t at = to_end.find(wanted, std::max(cursor, line_starts[line]));
    if (at == std::string_view::npos) at = to_end.find(wanted, line_starts[line]);
    if (at == std::string_view::npos || wanted.empty()) continue;
    cursor = at + wanted.size();
    word.place = script[std::ranges::lower_bound(ends, cursor) - ends.begin()].place;
  }
}

/// Where each node of a server has a container of its own, only the command says how many there
/// are.
std::int64_t nodes_named_in(const std::vector<Word>& words) {
  constexpr std::int64_t kMostNodes = 1024;
  for (std::size_t i = 0; i < words.size(); ++i) {
    auto [flag, value] = launch::assignment_in(words[i].text);
    if (flag != "--nnodes") continue;
    if (flag == words[i].text && i + 1 < words.size()) value = words[i + 1].text;
    return std::clamp<std::int64_t>(to_integer(value).value_or(1), 1, kMostNodes);
  }
  return 1;
}

class ContainerReader {
 public:
  ContainerReader(ContainerSpec spec, const LaunchFile& file, const Context& context)
      : spec_(std::move(spec)), file_(file), context_(context) {}

  Found found() && {
    if (take_skip(spec_.annotations)) {
      return {.remarks = {{spec_.place, say("{name} is left out, as kvgauge/skip asks.",
                                            printable(spec_.name))}}};
    }
    rewrite_huggingface_server(spec_);
    image_ = plain_text(spec_.image);
    official_ = engine_image();
    row_ = official_ == nullptr ? image_row(image_) : nullptr;
    supply_entry();

    Found found = servers();
    if (found.servers.empty()) {
      std::optional<std::string> why = doubt();
      if (!why) return found;
      found.servers.push_back({.place = spec_.place, .obstacle = {{spec_.place, *why}}});
    } else if (image_.empty()) {
      spec_.obstacle = {spec_.place, without_image()};
    }
    for (FoundServer& server : found.servers) complete(server);
    return found;
  }

 private:
  const launch::Image* engine_image() const {
    for (const launch::Server& server : context_.servers) {
      for (const launch::Image& image : server.images) {
        if (launch::is_image(image, image_)) return &image;
      }
    }
    return nullptr;
  }

  /// Writes out the entry point of a vendor's image, which the reader of commands does not know.
  void supply_entry() {
    if (spec_.entry || row_ == nullptr || row_->entry.empty() || spec_.arguments.empty()) return;
    if (!plain_text(spec_.arguments.front()).starts_with('-')) return;
    spec_.remarks.push_back(
        {spec_.place, say("The image's entry point is assumed to be `{entry}`.", row_->entry)});
    spec_.entry = texts_at(row_->entry, spec_.place);
  }

  Word image_word() const {
    // An image that is not known cannot give a release, and the command may still be read.
    if (image_.empty() || !is_known(spec_.image)) return {"<image>", spec_.place};
    return word_of(spec_.image);
  }

  Place command_place() const {
    const std::vector<PlacedText>& first =
        spec_.entry && !spec_.entry->empty() ? *spec_.entry : spec_.arguments;
    return first.empty() || first[0].empty() ? spec_.place : first[0][0].place;
  }

  std::vector<Word> docker_run(bool with_variables) const {
    std::vector<Word> words = {{"docker", spec_.place}, {"run", spec_.place}};
    for (const ContainerSpec::Variable& variable : spec_.variables) {
      if (!with_variables) break;
      const Word assignment = assignment_of(variable.name, variable.value);
      words.push_back({"-e", assignment.place});
      words.push_back(assignment);
    }
    append_copies(spec_.options, words);
    return words;
  }

  Found servers() const {
    const std::vector<Word> command = words_from(spec_.command());
    const bool is_own_command = spec_.entry || official_ == nullptr || official_->entry.empty() ||
                                !launch::is_official(*official_, image_);
    if (is_own_command && runs_script(texts_of(command))) return servers_of_script(command);

    std::vector<Word> words = docker_run(true);
    if (!spec_.folder.empty()) {
      append_copies({{"--workdir", spec_.place}, {spec_.folder, spec_.place}}, words);
    }
    const bool has_entry = spec_.entry && !command.empty();
    if (spec_.entry && !has_entry) return {};
    if (has_entry) append_copies({{"--entrypoint", command[0].place}, command[0]}, words);
    words.push_back(image_word());
    words.insert(words.end(), command.begin() + (has_entry ? 1 : 0), command.end());

    FoundServer server{.place = command_place(), .unknowns = spec_.unknowns, .files = spec_.files};
    try {
      if (!starts_server(texts_of(words), context_.servers)) return {};
    } catch (const InputError& error) {
      if (!may_be_server()) return {};
      server.obstacle = {server.place, error.what()};
    }
    static const RE2 kFlagAndValue(R"(^--?[A-Za-z][\w-]* +\S)", RE2::Latin1);
    for (const Word& word : command) {
      if (server.obstacle || !RE2::PartialMatch(word.text, kFlagAndValue)) continue;
      server.obstacle = {word.place,
                         say("No shell splits this item, so the server gets a flag and its "
                             "value as one argument. Make two items, or join them with =.")};
    }
    server.words = std::move(words);
    return {.servers = {std::move(server)}};
  }

  Found servers_of_script(const std::vector<Word>& command) const {
    Process process{.words = command, .unknowns = spec_.unknowns, .folder = spec_.folder};
    process.files = spec_.files;
    for (const ContainerSpec::Variable& variable : spec_.variables) {
      process.variables.push_back(assignment_of(variable.name, variable.value));
    }
    process.container = docker_run(false);
    process.container.push_back(image_word());
    Found found;
    try {
      found = read_process(process, file_, context_);
    } catch (const InputError& error) {
      // What a sidecar runs is not this file's fault, unless it may start a server.
      if (!may_be_server()) return {};
      found.servers.push_back({.place = spec_.place, .obstacle = {{spec_.place, error.what()}}});
    }
    for (const PlacedText& text : spec_.command()) {
      if (plain_text(text).find_first_of(" \n") == std::string::npos) continue;
      for (FoundServer& server : found.servers) place_in_script(text, server.words);
    }
    if (!may_be_server() && std::ranges::all_of(found.servers, [](const FoundServer& server) {
          return server.words.empty();
        })) {
      return {};
    }
    return found;
  }

  bool is_row(ImageRow::Kind kind) const { return row_ != nullptr && row_->kind == kind; }

  bool may_be_server() const {
    if (is_row(ImageRow::Kind::Harmless)) return false;
    return spec_.has_accelerator || official_ != nullptr ||
           (row_ != nullptr && !is_row(ImageRow::Kind::Helper));
  }

  /// Whether all that it runs is in sight, and so is known to be no server.
  bool shows_what_it_runs() const {
    const std::vector<PlacedText> command = spec_.command();
    const auto is_hidden = [&](const std::string& word) {
      const bool is_program = word.ends_with(".sh") || word.ends_with(".py");
      return is_program && std::ranges::count(spec_.files, word, &SeenFile::path) == 0;
    };
    for (const PlacedText& text : command) {
      std::string plain = plain_text(text);
      std::ranges::replace_if(
          plain, [](char c) { return c == '\n' || c == ';'; }, ' ');
      if (std::ranges::any_of(split(plain, ' '), is_hidden)) return false;
    }
    if (command.empty() || !is_known(command.front())) return false;
    return spec_.entry || !plain_text(command.front()).starts_with('-');
  }

  static std::string without_image() {
    return say(
        "It has no image, so it only amends another file. Give what `kustomize build` or `docker "
        "compose config` prints.");
  }

  /// Why a container in which no server was found must still be reported.
  std::optional<std::string> doubt() const {
    if (spec_.obstacle && spec_.has_accelerator) return spec_.obstacle->text;
    if (!may_be_server()) return std::nullopt;
    if (is_row(ImageRow::Kind::Other) && (spec_.has_accelerator || !spec_.entry)) {
      return say(
          "It runs {program}, which kvgauge does not size. To leave it out, annotate it with "
          "kvgauge/skip: \"true\".",
          row_->title);
    }
    if (!spec_.has_accelerator && shows_what_it_runs()) return std::nullopt;
    if (image_.empty()) return without_image();
    for (const Unknown& unknown : spec_.unknowns) {
      if (!contains(image_, fmt::format("${{{}}}", unknown.name))) continue;
      return say("Its image depends on {name}, which is not known. {why}", printable(unknown.name),
                 unknown.why);
    }
    return say(
        "It may run a model, but the file shows no command that kvgauge knows. Write the server's "
        "command in the file, or annotate it with kvgauge/skip: \"true\".");
  }

  void add_release(FoundServer& server) const {
    const std::string release = row_ == nullptr ? "" : row_->release_in(image_);
    if (!release.empty()) {
      server.annotations.push_back({"engine", release, word_of(spec_.image).place});
    } else if (official_ == nullptr || !is_known(spec_.image)) {
      server.remarks.push_back({spec_.place, say("The image does not say which release of the "
                                                 "engine it holds. Name that with --engine.")});
    }
  }

  void complete(FoundServer& server) const {
    server.name = spec_.name;
    server.resources = spec_.resources;
    append_copies(spec_.annotations, server.annotations);
    append_copies(spec_.remarks, server.remarks);
    if (spec_.obstacle && !server.obstacle) server.obstacle = spec_.obstacle;
    if (server.words.empty() || server.obstacle) return;
    if (server.resources.nodes == 1) server.resources.nodes = nodes_named_in(server.words);
    if (std::ranges::count(server.annotations, "engine", &Annotation::name) == 0)
      add_release(server);
    for (const FetchedModel& model : spec_.models) {
      // A model that is fetched by name belongs to the program that it is named after.
      const std::string owner = model.model.substr(0, model.model.find(':'));
      if (model.path.empty() &&
          program_of(launch::read_command(texts_of(server.words), context_.servers)) != owner) {
        continue;
      }
      const auto is_same = [&](const FetchedModel& other) {
        return other.model == model.model && other.path == model.path;
      };
      if (std::ranges::none_of(server.models, is_same)) server.models.push_back(model);
    }
  }

  ContainerSpec spec_;
  const LaunchFile& file_;
  const Context& context_;
  std::string image_;
  const launch::Image* official_ = nullptr;  ///< Also where it comes from a mirror.
  const ImageRow* row_ = nullptr;
};

}  // namespace

std::vector<PlacedText> ContainerSpec::command() const {
  std::vector<PlacedText> all = entry.value_or(std::vector<PlacedText>{});
  append_copies(arguments, all);
  return all;
}

void add_annotation(std::string_view key, const PlacedText& value, std::vector<Annotation>& all) {
  if (!key.starts_with(kAnnotationPrefix)) return;
  key.remove_prefix(kAnnotationPrefix.size());
  std::erase_if(all, [&](const Annotation& earlier) { return earlier.name == key; });
  all.push_back({std::string(key), plain_text(value), word_of(value).place});
}

bool take_skip(std::vector<Annotation>& annotations) {
  const auto skip = std::ranges::find(annotations, "skip", &Annotation::name);
  if (skip == annotations.end()) return false;
  const std::string value = lower(skip->value);
  if (!has_word("true false", value)) {
    refuse("{place}: kvgauge/skip must be \"true\" or \"false\"", where(skip->place));
  }
  annotations.erase(skip);
  return value == "true";
}

Found read_container(ContainerSpec container, const LaunchFile& file, const Context& context) {
  return ContainerReader(std::move(container), file, context).found();
}

}  // namespace kvgauge::deployment
