#include "engines/ollama/notes.h"

#include <algorithm>

#include "base/text.h"
#include "message/message.h"
#include "model/figure.h"
#include "model/weight_plan.h"
#include "model/word_list.h"

namespace kvgauge::ollama {
namespace {

using Notes = std::vector<Note>;

void on_default_context(const Job& job, const Launch& launch, Notes& notes) {
  const std::string context = grouped(launch.context);
  std::string text;
  if (!has(launch.settings.release, Feature::ContextByMemory)) {
    text =
        say("the default context is {context}, and longer prompts are cut without an error; "
            "{variable} or num_ctx sets it",
            context, kContextVariable);
  } else if (job.hardware.cards.empty()) {
    text = say(
        "the default context is {context} without a GPU (32,768 from 23 GiB of GPU memory, 262,144 "
        "from 47 GiB), and longer prompts are cut without an error; {variable} or num_ctx sets it",
        context, kContextVariable);
  } else {
    text =
        say("the default context is {context} here (32,768 from 23 GiB of GPU memory, 262,144 from "
            "47 GiB), and longer prompts are cut without an error; {variable} or num_ctx sets it",
            context, kContextVariable);
  }
  notes.push_back(remark("default-context", text));
  if (launch.uncertain_context) {
    notes.push_back(warning("uncertain-context",
                            say("the cards' memory is close to a threshold at which the default "
                                "context changes, so Ollama may choose another default")));
  }
}

void on_context(const Job& job, const Launch& launch, Notes& notes) {
  const std::optional<Option>& asked = launch.settings.context;
  if (!asked) return on_default_context(job, launch, notes);
  const std::string name = name_of_context(asked->origin);
  if (asked->origin != Origin::Variable && variable_of(*job.command, kContextVariable)) {
    notes.push_back(
        warning("context-overridden",
                say("{name}, {asked}, overrides {context_variable}; change it with PARAMETER "
                    "num_ctx in a Modelfile, or num_ctx in the request (--set num_ctx=N)",
                    name, grouped(asked->value), kContextVariable)));
  }
  if (launch.context < asked->value) {
    notes.push_back(warning(
        "context-capped", say("Ollama caps {name}, {asked}, at the trained length, {context}", name,
                              grouped(asked->value), grouped(launch.context))));
  } else if (launch.context > asked->value) {
    notes.push_back(remark("context-raised", say("Ollama raises {name} to {context} for this model",
                                                 name, grouped(launch.context))));
  }
}

void on_slots(const Job& job, const Launch& launch, Notes& notes) {
  if (launch.slots < launch.settings.slots) {
    notes.push_back(
        warning("one-slot", say("Ollama runs {gguf_architecture} models one request at a time, "
                                "whatever {slots_variable} says",
                                printable(job.model->gguf_architecture), kSlotsVariable)));
  } else if (launch.slots > 1) {
    notes.push_back(remark(
        "context-multiplied",
        say("{slots_variable}={slots} multiplies the cache: each slot reserves its own {positions}",
            kSlotsVariable, launch.slots, counted(launch.context, "position"))));
  }
}

void on_cache_type(const Launch& launch, Notes& notes) {
  const Settings& settings = launch.settings;
  if (settings.cache_type.empty() || settings.cache_type == launch.cache_type.name) return;
  std::string cause = say("this release takes only f16, q8_0 and q4_0");
  if (has_word("q8_0 q4_0", settings.cache_type)) {
    cause = launch.flash_allowed ? say("a quantised one needs {flash_variable}=1", kFlashVariable)
                                 : say("a quantised one needs flash attention, which Ollama lacks "
                                       "for this model or card");
  }
  notes.push_back(
      warning("cache-type-ignored",
              say("{cache_variable}={cache_type} is ignored and the cache stays f16: {cause}",
                  kCacheVariable, printable(settings.cache_type), cause)));
}

void on_runner(const Launch& launch, const Started& started, Notes& notes) {
  const llamacpp::Context& served = started.process.served;
  const bool has_windows = served.layout.window > 0;
  if (launch.runner == Runner::LlamaServer) {
    if (launch.settings.batch || served.settings.micro_batch <= kUsualBatch) return;
    notes.push_back(remark(
        "automatic-batch",
        has_windows ? say("Ollama raises the batch to {batch} for this context; num_batch {usual} "
                          "makes the compute buffer and the sliding layers' cache smaller",
                          grouped(served.settings.micro_batch), kUsualBatch)
                    : say("Ollama raises the batch to {batch} for this context; num_batch {usual} "
                          "makes the compute buffer smaller",
                          grouped(served.settings.micro_batch), kUsualBatch)));
    return;
  }
  const bool go = launch.runner == Runner::GoEngine;
  const bool whole = has_windows && served.cells.sliding == served.cells.full;
  const std::string runner = go ? say("Ollama runs this model on its own Go engine")
                                : say("Ollama runs this model on its llama.cpp runner");
  notes.push_back(remark(
      "runner", whole ? say("{sentence}, where these windows save no memory", runner) : runner));
}

void on_cards(const Job& job, const Launch& launch, const Started& started,
              const std::optional<Spill>& spill, Notes& notes) {
  const Settings& settings = launch.settings;
  const bool server = launch.runner == Runner::LlamaServer;
  if (spill && !settings.layers && !launch.cards.empty()) {
    const std::string cause =
        server ? say("llama-server keeps a margin free on each card")
               : say("Ollama offloads what it expects to fit, and gives no error");
    notes.push_back(
        warning("fit-spill", say("Ollama leaves {spill}: {cause}", spill->what, cause)));
  } else if (!spill && started.cards.size() < launch.cards.size() && !settings.main_card) {
    notes.push_back(remark("fewest-cards", say("Ollama uses {used} of the {cards} cards; "
                                               "OLLAMA_SCHED_SPREAD=1 spreads the model over all",
                                               started.cards.size(), launch.cards.size())));
  }
  if (!launch.cards.empty() && launch.cards.size() < settings.visible_cards.size()) {
    notes.push_back(remark("one-maker", say("Ollama runs a model on the cards of one maker only")));
  }
  if (server && settings.overhead > Bytes{}) {
    notes.push_back(
        warning("overhead-ignored",
                say("from 0.30, OLLAMA_GPU_OVERHEAD keeps nothing free on a card; it only "
                    "counts against the default context")));
  }
  if (!server && settings.main_card) {
    notes.push_back(
        remark("main-gpu-ignored", say("before 0.30, main_gpu does not choose the card; set "
                                       "CUDA_VISIBLE_DEVICES for ollama serve")));
  }
  if (job.hardware.cards.empty() && settings.layers > 0) {
    notes.push_back(remark(
        "no-cards", say("without --gpu everything is counted on the host, whatever num_gpu says")));
  }
}

void on_weights(const Launch& launch, Notes& notes) {
  const Model& model = *launch.model;
  if (model.source.kind == Provenance::Kind::Gguf || model.weights.tensors.empty()) return;
  if (launch.projector && !launch.settings.projector) {
    notes.push_back(
        remark("tower-planned", say("The weights include about {projector} for the vision or audio "
                                    "tower, which Ollama loads with the model.",
                                    readable(bytes_of(*launch.projector)))));
  }
}

}  // namespace

std::vector<Note> notes_on(const Job& job, const Launch& launch, const Started& started,
                           const Allocation& allocation) {
  Notes notes = launch.settings.notes;
  std::ranges::copy(warnings_of(launch.settings.omissions), std::back_inserter(notes));
  on_context(job, launch, notes);
  on_slots(job, launch, notes);
  on_cache_type(launch, notes);
  on_cards(job, launch, started, allocation.spill, notes);
  on_runner(launch, started, notes);
  on_weights(launch, notes);
  std::ranges::copy_if(allocation.notes, std::back_inserter(notes), [](const Note& note) {
    return has_word("window-ignored latent-expanded weights-unknown", note.code);
  });
  return notes;
}

}  // namespace kvgauge::ollama
