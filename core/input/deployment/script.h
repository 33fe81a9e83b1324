#pragma once

#include <span>
#include <string>
#include <vector>

#include "input/deployment/found.h"

/// Shell scripts, which are evaluated as far as their own text allows and never run.
namespace kvgauge::deployment {

/// A program that a container or a service manager starts. It may be a server, `sh -c TEXT` with
/// further arguments, or a script among `files`, each also behind a wrapper.
struct Process {
  /// The program and its arguments, with an image's entry point written out. The place of a shell's
  /// text is that of its first line, and each line feed in it counts as a line of the file.
  std::vector<Word> words;
  /// Further commands in the same surroundings, each of which ends before the next starts.
  std::vector<std::vector<Word>> others;
  /// Commands that run beforehand, to fetch, install or write something. A server among them has
  /// ended by the time of `words`.
  std::vector<std::vector<Word>> preparing;
  /// Its environment, each as NAME=value. A value that is not known holds a reference.
  std::vector<Word> variables;
  /// What the references in `words` and `variables` stand for. With one of the kind `Variables`, a
  /// default in a script is not taken, since the variable may be set.
  std::vector<Unknown> unknowns;
  /// `docker run OPTIONS IMAGE`, with the image last and without `-e` or `--entrypoint`. Empty for
  /// a process that runs in no container.
  std::vector<Word> container;
  bool keeps_entry = false;  ///< `words` are only the arguments of the image's own entry point.
  std::string folder;        ///< In which it starts, as a word. Empty where the file names none.
  /// The files that it can run, source or read, by their paths as it sees them. Outside a container
  /// it also sees those beside the file.
  std::vector<SeenFile> files;
};

/// Whether the words, after any known wrappers, start a shell or a file that is named as a script.
bool runs_script(std::span<const std::string> words);

/// The servers that the process starts. Each has its whole words (the container, its variables and
/// folder, then the command), its unknowns, files, models and remarks. The caller adds the name and
/// the resources. Throws InputError for a script that no shell could read, or one beyond a limit.
Found read_process(const Process& process, const LaunchFile& file, const Context& context);

/// Whether a variable is named as one that adds words to a command, and so is usually empty.
bool holds_further_words(std::string_view name);

/// The format of scripts and Slurm jobs.
bool is_script(const LaunchFile& file);
Found read_script(const LaunchFile& file, const Context& context);

}  // namespace kvgauge::deployment
