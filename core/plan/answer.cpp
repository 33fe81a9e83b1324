#include "plan/answer.h"

#include <algorithm>

#include "message/message.h"
#include "model/figure.h"
#include "plan/advice.h"
#include "plan/load_extras.h"
#include "plan/speed.h"
#include "plan/worksheet.h"

namespace kvgauge {
namespace {

LoadSummary load_summary(const Job& job, const Allocation& allocation) {
  if (!job.load) {
    const Sequences capacity = allocation.capacity.value_or(Sequences{});
    return {capacity.count, capacity.length, capacity.length, std::nullopt, true};
  }
  const Load& load = *job.load;
  return {sequences_in(load),
          std::ranges::min(load.groups, {}, &Sequences::length).length,
          longest_in(load),
          load.output,
          false,
          load.image_tokens,
          allocation.shared};
}

CacheSummary cache_summary(const Lines& lines, const Allocation& allocation) {
  return {lines.kv,
          lines.state,
          allocation.useful_bytes,
          allocation.bytes_per_position,
          allocation.cache_format,
          allocation.groups};
}

/// The model's weights as the engine loads them: in its format, on all devices and the host.
std::optional<WeightSummary> loaded_weights(const Model& model, const Allocation& allocation,
                                            const Lines& lines) {
  std::optional<WeightSummary> weights = summary_of(model.weights);
  if (weights) {
    weights->size = lines.weights;
    weights->parameters = allocation.parameters;
    weights->format = allocation.weight_format;
  }
  return weights;
}

void append(std::vector<Note>& notes, const std::vector<Note>& more) {
  notes.insert(notes.end(), more.begin(), more.end());
}

}  // namespace

EngineSummary summary_of(const Engine& engine, const std::string& release) {
  std::string title = engine.is_formula ? say("the formula") : std::string(engine.title);
  return {std::string(engine.name), std::move(title), release};
}

Answer answer_to(const Scenario& scenario) { return answer_to(scenario, judge(scenario)); }

Answer answer_to(const Scenario& scenario, Judgement judgement) {
  const Job& job = scenario.job;
  Allocation& allocation = judgement.allocation;
  std::optional<Speed> speed = speed_of(scenario, judgement);

  Lines lines;
  for (const Budget& device : judgement.devices) lines += device.lines;
  lines += judgement.host.lines;
  if (allocation.pool) {
    allocation.pool->size.evidence = weakest(allocation.pool->size.evidence, job.model->evidence);
  }

  Answer answer{.question = scenario.question,
                .model = summary_of(*job.model),
                .engine = summary_of(*scenario.engine, allocation.release),
                .load = load_summary(job, allocation),
                .cache = cache_summary(lines, allocation),
                .weights = loaded_weights(*job.model, allocation, lines),
                .lines = lines,
                .devices = std::move(judgement.devices),
                .host = std::move(judgement.host),
                .pool = allocation.pool,
                .verdict = std::move(judgement.verdict),
                .notes = job.model->notes};
  answer.speed = std::move(speed);
  if (job.command) answer.command = words_of(*job.command);
  if (scenario.engine->call_for != nullptr) answer.call = scenario.engine->call_for(job);
  append(answer.notes, scenario.notes);
  append(answer.notes, notes_on_sharing(scenario, allocation));
  append(answer.notes, allocation.notes);
  append(answer.notes, advice_on(scenario, answer));
  return answer;
}

}  // namespace kvgauge
