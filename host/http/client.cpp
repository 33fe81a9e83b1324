#include "http/client.h"

#include <re2/re2.h>

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "environment.h"
#include "message/message.h"

namespace kvgauge::http {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr int kMostRedirects = 10;
constexpr int kMostTries = 4;
constexpr int kMostTriesAfterStall = 2;
constexpr milliseconds kFirstPause{200};
constexpr seconds kLongestPause{30};

// The first range holds most safetensors headers. A vocabulary takes five to ten ranges.
constexpr Count kFirstRange = Count{64} * 1024;
constexpr Count kLargestReadAhead = 2 * kMiB.count;
constexpr Count kLargestWithoutRanges = 64 * kMiB.count;
constexpr Count kGrowth = 3;

bool is_busy(Count status) {
  return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

int tries_allowed(const Reply& reply) {
  if (reply.failure == Reply::Failure::Stalled) return kMostTriesAfterStall;
  if (reply.failure == Reply::Failure::Lasting) return 1;
  return reply.failure == Reply::Failure::Cut || is_busy(reply.status) ? kMostTries : 1;
}

/// By Retry-After, or by the RateLimit header that the hub sends in its place.
seconds pause_asked(const Reply& reply) {
  static const RE2 kSpent(R"(\br\s*=\s*0\s*;\s*t\s*=\s*(\d{1,9}))");
  Count reset = 0;
  if (reply.status == 429) RE2::PartialMatch(reply.header("ratelimit"), kSpent, &reset);
  return std::max(reply.retry_after, seconds(reset));
}

/// The length of the whole file, where the reply to a range tells it.
std::optional<Count> check_range(const Reply& reply, const Range& range, const std::string& place) {
  if (reply.status == 200) return to_integer(reply.header("content-length"));
  static const RE2 kContentRange(R"(bytes (\d+)-\d+/(\d+|\*))");
  Count first = 0;
  std::string total;
  if (!RE2::FullMatch(reply.header("content-range"), kContentRange, &first, &total) ||
      first != range.offset) {
    fail_at(place, reply,
            Message("{place}: {server} sent another part of the file than the one asked for"));
  }
  return to_integer(total);
}

}  // namespace

Client::Client(Site site, Send send)
    : site_(std::move(site)), origin_(origin_of(site_.address)), send_(std::move(send)) {
  while (site_.address.ends_with('/')) site_.address.pop_back();
}

Reply Client::persist(Request request, const std::string& place) {
  for (int tries = 1;; ++tries) {
    Reply reply = send_ ? send_(request) : connections_.get(request);
    if (tries >= tries_allowed(reply)) {
      if (reply.failure == Reply::Failure::None) return reply;
      fail_at(place, reply, Message("{place}: {server} could not be read: {cause}"), reply.cause);
    }
    const seconds asked = pause_asked(reply);
    if (asked > kLongestPause) {
      fail_at(place, reply, Message("{place}: {server} is busy; try again in {seconds}"),
              counted(asked.count(), "second"));
    }
    request.tries_before = tries;
    request.pause = std::max<milliseconds>(asked, kFirstPause * (1 << (tries - 1)));
  }
}

/// A site refuses an expired token even for what it gives to anyone. Where asking without the token
/// is refused too, the first refusal says more.
Reply Client::authorised(const Request& anonymous, const std::string& place) {
  if (site_.token.empty() || origin_of(anonymous.url) != origin_) return persist(anonymous, place);
  Request request = anonymous;
  request.headers.push_back("Authorization: Bearer " + site_.token);
  Reply reply = persist(request, place);
  if (reply.status != 401) return reply;
  Reply without_token = persist(anonymous, place);
  if (without_token.status == 401 || without_token.status == 403) return reply;
  return without_token;
}

Reply Client::follow(std::string url, const std::optional<Range>& range, const std::string& place) {
  if (origin_.empty()) {
    refuse("{place}: the server's address, \"{address}\", must start with https:// or http://",
           place, printable(site_.address));
  }
  for (int redirects = 0;; ++redirects) {
    Reply reply = authorised({url, site_.headers, range, site_.timeout}, place);
    if (reply.redirect.empty()) return reply;
    if (redirects == kMostRedirects)
      fail_at(place, reply, Message("{place}: {server} redirects without end"));
    if (!may_follow(url, reply.redirect)) {
      fail_at(place, reply, Message("{place}: {server} redirects to an address that is not https"));
    }
    url = reply.redirect;
  }
}

void Client::reject(const Reply& reply, const std::string& place) const {
  const bool about_request = reply.status >= 400 && reply.status < 500 && !is_busy(reply.status);
  // A refusal by a storage host that the site sent us to says nothing about the model.
  if (about_request && site_.explain && origin_of(reply.url) == origin_) site_.explain(reply);
  if (is_busy(reply.status)) {
    fail_at(place, reply,
            Message("{place}: {server} answered with status {status}; try again later"),
            reply.status);
  }
  fail_at(place, reply, Message("{place}: {server} answered with status {status}"), reply.status);
}

Reply Client::get(const std::string& url, const std::string& place) {
  Reply reply = follow(url, std::nullopt, place);
  if (reply.status != 200) reject(reply, place);
  return reply;
}

File Client::open(const std::string& url, const std::string& place, std::optional<Bytes> size) {
  const Count length = size ? size->count : std::numeric_limits<Count>::max();
  auto fetch = [this, place, at = url, end = length, most_ahead = kLargestReadAhead](
                   Count offset, Count wanted, std::string& buffer) mutable {
    if (offset >= end) return;
    const Count ahead = std::clamp(offset * kGrowth, kFirstRange, most_ahead);
    // A reader that knows how much it needs is given no more.
    const Range range{offset, std::min(wanted > kFirstRange ? wanted : ahead, end - offset)};
    const Reply reply = follow(at, range, place);
    if (reply.status == 416) return;
    if (reply.status != 200 && reply.status != 206) reject(reply, place);
    end = std::min(end, check_range(reply, range, place).value_or(end));
    if (reply.body.empty() && offset < end)
      fail_at(place, reply, Message("{place}: {server} cut its reply short"));
    // A server that ignores ranges starts from the first byte each time, so ask it less often.
    if (reply.status == 200) most_ahead = kLargestWithoutRanges;
    at = reply.url;
    buffer += reply.body;
  };
  return {place, size, std::move(fetch)};
}

bool is_offline() { return is_switched_on("KVGAUGE_OFFLINE"); }

bool may_follow(const std::string& from, const std::string& to) {
  const std::string target = origin_of(to);
  return target.starts_with("https:") || (!target.empty() && origin_of(from).starts_with("http:"));
}

Json json_of(const Reply& reply, const std::string& place) {
  try {
    return Json::parse(reply.body, place);
  } catch (const InputError&) {
    fail_at(place, reply,
            Message("{place}: {server} did not answer with JSON; a proxy or a login page may be in "
                    "the way"));
  }
}

}  // namespace kvgauge::http
