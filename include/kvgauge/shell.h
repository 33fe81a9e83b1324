#pragma once

namespace kvgauge {

enum class ShellSyntax { Posix, PowerShell };

/// The shell for which this thread prints commands. It starts as POSIX. A sheet and a run record
/// hold their commands in one form whatever it is.
ShellSyntax current_shell();

/// While it lives, what this thread renders has its commands in the syntax of `shell`.
class InShell {
 public:
  explicit InShell(ShellSyntax shell);
  InShell(const InShell&) = delete;
  InShell& operator=(const InShell&) = delete;
  ~InShell();

 private:
  ShellSyntax before_;
};

}  // namespace kvgauge
