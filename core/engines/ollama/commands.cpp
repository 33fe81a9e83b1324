#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "engines/checkpoint.h"
#include "engines/llamacpp/cache.h"
#include "engines/llamacpp/flag_values.h"
#include "engines/ollama/arguments.h"
#include "engines/ollama/engine.h"
#include "engines/ollama/launch.h"
#include "engines/ollama/mlx_runner.h"
#include "input/launch/cards.h"
#include "input/launch/container.h"
#include "input/launch/printed.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::ollama {
namespace {

using enum Change::Cost;

constexpr Count kSmallBatches[] = {kUsualBatch, 256, 128};

void set_for_server(Command& command, std::string_view name, const std::string& value) {
  if (variable_of(command, name) == value) return;
  set_variable(command, name, value);
  if (!is_client(command)) return;
  const Loading loading = loading_of(command);
  command = serving(std::move(command), loading);
}

void check_options(const CacheOptions& options) {
  if (options.kind == "quantized") {
    refuse("--cache quantized: Ollama quantises its cache by type; use --kv-dtype q8_0");
  }
  if (!options.kind.empty() && options.kind != "static") {
    refuse(
        "--cache {kind}: Ollama reserves its whole cache at the start, beside each layer; remove "
        "the option",
        options.kind);
  }
  if (options.block_size) {
    refuse("--block-size: Ollama's cache has single positions, not blocks; remove the option");
  }
  if (!options.dtype.empty()) {
    refuse(
        "--dtype: Ollama computes in the formats of the GGUF; use --weights for those, and "
        "--kv-dtype for the cache");
  }
}

void write_cache_type(std::string_view name, const Release& release, Command& command) {
  const NumberFormat format = llamacpp::cache_type("--kv-dtype", name, carried_by(release));
  if (!has(release, Feature::LlamaServer) && !has_word("f16 q8_0 q4_0", format.name)) {
    refuse("--kv-dtype {name}: Ollama {version} takes only f16, q8_0 and q4_0", name,
           to_string(release.version));
  }
  if (llamacpp::is_quantised(format)) set_for_server(command, kFlashVariable, "1");
  set_for_server(command, kCacheVariable, llamacpp::type_word(format));
}

Count context_for(const Load& load) {
  return std::min(std::max(longest_in(load), load.reserved.value_or(Positions{})).count,
                  kLargestValue);
}

void write_capacity(const Load& load, Command& command) {
  set_for_server(command, kContextVariable, std::to_string(context_for(load)));
  if (sequences_in(load) > 1 || variable_of(command, kSlotsVariable)) {
    set_for_server(command, kSlotsVariable,
                   std::to_string(std::min(sequences_in(load), kMostSlots)));
  }
}

/// Whether `source`, the model that the command loads, is the model and format being sized.
bool loads_the_model(const Job& job, const Loading& loading, const std::string& source) {
  const Model& model = *job.model;
  const bool created = loading.from_file || loading.from_pipe;
  const std::string& argument = job.model_argument;
  const bool same = !argument.empty() && (source == argument || source == "./" + argument ||
                                          argument == source + "@" + model.source.revision);
  if (!same || model.source.reshaped || is_replanned(model)) return false;
  if (model.source.kind == Provenance::Kind::Safetensors) return created;
  if (model.source.place.starts_with("ollama:")) return true;
  const std::optional<Checkpoint> files = gguf_checkpoint(job);
  if (!files || files->place == Checkpoint::Place::Web) return false;
  return created || files->place != Checkpoint::Place::Disk;
}

/// A model or a file as the line of a Modelfile names it. A container may gain a mount for it.
std::string in_modelfile(const std::string& name, Command& command) {
  constexpr std::string_view kStored = "ollama:";
  if (name.starts_with(kStored)) return launch::literal(name.substr(kStored.size()));
  return is_path(name) ? launch::anchored(launch::path_inside(command, name))
                       : launch::literal(name);
}

/// A tag of the library, or else a GGUF on the hub. Ollama pulls no GGUF that is split, as those
/// over the hub's limit on a file are, and a projector beside one would change its runner.
std::optional<std::string> published_source(const Job& job) {
  if (const auto tag = published_copy(job, Copy::Kind::Ollama)) return "ollama:" + tag->name;
  constexpr Bytes kSurelyOneFile = 40 * kGiB;
  const std::optional<Copy> copy = published_copy(job, Copy::Kind::Gguf);
  if (!copy || job.model->multimodal || bytes_of(job.model->weights) > kSurelyOneFile) {
    return std::nullopt;
  }
  return fmt::format("hf.co/{}:{}", copy->name, copy->selector);
}

/// The job's model as `Input::argument` would name it. Ollama pulls neither from an address nor at
/// a revision.
std::string source_of(const Job& job) {
  using enum Checkpoint::Place;
  const std::optional<Checkpoint> files = gguf_checkpoint(job);
  const Model& model = *job.model;
  if (!files && model.weights.format.starts_with("mlx")) {
    const bool stored = model.source.place.starts_with("ollama:") && !is_replanned(model);
    return stored ? model.source.place : tensor_placeholder(job);
  }
  if (!files) return published_source(job).value_or(gguf_placeholder(job));
  if (files->place == Web || !files->revision.empty()) return gguf_placeholder(job);
  if (files->place == OllamaStore) return "ollama:" + files->name;
  if (files->place == Disk) return is_path(files->name) ? files->name : "./" + files->name;
  const std::string tag = files->selector.substr(files->selector.rfind('/') + 1);
  return fmt::format("hf.co/{}{}{}", files->name, tag.empty() ? "" : ":", tag);
}

/// Options that would be sent with each request are written once, as PARAMETER lines.
std::map<std::string, std::string> with_request_options(
    std::map<std::string, std::string> parameters, const Job& job) {
  for (const auto& [name, value] : job.options.settings) {
    // Only a stop string can contain these characters, and it takes no memory.
    if (value.find_first_of("\"\r\n") == std::string::npos) parameters[name] = value;
  }
  return parameters;
}

/// Loads `wanted` by name where that is enough, and otherwise through an inline Modelfile.
void write_modelfile(const Modelfile& wanted, Loading loading, Command& command) {
  std::vector<std::string> flags;
  if (const auto format = loading_flags(command, loading).text("--quantize");
      format && !loading.from_file) {
    flags = {"--quantize", *format};
  }
  std::vector<std::string> lines;
  lines.reserve(wanted.from.size() + wanted.adapters.size() + wanted.parameters.size());
  for (const std::string& name : wanted.from)
    lines.push_back("FROM " + in_modelfile(name, command));
  for (const std::string& name : wanted.adapters) {
    lines.push_back("ADAPTER " + in_modelfile(name, command));
  }
  for (const std::string& name : wanted.drafts) {
    lines.push_back("DRAFT " + in_modelfile(name, command));
  }
  for (const auto& [name, value] : wanted.parameters) {
    lines.push_back(launch::literal(fmt::format("PARAMETER {} {}", name, value)));
  }
  if (lines.size() == 1 && flags.empty() && !is_path(wanted.from.front())) {
    loading = {.name = in_modelfile(wanted.from.front(), command), .input = loading.input};
  } else {
    loading.from_pipe = piped_creation(std::move(lines), flags);
    loading.name = loading.from_pipe->name;
  }
  command = serving(std::move(command), loading);
}

/// Rewrites the command to load the job's model with the job's options, unless it already does.
void write_loading(const Job& job, bool other_model, Command& command) {
  Loading loading = loading_of(command);
  if (job.model->purpose != Purpose::Generation) loading.input = "text";
  const std::optional<Modelfile> created = modelfile_of(loading, job.companions);
  Modelfile wanted = created.value_or(Modelfile{{model_named(loading.name)}});
  // A path from the working folder is wrong once a sheet is opened from another.
  const bool may_have_moved = loading.from_pipe && !loading.from_file &&
                              wanted.from.front().starts_with("./") && gguf_checkpoint(job);
  const bool replaces =
      loading.name.empty() ||
      ((other_model || may_have_moved) && !loads_the_model(job, loading, wanted.from.front()));
  const auto parameters = with_request_options(wanted.parameters, job);
  if (!replaces && parameters == wanted.parameters) return;

  if (replaces) {
    wanted.from.front() = source_of(job);
    if (loading.from_file) {
      loading.from_pipe = std::exchange(loading.from_file, std::nullopt);  // For its flags.
    }
    wanted.parameters = parameters;
  } else if (loading.from_file) {
    // The user's Modelfile says more than is read here, so the options go on top of its model.
    const auto added = loading.from_pipe ? piped_modelfile(*loading.from_pipe) : Modelfile{};
    wanted = {.from = {loading.from_file->name},
              .parameters = with_request_options(added.parameters, job)};
  } else {
    wanted.parameters = parameters;
  }
  write_modelfile(wanted, std::move(loading), command);
}

/// A change to another command, summarised by the variables that differ.
Change with_command(const Job& job, Command command, Change::Cost cost, std::string price) {
  Command differing;
  for (const auto& variable : command.environment) {
    if (variable_of(*job.command, variable.first) == variable.second) continue;
    differing.environment.push_back(variable);
  }
  if (verb_of(*job.command) != Verb::Serve) differing.words = {"ollama", "serve"};
  Change change{printed_change(differing), cost, std::move(price), job};
  change.job.command = std::move(command);
  return change;
}

Change with_variable(const Job& job, std::string_view name, const std::string& value,
                     std::string price = {}) {
  Command command = *job.command;
  set_for_server(command, name, value);
  return with_command(job, std::move(command), None, std::move(price));
}

Change with_option(const Job& job, const std::string& name, Count value, Change::Cost cost,
                   std::string price) {
  Change change{say("{name} {value} in the request or a Modelfile", name, value), cost,
                std::move(price), job};
  change.job.options.settings[name] = std::to_string(value);
  write_loading(change.job, false, change.job.command.value());
  return change;
}

Lever smaller_caches(const Job& job, const Launch& launch) {
  Lever lever;
  for (const auto& [type, price] :
       {std::pair{"q8_0", say("an 8-bit cache can change answers slightly")},
        {"q4_0", say("a 4-bit cache costs accuracy")}}) {
    if (!launch.flash_allowed ||
        bits_per_value(find_format(type).value()) >= bits_per_value(launch.cache_type)) {
      continue;
    }
    Command command = *job.command;
    write_cache_type(type, launch.settings.release, command);
    lever.push_back(with_command(job, std::move(command), Quality, price));
  }
  return lever;
}

/// The server's variable cannot change a context that the model or the request sets.
Lever other_contexts(const Job& job, const Launch& launch) {
  const std::optional<Option>& asked = launch.settings.context;
  if (!asked || asked->origin == Origin::Variable) return {};
  if (job.load) {
    const Count needed = context_for(*job.load);
    return needed == launch.context ? Lever{}
                                    : Lever{with_option(job, "num_ctx", needed, None, "")};
  }
  constexpr Count kShortestUseful = 2048;
  Lever lever;
  for (Count context = launch.context / 2; context >= kShortestUseful; context /= 2) {
    lever.push_back(with_option(job, "num_ctx", context, Quality, say("longer prompts are cut")));
  }
  return lever;
}

Lever smaller_batches(const Job& job, const Launch& launch) {
  Lever lever;
  for (const Count batch : kSmallBatches) {
    if (batch >= launch.settings.batch.value_or(kLargestValue)) continue;
    lever.push_back(
        with_option(job, "num_batch", batch, Speed, say("prompts are read more slowly")));
  }
  return lever;
}

/// Overrules whichever was in force: Ollama's cautious choice of layers, or the user's own.
Lever other_layers(const Job& job, const Launch& launch) {
  if (job.hardware.cards.empty()) return {};
  const Count all = std::ssize(launch.model->layers) + std::ssize(launch.model->draft_layers) + 1;
  if (launch.settings.layers >= all) {
    return {
        with_option(job, "num_gpu", -1, Speed, say("Ollama leaves what does not fit on the CPU"))};
  }
  Change change = with_option(job, "num_gpu", all, None, say("less is kept free on the card"));
  if (launch.runner == Runner::LlamaServer && !launch.settings.context) {
    // Left to its default, the context would be lowered until the layers fit.
    change.summary = say("num_ctx {context} and num_gpu {layers} in the request or a Modelfile",
                         launch.context, all);
    change.job.options.settings["num_ctx"] = std::to_string(launch.context);
    write_loading(change.job, false, change.job.command.value());
  }
  return {change};
}

}  // namespace

