#pragma once

// A server in a launch file as the question that `size` would be asked.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ask/held_sources.h"
#include "ask/launch_input.h"
#include "check/check.h"
#include "engines/engine.h"
#include "question/request.h"

namespace kvgauge {

/// One server with one model.
struct Launched {
  const deployment::FoundServer* found = nullptr;
  std::string name;
  /// Its command and what its annotations say, located. It has cards only if those name them.
  Sheet sheet;
  /// All that it can open: the files of the input that it sees, and then the user's.
  std::shared_ptr<const HeldSources> sources;
  std::optional<Command> command;  ///< May hold secrets. Nothing where it cannot be read.
  const Engine* engine = nullptr;  ///< That of `command`.

  std::optional<deployment::Remark> obstacle;  ///< Why it cannot be sized.
  checking::Trouble trouble = checking::Trouble::None;
  std::vector<deployment::Remark> warnings;
};

/// One for each model that the server loads. Both arguments must outlive them.
std::vector<Launched> launched_by(const deployment::FoundServer& found,
                                  const LaunchInput::Entry& file, const Sources& sources);

/// A refusal of the server's words, at the place of the unknown value that caused it, if one did.
deployment::Remark obstacle_from(const std::string& refusal, const deployment::FoundServer& found);

/// The sheet with the load and the targets of the sheet in `file`, in place of its own.
Sheet with_load_from(const Source& file, Sheet sheet, const Sources& sources);

/// Whether `--server` chooses it: by its name, or by its line, alone or after its file.
bool is_called(const Launched& server, const std::string& name);
/// "chat, embed, deploy.yaml:40".
std::string names_of(const std::vector<Launched>& servers);

/// A request whose MODEL or command was a launch file, with that file's server in its place.
struct RequestFromFile {
  asking::Request request;
  std::vector<Note> notes;
  std::shared_ptr<const HeldSources> sources;  ///< To answer it with.
};

/// Nothing for a request that has no launch file.
std::optional<RequestFromFile> request_from_file(const asking::Request& request,
                                                 const Sources& sources);

}  // namespace kvgauge
