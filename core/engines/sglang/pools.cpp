#include "engines/sglang/pools.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "message/message.h"

namespace kvgauge::sglang {
namespace {

/// A request needs a few positions beyond its prompt.
constexpr Count kLeastTokens = 7;

double real(Count count) { return static_cast<double>(count); }
double real(Bytes bytes) { return real(bytes.count); }

/// Rounded down, and never below 0.
Count whole(double amount) {
  return static_cast<Count>(std::clamp(std::floor(amount), 0.0, 0x1p60));
}

Count whole_pages(Count tokens, const Settings& settings) {
  return tokens / settings.paging.page * settings.paging.page;
}

/// What a decoding request keeps in the window pool, however long it is.
Count window_per_request(const Settings& settings) {
  const Speculation& speculation = settings.speculation;
  return settings.paging.window.value().count +
         product({kEvictionInterval, std::max<Count>(1, speculation.tokens)}) + speculation.ahead +
         2 * settings.paging.page - 1;
}

/// Prefill chunks are whole in the window pool until their step is over.
Count window_in_flight(const Settings& settings) {
  return settings.batching.chunk * (settings.batching.overlap ? 2 : 1) + settings.paging.page;
}

/// Without a prefix cache to fill it, the window pool is made just large enough for the requests.
std::optional<Count> fixed_window_tokens(const Settings& settings) {
  if (settings.paging.compressed) return std::nullopt;
  const Batching& batching = settings.batching;
  if (!settings.paging.window || batching.prefix_cache || !batching.requests ||
      batching.chunk == 0) {
    return std::nullopt;
  }
  return round_up(
      product({window_per_request(settings), *batching.requests}) + window_in_flight(settings),
      settings.paging.page);
}

Bytes row_size(PoolKind pool, const Cells& cells, const Settings& settings) {
  Bytes size;
  for (std::size_t stage = 0; stage < settings.ranks.stages.size(); ++stage) {
    const Bytes own = cells.in(pool, stage);
    size = settings.rules.state_follows_stages ? std::max(size, own) : size + own;
  }
  return size;
}

/// The states take ratio / (1 + ratio) of the budget, with those kept for draft tokens.
Count slots_from(Bytes budget, Bytes slot, const Settings& settings) {
  const Paging& paging = settings.paging;
  if (paging.slots || slot == Bytes{}) return paging.slots.value_or(0);
  const double share = real(budget) * paging.state_ratio / (1 + paging.state_ratio);
  const double drafts = real(settings.speculation.tokens);
  const double spare = settings.rules.spare_state_slot ? real(slot) * (1 + drafts) : 0;
  return whole((share - spare) / (real(slot) * (1 + drafts / real(paging.slots_per_request))));
}

/// Those slots allow a whole state for each draft token. What replaying saves of that buys slots
/// for further requests.
Count with_saved_drafts(Count slots, Bytes slot, Bytes inputs, const Settings& settings) {
  if (!settings.speculation.replays || settings.paging.slots) return slots;
  const Count each = settings.paging.slots_per_request;
  const Count most = settings.batching.requests.value_or(0);
  const Count running = std::min(most, slots / each);
  const Bytes saved = (slot * settings.speculation.tokens - inputs) * (running + 1);
  const Count further = std::min(most - running, saved.count / (slot * each + inputs).count);
  return std::max(slots, each * (running + further));
}

Count tokens_in_stage(Bytes budget, const Cells& cells, std::size_t stage,
                      const Settings& settings) {
  const double full = real(cells.in(PoolKind::Tokens, stage));
  const double window = real(cells.in(PoolKind::Windows, stage));
  if (full == 0) return whole(window == 0 ? INFINITY : real(budget) / window);
  if (const auto fixed = fixed_window_tokens(settings)) {
    return whole((real(budget) - real(*fixed) * window) / full);
  }
  return whole(real(budget) / (full + settings.paging.window_ratio * window));
}

Count tokens_from(Bytes budget, const Cells& cells, const Settings& settings) {
  const std::optional<Count>& most = settings.paging.most_tokens;
  const bool has_keys = std::ranges::any_of(
      cells.groups, [](const CellGroup& group) { return !holds_state(group.pool); });
  Count tokens = most.value_or(has_keys ? INT64_MAX : settings.batching.context.count);
  for (std::size_t stage = 0; stage < settings.ranks.stages.size(); ++stage) {
    tokens = std::min(tokens, tokens_in_stage(budget, cells, stage, settings));
  }
  return whole_pages(tokens, settings);
}

Count window_tokens_for(Count tokens, const Settings& settings) {
  const Paging& paging = settings.paging;
  if (!paging.window) return 0;
  if (const auto fixed = fixed_window_tokens(settings)) {
    const bool capped = paging.most_tokens && whole_pages(*paging.most_tokens, settings) == tokens;
    return capped ? std::min(*fixed, *paging.most_tokens) : *fixed;
  }
  return whole_pages(whole(real(tokens) * paging.window_ratio), settings);
}

Count requests_for(const Pools& pools, const Settings& settings) {
  const Count usual = std::clamp<Count>(
      whole(real(pools.tokens) / real(settings.batching.context.count) * 512), 2048, 4096);
  const Count requests = std::min(settings.batching.requests.value_or(usual), pools.tokens / 2);
  const Count per_request = settings.paging.slots_per_request;
  return per_request > 0 ? std::min(requests, pools.slots / per_request) : requests;
}

/// Of each group, the sequences that fall to the first scheduler when all are dealt out in turn,
/// the longest first.
std::vector<Sequences> busiest_share(const Load& load, Count schedulers) {
  std::vector<Sequences> groups = load.groups;
  std::ranges::stable_sort(groups, std::greater{}, &Sequences::length);
  Quantity<Sequences> dealt;
  for (Sequences& group : groups) {
    const Count before = ceil_div(dealt.count, schedulers);
    dealt += {group.count};
    group.count = ceil_div(dealt.count, schedulers) - before;
  }
  return groups;
}

}  // namespace

Pools pools_from(Bytes budget, const Cells& cells, const Settings& settings) {
  const Bytes slot = row_size(PoolKind::States, cells, settings);
  const Bytes inputs = row_size(PoolKind::Drafts, cells, settings);
  Pools pools{.slots =
                  with_saved_drafts(slots_from(budget, slot, settings), slot, inputs, settings)};
  budget -= slot * rows_of(pools, PoolKind::States, settings) +
            inputs * rows_of(pools, PoolKind::Drafts, settings);
  pools.tokens = tokens_from(budget, cells, settings);
  pools.window_tokens = window_tokens_for(pools.tokens, settings);
  pools.requests = requests_for(pools, settings);
  return pools;
}

std::optional<std::string> fault_in(const Pools& pools, const Settings& settings) {
  const Paging& paging = settings.paging;
  if (pools.tokens < kLeastTokens) return say("no room is left for the token pool");
  if (pools.requests == 0) {
    return say("the pool has {state_slots}, and one request needs {slots_per_request}",
               counted(pools.slots, "state slot"), paging.slots_per_request);
  }
  if (paging.window && !fixed_window_tokens(settings) &&
      pools.window_tokens <= paging.window->count + paging.page) {
    return say("the window pool's {tokens} do not hold one window of {window}",
               counted(pools.window_tokens, "token"), grouped(paging.window->count));
  }
  return std::nullopt;
}

Count rows_of(const Pools& pools, PoolKind pool, const Settings& settings) {
  if (!holds_state(pool)) {
    const Count tokens = pool == PoolKind::Windows ? pools.window_tokens : pools.tokens;
    return tokens > 0 ? tokens + settings.paging.page : 0;
  }
  if (pools.slots == 0) return 0;
  if (settings.paging.compressed) return pools.slots + 1;
  const Count spare = settings.rules.spare_state_slot ? 1 : 0;
  const Count drafting = std::min(settings.batching.requests.value_or(0),
                                  pools.slots / settings.paging.slots_per_request);
  if (pool == PoolKind::Drafts) return drafting + spare;
  const Count snapshots = settings.speculation.replays ? 0 : settings.speculation.tokens;
  return pools.slots + spare + product({drafting + spare, snapshots});
}

Positions shared_prefix_of(const Load& load, const Settings& settings) {
  if (!settings.batching.prefix_cache) return {};
  // A prompt's last token is always computed.
  return {
      whole_pages(std::min(load.shared_prefix.count, shortest_input(load).count - 1), settings)};
}

Pools pools_for(const Load& load, const Settings& settings) {
  const Paging& paging = settings.paging;
  // The scheduler admits a request only with a page to spare.
  Positions tokens{paging.page};
  Positions windows;
  Count requests = 0;
  for (const Sequences& group : busiest_share(load, settings.ranks.schedulers())) {
    const Positions length{round_up(group.length.count, paging.page)};
    tokens += length * group.count;
    if (paging.window)
      windows += std::min(length, Positions{window_per_request(settings)}) * group.count;
    requests += group.count;
  }
  const Positions unshared = tokens;
  tokens -= shared_prefix_of(load, settings) * (requests - 1);
  const Count least = round_up(std::max(kLeastTokens, product({2, requests})), paging.page);
  Pools pools{.tokens = std::max(tokens.count, least),
              .slots = product({requests, paging.slots_per_request}),
              .requests = requests};
  if (paging.window) {
    const Count prefill =
        settings.batching.chunk > 0 ? window_in_flight(settings) : longest_in(load).count;
    pools.window_tokens =
        round_up(std::min(unshared, windows + Positions{prefill}).count, paging.page);
  }
  return pools;
}

Pools pools_without_cards(const Load& load, const Cells& cells, const Settings& settings) {
  Pools pools = pools_for(load, settings);
  pools.slots = settings.paging.slots.value_or(pools.slots);
  if (settings.paging.most_tokens) {
    pools.tokens = tokens_from(kBoundless, cells, settings);
    pools.window_tokens = window_tokens_for(pools.tokens, settings);
  }
  pools.requests = requests_for(pools, settings);
  return pools;
}

double sequences_held(const Pools& pools, Positions length, const Settings& settings) {
  const Paging& paging = settings.paging;
  const double each = real(round_up(length.count, paging.page));
  double held = std::min(real(pools.tokens - paging.page) / each, real(pools.requests));
  if (paging.window) {
    const Count prefill = settings.batching.chunk > 0 ? window_in_flight(settings) : length.count;
    const double sliding =
        real(pools.window_tokens - prefill) / std::min(each, real(window_per_request(settings)));
    held = std::min(held, std::max(sliding, real(pools.window_tokens - paging.page) / each));
  }
  return std::max(0.0, held);
}

Positions longest_held(const Pools& pools, const Settings& settings) {
  const Count page = settings.paging.page;
  const Positions longest = std::min(settings.batching.context, Positions{pools.tokens - page});
  const bool windows_hold = longest.count < 1 || sequences_held(pools, longest, settings) >= 1;
  const Count most =
      windows_hold ? longest.count : whole_pages(pools.window_tokens - page, settings);
  return Positions{std::max<Count>(0, std::min(most, longest.count))};
}

}  // namespace kvgauge::sglang
