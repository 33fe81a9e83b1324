#include "check/changes.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <functional>
#include <iterator>
#include <map>
#include <ranges>
#include <set>
#include <string>
#include <utility>

#include "base/text.h"
#include "check/server.h"
#include "engines/flags.h"
#include "input/launch/surroundings.h"
#include "message/message.h"
#include "plan/card_list.h"
#include "plan/offload.h"
#include "plan/upgrade.h"
#include "question/options.h"

namespace kvgauge::checking {
namespace {

/// Each edit costs a sizing, so beyond these they are sized together.
constexpr std::size_t kMostEditsSized = 64;

/// One difference between two versions of a server, and how to make it.
struct VersionEdit {
  std::string sentence;
  std::function<void(Sized&)> make;  ///< Empty for the release, whose rules are gone through.
};

std::string edit_sentence(const std::string& before, const std::string& after) {
  if (before.empty()) return say("{text} is added.", after);
  if (after.empty()) return say("{text} is removed.", before);
  return say("{old} becomes {new}.", before, after);
}

const Engine* engine_of_version(const Sized& sized) {
  const std::vector<std::string>& words = sized.question.command;
  return words.empty() ? nullptr : &engine_running(command_from(words));
}

std::string name_of_occurrence(const Flags::Occurrence& found) {
  const bool is_modelled = found.flag != nullptr && found.flag->effect == Flag::Effect::Modelled;
  if (is_modelled) return split(found.flag->names, ' ').front();
  return found.name.empty() ? found.spelling : std::string(found.name);
}

using WordsByName = std::map<std::string, std::vector<std::string>>;

/// The words of each flag, under one name for all its spellings.
WordsByName flag_words(const Engine& engine, const Command& command) {
  WordsByName words;
  if (engine.typed_flags == nullptr) return words;
  const Flags flags = engine.typed_flags(command);
  for (const Flags::Occurrence& found : flags.occurrences()) {
    if (found.words == 0) continue;
    std::vector<std::string>& own = words[name_of_occurrence(found)];
    own.push_back(found.spelling);
    own.insert(own.end(), found.values.begin(), found.values.end());
  }
  return words;
}

WordsByName variable_words(const Command& command) {
  WordsByName words;
  for (const auto& [name, value] : command.environment) words[name] = {value};
  return words;
}

void replace_flag(const Engine& engine, const std::string& name,
                  const std::vector<std::string>& words, Command& command) {
  const Flags flags = engine.typed_flags(command);
  command = flags.command();
  for (const Flags::Occurrence& found : std::views::reverse(flags.occurrences())) {
    if (name_of_occurrence(found) != name) continue;
    const auto first = command.words.begin() + static_cast<Count>(found.first_word);
    command.words.erase(first, first + static_cast<Count>(found.words));
  }
  command.words.insert(command.words.end(), words.begin(), words.end());
}

void replace_variable(const std::string& name, const std::vector<std::string>& value,
                      Command& command) {
  std::erase_if(command.environment, [&](const auto& held) { return held.first == name; });
  if (!value.empty()) set_variable(command, name, value.front());
}

std::string image_of(const Command& command) {
  const launch::Container* container = launch::container_of(command);
  return container != nullptr ? container->image : "";
}

/// A container is given its cards by options of its own.
void take_cards(const Sized& from, Sized& sized) {
  sized.subject.hardware.cards = from.subject.hardware.cards;
  if (sized.question.command.empty() || from.question.command.empty()) return;
  const Command theirs = command_from(from.question.command);
  Command command = command_from(sized.question.command);
  launch::Surroundings around = launch::surroundings_of(command);
  launch::Container* own = launch::container_in(around);
  const launch::Container* other = launch::container_of(theirs);
  if (own == nullptr || other == nullptr) return;
  for (const char* option : {"--gpus", "--device"}) {
    own->remove(option);
    for (const std::string& value : other->values_of(option))
      own->options.push_back({option, value});
  }
  sized.question.command =
      words_of(launch::with_surroundings(std::move(command), std::move(around)));
}

std::string given_cards(const Sized& sized) {
  if (sized.question.command.empty()) return {};
  const Command command = command_from(sized.question.command);
  const launch::Container* container = launch::container_of(command);
  return container != nullptr ? join(container->values_of("--gpus --device"), " ") : "";
}

std::string model_words(const Sized& sized) {
  const std::string& weights = sized.question.model.weights;
  const std::string& argument = sized.subject.model_argument;
  const std::string& name = argument.empty() ? sized.subject.model->name : argument;
  return weights.empty() ? name : fmt::format("{} ({})", name, weights);
}

std::string cards_words(const Hardware& hardware) {
  return hardware.cards.empty() ? say("none") : list_of(hardware.cards);
}

std::string ram_words(const Hardware& hardware) {
  return hardware.ram ? readable(*hardware.ram) : say("none");
}

std::vector<Bytes> held_by_others(const Hardware& hardware) {
  std::vector<Bytes> held;
  for (const Card& card : hardware.cards) {
    if (card.in_use > Bytes{}) held.push_back(card.in_use);
  }
  return held;
}

/// What the annotations and the options ask, apart from the model, the engine and the hardware.
std::string asked_words(Question question) {
  question.model = {};
  question.command.clear();
  question.engine = question.gpu = question.cards = "";
  question.ram = std::nullopt;
  const std::vector<std::string> words = asking::arguments_of(question);
  return words.empty() ? say("none") : join(words, " ");
}

/// Lists the differences in the order in which they are made. Flags are removed before the release
/// changes and added after it, since only one of the two releases may take them.
class VersionEdits {
 public:
  VersionEdits(const Sized& before, const Sized& after) : before_(before), after_(after) {}

