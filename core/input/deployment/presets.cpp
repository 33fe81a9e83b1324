#include "input/deployment/presets.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "input/deployment/comments.h"
#include "input/launch/container.h"
#include "input/launch/router.h"
#include "message/message.h"

namespace kvgauge::deployment {
namespace {

constexpr std::size_t kLargestPresets = std::size_t{1} << 20;
constexpr std::size_t kMostPresetKeys = 256;
constexpr std::string_view kSectionForAll = "*";
constexpr std::string_view kSectionBeforeAny = "default";

struct PresetSection {
  std::string name;
  Place place;
  /// By key, in which order the router takes them. The values are plain text.
  std::map<std::string, Word> entries;
};

/// A section that comes again starts anew, and `;` or `#` starts a comment anywhere.
std::vector<PresetSection> preset_sections(const std::string& text, Place place) {
  static const RE2 kHeader(R"(\[[ \t]*([^\]]+)\][ \t]*(?:[;#].*)?)", RE2::Latin1);
  static const RE2 kEntry(R"(([A-Za-z_][\w.-]*)[ \t]*=([^;#]*)(?:[;#].*)?)", RE2::Latin1);
  static const RE2 kNothing(R"([ \t]*(?:[;#].*)?)", RE2::Latin1);
  if (text.size() > kLargestPresets) {
    refuse("{place}: exceeds the limit of {most} bytes for presets", where(place),
           grouped(kLargestPresets));
  }
  std::vector<PresetSection> sections = {{std::string(kSectionBeforeAny), place}};
  --place.line;
  for (const std::string& line : split(text, '\n')) {
    ++place.line;
    std::string name;
    std::string value;
    if (RE2::FullMatch(line, kHeader, &name)) {
      std::erase_if(sections, [&](const PresetSection& one) { return one.name == name; });
      sections.push_back({name, place});
    } else if (RE2::FullMatch(line, kEntry, &name, &value) && !contains(value, "\u00a0")) {
      sections.back().entries[name] = {std::string(trim(value)), place};
    } else if (!RE2::FullMatch(line, kNothing)) {
      refuse(
          "{place}: the server takes only [name] or key = value here, at the start of the line and "
          "with plain spaces",
          where(place));
    }
    if (sections.size() > kMostServersInFile || sections.back().entries.size() > kMostPresetKeys) {
      refuse("{place}: a presets file can have at most {sections} sections of {keys} keys each",
             where(place), grouped(kMostServersInFile), kMostPresetKeys);
    }
  }
  return sections;
}

/// One router, whose words each of its models starts from.
class RouterOpener {
 public:
  RouterOpener(FoundServer router, const launch::Router& rules, launch::Router::Routing routing)
      : router_(std::move(router)), rules_(rules), routing_(std::move(routing)) {}

  Found models_in(const std::string& text, const Place& start) const {
    const std::vector<PresetSection> sections = preset_sections(text, start);
    const auto for_all = std::ranges::find(sections, kSectionForAll, &PresetSection::name);
    Found found;
    std::size_t words = 0;
    for (const PresetSection& section : sections) {
      if (section.name == kSectionForAll) continue;
      std::optional<FoundServer> model =
          model_of(section, for_all == sections.end() ? nullptr : &*for_all);
      if (!model) continue;
      for (const Word& word : model->words) words += word.text.size() + sizeof(Word);
      if (words > kLargestExpansion) {
        refuse("{place}: variables and other files add more than the limit of {most} bytes",
               where(section.place), grouped(kLargestExpansion));
      }
      found.servers.push_back(std::move(*model));
    }
    if (found.servers.size() > 1 && routing_.at_most != 1) {
      Together& together = found.together.emplace_back(Together{.place = router_.place});
      for (std::size_t i = 0; i < found.servers.size(); ++i) together.servers.push_back(i);
      if (routing_.at_most < found.servers.size()) together.at_most = routing_.at_most;
    }
    return found;
  }

