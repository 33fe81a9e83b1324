#include "hub/api.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <memory>

#include "base/text.h"
#include "environment.h"
#include "http/client.h"
#include "hub/cache.h"
#include "input/files/content.h"
#include "input/percent.h"
#include "local_files.h"
#include "message/message.h"

namespace kvgauge::hub {
namespace {

/// A page lists 1,000 files.
constexpr int kMostPages = 100;

std::string find_token() {
  if (is_switched_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return {};
  std::string token = variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}).value_or("");
  const auto file = path_variable({"HF_TOKEN_PATH"}).value_or(home() / "token");
  if (token.empty() && is_present(file)) token = trim(read_utf8(open_local(file), kMiB));
  if (token != printable(token)) {
    refuse("the hub token holds a line break or a control character; set HF_TOKEN again");
  }
  return token;
}

/// The hub says why in two headers, and answers 401 for a missing model, to hide private ones.
void explain(const http::Reply& reply, const Name& name, bool has_token) {
  const std::string code = reply.header("x-error-code");
  const std::string message = reply.header("x-error-message");
  if (code == "EntryNotFound") return;
  if (code == "RevisionNotFound") {
    refuse("{id} has no revision {revision}; give a branch, a tag or a commit", name.id,
           printable(name.revision));
  }
  if (code == "GatedRepo") {
    throw Denied(say("{id} is gated", name.id),
                 has_token ? say("accept its terms at huggingface.co/{id} with the account that "
                                 "your token belongs to",
                                 name.id)
                           : say("accept its terms at huggingface.co/{id} and set HF_TOKEN to a "
                                 "token of that account",
                                 name.id));
  }
  if (code == "EgressLimitReached") {
    throw Denied(say("{id} was refused: your account's download allowance is used up", name.id),
                 say("wait for it to renew, or give a local copy"));
  }
  if (contains(message, "disabled")) {
    throw Denied(say("{id} has been disabled on the hub", name.id),
                 say("use another copy of the model"));
  }
  if (has_token && (contains(message, "Invalid credentials") || contains(message, "expired"))) {
    throw Denied(say("{id} was refused: the hub does not accept your token", name.id),
                 say("renew HF_TOKEN or the token file, and check the spelling of the name"));
  }
  if (reply.status == 401 || reply.status == 403 || reply.status == 404) {
    // A mirror may not say that it is only the revision which it lacks.
    throw Denied(name.revision == kMainBranch
                     ? say("{id} is not on the hub, or is private", name.id)
                     : say("{id} is not on the hub at {revision}, or is private", name.id,
                           printable(name.revision)),
                 has_token ? say("check the spelling, and that your token may read it. There is no "
                                 "such file or folder either")
                           : say("check the spelling, and set HF_TOKEN for a private model. There "
                                 "is no such file or folder either"));
  }
}

http::Site site_for(const Name& name) {
  constexpr Count kLongestTimeout = 600;
  http::Site site{.address = variable({"HF_ENDPOINT"}).value_or("https://huggingface.co"),
                  .token = find_token()};
  const Count timeout = to_integer(variable({"HF_HUB_DOWNLOAD_TIMEOUT"}).value_or("")).value_or(0);
  if (timeout > 0) site.timeout = std::chrono::seconds(std::min(timeout, kLongestTimeout));
  site.explain = [name, has_token = !site.token.empty()](const http::Reply& reply) {
    explain(reply, name, has_token);
  };
  return site;
}

std::string api_of(const http::Client& client, const Name& name) {
  return fmt::format("{}/api/models/{}", client.address(), name.id);
}

std::string resolve_commit(http::Client& client, const Name& name) {
  if (is_commit(name.revision)) return name.revision;
  const http::Reply reply = client.get(
      fmt::format("{}/revision/{}", api_of(client, name), http::escape(name.revision)), name.id);
  const Json info = http::json_of(reply, name.id);
  const std::string* commit = info["sha"].string();
  if (commit == nullptr || !is_commit(*commit))
    http::fail_at(name.id, reply, Message("{place}: {server} named no commit"));
  return *commit;
}

/// "" after the last page.
std::string next_page(const http::Reply& reply, const std::string& id) {
  static const RE2 kNext(R"(<([^>]+)>\s*;\s*rel="?next)");
  std::string link;
  if (!RE2::PartialMatch(reply.header("link"), kNext, &link)) return {};
  std::string url = http::resolve(reply.url, link);
  if (!http::may_follow(reply.url, url))
    http::fail_at(id, reply, Message("{place}: {server} links to a page that is not https"));
  return url;
}

using Sizes = std::map<std::string, Bytes>;

void add_files(Sizes& sizes, const http::Reply& reply, const std::string& id) {
  const Json page = http::json_of(reply, id);
  if (page.array() == nullptr)
    http::fail_at(id, reply, Message("{place}: {server} did not answer with a list of files"));
  for (const Json& entry : *page.array()) {
    if (entry["type"] != Json("file")) continue;
    const std::string* path = entry["path"].string();
    const Count size = entry["size"].integer().value_or(-1);
    if (path == nullptr || size < 0)
      http::fail_at(id, reply, Message("{place}: {server} listed a file without a path or size"));
    sizes[*path] = Bytes{size};
  }
}

Sizes list_files(http::Client& client, const Name& name, const std::string& commit) {
  Sizes sizes;
  std::string url = fmt::format("{}/tree/{}?recursive=true", api_of(client, name), commit);
  for (int page = 1; !url.empty(); ++page) {
    const http::Reply reply = client.get(url, name.id);
    add_files(sizes, reply, name.id);
    url = next_page(reply, name.id);
    if (page > kMostPages)
      http::fail_at(name.id, reply, Message("{place}: {server} lists files without end"));
  }
  return sizes;
}

class Repository {
 public:
  Repository(const Name& name, const http::Send& send)
      : client_(site_for(name), send),
        id_(name.id),
        commit_(resolve_commit(client_, name)),
        sizes_(list_files(client_, name, commit_)),
        cached_(find_cached(id_, commit_)) {}

  const std::string& commit() const { return commit_; }
  bool has(const std::string& file) const { return sizes_.contains(file); }

  std::vector<std::string> list() const {
    std::vector<std::string> names;
    names.reserve(sizes_.size());
    for (const auto& [file, size] : sizes_) names.push_back(file);
    return names;
  }

  File open(const std::string& file) {
    if (cached_ && !contains(file, "..") && !file.starts_with('/') && cached_->folder.has(file)) {
      return cached_->folder.open(file);
    }
    const std::string url = fmt::format("{}/{}/resolve/{}/{}", client_.address(), id_, commit_,
                                        http::escape(file, "/"));
    return client_.open(url, printable(fmt::format("{}/{}", id_, file)), sizes_.at(file));
  }

 private:
  http::Client client_;
  std::string id_;
  std::string commit_;
  Sizes sizes_;
  std::optional<Snapshot> cached_;
};

}  // namespace

Denied::Denied(const std::string& cause, const std::string& way_out)
    : InputError(cause + "; " + way_out), cause_(cause) {}

Snapshot fetch_snapshot(const Name& name, const http::Send& send) {
  const auto repository = std::make_shared<Repository>(name, send);
  return {repository->commit(),
          {name.id, [repository] { return repository->list(); },
           [repository](const std::string& file) { return repository->has(file); },
           [repository](const std::string& file) { return repository->open(file); }}};
}

}  // namespace kvgauge::hub
