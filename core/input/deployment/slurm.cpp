#include "input/deployment/slurm.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "input/cards.h"
#include "input/deployment/binary_size.h"
#include "input/launch/shell_words.h"
#include "message/message.h"
#include "model/card_name.h"
#include "model/word_list.h"

namespace kvgauge::deployment {
namespace {

constexpr std::int64_t kLargestSlurmCount = 1 << 16;
constexpr std::size_t kMostSlurmFeatures = 32;

constexpr std::pair<std::string_view, std::string_view> kShortSlurmOptions[] = {
    {"-N", "--nodes"},      {"-n", "--ntasks"},   {"-G", "--gpus"},
    {"-C", "--constraint"}, {"-J", "--job-name"}, {"-c", "--cpus-per-task"},
};

/// The variables that repeat an option. Slurm sets each only where its option is given.
constexpr std::pair<std::string_view, std::string_view> kRepeatedSlurmOptions[] = {
    {"SLURM_GPUS", "--gpus"},
    {"SLURM_GPUS_PER_NODE", "--gpus-per-node"},
    {"SLURM_GPUS_PER_TASK", "--gpus-per-task"},
    {"SLURM_NTASKS_PER_NODE", "--ntasks-per-node"},
    {"SLURM_NTASKS", "--ntasks"},
    {"SLURM_CPUS_PER_TASK", "--cpus-per-task"},
    {"SLURM_JOB_NAME", "--job-name"},
};

class SlurmOptions {
 public:
  void read(std::span<const std::string> words, const Place& place) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::string& word = words[i];
      if (!word.starts_with('-')) continue;
      std::string name = word.substr(0, word.starts_with("--") ? word.find('=') : 2);
      std::string value = word.substr(name.size());
      if (value.starts_with('=')) value.erase(0, 1);
      if (name == word && i + 1 < words.size() && !words[i + 1].starts_with('-'))
        value = words[++i];
      for (const auto& [letter, whole] : kShortSlurmOptions) {
        if (name == letter) name = whole;
      }
      options_[name] = {value, place};
    }
  }

  const Word* find(std::string_view name) const {
    const auto found = options_.find(std::string(name));
    return found == options_.end() ? nullptr : &found->second;
  }

  /// Of `4`, `a100:4` or a range of nodes such as `2-4`, which may get its least.
  std::optional<std::int64_t> count(std::string_view name) const {
    const Word* option = find(name);
    if (option == nullptr) return std::nullopt;
    const std::string last = option->text.substr(option->text.rfind(':') + 1);
    const std::optional<std::int64_t> number = to_integer(last.substr(0, last.find('-')));
    return number >= 0 && number <= kLargestSlurmCount ? number : std::nullopt;
  }

  void change(Resources& resources) const {
    resources.nodes = std::max<std::int64_t>(count("--nodes").value_or(resources.nodes), 1);
    const std::int64_t tasks =
        count("--ntasks-per-node").value_or(per_node(count("--ntasks").value_or(1), resources));
    change_cards(resources, tasks);
    if (const Word* constraint = find("--constraint")) narrow(*constraint, resources);

    const std::int64_t cards = resources.cards.value_or(0);
    const std::int64_t cores = count("--cpus-per-gpu")
                                   ? *count("--cpus-per-gpu") * cards
                                   : count("--cpus-per-task").value_or(1) * tasks;
    for (const auto& [name, times] : {std::pair<const char*, std::int64_t>{"--mem-per-cpu", cores},
                                      {"--mem-per-gpu", cards},
                                      {"--mem", 1}}) {
      const Word* option = find(name);
      if (option == nullptr) continue;
      const std::optional<Bytes> each =
          binary_size(to_integer(option->text) ? option->text + "M" : option->text);
      // 0 asks for all of the node's.
      if (!each || each->count == 0 || times == 0 || times > INT64_MAX / each->count) continue;
      resources.memory_limit = *each * times;
      resources.memory_place = option->place;
    }
  }

 private:
  static std::int64_t per_node(std::int64_t total, const Resources& resources) {
    return (total + resources.nodes - 1) / resources.nodes;
  }

  static std::vector<const Card*> cards_of_type(std::string type) {
    static const std::vector<Card> kCards = built_in_cards();
    std::ranges::replace(type, '_', ' ');
    return type.size() > 64 ? std::vector<const Card*>{} : cards_called(type, kCards);
  }

  static void add_machines(const std::string& type, const Place& place, Resources& resources) {
    const std::vector<const Card*> cards = cards_of_type(type);
    // A name such as "a100" leaves the size open, which is for whoever judges to ask about.
    resources.machines.push_back({cards.empty()       ? ""
                                  : cards.size() == 1 ? cards[0]->id
                                                      : type,
                                  type, place});
  }