 private:
  std::optional<FoundServer> model_of(const PresetSection& section,
                                      const PresetSection* for_all) const {
    FoundServer server = router_;
    server.name = section.name;
    // A relative path starts from the router's folder, which the place of a server stands for.
    const auto folder_of = [](const Place& place) {
      return place.file.substr(0, place.file.rfind('/') + 1);
    };
    if (folder_of(section.place) == folder_of(router_.place)) server.place = section.place;

    std::vector<std::pair<launch::Router::Option, Place>> options;
    for (const PresetSection* one : {for_all, &section}) {
      if (one == nullptr) continue;
      for (const auto& [key, value] : one->entries) {
        std::optional<launch::Router::Option> option = rules_.option_for(key, value.text);
        if (!option) {
          server.remarks.push_back(
              {value.place, say("As far as kvgauge knows, {key} does not affect memory.", key)});
          continue;
        }
        std::erase_if(options,
                      [&](const auto& earlier) { return earlier.first.name == option->name; });
        if (std::ranges::count(routing_.options, option->name) == 0)
          options.emplace_back(std::move(*option), value.place);
      }
    }
    if (std::ranges::none_of(options, [](const auto& one) { return one.first.names_model; })) {
      if (section.name == kSectionBeforeAny) return std::nullopt;
      const launch::Words named = rules_.model_for(section.name, routing_.folder);
      if (named.empty()) server.obstacle = {section.place, say("The section names no model.")};
      options.emplace(options.begin(), launch::Router::Option{.words = named}, section.place);
    }
    for (const auto& [option, place] : options) {
      for (const std::string& word : option.words)
        server.words.push_back({launch::literal(word), place});
    }
    return server;
  }

