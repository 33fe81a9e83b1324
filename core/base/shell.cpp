#include "kvgauge/shell.h"

#include <utility>

namespace kvgauge {
namespace {

thread_local ShellSyntax thread_shell = ShellSyntax::Posix;

}  // namespace

ShellSyntax current_shell() { return thread_shell; }

InShell::InShell(ShellSyntax shell) : before_(std::exchange(thread_shell, shell)) {}

InShell::~InShell() { thread_shell = before_; }

}  // namespace kvgauge
