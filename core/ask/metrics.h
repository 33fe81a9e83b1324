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

/// Whether the question or its command names the load's model.
bool is_model_of(const ScrapedLoad& load, const Question& question);
/// The only load, or else that of the question's model. Refuses any other choice. Null for none.
std::shared_ptr<const ScrapedLoad> chosen_load(const std::vector<ScrapedLoad>& loads,
                                               const Question& question);

}  // namespace kvgauge
