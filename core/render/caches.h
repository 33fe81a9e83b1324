#pragma once

#include <string>

#include "kvgauge/kvgauge.h"
#include "render/table.h"

namespace kvgauge {

/// Whether the rows come from a list in --cache.
bool compares_caches(const AnswerTable& table);

/// For each kind of cache: what stands on the cards and on the host, and the verdict.
Table caches_table(const AnswerTable& table, const Style& style);

/// The line that generates with each kind of cache, where the engine has one.
std::string caches_calls(const AnswerTable& table, const Style& style);

}  // namespace kvgauge