  void change_cards(Resources& resources, std::int64_t tasks) const {
    static const RE2 kGeneric(
        R"((?:^|,)(?:gres[:/])?gpu(?::([^:,]*[^:,\d][^:,]*|\d{4}))?(?:[:=](\d{1,3}))?(?:,|$))",
        RE2::Latin1);
    std::string type;
    const Word* asked = nullptr;
    for (const char* name : {"--gpus", "--gpus-per-task", "--gpus-per-node"}) {
      const Word* option = find(name);
      if (option == nullptr) continue;
      asked = option;
      resources.cards = count(name);
      if (resources.cards && name == std::string_view("--gpus"))
        resources.cards = per_node(*resources.cards, resources);
      if (resources.cards && name == std::string_view("--gpus-per-task")) *resources.cards *= tasks;
      if (contains(option->text, ":")) type = option->text.substr(0, option->text.find(':'));
    }
    std::string number;
    if (const Word* generic = find("--gres");
        generic != nullptr && contains(generic->text, "gpu")) {
      asked = generic;
      const bool is_read = RE2::PartialMatch(generic->text, kGeneric, &type, &number);
      resources.cards = is_read ? std::optional(to_integer(number).value_or(1)) : std::nullopt;
      // What a script could not work out is no type, and leaves the number open.
      if (contains(type, "\x01") || contains(type, "$")) {
        type.clear();
        if (number.empty()) resources.cards.reset();
      }
    }
    if (asked == nullptr) return;
    resources.cards_place = asked->place;
    if (type.empty()) return;
    resources.machines.clear();
    add_machines(type, asked->place, resources);
  }

  /// Features are each site's own words. Those that name cards are taken, and a size goes with
  /// them.
  static void narrow(const Word& constraint, Resources& resources) {
    static const RE2 kFeature(R"(([\w.-]+))", RE2::Latin1);
    static const RE2 kSize(R"((?i)(?:gpu|vram|mem)?_?(\d\d)(?:gb?)?)", RE2::Latin1);
    std::vector<std::string> types;
    std::string size;
    re2::StringPiece rest(constraint.text);
    std::string feature;
    for (std::size_t i = 0;
         i < kMostSlurmFeatures && RE2::FindAndConsume(&rest, kFeature, &feature); ++i) {
      if (!RE2::FullMatch(feature, kSize, &size) && !cards_of_type(feature).empty())
        types.push_back(feature);
    }
    if (types.empty() && resources.machines.size() == 1) types = {resources.machines[0].written};
    if (types.empty()) return;
    resources.machines.clear();
    for (const std::string& type : types) {
      const std::string sized = fmt::format("{} {}GB", type, size);
      add_machines(!size.empty() && cards_of_type(type).size() > 1 ? sized : type, constraint.place,
                   resources);
    }
  }

  std::map<std::string, Word> options_;
};

std::vector<SlurmJob::Variable> job_variables(const SlurmOptions& options,
                                              const Resources& resources, const Place& first) {
  std::vector<SlurmJob::Variable> all;
  for (const auto& [name, option] : kRepeatedSlurmOptions) {
    if (const Word* given = options.find(option))
      all.push_back({std::string(name), given->text, given->place});
  }
  const Word* nodes = options.find("--nodes");
  const bool is_range = nodes != nullptr && contains(nodes->text, "-");
  for (const char* name : {"SLURM_NNODES", "SLURM_JOB_NUM_NODES"}) {
    all.push_back({name, is_range ? std::nullopt : std::optional(std::to_string(resources.nodes)),
                   nodes != nullptr ? nodes->place : first});
  }
  std::optional<std::string> count;
  std::optional<std::string> list;
  // `--gpus` alone may be spread unevenly.
  const bool is_even = resources.nodes == 1 || options.find("--gpus") == nullptr;
  if (resources.cards > 0 && resources.cards <= 64 && is_even) {
    count = std::to_string(*resources.cards);
    list = "0";
    for (std::int64_t card = 1; card < *resources.cards; ++card) *list += fmt::format(",{}", card);
  }
  const Place& asked = resources.cards ? resources.cards_place : first;
  all.push_back({"SLURM_GPUS_ON_NODE", count, asked});
  all.push_back({"CUDA_VISIBLE_DEVICES", list, asked});
  for (const char* name :
       {"SLURM_JOB_ID", "SLURM_JOBID", "SLURM_JOB_NODELIST", "SLURM_NODELIST", "SLURM_JOB_GPUS",
        "SLURM_NODEID", "SLURM_PROCID", "SLURM_LOCALID", "SLURM_CPUS_ON_NODE"}) {
    all.push_back({name, std::nullopt, first});
  }
  if (const Word* array =
          options.find("--array") != nullptr ? options.find("--array") : options.find("-a")) {
    all.push_back({"SLURM_ARRAY_TASK_ID", std::nullopt, array->place});
  }
  return all;
}

}  // namespace

std::optional<SlurmJob> slurm_job_in(std::string_view script, Place first_line) {
  constexpr std::string_view kDirective = "#SBATCH";
  SlurmOptions options;
  std::optional<Place> first;
  for (Place place = std::move(first_line); !script.empty(); ++place.line) {
    const std::string_view line = script.substr(0, script.find('\n'));
    script.remove_prefix(std::min(line.size() + 1, script.size()));
    if (!trim(line).empty() && !trim(line).starts_with('#')) break;
    if (!line.starts_with(kDirective)) continue;
    if (!first) first = place;
    try {
      options.read(launch::split_quoted(line.substr(kDirective.size())), place);
    } catch (const InputError& error) {
      refuse("{place}: {cause}", where(place), error.what());
    }
  }
  if (!first) return std::nullopt;
  SlurmJob job;
  const Word* name = options.find("--job-name");
  if (name != nullptr && !contains(name->text, "\x01")) job.name = name->text;
  options.change(job.resources);
  job.variables = job_variables(options, job.resources, *first);
  return job;
}

void read_slurm_options(std::span<const std::string> words, const Place& place,
                        Resources& resources) {
  SlurmOptions options;
  options.read(words, place);
  options.change(resources);
}

}  // namespace kvgauge::deployment
