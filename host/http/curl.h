#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/arithmetic.h"

namespace kvgauge::http {

struct Range {
  Count offset = 0;
  Count length = 0;
};

/// Of a reply that is no range: a page of a listing takes under 1 MiB.
inline constexpr Bytes kLargestReply = 32 * kMiB;

struct Request {
  std::string url;
  std::vector<std::string> headers;  ///< "Name: value".
  std::optional<Range> range;
  std::chrono::seconds timeout;  ///< For connecting, and for a transfer that has stalled.
  int tries_before = 0;
  std::chrono::milliseconds pause{0};  ///< Is waited before it is sent.
};

struct Reply {
  /// Why no whole reply came. Only a transfer that was cut or stalled is worth trying again.
  enum class Failure { None, Cut, Stalled, Lasting };

  std::string url;  ///< That answered.
  Count status = 0;
  std::map<std::string, std::string> headers;  ///< By name in lower case.
  std::string body;      ///< The range alone, even from a server that sent the whole file.
  std::string redirect;  ///< As an absolute address.
  std::chrono::seconds retry_after{0};
  Failure failure = Failure::None;
  std::string cause;

  /// "" if it was not sent.
  std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }
};

/// One GET, without redirects or retries. An empty one stands for the network.
using Send = std::function<Reply(const Request&)>;

/// Open connections, kept for further requests. Several threads may use them at once.
class Connections {
 public:
  Connections() = default;
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;
  ~Connections();

  /// One GET, without redirects or retries.
  Reply get(const Request& request);

 private:
  void* take_handle();

  std::mutex mutex_;
  std::vector<void*> idle_;
};

/// "scheme://host:port" in lower case, as libcurl reads the address; "" unless it is http or https.
std::string origin_of(const std::string& url);
/// The absolute form of a `link` found at `base`; "" if it has none.
std::string resolve(const std::string& base, const std::string& link);

}  // namespace kvgauge::http
