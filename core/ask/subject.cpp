#include "ask/subject.h"

#include <algorithm>
#include <filesystem>

#include "ask/measured.h"
#include "base/text.h"
#include "engines/checkpoint.h"
#include "input/catalog.h"
#include "input/files/content.h"
#include "input/launch/container.h"
#include "input/launch/expansion.h"
#include "message/message.h"
#include "plan/card_list.h"
#include "plan/chosen_model.h"
#include "secrets/safe_command.h"

namespace kvgauge {
namespace {

/// A Modelfile may carry a whole licence.
constexpr Bytes kLargestText = 4 * kMiB;

/// The name by which kvgauge finds what the command names: a path may lie in a container's mount,
/// or start from another folder.
std::string name_here(const Command& command, const std::string& name, const Sources& sources) {
  std::string path = launch::path_outside(command, name);
  if (path.starts_with("~/")) path.replace(0, 1, sources.home());
  if (path != name && sources.has_path(path)) return path;
  if (launch::is_unexpanded(command, name)) launch::refuse_unexpanded(say("after --"), name);
  return name;
}

/// Reads one input unless it has been read, and says whether it was new.
bool read_companion(const Command& command, const Input& input, const ModelChoice& choice,
                    const Sources& sources, Companions& read) {
  const std::string& name = input.argument;
  const auto here = [&] { return name_here(command, name, sources); };
  if (input.part_of_model && names_model(choice) &&
      (launch::is_unexpanded(command, name) || !sources.has_path(here()))) {
    return false;
  }
  if (input.kind == Input::Kind::Draft && !read.drafts.contains(name)) {
    read.drafts[name] = std::make_shared<const Model>(
        sources.model(here(), {choice.assume_plain, input.prefer_gguf, input.overrides}));
  } else if (input.kind == Input::Kind::Weights && !read.weights.contains(name)) {
    read.weights[name] = std::make_shared<const Weights>(sources.weights(here()));
  } else if (input.kind == Input::Kind::Text && !read.texts.contains(name)) {
    read.texts[name] = read_utf8(sources.open_file(here()), kLargestText);
  } else {
    return false;
  }
  return true;
}

/// Reads what the command names besides its model, and returns how it names that.
Input read_companions(const Question& question, const Sources& sources, Companions& read) {
  if (question.command.empty()) return {};
  const Command command = command_from(question.command);
  const Engine& engine = engine_running(command);
  for (;;) {
    const std::vector<Input> inputs = engine.inputs(command, read);
    const auto is_new = [&](const Input& input) {
      return read_companion(command, input, question.model, sources, read);
    };
    if (std::ranges::any_of(inputs, is_new)) continue;
    const auto model = std::ranges::find(inputs, Input::Kind::Model, &Input::kind);
    return model == inputs.end() ? Input{} : *model;
  }
}

/// `ollama run NAME` means Ollama's own model, unless NAME is a file or exactly a built-in name.
std::string model_meant(const std::string& argument, const Sources& sources) {
  constexpr std::string_view kPrefix = "ollama:";
  if (!argument.starts_with(kPrefix)) return argument;
  const std::string bare = argument.substr(kPrefix.size());
  const std::optional<BuiltIn> built_in = find_built_in(bare);
  return sources.has_file(bare) || (built_in && built_in->name == bare) ? bare : argument;
}

Model read_chosen_model(const Question& question, Input named, const Sources& sources) {
  const ModelChoice& choice = question.model;
  if (gives_dimensions(choice)) {
    if (!names_model(choice)) return model_from_dimensions(choice);
    refuse(
        "--layers, the head sizes and --window describe a model in place of MODEL; give them or "
        "{argument}, not both",
        named.argument);
  }
  if (is_placeholder(named.argument)) {
    refuse("{argument} is a placeholder; put the path or the hub id of those files in its place",
           printable(named.argument));
  }
  if (named.argument.empty()) {
    refuse(
        "no model is given; name a config, a folder, a GGUF, a hub id or a built-in model (kvgauge "
        "models lists them), or give --layers, --kv-heads and --head-dim");
  }
  if (!names_model(choice)) {
    named.argument = name_here(command_from(question.command), named.argument, sources);
  }
  const ReadOptions options{choice.assume_plain, named.prefer_gguf, named.overrides};
  return choice.contents
             ? read_contents({named.argument, choice.contents}, options, choice.bytes_after_headers)
             : sources.model(named.argument, options);
}

}  // namespace

bool names_model(const ModelChoice& choice) { return !choice.name.empty() || choice.contents; }

std::string model_argument_of(const Question& question, const Sources& sources) {
  if (names_model(question.model)) return question.model.name;
  Companions unused;
  const std::string name = secrets::with_safe_errors(
      question.command, [&] { return read_companions(question, sources, unused).argument; });
  return name_here(command_from(question.command), model_meant(name, sources), sources);
}

Subject read_hardware(const Question& question, const Sources& sources, bool all_cards) {
  Subject subject;
  subject.this_month = sources.this_month();
  if (all_cards || !question.gpu.empty()) {
    subject.known_cards = sources.cards(question.cards);
  }
  if (lower(question.gpu) == "auto") {
    subject.hardware = sources.machine(subject.known_cards);
    if (subject.hardware.cards.empty()) {
      refuse(
          "--gpu auto found no NVIDIA, AMD or Intel card on this machine; name the card, as in "
          "--gpu rtx4090 or --gpu 24GiB, or give --ram alone to run on the CPU");
    }
  } else if (!question.gpu.empty()) {
    subject.hardware.cards = cards_from(question.gpu, subject.known_cards.enough_for(question.gpu));
  }
  if (question.ram) subject.hardware.ram = question.ram;
  return subject;
}

Subject read_subject(const Question& question, const Sources& sources, bool all_cards) {
  Subject subject = read_hardware(question, sources, all_cards);
  // MODEL stands in for the command's own, which may be a path on another machine.
  Input named = read_companions(question, sources, subject.companions);
  if (names_model(question.model)) {
    named.argument = question.model.name.empty() ? "MODEL" : question.model.name;
    // The command's server would look for a relative path in the folder that a step changes to.
    if (sources.has_path(named.argument) &&
        launch::path_outside(command_from(question.command), ".") != ".") {
      named.argument = std::filesystem::path(sources.resolved(".")) / named.argument;
    }
  } else {
    named.argument = model_meant(named.argument, sources);
  }
  subject.model = std::make_shared<const Model>(read_chosen_model(question, named, sources));
  const bool unnamed = question.model.contents && question.model.name.empty();
  if (!unnamed && named.argument != "-") subject.model_argument = named.argument;
  subject.correction = read_correction(question, subject, sources);
  return subject;
}

}  // namespace kvgauge
