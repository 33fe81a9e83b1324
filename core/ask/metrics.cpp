#include "ask/metrics.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>

#include "base/text.h"
#include "engines/engine.h"
#include "input/files/content.h"
#include "input/files/decoded.h"
#include "message/message.h"
#include "model/figure.h"

namespace kvgauge {
namespace {

/// A scrape of one server has 100 to 300 KB.
constexpr Bytes kLargestMetrics = kMiB * 32;

/// Without the folders or the owner before it, and without a flag that '=' joins to it.
std::string served_name(std::string_view name) {
  while (name.ends_with('/')) name.remove_suffix(1);
  return lower(name.substr(name.find_last_of("/=") + 1));
}

}  // namespace

std::vector<ScrapedLoad> scraped_loads(const asking::Request& request, const Sources& sources) {
  if (request.metrics.empty()) {
    if (request.interval) refuse("--interval is the time between two scrapes; add --metrics");
    return {};
  }
  for (const auto& [file, option] :
       {std::pair(&request.requests, "--requests"), std::pair(&request.trace, "--trace")}) {
    if (!file->name.empty()) refuse("--metrics and {option} both give the load; keep one", option);
  }
  std::vector<prometheus::Scrape> scrapes;
  for (const Source& source : request.metrics) {
    File file = unzipped(sources.open(source));
    const std::string place = printable(file.place());
    std::ranges::move(prometheus::read_scrapes(read_utf8(std::move(file), kLargestMetrics), place),
                      std::back_inserter(scrapes));
  }
  return metrics::loads_in(scrapes, request.interval);
}

bool is_model_of(const ScrapedLoad& load, const Question& question) {
  const std::string model = served_name(load.model);
  const auto names_it = [&](const std::string& word) { return served_name(word) == model; };
  return !model.empty() &&
         (names_it(question.model.name) || std::ranges::any_of(question.command, names_it));
}

std::shared_ptr<const ScrapedLoad> chosen_load(const std::vector<ScrapedLoad>& loads,
                                               const Question& question) {
  if (loads.empty()) return nullptr;
  if (loads.size() == 1) return std::make_shared<const ScrapedLoad>(loads.front());
  std::vector<std::string> servers;
  servers.reserve(loads.size());
  for (const ScrapedLoad& load : loads) {
    servers.push_back(load.model.empty() ? std::string(load.engine->title) : printable(load.model));
  }
  const auto named = std::ranges::find_if(
      loads, [&](const ScrapedLoad& load) { return is_model_of(load, question); });
  if (named == loads.end()) {
    refuse("--metrics: the scrapes are of different servers ({servers}); give those of one",
           join(servers, ", "));
  }
  ScrapedLoad load = *named;
  load.notes.push_back(
      warning("metrics-others", say("the scrapes are of different servers ({servers}), and only "
                                    "those of {model} are used",
                                    join(servers, ", "), printable(load.model))));
  return std::make_shared<const ScrapedLoad>(std::move(load));
}

}  // namespace kvgauge
