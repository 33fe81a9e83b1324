#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "input/deployment/shell/value.h"
#include "input/launch/command.h"

/// What a command starts, once its wrappers and its container are looked through.
namespace kvgauge::deployment::shell {

struct Route {
  enum class Kind { Other, Server, Client, Shell };

  Kind kind = Kind::Other;
  /// Its words and values are marked text. For `Other`, the words are those after known wrappers.
  Command command;
  const launch::Server* server = nullptr;
  /// The number of the command's words that come before the program's own.
  std::size_t before = 0;
  /// Of the program's own words, how many the image or `--entrypoint` supplies.
  std::size_t supplied = 0;
  bool in_container = false;
  /// The first wrapper that is not known to run what follows it. Empty if there is none.
  std::string guessed;
};

/// Throws InputError as launch::read_command does.
Route route_of(const Values& words, std::span<const launch::Server> servers);

bool is_shell_name(std::string_view program);
bool is_script_name(std::string_view path);
/// The index of the first word that is no known wrapper, option of one, or assignment.
std::size_t past_wrappers(std::span<const std::string> words);
/// Whether the program only handles the words that it is given, as echo, cp and pkill do.
bool only_mentions(std::span<const std::string> words);

/// Whether the command runs where the shell's variables do not reach.
bool is_remote(std::span<const std::string> words);
/// Whether any of the words is one of the `wanted` programs or flags.
bool has_any(std::span<const std::string> words, std::string_view wanted);

/// The words in the notation of launch/words.h, with each gap as its mark.
launch::Words marked_words(const Values& words);

/// The most flags among the words of which one engine knows that they bear on memory.
int memory_flags_in(std::span<const std::string> words, std::span<const launch::Server> servers);

/// Whether a text in any format names an engine's image or its server's program.
bool names_server(std::string text, std::span<const launch::Server> servers);

/// `apptainer exec` or `srun --container-image` as the `docker run` that does the same, with the
/// `exported` variables that it passes on. Any other words are given back.
Values as_docker_run(Values words, const Values& exported);

}  // namespace kvgauge::deployment::shell
