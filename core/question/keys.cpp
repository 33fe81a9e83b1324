#include "question/keys.h"

#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "message/message.h"
#include "model/arithmetic.h"
#include "question/options.h"

namespace kvgauge::sheets {
namespace {

constexpr auto kIfSet = Key::Shown::IfSet;

/// A key that is no option of the question. It follows the key `after`, or else ends the file.
struct OwnKey {
  Key key;
  std::string_view after;
};

// clang-format off
constexpr OwnKey kOwnKeys[] = {
    {{"model", "revision", "revision", R"("")", "The hub's commit or Ollama's digest.", kIfSet}, "model"},
    {{"model", "tokenizer", "tokenizer", R"("org/name")", "Otherwise the model's own."}, "weights"},
    {{"model", "chat_template", "chat_template", R"("chat.jinja")", "Otherwise the tokenizer's own."}, "tokenizer"},
    {{"engine", "release", "release", R"("")", "The one whose rules apply.", kIfSet}, "engine"},
    {{"load", "requests", "requests", R"("requests.jsonl")", "Your own prompts; otherwise synthetic ones."}},
    {{"load", "stop", "stop", "", "\"length\" runs every answer to the limit; \"model\" lets it end sooner."}},
    {{"load", "stop_texts", "stop_texts", "", "With \"model\": texts that end an answer.", kIfSet}},
    {{"load", "min_speed", "min_speed", "", "For `fit` and `check`: tokens a second of each answer.", kIfSet}},
    {{"load", "max_first_token", "max_first_token", "", "For `fit` and `check`: seconds to the first token.", kIfSet}},
    {{"acceptance", "text", "text", R"("Hanoi")", "Every answer contains it."}},
    {{"acceptance", "pattern", "pattern", R"('^\d+$')", "An RE2 pattern that every answer matches."}},
    {{"acceptance", "json", "json", "true", "Every answer is valid JSON."}},
    {{"acceptance", "recall", "recall", "true", "The answer repeats a fact hidden in the long input."}},
    {{"saved", "weight_format", "weight_format", "", "What the above came to. You are warned when that changes.", kIfSet}},
    {{"saved", "cache_format", "cache_format", "", "", kIfSet}},
};
// clang-format on

std::vector<Key> keys_in_order() {
  std::vector<Key> keys;
  for (const std::string_view table : {"model", "engine", "devices", "load"}) {
    for (const asking::Option& option : asking::all_options()) {
      const asking::SheetLine& line = option.sheet;
      if (line.table != table) continue;
      keys.push_back({table, option.name == table ? "name" : option.name, option.name, line.example,
                      line.meaning, line.example.empty() ? kIfSet : Key::Shown::Always});
    }
  }
  for (const auto& [key, after] : kOwnKeys) {
    const auto before = std::ranges::find(keys, after, &Key::field);
    keys.insert(before == keys.end() ? before : before + 1, key);
  }
  return keys;
}

void set_question_field(Question& question, std::string_view name, const Json& value,
                        std::string_view label) {
  if (value == Json("")) return;
  asking::Option option = *asking::find_question_option(name);
  option.list = nullptr;  // A sheet keeps one question.
  asking::Request request;
  request.question = std::move(question);
  asking::set_option(request, option, value, label);
  question = std::move(request.question);
}

/// The values that a sheet has besides its question's.
template <typename AnySheet, typename Visit>
void for_each_own_field(AnySheet& sheet, const Visit& visit) {
  visit("revision", sheet.revision);
  visit("tokenizer", sheet.tokenizer);
  visit("chat_template", sheet.chat_template);
  visit("requests", sheet.requests);
  visit("min_speed", sheet.targets.min_speed);
  visit("max_first_token", sheet.targets.max_first_token);
  visit("text", sheet.acceptance.text);
  visit("pattern", sheet.acceptance.pattern);
  visit("json", sheet.acceptance.json);
  visit("recall", sheet.acceptance.recall);
  visit("weight_format", sheet.weight_format);
  visit("cache_format", sheet.cache_format);
}

void take(const Json& value, std::string_view label, std::string& text) {
  if (value.string() == nullptr)
    refuse("{label} is {kind}, expected text in quotes", label, value.kind());
  text = *value.string();
}

void take(const Json& value, std::string_view label, bool& flag) {
  if (!value.boolean()) refuse("{label} is {kind}, expected true or false", label, value.kind());
  flag = *value.boolean();
}

void take(const Json& value, std::string_view label, std::optional<double>& number) {
  number = value.real();
  if (!(number > 0.0)) refuse("{label} must be a number above 0, such as 30", label);
}

Json own_json(const std::optional<double>& number) { return number.value_or(0); }
Json own_json(const std::string& text) { return text; }
Json own_json(bool flag) { return flag; }

std::string text_in(const Json& value, std::string_view label) {
  std::string text;
  take(value, label, text);
  return text;
}

Sheet::Stop stop_named(const std::string& name, std::string_view label) {
  if (lower(name) == "length") return Sheet::Stop::Length;
  if (lower(name) == "model") return Sheet::Stop::Model;
  refuse("{label} cannot be \"{name}\"; use \"length\" or \"model\"", label, name);
}

void add_release(std::string& engine, const std::string& release, std::string_view label) {
  if (release.empty()) return;
  if (engine.empty()) refuse("{label} needs the engine's name beside it", label);
  if (contains(engine, "@"))
    refuse("{label} is given twice: the name {engine} has one too", label, engine);
  engine += "@" + release;
}

void check_pattern(const std::string& pattern, std::string_view label) {
  const RE2 compiled(pattern, RE2::Quiet);
  if (!compiled.ok()) refuse("{label} is not an RE2 pattern: {error}", label, compiled.error());
}

}  // namespace

std::span<const Key> all_keys() {
  static const std::vector<Key> kKeys = keys_in_order();
  return kKeys;
}

Json fields_of(const Sheet& sheet) {
  Json fields = asking::question_json(sheet.question);
  // A release without a name would not be read back.
  const std::vector<std::string> parts = split(sheet.question.engine, '@');
  if (parts.size() == 2 && !parts[0].empty()) {
    fields.set("engine", parts[0]).set("release", parts[1]);
  }
  for_each_own_field(sheet, [&]<typename Value>(const char* name, const Value& value) {
    if (value != Value{}) fields.set(name, own_json(value));
  });
  fields.set("stop", sheet.stop == Sheet::Stop::Length ? "length" : "model");
  if (!sheet.stop_texts.empty()) {
    fields.set("stop_texts", Json::Array(sheet.stop_texts.begin(), sheet.stop_texts.end()));
  }
  return fields;
}

void set_sheet_field(Sheet& sheet, const Key& key, const Json& value, std::string_view place) {
  const std::string label = fmt::format("{}: {}", place, key.name);
  bool is_own = false;
  for_each_own_field(sheet, [&](std::string_view name, auto& field) {
    if (name != key.field) return;
    take(value, label, field);
    is_own = true;
  });
  if (key.field == "pattern") check_pattern(sheet.acceptance.pattern, label);
  if (is_own) return;

  if (key.field == "release") {
    add_release(sheet.question.engine, text_in(value, label), label);
  } else if (key.field == "stop") {
    sheet.stop = stop_named(text_in(value, label), label);
  } else if (key.field == "stop_texts") {
    for (const Json& item : value.array() != nullptr ? *value.array() : Json::Array(1, value)) {
      sheet.stop_texts.push_back(text_in(item, label));
    }
  } else {
    const Count least = key.field == "output" ? 0 : 1;
    if (const auto number = value.integer(); number && *number < least) {
      refuse("{label} is {number}, and must be at least {least}", label, *number, least);
    }
    set_question_field(sheet.question, key.field, value, label);
  }
}

}  // namespace kvgauge::sheets
