#pragma once

#include "ask/sources.h"
#include "check/check.h"
#include "question/request.h"

namespace kvgauge {

/// Judges every server in the request's `files`. A fault of one file or server is part of the
/// result; only one of the request itself is thrown.
checking::Check check_files(const asking::Request& request, const Sources& sources,
                            const Watcher& watcher);

}  // namespace kvgauge
