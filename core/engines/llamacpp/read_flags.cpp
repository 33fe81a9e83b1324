#include "engines/llamacpp/read_flags.h"

#include <algorithm>

#include "base/text.h"
#include "engines/checkpoint.h"
#include "engines/flag_check.h"
#include "engines/llamacpp/arguments.h"
#include "engines/llamacpp/draft_head.h"
#include "engines/llamacpp/engine.h"
#include "engines/llamacpp/flag_table.h"
#include "engines/llamacpp/flag_values.h"
#include "engines/llamacpp/offload_flags.h"
#include "engines/llamacpp/projector.h"
#include "message/message.h"
#include "model/figure.h"
#include "model/word_list.h"

namespace kvgauge::llamacpp {
namespace {

constexpr std::string_view kUnifiedMemory = "GGML_CUDA_ENABLE_UNIFIED_MEMORY";

/// A flag that only some builds have. It came with `feature`, or, if `instead` gives advice, it was
/// removed when `feature` came.
struct Dated {
  std::string_view flag;
  Feature feature;
  Message instead;
};

constexpr Dated kDatedFlags[] = {
    {"-kvu", Feature::Streams},
    {"--cache-ram", Feature::PromptCache},
    {"--fit", Feature::Fit},
    {"--fit-target", Feature::Fit},
    {"--fit-ctx", Feature::Fit},
    {"--kv-unified-per-slot", Feature::SlotCap},
    {"--draft-max", Feature::OneDraftContext, Message("use --spec-draft-n-max")},
    {"--draft-min", Feature::OneDraftContext, Message("use --spec-draft-n-min")},
    {"-cd", Feature::OneDraftContext, Message("the draft model now takes -c")},
    {"--mlock", Feature::LoadModeOnly, Message("use --load-mode")},
    {"--mmap", Feature::LoadModeOnly, Message("use --load-mode")},
    {"--no-mmap", Feature::LoadModeOnly, Message("use --load-mode")},
    {"--defrag-thold", Feature::NoDefrag, Message("remove it")},
};

void check_flags_exist(const Flags& flags, const Release& release) {
  for (const auto& [flag, feature, instead] : kDatedFlags) {
    if (!flags.has(flag)) continue;
    if (instead.empty() && !may_have(release, feature)) {
      refuse(
          "{flag}: llama.cpp {release} does not have this flag; remove it, or give --engine "
          "llama.cpp@{build}",
          flag, release.name, name_of_build(first_build_with(feature)));
    }
    if (!instead.empty() && has(release, feature)) {
      refuse(
          "{flag}: llama.cpp {release} no longer has this flag; {instead}, or name your build with "
          "--engine llama.cpp@BUILD",
          flag, release.name, say(instead));
    }
  }
  if (flags.has("-fa") && !flags.text("-fa") && has(release, Feature::AutoFlashAttention)) {
    refuse("-fa: llama.cpp {release} needs a value after it; write -fa on", release.name);
  }
  // Older builds take a scale as a word of its own.
  const bool scales = flags.has("--lora-scaled") || flags.has("--control-vector-scaled");
  for (const std::string& word : flags.positionals()) {
    if (scales && to_real(word)) continue;
    refuse("{word}: llama.cpp takes no argument without a flag; name a model with -m",
           printable(word));
  }
}

FlagParser parser_of(const Job& job, const Release& release) {
  return {.program = parser_name(*job.command),
          .engine = "llama.cpp",
          .title = "llama.cpp",
          .release = release.name,
          .release_is_named = !job.release.empty(),
          .command_ran = job.command_ran,
          .joins_values = false};
}

void read_slots(const Flags& flags, Settings& settings) {
  const Release& release = settings.release;
  const std::optional<Count> given = at_least(flags, "-np", -kLargestValue);
  if (given == 0) refuse("-np 0: llama.cpp needs a slot; use -np 1");
  const std::optional<bool> unified = flags.toggle("-kvu");
  const bool automatic = has(release, Feature::AutoSlots)
                             ? given.value_or(-1) < 0
                             : given.value_or(1) == 1 && !unified.value_or(false);
  // The server's own choice of four slots also overrides -no-kvu.
  if (automatic && program_in(flags.command()) == Program::Server) return;
  settings.slots = std::max<Count>(given.value_or(1), 1);
  settings.unified = unified.value_or(!has(release, Feature::Streams));
}

CacheTypes types_from(const Flags& flags, std::string_view key, std::string_view value,
                      const Release& release) {
  return {cache_type(key, flags.text(key).value_or("f16"), release),
          cache_type(value, flags.text(value).value_or("f16"), release)};
}

void read_cache(const Flags& flags, Settings& settings) {
  if (const auto context = at_least(flags, "-c", 0)) settings.context = context;
  read_slots(flags, settings);
  if (const Count cap = at_least(flags, "--kv-unified-per-slot", 0).value_or(0); cap > 0) {
    settings.slot_cap = cap;
    if (!settings.context) settings.context = product({cap, settings.slots});
  }
  settings.batch = at_least(flags, "-b", 1).value_or(settings.batch);
  settings.micro_batch = at_least(flags, "-ub", 0).value_or(settings.micro_batch);
  if (settings.micro_batch == 0) settings.micro_batch = settings.batch;
  settings.embeds = flags.toggle("--embedding") == true || flags.toggle("--rerank") == true;
  if (settings.embeds) {
    settings.batch = std::min(settings.batch, settings.micro_batch);
    settings.all_logits = true;
  }
  settings.types = types_from(flags, "-ctk", "-ctv", settings.release);
  settings.flash_attention = on_or_off(flags, "-fa").value_or(settings.flash_attention);
  settings.full_windows = flags.toggle("--swa-full").value_or(false);
}

/// Of the metadata that `--override-kv` can replace, the trained length is followed.
void read_trained_length(const Flags& flags, const Model& model, Settings& settings) {
  const std::string key = model.gguf_architecture + ".context_length=int:";
  for (const std::string& entry : listed(flags, "--override-kv")) {
    const Count length =
        entry.starts_with(key) ? to_integer(entry.substr(key.size())).value_or(0) : 0;
    if (length > 0 && length <= kLargestValue) {
      settings.trained_length = length;
    } else if (!entry.starts_with("tokenizer.")) {
      const bool keeps_shapes = entry.starts_with("general.") || contains(entry, ".rope.") ||
                                contains(entry, ".expert_used_count=");
      settings.omissions.push_back(
          omission_of("--override-kv " + printable(entry),
                      keeps_shapes ? Flag::Effect::Unmodelled : Flag::Effect::Uncounted));
    }
  }
  const double scale = flags.real("--rope-scale").value_or(1);
  const Count original = at_least(flags, "--yarn-orig-ctx", 0).value_or(0);
  const Count base = original > 0 ? original : model.trained_length.value_or(Positions{}).count;
  if (has(settings.release, Feature::YarnExtends) && flags.text("--rope-scaling") == "yarn" &&
      scale > 1 && settings.context > 0) {
    settings.trained_length = static_cast<Count>(
        std::min(static_cast<double>(base) * scale, static_cast<double>(kLargestValue)));
  }
}

void read_fitting(const Flags& flags, Fitting& fitting) {
  fitting.on = flags.toggle("--fit").value_or(fitting.on);
  fitting.least_context = at_least(flags, "--fit-ctx", 1).value_or(fitting.least_context);
  const std::vector<double> margins = numbers_of(flags, "--fit-target");
  if (!margins.empty()) fitting.margins.clear();
  for (const double margin : margins) fitting.margins.push_back(scaled(kMiB, margin));
}

void read_saving(const Flags& flags, Settings& settings) {
  if (const auto cap = at_least(flags, "--cache-ram", -kLargestValue)) {
    settings.prompt_cache = *cap < 0 ? std::nullopt : std::optional(*cap * kMiB);
  }
  settings.checkpoints = at_least(flags, "--ctx-checkpoints", 0).value_or(settings.checkpoints);
  settings.checkpoint_interval =
      at_least(flags, "-cpent", -1).value_or(settings.checkpoint_interval);
  if (program_in(flags.command()) != Program::Completion) return;
  settings.prompt_cache = Bytes{};
  settings.checkpoints = 0;
  settings.all_logits = true;
}

template <typename Value>
const Value& companion(const std::map<std::string, Value>& read, const std::string& argument) {
  const auto found = read.find(argument);
  if (found == read.end())
    refuse("{argument}: the command names it, but it was not read", argument);
  return found->second;
}

/// Drafting without a model: the flag for the length of its drafts, and the default.
struct LookupDraft {
  std::string_view type;
  std::string_view flag;
  Count length;
};

constexpr LookupDraft kLookupDrafts[] = {
    {"ngram-simple", "--spec-ngram-simple-size-m", 48},
    {"ngram-map-k", "--spec-ngram-map-k-size-m", 48},
    {"ngram-map-k4v", "--spec-ngram-map-k4v-size-m", 48},
    {"ngram-mod", "--spec-ngram-mod-n-max", 64},
    {"ngram-cache", "", 8},
};

void read_draft_types(const Flags& flags, Settings& settings) {
  std::vector<std::string> types = listed(flags, "--spec-type");
  if (flags.has("--spec-default")) types.emplace_back("ngram-mod");
  for (const std::string& type : types) {
    const auto* lookup = std::ranges::find(kLookupDrafts, type, &LookupDraft::type);
    if (lookup != std::end(kLookupDrafts)) {
      const auto given = lookup->flag.empty() ? std::nullopt : at_least(flags, lookup->flag, 0);
      settings.looked_up = std::max(settings.looked_up, given.value_or(lookup->length));
      continue;
    }
    const bool own_layers = type == "draft-mtp" && !flags.has("-hfd");
    const bool in_a_file = type == head_type(flags) && draft_input(flags);
    if (has_word("none draft-simple", type) || own_layers || in_a_file) continue;
    settings.omissions.push_back(
        omission_of("--spec-type " + printable(type), Flag::Effect::Uncounted));
  }
}

void read_speculation(const Flags& flags, const Job& job, Settings& settings) {
  const Release& release = settings.release;
  read_draft_types(flags, settings);
  const bool own_layers = head_type(flags) == "draft-mtp" && !flags.has("-hfd");
  if (own_layers && !may_have(release, Feature::DraftLayers)) {
    refuse(
        "--spec-type draft-mtp: llama.cpp {release} does not have it; try --engine "
        "llama.cpp@{build}",
        release.name, name_of_build(first_build_with(Feature::DraftLayers)));
  }
  const std::optional<Input> draft = draft_input(flags);
  if (!draft && !own_layers) return;
  Speculation& speculation = settings.speculation.emplace();
  if (draft && draft->kind == Input::Kind::Draft) {
    speculation.model = companion(job.companions.drafts, draft->argument);
  } else if (draft) {
    speculation.head = companion(job.companions.weights, draft->argument);
    settings.omissions.push_back(head_is_estimated());
  }
  if (const auto tokens = at_least(flags, "--spec-draft-n-ubatch", 0); tokens > 0) {
    speculation.micro_batch = tokens;
  }
  if (has(release, Feature::ShortDrafts)) speculation.length = 3;
  speculation.length = at_least(flags, "--spec-draft-n-max", 0).value_or(speculation.length);
  if (const auto context = at_least(flags, "-cd", 0); context > 0) speculation.context = context;
  speculation.types = types_from(flags, "-ctkd", "-ctvd", release);
  speculation.offload = draft_offload_from(flags, release, job.hardware);
}

std::shared_ptr<const Weights> named_projector(const std::string& path, const Job& job,
                                               std::vector<Omission>& omissions) {
  if (job.companions.weights.contains(path)) return job.companions.weights.at(path);
  std::shared_ptr<const Weights> own = projector_of(job.model);
  if (!own) {
    refuse(
        "--mmproj {path}: no such file, and {name} has no vision or audio encoder from which to "
        "estimate its size",
        printable(path), job.model->name);
  }
  omissions.push_back({"--mmproj", Flag::Effect::Harmless,
                       warning("projector-planned",
                               say("{path} is not on this machine, so the projector of {name} "
                                   "is counted in its place, at about {size}",
                                   printable(path), job.model->name, readable(bytes_of(*own))))});
  return own;
}

/// `-hf` fetches the repository's projector with its model, and `-mmu` one from an address; `-m`
/// alone loads none.
void read_projector(const Flags& flags, const Job& job, Settings& settings) {
  settings.projector_place = projector_place_from(flags, settings.release, job.hardware);
  if (flags.toggle("--mmproj-auto") == false) return;
  const std::optional<std::string> path = projector_path(flags);
  if (path && !is_placeholder(*path)) {
    settings.projector = named_projector(*path, job, settings.omissions);
    return;
  }
  const bool named = path || flags.has("-mmu");
  if (!named && !may_have_projector(*job.model)) return;
  std::shared_ptr<const Weights> projector = projector_of(job.model);
  if (!named && !flags.has("-hf")) {
    settings.unloaded_projector = std::move(projector);
  } else if (projector) {
    settings.projector = std::move(projector);
  } else {
    settings.uncounted_projector = true;
    settings.omissions.push_back(
        omission_of(say("the projector"), Flag::Effect::Uncounted, "tower-left-out"));
  }
}

void read_adapters(const Flags& flags, const Job& job, Settings& settings) {
  for (const std::string& path : adapter_paths(flags)) {
    settings.adapters.push_back(companion(job.companions.weights, path));
  }
}

}  // namespace

std::string_view parser_name(const Command& command) {
  const Program program = program_in(command);
  if (program == Program::Chat) return "llama-cli";
  return program == Program::Completion ? "llama-completion" : "llama-server";
}

std::string rejected_part(const Job& job) {
  const Flags flags = flags_of(job.command.value());
  const Release release = release_named(job.release);
  const std::optional<std::string> flash = flags.text("-fa");
  if (flags.has("-fa") && flash.has_value() != has(release, Feature::AutoFlashAttention)) {
    return flash ? say("-fa with a value") : say("-fa without a value");
  }
  return flags.text("-sm") == "row" && !splits_rows(release, job.hardware) ? "-sm row" : "";
}

Settings settings_of(const Job& job) {
  const Flags flags = flags_of(job.command.value());
  Settings settings = default_settings(release_named(job.release, job.rules_left_out));
  if (!job.command_ran) check_flags_exist(flags, settings.release);
  settings.omissions = check_flags(flags, parser_of(job, settings.release));
  if (variable_of(flags.command(), kUnifiedMemory)) {
    const Note note =
        warning("unmodelled-variable", say("{unified_memory} lets a full card swap to the host, "
                                           "slowly; the verdict is for the card's own memory",
                                           kUnifiedMemory));
    settings.omissions.push_back({std::string(kUnifiedMemory), Flag::Effect::Unmodelled, note});
  }
  read_cache(flags, settings);
  read_trained_length(flags, *job.model, settings);
  settings.offload = offload_from(flags, settings.release, job.hardware);
  read_fitting(flags, settings.fitting);
  read_saving(flags, settings);
  read_speculation(flags, job, settings);
  read_projector(flags, job, settings);
  read_adapters(flags, job, settings);
  return settings;
}

}  // namespace kvgauge::llamacpp
