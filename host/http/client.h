#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/text.h"
#include "http/curl.h"
#include "input/files/file.h"
#include "message/message.h"

namespace kvgauge::http {

/// A site that models are read from.
struct Site {
  std::string address;  ///< "https://host", perhaps with a path, without a last slash.
  std::string token;    ///< Sent to that scheme, host and port alone.
  std::vector<std::string> headers;
  std::chrono::seconds timeout{15};
  /// Throws the site's own error for a status from 400 to 499 that it can explain.
  std::function<void(const Reply&)> explain;
};

/// Follows redirects, and tries again after failures that may pass. Every other failure is a
/// SystemError that starts with `place`.
class Client {
 public:
  explicit Client(Site site, Send send = {});

  const std::string& address() const { return site_.address; }

  /// A whole reply with status 200.
  Reply get(const std::string& url, const std::string& place);
  /// A file that is fetched in growing ranges as it is read. It must not outlive this client.
  File open(const std::string& url, const std::string& place, std::optional<Bytes> size);

 private:
  Reply follow(std::string url, const std::optional<Range>& range, const std::string& place);
  Reply authorised(const Request& anonymous, const std::string& place);
  Reply persist(Request request, const std::string& place);
  [[noreturn]] void reject(const Reply& reply, const std::string& place) const;

  Site site_;
  std::string origin_;
  Send send_;
  Connections connections_;
};

/// KVGAUGE_OFFLINE forbids every request.
bool is_offline();

/// A link or a redirect may lead to any http or https address, but never from https to http.
bool may_follow(const std::string& from, const std::string& to);

/// Throws SystemError for a body that is not JSON, such as a proxy's login page.
Json json_of(const Reply& reply, const std::string& place);

/// Throws SystemError. The message's first two arguments are the place and the server that replied.
template <typename... Args>
[[noreturn]] void fail_at(const std::string& place, const Reply& reply, Message message,
                          const Args&... more) {
  throw SystemError(printable(say(message, place, origin_of(reply.url), more...)));
}

}  // namespace kvgauge::http
