#include "plan/scenario.h"

#include <algorithm>

#include "base/text.h"
#include "engines/checkpoint.h"
#include "engines/release_choice.h"
#include "input/launch/container.h"
#include "message/message.h"
#include "model/figure.h"
#include "model/weight_plan.h"
#include "plan/card_list.h"
#include "plan/chosen_model.h"
#include "plan/load_extras.h"
#include "plan/meant_weights.h"
#include "plan/question_load.h"
#include "speed/correction.h"

namespace kvgauge {
namespace {

std::string engine_name_in(const Question& question) { return split(question.engine, '@').front(); }

std::string release_in(const Question& question) {
  const std::size_t at = question.engine.find('@');
  if (at == std::string::npos) {
    return release_of(command_from(question.command));
  }
  if (at + 1 == question.engine.size())
    refuse("--engine {engine}: no release after @", question.engine);
  return question.engine.substr(at + 1);
}

/// A question that names no release means the newest that takes its command.
void assume_release(const Subject& subject, Scenario& scenario) {
  if (std::optional<OlderRelease> older = older_release_for(*scenario.engine, scenario.job)) {
    scenario.job.release = std::move(older->release);
    scenario.notes.push_back(std::move(older->note));
  } else if (subject.this_month) {
    if (std::optional<Note> note = note_on_age(*scenario.engine, *subject.this_month)) {
      scenario.notes.push_back(*std::move(note));
    }
  }
}

CacheOptions options_of(const Question& question) {
  const std::string kind = cache_kind_from(question.cache);
  if (question.block_size && question.block_size->count < 1) {
    refuse("--block-size {block_size}: must be at least 1", question.block_size->count);
  }
  return {kind, question.block_size, question.dtype, question.kv_dtype, question.settings};
}

/// The length for a question that gives none: the command's, or else the trained one.
Positions usual_length(Scenario& scenario) {
  const Model& model = *scenario.job.model;
  if (scenario.job.command) {
    if (const auto capacity = scenario.engine->allocate(scenario.job).capacity) {
      return capacity->length;
    }
  }
  if (!model.trained_length) {
    refuse(
        "no length is given, and {name} has no trained one; add --context, or --input and --output",
        model.name);
  }
  scenario.notes.push_back(
      remark("trained-length-assumed",
             say("No --context is given, so this is the trained length, {trained_length}.",
                 grouped(model.trained_length->count))));
  return *model.trained_length;
}

/// A server with no load is asked for its capacity; every other question needs a load.
std::optional<Load> load_for(Scenario& scenario) {
  Question question = scenario.question;
  if (!gives_length(question)) {
    const bool asks_capacity = !question.sequences && !question.beams && !question.output &&
                               !question.shared_prefix && question.images.empty();
    if (asks_capacity && scenario.engine->command_for != nullptr) return std::nullopt;
    question.context = usual_length(scenario);
  }
  return load_of(question);
}

void set_source_length(Scenario& scenario) {
  const Model& model = *scenario.job.model;
  std::optional<Load>& load = scenario.job.load;
  const bool reads_a_source = std::ranges::any_of(model.layers, [](const Layer& layer) {
    const auto* cross = find_mixer<Cross>(layer);
    return cross != nullptr && !cross->images_only;
  });
  if (!load || !reads_a_source || load->encoder_positions) return;
  load->encoder_positions = model.encoder_length.value_or(longest_in(*load));
  scenario.question.encoder_positions = load->encoder_positions;
  if (model.encoder_length) return;
  scenario.notes.push_back(
      warning("source-length-assumed",
              say("cross-attention keeps the encoder's output, assumed here to be {positions} like "
                  "the decoder's; give its length with --encoder-positions",
                  counted(load->encoder_positions->count, "position"))));
}

/// A command loads the model that is sized, unless it has a name of its own for the same files.
Rewrite model_rewrite(const Scenario& scenario) {
  const std::string name = model_in_command(scenario);
  return {.model = !names_same_model(name, scenario.job, scenario.engine->loads_gguf)};
}

/// A checkpoint's path is kvgauge's. A server in a container or another folder needs its own for
/// it: the one that it had `before`, if the model was read by that.
void name_files_for_server(const std::string& before, const Job& job, Command& command) {
  std::optional<Checkpoint> files = gguf_checkpoint(job);
  if (!files) files = tensor_checkpoint(job);
  if (!files || files->place != Checkpoint::Place::Disk || files->name == before) return;
  const auto word = std::ranges::find(command.words, files->name);
  if (word == command.words.end()) return;
  const std::ptrdiff_t index = word - command.words.begin();
  const bool read_by_it = before == job.model_argument &&
                          launch::program_name(before) == launch::program_name(files->name);
  std::string path = read_by_it ? before : launch::path_inside(command, files->name);
  command.words[index] = std::move(path);
}

/// Makes the job's command the question's own. A rewritten one may no longer name the model.
void adopt_command(Scenario& scenario) {
  const Job& job = scenario.job;
  ModelChoice& choice = scenario.question.model;
  scenario.question.command = words_of(*job.command);
  if (choice.name.empty() && !choice.contents && !gives_dimensions(choice) &&
      model_in_command(scenario) != job.model_argument) {
    choice.name = job.model_argument;
  }
}

/// Flags that kvgauge chose are chosen again whole; of the user's own, only `rewrite` changes.
void update_command(Scenario& scenario, Rewrite rewrite) {
  if (scenario.engine->command_for == nullptr) return;
  Job& job = scenario.job;
  const bool chosen = scenario.question.command.empty();
  if (chosen) {
    job.command = std::nullopt;
    rewrite = {
        .capacity = job.load.has_value(), .split = !job.hardware.cards.empty(), .model = true};
  }
  Command command = scenario.engine->command_for(job, rewrite);
  if (!chosen && rewrite.model && command.surroundings) {
    name_files_for_server(model_in_command(scenario), job, command);
  }
  job.command = std::move(command);
  if (!chosen) adopt_command(scenario);
}

}  // namespace

std::string model_in_command(const Scenario& scenario) {
  const Job& job = scenario.job;
  if (!job.command || scenario.engine->inputs == nullptr) return {};
  const std::vector<Input> inputs = scenario.engine->inputs(*job.command, job.companions);
  const auto model = std::ranges::find(inputs, Input::Kind::Model, &Input::kind);
  return model == inputs.end() ? "" : model->argument;
}

std::string cache_kind_from(const std::string& typed) {
  const std::vector<std::string> kinds = {"dynamic", "padded", "static", "quantized", "offloaded"};
  std::string kind = lower(typed) == "quantised" ? "quantized" : lower(typed);
  if (!kind.empty() && std::ranges::count(kinds, kind) == 0) {
    refuse("--cache {cache}: no such kind; choose from {kinds}", typed, join(kinds, ", "));
  }
  return kind;
}

const Engine& engine_for(const Question& question, const Subject& subject, bool must_place) {
  const Model& model = *subject.model;
  if (!question.command.empty()) {
    const Engine& running = engine_running(command_from(question.command));
    if (!question.engine.empty() && &engine_named(engine_name_in(question)) != &running) {
      refuse("--engine {engine} does not match the command, which runs {title}", question.engine,
             running.title);
    }
    return running;
  }
  if (!question.engine.empty()) return engine_named(engine_name_in(question));
  if (!must_place || model.source.kind == Provenance::Kind::Dimensions) return formula_engine();
  const bool gguf = question.model.weights.empty() ? model.source.kind == Provenance::Kind::Gguf
                                                   : is_gguf_format(question.model.weights);
  const std::string& asked = question.model.weights;
  return default_engine(subject.hardware.cards, asked.empty() ? model.weights.format : asked, gguf);
}

Scenario scenario_of(const Subject& subject, const Question& question) {
  const Engine& engine = engine_for(question, subject, !subject.hardware.cards.empty());
  Job job{.model = as_chosen(subject.model, question.model),
          .model_argument = subject.model_argument,
          .companions = subject.companions,
          .options = options_of(question),
          .release = release_in(question),
          .hardware = subject.hardware,
          .command_ran = subject.command_ran};
  Scenario scenario{&engine, std::move(job), question};
  scenario.question.correction = subject.correction;
  if (subject.correction) scenario.notes = subject.correction->notes;
  if (question.engine.empty()) scenario.question.engine = scenario.engine->name;
  if (!question.command.empty()) scenario.job.command = command_from(question.command);
  if (scenario.job.release.empty()) assume_release(subject, scenario);
  assume_weights(scenario);
  if (!question.command.empty()) update_command(scenario, model_rewrite(scenario));
  count_images(scenario);
  scenario.job.load = load_for(scenario);
  set_source_length(scenario);
  if (question.command.empty()) update_command(scenario, {});
  return scenario;
}

Scenario with_load(Scenario scenario, const Load& load, bool keep_slots) {
  scenario.job.load = load;
  set_load(scenario.question, load);
  update_command(scenario, {.capacity = true, .keep_slots = keep_slots});
  return scenario;
}

Scenario with_cards(Scenario scenario, const std::vector<Card>& cards) {
  scenario.job.hardware.cards = cards;
  scenario.question.gpu = list_of(cards);
  update_command(scenario, {.split = true});
  return scenario;
}

Scenario with_weights(Scenario scenario, const Subject& subject, const std::string& format) {
  scenario.question.model.weights = format;
  scenario.job.model = as_chosen(subject.model, scenario.question.model);
  update_command(scenario, model_rewrite(scenario));
  return scenario;
}

Scenario with_job(Scenario scenario, const Job& job) {
  scenario.job = job;
  Question& question = scenario.question;
  if (job.command) {
    // The command already holds the options as flags, and the change may have replaced those.
    adopt_command(scenario);
    scenario.job.options = {.kind = job.options.kind, .settings = job.options.settings};
  }
  const CacheOptions& options = scenario.job.options;
  question.cache = options.kind;
  question.block_size = options.block_size;
  question.dtype = options.dtype;
  question.kv_dtype = options.kv_dtype;
  question.settings = options.settings;
  return scenario;
}

}  // namespace kvgauge
