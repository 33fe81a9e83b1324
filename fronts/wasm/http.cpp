// http/curl.h over JavaScript's fetch, in place of libcurl. See network.ts.

#include <emscripten/val.h>

#include "base/text.h"
#include "http/curl.h"
#include "message/message.h"
#include "wasm/call.h"

namespace kvgauge::http {
namespace {

using emscripten::val;

val wanted_for(const Request& request) {
  val wanted = val::object();
  wanted.set("url", request.url);
  wanted.set("headers", val::array(request.headers));
  wanted.set("ranged", request.range.has_value());
  const Range range = request.range.value_or(Range{0, kLargestReply.count});
  wanted.set("offset", static_cast<double>(range.offset));
  wanted.set("length", static_cast<double>(range.length));
  wanted.set("timeout", static_cast<double>(std::chrono::milliseconds(request.timeout).count()));
  wanted.set("pause", static_cast<double>(request.pause.count()));
  wanted.set("triesBefore", request.tries_before);
  return wanted;
}

void set_failure(Reply& reply, const std::string& kind, const std::string& detail) {
  using enum Reply::Failure;
  if (kind.empty()) return;
  reply.failure = kind == "stalled" ? Stalled : kind == "cut" ? Cut : Lasting;
  if (kind == "large") {
    reply.cause = say("its reply is larger than {largest_reply}", readable(kLargestReply));
  } else if (kind == "stalled") {
    reply.cause = say("it was too slow (\"{detail}\")", detail);
  } else if (kind == "unreachable") {
    reply.cause = say("it took no connection (\"{detail}\")", detail);
  } else {
    reply.cause = fmt::format("\"{}\"", detail);
  }
}

/// JavaScript's URL, or null where it cannot be read.
template <typename... Parts>
val url_of(const Parts&... parts) {
  const val url = val::global("URL");
  return url.call<bool>("canParse", parts...) ? url.new_(parts...) : val::null();
}

}  // namespace

Connections::~Connections() = default;

Reply Connections::get(const Request& request) {
  const val fetched = val::module_property("replyTo")(wanted_for(request));
  if (fetched.isUndefined()) throw wasm::Awaited{};
  Reply reply{.url = fetched["url"].as<std::string>(), .status = fetched["status"].as<int>()};
  for (const val& header : emscripten::vecFromJSArray<val>(fetched["headers"])) {
    reply.headers[header[0].as<std::string>()] = header[1].as<std::string>();
  }
  reply.body = fetched["body"].as<std::string>();
  if (reply.status / 100 == 3 && reply.headers.contains("location")) {
    reply.redirect = resolve(reply.url, reply.header("location"));
  }
  reply.retry_after = std::chrono::seconds(to_integer(reply.header("retry-after")).value_or(0));
  set_failure(reply, fetched["failure"].as<std::string>(), fetched["detail"].as<std::string>());
  return reply;
}

std::string origin_of(const std::string& url) {
  const val parsed = url_of(url);
  if (parsed.isNull()) return {};
  const auto scheme = parsed["protocol"].as<std::string>();
  if (scheme != "http:" && scheme != "https:") return {};
  auto port = parsed["port"].as<std::string>();
  if (port.empty()) port = scheme == "http:" ? "80" : "443";
  return fmt::format("{}//{}:{}", scheme, parsed["hostname"].as<std::string>(), port);
}

std::string resolve(const std::string& base, const std::string& link) {
  const val parsed = url_of(link, base);
  return parsed.isNull() ? "" : parsed["href"].as<std::string>();
}

}  // namespace kvgauge::http
