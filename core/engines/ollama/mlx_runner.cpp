#include "engines/ollama/mlx_runner.h"

#include <algorithm>

#include "base/text.h"
#include "engines/checkpoint.h"
#include "engines/mlx/allocate.h"
#include "engines/mlx/notes.h"
#include "engines/ollama/arguments.h"
#include "message/message.h"
#include "model/figure.h"
#include "model/weight_plan.h"
#include "model/word_list.h"

namespace kvgauge::ollama {
namespace {

/// The families whose classes it has, and whose caches are all plain, rotating or recurrent.
constexpr std::string_view kMlxFamilies =
    "cohere2_moe gemma4_text gemma4_unified_text glm4_moe_lite laguna llama muse_glimmer_text "
    "nemotron_h qwen3 qwen3_5_moe_text qwen3_5_text qwen3_next";
/// It drops the oldest of its kept prompts once they pass this.
constexpr Bytes kMostKeptByMlx = kGiB * 8;
/// It chooses a format for each tensor by rules of its own.
constexpr double kImportUncertainty = 0.1;

bool is_on_mac(const Job& job) {
  const std::vector<Card>& cards = job.hardware.cards;
  return !cards.empty() && cards.front().vendor == Card::Vendor::Apple;
}

/// `create` makes no GGUF of safetensors in newer releases, nor with --experimental in older ones.
bool imports_tensors(const Job& job, const Loading& loading, const Flags& flags) {
  const std::optional<Modelfile> modelfile = modelfile_of(loading, job.companions);
  return modelfile && !is_placeholder(modelfile->from.front()) &&
         job.model->source.kind == Provenance::Kind::Safetensors &&
         (has(release_named(job.release, job.rules_left_out), Feature::PlainImports) ||
          flags.toggle("--experimental") == true);
}

std::shared_ptr<const Model> imported(const std::shared_ptr<const Model>& model,
                                      const std::string& format) {
  if (format.empty()) return model;
  if (!has_word("int4 int8 mxfp4 mxfp8 nvfp4", format)) {
    refuse("--quantize {format}: for safetensors Ollama takes int4, int8, mxfp4, mxfp8 or nvfp4",
           printable(format));
  }
  Model quantised = *model;
  quantised.weights = weights_as(*model, mlx_format_of(format));
  quantised.weights.uncertainty += kImportUncertainty;
  return std::make_shared<const Model>(std::move(quantised));
}

mlx_lm::Settings mlx_settings_of(const Model& model, const Settings& settings) {
  if (!has_word(kMlxFamilies, model.family) || model.purpose != Purpose::Generation) {
    refuse("{name}: kvgauge knows no rules of Ollama's MLX runner for {family}; give a GGUF of it",
           model.name, model.family);
  }
  return {.release = {.version = settings.release.version, .evidence = Evidence::FromSource},
          .model = {.own_caches = true,
                    .windows = mlx_lm::Exceptions::Windows::Always,
                    .keeps_state = true,
                    .loads_towers = true,
                    .loads_draft_layers = true},
          .dtype = mlx_lm::dtype_of(model),
          .serves = true,
          .omissions = settings.omissions};
}

std::optional<Ruling> mlx_holds(const Model& model, const Load& load) {
  if (sequences_in(load) > 1) {
    return Ruling{false, false, say("Ollama's MLX runner serves one request at a time")};
  }
  if (!model.trained_length || longest_in(load) <= *model.trained_length) return std::nullopt;
  return Ruling{false, false,
                say("Ollama's MLX runner stops at the trained length, {trained}",
                    grouped(model.trained_length->count))};
}

}  // namespace

std::shared_ptr<const Model> mlx_model_of(const Job& job) {
  const Model& model = *job.model;
  const Command& command = job.command.value();
  const Loading loading = loading_of(command);
  const Flags flags = loading_flags(command, loading);
  if (imports_tensors(job, loading, flags)) {
    return imported(job.model, lower(flags.text("--quantize").value_or("")));
  }
  if (model.weights.format.starts_with("mlx")) return job.model;
  const std::optional<std::string> runner = flags.text("--runner");
  const bool prefers_mlx =
      is_on_mac(job) && has(release_named(job.release, job.rules_left_out), Feature::RunnerLists);
  const bool is_as_stored = !is_replanned(model) && !model.source.reshaped;
  return is_as_stored && (runner ? runner == "mlx" : prefers_mlx) ? model.mlx_form : nullptr;
}

Allocation allocate_on_mlx(const Job& job, const Model& model) {
  if (!job.hardware.cards.empty() && !is_on_mac(job)) {
    refuse(
        "{name}: Ollama gives these weights to its MLX runner, which is sized only on a Mac; give "
        "a GGUF of the model",
        model.name);
  }
  const Settings settings = settings_of(job);
  // Without a load, a client is expected to keep to num_ctx, although the runner does not.
  std::optional<Load> load = job.load;
  if (!load && settings.context) load = uniform(1, Positions{settings.context->value});
  Allocation allocation =
      mlx_lm::allocate(model, mlx_settings_of(model, settings), job.hardware, load);
  allocation.holds_load = job.load ? mlx_holds(model, *job.load) : std::nullopt;
  Lines& lines = allocation.devices.empty() ? allocation.host : allocation.devices.front();
  lines.saved =
      estimate(kMostKeptByMlx, Bytes{}, kMostKeptByMlx, say("the caches of earlier prompts"));
  if (lines.weights.bytes > Bytes{}) {
    lines.weights.evidence = weakest(lines.weights.evidence, Evidence::FromSource);
  }

  std::erase_if(allocation.notes, mlx_lm::is_about_its_flags);
  std::ranges::copy(settings.release.notes, std::back_inserter(allocation.notes));
  std::ranges::copy(warnings_of(settings.omissions), std::back_inserter(allocation.notes));
  allocation.notes.push_back(
      remark("mlx-runner",
             say("Ollama runs this on its MLX runner, whose cache grows with the prompt. It takes "
                 "no notice of num_ctx, OLLAMA_NUM_PARALLEL or OLLAMA_KV_CACHE_TYPE, and keeps up "
                 "to {size} of earlier prompts besides.",
                 readable(kMostKeptByMlx))));
  return allocation;
}

std::optional<Note> note_on_unread_tag(const Job& job) {
  if (!is_on_mac(job) ||
      !has(release_named(job.release, job.rules_left_out), Feature::RunnerLists) ||
      !has_word(kMlxFamilies, job.model->family) || gguf_checkpoint(job)) {
    return std::nullopt;
  }
  const std::optional<Copy> tag = published_copy(job, Copy::Kind::Ollama);
  if (!tag) return std::nullopt;
  return warning(
      "ollama-mlx-form",
      say("This is sized as a GGUF. If the tag also has an MLX form, Ollama runs that on "
          "a Mac. The kvgauge command finds out, given ollama:{tag} as the model.",
          tag->name));
}

}  // namespace kvgauge::ollama
