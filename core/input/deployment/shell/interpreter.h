#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "input/deployment/script.h"
#include "input/deployment/shell/expander.h"
#include "input/deployment/shell/launches.h"
#include "input/deployment/shell/route.h"
#include "input/launch/container.h"

/// Follows a script along every way that it could take. A condition that the text decides is
/// followed one way; any other is followed both ways, which `State` then joins.
namespace kvgauge::deployment::shell {

/// What all the shells of one file share.
struct Session {
  struct Text {
    ScriptText source;
    Statement script;
  };

  Session(const LaunchFile& own, const Context& world) : file(own), context(world) {
    ledger.origin_at({own.name});
  }

  const LaunchFile& file;
  const Context& context;
  Ledger ledger;
  Launches launches{ledger};
  std::deque<Text> texts;
  std::set<const Statement*> reached;
  /// The here-documents that no shell has run, by their file and first line.
  std::map<std::pair<int, int>, std::string> documents;
  std::vector<std::string> open_files;
  /// The files that were read, for their comments.
  std::vector<LaunchFile> read_files;
  Origin latest_in_file;  ///< The latest command in the folder of `file`.
  int jobs = 0;
};

/// Where a shell runs, and what its servers have from that.
struct Site {
  Values before;  ///< The words that lead from the outermost shell to this one.
  /// The marked values of the variables that those words give it.
  std::map<std::string, std::string> inherited;
  /// Within a container: where among those words its options start, and the folders outside and
  /// inside when it starts.
  std::optional<std::size_t> options_at;
  Value folder_outside;
  std::string folder_inside;
  std::vector<launch::Mount> mounts;
  bool sees_environment = false;  ///< That of the process that runs kvgauge.
  /// Its `assumed`, `details` and the fields that say how long it runs are each server's.
  Launch common;
};

/// Every function throws InputError, which names the place.
class Interpreter {
 public:
  Interpreter(Session& session, Site site);

  /// As a file that someone runs, with arguments that are not known.
  void run_file(const LaunchFile& file);
  void run_process(const Process& process);
  /// Reports the servers in commands that no way has reached, and in files that it only writes.
  void report_unreached();

 private:
  using Fork = State::Fork;
  struct Function {
    const Statement* body;
    const ScriptText* source;
  };
  struct Loop {
    Fork* ends;
    Fork* round;
  };
  using Saved = std::vector<std::pair<std::string, State::Held>>;
  struct ScriptFile {
    Value text;
    Origin origin;
    std::string path;
  };

  // interpreter.cpp: blocks, conditions and loops.
  void run_text(const ScriptFile& script);
  void run_to_end(const ScriptFile& script);
  void run(const Statement& statement);
  void run_unredirected(const Statement& statement);
  Value captured(const std::function<void()>& action);
  void print(const Value& text);
  void in_subshell(Origin origin, const std::function<void()>& action);
  Value output_of(const WordPart& commands);
  void run_chain(const Statement& chain);
  void run_pipeline(const Statement& pipeline);
  void run_if(const Statement& statement);
  void run_case(const Statement& statement);
  void run_round(const Statement& body, Fork& ends);
  void run_while(const Statement& loop);
  void run_for(const Statement& loop);
  void run_uncounted(Fork& ends, const std::function<void()>& round);
  void run_test(const Statement& test);
  Status run_condition(const Statement& condition);
  void run_simple(const Statement& command);
  void call(const Function& function, const Values& words, bool passes_arguments);
  void restore(const Saved& saved);

  // builtins.cpp: what the shell does itself.
  void dispatch(Values words, bool passes_arguments);
  bool run_builtin(const std::string& name, const Values& words);
  void declare(const Statement& command);
  void leave(const std::string& name, const Values& words);
  void set_options(const Values& words);
  void shift(const Values& words);
  void unset(const Values& words);
  void read_input(const std::string& name, const Values& words);
  void change_folder(const std::string& name, const Values& words);
  void source(const Values& words);
  void set_arguments(Values arguments, std::optional<int> callers_from);

  // entry.cpp: how the outermost shell starts.
  void take_job(const ScriptFile& script);

  // programs.cpp: what other programs do.
  void run_program(Values words);
  bool stop_servers(const launch::Words& words);
  void note_download(std::span<const std::string> words);

  // servers.cpp: what a server has from its shell.
  void start_server(const Values& words, const Route& route, std::optional<std::string> obstacle);
  Values exported();
  Values whole_words(const Values& words);
  void add_files(const Values& words, Launch& launch);

  // children.cpp: further shells.
  void start_shell(const Values& words, const Route& route);
  bool start_quoted(const Values& words, const Route& route);
  Site site_within(const Values& words, const Route& route);
  void run_child(Site site, const Values& variables, const Value& start,
                 const std::function<void(Interpreter&)>& action);

  // suspects.cpp: what may be a server.
  void suspect(const Values& words, const Route& route);
  void report_unread(Origin origin, const std::string& why);
  bool could_be_server(const Values& words, int depth);

  // files.cpp: what the script writes and reads.
  std::string file_key(const Value& path);
  void write_file(const Value& path, Value text, bool appends);
  std::optional<ScriptFile> script_at(const Value& path);
  bool is_there(const Value& path);
  Value folder();

  Session& session_;
  Ledger& ledger_;
  Site site_;
  State state_;
  Expander expander_;
  Origin here_;
  std::vector<Function> functions_;
  /// Where `exit`, `return`, `break` and `continue` lead.
  Fork* exits_ = nullptr;
  Fork* whole_script_ = nullptr;
  Fork* returns_ = nullptr;
  std::vector<Loop> loops_;
  Saved* locals_ = nullptr;
  std::optional<Value> input_;
  int capturing_ = 0;
  bool is_own_image_ = false;  ///< The container that it starts is the one that it has prepared.
};

/// The conditions, one within another, whose branches are tried for a server's program.
inline constexpr int kDeepestChoice = 4;
/// What it costs to look through a command's wrappers, in the ledger's bytes.
inline constexpr std::size_t kRouteBytes = 1024;
/// `$!` of a job is this number plus the job's, which is beyond Linux's process ids.
inline constexpr std::int64_t kFirstJobId = std::int64_t{1} << 22;

}  // namespace kvgauge::deployment::shell
