#include "engines/transformers/call.h"

#include <fmt/core.h>

#include <vector>

#include "base/text.h"
#include "engines/transformers/setting_values.h"

namespace kvgauge::transformers {
namespace {

Json cache_config_of(const Quantization& quantization) {
  using enum Quantization::Backend;
  if (quantization.backend == Fp8) return Json::Object{{"backend", "fp8"}};
  return Json::Object{{"backend", quantization.backend == Hqq ? "hqq" : "quanto"},
                      {"nbits", quantization.bits},
                      {"q_group_size", quantization.group_size},
                      {"residual_length", quantization.residual_length},
                      {"axis_key", quantization.key_axis},
                      {"axis_value", quantization.value_axis}};
}

/// The only truth value among the arguments is a true one.
std::string python_literal(const Json& value) {
  if (value.object() == nullptr) return value.boolean() ? "True" : value.dump();
  std::vector<std::string> items;
  items.reserve(value.object()->size());
  for (const auto& [name, item] : *value.object()) {
    items.push_back(fmt::format("\"{}\": {}", name, item.dump()));
  }
  return "{" + join(items, ", ") + "}";
}

}  // namespace

Json generation_arguments(const Job& job, const Settings& settings) {
  const SettingValues values(job.options.settings);
  Json generation = Json::Object{{"num_beams", job.load->beams}};
  if (settings.quantization) {
    generation.set("cache_implementation", "quantized")
        .set("cache_config", cache_config_of(*settings.quantization));
  } else if (settings.reserved) {
    generation.set("cache_implementation", settings.offloaded ? "offloaded_static" : "static");
    if (settings.reserved > Positions{1}) generation.set("max_cache_len", settings.reserved->count);
  } else if (settings.offloaded) {
    generation.set("cache_implementation", "offloaded");
  }
  for (const char* name : {"prefill_chunk_size", "logits_to_keep"}) {
    if (const auto value = values.integer(name, 0)) generation.set(name, *value);
  }
  for (const char* name : {"output_logits", "output_scores"}) {
    if (values.is_true(name)) generation.set(name, true);
  }
  return generation;
}

std::string call_for(const Job& job) {
  if (!job.load || job.model->purpose != Purpose::Generation) return {};
  const Load& load = *job.load;
  std::string call =
      load.output ? fmt::format("model.generate(**inputs, max_new_tokens={}", load.output->count)
                  : fmt::format("model.generate(**inputs, max_length={}", longest_in(load).count);
  const Json arguments = generation_arguments(job, settings_of(job));
  for (const auto& [name, value] : *arguments.object()) {
    if (name != "num_beams" || load.beams > 1)
      call += fmt::format(", {}={}", name, python_literal(value));
  }
  return call + ")";
}

}  // namespace kvgauge::transformers
