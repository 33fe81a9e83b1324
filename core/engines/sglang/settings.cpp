#include "engines/sglang/settings.h"

#include <algorithm>

#include "base/text.h"
#include "engines/flag_check.h"
#include "engines/serving/mixers.h"
#include "engines/serving/rank_weights.h"
#include "engines/sglang/adapters.h"
#include "engines/sglang/arguments.h"
#include "engines/sglang/choices.h"
#include "engines/sglang/offload.h"
#include "message/message.h"
#include "model/figure.h"
#include "model/weight_plan.h"
#include "model/word_list.h"

namespace kvgauge::sglang {
namespace {

using serving::first_mixer;

/// They change the pools or the buffers in ways that are not followed.
constexpr Flag kVariables[] = {
    {.names = "SGLANG_ENABLE_POST_CAPTURE_KV_SIZING SGLANG_OPT_MAMBA_SKIP_DECODE_LOCK "
              "SGLANG_SWA_EVICTION_INTERVAL",
     .effect = Flag::Effect::Unmodelled},
    {.names = "SGLANG_FLASHINFER_WORKSPACE_SIZE SGLANG_MAMBA_CONV_DTYPE SGLANG_MAMBA_SSM_DTYPE "
              "SGLANG_VLM_CACHE_SIZE_MB",
     .effect = Flag::Effect::Uncounted,
     .idle = "0 bfloat16 float16"},
};

void check_release(const Job& job, const Flags& flags, Settings& settings) {
  const std::string release = to_string(settings.rules.release);
  const bool named = !job.release.empty();
  for (const RemovedFlag& removed : removed_flags()) {
    if (!flags.has(removed.name)) continue;
    const std::string last = to_string(removed.last_release);
    const std::string replacement =
        removed.replaces_also.empty()
            ? std::string(removed.replacement)
            : say("{flag} in place of {old_flag}", removed.replacement, removed.replaces_also);
    if (settings.rules.release > removed.last_release && !job.command_ran) {
      refuse(
          "sglang {name}: SGLang {release} rejects it; use {replacement}, or --engine "
          "sglang@{last}",
          removed.name, release, replacement, last);
    }
  }
  const FlagParser parser{.program = "sglang",
                          .engine = "sglang",
                          .title = "SGLang",
                          .release = release,
                          .release_is_named = named,
                          .command_ran = job.command_ran,
                          .underscores = false};
  for (Omission& omission : check_flags(flags, parser)) leave_out(settings, std::move(omission));
  if (const std::optional<Note> newer = kReleases.past_newest(settings.rules.release)) {
    settings.notes.push_back(*newer);
  } else if (settings.rules.release < kOldestRelease) {
    doubt(settings, "older-release",
          say("SGLang {release} is sized by the rules of {oldest_release}, the oldest that are "
              "known; its default static fraction differs",
              release, to_string(kOldestRelease)));
  }
}

void check_model(const Model& model, Settings& settings) {
  const auto refuse_layers = [&](std::string_view cause) {
    refuse("{name}: {cause}; --engine formula gives a floor", model.name, cause);
  };
  const auto* cross = first_mixer<Cross>(model);
  if (first_mixer<Compressed>(model) != nullptr) {
    if (settings.exceptions.page == 0 || settings.rules.release < Version{1, 0, 0}) {
      refuse_layers(say("SGLang keeps compressed attention in pools that kvgauge does not size"));
    }
    // A token's share of a padded page is no whole number of bytes, and is rounded here.
    settings.evidence = Evidence::Estimated;
  }
  if (model.encoder && !settings.exceptions.encodes) {
    refuse(
        "{name}: {title} is not known to serve {family} as an encoder; use --engine transformers",
        model.name, "SGLang", model.family);
  }
  if (cross != nullptr && !cross->images_only) {
    refuse_layers(say("kvgauge does not size an encoder-decoder on SGLang"));
  }
  if (first_mixer<Recurrent>(model) != nullptr && !settings.exceptions.keeps_state) {
    refuse_layers(say("SGLang is not known to run the recurrent layers of {family}", model.family));
  }
  if (settings.exceptions.own_pools) {
    doubt(settings, "own-pools",
          say("SGLang has pools or defaults of its own for {family}; this is its general rule",
              model.family));
  }
  if (model.source.kind == Provenance::Kind::Gguf || is_gguf_format(model.weights.format)) {
    leave_out(
        settings,
        {say("the dequantisation of GGUF tensors"), Flag::Effect::Uncounted,
         warning("gguf",
                 say("SGLang reads only some GGUF files, and may widen their tensors; name the "
                     "original checkpoint, or use --engine llama.cpp"))});
  }
}

void check_environment(const Command& command, const Flags& flags, Settings& settings) {
  for (const Flag& variable : kVariables) {
    for (const std::string& name : split(variable.names, ' ')) {
      const std::optional<std::string> value = variable_of(command, name);
      if (!value || has_word(variable.idle, *value)) continue;
      leave_out(settings, omission_of(name, variable.effect, "unmodelled-variable"));
    }
  }
  const std::string device = flags.text("--device").value_or("cuda");
  if (device != "cuda" || generation_of(settings) == 0) {
    doubt(settings, "not-cuda",
          say("these are SGLang's rules on NVIDIA cards; on {device} it may choose other kernels, "
              "pages and shares of memory",
              device != "cuda" ? printable(device) : settings.card->name));
  }
}

Towers towers_of(const Model& model, const Flags& flags, const Exceptions& exceptions) {
  const bool loaded =
      model.multimodal && !flags.has("--language-model-only") && !flags.has("--language-only");
  const bool wanted = flags.has("--enable-multimodal") || !exceptions.images_on_request;
  return {.loaded = loaded,
          .served = loaded && wanted && !flags.has("--disable-multimodal"),
          .whole = flags.toggle("--mm-enable-dp-encoder") == true};
}

std::optional<Card> smallest_card(const Job& job, const Ranks& ranks) {
  const std::vector<Card>& cards = job.hardware.cards;
  if (cards.empty()) return std::nullopt;
  return cards[std::ranges::min(ranks.devices, {},
                                [&](std::size_t place) { return cards[place].usable.bytes; })];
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
  const std::optional<Card>& card = settings.card;
  if (card && card->compute_capability > 0) return card->compute_capability / 10;
  const bool other =
      card && card->vendor != Card::Vendor::Unknown && card->vendor != Card::Vendor::Nvidia;
  return other ? 0 : kHopper;
}

bool switched_on(const Command& command, std::string_view variable, bool otherwise) {
  const std::optional<std::string> value = variable_of(command, variable);
  return value ? has_word("1 true yes y", lower(*value)) : otherwise;
}

Rules rules_for(const Job& job) {
  return rules_of(kReleases.named(job.release), job.rules_left_out);
}

Settings settings_of(const Job& job) {
  const Model& model = *job.model;
  const Flags flags = effective_flags(job.command.value(), job.companions);
  Settings settings{.rules = rules_for(job), .exceptions = exceptions_for(model)};
  settings.evidence = settings.rules.evidence;
  check_release(job, flags, settings);
  check_model(model, settings);
  settings.pools = model.purpose != Purpose::Generation || flags.has("--is-embedding");

  settings.ranks = ranks_of(job, flags, settings.rules);
  const auto cut = serving::fp8_blocks_cut(model, settings.ranks.expert_cuts, "--ep-size");
  if (cut && !settings.rules.cuts_fp8_blocks) settings.notes.push_back(*cut);
  settings.card = smallest_card(job, settings.ranks);
  check_environment(*job.command, flags, settings);
  settings.speculation = speculation_of(job, flags, settings);
  settings.formats = formats_of(model, flags, settings);
  settings.towers = towers_of(model, flags, settings.exceptions);
  settings.batching = batching_of(job, flags, settings);
  settings.paging = paging_of(model, flags, settings);
  settings.graphs = graphs_of(model, flags, settings);
  settings.fraction = fraction_of(model, flags, settings);
  settings.adapters = adapters_of(flags, settings);
  settings.offload = offload_of(job, flags, settings);
  return settings;
}

}  // namespace kvgauge::sglang
