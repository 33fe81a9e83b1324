#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engines/allocation.h"
#include "engines/job.h"
#include "engines/log.h"
#include "input/launch/image.h"
#include "message/message.h"

namespace kvgauge {

class Scheduler;
class Flags;
struct Conditions;
struct Flag;
struct ReleaseRule;
enum class Use;
namespace launch {
struct Router;
}
namespace load_test {
struct Server;
}

/// Which of a command's flags `command_for` chooses anew. It keeps the others.
struct Rewrite {
  bool capacity = false;    ///< The length and the slots: just enough for the job's load.
  bool split = false;       ///< The split over cards: one that uses all of the job's.
  bool keep_slots = false;  ///< With `capacity`: leave a limit on requests that share one pool.
  bool model = false;       ///< The model's name: what the command names is not what is sized.
};

/// The same job with one of the engine's settings changed.
struct Change {
  enum class Cost { None, Quality, Speed };
  /// The changes that a search asks for by what they do.
  enum class Kind { Other, TowerOffCards, ExpertsToHost, LayersToHost, SaveLess };

  std::string summary;  ///< In the engine's own words: "-ctk q8_0 -ctv q8_0".
  Cost cost = Cost::None;
  std::string price;  ///< What is given up: "an 8-bit cache can change answers slightly".
  Job job;
  Kind kind = Kind::Other;
};

/// Ever larger changes to one setting, the mildest first.
using Lever = std::vector<Change>;

/// The formats that are offered for an engine, in lists that spaces separate. It may load more.
struct FormatChoices {
  std::string_view weights;
  std::string_view ladder;  ///< The weights that a search tries, the largest first.
  std::string_view caches;
};

inline constexpr std::string_view kGgufFormats = "f16 Q8_0 Q6_K Q5_K_M Q4_K_M IQ4_XS Q3_K_M Q2_K";
inline constexpr std::string_view kGgufLadder = "F16 Q8_0 Q6_K Q5_K_M Q4_K_M IQ4_XS Q3_K_M Q2_K";
inline constexpr std::string_view kTorchFormats = "bf16 fp8 int8 awq gptq nf4 nvfp4 mxfp4";
inline constexpr std::string_view kTorchLadder = "bf16 fp8 awq";

/// The parts of an engine's commands that hold no secret although their names do not show it, in
/// lists that spaces separate. A modelled flag needs no entry.
struct PlainValues {
  std::string_view flags;
  std::string_view verbatim_flags;  ///< These hold a template or a schema.
  std::string_view variables;
  bool model_operand = false;  ///< Its first argument without a flag is a model's name.
  // For a client program that a script may run beside the server.
  std::string_view client;
  std::string_view client_verbs;
  std::string_view client_options;
};

/// How readily someone with one machine would take an engine, when they name none.
enum class Suitability { None, LastResort, Possible, Usual, Best };

inline bool runs_on_any_card(const Card& /*card*/) { return true; }

/// All that kvgauge knows about one engine: facts, and pure functions. Each function throws
/// InputError for a job that the engine would reject on any hardware, or whose layers it cannot
/// size. Code outside the engines asks these fields, and never compares a name.
struct Engine {
  /// What it sets aside for the cache when it starts.
  enum class Reserves {
    Nothing,
    Slots,  ///< As much as its flags ask for, divided among slots.
    Pool,   ///< A share of the cards, whatever the load.
  };

  std::string_view name;   ///< As `--engine` takes it: "llama.cpp".
  std::string_view title;  ///< As its makers write it: "vLLM".
  /// One clause on how it stores the cache, to explain why engines differ.
  Message cache_summary;
  bool is_formula = false;  ///< It is no program, and gives only a floor.
  Reserves reserves = Reserves::Nothing;
  std::string_view share_flag;  ///< Sets the share of the cards that a pool may fill.
  /// For a server that loads several models, and unloads one to make room: limits their number.
  std::string_view loaded_models_variable;

  bool loads_gguf = false;  ///< Its weight formats are GGUF's, not those of safetensors.
  bool uses_torch =
      false;  ///< So it runs on one maker's cards at a time, and loads no MLX weights.
  bool runs_in_process =
      false;  ///< It is a Python library, which `verify` runs through its own script.
  FormatChoices formats;
  /// What its users get when they ask for a model by name alone. Empty for the publisher's format.
  std::string_view usual_weights;

