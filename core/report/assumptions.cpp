#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "message/message.h"
#include "model/arithmetic.h"
#include "render/layout.h"
#include "render/lines.h"
#include "report/differences.h"
#include "report/findings.h"

namespace kvgauge::reporting {
namespace {

class Sentences {
 public:
  void add(std::string text) {
    if (!text.ends_with('.')) text += '.';
    if (std::ranges::count(all, text) == 0) all.push_back(std::move(text));
  }

  std::vector<std::string> all;
};

void add_calculation(Sentences& sentences, const Answer& answer) {
  sentences.add(say("Memory follows the rules of {engine}, with the cache in {format}",
                    engine_title(answer.engine), answer.cache.format));
  if (const auto& weights = answer.weights) {
    sentences.add(say("The weights are {format} ({origin})", weights->format, weights->origin));
  }
  for (const LineName& name : kLineNames) {
    const Figure& figure = answer.lines.*name.line;
    if (figure.evidence == Evidence::Calculated || figure.high == Bytes{}) continue;
    const std::string line = say(name.label);
    const std::string claim =
        figure.evidence == Evidence::Estimated
            ? say("The figure for {line} is an estimate", line)
            : say("The figure for {line} is from the engine's source alone", line);
    std::vector<std::string> details = {figure.basis, range_of(figure, {})};
    std::erase(details, "");
    sentences.add(details.empty() ? claim : fmt::format("{}: {}", claim, join(details, "; ")));
  }
  for (const Budget& device : answer.devices) {
    if (!device.usable) continue;
    sentences.add(say("Each {card} has {size} for programs, and no other program takes more of it",
                      device.name, readable(device.usable->bytes - device.in_use)));
  }
  for (const Note& note : answer.notes) sentences.add(note.text);
}

void add_run(Sentences& sentences, const Setup& setup, const StoredRun& record) {
  const Run& run = record.run;
  const auto add = [&](std::string_view text) {
    sentences.add(fmt::format("{}: {}", record.name, text));
  };
  if (run.server.command.empty() && !run.server.url.empty()) {
    add(say("the server was already running, so its flags are assumed to be the sheet's"));
  }
  if (!shows_devices(run))
    add(say("its devices were not seen, so they are assumed to be the sheet's"));
  if (setup.sheet.question.ram)
    add(say("the run was not limited to the sheet's amount of host memory"));
  if (!run.finished) add(say("it was stopped early; the cases that had finished still count"));
  const EngineSummary& engine = setup.answer.engine;
  const auto ran = run.server.versions.find(engine.name);
  if (ran != run.server.versions.end() && !ran->second.starts_with(engine.release)) {
    add(say("it ran on {engine} {version}, and the calculation is for {release}", engine.title,
            ran->second, engine.release));
  }
  for (const Note& note : run.notes) {
    if (std::ranges::count(setup.answer.notes, note.text, &Note::text) == 0) add(note.text);
  }
}

}  // namespace

std::vector<std::string> assumptions_of(const Setup& setup, const StoredRuns& records) {
  Sentences sentences;
  add_calculation(sentences, setup.answer);
  if (setup.answer.load.shared_prefix > Positions{}) {
    sentences.add(
        say("Lengths are tokens after the chat template, and every answer runs to the output "
            "limit. The budget counts the shared prefix; the test's cases have none. Requests that "
            "wait in a queue hold no cache"));
  } else {
    sentences.add(say(
        "Lengths are tokens after the chat template, every answer runs to the output limit, and no "
        "two sequences share a prefix. Requests that wait in a queue hold no cache"));
  }
  for (const StoredRun* record : records) add_run(sentences, setup, *record);
  return std::move(sentences.all);
}

}  // namespace kvgauge::reporting