  FoundServer router_;
  const launch::Router& rules_;
  launch::Router::Routing routing_;
};

/// The server without the words that make it a router.
FoundServer without_routing(FoundServer server, const Command& command,
                            const launch::Router::Routing& routing) {
  std::vector<Word> kept;
  for (std::size_t i = 0; i < server.words.size(); ++i) {
    // The engine's words are the last.
    const std::size_t from_end = server.words.size() - i;
    const std::string& text = server.words[i].text;
    if (from_end <= command.words.size() &&
        std::ranges::count(routing.own_words, command.words.size() - from_end) > 0)
      continue;
    if (launch::is_assignment(text) &&
        std::ranges::count(routing.own_variables, launch::assignment_in(text).first) > 0) {
      if (!kept.empty() && (kept.back().text == "-e" || kept.back().text == "--env"))
        kept.pop_back();
      continue;
    }
    kept.push_back(std::move(server.words[i]));
  }
  server.words = std::move(kept);
  return server;
}

std::optional<SeenFile> presets_of(FoundServer& server, const Command& command,
                                   const std::string& path, const LaunchFile& file,
                                   const Context& context) {
  const auto seen = std::ranges::find(server.files, path, &SeenFile::path);
  if (seen != server.files.end()) return *seen;
  const LaunchFile from{server.place.file.empty() ? file.name : server.place.file};
  const std::string outside = launch::path_outside(command, path);
  std::optional<LaunchFile> read = context.beside(from, outside);
  if (!read) {
    read = context.beside(from, launch::program_name(outside));
    if (!read) return std::nullopt;
    server.remarks.push_back(
        {server.place,
         say("{file} is assumed to be the file that this line refers to.", printable(read->name))});
  }
  return SeenFile{path, std::move(read->text), {read->name, 1}};
}

/// Nothing for a server that is no router with presets.
std::optional<Found> models_of_router(FoundServer server, const LaunchFile& file,
                                      const Context& context) {
  const bool may_route = std::ranges::any_of(
      server.words, [](const Word& word) { return contains(lower(word.text), "preset"); });
  if (!may_route || server.obstacle) return std::nullopt;
  Command command;
  const launch::Router* rules = nullptr;
  std::optional<launch::Router::Routing> routing;
  try {
    command = launch::read_command(texts_of(server.words), context.servers);
    for (const launch::Server& engine : context.servers) {
      if (engine.router == nullptr || !engine.recognises(command)) continue;
      rules = engine.router;
      routing = rules->routing_of(command);
    }
  } catch (const InputError&) {
    return std::nullopt;  // Whoever sizes the server meets it again.
  }
  if (!routing || routing->presets.empty()) return std::nullopt;

  const std::optional<SeenFile> presets =
      presets_of(server, command, routing->presets, file, context);
  Found found;
  if (presets) {
    found = RouterOpener(without_routing(server, command, *routing), *rules, *routing)
                .models_in(presets->text, presets->place);
    if (presets->place.line == 1) add_comments({presets->place.file, presets->text}, found);
    if (routing->folder.empty()) return found;
  }
  server.obstacle = {
      server.place, presets ? say("It also serves each model of a folder, which is not listed. "
                                  "Name each model in the presets instead.")
                            : say("Its file of presets is not in the input, or beside this file.")};
  found.servers.push_back(std::move(server));
  return found;
}

}  // namespace

bool is_presets(const LaunchFile& file) {
  static const RE2 kSetting(
      R"((?m)^(?:(?:m|model)\s*=[^\n]*\.gguf|(?:hf|hf-repo|ctx-size|n-gpu-layers|ngl|LLAMA_ARG_\w+)\s*=))",
      RE2::Latin1);
  static const RE2 kStart(
      R"(\A(?:[ \t]*(?:[#;][^\n]*)?\n|[\w.-]+ *=[^\n]*\n)*\[[^\]\n]+\][ \t]*[\n;#])", RE2::Latin1);
  const bool may_be = file.name.empty() || file.name == "-" || lower(file.name).ends_with(".ini");
  return may_be && RE2::PartialMatch(file.text, kStart) &&
         (RE2::PartialMatch(file.text, kSetting) || contains(file.text, "[*]"));
}

Found read_presets(const LaunchFile& file, const Context& context) {
  const auto engine = std::ranges::find_if(
      context.servers, [](const launch::Server& one) { return one.router != nullptr; });
  if (engine == context.servers.end()) return {};
  const launch::Router& rules = *engine->router;
  FoundServer router{.place = {file.name, 1}};
  router.words = {{std::string(rules.program), router.place}};
  Found found = RouterOpener(std::move(router), rules, {.at_most = rules.usually_at_most})
                    .models_in(file.text, {file.name, 1});
  add_comments(file, found);
  if (!found.together.empty()) {
    found.remarks.push_back(
        {{file.name},
         say("The server is assumed to keep up to {count} loaded, its default. To use the real "
             "limit, check the file that starts it.",
             counted(static_cast<std::int64_t>(rules.usually_at_most), "model"))});
  }
  return found;
}

Found with_routers_opened(Found found, const LaunchFile& file, const Context& context) {
  Found opened{.remarks = std::move(found.remarks)};
  // For each of the servers that were found: what takes its place, and how many of those run at
  // once.
  std::vector<Together> replacing;
  for (FoundServer& server : found.servers) {
    Together& own = replacing.emplace_back();
    std::optional<Found> models = models_of_router(server, file, context);
    if (!models) models = Found{.servers = {std::move(server)}};
    for (std::size_t i = 0; i < models->servers.size(); ++i)
      own.servers.push_back(opened.servers.size() + i);
    own.at_most = models->together.empty()
                      ? std::min<std::size_t>(own.servers.size(), 1)
                      : models->together[0].at_most.value_or(own.servers.size());
    add_found(std::move(*models), opened);
  }
  for (const Together& together : found.together) {
    // With one model at a time, each is judged beside the other servers.
    std::vector<Together> groups = {{.at_most = 0, .place = together.place}};
    for (const std::size_t index : together.servers) {
      const Together& own = replacing[index];
      const bool takes_turns =
          own.at_most == 1 && groups.size() * own.servers.size() <= kMostPresetKeys;
      std::vector<Together> longer;
      for (const Together& group : groups) {
        for (std::size_t turn = 0; turn < (takes_turns ? own.servers.size() : 1); ++turn) {
          Together& next = longer.emplace_back(group);
          const std::span<const std::size_t> added =
              takes_turns ? std::span(own.servers).subspan(turn, 1) : std::span(own.servers);
          next.servers.insert(next.servers.end(), added.begin(), added.end());
          next.at_most = *next.at_most + *own.at_most;
        }
      }
      groups = std::move(longer);
    }
    for (Together& group : groups) {
      if (together.at_most || group.at_most >= group.servers.size())
        group.at_most = together.at_most;
      opened.together.push_back(std::move(group));
    }
  }
  return opened;
}

}  // namespace kvgauge::deployment
