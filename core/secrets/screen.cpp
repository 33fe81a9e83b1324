#include "secrets/screen.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/text.h"
#include "input/launch/words.h"
#include "kvgauge/error.h"
#include "message/message.h"

namespace kvgauge::secrets {
namespace {

/// Whether a word holds nothing but a reference to a variable or to a file's contents. A default,
/// or any other command, could hold the secret itself.
bool is_bare_reference(const std::string& word) {
  if (!word.starts_with("${")) return false;
  static const RE2 kBare(R"(!|\w+(?::?[?-])?|\((?:cat |< ?)[\w./~$-]+\))");
  const std::vector<launch::Piece> pieces = launch::pieces_of(word);
  return pieces.size() == 1 && pieces.front().is_reference &&
         (RE2::FullMatch(pieces.front().text, kBare) || launch::is_left_out(word));
}

bool is_settings_file(const std::string& word) {
  static const RE2 kFile(R"([^\s={]+\.(?:json|ya?ml|toml))");
  return RE2::FullMatch(word, kFile);
}

/// `me:word@proxy` has the form of a model's tag and revision, so only its name tells it for a
/// login.
bool is_bare_login(std::string_view name, const std::string& word) {
  if (!contains(word, "@")) return false;
  static const RE2 kAddressName(R"((?i)(?:.*[_.-])?(?:host|endpoint|proxy|url|addr|address))");
  static const RE2 kLogin(R"((?s)[^/]*@.*)", RE2::Latin1);
  return RE2::FullMatch(std::string(name), kAddressName) &&
         RE2::FullMatch(without_logins(word), kLogin);
}

/// "API_KEY" for "--api-key".
std::string variable_for(std::string_view name) {
  static const RE2 kOthers(R"(\W+)", RE2::Latin1);
  std::string variable = upper(name.substr(std::min(name.find_first_not_of('-'), name.size())));
  RE2::GlobalReplace(&variable, kOthers, "_");
  const bool usable = variable.size() > 1 && variable.front() >= 'A' && variable.front() <= 'Z';
  return usable ? variable : "VALUE_" + variable;
}

}  // namespace

std::string Screen::value(std::string_view name, const std::string& word, Holds holds,
                          std::string_view variable) {
  if (word.empty() || is_bare_reference(word)) return word;
  if (holds == Holds::Verbatim) return word;
  if (holds != Holds::Private && is_plain_scalar(name, word)) return word;
  if (holds == Holds::Plain || holds == Holds::Settings) {
    if (auto json = json_value(word)) return *std::move(json);
    const bool broken_json = trim(word).starts_with('{');
    if (holds == Holds::Plain ? !broken_json && !is_bare_login(name, word)
                              : is_settings_file(word)) {
      return *shown_.insert(address(word)).first;
    }
  }
  return leave_out(name, word, variable.empty() ? variable_for(name) : std::string(variable));
}

std::string Screen::variable(const std::string& name, const std::string& word) {
  // As after `MODEL=/models/a.gguf; llama-server -m $MODEL`.
  const auto shown = shown_.lower_bound(word);
  if (shown != shown_.end() && (*shown == word || shown->starts_with(word + "/"))) return word;
  return value(name, word, variable_holds(name, word), name);
}

std::string Screen::flag_name(const std::string& word) {
  static const RE2 kName(
      R"((?s)(--[a-z][a-z0-9_-]{0,63}|-[A-Za-z0-9]{1,6}$|-[a-z-]{1,12}$|-.?)(.*))", RE2::Latin1);
  std::string name;
  std::string rest;
  if (word == "--" || !RE2::FullMatch(word, kName, &name, &rest) || rest.empty()) return word;
  return name + value(name, rest, Holds::Unknown);
}

std::string Screen::address(const std::string& word) {
  std::string clean = without_logins(word, &left_out_.values);
  if (clean != word) name_place(say("the login or query of {address}", clean));
  return clean;
}

std::vector<std::string> Screen::references() const {
  std::vector<std::string> references;
  references.reserve(variables_.size());
  for (const auto& entry : variables_) references.push_back(launch::left_out(entry.second));
  return references;
}

std::optional<std::string> Screen::json_value(const std::string& word) {
  if (trim(word).find_first_of("{[") != 0) return std::nullopt;
  try {
    const Json json = Json::parse(word, "");
    // The items of a bare list are as plain as its flag.
    const Json screened = member("name", json);
    return screened == json ? word : screened.dump();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

Json Screen::member(const std::string& key, const Json& json) {
  if (const std::string* text = json.string()) return value(key, *text, key_holds(key));
  if (const Json::Array* items = json.array()) {
    Json::Array screened;
    screened.reserve(items->size());
    for (const Json& item : *items) screened.push_back(member(key, item));
    return screened;
  }
  if (json.object() == nullptr) return json;
  Json::Object screened;
  for (const auto& [name, item] : *json.object()) screened.emplace_back(name, member(name, item));
  return screened;
}

std::string Screen::leave_out(std::string_view place, const std::string& word,
                              std::string_view variable) {
  name_place(std::string(place));
  if (!variables_.contains(word)) {
    const auto is_taken = [&](const std::string& name) {
      return std::ranges::any_of(variables_, [&](const auto& held) { return held.second == name; });
    };
    std::string name(variable);
    if (is_taken(name)) name = fmt::format("{}_{}", variable, variables_.size() + 1);
    variables_[word] = name;
    // llama-server takes several keys in one value.
    const std::string text = launch::text_in(word);
    left_out_.values.push_back(text);
    if (contains(text, ","))
      std::ranges::move(split(text, ','), std::back_inserter(left_out_.values));
  }
  return launch::left_out(variables_[word]);
}

void Screen::name_place(std::string place) {
  if (std::ranges::count(left_out_.places, place) == 0)
    left_out_.places.push_back(std::move(place));
}

}  // namespace kvgauge::secrets
