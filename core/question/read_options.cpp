#include <algorithm>
#include <type_traits>

#include "base/text.h"
#include "engines/command.h"
#include "engines/launch_text.h"
#include "model/typed_values.h"
#include "model/word_list.h"
#include "question/options.h"

namespace kvgauge::asking {
namespace {

/// Whether the pieces of "32,768" are also the digits of one number. A length is written that way
/// so often that it is always in doubt; other counts only when a group starts with 0, as in 1,000.
bool reads_as_one_number(const std::vector<std::string>& pieces, bool is_length) {
  const auto rest = std::span(pieces).subspan(1);
  const auto is_group = [](const std::string& piece) {
    return piece.size() == 3 && all_digits(piece);
  };
  if (std::ranges::any_of(rest,
                          [&](const auto& piece) { return is_group(piece) && piece[0] == '0'; })) {
    return true;
  }
  return is_length && !rest.empty() && pieces[0].size() <= 3 && all_digits(pieces[0]) &&
         std::ranges::all_of(rest, is_group);
}

std::string from_base64(std::string_view text, std::string_view label) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  unsigned pending = 0;
  int bits = 0;
  for (const char digit : text) {
    if (digit == '=' || digit == '\n' || digit == '\r') continue;
    const std::size_t value = kDigits.find(digit);
    if (value == std::string_view::npos) refuse("{label} is not valid base64", label);
    pending = pending << 6 | static_cast<unsigned>(value);
    bits += 6;
    if (bits < 8) continue;
    bits -= 8;
    bytes += static_cast<char>(pending >> bits);
  }
  return bytes;
}

/// Reads one value into a field of any type.
struct FieldReader {
  const Json& value;
  const Option& option;
  std::string_view label;

  FieldReader of(const Json& item) const { return {item, option, label}; }
  Json::Array items() const {
    return value.array() != nullptr ? *value.array() : Json::Array(1, value);
  }

  /// A word of a command or a setting, which people also write as a bare number or truth value.
  std::string word() const {
    if (value.string() != nullptr) return *value.string();
    if (!value.real() && !value.boolean()) {
      refuse("{label} is {kind}, expected text", label, value.kind());
    }
    return value.dump();
  }

  /// The items of a list, each of which may be several with commas between them.
  Json::Array listed() const {
    Json::Array all;
    for (const Json& item : items()) {
      if (item.string() == nullptr) {
        all.push_back(item);
        continue;
      }
      const std::vector<std::string> pieces = split(*item.string(), ',');
      if (reads_as_one_number(pieces, option.name == "context")) {
        refuse(
            "{option} {typed}: one number or a list? Write {option} {number} for one, or repeat "
            "{option} for a list",
            label, *item.string(), join(pieces, ""));
      }
      for (const std::string& piece : pieces) {
        if (trim(piece).empty()) {
          refuse("{option} {typed}: an item of the list is empty", label, *item.string());
        }
        all.emplace_back(trim(piece));
      }
    }
    return all;
  }

  void into(std::string& text) const {
    if (option.form == Option::Form::Joined && value.array() != nullptr) {
      std::vector<std::string> words;
      for (const Json& item : *value.array()) words.push_back(of(item).word());
      text = join(words, ",");
      return;
    }
    if (value.string() == nullptr) {
      refuse("{label} is {kind}, expected text in quotes", label, value.kind());
    }
    text = *value.string();
  }
  void into(bool& flag) const {
    if (!value.boolean()) refuse("{label} is {kind}, expected true or false", label, value.kind());
    flag = *value.boolean();
  }
  void into(std::int64_t& number) const {
    if (value.string() == nullptr && !value.integer()) {
      refuse("{label} is {kind}, expected a whole number, such as 4096 or \"8k\"", label,
             value.kind());
    }
    number = value.string() != nullptr ? count_from(label, *value.string()) : *value.integer();
  }
  void into(double& number) const {
    const std::optional<double> read = to_real(trim(word()));
    if (!read) refuse("{option} {typed}: not a number; write it like 40 or 0.5", label, word());
    number = *read;
  }
  void into(Positions& length) const { into(length.count); }
  void into(Bytes& size) const { size = size_from(label, word()); }

  template <typename Value>
  void into(std::optional<Value>& field) const {
    into(field.emplace());
  }

  template <typename Value>
  void into(std::vector<Value>& values) const {
    if constexpr (std::is_same_v<Value, std::string>) {
      if (option.form == Option::Form::Trailing) return into_command(values);
    }
    for (const Json& item : listed()) of(item).into(values.emplace_back());
  }

  void into_command(std::vector<std::string>& command) const {
    if (value.string() != nullptr) {
      command = shell_words(*value.string());
      return;
    }
    if (value.array() == nullptr) {
      refuse("{label} is {kind}, expected a command on one line, or a list of its words", label,
             value.kind());
    }
    for (const Json& item : *value.array()) command.push_back(of(item).word());
  }

