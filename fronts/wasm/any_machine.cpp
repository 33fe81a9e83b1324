#include "wasm/any_machine.h"

#include <emscripten/val.h>

#include <cmath>
#include <optional>
#include <vector>

#include "base/text.h"
#include "machine.h"
#include "message/message.h"
#include "model/arithmetic.h"
#include "model/card_name.h"
#include "model/figure.h"

namespace kvgauge {
namespace {

using emscripten::val;

struct ProgramOutput {
  bool succeeded = false;
  std::string text;
};

/// Nothing where the program is not installed.
std::optional<ProgramOutput> output_of(const std::vector<std::string>& words) {
  const val done = val::module_property("system").call<val>("outputOf", val::array(words));
  if (done.isUndefined()) return std::nullopt;
  return ProgramOutput{done["succeeded"].as<bool>(),
                       std::string(trim(done["text"].as<std::string>()))};
}

std::optional<Bytes> mebibytes_in(std::string_view text) {
  const std::optional<Count> count = to_integer(trim(text));
  return count >= 0 ? std::optional(kMiB * *count) : std::nullopt;
}

constexpr const char* kSmiColumns =
    "--query-gpu=uuid,driver_version,compute_cap,mig.mode.current,memory.total,memory.reserved,"
    "memory.used,name";

/// A figure that a card does not tell is "[N/A]".
NvmlDevice device_in_row(const std::string& row) {
  const std::vector<std::string> cells = split(row, ',');
  if (cells.size() < 8) {
    fail("nvidia-smi printed \"{line}\", which describes no card; name the card: --gpu rtx4090",
         printable(trim(row)));
  }
  NvmlDevice device{.name = printable(trim(join({cells.begin() + 7, cells.end()}, ","))),
                    .uuid = std::string(trim(cells[0])),
                    .driver = std::string(trim(cells[1]))};
  device.compute_capability =
      static_cast<int>(std::lround(to_real(trim(cells[2])).value_or(0) * 10));
  device.partitioned = trim(cells[3]) == "Enabled";
  const std::optional<Bytes> total = mebibytes_in(cells[4]);
  const std::optional<Bytes> reserved = mebibytes_in(cells[5]);
  if (total && reserved && !device.partitioned) {
    device.usable = *total - *reserved;
    device.in_use = mebibytes_in(cells[6]).value_or(Bytes{});
  }
  return device;
}

std::string sysctl(const std::string& key) {
  const std::optional<ProgramOutput> output = output_of({"sysctl", "-n", key});
  return output && output->succeeded ? output->text : "";
}

Hardware read_mac(std::span<const Card> known) {
  const std::string chip = sysctl("machdep.cpu.brand_string");
  const Bytes memory{to_integer(sysctl("hw.memsize")).value_or(0)};
  for (const Card* card : variants_called(chip, known)) {
    if (card->vendor != Card::Vendor::Apple || card->shared != memory) continue;
    Hardware hardware{.cards = {*card}, .ram = memory};
    // It is 0 until the owner changes how much the GPU may take.
    if (const auto limit = mebibytes_in(sysctl("iogpu.wired_limit_mb")); limit > Bytes{}) {
      hardware.cards.front().usable =
          exact(*limit, Evidence::Observed, say("as this machine's driver reports"));
    }
    return hardware;
  }
  refuse(
      "this Mac's \"{chip}\" with {memory} is not among the known cards; name one with --gpu, "
      "or give --ram alone to run on the CPU",
      printable(chip), readable(memory));
}

}  // namespace

/// nvml.h over nvidia-smi, since Node cannot open the library. It sees no MIG slices.
std::vector<NvmlDevice> read_nvml(const std::string& /*library*/) {
  const std::optional<ProgramOutput> output =
      output_of({"nvidia-smi", kSmiColumns, "--format=csv,noheader,nounits"});
  if (!output || output->text.starts_with("No devices")) return {};
  if (!output->succeeded) {
    fail("nvidia-smi failed: \"{detail}\"; name the card: --gpu rtx4090",
         printable(split(output->text, '\n').front()));
  }
  std::vector<NvmlDevice> devices;
  for (const std::string& row : split(output->text, '\n')) devices.push_back(device_in_row(row));
  return devices;
}

std::string wasm::platform() {
  return val::module_property("system")["platform"].as<std::string>();
}

Hardware wasm::read_any_machine(std::span<const Card> known) {
  if (platform() == "darwin") return read_mac(known);
  Hardware hardware = read_machine(known);
  if (platform() == "linux") return hardware;
  if (hardware.cards.empty()) {
    refuse(
        "only NVIDIA's cards can be seen on this system, and none was found; name the card, as "
        "in --gpu rx7900xtx, or give --ram alone to run on the CPU");
  }
  hardware.ram = Bytes{static_cast<Count>(val::module_property("system")["memory"].as<double>())};
  return hardware;
}

}  // namespace kvgauge
