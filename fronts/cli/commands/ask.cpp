#include "cli/commands/ask.h"

#include <utility>

#include "ask/ask.h"
#include "ask/sheet_files.h"
#include "base/text.h"
#include "engines/launch_text.h"
#include "library.h"
#include "question/options.h"

namespace kvgauge::cli {
namespace {

Option::Kind kind_of(const asking::Option& option) {
  if (option.form == asking::Option::Form::Positional) {
    return option.repeats() ? Option::Kind::Arguments : Option::Kind::Argument;
  }
  if (option.is_flag()) return Option::Kind::Flag;
  return option.repeats() ? Option::Kind::List : Option::Kind::Value;
}

/// A file or a server that could not be read has the status that it would have alone, unless a
/// verdict already fails the check.
void add_faults(const checking::Check& check, Outcome& outcome) {
  for (const checking::Remark& error : check.errors) {
    outcome.messages += fmt::format("kvgauge: {}\n", printable(error.text));
  }
  if (check.fits == false || check.trouble == checking::Trouble::None) return;
  outcome.status = check.trouble == checking::Trouble::Input ? kRefused : kFailed;
}

}  // namespace

Subcommand::About AskCommand::about() const {
  switch (action_) {
    case asking::Action::Inspect:
      return {"inspect",
              Message("A model's layers, heads, formats and weights"),
              {"kvgauge inspect gemma-3-12b", "kvgauge inspect Qwen/Qwen3-8B",
               "kvgauge inspect model.gguf --json"}};
    case asking::Action::Fit:
      return {
          "fit",
          Message("The models that a machine runs; or the largest load, or the cards, that fit"),
          {"kvgauge fit", "kvgauge fit --for code --context 64k --gpu rtx4070 --ram 64GB",
           "kvgauge fit gemma-3-12b --weights Q4_K_M --gpu rtx4090",
           "kvgauge fit llama-3.1-70b --context 8k --sequences 32",
           "kvgauge fit qwen3.5-27b --engine vllm --requests log.jsonl --sequences 200",
           "kvgauge fit llama-3.1-70b --context 8k --sequences 32 --min-speed 30 --offers "
           "offers.csv",
           "kvgauge fit qwen3-8b --rate 5 --input 2k --output 300 --max-first-token 1",
           "kvgauge fit qwen3-32b --trace day.csv --gpu h100 --max-wait 2"},
          true};
    case asking::Action::Count:
      return {"count",
              Message("Tokens in your requests, after the chat template"),
              {"kvgauge count qwen3-8b requests.jsonl",
               "kvgauge count model.gguf log.jsonl.gz --context 8k --keep-going",
               "kvgauge count qwen3-8b report.txt --one-prompt --as-chat"}};
    case asking::Action::Replay:
      return {
          "replay",
          Message("Resident and queued requests, and their cache, over the time of a trace"),
          {"kvgauge replay llama-3.1-8b --trace day.csv --prefill-rate 5000 --decode-rate 40",
           "kvgauge replay --trace day.csv --gpu h100 -- vllm serve Qwen/Qwen3-32B",
           "kvgauge replay --trace log.jsonl --gpu rtx4090 -- llama-server -m model.gguf -np 8"},
          true};
    case asking::Action::Explain:
      return {"explain",
              Message("Why it ran out of memory: an engine's log beside the calculation"),
              {"kvgauge explain server.log", "kvgauge explain model.gguf server.log --gpu rtx4090"},
              true};
    case asking::Action::Check:
      return {
          "check",
          Message("Whether the servers in your manifests and scripts start and hold their load"),
          {"kvgauge check deployment.yaml", "kvgauge check compose.yaml --gpu l40s",
           "kvgauge check deploy/ --context 8k --sequences 32 --min-speed 30 --markdown",
           "kvgauge check start.sh --gpu rtx4090 --fail-on-close"}};
    case asking::Action::Models:
      return {"models", Message("The built-in models"), {"kvgauge models"}};
    case asking::Action::Cards:
      return {"cards", Message("The cards that --gpu knows"), {"kvgauge cards --cards ours.toml"}};
    case asking::Action::Size:
    case asking::Action::Sheet:
      break;
  }
  return {
      "size",
      Message("The cache and the budget for a load, or for the command after --"),
      {"kvgauge size llama-3.1-8b --input 3072 --output 1024 --sequences 6",
       "kvgauge size qwen3-32b --context 8k,32k --sequences 1,8 --csv",
       "kvgauge size qwen3-8b --requests chats.jsonl --sequences 16 --gpu l40s --save chat.toml",
       "kvgauge size --gpu rtx3060 -- llama-server -m model.gguf -c 32768 -np 4",
       "kvgauge size --gpu h100:2 -- vllm serve Qwen/Qwen3-32B -tp 2"},
      true};
}

void AskCommand::declare(Options& options) {
  for (const asking::Option& option : asking::all_options()) {
    const bool declared_elsewhere =
        option.form == asking::Option::Form::Trailing || option.name == "lang";
    if (!option.belongs_to(action_) || declared_elsewhere) continue;
    const Option::Kind kind = kind_of(option);
    const auto take = [this, kind, name = option.name](const std::string& typed) {
      typed_[name].push_back(kind == Option::Kind::Flag ? Json(true) : Json(typed));
    };
    options.group(option.group)
        .add({kind, option.spelling(), std::string(option.value), option.help, {}, take});
  }
  options.output(style_);
  if (action_ == asking::Action::Check) {
    const auto choose = [this](const std::string&) {
      if (style_.format != Style::Format::Text)
        refuse("choose one of --json, --csv, --markdown and --github");
      style_.format = Style::Format::GitHub;
    };
    options.add({Option::Kind::Flag,
                 "--github",
                 "",
                 Message("The text, and annotations for a GitHub workflow"),
                 {},
                 choose});
  }
  if (action_ == asking::Action::Size || action_ == asking::Action::Check) {
    options.flag("--detail", style_.detail,
                 Message("Show the calculation, and every line, note and fix"));
  }
}

asking::Request AskCommand::request(const Call& call) const {
  asking::Request request{action_};
  for (const auto& [name, values] : typed_) {
    const asking::Option& option = *asking::find_option(action_, name);
    asking::set_option(request, option, values.size() == 1 ? values.front() : Json(values),
                       option.spelling());
  }
  if (call.engine_command.size() == 1 && is_pasted_file(call.engine_command.front())) {
    request.pasted = call.engine_command.front();
  } else {
    request.question.command = call.engine_command;
  }
  request.decimal = style_.decimal;
  // With one argument, that is the log, and the model comes from it.
  if (action_ == asking::Action::Explain && request.log.name.empty()) {
    std::swap(request.log.name, request.question.model.name);
  }
  return request;
}

Outcome AskCommand::run(const Call& call) {
  const asking::Request asked = request(call);
  const asking::Result result = asking::ask(asked, local_sources(), call.console.progress);
  Outcome outcome{status_of(result.yes, result.cannot_tell), asking::render_result(result, style_)};
  for (const Note& note : result.warnings) add_warning(note, outcome);
  if (const auto* check = std::get_if<checking::Check>(&result.value)) {
    add_faults(*check, outcome);
    // The annotations hold these, and a runner would obey a command in a file's name here.
    if (style_.format == Style::Format::GitHub) outcome.messages.clear();
  }
  if (asked.save.empty()) return outcome;
  outcome.messages += say("kvgauge: saved {file}", printable(asked.save)) + "\n";
  if (!names_sheet(asked.save)) {
    outcome.messages += say("kvgauge: as a MODEL, it must end in .toml") + "\n";
  }
  return outcome;
}

}  // namespace kvgauge::cli
