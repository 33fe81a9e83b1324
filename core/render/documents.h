#pragma once

// The members of each result's JSON, which `document` turns into text.

#include "base/json.h"
#include "check/check.h"
#include "kvgauge/count.h"
#include "kvgauge/kvgauge.h"
#include "kvgauge/replay.h"
#include "picks/picks.h"

namespace kvgauge {

Json document_body(const Worksheet& sheet);
Json document_body(const Answer& answer);
Json document_body(const AnswerTable& table);
Json document_body(const Comparison& comparison);
Json document_body(const Fit& fit);
Json document_body(const TraceFit& fit);
Json document_body(const TokenCounts& counts);
Json document_body(const Replay& replay);
Json document_body(const Explanation& explanation);
Json document_body(const Picks& picks);

namespace checking {
Json document_body(const Check& check);
}  // namespace checking

}  // namespace kvgauge
