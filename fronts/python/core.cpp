// kvgauge._core. Python sends a request as JSON, and gets the result of `ask`.

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "background.h"
#include "base/text.h"
#include "library.h"
#include "message/message.h"
#include "question/options.h"
#include "secrets/free_text.h"

namespace kvgauge::python {
namespace {

namespace nb = nanobind;

/// A name from a file or a model may be any bytes.
nb::str text_of(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

std::string bytes_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

/// A keyword that the command does not take is refused as the command would refuse it.
void check_keywords(asking::Action action, const Json& fields) {
  const asking::Request only_language =
      asking::request_from_json(action, Json::Object{{"lang", fields["lang"]}});
  const InLanguage language(
      asking::language_from(only_language.lang.empty() ? "en" : only_language.lang));
  std::vector<std::string> options;
  for (const asking::Option& option : asking::all_options()) {
    if (option.belongs_to(action)) options.push_back(option.spelling());
  }
  for (const auto& [name, value] : *fields.object()) {
    if (asking::find_option(action, name) != nullptr) continue;
    asking::refuse_option(asking::action_name(action), asking::Option{name}.spelling(), options,
                          false);
  }
}

asking::Result ask(std::string_view command, const nb::bytes& json,
                   const std::map<std::string, nb::bytes>& contents,
                   const std::optional<nb::callable>& progress) {
  const asking::Action action = asking::action_named(command);
  const Json fields = Json::parse(bytes_of(json), "request");
  if (fields.object() != nullptr) check_keywords(action, fields);
  asking::HeldFiles held;
  for (const auto& [name, bytes] : contents) {
    held[name] = std::make_shared<const std::string>(bytes_of(bytes));
  }
  const auto work = [request =
                         asking::request_from_json(action, fields, held)](const Watcher& watcher) {
    return asking::ask(request, local_sources(), watcher);
  };
  const auto waiting = [&progress](const std::optional<Progress>& latest) {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (progress && latest) (*progress)(text_of(latest->doing), latest->done, latest->total);
  };
  const nb::gil_scoped_release released;
  return in_background(work, waiting);
}

nb::str render(const asking::Result& result, const std::string& form, bool decimal) {
  using enum Style::Format;
  static const std::map<std::string, Style::Format> kForms = {
      {"text", Text}, {"detail", Text}, {"json", Json}, {"csv", Csv}, {"markdown", Markdown}};
  if (!kForms.contains(form))
    refuse("{form}: choose from text, detail, json, csv and markdown", form);
  std::string rendered;
  {
    const nb::gil_scoped_release released;
    rendered = asking::render_result(result, {kForms.at(form), decimal, form == "detail"});
  }
  return text_of(rendered);
}

nb::list warnings_of(const asking::Result& result) {
  nb::list warnings;
  for (const Note& note : result.warnings) {
    warnings.append(nb::make_tuple(text_of(note.code), text_of(printable(note.text))));
  }
  return warnings;
}

/// The classes are in kvgauge/errors.py.
void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](const char* name, const std::exception& error) {
    const nb::object type = nb::module_::import_("kvgauge.errors").attr(name);
    PyErr_SetObject(type.ptr(), text_of(printable(secrets::without_logins(error.what()))).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise("InputError", error);
  } catch (const Error& error) {
    raise("SystemFailure", error);
  } catch (const std::system_error& error) {
    raise("SystemFailure", error);
  }
}

void define(nb::module_& module) {
  nb::register_exception_translator(translate);
  nb::class_<asking::Result>(module, "Result")
      .def_prop_ro("warnings", warnings_of)
      .def("render", render);
  module.def("ask", ask, nb::arg("command"), nb::arg("request"), nb::arg("contents"),
             nb::arg("progress").none());
  module.def("version", version);
}

}  // namespace
}  // namespace kvgauge::python

NB_MODULE(_core, module) { kvgauge::python::define(module); }
