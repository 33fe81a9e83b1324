// Makes the Python and TypeScript types from the table of options, and fails when the committed
// ones differ. With KVGAUGE_REWRITE=1 it writes them instead.

#include <fmt/core.h>

#include <array>

#include "base/text.h"
#include "environment.h"
#include "question/options.h"
#include "support/expect.h"
#include "support/files.h"
#include "write_file.h"

namespace kvgauge::asking {
namespace question_typings_test {

struct TypeNames {
  const char* python;
  const char* typescript;
};

/// In the order of `Field`.
constexpr std::array<TypeNames, std::variant_size_v<Field>> kTypeNames = {{
    {"bool", "boolean"},
    {"str", "string"},
    {"Count", "number"},
    {"float", "number"},
    {"Count", "number"},
    {"Size", "number"},
    {"File", "SentFile"},
    {"Mapping[str, object]", "Record<string, string>"},
    {"str | Sequence[Path | int]", "string"},
    {"Sequence[Count]", "number[]"},
    {"Sequence[Count]", "number[]"},
    {"File | Sequence[File]", "SentFile[]"},
}};

TypeNames type_names_of(const Option& option) {
  Request request;
  return kTypeNames.at(option.field(request).index());
}

std::string python_type(const Option& option) {
  std::string type = type_names_of(option).python;
  if (option.is_flag()) return type;
  if (option.name.ends_with("dtype")) return "Dtype";
  if (option.name == "requests" || option.name == "trace") type = "Rows";
  const bool is_path = option.value == "FILE" || option.value == "FOLDER" ||
                       option.value == "MODEL" || option.name == "save";
  if (type == "str" && is_path) type = "Path";
  if (option.list != nullptr || option.form == Option::Form::Joined) {
    type += fmt::format(" | Sequence[{}]", type);
  }
  return type + " | None";
}

constexpr const char* kMadeBy =
    "Made from core/question/options.cpp by scripts/write-option-types. Do not edit.";

std::string python_types() {
  std::string text = fmt::format(
      R"py("""The keywords of each function. `kvgauge COMMAND --help` says what each option means."""

# {}

from collections.abc import Mapping, Sequence
from typing import TypedDict

from kvgauge.values import Count, Dtype, File, Path, Rows, Size
)py",
      kMadeBy);
  for (const Action action :
       {Action::Inspect, Action::Size, Action::Fit, Action::Count, Action::Replay, Action::Explain,
        Action::Check, Action::Models, Action::Cards}) {
    const std::string_view name = action_name(action);
    text += fmt::format("\n\nclass {}{}Options(TypedDict, total=False):\n",
                        upper(name.substr(0, 1)), name.substr(1));
    for (const Option& option : all_options()) {
      const bool is_parameter = option.form == Option::Form::Positional ||
                                (action == Action::Replay && option.name == "trace");
      if (!option.belongs_to(action) || is_parameter) continue;
      const bool is_keyword = option.name == "for";
      text +=
          fmt::format("    {}{}: {}\n", option.name, is_keyword ? "_" : "", python_type(option));
    }
  }
  return text;
}

std::string typescript_types() {
  std::string text = fmt::format(R"(// {}

/** No route opens a file by its name. */
export type SentFile = {{ name: string; text: string }} | {{ name: string; base64: string }};

/** The keys of a route's body, each with one value. */
export interface Options {{
)",
                                 kMadeBy);
  for (const Option& option : all_options()) {
    const std::string key = fmt::format("  {}?: ", option.name);
    if (!contains(text, key)) text += fmt::format("{}{};\n", key, type_names_of(option).typescript);
  }
  return text + "}\n";
}

/// Under Node a file may be a path, and a count or a size may be written as on the command line.
std::string npm_type(const Option& option) {
  const TypeNames names = type_names_of(option);
  const std::string_view python = names.python;
  if (option.name == "model" || python == "File") return "string | SentFile";
  if (python.starts_with("File")) return "(string | SentFile)[]";
  if (python.starts_with("Mapping")) return "Record<string, string | number | boolean>";
  if (option.form == Option::Form::Trailing) return "string | string[]";
  std::string type = names.typescript;
  if (type == "number[]") return "(number | string)[]";
  if (python == "Count" || python == "Size") type += " | string";
  const bool takes_list = option.list != nullptr || option.form == Option::Form::Joined;
  return takes_list ? fmt::format("OneOrMore<{}>", type) : type;
}

std::string npm_types() {
  std::string text = fmt::format(R"(// {}

/** A file's contents, in place of its path. */
export type SentFile = {{ name: string; text: string }} | {{ name: string; base64: string }};

export type OneOrMore<Value> = Value | Value[];
)",
                                 kMadeBy);
  for (const char* command :
       {"Inspect", "Size", "Fit", "Replay", "Explain", "Check", "Models", "Cards"}) {
    text += fmt::format("\nexport interface {}Options {{\n", command);
    for (const Option& option : all_options()) {
      if (!option.belongs_to(action_named(lower(command)))) continue;
      text += fmt::format("  {}?: {};\n", option.name, npm_type(option));
    }
    text += "}\n";
  }
  return text;
}

void expect_current(std::string_view path, const std::string& text) {
  if (is_switched_on("KVGAUGE_REWRITE")) write_file(source_path(path), text);
  EXPECT_EQ(source_file(path), text) << path << " is stale; run scripts/write-option-types";
}

TEST(OptionTypes, AreCurrentForPython) {
  expect_current("fronts/python/kvgauge/options.py", python_types());
}

TEST(OptionTypes, AreCurrentForThePage) {
  expect_current("fronts/page/src/api/options.ts", typescript_types());
}

TEST(OptionTypes, AreCurrentForNpm) { expect_current("fronts/npm/src/options.ts", npm_types()); }

}  // namespace question_typings_test
}  // namespace kvgauge::asking
