#include "ask/picks.h"

#include <algorithm>
#include <utility>

#include "ask/intake.h"
#include "ask/subject.h"
#include "base/text.h"
#include "deploy/targets.h"
#include "message/message.h"
#include "model/figure.h"
#include "model/fitted.h"
#include "picks/ranking.h"
#include "plan/chosen_model.h"
#include "plan/question_load.h"
#include "plan/setup_check.h"
#include "plan/speed.h"

namespace kvgauge {
namespace {

Use use_named(const std::string& name) {
  if (name.empty()) return Use::Chat;
  const auto* found = std::ranges::find(kUseNames, lower(name));
  if (found == std::end(kUseNames)) {
    refuse("--for {name}: choose chat, code, vision or embedding", printable(name));
  }
  return static_cast<Use>(found - std::begin(kUseNames));
}

picks::Wants wants_of(const asking::Request& request) {
  const Targets targets{request.min_speed, request.max_first_token};
  deploy::check_targets(targets, Model{});
  return {use_named(request.use), targets,
          request.all || request.on_disk || !request.folder.empty()};
}

/// A conversation, a coding agent's files, or a passage to be embedded.
void assume_context(Use use, Question& question, std::vector<Note>& notes) {
  if (gives_length(question)) return;
  const Positions usual{use == Use::Code ? 32'768 : use == Use::Embedding ? 512 : 8192};
  question.context = std::max(usual, question.output.value_or(Positions{}) * 2);
  notes.push_back(assumed_context(*question.context));
}

/// Makes the question name the machine that is read, so that `size` finds the same one.
Subject machine_for(Question& question, const Sources& sources) {
  const bool is_this_one = question.gpu.empty() ? !question.ram : lower(question.gpu) == "auto";
  if (!is_this_one) return read_hardware(question, sources, false);
  question.gpu.clear();
  Subject machine = read_hardware(question, sources, true);
  machine.hardware = sources.machine(machine.known_cards);
  if (question.ram) machine.hardware.ram = question.ram;
  if (!machine.hardware.cards.empty()) {
    question.gpu = "auto";
  } else if (machine.hardware.ram) {
    question.ram = machine.hardware.ram;
  } else {
    refuse("this machine shows neither a card nor its memory; give --gpu or --ram");
  }
  return machine;
}

/// What is wrong with the question itself is an error, and not a reason why no model runs.
void check_for_picks(const Question& question, const Hardware& hardware, Use use) {
  givens_of(question);
  const std::vector<const Engine*> engines = picks::engines_for(hardware, question, use);
  if (engines.front()->is_formula) {
    refuse("the formula can only show that a card is too small; choose another --engine for fit");
  }
  check_machine(*engines.front(), hardware);
}

std::vector<picks::Contender> contenders_on_disk(const asking::Request& request, Use use,
                                                 const Sources& sources,
                                                 std::vector<Picks::LeftOut>& unread) {
  std::vector<StoredModel> found;
  if (request.on_disk) found = sources.stored_models("");
  if (!request.folder.empty()) {
    std::ranges::move(sources.stored_models(request.folder), std::back_inserter(found));
  }
  std::vector<picks::Contender> contenders;
  for (const StoredModel& stored : found) {
    try {
      picks::Contender contender = picks::stored_contender(
          stored, sources.model(stored.argument, {request.question.model.assume_plain}));
      if (use == Use::Vision && !stored.projector.empty()) {
        contender.projector = std::make_shared<const Weights>(sources.weights(stored.projector));
      }
      contenders.push_back(std::move(contender));
    } catch (const Error& error) {
      unread.push_back({printable(stored.name), error.what()});
    }
  }
  return contenders;
}

void describe_host(const Question& question, const Hardware& hardware, Picks& picks) {
  const std::vector<Card>& cards = hardware.cards;
  if (!hardware.ram && !cards.front().shared && picks.use != Use::Embedding) {
    picks.notes.push_back(
        remark("ram-not-given", say("Add --ram to try larger models, with a part on the CPU.")));
  }
  const auto runs_on_host = [&](const ModelPick& pick) {
    return pick.answer.speed && (cards.empty() || !pick.answer.verdict.spill.empty());
  };
  if (!question.ram_bandwidth && std::ranges::any_of(picks.models, runs_on_host)) {
    picks.assumed_bandwidth = fitted::kHostBandwidth;
  }
}

}  // namespace

bool asks_for_picks(const asking::Request& request) {
  const Question& question = request.question;
  const bool has_model = names_model(question.model) || !question.command.empty() ||
                         gives_dimensions(question.model) || question.model.kv_heads;
  const char* own = !request.use.empty()      ? "--for"
                    : request.on_disk         ? "--on-disk"
                    : !request.folder.empty() ? "--folder"
                                              : nullptr;
  if (own != nullptr && has_model) {
    refuse("{option} chooses among models; leave out the model, or leave out {option}", own);
  }
  return !has_model;
}

Picks picks_for(const asking::Request& request, const Question& asked, const Sources& sources) {
  if (!request.offers.name.empty()) refuse("--offers ranks offers for one model; name a model");
  const picks::Wants wants = wants_of(request);
  Question question = Intake(asked).question();
  std::vector<Note> notes;
  assume_context(wants.use, question, notes);
  const Subject machine = machine_for(question, sources);
  check_for_picks(question, machine.hardware, wants.use);

  const bool on_disk = request.on_disk || !request.folder.empty();
  std::vector<Picks::LeftOut> left_out;
  std::vector<picks::Contender> contenders =
      on_disk ? contenders_on_disk(request, wants.use, sources, left_out)
              : picks::built_in_contenders();
  std::erase_if(contenders, [&](const picks::Contender& contender) {
    if (picks::contends(contender, wants.use)) return false;
    if (on_disk) {
      left_out.push_back({contender.name, say("it does not serve --for {use}",
                                              kUseNames[static_cast<std::size_t>(wants.use)])});
    }
    return true;
  });

  Picks picks = picks::ranked(std::move(contenders), machine, question, wants);
  std::ranges::move(left_out, std::back_inserter(picks.left_out));
  if (on_disk && picks.models.empty() && picks.left_out.empty()) {
    picks.reason =
        request.on_disk
            ? say("no model was found in the hub's cache, Ollama's store or LM Studio's "
                  "folder; --folder searches another place")
            : say("no GGUF or checkpoint was found under {folder}", printable(request.folder));
  }
  picks.notes = std::move(notes);
  describe_host(question, machine.hardware, picks);
  return picks;
}

}  // namespace kvgauge
