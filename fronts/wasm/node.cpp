// The module of the npm package: the command, and one function for its library.

#include <emscripten/bind.h>

#include <filesystem>

#include "ask/ask.h"
#include "base/text.h"
#include "cli/subcommand.h"
#include "cli/terminal.h"
#include "host_sources.h"
#include "kvgauge/shell.h"
#include "library.h"
#include "message/message.h"
#include "question/options.h"
#include "secrets/free_text.h"
#include "wasm/any_machine.h"
#include "wasm/call.h"

namespace kvgauge {
namespace {

using emscripten::val;

class NodeSources : public HostSources {
 public:
  /// Only Node knows where a path with a drive letter leads.
  std::string resolved(const std::string& path) const override {
    return val::module_property("system").call<std::string>("resolved", path);
  }
  std::shared_ptr<const TokenCounter> tokenizer(
      const ModelChoice& /*model*/, const TokenizerOptions& /*options*/) const override {
    refuse(
        "the npm package has no tokenizer; give the requests' lengths, or build the native program "
        "from kvgauge's source, on Linux or in WSL, with: make install");
  }
  Hardware machine(std::span<const Card> known) const override {
    return wasm::read_any_machine(known);
  }
};

class AbsentCommand : public cli::Subcommand {
 public:
  explicit AbsentCommand(const char* name) : name_(name) {}

  About about() const override {
    return {.name = name_,
            .summary = Message("Only in the native program, not in the npm package"),
            .is_absent = true};
  }
  void declare(cli::Options& /*options*/) override {}
  cli::Outcome run(const cli::Call& /*call*/) override {
    refuse(
        "the npm package has no {command}; build the native program from kvgauge's source, on "
        "Linux or in WSL, with: make install",
        name_);
  }

 private:
  const char* name_;
};

ShellSyntax usual_shell() {
  return wasm::platform() == "win32" ? ShellSyntax::PowerShell : ShellSyntax::Posix;
}

/// Prints as the program does, and gives its exit status.
val run_command(const val& words, const val& environment) {
  return wasm::call_with(environment, [&] {
    const auto arguments = emscripten::vecFromJSArray<std::string>(words);
    const cli::Console console = cli::standard_console();
    const InLanguage language(cli::language_of(arguments, console.language));
    const InShell shell(usual_shell());
    return val(static_cast<int>(cli::print(cli::run(arguments, console))));
  });
}

/// Gives the status that the command would, and as `text` the JSON or else the error's words.
val ask_for_library(const std::string& action, const std::string& fields, const val& environment) {
  const auto outcome = [](cli::ExitStatus status, const std::string& text) {
    val reply = val::object();
    reply.set("status", static_cast<int>(status));
    reply.set("text", text);
    return reply;
  };
  return wasm::call_with(environment, [&] {
    const InShell shell(usual_shell());
    try {
      const asking::Result result = asking::ask(
          asking::request_from_json(asking::action_named(action), Json::parse(fields, "options")),
          local_sources());
      return outcome(cli::status_of(result.yes, result.cannot_tell),
                     asking::render_result(result, {Style::Format::Json}));
    } catch (const InputError& error) {
      return outcome(cli::kRefused, secrets::without_logins(error.what()));
    } catch (const std::exception& error) {
      return outcome(cli::kFailed, secrets::without_logins(error.what()));
    }
  });
}

}  // namespace

const Sources& local_sources() {
  static const NodeSources kSources;
  return kSources;
}

namespace cli {

std::unique_ptr<Subcommand> verify_command() { return std::make_unique<AbsentCommand>("verify"); }
std::unique_ptr<Subcommand> report_command() { return std::make_unique<AbsentCommand>("report"); }
std::unique_ptr<Subcommand> serve_command() { return std::make_unique<AbsentCommand>("serve"); }

}  // namespace cli

EMSCRIPTEN_BINDINGS(node) {
  emscripten::function("run", run_command);
  emscripten::function("ask", ask_for_library);
}

}  // namespace kvgauge
