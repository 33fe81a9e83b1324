#pragma once

// An engine's part in `verify`, as data and pure functions. verify/ has the sockets and processes.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engines/command.h"

namespace kvgauge::metrics {
struct Names;
}

namespace kvgauge::load_test {

class Dialect;

/// How to start a sheet's server. Nothing that is changed in its command bears on memory.
struct LaunchPlan {
  Command command;  ///< It stays in the foreground, and listens on loopback alone.
  std::string url;
  std::string key;            ///< That the command gives the server.
  bool in_container = false;  ///< Its processes are not the command's own.

  // For a server that starts without a model, and loads one from a store.
  std::string model;
  std::vector<Command> imports;  ///< Make `model`, once the server is up.
  std::string import_name;       ///< What a message calls them: "ollama create".
  std::string modelfile;         ///< The text of the one that they read from the run's folder.
  /// The user's store, where the model is in it: the run's own must first be made to mirror it.
  std::string users_store;
};

// Within the run's folder.
inline constexpr const char* kOwnStore = "models";
inline constexpr const char* kOwnModelfile = "Modelfile";

/// What `verify` has chosen for a launch, and what it can find out about this machine.
struct LaunchSite {
  Command typed;     ///< As the sheet has it.
  std::string host;  ///< For the server to listen at.
  std::string port;
  std::string folder;            ///< The run's own.
  bool model_is_stored = false;  ///< It is in a store or on the hub, and not a file of the user's.
  /// What the shell that launches the command will make of a word.
  std::function<std::string(const std::string& word)> expand;
  /// The store of models that the user's own server would open; empty if there is none.
  std::function<std::string()> users_store;

  /// The same as `expand`, for a value that was read from `command`.
  std::string value_at_launch(const Command& command, const std::string& text) const;
  /// The first of a list of keys that was read from `command`.
  std::string key_in(const Command& command, const std::string& keys) const;
};

/// The value of --port.
std::optional<std::string> port_flag(const Command& command);
/// Gives the command --host and --port, and takes the plan's key from --api-key.
void listen_by_flags(LaunchPlan& plan, const LaunchSite& site);
void set_unless_given(Command& command, const char* variable, const std::string& value);

/// How an engine's server is started and spoken to.
struct Server {
  std::unique_ptr<Dialect> (*dialect)() = nullptr;
  int default_port = 0;
  std::string_view key_variable;  ///< In which its users keep the server's key.
  bool takes_only_text = false;   ///< It cannot be sent tokens, so a test needs a tokenizer.
  bool can_be_launched = true;    ///< Otherwise `prepare` refuses every command.
  /// With these flags it runs code that is not its own, or reads further flags that might.
  std::string_view code_flags;

  /// The command that starts the server for a sheet's command. Null where the two are the same.
  Command (*serving)(const Command& typed) = nullptr;
  /// The model that the line's later steps load. Null where the server's own words name it.
  std::string (*model_loaded)(const Command& typed) = nullptr;
  /// The port that a command asks for.
  std::optional<std::string> (*port_of)(const Command& command) = port_flag;
  /// Makes the plan's command listen at the site. Refuses a command that starts no server.
  void (*prepare)(LaunchPlan& plan, const LaunchSite& site) = listen_by_flags;
  /// What its /metrics calls the figures that give a load. Null where it has none.
  const metrics::Names* metric_names = nullptr;
};

}  // namespace kvgauge::load_test
