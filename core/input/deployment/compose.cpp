#include "input/deployment/compose.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "input/deployment/compose_service.h"
#include "input/deployment/downloads.h"
#include "input/launch/container.h"
#include "message/message.h"

namespace kvgauge::deployment {
namespace {

/// The services in an order in which each follows those that it depends on.
std::vector<std::size_t> starting_order(const std::vector<ComposeService>& services) {
  std::map<std::string, std::size_t> by_name;
  for (std::size_t i = 0; i < services.size(); ++i) by_name[services[i].name] = i;
  std::vector<std::size_t> waits_for(services.size());
  std::vector<std::vector<std::size_t>> followers(services.size());
  std::set<std::size_t> ready;
  for (std::size_t i = 0; i < services.size(); ++i) {
    for (const Yaml::Member& member : services[i].fields["depends_on"].members()) {
      const auto other = by_name.find(member.key);
      if (other == by_name.end()) continue;
      followers[other->second].push_back(i);
      ++waits_for[i];
    }
    if (waits_for[i] == 0) ready.insert(i);
  }
  std::vector<std::size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (const std::size_t follower : followers[order.back()]) {
      if (--waits_for[follower] == 0) ready.insert(follower);
    }
  }
  for (std::size_t i = 0; i < services.size(); ++i) {
    if (waits_for[i] == 0) continue;
    refuse("{place}: \"depends_on\" has a cycle", where(services[i].place));
  }
  return order;
}

std::vector<launch::Mount> mounts_in(const ContainerSpec& container) {
  launch::Container run;
  for (std::size_t i = 0; i + 1 < container.options.size(); ++i) {
    if (container.options[i].text == "-v")
      run.options.push_back({"-v", container.options[i + 1].text});
  }
  return launch::mounts_of(run);
}

/// The path on the other side of the last mount that holds it.
std::optional<std::string> across_mounts(const std::vector<launch::Mount>& mounts,
                                         const std::string& path, bool inward) {
  std::optional<std::string> moved;
  for (const launch::Mount& mount : mounts) {
    const std::string& from = inward ? mount.outside : mount.inside;
    if (path != from && !path.starts_with(from + "/")) continue;
    moved = (inward ? mount.inside : mount.outside) + path.substr(from.size());
  }
  return moved;
}

/// Gives each container the models that any of them fetches into a volume that it mounts too.
void share_downloads(std::vector<ContainerSpec>& containers, const Context& context,
                     ExpansionBudget& budget) {
  std::vector<FetchedModel> fetched;
  for (const ContainerSpec& container : containers) {
    for (FetchedModel& model : models_fetched_by(container, container.command(), context)) {
      budget.spend(container.options.size(), model.place);
      const auto outside = across_mounts(mounts_in(container), model.path, false);
      if (!outside && !model.path.empty()) continue;
      model.path = outside.value_or("");
      fetched.push_back(std::move(model));
    }
  }
  if (fetched.empty()) return;
  for (ContainerSpec& container : containers) {
    const std::vector<launch::Mount> mounts = mounts_in(container);
    for (FetchedModel model : fetched) {
      budget.spend(mounts.size() + model.model.size(), model.place);
      const auto inside = across_mounts(mounts, model.path, true);
      if (!inside && !model.path.empty()) continue;
      model.path = inside.value_or("");
      container.models.push_back(std::move(model));
    }
  }
}

class ComposeReader {
 public:
  ComposeReader(const LaunchFile& file, const Context& context)
      : file_(file), context_(context), project_(read_compose_project(file, context, budget_)) {}

  Found found() && {
    found_.remarks = project_.remarks;
    std::vector<ContainerSpec> containers;
    containers.reserve(project_.services.size());
    for (const ComposeService& service : project_.services) {
      containers.push_back(container_of_service(service, context_, budget_));
    }
    share_downloads(containers, context_, budget_);
    for (std::size_t i = 0; i < containers.size(); ++i) {
      add_service(project_.services[i], std::move(containers[i]));
    }
    for (const Yaml::Member& model : project_.models.members()) {
      const Place place{project_.models.file(), model.line};
      FoundServer server{.name = model.key, .place = place};
      server.obstacle = {place, say("Docker Model Runner writes this model's command, which the "
                                    "file does not show.")};
      add_found({.servers = {std::move(server)}}, found_);
    }
    add_groups();
    return std::move(found_);
  }

 private:
  struct Started {
    std::vector<std::string>
        profiles;  ///< Any one of which starts it. With none, it always starts.
    std::vector<std::size_t> servers;
  };

  static std::optional<std::string> chosen_profiles(const ComposeService& service) {
    const std::optional<PlacedText> chosen = service.variables->value("COMPOSE_PROFILES", {});
    return chosen ? std::optional(plain_text(*chosen)) : std::nullopt;
  }

  static std::int64_t copies_of(const ComposeService& service) {
    const Yaml& replicas = service.fields["deploy"]["replicas"];
    const Yaml& count = replicas.is_null() ? service.fields["scale"] : replicas;
    if (count.is_null()) return 1;
    const std::optional<std::int64_t> number =
        to_integer(plain_text(service.variables->interpolated(count)));
    if (!number || *number < 0) {
      refuse("{place}: the number of replicas is not known, or is not a whole number",
             where(place_of(count)));
    }
    // A swarm spreads them over its nodes.
    return service.fields["deploy"]["placement"].is_map() ? std::min<std::int64_t>(*number, 1)
                                                          : *number;
  }

