#include "fuzz/replies.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <optional>
#include <string>

#include "base/text.h"
#include "fuzz/parts.h"
#include "fuzz/sizing.h"
#include "hub/api.h"
#include "input/model_files.h"
#include "kvgauge/run.h"
#include "load_test/gauges.h"
#include "ollama/store.h"
#include "plan/card_list.h"
#include "report/record/record.h"

namespace kvgauge::fuzz {
namespace {

/// A name that ends in ".gguf" or ".safetensors" marks a header that is written as JSON.
std::optional<std::string> part_for(const Parts& parts, std::string_view address) {
  const Parts::value_type* best = nullptr;
  for (const auto& part : parts) {
    const std::string_view name = std::string_view(part.first).substr(0, part.first.find(".gguf"));
    if (name.empty() || !contains(address, name)) continue;
    if (best == nullptr || part.first.size() > best->first.size()) best = &part;
  }
  if (best == nullptr) return std::nullopt;
  if (best->first.ends_with(".gguf")) return as_gguf(best->second);
  return best->first.ends_with(".safetensors") ? as_safetensors(best->second) : best->second;
}

void take_headers(http::Reply& reply) {
  const std::size_t end = reply.body.find("\n\n");
  const std::vector<std::string> lines = split(reply.body.substr(0, end), '\n');
  reply.body.erase(0, end == std::string::npos ? end : end + 2);
  reply.status = to_integer(lines.front().substr(5, 3)).value_or(0);
  for (const std::string& line : lines) {
    const std::size_t colon = line.find(':');
    if (colon != std::string::npos)
      reply.headers[line.substr(0, colon)] = trim(line.substr(colon + 1));
  }
  if (reply.status / 100 == 3) reply.redirect = http::resolve(reply.url, reply.header("location"));
}

http::Send server_of(const Parts& parts) {
  return [parts](const http::Request& request) {
    const std::optional<std::string> part = part_for(parts, request.url);
    http::Reply reply{.url = request.url, .status = part ? 200 : 404, .body = part.value_or("")};
    // A busy server that asks for so long a pause is not waited for.
    reply.retry_after = std::chrono::hours(1);
    if (reply.body.starts_with("HTTP ")) take_headers(reply);
    if (request.range) {
      reply.body.erase(0, std::min<Count>(request.range->offset, std::ssize(reply.body)));
      reply.body.resize(std::min<Count>(request.range->length, std::ssize(reply.body)));
      // A header stands for its whole file, of which the rest is never read.
      if (reply.status == 200 && reply.body.empty()) reply.status = 416;
    }
    return reply;
  };
}

void size_on(const Model& model, const char* engine, const char* gpu) {
  Subject subject{.model = std::make_shared<const Model>(model), .model_argument = "m"};
  subject.hardware.cards = cards_from(gpu, known_cards());
  accepts([&] { size_question(subject, {.engine = engine, .gpu = gpu}); });
}

class RoutesInMemory : public load_test::Client {
 public:
  explicit RoutesInMemory(std::string_view input) : parts_(parts_of(input)) {
    parts_["/v1/models"] = parts_[""];
  }

  const std::string& url() const override { return url_; }
  Response get(const std::string& path) override {
    const std::optional<std::string> part = part_for(parts_, path);
    return {.ok = part.has_value(), .complete = true, .body = part.value_or("")};
  }
  Response post(const std::string& path, const Json& /*body*/) override { return get(path); }

 private:
  std::string url_ = "memory";
  Parts parts_;
};

/// A load test keeps the levels in its record, which `report` must be able to read.
void record(const load_test::Gauges& read) {
  Phase phase{.name = "prefill"};
  for (const auto& level : {read.running, read.waiting, read.cache}) {
    if (!level) continue;
    phase.counters.push_back(
        {.name = level->name, .unit = level->unit, .baseline = level->value, .peak = level->value});
  }
  Run run{.started = "2026-01-31T09:30:00Z"};
  run.cases.emplace_back().phases.push_back(phase);
  render(run);
  const std::string text = record_text(run);
  require(accepts([&] { parse_record(text, "record"); }), "a record of gauges reads back");
  for (const auto& total : {read.generated, read.preempted, read.prefix_hits}) {
    require(std::abs(total.value_or(0)) < 1e18, "the growth of a total is a whole number");
  }
}

}  // namespace

void hub_replies(std::string_view input) {
  Parts parts = parts_of(input);
  const std::string typed(trim(parts[""]));
  std::optional<hub::Name> name = hub::parse_address(typed);
  if (!name) name = hub::parse_id(typed);
  if (!name) throw InputError("no hub id");
  const Folder top = hub::fetch_snapshot(*name, server_of(parts)).folder;
  const Folder folder = name->folder.empty() ? top : top.inner(name->folder);
  size_on(read_folder(folder, {name->choice, true}, {}), "", "h100");
}

void ollama_manifests(std::string_view input) {
  Parts parts = parts_of(input);
  parts["/manifests/"] = parts[""];
  const ollama_store::Image image = ollama_store::fetched_image({.model = "m"}, server_of(parts));
  const Model model = ollama_store::read_image(image, {});
  size_on(model, "ollama", input.size() % 2 == 0 ? "h100" : "m6-32gb");
}

void gauges(std::string_view input) {
  RoutesInMemory server(input);
  const std::unique_ptr<load_test::Dialect> dialect = load_test::dialect_spoken(server);
  dialect->introduce(server, {.guesses = {"m"}});
  record(load_test::read_gauges(*dialect, server.get(dialect->gauges_path()).body));
}

}  // namespace kvgauge::fuzz
