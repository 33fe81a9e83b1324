#include "engines/vllm/settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "engines/flag_check.h"
#include "engines/serving/rank_weights.h"
#include "engines/vllm/adapters.h"
#include "engines/vllm/arguments.h"
#include "engines/vllm/choices.h"
#include "engines/vllm/offload.h"
#include "message/message.h"
#include "model/figure.h"
#include "model/weight_plan.h"
#include "model/word_list.h"

namespace kvgauge::vllm {
namespace {

/// They change kernels, buffers or the profile in ways that are not followed.
constexpr Flag kVariables[] = {
    {.names = "VLLM_BATCH_INVARIANT VLLM_FUSED_MOE_CHUNK_SIZE VLLM_KV_CACHE_LAYOUT "
              "VLLM_USE_V2_MODEL_RUNNER",
     .effect = Flag::Effect::Unmodelled},
    {.names = "VLLM_ALL2ALL_BACKEND VLLM_MLA_DISABLE",
     .effect = Flag::Effect::Uncounted,
     .idle = "0 naive allgather_reducescatter"},
};

bool switched_on(const Command& command, std::string_view variable, bool otherwise) {
  const std::optional<std::string> value = variable_of(command, variable);
  return value ? *value != "0" : otherwise;
}

Rules rules_for(const Job& job) {
  return rules_of(kReleases.named(job.release), job.rules_left_out);
}

void check_own_flags(const Job& job, const Flags& flags, Settings& settings) {
  const FlagParser parser{.program = "vllm",
                          .engine = "vllm",
                          .title = "vLLM",
                          .release = to_string(settings.rules.release),
                          .release_is_named = !job.release.empty(),
                          .command_ran = job.command_ran};
  for (Omission& omission : check_flags(flags, parser)) leave_out(settings, std::move(omission));
}

void check_model(const Job& job, Settings& settings) {
  const Model& model = *job.model;
  const Exceptions& exceptions = settings.exceptions;
  const Version& release = settings.rules.release;
  if (release < exceptions.first_release) {
    refuse("{name}: vLLM has {family} only from {first}; use --engine vllm@{first}", model.name,
           model.family, to_string(exceptions.first_release));
  }
  if (model.encoder && !exceptions.encodes) {
    refuse(
        "{name}: {title} is not known to serve {family} as an encoder; use --engine transformers",
        model.name, "vLLM", model.family);
  }
  if (const auto& last = exceptions.last_release;
      last && Version{release.major, release.minor} > *last) {
    refuse(
        "{name}: vLLM dropped {family} after {last}; use --engine vllm@{last}, or another "
        "engine",
        model.name, model.family, to_string(*last));
  }
  if (model.source.kind != Provenance::Kind::Gguf && !is_gguf_format(model.weights.format)) return;
  if (!settings.rules.reads_gguf && !job.command_ran) {
    refuse(
        "{name}: vLLM {release} cannot load GGUF weights without a plug-in; name the original "
        "checkpoint, or use --engine llama.cpp",
        model.name, to_string(release));
  }
  doubt(settings, "gguf",
        say("vLLM reads GGUF only as an experiment; name the original checkpoint, or use --engine "
            "llama.cpp"));
}

void check_environment(const Job& job, Settings& settings) {
  const Version& release = settings.rules.release;
  if (const std::optional<Note> newer = kReleases.past_newest(release)) {
    settings.notes.push_back(*newer);
  } else if (settings.rules.evidence == Evidence::Estimated ||
             !switched_on(*job.command, "VLLM_USE_V1", true)) {
    doubt(settings, "old-engine",
          say("vLLM's V0 engine, the default before 0.8, is sized by the rules of V1"));
  }
  for (const Flag& variable : kVariables) {
    for (const std::string& name : split(variable.names, ' ')) {
      const std::optional<std::string> value = variable_of(*job.command, name);
      if (!value || has_word(variable.idle, *value)) continue;
      leave_out(settings, omission_of(name, variable.effect, "unmodelled-variable"));
    }
  }
  const auto cut =
      serving::fp8_blocks_cut(*job.model, settings.ranks.expert_cuts, "--enable-expert-parallel");
  if (cut && !settings.rules.cuts_fp8_blocks) settings.notes.push_back(*cut);
  using enum Card::Vendor;
  if (settings.card && settings.card->vendor != Nvidia && settings.card->vendor != Unknown) {
    doubt(settings, "not-cuda",
          settings.card->vendor == Apple ? say("these are vLLM's rules on NVIDIA cards; on {card} "
                                               "it needs a plug-in, which has its own",
                                               settings.card->name)
                                         : say("these are vLLM's rules on NVIDIA cards; on {card} "
                                               "it may choose other kernels and block sizes",
                                               settings.card->name));
  }
}

StateCaching state_caching_of(const Model& model, const Flags& flags, const Settings& settings) {
  const Rules& rules = settings.rules;
  const std::string mode = flags.text("--mamba-cache-mode").value_or("none");
  if (!has_word("none align all", mode)) {
    refuse("vllm --mamba-cache-mode {mode}: choose from none, align and all", printable(mode));
  }
  const bool hybrid =
      first_mixer<Attention>(model) != nullptr || first_mixer<Latent>(model) != nullptr;
  if (!flags.toggle("--enable-prefix-caching").value_or(hybrid && rules.caches_state_by_default)) {
    return StateCaching::None;
  }
  const bool wants_all = mode == "all" || (mode == "none" && rules.prefers_all_state);
  if (wants_all && rules.caches_all_state && settings.exceptions.state_chunk > 0) {
    return StateCaching::All;
  }
  return rules.caches_aligned_state ? StateCaching::Align : StateCaching::None;
}

Paging paging_of(const Job& job, const Flags& flags, Settings& settings) {
  const Rules& rules = settings.rules;
  const bool grouped_layers =
      rules.groups_windows && !flags.toggle("--disable-hybrid-kv-cache-manager")
                                   .value_or(!settings.connector.groups_layers);
  Paging paging{.block_size = flags.integer("--block-size"),
                .backend = upper(flags.text("--attention-backend").value_or("")),
                .drops_windows = flags.toggle("--disable-sliding-window") == true,
                .groups_windows = grouped_layers,
                .groups_chunks =
                    grouped_layers &&
                    switched_on(*job.command, "VLLM_ALLOW_CHUNKED_LOCAL_ATTN_WITH_HYBRID_KV_CACHE",
                                rules.groups_chunks),
                .state_caching = state_caching_of(*job.model, flags, settings)};
  const Json attention = json_of(flags, "--attention-config");
  for (const auto& [key, value] : *attention.object()) {
    if (key == "backend" && value.string() != nullptr) {
      paging.backend = upper(*value.string());
    } else {
      doubt(settings, "unmodelled-flag",
            say("{key} in --attention-config can change memory in a way that the figures leave out",
                printable(key)));
    }
  }
  return paging;
}

bool takes_images(const Flags& flags) {
  if (flags.toggle("--language-model-only") == true) return false;
  if (contains(flags.text("--limit-mm-per-prompt").value_or(""), "=")) return true;  // "image=2"
  const Json limits = json_of(flags, "--limit-mm-per-prompt");
  return limits.find("image") == nullptr ||
         std::ranges::any_of(*limits.object(), [](const Json::Member& limit) {
           return limit.second.integer() != 0 && limit.second["count"].integer() != 0;
         });
}

bool uses_second_runner(const Model& model, const Settings& settings) {
  const Rules& rules = settings.rules;
  const Speculation& speculation = settings.speculation;
  if (speculation.looks_up() && rules.lookup_is_synchronous) return false;
  if (rules.second_runner == SecondRunner::All) return true;
  if (rules.second_runner == SecondRunner::Dense) {
    return first_mixer<Recurrent>(model) == nullptr &&
           model.layers.back().feed_forward.experts == 0;
  }
  const std::optional<Version>& since = settings.exceptions.second_runner_since;
  const std::optional<NumberFormat> stored = find_format(model.weights.format);
  const bool plain =
      stored && bits_per_value(*stored) >= 16 && settings.formats.quantization.empty();
  return since && rules.second_runner_families >= *since && !model.multimodal &&
         (plain || rules.second_runner_quantised);
}

/// `--compilation-config`, where a bare number is its mode.
Json compilation_config(const Flags& flags) {
  const std::optional<Count> mode = to_integer(flags.text("--compilation-config").value_or(""));
  if (!mode) return json_of(flags, "--compilation-config");
  return Json::parse(fmt::format(R"({{"mode": {}}})", *mode), "--compilation-config");
}

bool runs_eagerly(const Flags& flags) {
  return flags.toggle("--enforce-eager") == true || flags.text("--optimization-level") == "0";
}

bool compiles(const Flags& flags) {
  const Json config = compilation_config(flags);
  return !runs_eagerly(flags) && config["mode"] != Json(0) && config["mode"] != Json("NONE");
}

/// Where vLLM cannot estimate its graphs, they come on top of the budget.
bool estimates_graphs(const Job& job, const Settings& settings) {
  const Rules& rules = settings.rules;
  if (is_on(settings, Card::Vendor::Amd) && !rules.budgets_rocm_graphs) return false;
  if (settings.second_runner && !rules.budgets_second_runner_graphs) return false;
  return switched_on(*job.command, "VLLM_MEMORY_PROFILER_ESTIMATE_CUDAGRAPHS",
                     rules.budgets_graphs);
}

/// vLLM captures batches of 1, 2 and 4, then every 8 up to 256, then every 16.
Count graphs_of(const Flags& flags, const Settings& settings) {
  const Json config = compilation_config(flags);
  if (runs_eagerly(flags) || config["cudagraph_mode"] == Json("NONE") ||
      config["cudagraph_mode"] == Json(0)) {
    return 0;
  }
  if (const Json::Array* sizes = config["cudagraph_capture_sizes"].array())
    return std::ssize(*sizes);
  if (const Count sizes = std::ssize(flags.all("--cudagraph-capture-sizes")); sizes > 0)
    return sizes;
  const Batching& batching = settings.batching;
  const Count usual =
      std::min<Count>(product({2, batching.sequences, 1 + settings.speculation.tokens}), 512);
  const Count asked = positive_number(flags, "--max-cudagraph-capture-size")
                          .value_or(config["max_cudagraph_capture_size"].integer().value_or(usual));
  const Count largest = std::clamp<Count>(asked, 1, batching.tokens);
  return std::min<Count>(3, largest / 2 + 1) + std::min<Count>(largest, 256) / 8 +
         std::max<Count>(0, largest - 256) / 16;
}

Memory memory_of(const Job& job, const Flags& flags, const Settings& settings) {
  const Rules& rules = settings.rules;
  Memory memory{.blocks = positive_number(flags, "--num-gpu-blocks-override")};
  if (const auto bytes = positive_number(flags, "--kv-cache-memory-bytes"))
    memory.pool = Bytes{*bytes};

  const bool fixed = memory.pool || memory.blocks;
  const std::optional<bool> asked = flags.toggle("--enable-extensible-kv-cache");
  if (asked == true && fixed) {
    refuse(
        "vllm --enable-extensible-kv-cache: the pool is fixed by another flag; leave the flag out");
  }
  if (asked == true && !rules.extensible) {
    refuse("vllm --enable-extensible-kv-cache: came with vLLM 0.34; leave the flag out");
  }
  const bool maps_memory =
      !is_on(settings, Card::Vendor::Intel) && !is_on(settings, Card::Vendor::Apple);
  memory.extensible = asked.value_or(rules.extensible && !fixed && maps_memory);
  memory.utilization =
      flags.real("--gpu-memory-utilization").value_or(memory.extensible ? 1 : rules.utilization);
  if (memory.utilization <= 0 || memory.utilization > 1) {
    refuse(
        "vllm --gpu-memory-utilization {utilization}: give a share above 0 and at most 1, such as "
        "0.9",
        memory.utilization);
  }
  memory.budgets_graphs = memory.extensible || estimates_graphs(job, settings);
  memory.compiles = compiles(flags);
  memory.under_wsl = variable_of(*job.command, "VLLM_WSL2_ENABLE_PIN_MEMORY").has_value();
  memory.towers = job.model->multimodal && takes_images(flags);
  memory.profiles_towers = memory.towers && flags.toggle("--skip-mm-profiling") != true;
  memory.whole_towers = flags.text("--mm-encoder-tp-mode") == "data";
  return memory;
}

}  // namespace

void doubt(Settings& settings, std::string code, std::string text) {
  settings.notes.push_back(warning(std::move(code), std::move(text)));
  settings.evidence = Evidence::Estimated;
}

void leave_out(Settings& settings, Omission omission) {
  if (omission.warning) settings.notes.push_back(*omission.warning);
  settings.evidence = Evidence::Estimated;
  settings.omissions.push_back(std::move(omission));
}

int generation_of(const Settings& settings) {
  constexpr int kHopper = 9;
  const int capability = settings.card ? settings.card->compute_capability : 0;
  return capability > 0 ? capability / 10 : kHopper;
}

bool is_on(const Settings& settings, Card::Vendor vendor) {
  return settings.card && settings.card->vendor == vendor;
}

Settings settings_of(const Job& job) {
  const Model& model = *job.model;
  const Flags flags = effective_flags(job.command.value(), job.companions);
  Settings settings{.rules = rules_for(job), .exceptions = exceptions_for(model)};
  settings.evidence = settings.rules.evidence;
  check_own_flags(job, flags, settings);
  check_model(job, settings);
  settings.pools = model.purpose != Purpose::Generation ||
                   !has_word("auto generate draft", flags.text("--runner").value_or("auto"));

  settings.ranks = ranks_of(job, flags);
  if (!job.hardware.cards.empty())
    settings.card = job.hardware.cards[settings.ranks.devices.front()];
  check_environment(job, settings);
  settings.speculation = speculation_of(job, flags, settings);
  settings.formats = formats_of(model, flags, settings);
  settings.adapters = adapters_of(model, flags, settings);
  settings.offload = weight_offload_of(flags, settings);
  settings.connector = connector_of(job, flags, settings);
  settings.second_runner = uses_second_runner(model, settings);
  settings.paging = paging_of(job, flags, settings);
  settings.memory = memory_of(job, flags, settings);
  settings.batching = batching_of(job, flags, settings);
  settings.memory.graphs = graphs_of(flags, settings);
  // Each batch size is captured with adapters and without.
  if (settings.adapters.slots > 0) settings.memory.graphs *= 2;
  return settings;
}

}  // namespace kvgauge::vllm