  void add_service(const ComposeService& service, ContainerSpec container) {
    Started& started = started_.emplace_back();
    for (const Yaml& profile : one_or_more(service.fields["profiles"])) {
      started.profiles.push_back(plain_text(service.variables->interpolated(profile)));
    }
    Found own = read_container(std::move(container), file_, context_);
    own.together.clear();
    if (own.servers.empty()) return add_found(std::move(own), found_);
    if (const auto chosen = chosen_profiles(service); chosen && !started.profiles.empty()) {
      const auto is_chosen = [&](const std::string& name) {
        return name == "*" || std::ranges::count(started.profiles, name) > 0;
      };
      if (std::ranges::none_of(split(*chosen, ','), is_chosen)) {
        found_.remarks.push_back({service.place, say("{name} is left out, since COMPOSE_PROFILES "
                                                     "has none of its profiles.",
                                                     printable(service.name))});
        return;
      }
      started.profiles.clear();
    }
    const std::int64_t copies = copies_of(service);
    for (std::int64_t copy = 0; copy < std::max<std::int64_t>(copies, 1); ++copy) {
      Found more = own;
      for (std::size_t i = 0; i < more.servers.size(); ++i) {
        FoundServer& server = more.servers[i];
        for (const Word& word : server.words) budget_.spend(word.text.size(), server.place);
        for (const SeenFile& file : server.files) budget_.spend(file.text.size(), server.place);
        if (copies > 1) server.name = fmt::format("{}-{}", service.name, copy + 1);
        if (copies > 0) started.servers.push_back(found_.servers.size() + i);
      }
      add_found(std::move(more), found_);
    }
  }

  /// Where no profile is chosen, each is taken to run alone, beside the services that have none.
  void add_groups() {
    std::set<std::string> profiles;
    for (const Started& started : started_) {
      if (!started.servers.empty())
        profiles.insert(started.profiles.begin(), started.profiles.end());
    }
    if (profiles.empty()) profiles.insert("");
    const std::vector<std::size_t> order = starting_order(project_.services);
    std::set<std::vector<std::size_t>> seen;
    for (const std::string& profile : profiles) {
      budget_.spend(order.size() + found_.servers.size(), {file_.name});
      Together together{.place = {file_.name}};
      for (const std::size_t service : order) {
        const Started& started = started_[service];
        if (!started.profiles.empty() && std::ranges::count(started.profiles, profile) == 0)
          continue;
        together.servers.insert(together.servers.end(), started.servers.begin(),
                                started.servers.end());
      }
      if (together.servers.size() > 1 && seen.insert(together.servers).second) {
        found_.together.push_back(std::move(together));
      }
    }
  }

  const LaunchFile& file_;
  const Context& context_;
  ExpansionBudget budget_;
  ComposeProject project_;
  Found found_;
  std::vector<Started> started_;  ///< One for each service.
};

}  // namespace

bool is_compose(const LaunchFile& file) {
  if (!may_be_yaml(file)) return false;
  const bool is_named = contains(launch::program_name(file.name), "compose") &&
                        (file.name.ends_with(".yml") || file.name.ends_with(".yaml"));
  if (is_named && has_yaml_key(file.text, "include", false)) return true;
  if (!has_yaml_key(file.text, "services", false)) return false;
  // GitLab and Travis have a list of that name.
  const std::string name = launch::program_name(file.name);
  return !name.starts_with(".gitlab-ci") && !name.starts_with(".travis");
}

Found read_compose(const LaunchFile& file, const Context& context) {
  return ComposeReader(file, context).found();
}

launch::Words pasted_compose_words(std::string_view text, std::span<const launch::Server> servers) {
  // "$(cat compose.yaml)" takes away the last line feed, and leaves its carriage return.
  LaunchFile file{.text = std::string(text)};
  std::erase(file.text, '\r');
  const std::any nothing;
  const Context context{
      servers, [](const std::string&) { return std::optional<std::string>(); },
      [](const LaunchFile&, const std::string&) { return std::optional<LaunchFile>(); }, &nothing};
  Found found = read_compose(file, context);
  std::erase_if(found.servers, [](const FoundServer& server) { return server.words.empty(); });
  const auto is_copy = [](const FoundServer& a, const FoundServer& b) {
    return a.place == b.place && texts_of(a.words) == texts_of(b.words);
  };
  found.servers.erase(std::unique(found.servers.begin(), found.servers.end(), is_copy),
                      found.servers.end());
  if (found.servers.size() != 1) {
    refuse(
        "the compose file has {services} with a server; leave one in it, or give the file to "
        "`kvgauge check`",
        counted(std::ssize(found.servers), "service"));
  }
  const FoundServer& server = found.servers.front();
  std::optional<Remark> obstacle = server.obstacle;
  for (const Unknown& unknown : server.unknowns) {
    if (unknown.kind == Unknown::Kind::Variables) obstacle = {unknown.place, unknown.why};
  }
  if (obstacle) refuse("{place}: {cause}", where(obstacle->place), obstacle->text);
  launch::Words words = texts_of(server.words);
  // Docker leaves a variable unset where the shell has none, if it is given only the name.
  for (std::size_t i = 1; i < words.size(); ++i) {
    const auto [name, value] = launch::assignment_in(words[i]);
    if (words[i - 1] == "-e" && value == fmt::format("${{{}}}", name)) words[i] = name;
  }
  return words;
}

}  // namespace kvgauge::deployment
