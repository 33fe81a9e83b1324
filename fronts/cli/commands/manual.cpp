#include <fmt/core.h>

#include "cli/subcommand.h"

namespace kvgauge::cli {
namespace {

/// One line of text that roff sets as it is.
std::string roff_line(std::string_view text) {
  std::string line = "\\&";
  for (const char letter : text) {
    line += letter == '\\' ? "\\e" : (letter == '-' ? "\\-" : std::string(1, letter));
  }
  return line + "\n";
}

std::string roff_entry(std::string_view term, std::string_view meaning) {
  return ".TP\n.B\n" + roff_line(term) + roff_line(meaning);
}

std::string roff_heading(std::string_view title) { return fmt::format(".SH {}\n", title); }

std::string manual_opening() {
  // The index of man pages looks for this heading in English.
  return fmt::format(".TH KVGAUGE 1 \"\" \"kvgauge {}\"\n.SH NAME\nkvgauge \\- {}\n", version(),
                     say("how much memory a language model needs for your load")) +
         roff_heading(say("SYNOPSIS")) +
         roff_line(say("kvgauge COMMAND [OPTIONS] [-- ENGINE COMMAND]")) +
         roff_heading(say("DESCRIPTION")) +
         roff_line(
             say("Sizes the KV cache for the engine that you run, sets the whole budget against "
                 "each card, and tests the result on a real server. Every figure says whether it "
                 "is calculated, from-source, estimated, observed or untested.")) +
         ".PP\n" +
         roff_line(say("Options describe the load. After -- comes the command that you would "
                       "really run, whose flags describe the capacity.")) +
         roff_heading(say("COMMANDS"));
}

std::string manual_closing() {
  return roff_heading(say("EXIT STATUS")) + roff_entry("0", say("Answered.")) +
         roff_entry("1", say("Answered no: the load does not fit, or a case of the test failed or "
                             "could not be shown.")) +
         roff_entry("2", say("The input is refused.")) +
         roff_entry("3", say("The network, a server or the system failed.")) +
         roff_entry("4", say("Cannot tell: something that takes memory was not counted, and the "
                             "rest would fit; or check found no server, or could not judge one.")) +
         roff_heading(say("ENVIRONMENT")) +
         roff_entry("HF_TOKEN, HF_ENDPOINT, HF_HOME, HF_HUB_OFFLINE",
                    say("These mean the same as in Hugging Face's own client.")) +
         roff_entry("KVGAUGE_OFFLINE", say("Use no network.")) +
         roff_entry("KVGAUGE_CARDS",
                    say("A file of your own cards, in place of ~/.config/kvgauge/cards.toml.")) +
         roff_entry("LANGUAGE, LC_ALL, LC_MESSAGES, LANG",
                    say("The language of the text, unless --lang, --json or --csv is given.")) +
         roff_entry("NO_COLOR", say("No colour on a terminal.")) + roff_heading(say("SEE ALSO")) +
         roff_line(say("The guide and the reference, in share/doc/kvgauge under the same prefix as "
                       "this page."));
}

std::string section_on(Subcommand& command) {
  const Subcommand::About about = command.about();
  const Options options = options_of(command);
  std::string text = fmt::format(".SS {}\n{}", about.name, roff_line(say(about.summary)));
  for (const Option& option : options.all()) text += roff_entry(usage_of(option), say(option.help));
  text += ".PP\n.EX\n";
  for (const char* example : about.examples) text += roff_line(example);
  return text + ".EE\n";
}

class ManualCommand : public Subcommand {
 public:
  About about() const override {
    return {"manual", Message("The man page, in roff"), {"kvgauge manual | man -l -"}};
  }
  void declare(Options& /*options*/) override {}

  Outcome run(const Call& /*call*/) override {
    std::string page = manual_opening();
    for (const std::unique_ptr<Subcommand>& command : all_subcommands())
      page += section_on(*command);
    return {kAnswered, page + manual_closing()};
  }
};

}  // namespace

std::unique_ptr<Subcommand> manual_command() { return std::make_unique<ManualCommand>(); }

}  // namespace kvgauge::cli
