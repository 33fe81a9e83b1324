#include "http/curl.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>
#include <thread>

#include "base/text.h"
#include "http/libcurl.h"
#include "message/message.h"

namespace kvgauge::http {
namespace {

constexpr long kSlowestBytesPerSecond = 100;
constexpr long kLongestTransferSeconds = 600;

class Url {
 public:
  /// Relative to what it holds. False for an address that libcurl cannot read.
  bool go_to(const std::string& address) {
    return curl().url_set(parts_.get(), CURLUPART_URL, address.c_str(), 0) == CURLUE_OK;
  }

  std::string part(CURLUPart which, unsigned flags = 0) const {
    char* text = nullptr;
    if (curl().url_get(parts_.get(), which, &text, flags) != CURLUE_OK) return {};
    return std::unique_ptr<char, decltype(&curl_free)>(text, curl().text_free).get();
  }

 private:
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parts_{curl().url_new(), curl().url_free};
};

/// What libcurl's callbacks fill in.
struct Transfer {
  std::optional<Range> range;
  Reply reply;
  Count received = 0;
  bool full = false;  ///< It was stopped because no more of the body is wanted.
  std::array<char, CURL_ERROR_SIZE> error{};

  bool carries_range() const { return range && (reply.status == 200 || reply.status == 206); }

  /// A server that ignores the range answers 200 and starts from the first byte.
  Range wanted() const {
    if (!carries_range()) return {0, kLargestReply.count};
    return {reply.status == 200 ? range->offset : 0, range->length};
  }
};

std::size_t on_header(char* data, std::size_t /*one*/, std::size_t size, void* context) {
  Reply& reply = static_cast<Transfer*>(context)->reply;
  const std::string_view line(data, size);
  if (line.starts_with("HTTP/")) {
    reply.headers.clear();
    reply.status = to_integer(line.substr(line.find(' ') + 1, 3)).value_or(0);
  } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
    std::string& value = reply.headers[lower(line.substr(0, colon))];
    if (!value.empty()) value += ", ";
    value += trim(line.substr(colon + 1));
  }
  return size;
}

std::size_t on_body(char* data, std::size_t /*one*/, std::size_t size, void* context) {
  Transfer& transfer = *static_cast<Transfer*>(context);
  const Range wanted = transfer.wanted();
  const auto count = static_cast<Count>(size);
  const Count first = std::clamp<Count>(wanted.offset - transfer.received, 0, count);
  const Count end = std::clamp<Count>(wanted.offset + wanted.length - transfer.received, 0, count);
  transfer.reply.body.append(data + first, data + end);
  transfer.received += count;
  transfer.full = end < count;
  return transfer.full ? 0 : size;
}

std::string cause_of(CURLcode code, std::string_view detail) {
  if (code == CURLE_COULDNT_RESOLVE_HOST)
    return say("its name was not found (\"{detail}\")", detail);
  if (code == CURLE_COULDNT_CONNECT) return say("it took no connection (\"{detail}\")", detail);
  if (code == CURLE_OPERATION_TIMEDOUT) return say("it was too slow (\"{detail}\")", detail);
  return fmt::format("\"{}\"", detail);
}

Reply::Failure failure_of(CURLcode code) {
  switch (code) {
    case CURLE_OPERATION_TIMEDOUT:
      return Reply::Failure::Stalled;
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
      return Reply::Failure::Cut;
    default:
      return Reply::Failure::Lasting;
  }
}

void prepare(CURL* handle, const Request& request, Transfer& transfer) {
  const auto set = curl().set;
  const long timeout = request.timeout.count();
  aim(handle, request.url);
  set(handle, CURLOPT_CONNECTTIMEOUT, timeout);
  set(handle, CURLOPT_LOW_SPEED_TIME, timeout);
  set(handle, CURLOPT_LOW_SPEED_LIMIT, kSlowestBytesPerSecond);
  set(handle, CURLOPT_TIMEOUT, kLongestTransferSeconds);
  set(handle, CURLOPT_ERRORBUFFER, transfer.error.data());
  set(handle, CURLOPT_HEADERFUNCTION, on_header);
  set(handle, CURLOPT_HEADERDATA, &transfer);
  set(handle, CURLOPT_WRITEFUNCTION, on_body);
  set(handle, CURLOPT_WRITEDATA, &transfer);
  if (const std::optional<Range>& range = request.range) {
    const Count last = range->offset + range->length - 1;
    set(handle, CURLOPT_RANGE, fmt::format("{}-{}", range->offset, last).c_str());
  } else {
    set(handle, CURLOPT_ACCEPT_ENCODING, "");
  }
}

Reply finish(CURL* handle, CURLcode code, Transfer& transfer) {
  Reply& reply = transfer.reply;
  if (transfer.full && !transfer.carries_range()) {
    reply.failure = Reply::Failure::Lasting;
    reply.cause = say("its reply is larger than {largest_reply}", readable(kLargestReply));
  } else if (code != CURLE_OK && !transfer.full) {
    reply.failure = failure_of(code);
    reply.cause = cause_of(
        code, transfer.error.front() != '\0' ? transfer.error.data() : curl().describe(code));
  }
  char* redirect = nullptr;
  curl().info(handle, CURLINFO_REDIRECT_URL, &redirect);
  if (redirect != nullptr) reply.redirect = redirect;
  curl_off_t retry_after = 0;
  curl().info(handle, CURLINFO_RETRY_AFTER, &retry_after);
  reply.retry_after = std::chrono::seconds(retry_after);
  return std::move(reply);
}

}  // namespace

Connections::~Connections() {
  for (void* handle : idle_) curl().cleanup(handle);
}

void* Connections::take_handle() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return new_handle();
  void* handle = idle_.back();
  idle_.pop_back();
  return handle;
}

Reply Connections::get(const Request& request) {
  std::this_thread::sleep_for(request.pause);
  CURL* handle = take_handle();
  Transfer transfer{.range = request.range, .reply = {.url = request.url}};
  prepare(handle, request, transfer);
  const HeaderList headers = header_list(request.headers);
  curl().set(handle, CURLOPT_HTTPHEADER, headers.get());

  Reply reply = finish(handle, curl().perform(handle), transfer);
  curl().reset(handle);
  const std::lock_guard lock(mutex_);
  idle_.push_back(handle);
  return reply;
}

std::string origin_of(const std::string& url) {
  Url parsed;
  if (!parsed.go_to(url)) return {};
  const std::string scheme = lower(parsed.part(CURLUPART_SCHEME));
  if (scheme != "http" && scheme != "https") return {};
  return fmt::format("{}://{}:{}", scheme, lower(parsed.part(CURLUPART_HOST)),
                     parsed.part(CURLUPART_PORT, CURLU_DEFAULT_PORT));
}

std::string resolve(const std::string& base, const std::string& link) {
  Url parsed;
  return parsed.go_to(base) && parsed.go_to(link) ? parsed.part(CURLUPART_URL) : "";
}

}  // namespace kvgauge::http
