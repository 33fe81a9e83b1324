#include "render/answer_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "engines/command.h"
#include "input/launch/printed.h"
#include "kvgauge/language.h"
#include "model/figure.h"
#include "plan/from_metrics.h"
#include "question/options.h"
#include "render/layout.h"
#include "render/lines.h"
#include "speed/estimate.h"

namespace kvgauge {
namespace {

using Object = Json::Object;

constexpr int kSchema = 1;

Json group_json(const CacheGroup& group) {
  return Object{{"kind", group.kind},
                {"layers", group.layers},
                {"bytes", group.bytes.count},
                {"working", group.working}};
}

Json cache_json(const CacheSummary& cache) {
  const Figure whole = cache.kv + cache.state;
  return Object{{"kv_bytes", cache.kv.bytes.count},
                {"state_bytes", cache.state.bytes.count},
                {"useful_bytes", cache.useful_bytes.count},
                {"bytes_per_position", cache.bytes_per_position.count},
                {"low", whole.low.count},
                {"high", whole.high.count},
                {"evidence", name_of(whole.evidence)},
                {"format", cache.format},
                {"groups", json_list(cache.groups, group_json)}};
}

Json budget_json(const Budget& budget) {
  Json json = Object{{"name", budget.name}};
  Json lines;
  for (const LineName& name : kLineNames) {
    const Figure& figure = budget.lines.*name.line;
    json.set(fmt::format("{}_bytes", name.key), figure.bytes.count);
    lines.set(name.key, json_of(figure));
  }
  return json.set("total_bytes", budget.total.bytes.count)
      .set("low", budget.total.low.count)
      .set("high", budget.total.high.count)
      .set("evidence", name_of(budget.total.evidence))
      .set("usable_bytes", budget.usable ? Json(budget.usable->bytes.count) : Json())
      .set("in_use_bytes", budget.in_use.count)
      .set("reserved_bytes", budget.reserved.count)
      .set("free_bytes", json_of(budget.free))
      .set("load_lacks_bytes", budget.load_lacks.count)
      .set("usable", json_of(budget.usable))
      .set("lines", lines);
}

/// In tokens a second.
Json speed_lost_json(const Fix& fix) {
  if (!fix.speed || !fix.speed_without) return {};
  const auto lost = [&](SpeedFigure Speed::*figure) {
    return std::max(0.0, ((*fix.speed_without).*figure).value - ((*fix.speed).*figure).value);
  };
  return Object{{"decode", fix.speed->generates ? Json(lost(&Speed::decode)) : Json()},
                {"prefill", lost(&Speed::prefill)}};
}

Json fix_json(const Fix& fix) {
  constexpr std::array kCosts = {"none", "quality", "speed", "capacity", "hardware"};
  return Object{{"summary", fix.summary},
                {"cost", kCosts[static_cast<std::size_t>(fix.cost)]},
                {"price", json_of(fix.price)},
                {"close", fix.close},
                {"speed", json_of(fix.speed)},
                {"speed_lost", speed_lost_json(fix)},
                {"command", command_json(fix.command)},
                {"arguments", json_of(asking::arguments_of(fix.question))}};
}

/// Programs compare it, so it is English in every language, and SPILLS for a chosen offload too.
Json verdict_json(Verdict verdict) {
  const InLanguage for_programs(Language::English);
  verdict.spill_chosen = false;
  return json_of(verdict_words(verdict));
}

Json spill_json(const Verdict& verdict) {
  if (verdict.spill.empty()) return {};
  return Object{{"what", verdict.spill},
                {"bytes_per_token", verdict.spill_per_token.count},
                {"chosen", verdict.spill_chosen}};
}

}  // namespace

Json json_of(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json json_of(const Figure& figure) {
  return Object{{"bytes", figure.bytes.count},
                {"low", figure.low.count},
                {"high", figure.high.count},
                {"evidence", name_of(figure.evidence)},
                {"basis", json_of(figure.basis)}};
}

Json json_of(const Note& note) {
  return Object{{"level", note.level == Note::Level::Warning ? "warning" : "remark"},
                {"code", note.code},
                {"text", note.text}};
}

Json json_of(const ModelSummary& model) {
  return Object{{"name", model.name},
                {"source", json_of(model.source)},
                {"hub_id", json_of(model.hub_id)},
                {"revision", json_of(model.revision)},
                {"family", json_of(model.family)},
                {"scheme", model.scheme},
                {"layers", model.layers},
                {"trained_length", json_of(model.trained_length)}};
}

Json json_of(const WeightSummary& weights) {
  return json_of(weights.size)
      .set("parameters", weights.parameters)
      .set("format", weights.format)
      .set("origin", weights.origin)
      .set("draft_parameters", weights.draft_parameters)
      .set("draft_bytes", weights.draft_bytes.count);
}

Json json_of(const EngineSummary& engine) {
  return Object{{"name", engine.name}, {"release", json_of(engine.release)}};
}

Json json_of(const LoadSummary& load) {
  return Object{{"sequences", load.sequences},
                {"longest", load.longest.count},
                {"shortest", load.shortest.count},
                {"output", json_of(load.output)},
                {"image_tokens", load.image_tokens.count},
                {"shared_prefix", load.shared_prefix.count},
                {"is_capacity", load.is_capacity}};
}

Json json_of(const Pool& pool) {
  return json_of(pool.size)
      .set("blocks", json_of(pool.blocks))
      .set("block_size", json_of(pool.block_size))
      .set("sequences", pool.sequences)
      .set("longest_sequence", pool.longest_sequence.count);
}

Json json_of(const SpeedFigure& figure) {
  // The last digits depend on the C library's exp and pow, and so on the machine that answers.
  const auto rounded = [](double real) {
    return to_real(fmt::format("{:.12g}", real)).value_or(real);
  };
  return Object{{"value", rounded(figure.value)},
                {"low", rounded(figure.low)},
                {"high", rounded(figure.high)},
                {"evidence", name_of(figure.evidence)},
                {"basis", json_of(figure.basis)}};
}

Json json_of(const Speed& speed) {
  const auto of_answers = [&](const SpeedFigure& figure) {
    return speed.generates ? json_of(figure) : Json();
  };
  return Object{{"decode", of_answers(speed.decode)},
                {"prefill", json_of(speed.prefill)},
                {"first_token", json_of(speed.first_token)},
                {"throughput", of_answers(speed.throughput)},
                {"decode_bound", speed::name_of(speed.decode_bound)},
                {"prefill_bound", speed::name_of(speed.prefill_bound)},
                {"decode_bound_label", speed::bound_words(speed.decode_bound)},
                {"input", speed.input.count},
                {"output", speed.output.count},
                {"clients", speed.clients},
                {"running", speed.running},
                {"corrected", speed.corrected},
                {"assumptions", json_of(speed.assumptions)}};
}

Json json_of(const Answer& answer) {
  const Verdict& verdict = answer.verdict;
  Json json = Object{{"model", json_of(answer.model)},
                     {"engine", json_of(answer.engine)},
                     {"load", json_of(answer.load)},
                     {"cache", cache_json(answer.cache)},
                     {"weights", json_of(answer.weights)},
                     {"scratch", json_of(answer.lines.scratch)},
                     {"outputs", json_of(answer.lines.outputs)},
                     {"runtime", json_of(answer.lines.runtime)},
                     {"devices", json_list(answer.devices, budget_json)},
                     {"host", budget_json(answer.host)},
                     {"pool", json_of(answer.pool)},
                     {"starts", json_of(verdict.starts)},
                     {"fits", json_of(verdict.fits)},
                     {"cannot_tell", verdict.cannot_tell},
                     {"uncounted", json_of(verdict.uncounted)},
                     {"close", verdict.close},
                     {"verdict", verdict_json(verdict)},
                     {"reason", json_of(verdict.reason)},
                     {"spill", spill_json(verdict)},
                     {"speed", json_of(answer.speed)},
                     {"command", command_json(answer.command)},
                     {"call", json_of(answer.call)},
                     {"fixes", json_list(answer.fixes, fix_json)},
                     {"notes", json_of(answer.notes)}};
  if (answer.question.scraped) json.set("metrics", scraped_json(*answer.question.scraped, &answer));
  return json;
}

Json scraped_json(const ScrapedLoad& load, const Answer* answer) {
  const auto real = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  Json pool;
  if (load.pool) {
    pool.set("server_tokens", load.pool->tokens)
        .set("sized_tokens", json_of(pool_beside(load, answer)));
  }
  return Object{{"engine", load.engine->name},
                {"model", json_of(load.model)},
                {"since_start", load.since_start},
                {"seconds", real(load.seconds)},
                {"requests", real(load.requests)},
                {"input", json_of(load.input)},
                {"output", json_of(load.output)},
                {"longest", json_of(load.longest)},
                {"sequences", json_of(load.sequences)},
                {"rate", json_of(load.rate)},
                {"throughput", json_of(load.throughput)},
                {"waiting", load.waiting},
                {"preempted", load.preempted},
                {"pool", pool}};
}

Json command_json(const std::vector<std::string>& words) {
  return words.empty() ? Json() : Json(printed_line(words_of(command_from(words))));
}

std::string document(const Json& body) {
  Object members = {{"schema", kSchema}};
  members.insert(members.end(), body.object()->begin(), body.object()->end());
  return Json(std::move(members)).dump(true) + "\n";
}

}  // namespace kvgauge
