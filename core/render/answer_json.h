#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/json.h"
#include "kvgauge/kvgauge.h"

namespace kvgauge {

Json json_of(const Figure& figure);
Json json_of(const Note& note);
Json json_of(const ModelSummary& model);
Json json_of(const WeightSummary& weights);
Json json_of(const EngineSummary& engine);
Json json_of(const LoadSummary& load);
Json json_of(const Pool& pool);
Json json_of(const SpeedFigure& figure);
Json json_of(const Speed& speed);
Json json_of(const Answer& answer);

inline Json json_of(Bytes bytes) { return bytes.count; }
inline Json json_of(Positions positions) { return positions.count; }
inline Json json_of(std::int64_t number) { return number; }
inline Json json_of(bool truth) { return truth; }
/// Empty text is null.
Json json_of(const std::string& text);

template <typename Value>
Json json_of(const std::optional<Value>& value) {
  return value ? json_of(*value) : Json();
}

template <typename Value>
Json json_of(const std::vector<Value>& values) {
  Json::Array items;
  items.reserve(values.size());
  for (const Value& value : values) items.push_back(json_of(value));
  return items;
}

/// Each of `values` through `convert`.
template <typename Value, typename Convert>
Json json_list(const std::vector<Value>& values, Convert convert) {
  Json::Array items;
  items.reserve(values.size());
  for (const Value& value : values) items.push_back(convert(value));
  return items;
}

/// What `--metrics` showed, with the pool of `answer`, which may be null, beside the server's.
Json scraped_json(const ScrapedLoad& load, const Answer* answer);

/// A command as one line for a shell; null for none.
Json command_json(const std::vector<std::string>& words);

/// The text of a whole document: the schema's version, then the members of `body`.
std::string document(const Json& body);

}  // namespace kvgauge
