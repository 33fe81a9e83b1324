#include "render/answer_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.h"
#include "engines/engine.h"
#include "input/launch/printed.h"
#include "input/launch/words.h"
#include "load_test/server.h"
#include "message/message.h"
#include "model/arithmetic.h"
#include "model/word_list.h"
#include "plan/from_metrics.h"
#include "render/layout.h"
#include "render/memory_text.h"
#include "render/plans.h"
#include "render/speed_text.h"

namespace kvgauge {
namespace {

constexpr std::size_t kScreenLines = 24;
/// The codes of the remarks that most answers have.
constexpr std::string_view kRoutineRemarks =
    "one-sequence cache-not-quantised projector-not-loaded static-fraction pools "
    "host-not-judged pool-takes-the-rest pool-before-warm-up";

/// Whole lines of an answer. Where a screen cannot hold them all, the least needed are left out.
struct Passage {
  enum class Need { Always, Fix, Remark, FurtherFix, Detail };

  std::string text;
  Need need = Need::Always;
  bool shown = false;
};
using Need = Passage::Need;

std::size_t line_count(std::string_view text) { return std::ranges::count(text, '\n'); }

std::string load_in_tokens(const LoadSummary& load) {
  const std::string sequences = counted(load.sequences, "sequence");
  const std::string longest = counted(load.longest.count, "token");
  if (load.shortest == load.longest) return say("{sequences} of {positions}", sequences, longest);
  return say("{sequences} of {shortest} to {positions}", sequences, grouped(load.shortest.count),
             longest);
}

std::string subject_words(const Answer& answer) {
  const std::string load = load_in_tokens(answer.load);
  if (answer.engine.release.empty()) {
    return say("{model} by {engine}", answer.model.name, answer.engine.title) + ": " + load;
  }
  const std::string engine = engine_title(answer.engine);
  const std::string subject = answer.weights
                                  ? say("{model}, {weights}, on {engine}", answer.model.name,
                                        answer.weights->format, engine)
                                  : say("{model} on {engine}", answer.model.name, engine);
  return subject + ": " + load;
}

std::string opening_text(const Answer& answer) {
  const Verdict& verdict = answer.verdict;
  std::string ruling = verdict_words(verdict);
  if (!ruling.empty() && verdict.fits != false && !verdict.spill.empty()) {
    ruling = say("{verdict}, with {spill}", ruling, verdict.spill);
  }
  std::string speed = answer.speed ? speed_headline(*answer.speed) : "";
  if (answer.speed && answer.devices.empty()) speed = say("on the CPU, {speed}", speed);
  const std::string subject = headline(subject_words(answer), "");
  if (ruling.empty()) return speed.empty() ? subject : subject + headline(speed, "");
  if (width_of(ruling) + 4 + width_of(speed) <= kPageWidth)
    return headline(ruling, speed) + subject;
  return headline(ruling, "") + (speed.empty() ? "" : headline(speed, "")) + subject;
}

std::string causes_text(const Answer& answer, const Style& style, bool detail) {
  const Verdict& verdict = answer.verdict;
  std::string text;
  if (!verdict.reason.empty()) text += labelled(say("Why"), verdict.reason);
  if (verdict.close) {
    const bool spills = verdict.fits == true && !verdict.spill.empty();
    text += labelled(say("Close"),
                     spills ? say("Even with part of the model on the CPU, little memory is left, "
                                  "so it could still run out.")
                            : say("The limit lies inside the range of the estimates, so a "
                                  "run could go either way."));
  }
  if (detail && !verdict.spill.empty() && verdict.fits != false) {
    text += labelled(say("Offload"), say("Each token reads {size} from host memory.",
                                         readable(verdict.spill_per_token, style.decimal)));
  }
  const CacheSummary& cache = answer.cache;
  const bool roomy = cache.useful_bytes < scaled(cache.kv.bytes, 0.75);
  if (!detail && roomy && verdict.fits == true && !answer.load.is_capacity) {
    text += labelled(say("Cache"), say("This load's tokens fill {size} of it ({bytes}).",
                                       readable(cache.useful_bytes, style.decimal),
                                       counted(cache.useful_bytes.count, "byte")));
  }
  if (answer.speed) return text + speed_text(*answer.speed, detail);
  if (verdict.starts != true) return text;
  return text + labelled(say("Speed"), say("Speed cannot be estimated for a card of unknown "
                                           "bandwidth; kvgauge cards lists the known cards."));
}

std::string fix_label(const Answer& answer, const Fix& fix) {
  if (&fix != &answer.fixes.front()) return say("Or");
  return answer.verdict.fits == true ? say("Faster") : say("Fix");
}

std::string uncounted_text(const Answer& answer) {
  if (answer.fixes.empty() || answer.verdict.uncounted.empty()) return {};
  return labelled("", say("Each of these leaves out what is not counted: {uncounted}.",
                          join(answer.verdict.uncounted, ", ")));
}

std::string whole_fix_text(const Answer& answer, const Fix& fix, bool detail) {
  std::string text = labelled(fix_label(answer, fix), fix_words(fix, detail));
  if (fix.command.empty()) return text;
  return text + server_commands_text("", answer.engine, fix.command, "  ");
}

/// The first fix is the one to try, so it has its command, unless the answer's own already runs.
void add_brief_fixes(const Answer& answer, std::vector<Passage>& passages) {
  for (const Fix& fix : answer.fixes) {
    const bool first = &fix == &answer.fixes.front();
    const bool first_of_kind = &fix == &*std::ranges::find(answer.fixes, fix.cost, &Fix::cost);
    passages.push_back({first && answer.verdict.fits == false
                            ? whole_fix_text(answer, fix, false)
                            : labelled(fix_label(answer, fix), fix_words(fix, false)),
                        first ? Need::Always : (first_of_kind ? Need::Fix : Need::FurtherFix)});
  }
  passages.push_back({uncounted_text(answer)});
}

void add_remarks(const Answer& answer, std::vector<Passage>& passages) {
  for (const Note& note : answer.notes) {
    if (note.code == "several-nodes") continue;  // The text has each node's own line.
    std::string text = remarks({&note, 1}, Style::Format::Text);
    if (text.empty() || std::ranges::count(passages, text, &Passage::text) > 0) continue;
    const bool routine = answer.verdict.fits && has_word(kRoutineRemarks, note.code);
    const Need need = has_word(kScrapedRemarks, note.code) ? Need::Always : Need::Remark;
    passages.push_back({std::move(text), routine ? Need::Detail : need});
  }
}

std::string test_words(const Answer& answer) {
  const std::string sheet = answer.sheet.empty() ? "chat.toml" : answer.sheet;
  std::vector<std::string> words = {"kvgauge", "verify", launch::literal(sheet), "--launch"};
  const load_test::Server* server = engine_named(answer.engine.name).server;
  if (server != nullptr && !server->can_be_launched) {
    words.back() = "--url";
    words.push_back(fmt::format("http://127.0.0.1:{}", server->default_port));
    return answer.sheet.empty()
               ? say("No run has confirmed this. Add --save chat.toml, load the model and start "
                     "the server, then: {command}",
                     printed_line(words))
               : say("No run has confirmed this. Load the model and start the server, then: "
                     "{command}",
                     printed_line(words));
  }
  return answer.sheet.empty()
             ? say("No run has confirmed this. Add --save chat.toml, then: {command}",
                   printed_line(words))
             : say("No run has confirmed this. To test it: {command}", printed_line(words));
}

std::vector<Passage> passages_of(const Answer& answer, const Style& style, bool detail) {
  std::vector<Passage> passages = {{causes_text(answer, style, detail)}};
  const bool fails = answer.verdict.fits == false;
  if (!answer.command.empty() && (detail || !fails || answer.fixes.empty())) {
    passages.push_back(
        {server_commands_text(fails ? say("Command") : say("Run"), answer.engine, answer.command)});
  }
  if (answer.verdict.fits == true) {
    passages.push_back({labelled(say("Test"), test_words(answer))});
  }
  if (detail) {
    passages.push_back({fixes_text(answer)});
  } else {
    add_brief_fixes(answer, passages);
  }
  add_remarks(answer, passages);
  return passages;
}

/// The lines that the warnings take on the same screen, before the answer.
std::size_t warning_lines(const Answer& answer) {
  const std::size_t prefix = width_of("kvgauge: warning: ");
  std::size_t lines = 0;
  for (const Note& note : answer.notes) {
    if (note.level == Note::Level::Warning)
      lines += 1 + (prefix + width_of(note.text)) / kPageWidth;
  }
  return lines;
}

/// The passages that `used` lines leave room for, and then what was left out.
std::string one_screen(std::vector<Passage> passages, std::size_t used) {
  for (const Need need : {Need::Always, Need::Fix, Need::Remark, Need::FurtherFix}) {
    for (Passage& passage : passages) {
      if (passage.need != need) continue;
      passage.shown = need == Need::Always || used + line_count(passage.text) < kScreenLines;
      if (passage.shown) used += line_count(passage.text);
    }
  }
  std::string text;
  Count fixes = 0;
  Count notes = 0;
  for (const Passage& passage : passages) {
    if (passage.shown) {
      text += passage.text;
    } else {
      ++(passage.need == Need::Fix || passage.need == Need::FurtherFix ? fixes : notes);
    }
  }
  std::vector<std::string> more = {say("the working")};
  if (fixes > 0)
    more.push_back(fixes == 1 ? say("another fix") : say("{number} more fixes", fixes));
  if (notes > 0) more.push_back(counted(notes, "note"));
  for (; more.size() > 2; more.erase(more.begin())) more[1] = more[0] + ", " + more[1];
  const std::string all =
      more.size() == 1 ? more[0] : say("{first} and {second}", more[0], more[1]);
  return text + labelled(say("More"), say("--detail adds {parts}.", all));
}

}  // namespace

std::string fixes_text(const Answer& answer) {
  std::string text;
  for (const Fix& fix : answer.fixes) text += whole_fix_text(answer, fix, true);
  return text + uncounted_text(answer);
}

std::string answer_text(const Answer& answer, const Style& style) {
  // The formula's answer is its working.
  const bool detail = style.detail || (answer.engine.release.empty() && !answer.verdict.fits);
  std::vector<Passage> passages = passages_of(answer, style, detail);
  if (!detail) {
    const std::string top = opening_text(answer) + "\n" + brief_memory(answer, style) + "\n";
    return top + one_screen(std::move(passages), warning_lines(answer) + line_count(top));
  }
  std::string closing;
  for (const Passage& passage : passages) closing += passage.text;
  return opening_text(answer) + detailed_memory(answer, style) +
         (closing.empty() ? "" : "\n" + closing);
}

}  // namespace kvgauge
