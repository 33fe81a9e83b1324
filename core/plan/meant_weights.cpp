#include "plan/meant_weights.h"

#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <string>

#include "base/text.h"
#include "message/message.h"
#include "model/figure.h"
#include "model/weight_plan.h"
#include "model/word_list.h"
#include "plan/chosen_model.h"

namespace kvgauge {
namespace {

/// Whether nothing about the model chooses among the GGUFs that are made from it.
bool leaves_format_open(const Job& job) {
  const Model& model = *job.model;
  const bool is_copy = std::ranges::count(model.notes, "copy-built-in", &Note::code) > 0;
  return model.source.kind != Provenance::Kind::Gguf && !is_copy && !job.command_ran &&
         !model.weights.tensors.empty() && has_word("f32 f16 bf16 fp8", model.weights.format);
}

/// "Q4_K_M" of "org/name-GGUF:Q4_K_M", "name-Q4_K_M.gguf" or "name:8b-q4_K_M". Of several GGUFs
/// with none named, Q4_K_M is loaded.
std::optional<std::string> format_named_in(const std::string& name) {
  static const RE2 kFormat(R"(.*?(?:^|[^A-Z0-9])((?:UD-)?I?Q\d_\w+|B?FP?(?:16|32)\b)[^/\\]*)");
  const std::string capitals =
      upper(name.starts_with('<') ? name.substr(0, name.find(" of ")) : name);
  std::string format;
  if (RE2::FullMatch(capitals, kFormat, &format)) return format;
  if (capitals.ends_with("-GGUF")) return "Q4_K_M";
  return std::nullopt;
}

}  // namespace

void assume_weights(Scenario& scenario) {
  const Engine& engine = *scenario.engine;
  ModelChoice& choice = scenario.question.model;
  Job& job = scenario.job;
  if (!engine.loads_gguf || !choice.weights.empty() || !leaves_format_open(job)) return;
  const std::string name = model_in_command(scenario);
  // The engine itself converts a checkpoint that its command names.
  if (job.model->source.kind == Provenance::Kind::Safetensors && name == job.model_argument) return;
  // Any other name stands for files that the user already has, in whatever format they are.
  const bool is_downloaded = name.empty() || name.starts_with("ollama:");

  if (const std::optional<std::string> named = format_named_in(name)) {
    if (!is_gguf_format(*named)) return;
    choice.weights = *named;
    scenario.notes.push_back(remark(
        "weights-from-command",
        say("The weights are planned as {format}, which the command's own model has.", *named)));
  } else if (is_downloaded && !engine.usual_weights.empty() &&
             job.model->purpose == Purpose::Generation) {
    choice.weights = engine.usual_weights;
    scenario.notes.push_back(
        remark("weights-assumed",
               say("No --weights is given, so this is {format}, which {title} usually downloads.",
                   choice.weights, engine.title)));
  } else {
    return;
  }
  job.model = as_chosen(job.model, {.weights = choice.weights});
}

}  // namespace kvgauge