Command command_for(const Job& job, Rewrite rewrite) {
  check_options(job.options);
  check_request_options(job.options.settings);
  check_client_flags(job);
  Command command = job.command.value_or(Command{.words = {"ollama", "serve"}});
  if (rewrite.split && !job.hardware.cards.empty()) {
    launch::show_all_cards(command, job.hardware.cards.size());
  }
  if (rewrite.capacity && job.load) write_capacity(*job.load, command);
  if (!job.options.kv_dtype.empty() && job.options.kv_dtype != "auto") {
    write_cache_type(job.options.kv_dtype, release_named(job.release), command);
  }
  write_loading(job, rewrite.model, command);
  return command;
}

std::vector<Lever> levers_of(const Job& job) {
  if (mlx_model_of(job)) return {};
  const Launch launch = launch_of(job);
  const Settings& settings = launch.settings;
  std::vector<Lever> levers = {smaller_caches(job, launch), other_contexts(job, launch),
                               smaller_batches(job, launch), other_layers(job, launch)};
  if (!launch.flash_attention && launch.flash_allowed) {
    levers.push_back({with_variable(job, kFlashVariable, "1")});
  }
  if (!settings.spread && launch.cards.size() > 1) {
    levers.push_back({with_variable(job, "OLLAMA_SCHED_SPREAD", "1")});
  }
  if (settings.overhead > Bytes{} && launch.runner != Runner::LlamaServer) {
    levers.push_back(
        {with_variable(job, "OLLAMA_GPU_OVERHEAD", "0", say("nothing is kept for others"))});
  }
  return levers;
}

}  // namespace kvgauge::ollama