  bool spans_machines = false;
  /// For a server on several nodes: a later node's command, from that of node 0. Nothing where one
  /// command starts them all.
  std::optional<Command> (*command_on_node)(const Command& first, Count node) = nullptr;
  std::string_view address_variable;  ///< It takes "HOST:PORT". Empty where --port sets the port.
  /// Whether it is built for a card, so that it may be chosen or suggested for it.
  bool (*runs_on)(const Card& card) = runs_on_any_card;
  /// A question that names no engine gets the one that runs on all its cards and has the highest
  /// preference for its weights. Null for an engine that must be named.
  int (*preference)(std::string_view weight_format, bool is_gguf) = nullptr;
  /// `fit` without a model tries the most suitable first. Null for an engine that must be named.
  Suitability (*suitability)(const Hardware& hardware, Use use, Count sequences) = nullptr;
  std::string_view copies;          ///< The kinds of `Copy` that it loads, separated by spaces.
  std::string_view projector_flag;  ///< Names a projector that is in a file of its own.

  /// An engine with a command line is always given a command, and reads its settings from that.
  Allocation (*allocate)(const Job& job) = nullptr;
  /// Changes that save memory and keep the load. The planner tries them; none need fit.
  std::vector<Lever> (*levers)(const Job& job) = nullptr;
  /// The rules that changed after one release and up to another, in order. Null without a table.
  std::vector<ReleaseRule> (*rules_between)(std::string_view older,
                                            std::string_view newer) = nullptr;
  /// Refuses a release that is mistyped. Null where releases are dotted numbers.
  void (*check_release)(std::string_view release) = nullptr;
  /// For a Python library: the call that generates with the job's settings.
  std::string (*call_for)(const Job& job) = nullptr;

  // The rest are null for an engine without a command line.

  /// Whether the command's first words are its program.
  bool (*recognises)(const Command& command) = nullptr;
  /// Whether that program only talks to its server. Null where none does.
  bool (*is_client)(const Command& command) = nullptr;
  /// As in launch::Server.
  std::string (*model_asked_for)(const Command& client) = nullptr;
  const launch::Router* router = nullptr;
  std::span<const launch::Image> images;
  std::span<const Flag> (*flags)() = nullptr;
  /// The flags of a command as they were typed, without those of any file that it names.
  Flags (*typed_flags)(const Command& command) = nullptr;
  /// The name of a command's parser in data/release_flags.tsv. Null where that is `name`.
  std::string_view (*parser_name)(const Command& command) = nullptr;
  /// A part of the job's command that the job's release rejects although it has all the flags,
  /// such as a value of one; empty if there is none. Null where only flags come and go.
  std::string (*rejected_part)(const Job& job) = nullptr;
  /// How the names of its own variables begin, up to the first '_', separated by spaces.
  std::string_view variables;
  bool set_by_variables = false;  ///< It has no flags for its settings.
  PlainValues plain;
  /// What the command names. Asked again after each round of reading, since a file can name more.
  std::vector<Input> (*inputs)(const Command& command, const Companions& read) = nullptr;
  /// The job's command, or a new one for `model_argument` if it has none, with the job's options
  /// written as flags and the parts named in `rewrite` chosen anew.
  Command (*command_for)(const Job& job, Rewrite rewrite) = nullptr;
  /// The last start in a log; nothing for a log that is not this engine's.
  std::optional<LoggedStart> (*read_log)(Log log) = nullptr;
  /// Its out-of-memory errors that can be recognised without the start of the log.
  std::span<const StrayRule> stray_failures;
  /// How `verify` starts its server and speaks to it.
  const load_test::Server* server = nullptr;

  /// Its admission of requests, for `replay`. Null for an engine that serves no queue. Refuses a
  /// job with which the engine would not start.
  std::unique_ptr<Scheduler> (*scheduler)(const Job& job, const Conditions& conditions) = nullptr;
  /// For `replay`: why {requests} ended in an error, where "for want of memory" says too little.
  Message failed_requests;
  /// For `fit --trace`: what to do about slots that stay mostly empty.
  Message roomy_slots;
};

/// The formula comes first, and an engine that wraps another comes after that one.
std::span<const Engine* const> all_engines();
/// In any letter case and with or without punctuation. Throws InputError with the choices.
const Engine& engine_named(std::string_view name);
const Engine& engine_running(const Command& command);
const Engine& formula_engine();
/// For a question that has cards and names no engine.
const Engine& default_engine(std::span<const Card> cards, std::string_view weight_format,
                             bool is_gguf);

/// Whether `typed` is `name`, in any letter case and with or without punctuation.
bool is_spelling_of(std::string_view name, std::string_view typed);
/// The names of all engines, and the titles of those that have a command line.
std::vector<std::string> engine_names();
std::vector<std::string> server_titles();
/// What a front needs to offer each engine: its name, title, formats and port.
Json engines_json();

}  // namespace kvgauge
