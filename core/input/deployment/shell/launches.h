#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "input/deployment/found.h"
#include "input/deployment/shell/state.h"

namespace kvgauge::deployment::shell {

/// A server as a script starts it.
struct Launch {
  Values words;      ///< With its variables, wrappers and container.
  Value folder;      ///< From which the words start.
  Value own_folder;  ///< In which the server itself runs.
  Origin origin;
  Assumed assumed;
  const launch::Server* server = nullptr;  ///< Null where it is not known which.
  /// Its name, resources, files and obstacle, and its unknown sets of variables.
  FoundServer details;

  std::vector<int> jobs;       ///< Each `&` that it is under.
  bool has_own_image = false;  ///< So what the script installs does not reach it.
  bool detached = false;       ///< It outlives its command by itself, as with `docker run -d`.
  bool elsewhere = false;      ///< It has a machine or cards of its own.
};

/// The servers of one file, and which of them run at the same time.
class Launches {
 public:
  explicit Launches(Ledger& ledger) : ledger_(ledger) {}

  void start(Launch launch, Running& running);
  void stop(const std::function<bool(const Launch&)>& is_meant, Running& running);
  /// Gives an obstacle to those from `first` on, or only to those of them that are still running.
  void doubt(std::size_t first, const Remark& why);
  void doubt_running(std::size_t first, const Running& running, const Remark& why);

  std::size_t count() const { return launches_.size(); }
  /// Takes back all but the first `count`, for a part of the script that is evaluated again.
  void keep_first(std::size_t count);

  /// A `server` that is not null loads the model by name.
  void add_model(std::string model, const Value& path, Origin origin, const launch::Server* server);
  /// A client gives the server a model with settings of its own, as from a Modelfile.
  void doubt_models(const launch::Server* server, Origin origin) { made_models_[server] = origin; }
  /// `pip install PACKAGE==RELEASE`, which gives the release of the engine of that name.
  void add_release(const std::string& package, const std::string& release, Origin origin);
  void remark(Origin origin, std::string text);
  /// Takes back the servers and remarks so far, and keeps what was fetched and installed.
  void forget_servers();

  Found found() const;

 private:
  struct Download {
    FetchedModel model;
    std::string path;  ///< Whole, and marked.
    const launch::Server* server;
  };

  FoundServer found_server(const Launch& launch) const;

  bool is_harmless_addition(const Value& word, const launch::Server& server, int depth) const;

  Ledger& ledger_;
  std::vector<Launch> launches_;
  Running together_;
  std::vector<Download> downloads_;
  std::map<const launch::Server*, Origin> made_models_;
  std::map<std::string, Annotation> releases_;
  std::vector<Remark> remarks_;
};

/// Sets how long and where the program runs, by the words that lead to it.
void read_leading_words(std::span<const std::string> words, Launch& launch);

/// The path that a word may name: itself, or what follows the "=" of a flag.
std::string path_in(const Value& word);

}  // namespace kvgauge::deployment::shell
