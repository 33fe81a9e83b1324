#include "check/server.h"

#include <algorithm>
#include <utility>

#include "check/edits.h"
#include "deploy/steady_demand.h"
#include "deploy/targets.h"
#include "engines/command.h"
#include "message/message.h"
#include "model/card_name.h"
#include "model/figure.h"
#include "plan/card_list.h"
#include "plan/fixes.h"
#include "plan/from_metrics.h"
#include "plan/offload.h"
#include "plan/search.h"
#include "plan/speed.h"

namespace kvgauge::checking {
namespace {

constexpr Count kMostCardsOfNode = 16;

using HeldEnd = Bytes Figure::*;

/// The subject and the question, with what others hold at one end of its range.
std::pair<Subject, Question> crowded(const Placed& placed, const Held& others, HeldEnd end) {
  std::pair<Subject, Question> asked{placed.subject, placed.question};
  Hardware& hardware = asked.first.hardware;
  for (std::size_t i = 0; i < placed.cards.size(); ++i) {
    const auto held = others.cards.find(placed.cards[i]);
    if (held == others.cards.end()) continue;
    Card& card = hardware.cards[i];
    card.in_use = std::min(card.in_use + held->second.*end, card.usable.bytes);
  }
  if (const std::optional<Bytes> ram = placed.site.ram(others.host.*end)) {
    hardware.ram = asked.second.ram = ram;
  }
  return asked;
}

Scenario scenario_beside(const Placed& placed, const Held& others, HeldEnd end = &Figure::bytes) {
  const auto [subject, question] = crowded(placed, others, end);
  return scenario_of(subject, question);
}

void set_verdict(CheckedServer& checked, Verdict verdict, const Place& cause) {
  checked.verdict = std::move(verdict);
  checked.cause = cause;
  if (checked.answer) checked.answer->verdict = checked.verdict;
}

void mark_close(CheckedServer& checked) {
  Verdict verdict = checked.verdict;
  verdict.close = true;
  set_verdict(checked, std::move(verdict), checked.cause);
}

void fail_at_start(CheckedServer& checked, const Remark& reason, bool close = false) {
  checked.verdict.starts = false;
  rule_out(checked, reason, close);
  if (checked.answer) checked.answer->speed.reset();
}

/// The server on `count` cards of the kind that it has.
Placed on_cards(Placed placed, Count count) {
  std::vector<Card>& cards = placed.subject.hardware.cards;
  cards.resize(count, Card(cards.front()));
  placed.site.gpu = fmt::format("{}:{}", counted_name(placed.site.gpu).name, count);
  placed.question.gpu = placed.site.gpu;
  placed.cards = card_names_for(command_from(placed.question.command), count);
  return placed;
}

bool takes_command(const Placed& placed) {
  return candidate_of([&] { return scenario_beside(placed, {}); }).scenario.has_value();
}

/// The fewest cards beyond its own, in steps of `step`, on which its command is not refused.
std::optional<Count> more_cards_needed(const Placed& placed, Count step) {
  const Count given = std::ssize(placed.subject.hardware.cards);
  for (Count count = given + step; given > 0 && count <= kMostCardsOfNode * step; count += step) {
    if (takes_command(on_cards(placed, count))) return count;
  }
  return std::nullopt;
}

/// Where the file counts the cards and a refusal goes away with more, `--gpu` cannot mend it.
std::optional<Remark> too_few_asked_for(const Placed& placed) {
  const deployment::Resources& asked = placed.found->resources;
  const Count given = std::ssize(placed.subject.hardware.cards);
  if (asked.cards != given || asked.cards_place == Place{}) return std::nullopt;
  const std::optional<Count> needed = more_cards_needed(placed, 1);
  if (!needed) return std::nullopt;
  return Remark{asked.cards_place,
                say("the command needs {cards}, and the file asks for {number}; ask for more, or "
                    "split the model over fewer",
                    counted(*needed, "card"), given)};
}

/// A refusal that goes away without the cards says that the server does not start on them.
void take_refusal(const Placed& placed, const std::string& refusal, CheckedServer& checked) {
  Subject bare = placed.subject;
  bare.hardware = {};
  const Remark reason{place_named_in(refusal, *placed.found), refusal};
  if (candidate_of([&] { return scenario_of(bare, placed.question); }).scenario) {
    fail_at_start(checked, too_few_asked_for(placed).value_or(reason));
  } else {
    leave_untold(checked, reason);
    checked.trouble = Trouble::Input;
  }
}

/// Whether the limit is what the host's lines run into.
bool is_over_limit(const Placed& placed, const Budget& host) {
  return host.free < Bytes{} && host.usable && host.usable->bytes == placed.site.memory_limit;
}

Bytes host_need(const Budget& host, HeldEnd end) { return host.total.*end - host.lines.saved.*end; }

void judge_memory_limit(const Placed& placed, const Scenario& scenario, CheckedServer& checked) {
  const Budget& host = checked.answer->host;
  if (!is_over_limit(placed, host)) return;
  Scenario unlimited = scenario;
  unlimited.job.hardware.ram.reset();
  if (judge(unlimited).verdict.starts == false) return;
  const Count nodes = placed.found->resources.nodes;
  fail_at_start(
      checked,
      {placed.found->resources.memory_place,
       say("the memory limit is {limit}, and the server needs about {needed} of the host's "
           "memory to start ({evidence})",
           readable(Bytes{host.usable->bytes.count / nodes}),
           readable(Bytes{host_need(host, &Figure::bytes).count / nodes}),
           label_of(host.total.evidence))},
      checked.verdict.close);
}

/// A limit that the cluster may have changed gives no sure verdict, so it makes a fit a close one.
void judge_usual_limit(const Placed& placed, CheckedServer& checked) {
  const deployment::Resources& asked = placed.found->resources;
  if (!asked.usual_memory_limit) return;
  const Bytes needed{host_need(checked.answer->host, &Figure::bytes).count / asked.nodes};
  if (needed <= *asked.usual_memory_limit) return;
  checked.warnings.push_back(
      {checked.place,
       say("the server needs about {needed} of the host's memory, so it is killed unless the "
           "cluster has raised its default limit of {limit}; set resources.limits.memory",
           readable(needed), readable(*asked.usual_memory_limit))});
  if (checked.verdict.fits == true) mark_close(checked);
}

/// A server that is given all the cards of its machine may spread over more than the one on which
/// it was sized. Then a no holds only if more would not help.
void judge_open_count(const Placed& placed, const Held& others, CheckedServer& checked) {
  const deployment::Resources& asked = placed.found->resources;
  const Verdict& verdict = checked.verdict;
  const bool spills = !verdict.spill.empty() && !verdict.spill_chosen;
  if (!placed.site.is_count_open || asked.cards_place == Place{}) return;
  if (placed.subject.hardware.cards.empty() || (verdict.fits != false && !spills)) return;
  for (Count each = 2; each <= kMostCardsOfNode / 2; each *= 2) {
    const Placed larger = on_cards(placed, each * asked.nodes);
    const Verdict more = candidate_of([&] { return scenario_beside(larger, others); }).verdict;
    if (more.fits != true || (!more.spill.empty() && !more.spill_chosen)) continue;
    const Remark doubt{
        asked.cards_place,
        say("it takes all the machine's cards, and fits on {cards} but not on one; say how many "
            "the machine has, as in --gpu {kind}:1 or --gpu {gpu}",
            counted(each, "card"), printable(counted_name(larger.site.gpu).name),
            printable(larger.site.gpu))};
    if (verdict.fits == false) return leave_untold(checked, doubt);
    return checked.warnings.push_back(doubt);
  }
}

/// To whole GiB, with one to spare for what else the processes keep there.
Edit more_shared_memory(const deployment::Resources& asked, Bytes needed) {
  return {asked.shared_memory_place,
          say("the shared memory of {size}", readable(asked.shared_memory.value_or(Bytes{}))),
          readable(kGiB * (ceil_div(needed.count, kGiB.count) + 1))};
}

/// A fix may spread the server over several cards, and so make it need more of /dev/shm.
Bytes shared_memory_after(const Fix& fix, Subject subject) {
  const Candidate fixed = candidate_of([&] {
    if (fix.cost == Fix::Cost::Hardware) {
      subject.hardware.cards = cards_from(fix.question.gpu, subject.known_cards.all());
    }
    return scenario_of(subject, fix.question);
  });
  return fixed.judgement.allocation.shared_memory;
}

void judge_shared_memory(const Placed& placed, const Scenario& scenario, CheckedServer& checked) {
  const deployment::Resources& asked = placed.found->resources;
  if (!asked.shared_memory) return;
  const Allocation allocation = scenario.engine->allocate(scenario.job);
  const Place& place = asked.shared_memory_place;
  if (*asked.shared_memory < allocation.shared_memory) {
    if (checked.verdict.starts == false) return;
    fail_at_start(checked, {place, say("/dev/shm has {size}, and {engine} does not start with less "
                                       "than {needed} there",
                                       readable(*asked.shared_memory), scenario.engine->title,
                                       readable(allocation.shared_memory))});
    const Edit edit = more_shared_memory(asked, allocation.shared_memory);
    checked.fixes.push_back({{.summary = say("{size} of shared memory", edit.after)}, {edit}});
    return;
  }
  const auto is_used = [](const Lines& lines) { return lines.weights.bytes > Bytes{}; };
  const bool has_processes = scenario.engine->uses_torch && !scenario.engine->runs_in_process;
  if (has_processes && std::ranges::count_if(allocation.devices, is_used) > 1 &&
      *asked.shared_memory <= deployment::kUsualSharedMemory) {
    checked.warnings.push_back(
        {place, say("/dev/shm has only {size}, and processes on several cards often run out of it; "
                    "give the container 1 GiB or more of shared memory",
                    readable(*asked.shared_memory))});
  }
}

bool misses(const Targets& targets, double decode, double first_token) {
  return decode < targets.min_speed.value_or(0) ||
         (targets.max_first_token && first_token > *targets.max_first_token);
}

void judge_targets(const Placed& placed, Scenario scenario, CheckedServer& checked) {
  const Targets& targets = placed.targets;
  // One option speaks for all the servers of a file, and one that embeds has no answers.
  if (!targets.any() || scenario.job.model->purpose != Purpose::Generation) return;
  deploy::check_targets(targets, *scenario.job.model);
  if (checked.verdict.fits != true) return;
  if (!checked.answer->speed) {
    leave_untold(checked,
                 {checked.place, say("its speed is not known, so no target can be checked")});
    return;
  }
  const Speed speed = *checked.answer->speed;
  if (!scenario.job.load) {
    scenario.job.load = uniform(1, speed.input + speed.output);
    scenario.job.load->output = speed.output;
  }
  const Candidate tested =
      deploy::held_to(targets, {.any_spill = true}, candidate_of([&] { return scenario; }));
  if (tested.verdict.fits == false) {
    const bool by_estimate = misses(targets, speed.decode.value, speed.first_token.value);
    rule_out(checked, {checked.place, tested.verdict.reason},
             by_estimate && !misses(targets, speed.decode.high, speed.first_token.low));
    checked.remarks.push_back(
        {{}, say("kvgauge fit with the same file and targets gives the cards that meet them")});
  } else if (misses(targets, speed.decode.low, speed.first_token.high)) {
    mark_close(checked);
  }
}

/// Without a memory to judge against, only a no stands.
void require_hardware(const Placed& placed, CheckedServer& checked) {
  const Site& site = placed.site;
  const Answer& answer = *checked.answer;
  const bool lacks_cards = placed.subject.hardware.cards.empty() && !answer.devices.empty();
  if (site.shortage) {
    fail_at_start(checked, *site.shortage);
  } else if (checked.verdict.fits == false) {
    return;
  } else if (site.obstacle) {
    leave_untold(checked, *site.obstacle);
  } else if (lacks_cards) {
    leave_untold(checked,
                 {checked.place, say("{engine} is sized on cards, and this server is given "
                                     "none; name them with --gpu",
                                     answer.engine.title)});
  } else if (!checked.verdict.cannot_tell && !(checked.verdict.fits && checked.verdict.starts)) {
    leave_untold(checked, {checked.place, say("there is no memory to judge against")});
  }
}

FileFix higher_limit(const Placed& placed, const Budget& host) {
  const deployment::Resources& asked = placed.found->resources;
  const std::string enough =
      readable(kGiB * ceil_div(host_need(host, &Figure::high).count / asked.nodes, kGiB.count));
  return {{.summary = say("a memory limit of {size}", enough)},
          {{asked.memory_place,
            say("the memory limit of {size}", readable(asked.memory_limit.value_or(Bytes{}))),
            enough}}};
}

}  // namespace

Held& Held::operator+=(const Held& more) {
  for (const auto& [name, figure] : more.cards) cards[name] += figure;
  host += more.host;
  return *this;
}

Held& Held::operator-=(const Held& part) {
  const auto take = [](Figure& whole, const Figure& some) {
    for (const HeldEnd end : {&Figure::bytes, &Figure::low, &Figure::high}) whole.*end -= some.*end;
  };
  for (const auto& [name, figure] : part.cards) take(cards[name], figure);
  take(host, part.host);
  return *this;
}

Bytes Held::on_cards() const {
  Bytes all;
  for (const auto& card : cards) all += card.second.bytes;
  return all;
}

Placed with_cards_needed(Placed placed) {
  if (!placed.site.is_count_open || takes_command(placed)) return placed;
  const std::optional<Count> needed = more_cards_needed(placed, placed.found->resources.nodes);
  if (!needed) return placed;
  placed = on_cards(std::move(placed), *needed);
  placed.site.is_count_open = false;
  placed.site.warning = {
      placed.found->place,
      say("the file does not say how many cards there are, so it is sized on the {cards} that the "
          "command needs; --gpu {gpu} says that they are there",
          counted(*needed, "card"), printable(placed.site.gpu))};
  return placed;
}

Held held_by(const Placed& placed, const CheckedServer& checked) {
  Held held;
  if (!checked.answer || checked.verdict.starts == false) return held;
  const Answer& answer = *checked.answer;
  Lines host = answer.host.lines;
  host.saved = {};
  held.host = total(host);
  for (std::size_t i = 0; i < std::min(placed.cards.size(), answer.devices.size()); ++i) {
    if (placed.cards[i].empty() || answer.devices[i].total.bytes == Bytes{}) continue;
    held.cards[placed.cards[i]] = answer.devices[i].total;
    // On unified memory, what the host holds is not free on the card either.
    if (placed.subject.hardware.cards[i].shared) held.cards[placed.cards[i]] += held.host;
  }
  return held;
}

CheckedServer judged(const Placed& placed, const Held& others) {
  CheckedServer checked{.place = placed.found->place, .cause = placed.found->place};
  try {
    const Scenario scenario = scenario_beside(placed, others);
    checked.answer = answer_allowing_offload(scenario);
    Answer& answer = *checked.answer;
    answer.notes.insert(answer.notes.end(), placed.notes.begin(), placed.notes.end());
    add_scraped_notes(answer);
    set_verdict(checked, answer.verdict, place_named_in(answer.verdict.reason, *placed.found));
    if (const std::optional<bool> fits = checked.verdict.fits;
        fits && others.host.bytes > Bytes{}) {
      const HeldEnd against = *fits ? &Figure::high : &Figure::low;
      const auto at_end = [&] { return scenario_beside(placed, others, against); };
      if (candidate_of(at_end).verdict.fits != fits) mark_close(checked);
    }
    judge_memory_limit(placed, scenario, checked);
    judge_open_count(placed, others, checked);
    judge_usual_limit(placed, checked);
    judge_shared_memory(placed, scenario, checked);
    require_hardware(placed, checked);
    judge_targets(placed, scenario, checked);
  } catch (const InputError& error) {
    if (checked.answer) {
      leave_untold(checked, {checked.place, error.what()});
      checked.trouble = Trouble::Input;
    } else if (placed.site.shortage) {
      fail_at_start(checked, *placed.site.shortage);
    } else {
      take_refusal(placed, error.what(), checked);
    }
  }
  if (placed.site.warning) checked.warnings.push_back(*placed.site.warning);
  return checked;
}

Sized sized_beside(const Placed& placed, const Held& others) {
  auto [subject, question] = crowded(placed, others, &Figure::bytes);
  return {std::move(subject), std::move(question)};
}

void add_fixes(const Placed& placed, const Held& others, CheckedServer& checked) {
  const bool is_fine = checked.verdict.fits == true && checked.verdict.spill.empty();
  if (!checked.answer || is_fine || checked.verdict.cannot_tell || placed.site.shortage) return;
  Answer& answer = *checked.answer;
  Placed roomier = placed;
  std::optional<FileFix> raised;
  if (is_over_limit(placed, answer.host)) {
    raised = higher_limit(placed, answer.host);
    roomier.site.memory_limit = host_need(answer.host, &Figure::high);
    if (judged(roomier, others).verdict.fits == true) checked.fixes.push_back(*raised);
  }
  const auto [subject, question] = crowded(placed, others, &Figure::bytes);
  const auto [with_room, asked_with_room] = crowded(roomier, others, &Figure::bytes);
  const bool is_crowded = others.on_cards() > Bytes{};
  const auto fixes_of = [&](const Subject& machine, const Question& asked) {
    const Scenario scenario = scenario_of(machine, asked);
    std::vector<Fix> fixes = fixes_for(scenario, machine, judge(scenario).verdict);
    std::erase_if(fixes, [&](const Fix& fix) {
      // Other cards would come without what the other servers hold on them.
      return (is_crowded && fix.cost == Fix::Cost::Hardware) ||
             (fix.speed && fix.speed->generates &&
              misses(placed.targets, fix.speed->decode.value, fix.speed->first_token.value));
    });
    // A load that is given is a requirement, so a smaller one is the last way out.
    std::ranges::stable_partition(fixes, [&](const Fix& fix) {
      return answer.load.is_capacity || fix.cost != Fix::Cost::Capacity;
    });
    return fixes;
  };
  answer.fixes = fixes_of(subject, question);
  // Where nothing helps under so low a limit, each fix raises that too.
  const bool needs_both = raised && answer.fixes.empty();
  for (const Fix& fix : needs_both ? fixes_of(with_room, asked_with_room) : answer.fixes) {
    FileFix& made =
        checked.fixes.emplace_back(file_fix_of(fix, answer, *placed.found, placed.site));
    if (needs_both) made.edits.push_back(raised->edits.front());
    const deployment::Resources& asked = placed.found->resources;
    if (!asked.shared_memory) continue;
    if (const Bytes needed = shared_memory_after(fix, subject); needed > *asked.shared_memory) {
      made.edits.push_back(more_shared_memory(asked, needed));
    }
  }
}

void rule_out(CheckedServer& checked, const Remark& reason, bool close) {
  Verdict verdict = checked.verdict;
  verdict.fits = false;
  verdict.cannot_tell = false;
  verdict.close = close;
  verdict.reason = reason.text;
  set_verdict(checked, std::move(verdict), reason.place);
}

void leave_untold(CheckedServer& checked, const Remark& reason) {
  set_verdict(checked,
              {.reason = reason.text, .uncounted = checked.verdict.uncounted, .cannot_tell = true},
              reason.place);
}

int severity_of(const Verdict& verdict) {
  if (verdict.fits == false) return verdict.close ? 4 : 5;
  if (verdict.cannot_tell) return 3;
  if (!verdict.spill.empty() && !verdict.spill_chosen) return 2;
  return verdict.close ? 1 : 0;
}

}  // namespace kvgauge::checking
