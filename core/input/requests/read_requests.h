#pragma once

#include <functional>
#include <optional>

#include "input/files/file.h"
#include "input/requests/records.h"
#include "input/requests/request.h"

namespace kvgauge {

/// Text that programs write, and that would pass for one prompt a line.
enum class MachineText { Metrics, Stream, Numbers, LogLines, Settings };

/// By the lines at its start. Passes nothing.
std::optional<MachineText> machine_text_of(TextStream& text);

/// As `layout_of`, but refuses a table, metrics, a log or settings, whose lines would pass for
/// prompts.
RecordLayout request_layout_of(TextStream& text);

/// Gives each request of a file to `visit`, in order, until it returns false. The file is JSON
/// Lines, a JSON array or plain text, and may be gzip. Throws InputError as "file:line: cause".
void for_each_request(File file, const std::function<bool(Request)>& visit);

}  // namespace kvgauge
