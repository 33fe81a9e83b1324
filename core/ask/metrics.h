#pragma once

// Reads the files of `--metrics`, and finds the server that a question is about.

#include <memory>
#include <vector>

#include "ask/sources.h"
#include "metrics/scraped_load.h"
#include "question/request.h"

namespace kvgauge {

/// One for each model that the request's scrapes show. None without any.
std::vector<ScrapedLoad> scraped_loads(const asking::Request& request, const Sources& sources);

/// The load of the model that the question or its command names. Null where there is none.
std::shared_ptr<const ScrapedLoad> load_named_by(const std::vector<ScrapedLoad>& loads,
                                                 const Question& question);
/// The same, or else the only one. Refuses to choose among several. Null for no loads.
std::shared_ptr<const ScrapedLoad> chosen_load(const std::vector<ScrapedLoad>& loads,
                                               const Question& question);

}  // namespace kvgauge