  std::vector<VersionEdit> list(bool release_changes) && {
    const Engine* engine = engine_of_version(after_);
    const bool comparable = engine != nullptr && engine == engine_of_version(before_);
    if (comparable) add_command_edits(*engine, true);
    if (release_changes) edits_.push_back({});
    add_model_and_hardware();
    if (comparable) add_command_edits(*engine, false);
    add_load();
    return std::move(edits_);
  }

 private:
  void add_command_edits(const Engine& engine, bool removals) {
    const Command before = command_from(before_.question.command);
    const Command after = command_from(after_.question.command);
    const auto each_difference = [&](WordsByName was, WordsByName is, const auto& visit) {
      for (const auto& entry : was) is[entry.first];
      for (const auto& [name, words] : is) {
        if (was[name] != words && words.empty() == removals) visit(name, was[name], words);
      }
    };
    using Words = std::vector<std::string>;
    each_difference(flag_words(engine, before), flag_words(engine, after),
                    [&](const std::string& name, const Words& was, const Words& is) {
                      // The model has an edit of its own.
                      if (!was.empty() && was.back() == before_.subject.model_argument &&
                          !is.empty() && is.back() == after_.subject.model_argument)
                        return;
                      add_command_edit(edit_sentence(join(was, " "), join(is, " ")),
                                       std::bind_front(replace_flag, std::cref(engine), name, is));
                    });
    each_difference(variable_words(before), variable_words(after),
                    [&](const std::string& name, const Words& was, const Words& is) {
                      const auto shown = [&](const Words& value) {
                        return value.empty() ? "" : fmt::format("{}={}", name, value.front());
                      };
                      add_command_edit(edit_sentence(shown(was), shown(is)),
                                       std::bind_front(replace_variable, name, is));
                    });
  }

  void add_command_edit(std::string sentence, const std::function<void(Command&)>& edit) {
    edits_.push_back({std::move(sentence), [edit](Sized& sized) {
                        Command command = command_from(sized.question.command);
                        edit(command);
                        sized.question.command = words_of(command);
                      }});
  }

  void add_model_and_hardware() {
    const Sized* after = &after_;
    if (model_words(before_) != model_words(after_)) {
      edits_.push_back(
          {say("The model {old} becomes {new}.", model_words(before_), model_words(after_)),
           [after](Sized& sized) {
             sized.subject.model = after->subject.model;
             sized.subject.model_argument = after->subject.model_argument;
             sized.question.model = after->question.model;
           }});
    }
    const Hardware& was = before_.subject.hardware;
    const Hardware& is = after_.subject.hardware;
    std::string sentence;
    if (cards_words(was) != cards_words(is)) {
      sentence = say("The cards {old} become {new}.", cards_words(was), cards_words(is));
    } else if (given_cards(before_) != given_cards(after_)) {
      sentence = say("Its container is given other cards of the machine.");
    } else if (held_by_others(was) != held_by_others(is)) {
      sentence = say("The other servers on its cards now use a different amount of memory.");
    }
    if (!sentence.empty()) {
      edits_.push_back({sentence, [after](Sized& sized) { take_cards(*after, sized); }});
    }
    if (ram_words(was) != ram_words(is)) {
      edits_.push_back(
          {say("The host's memory for it goes from {old} to {new}.", ram_words(was), ram_words(is)),
           [after](Sized& sized) { sized.subject.hardware.ram = after->subject.hardware.ram; }});
    }
  }

