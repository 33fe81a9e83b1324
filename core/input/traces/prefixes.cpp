#include "input/traces/prefixes.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "message/message.h"
#include "model/figure.h"

namespace kvgauge::traces {
namespace {

bool parts_ids(char c) {
  return c == ',' || c == ' ' || c == '[' || c == ']' || c == '"' || c == ';' || c == '\n' ||
         c == '\r' || c == '\t';
}

/// Some traces give a block's own id, whatever came before it. Only a whole prefix can be shared.
PrefixHash chained(PrefixHash before, std::string_view id) {
  constexpr PrefixHash kOdd = 0x9e3779b97f4a7c15;
  // FNV-1a, since std::hash has only 32 bits under WebAssembly.
  PrefixHash own = 0xcbf29ce484222325;
  for (const char c : id) own = (own ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return std::rotl(before * kOdd, 31) ^ own;
}

}  // namespace

void PrefixReader::add(std::string_view ids, TracedRequest& request, Trace& trace) {
  const Count most = stated_ ? ceil_div(request.input, *stated_) : std::ssize(ids);
  if (std::ssize(trace.hashes) + most > std::numeric_limits<std::uint32_t>::max()) {
    refuse("the trace has more than 2^32 hashes; split it");
  }
  request.first_hash = static_cast<std::uint32_t>(trace.hashes.size());
  PrefixHash hash = 0;
  for (std::size_t at = 0; at < ids.size() && request.hash_count < most; ++at) {
    const std::size_t start = at;
    while (at < ids.size() && !parts_ids(ids[at])) ++at;
    if (at == start) continue;
    hash = chained(hash, ids.substr(start, at - start));
    trace.hashes.push_back(hash);
    ++request.hash_count;
  }

  if (request.hash_count == 0) return;
  for (std::uint32_t left = possible_blocks_; left != 0; left &= left - 1) {
    const std::uint32_t block = 1U << std::countr_zero(left);
    const Count count = request.hash_count;
    if (count < request.input / block || count > ceil_div(request.input, block)) {
      possible_blocks_ &= ~block;
    }
  }
}

void PrefixReader::finish(Trace& trace) const {
  if (trace.hashes.empty()) return;
  if (stated_ || (possible_blocks_ & usual_) != 0) {
    trace.hash_block = stated_.value_or(usual_);
  } else if (std::has_single_bit(possible_blocks_)) {
    trace.hash_block = possible_blocks_;
  } else {
    trace.hashes.clear();
    for (TracedRequest& request : trace.requests) request.first_hash = request.hash_count = 0;
    trace.notes.push_back(
        warning("hashes-unused", say("{name}: the lists of hashes fit no one block size, so no "
                                     "prefix is shared; give the size, as in --columns hashes=:16",
                                     trace.name)));
  }
}

}  // namespace kvgauge::traces
