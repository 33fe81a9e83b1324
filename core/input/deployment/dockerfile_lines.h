#pragma once

#include <optional>
#include <string>
#include <vector>

#include "input/deployment/shell/value.h"

/// A Dockerfile's syntax.
namespace kvgauge::deployment {

struct DockerInstruction {
  std::string name;                  ///< In capitals.
  std::vector<std::string> options;  ///< Such as `--from=build`.
  shell::Value text;                 ///< What follows those, with its lines joined.
  std::vector<shell::Value> documents;
  std::vector<std::string> delimiters;  ///< Of each document, with its quotes.
  shell::Origin origin;
};

struct DockerLines {
  char escape = '\\';
  std::vector<DockerInstruction> instructions;
};

/// Throws InputError for what Docker would not build.
DockerLines docker_lines(const LaunchFile& file, shell::Ledger& ledger);

/// The words of `["a", "b"]`. Nothing for any other text, which Docker hands to a shell.
std::optional<shell::Values> exec_form(const shell::Value& text);

}  // namespace kvgauge::deployment
