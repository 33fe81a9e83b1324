#include "serve/routes.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <variant>

#include "ask/ask.h"
#include "ask/identify.h"
#include "ask/sent_files.h"
#include "ask/size_line.h"
#include "engines/command.h"
#include "engines/engine.h"
#include "input/files/decoded.h"
#include "message/message.h"
#include "question/options.h"
#include "render/answer_json.h"
#include "serve/guard.h"

namespace kvgauge::serve {
namespace {

using asking::Action;

/// Adds the question's command and model as the page may put them into its address. A question with
/// no command, and no login in its model's address, needs no such thing.
void add_shareable(const asking::Result& result, Json& reply) {
  const Question& safe = result.shareable;
  if (safe.command.empty() && result.left_out.empty()) return;
  const Json shareable =
      Json::Object{{"command", safe.command.empty() ? "" : shell_text(command_from(safe.command))},
                   {"model", safe.model.name},
                   {"left_out", Json::Array(result.left_out.begin(), result.left_out.end())}};
  reply.set("shareable", shareable);
}

Json request_fields(const Request& request) {
  return request.method == "POST" ? Json::parse(without_mark(request.body), "request")
                                  : Json(Json::Object{});
}

std::string engines_reply(const Request& /*request*/, const Sources& /*sources*/) {
  return document(Json::Object{{"engines", engines_json()}});
}

/// It says what a file or a text is, which only a front without commands has to ask.
std::string identity_reply(const Request& request, const Sources& /*sources*/) {
  return document(asking::identity_json(request_fields(request)));
}

std::string answer_reply(Action action, const Request& request, const Sources& sources) {
  Json fields = request_fields(request);
  const asking::WithSentFiles with_sent(asking::take_sent_files(fields), sources);
  const asking::Request asked = asking::request_from_json(action, fields);
  const asking::Result result = asking::ask(asked, with_sent);
  if (const Sheet* sheet = std::get_if<Sheet>(&result.value)) {
    const InLanguage language(result.language);
    return render(*sheet);
  }
  Json reply = asking::result_json(result);
  if (action != Action::Inspect) add_shareable(result, reply);
  if (!asked.shell.empty() && std::holds_alternative<Answer>(result.value)) {
    reply.set("size_command", asking::size_line(asked, result));
  }
  return document(reply);
}

template <Action Asked>
std::string reply_to(const Request& request, const Sources& sources) {
  return answer_reply(Asked, request, sources);
}

struct Route {
  std::string_view path;
  std::string_view method;
  std::string (*reply)(const Request& request, const Sources& sources);
  const char* type = "application/json";
};

constexpr std::array kRoutes = {
    Route{"/api/engines", "GET", engines_reply},
    Route{"/api/models", "GET", reply_to<Action::Models>},
    Route{"/api/cards", "GET", reply_to<Action::Cards>},
    Route{"/api/identify", "POST", identity_reply},
    Route{"/api/inspect", "POST", reply_to<Action::Inspect>},
    Route{"/api/size", "POST", reply_to<Action::Size>},
    Route{"/api/fit", "POST", reply_to<Action::Fit>},
    Route{"/api/count", "POST", reply_to<Action::Count>},
    Route{"/api/explain", "POST", reply_to<Action::Explain>},
    Route{"/api/check", "POST", reply_to<Action::Check>},
    Route{"/api/replay", "POST", reply_to<Action::Replay>},
    Route{"/api/sheet", "POST", reply_to<Action::Sheet>, "application/toml"},
};

}  // namespace

Response respond_from(const Sources& sources, const Request& request) {
  const auto* route = std::ranges::find(kRoutes, request.path, &Route::path);
  if (route == kRoutes.end()) {
    return refusal(kNotFound,
                   say("no such route; the page is at / and its answers are under /api/"));
  }

  if ((request.method == "HEAD" ? "GET" : request.method) != route->method) {
    return refusal(kWrongMethod, say("{path} takes {method}", route->path, route->method));
  }
  try {
    return {kOk, route->type, route->reply(request, sources)};
  } catch (const InputError& error) {
    return refusal(kBadRequest, error.what());
  } catch (const SystemError& error) {
    return refusal(kUpstreamFault, error.what());
  } catch (const std::exception& error) {
    return refusal(kServerFault, error.what());
  }
}

}  // namespace kvgauge::serve
