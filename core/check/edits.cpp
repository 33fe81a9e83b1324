#include "check/edits.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.h"
#include "engines/command.h"
#include "input/launch/words.h"
#include "message/message.h"
#include "model/arithmetic.h"
#include "model/card_name.h"

namespace kvgauge::checking {
namespace {

using deployment::FoundServer;
using deployment::Word;

/// A flag with its values, a variable, or an argument that has no name.
struct Setting {
  std::string key;  ///< "--max-model-len", "OLLAMA_NUM_PARALLEL", or empty.
  launch::Words values;
  std::string text;  ///< As a shell takes it.
};

bool is_flag_word(const std::string& word) {
  return word.size() > 1 && word.starts_with('-') && !to_real(word);
}

/// The name in `--max_model_len=8`, as in `--max-model-len`, or that in `NAME=8`.
std::string key_in(const std::string& word) {
  std::string key = word.substr(0, word.find('='));
  if (is_flag_word(key)) std::ranges::replace(key, '_', '-');
  return key;
}

std::vector<Setting> settings_in(const std::vector<std::string>& words) {
  const Command command = command_from(words);
  std::vector<Setting> settings;
  settings.reserve(command.environment.size());
  for (const auto& variable : command.environment) {
    settings.push_back({variable.first, {variable.second}, shell_text({{variable}, {}})});
  }
  bool takes_value = false;
  for (const std::string& word : command.words) {
    const std::string quoted = shell_text({{}, {word}});
    if (is_flag_word(word)) {
      settings.push_back({key_in(word), {}, quoted});
      if (contains(word, "=")) settings.back().values = {word.substr(word.find('=') + 1)};
    } else if (takes_value) {
      settings.back().values.push_back(word);
      settings.back().text += " " + quoted;
    } else {
      settings.push_back({"", {word}, quoted});
    }
    takes_value = is_flag_word(word) && !contains(word, "=");
  }
  return settings;
}

/// In a list of arguments `--flag=8` is one item, so what replaces it must be one word too.
std::string spelled_like(const Setting& old, const Setting& setting) {
  const std::size_t end = old.text.find_first_of("= ");
  if (!is_flag_word(old.text) || end == std::string::npos || old.text[end] != '=' ||
      setting.values.size() != 1) {
    return setting.text;
  }
  return shell_text({{}, {old.text.substr(0, end + 1) + setting.values.front()}});
}

/// The last of them counts, as it does for an engine.
std::optional<Place> place_of_key(const std::string& key, const FoundServer& found) {
  const std::vector<Word>& words = found.words;
  for (std::size_t i = words.size(); i-- > 0;) {
    if (key_in(words[i].text) != key) continue;
    const bool value_follows =
        !contains(words[i].text, "=") && i + 1 < words.size() && !is_flag_word(words[i + 1].text);
    return words[value_follows ? i + 1 : i].place;
  }
  return std::nullopt;
}

Place place_of_setting(const Setting& setting, const FoundServer& found) {
  if (!setting.key.empty()) return place_of_key(setting.key, found).value_or(found.place);
  const auto word = std::ranges::find_if(found.words, [&](const Word& one) {
    return !one.text.empty() && setting.values.front().ends_with(one.text);
  });
  return word == found.words.end() ? found.place : word->place;
}

/// None where the file does not say what would change.
std::vector<Edit> card_edits(const Fix& fix, const Answer& answer, const FoundServer& found,
                             const Site& site) {
  const deployment::Resources& asked = found.resources;
  const Count before = std::ssize(answer.devices);
  const CountedName after = counted_name(fix.question.gpu);
  const Count count = to_integer(after.count.value_or("1")).value_or(1);
  std::vector<Edit> edits;
  if (count != before) {
    if (asked.cards != before || asked.cards_place == Place{}) return edits;
    edits.push_back({asked.cards_place, counted(before, "card"), counted(count, "card")});
  }
  if (site.place != Place{} && (count == before || count > site.most_cards.value_or(count))) {
    edits.push_back({site.place, site.written, say("a machine with {cards}", fix.question.gpu)});
  }
  return edits;
}

}  // namespace

std::vector<Edit> edits_between(const std::vector<std::string>& before,
                                const std::vector<std::string>& after, const FoundServer& found) {
  std::vector<Setting> gone = settings_in(before);
  std::vector<Setting> added;
  for (Setting& setting : settings_in(after)) {
    const auto same = std::ranges::find_if(gone, [&](const Setting& old) {
      return old.key == setting.key && old.values == setting.values;
    });
    if (same == gone.end()) {
      added.push_back(std::move(setting));
    } else {
      gone.erase(same);
    }
  }
  std::vector<Edit> edits;
  for (const Setting& setting : added) {
    const auto old = std::ranges::find(gone, setting.key, &Setting::key);
    if (old == gone.end()) {
      edits.push_back({found.place, "", setting.text});
      continue;
    }
    edits.push_back({place_of_setting(*old, found), old->text, spelled_like(*old, setting)});
    gone.erase(old);
  }
  for (const Setting& old : gone) edits.push_back({place_of_setting(old, found), old.text, ""});
  std::ranges::stable_sort(edits, {}, [](const Edit& edit) { return edit.place.line; });
  return edits;
}

FileFix file_fix_of(const Fix& fix, const Answer& answer, const FoundServer& found,
                    const Site& site) {
  FileFix made{fix, {}, true};
  if (!found.words.empty() && !fix.command.empty()) {
    made.edits = edits_between(answer.command, fix.command, found);
  }
  if (fix.cost == Fix::Cost::Hardware) {
    const std::vector<Edit> edits = card_edits(fix, answer, found, site);
    made.edits.insert(made.edits.begin(), edits.begin(), edits.end());
    made.edits_suffice = !edits.empty();
  }
  const bool other_load = fix.cost == Fix::Cost::Capacity && !answer.load.is_capacity;
  if (made.edits.empty() || other_load || fix.question.settings != answer.question.settings) {
    made.edits_suffice = false;
  }
  return made;
}

Place place_named_in(const std::string& text, const FoundServer& found) {
  for (const std::string& word : split(text, ' ')) {
    if (!is_flag_word(word) && !launch::is_assignment(word)) continue;
    const std::string key = key_in(word.substr(0, word.find_first_of(",;:")));
    if (const std::optional<Place> place = place_of_key(key, found)) return *place;
  }
  return found.place;
}

}  // namespace kvgauge::checking