  void into(Settings& settings) const {
    if (value.object() != nullptr) {
      for (const auto& [name, item] : *value.object()) settings[name] = of(item).word();
      return;
    }
    for (const Json& item : items()) {
      if (item.string() == nullptr) {
        refuse("{label} is {kind}, expected names with their values", label, value.kind());
      }
      const std::string& setting = *item.string();
      const std::size_t equals = setting.find('=');
      if (equals == 0 || equals == std::string::npos) {
        refuse("{option} {setting}: write NAME=VALUE", label, setting);
      }
      settings[setting.substr(0, equals)] = setting.substr(equals + 1);
    }
  }

  void into(Source& file) const {
    if (value.object() == nullptr) return into(file.name);
    const std::string* name = value["name"].string();
    const std::string* text = value["text"].string();
    const std::string* base64 = value["base64"].string();
    if ((text == nullptr) == (base64 == nullptr)) {
      refuse(
          "{label} must be the file itself, as {{\"name\": ..., \"text\": ...}} or with "
          "\"base64\" for its bytes; no file is opened by name here",
          label);
    }
    file.name = name == nullptr || name->empty() ? std::string(option.name) : *name;
    file.contents =
        std::make_shared<const std::string>(text != nullptr ? *text : from_base64(*base64, label));
  }

  /// A file's name may hold a comma.
  void into(std::vector<Source>& files) const {
    for (const Json& item : items()) of(item).into(files.emplace_back());
  }

  void into_field(const Field& field) const {
    std::visit([this](auto* target) { into(*target = {}); }, field);
  }
};

void set_model_file(ModelChoice& model, const FieldReader& reader) {
  Source file;
  reader.into(file);
  model.name = file.name;
  model.contents = file.contents;
  if (const auto after = reader.value["bytes_after_headers"].integer(); after >= 0) {
    model.bytes_after_headers = Bytes{*after};
  }
}

[[noreturn]] void refuse_key(Action action, const std::string& key) {
  std::vector<std::string> keys;
  for (const Option& option : all_options()) {
    if (option.belongs_to(action)) keys.emplace_back(option.name);
  }
  refuse("request: \"{key}\" is not a known key{hint}", printable(key), did_you_mean(key, keys));
}

void attach(const HeldFiles& held, Request& request) {
  ModelChoice& model = request.question.model;
  if (held.contains(model.name)) model.contents = held.at(model.name);
  const auto fill = [&](Source& file) {
    if (held.contains(file.name)) file.contents = held.at(file.name);
  };
  for (const Option& option : all_options()) {
    const Field field = option.field(request);
    if (const auto* file = std::get_if<Source*>(&field)) fill(**file);
    if (const auto* files = std::get_if<std::vector<Source>*>(&field)) {
      std::ranges::for_each(**files, fill);
    }
  }
}

}  // namespace

void set_option(Request& request, const Option& option, const Json& value, std::string_view label) {
  const FieldReader reader{value, option, label};
  if (option.name == "model" && value.object() != nullptr) {
    return set_model_file(request.question.model, reader);
  }
  if (option.list == nullptr) return reader.into_field(option.field(request));
  if (option.name == "cache" && value == Json("all")) {
    return set_option(request, option, "dynamic,static,quantized,offloaded", label);
  }
  const Json::Array items = reader.listed();
  if (items.empty()) refuse("{label} is an empty list", label);
  if (items.size() == 1 && value.array() == nullptr) {
    return reader.of(items.front()).into_field(option.field(request));
  }
  reader.into_field(option.list(request));
}

Language language_from(std::string_view code) {
  const std::optional<Language> language = language_named(code);
  if (!language) refuse("--lang {code}: choose en or vi", printable(code));
  return *language;
}

ShellSyntax shell_from(std::string_view name) {
  if (name.empty()) return current_shell();
  if (has_word("posix sh bash zsh", lower(name))) return ShellSyntax::Posix;
  if (has_word("powershell pwsh", lower(name))) return ShellSyntax::PowerShell;
  refuse("--shell {name}: choose posix or powershell", printable(name));
}

Request request_from_json(Action action, const Json& fields, const HeldFiles& held) {
  if (fields.object() == nullptr)
    refuse("the request is {kind}, expected an object", fields.kind());
  const std::string* code = fields["lang"].string();
  const InLanguage language(code == nullptr || code->empty() ? current_language()
                                                             : language_from(*code));
  Request request{action};
  for (auto [key, value] : *fields.object()) {
    std::ranges::replace(key, '-', '_');
    const Option* option = find_option(action, key);
    if (option == nullptr) option = find_question_option(key);
    if (option == nullptr) refuse_key(action, key);
    if (key == "command" && value.string() != nullptr && is_pasted_file(*value.string())) {
      request.pasted = *value.string();
    } else if (!value.is_null() && value != Json("")) {
      set_option(request, *option, value, option->spelling());
    }
  }
  attach(held, request);
  return request;
}

}  // namespace kvgauge::asking
