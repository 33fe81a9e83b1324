#include "input/deployment/machines.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "base/embedded.h"
#include "base/text.h"
#include "input/cards.h"
#include "input/deployment/placed_text.h"
#include "model/card_name.h"
#include "model/word_list.h"

namespace kvgauge::deployment {
namespace {

/// Labels whose value is an instance type, its family, or a cloud's name for a card.
constexpr std::string_view kInstanceLabels =
    "node.kubernetes.io/instance-type beta.kubernetes.io/instance-type "
    "karpenter.azure.com/sku-name";
constexpr std::string_view kFamilyLabels =
    "karpenter.k8s.aws/instance-family eks.amazonaws.com/instance-family "
    "cloud.google.com/machine-family";
constexpr std::string_view kCloudCardLabels =
    "cloud.google.com/gke-accelerator k8s.amazonaws.com/accelerator";
/// Labels that give only a card's family, which that cloud may sell in several sizes.
constexpr std::string_view kAmazonCardLabels =
    "karpenter.k8s.aws/instance-gpu-name eks.amazonaws.com/instance-gpu-name";
constexpr std::string_view kAzureCardLabel = "karpenter.azure.com/sku-gpu-name";
/// Labels whose value is the driver's name for the card, which `--gpu` takes as it is.
constexpr std::string_view kProductLabels =
    "nvidia.com/gpu.product amd.com/gpu.product-name beta.amd.com/gpu.product-name "
    "gpu.nvidia.com/model gpu.nvidia.com/class";

const std::vector<Card>& labelled_cards() {
  static const std::vector<Card> kCards = built_in_cards();
  return kCards;
}

struct MachineRow {
  std::string cloud;
  std::string name;  ///< In lower case.
  Machine machine;
};

const std::vector<MachineRow>& machine_rows() {
  static const std::vector<MachineRow> kRows = [] {
    std::vector<MachineRow> rows;
    for (const std::string& line : split(embedded_file("machines.tsv"), '\n')) {
      if (line.empty() || line.starts_with('#')) continue;
      std::vector<std::string> cells = split(line, '\t');
      cells.resize(5);
      Machine machine{.card = cells[2], .written = cells[1], .cards = to_integer(cells[3])};
      if (const auto gib = to_integer(cells[4])) machine.ram = kGiB * *gib;
      rows.push_back({cells[0], lower(cells[1]), std::move(machine)});
    }
    return rows;
  }();
  return kRows;
}

bool is_row_named(const MachineRow& row, const std::string& key, const std::string& value) {
  if (has_word(kFamilyLabels, key)) {
    const std::string family = row.name.substr(0, row.name.find(row.cloud == "aws" ? '.' : '-'));
    return row.machine.cards && family == value;
  }
  const bool is_amazon = has_word(kAmazonCardLabels, key);
  if (is_amazon || key == kAzureCardLabel) {
    const std::string& card = row.machine.card;
    return row.cloud == (is_amazon ? "aws" : "azure") &&
           (card == value || card.starts_with(value + "-"));
  }
  return row.name == value;
}

bool is_machine_label(const std::string& key) {
  return key == kAzureCardLabel || has_word(kInstanceLabels, key) || has_word(kFamilyLabels, key) ||
         has_word(kCloudCardLabels, key) || has_word(kAmazonCardLabels, key) ||
         has_word(kProductLabels, key);
}

/// What the `NotIn` rules of one term keep a pod from.
struct BarredMachines {
  std::set<std::pair<std::string, std::string>> labels;
  std::set<const MachineRow*> rows;
  std::set<std::string> cards;  ///< By their ids.
};

BarredMachines barred_by(std::span<const NodeLabel> labels) {
  BarredMachines barred;
  for (const NodeLabel& label : labels) {
    if (!is_machine_label(label.key)) continue;
    for (const Yaml& value : label.values) {
      if (!barred.labels.emplace(label.key, value.text()).second) continue;
      if (has_word(kProductLabels, label.key)) {
        const std::vector<std::string> ids = card_ids_called(value.text());
        if (ids.size() == 1) barred.cards.insert(ids.front());
        continue;
      }
      const std::string name = lower(value.text());
      for (const MachineRow& row : machine_rows()) {
        if (!is_row_named(row, label.key, name)) continue;
        barred.rows.insert(&row);
        if (has_word(kCloudCardLabels, label.key)) barred.cards.insert(row.machine.card);
      }
    }
  }
  barred.cards.erase("");
  return barred;
}

/// None where all that the value names is barred.
std::vector<Machine> machines_by_value(const std::string& key, const Yaml& value,
                                       const BarredMachines& barred) {
  if (barred.labels.contains({key, value.text()})) return {};
  Machine named{.written = value.text(), .place = place_of(value)};
  if (has_word(kProductLabels, key)) {
    named.card = value.text();
    std::ranges::replace(named.card, '_', '-');
    return {named};
  }
  const std::string name = lower(value.text());
  std::vector<Machine> machines;
  bool is_listed = false;
  for (const MachineRow& row : machine_rows()) {
    if (!is_row_named(row, key, name)) continue;
    is_listed = true;
    if (barred.rows.contains(&row) || barred.cards.contains(row.machine.card)) continue;
    if (std::ranges::count(machines, row.machine.card, &Machine::card) > 0) continue;
    Machine& machine = machines.emplace_back(named);
    machine.card = row.machine.card;
    if (row.name != name) continue;
    machine.cards = row.machine.cards;
    machine.ram = row.machine.ram;
  }
  if (!is_listed) machines.push_back(named);
  return machines;
}

/// How much a label's machines tell: nothing, their cards, or their size too.
int detail_of(const std::vector<Machine>& machines) {
  if (machines.empty()) return 0;
  if (std::ranges::count(machines, "", &Machine::card) > 0) return 1;
  return machines.front().cards ? 3 : 2;
}

/// Each machine with the slice in place of its card. With no machine, each card that has the slice.
std::vector<Machine> sliced(std::vector<Machine> machines, const Yaml& slice) {
  const std::string ending = "-" + slice.text();
  std::vector<std::string> ids;
  for (const Card& card : labelled_cards()) {
    if (card.id.ends_with(ending)) ids.push_back(card.id);
  }
  if (machines.empty()) {
    for (const std::string& id : ids) machines.push_back({id, slice.text(), place_of(slice)});
    if (ids.empty()) machines.push_back({"", slice.text(), place_of(slice)});
    return machines;
  }
  for (Machine& machine : machines) {
    machine.cards.reset();
    // "a100-80gb-3g.40gb" is a slice of "NVIDIA-A100-SXM4-80GB", and of "a100-pcie-80gb".
    const std::vector<std::string> parts = split(lower(machine.card), '-');
    const auto id = std::ranges::find_if(ids, [&](const std::string& whole) {
      return std::ranges::all_of(
          split(whole.substr(0, whole.size() - ending.size()), '-'),
          [&](const std::string& part) { return std::ranges::count(parts, part) > 0; });
    });
    machine.card = id == ids.end() ? "" : *id;
    machine.written += " MIG " + slice.text();
  }
  return machines;
}

}  // namespace

std::vector<std::string> card_ids_called(std::string name) {
  std::ranges::replace(name, '_', '-');
  std::vector<std::string> ids;
  for (const Card* card : cards_called(name, labelled_cards())) ids.push_back(card->id);
  return ids;
}

std::optional<std::vector<Machine>> machines_with(std::span<const NodeLabel> labels,
                                                  std::span<const NodeLabel> barred,
                                                  const Yaml& slice) {
  const BarredMachines out = barred_by(barred);
  std::vector<Machine> best;
  Yaml profile = slice;
  for (const NodeLabel& label : labels) {
    if (label.key == "cloud.google.com/gke-gpu-partition-size" && !label.values.empty()) {
      profile = label.values.front();
    }
    if (!is_machine_label(label.key)) continue;
    std::vector<Machine> machines;
    for (const Yaml& value : label.values) {
      std::ranges::move(machines_by_value(label.key, value, out), std::back_inserter(machines));
    }
    if (machines.empty() && !label.values.empty()) return std::nullopt;
    if (detail_of(machines) > detail_of(best)) std::swap(best, machines);
    // The node has both labels, so the one that tells less may still rule some machines out.
    const auto is_ruled_out = [&](const Machine& machine) {
      return std::ranges::count(machines, machine.card, &Machine::card) == 0;
    };
    constexpr std::size_t kMostCompared = 256;
    if (detail_of(machines) > 1 && machines.size() <= kMostCompared &&
        !std::ranges::all_of(best, is_ruled_out)) {
      std::erase_if(best, is_ruled_out);
    }
  }
  if (profile.is_null()) return best;
  if (detail_of(best) == 1) best.clear();
  return sliced(std::move(best), profile);
}

Yaml sign_of_sharing(std::span<const NodeLabel> labels) {
  for (const NodeLabel& label : labels) {
    for (const Yaml& value : label.values) {
      const bool shares = has_word(
                              "cloud.google.com/gke-gpu-sharing-strategy "
                              "nvidia.com/gpu.sharing-strategy",
                              label.key) &&
                          value.text() != "none";
      if (shares || value.text().ends_with("-SHARED")) return value;
    }
  }
  return {};
}

}  // namespace kvgauge::deployment
