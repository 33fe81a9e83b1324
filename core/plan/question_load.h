#pragma once

#include <optional>

#include "kvgauge/memory.h"
#include "kvgauge/question.h"
#include "model/load.h"

namespace kvgauge {

/// Whether the question says how long its sequences are.
bool gives_length(const Question& question);

/// The load of a question that gives a length. Throws InputError for one that contradicts itself.
Load load_of(const Question& question);

/// The input of the sequences beside the long one, when `requests` run at once. It varies only for
/// a load from a file of requests: the more of them run, the nearer they come to their mean.
std::optional<Positions> usual_input(const Question& question, Count requests);

/// Gives the question another number of requests, and the usual input that goes with it.
void set_requests(Question& question, Count requests);

/// Rewrites the question's options so that they describe `load`.
void set_load(Question& question, const Load& load);

/// `requests` sequences of one length, with the beams, output and encoder of `like`.
Load resized(Load like, Count requests, Positions length);

/// The question's load `like` with another number of requests: one long and the rest usual where
/// it tells those apart, and otherwise all as long as the longest.
Load with_requests(Question question, Load like, Count requests);

/// The remark on a context that kvgauge chose because the question gives no length.
Note assumed_context(Positions context);

}  // namespace kvgauge
