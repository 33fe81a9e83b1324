#include "engines/ollama/settings.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "engines/checkpoint.h"
#include "engines/flag_check.h"
#include "engines/ollama/arguments.h"
#include "engines/ollama/engine.h"
#include "engines/ollama/mlx_runner.h"
#include "input/launch/cards.h"
#include "message/message.h"
#include "model/figure.h"
#include "model/weight_plan.h"
#include "model/word_list.h"

namespace kvgauge::ollama {
namespace {

constexpr std::string_view kModelledVariables =
    "OLLAMA_CONTEXT_LENGTH OLLAMA_NUM_PARALLEL OLLAMA_KV_CACHE_TYPE OLLAMA_FLASH_ATTENTION "
    "OLLAMA_GPU_OVERHEAD OLLAMA_SCHED_SPREAD OLLAMA_NEW_ENGINE";
constexpr std::string_view kHarmlessVariables =
    "OLLAMA_API_KEY OLLAMA_AUTH OLLAMA_DEBUG OLLAMA_DEBUG_LOG_REQUESTS OLLAMA_EDITOR "
    "OLLAMA_EXPERIMENT OLLAMA_GO_TEMPLATE OLLAMA_HOST OLLAMA_KEEP_ALIVE OLLAMA_LOAD_TIMEOUT "
    "OLLAMA_MAX_LOADED_MODELS OLLAMA_MAX_QUEUE OLLAMA_MAX_TRANSFER_STREAMS OLLAMA_MODELS "
    "OLLAMA_MULTIUSER_CACHE OLLAMA_NOHISTORY OLLAMA_NOPRUNE OLLAMA_NO_CLOUD OLLAMA_ORIGINS "
    "OLLAMA_REMOTES OLLAMA_TMPDIR";
/// These change the devices or the back end.
constexpr std::string_view kUnmodelledVariables =
    "OLLAMA_IGPU_ENABLE OLLAMA_LIBRARY_PATH OLLAMA_LLM_LIBRARY OLLAMA_VULKAN GPU_DEVICE_ORDINAL "
    "GGML_CUDA_ENABLE_UNIFIED_MEMORY";

/// Those that Ollama no longer uses are accepted and ignored, as it does.
constexpr std::string_view kOptions =
    "num_ctx num_batch num_gpu main_gpu draft_num_predict num_thread use_mmap num_keep "
    "num_predict seed stop temperature top_k top_p min_p typical_p repeat_last_n repeat_penalty "
    "presence_penalty frequency_penalty mirostat mirostat_eta mirostat_tau penalize_newline "
    "low_vram f16_kv logits_all vocab_only use_mlock";

using Options = std::map<std::string, std::string>;

/// Ollama strips blanks and quotes, and takes an empty variable for one that is not set.
std::string text_of(const Command& command, std::string_view name) {
  std::string text(trim(variable_of(command, name).value_or("")));
  text.erase(text.find_last_not_of("\"'") + 1);
  return text.erase(0, text.find_first_not_of("\"'"));
}

/// Whatever is not a word for false is true, "off" and "no" included.
std::optional<bool> switch_of(const Command& command, std::string_view name, Settings& settings) {
  const std::string text = text_of(command, name);
  if (text.empty()) return std::nullopt;
  if (has_word("0 f F false False FALSE", text)) return false;
  if (!has_word("1 t T true True TRUE", text)) {
    settings.notes.push_back(
        warning("variable-misread",
                say("Ollama takes {name}={text} to mean on; only 0 or false turns it off", name,
                    printable(text))));
  }
  return true;
}

/// 0 when it is not set, or Ollama cannot read it.
Count number_of(const Command& command, std::string_view name, Settings& settings) {
  const std::string text = text_of(command, name);
  const Count number = text.empty() ? 0 : to_integer(text).value_or(-1);
  if (number >= 0) return number;
  settings.notes.push_back(
      warning("variable-misread",
              say("Ollama ignores {name}={text}: it takes digits alone", name, printable(text))));
  return 0;
}

void read_variables(const Command& command, Settings& settings) {
  if (const Count context = number_of(command, kContextVariable, settings); context > 0) {
    settings.context = Option{std::min(context, kLargestValue), Origin::Variable};
  }
  settings.slots = std::max<Count>(number_of(command, kSlotsVariable, settings), 1);
  settings.flash_attention = switch_of(command, kFlashVariable, settings);
  settings.cache_type = lower(text_of(command, kCacheVariable));
  settings.overhead = {number_of(command, "OLLAMA_GPU_OVERHEAD", settings)};
  settings.spread = switch_of(command, "OLLAMA_SCHED_SPREAD", settings).value_or(false);
  settings.new_engine = switch_of(command, "OLLAMA_NEW_ENGINE", settings).value_or(false);
}

void note_variables(const Command& command, Settings& settings) {
  std::vector<std::string> for_the_server;
  for (const auto& [name, value] : command.environment) {
    // llama-server inherits the server's environment.
    const bool inherited =
        name.starts_with("LLAMA_ARG_") && has(settings.release, Feature::LlamaServer);
    if (has_word(kModelledVariables, name) || has_word(launch::kVisibleCards, name)) {
      for_the_server.push_back(name);
    } else if (has_word(kUnmodelledVariables, name) || inherited) {
      settings.omissions.push_back(
          omission_of(name, inherited ? Flag::Effect::Uncounted : Flag::Effect::Unmodelled));
    } else if (name.starts_with("OLLAMA_") && !has_word(kHarmlessVariables, name)) {
      const std::string hint = did_you_mean(name, split(kModelledVariables, ' '));
      Note note = warning("unknown-variable",
                          say("no known release of Ollama reads {name}{hint}", name, hint));
      if (settings.release.past_newest) {
        settings.omissions.push_back({name, Flag::Effect::Uncounted, std::move(note)});
      } else {
        settings.notes.push_back(std::move(note));
      }
    }
  }
  if (for_the_server.empty() || verb_of(command) == Verb::Serve) return;
  settings.notes.push_back(
      warning("server-variables", say("ollama {verb} only talks to the server: this answer "
                                      "holds if ollama serve is started with {variables}",
                                      command.words[1], join(for_the_server, ", "))));
}

void check_names(const Options& options, std::string_view prefix) {
  for (const auto& [name, value] : options) {
    if (has_word(kOptions, name)) continue;
    if (name.starts_with("OLLAMA_")) {
      refuse(
          "{place} {name}: Ollama has no such option; set the variable after --, before ollama "
          "serve",
          prefix, printable(name));
    }
    refuse("{place} {name}: Ollama has no such option{hint}", prefix, printable(name),
           did_you_mean(name, split(kOptions, ' ')));
  }
}

void apply(const Options& options, Origin origin, Settings& settings) {
  const auto number = [&](const std::string& name, Count least) -> std::optional<Count> {
    const auto found = options.find(name);
    if (found == options.end()) return std::nullopt;
    const double value = to_real(found->second).value_or(0.5);
    if (value != std::floor(value) || value < static_cast<double>(least) ||
        value > static_cast<double>(kLargestValue)) {
      if (origin == Origin::StoredModel) {
        refuse("the model's stored {name} {value}: expected a whole number from {least} to {most}",
               name, printable(found->second), least, grouped(kLargestValue));
      }
      refuse("{place} {name} {value}: expected a whole number from {least} to {largest_value}",
             origin == Origin::Modelfile ? "PARAMETER" : "--set", name, printable(found->second),
             least, grouped(kLargestValue));
    }
    return static_cast<Count>(value);
  };
  if (const auto context = number("num_ctx", -1)) settings.context = Option{*context, origin};
  if (const auto batch = number("num_batch", 1)) settings.batch = batch;
  if (const auto layers = number("num_gpu", -1)) {
    settings.layers = *layers < 0 ? std::nullopt : layers;
  }
  if (const auto card = number("main_gpu", 0)) settings.main_card = card;
  if (const auto length = number("draft_num_predict", 0)) settings.draft_length = *length;
}

void apply(const Modelfile& modelfile, const Companions& read, Settings& settings) {
  check_names(modelfile.parameters, "PARAMETER");
  apply(modelfile.parameters, Origin::Modelfile, settings);
  if (modelfile.from.size() > 1) settings.projector = read.weights.at(modelfile.from[1]);
  for (const std::string& path : modelfile.adapters) {
    settings.adapters.push_back(read.weights.at(path));
  }
  for (const std::string& path : modelfile.drafts) {
    if (read.weights.contains(path) && has(settings.release, Feature::LlamaServer)) {
      settings.draft_head = read.weights.at(path);
      continue;
    }
    settings.omissions.push_back(
        omission_of(say("the Modelfile's DRAFT {path}", printable(path)), Flag::Effect::Uncounted));
  }
}

FlagParser parser_of(const Job& job, const Release& release) {
  return {.program = "ollama",
          .engine = "ollama",
          .title = "Ollama",
          .release = to_string(release.version),
          .release_is_named = !job.release.empty(),
          .command_ran = job.command_ran,
          .joins_switches = true,
          .underscores = false};
}

std::vector<Omission> omissions_in(const Job& job, const Flags& flags, const Release& release) {
  std::vector<Omission> omissions = check_flags(flags, parser_of(job, release));
  // These ask for the MLX runner, and nothing shows which tensors it would get.
  if (mlx_model_of(job)) return omissions;
  if (verb_of(flags.command()) == Verb::Create && flags.toggle("--experimental") == true &&
      !has(release, Feature::PlainImports)) {
    omissions.push_back(omission_of("--experimental", Flag::Effect::Uncounted));
  }
  if (flags.text("--runner") == "mlx") {
    omissions.push_back(omission_of("--runner mlx", Flag::Effect::Uncounted));
  }
  return omissions;
}

/// Ollama pulls a projector, adapters and draft layers with their model.
void add_pulled_files(const std::shared_ptr<const Model>& model, Settings& settings) {
  if (model->projector) settings.projector = {model, &*model->projector};
  if (model->draft_head) settings.draft_head = {model, &*model->draft_head};
  for (const Weights& adapter : model->adapters) settings.adapters.emplace_back(model, &adapter);
}

}  // namespace

std::string rejected_part(const Job& job) {
  if (!has(release_named(job.release), Feature::PlainImports)) return {};
  const Command& command = job.command.value();
  const Loading loading = loading_of(command);
  const std::optional<std::string> format = loading_flags(command, loading).text("--quantize");
  if (format && is_gguf_format(*format)) return "--quantize " + printable(*format);
  const std::optional<Modelfile> modelfile = modelfile_of(loading, job.companions);
  return modelfile && !modelfile->adapters.empty() ? "ADAPTER" : "";
}

Settings settings_of(const Job& job) {
  const Command& command = job.command.value();
  const Loading loading = loading_of(command);
  const Flags flags = loading_flags(command, loading);
  Settings settings{
      .release = release_named(job.release, job.rules_left_out),
      .visible_cards = launch::visible_cards(command, job.hardware.cards.size()).indexes,
      .quantise_to = flags.text("--quantize").value_or("")};
  if (const std::string part = rejected_part(job); !part.empty() && !job.command_ran) {
    refuse(
        "{part}: Ollama {release} no longer takes it; make the GGUF with llama.cpp's tools, or "
        "name an older release with --engine ollama@RELEASE",
        part, to_string(settings.release.version));
  }
  add_pulled_files(job.model, settings);
  settings.omissions = omissions_in(job, flags, settings.release);
  settings.notes = settings.release.notes;
  read_variables(command, settings);
  note_variables(command, settings);

  check_names(job.options.settings, "--set");
  apply(job.model->source.options, Origin::StoredModel, settings);
  if (const std::optional<Modelfile> modelfile = modelfile_of(loading, job.companions)) {
    apply(*modelfile, job.companions, settings);
  }
  apply(job.options.settings, Origin::Request, settings);
  return settings;
}

void check_client_flags(const Job& job) {
  if (!job.command) return;
  const FlagParser parser = parser_of(job, release_named(job.release));
  for (const Command& client : clients_of(*job.command)) check_flags(flags_of(client), parser);
}

void check_request_options(const std::map<std::string, std::string>& options) {
  check_names(options, "--set");
  Settings unused;
  apply(options, Origin::Request, unused);
}

std::string name_of_context(Origin origin) {
  if (origin == Origin::Variable) return kContextVariable;
  if (origin == Origin::StoredModel) return say("the model's stored num_ctx");
  return origin == Origin::Modelfile ? say("the Modelfile's num_ctx")
                                     : say("the request's num_ctx");
}

}  // namespace kvgauge::ollama