  void add_load() {
    const std::string was = asked_words(before_.question);
    const std::string is = asked_words(after_.question);
    if (was == is) return;
    edits_.push_back(
        {say("The load goes from {old} to {new}.", was, is), [after = &after_](Sized& sized) {
           Question loaded = after->question;
           loaded.engine = sized.question.engine;
           loaded.command = sized.question.command;
           sized.question = std::move(loaded);
         }});
  }

  const Sized& before_;
  const Sized& after_;
  std::vector<VersionEdit> edits_;
};

std::optional<Answer> answer_if_sized(const Sized& sized) {
  try {
    return answer_allowing_offload(scenario_of(sized.subject, sized.question));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// Makes the edits one at a time, and keeps those that change a figure. An edit with which the
/// engine refuses the command is sized together with the next.
class EditWalk {
 public:
  EditWalk(Sized start, Answer answer) : now_(std::move(start)), last_(std::move(answer)) {
    now_.question.engine = pinned(last_.engine);
  }

  std::vector<UpgradeStep> to(const Sized& end, const Answer& answer,
                              const std::vector<VersionEdit>& edits) && {
    Companions& read = now_.subject.companions;
    read.drafts.insert(end.subject.companions.drafts.begin(), end.subject.companions.drafts.end());
    read.weights.insert(end.subject.companions.weights.begin(),
                        end.subject.companions.weights.end());
    read.texts.insert(end.subject.companions.texts.begin(), end.subject.companions.texts.end());
    for (std::size_t i = 0; i < edits.size(); ++i) {
      if (edits[i].make) {
        pending_.push_back(edits[i].sentence);
        if (i < kMostEditsSized) make(edits[i]);
      } else {
        change_release(answer.engine);
      }
    }
    arrive(answer);
    return std::move(steps_);
  }

 private:
  static std::string pinned(const EngineSummary& engine) {
    return engine.release.empty() ? engine.name : fmt::format("{}@{}", engine.name, engine.release);
  }

  void make(const VersionEdit& edit) {
    try {
      edit.make(now_);
    } catch (const InputError&) {
      return;
    }
    if (std::optional<Answer> answer = answer_if_sized(now_)) arrive(*std::move(answer));
  }

  void change_release(const EngineSummary& engine) {
    now_.question.engine = pinned(engine);
    std::optional<Answer> answer = answer_if_sized(now_);
    if (answer && pending_.empty()) {
      std::ranges::move(release_steps(now_.subject, now_.question, last_, *answer),
                        std::back_inserter(steps_));
      last_ = *std::move(answer);
      return;
    }
    pending_.push_back(
        say("The release {old} becomes {new}.", last_.engine.release, engine.release));
    if (answer) arrive(*std::move(answer));
  }

  void arrive(Answer answer) {
    UpgradeStep step{
        .kind = pending_.empty() ? UpgradeStep::Kind::Unexplained : UpgradeStep::Kind::Edit,
        .cause = pending_.empty() ? say("The listed edits do not explain this change.")
                                  : join(pending_, " "),
        .before = key_figures(last_),
        .after = key_figures(answer)};
    if (!same_figures(step.before, step.after)) steps_.push_back(std::move(step));
    last_ = std::move(answer);
    pending_.clear();
  }

  Sized now_;
  Answer last_;
  std::vector<std::string> pending_;
  std::vector<UpgradeStep> steps_;
};

ServerVersion version_of(const CheckedServer& server) {
  ServerVersion version{.figures = {.verdict = server.verdict}};
  if (!server.answer) return version;
  return {server.answer->engine, key_figures(*server.answer)};
}

/// A file's limits and targets can overrule the verdict of `size`, at either end of the steps.
void add_overruling(const KeyFigures& first, const KeyFigures& last, ServerChange& change) {
  const KeyFigures& before = change.before->figures;
  const KeyFigures& after = change.after->figures;
  if (same_verdict(before.verdict, after.verdict)) return;
  const auto cause = [](const Verdict& verdict) {
    return verdict.reason.empty() ? say("a limit or a target is close") : verdict.reason;
  };
  if (!same_verdict(before.verdict, first.verdict)) {
    change.steps.insert(
        change.steps.begin(),
        {UpgradeStep::Kind::Edit, "",
         say("The deciding limit was: {reason}.", cause(before.verdict)), before, first});
  }
  if (!same_verdict(last.verdict, after.verdict)) {
    change.steps.push_back({UpgradeStep::Kind::Edit, "",
                            say("The deciding limit is now: {reason}.", cause(after.verdict)), last,
                            after});
  }
}

void trace_change(const Sized& before, const Sized& after, ServerChange& change) {
  const std::optional<Answer> first = answer_if_sized(before);
  const std::optional<Answer> last = answer_if_sized(after);
  const bool sized = first && last;
  const bool same_engine = sized && first->engine.name == last->engine.name;
  const bool release_changes = same_engine && first->engine.release != last->engine.release;
  std::vector<VersionEdit> edits = VersionEdits(before, after).list(release_changes);

  const auto image = [](const Sized& version) {
    const std::vector<std::string>& words = version.question.command;
    return words.empty() ? "" : image_of(command_from(words));
  };
  if (const std::string was = image(before), is = image(after); was != is) {
    change.edits.push_back(say("The image {old} becomes {new}.", was.empty() ? say("none") : was,
                               is.empty() ? say("none") : is));
  }
  if (release_changes) {
    change.edits.push_back(
        say("The release {old} becomes {new}.", first->engine.release, last->engine.release));
  } else if (sized && !same_engine) {
    change.edits.push_back(
        say("The engine {old} becomes {new}.", first->engine.title, last->engine.title));
  }
  for (const VersionEdit& edit : edits) {
    if (edit.make) change.edits.push_back(edit.sentence);
  }
  if (!same_engine) return;
  change.steps = EditWalk(before, *first).to(after, *last, edits);
  add_overruling(key_figures(*first), key_figures(*last), change);
}

ServerChange change_of(const CheckedServer& before, const CheckedServer& after) {
  ServerChange change{after.name, after.place};
  change.before = version_of(before);
  change.after = version_of(after);
  if (before.sized && after.sized) trace_change(*before.sized, *after.sized, change);
  return change;
}

/// For each server of `after`, its earlier version or null. Servers of one name are told apart by
/// their files' names, and then by their order.
std::vector<const CheckedServer*> earlier_versions(const Check& before, const Check& after) {
  std::vector<const CheckedServer*> matches(after.servers.size());
  std::set<const CheckedServer*> taken;
  for (const bool by_file : {true, false}) {
    const auto key_of = [&](const CheckedServer& server) {
      return std::pair(server.name,
                       by_file ? std::filesystem::path(server.place.file).filename().string() : "");
    };
    std::map<std::pair<std::string, std::string>, std::deque<const CheckedServer*>> free;
    for (const CheckedServer& server : before.servers) {
      if (!taken.contains(&server)) free[key_of(server)].push_back(&server);
    }
    for (std::size_t i = 0; i < matches.size(); ++i) {
      std::deque<const CheckedServer*>& alike = free[key_of(after.servers[i])];
      if (matches[i] != nullptr || alike.empty()) continue;
      taken.insert(matches[i] = alike.front());
      alike.pop_front();
    }
  }
  if (before.servers.size() == 1 && after.servers.size() == 1) matches[0] = before.servers.data();
  return matches;
}

}  // namespace

std::vector<ServerChange> changes_between(const Check& before, const Check& after) {
  const std::vector<const CheckedServer*> matches = earlier_versions(before, after);
  std::vector<ServerChange> changes;
  for (std::size_t i = 0; i < matches.size(); ++i) {
    const CheckedServer& server = after.servers[i];
    changes.push_back(matches[i] != nullptr
                          ? change_of(*matches[i], server)
                          : ServerChange{server.name, server.place, {}, version_of(server)});
  }
  const std::set<const CheckedServer*> kept(matches.begin(), matches.end());
  for (const CheckedServer& server : before.servers) {
    if (!kept.contains(&server)) changes.push_back({server.name, server.place, version_of(server)});
  }
  return changes;
}

}  // namespace kvgauge::checking
