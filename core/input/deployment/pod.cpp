#include "input/deployment/pod.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "input/deployment/downloads.h"
#include "input/deployment/pod_resources.h"
#include "input/deployment/script.h"
#include "message/message.h"

namespace kvgauge::deployment {
namespace {

std::string joined_path(std::string folder, std::string_view rest) {
  while (folder.ends_with('/')) folder.pop_back();
  return rest.empty() ? folder : fmt::format("{}/{}", folder, rest);
}

/// What follows `folder` in `path`, without a slash. Nothing where the path lies elsewhere.
std::optional<std::string> rest_of_path(const std::string& path, const std::string& folder) {
  const std::string start = joined_path(folder, "");
  if (path == start) return "";
  if (!path.starts_with(start + "/")) return std::nullopt;
  return path.substr(start.size() + 1);
}

/// A path as "/VOLUME/PATH", and back again, by which containers see each other's files.
std::optional<std::string> through_volumes(const Yaml& container, const std::string& path,
                                           bool inward) {
  std::optional<std::string> moved;
  std::size_t deepest = 0;
  for (const Yaml& mount : container["volumeMounts"].items()) {
    std::string from = mount["mountPath"].text();
    std::string to = joined_path("/" + mount["name"].text(), mount["subPath"].text());
    if (inward) std::swap(from, to);
    const std::optional<std::string> rest = rest_of_path(path, from);
    if (!rest || from.size() < deepest) continue;
    deepest = from.size();
    moved = joined_path(to, *rest);
  }
  return moved;
}

void add_annotations_of(const Yaml& metadata, const Manifest& manifest, ContainerSpec& spec) {
  for (const Yaml::Member& member : metadata["annotations"].members()) {
    manifest.budget.spend(0, spec.place);
    if (!member.key.starts_with(kAnnotationPrefix)) continue;
    add_annotation(member.key, written_text(member.value), spec.annotations);
  }
}

class PodContainerReader {
 public:
  PodContainerReader(const Yaml& container, const Pod& pod, const Manifest& manifest)
      : container_(container), pod_(pod), manifest_(manifest) {}

  ContainerSpec spec() && {
    spec_.name = container_["name"].text();
    spec_.place = place_of(container_);
    // One runtime or config may give its containers to many services.
    constexpr std::size_t kBytesOfContainer = 256;
    manifest_.budget.spend(kBytesOfContainer, spec_.place);
    for (const Yaml* metadata : {&manifest_.object.body["metadata"], &pod_.metadata}) {
      add_annotations_of(*metadata, manifest_, spec_);
    }
    for (const auto& [name, value] : pod_.variables) set(name, text_at(value, spec_.place));
    for (const Yaml& source : list_under(container_, "envFrom").items()) add_variables(source);
    for (const Yaml& variable : list_under(container_, "env").items()) add_variable(variable);
    if (container_["image"].is_scalar())
      spec_.image = with_placeholders(written_text(container_["image"]));
    spec_.folder = launch::literal(container_["workingDir"].text());
    add_command();
    add_files();
    add_pod_resources(container_, pod_, manifest_, spec_);
    return std::move(spec_);
  }

 private:
  void set(const std::string& name, PlacedText value) {
    const auto [entry, is_new] = by_name_.emplace(name, spec_.variables.size());
    if (is_new) spec_.variables.push_back({name});
    spec_.variables[entry->second].value = std::move(value);
  }

  PlacedText unknown(const std::string& name, const Place& place, std::string why) {
    spec_.unknowns.push_back({name, place, std::move(why)});
    return {{name, place, TextRun::Kind::Reference}};
  }

  static std::string from_secret(const std::string& name) {
    return say("It comes from the Secret {name}.", printable(name));
  }

  static std::string from_absent_map(const std::string& name) {
    return say(
        "It comes from the ConfigMap {name}, which is missing from the input or is there twice.",
        printable(name));
  }

  PlacedText value_in_map(const Yaml& value) {
    manifest_.budget.spend(value.text().size(), spec_.place);
    return with_placeholders(written_text(value));
  }

  void add_variables(const Yaml& source) {
    const bool is_secret = source["secretRef"].is_map();
    const std::string& name = source[is_secret ? "secretRef" : "configMapRef"]["name"].text();
    const Yaml set_of =
        manifest_.index.find(is_secret ? "Secret" : "ConfigMap", name, manifest_.object);
    static const RE2 kCredentials("token|key|cred|auth|login|hugging|(?:^|-)(?:hf|hub|s3)(?:-|$)");
    if (set_of.is_null() && is_secret && RE2::PartialMatch(name, kCredentials)) {
      spec_.remarks.push_back({place_of(source), say("By its name, the Secret {name} is assumed to "
                                                     "hold no settings.",
                                                     printable(name))});
    } else if (set_of.is_null()) {
      spec_.unknowns.push_back({name, place_of(source),
                                is_secret ? from_secret(name) : from_absent_map(name),
                                Unknown::Kind::Variables});
    }
    for (const Yaml::Member& member : set_of["data"].members()) {
      const std::string variable = source["prefix"].text() + member.key;
      manifest_.budget.spend(variable.size(), spec_.place);
      set(variable, is_secret ? unknown(variable, place_of(source), from_secret(name))
                              : value_in_map(member.value));
    }
  }

  /// Of the pod's own fields, those that the manifest gives. It is taken for the first of its set.
  std::optional<std::string> field_value(const std::string& path) const {
    static const RE2 kEntry(R"(metadata\.(labels|annotations)\['(.*)'\])", RE2::Latin1);
    std::string part;
    std::string key;
    if (!RE2::FullMatch(path, kEntry, &part, &key)) return std::nullopt;
    if (const Yaml& value = pod_.metadata[part][key]; value.is_scalar()) return value.text();
    if (key.ends_with("-index")) return "0";
    if (key.ends_with("/size")) return launch::value_in(pod_.variables, "LWS_GROUP_SIZE");
    return std::nullopt;
  }

  void add_variable(const Yaml& variable) {
    const std::string& name = variable["name"].text();
    const Place place = place_of(variable);
    if (name.empty()) refuse("{place}: an item of \"env\" has no \"name\"", where(place));
    manifest_.budget.spend(name.size(), place);
    const Yaml& source = variable["valueFrom"];
    if (source.is_null()) {
      const Yaml& value = variable["value"];
      return set(name, value.is_null() ? text_at("", place) : with_placeholders(expanded(value)));
    }
    if (const Yaml& secret = source["secretKeyRef"]; secret.is_map()) {
      return set(name, unknown(name, place, from_secret(secret["name"].text())));
    }
    if (const Yaml& key = source["configMapKeyRef"]; key.is_map()) {
      const Yaml map = manifest_.index.find("ConfigMap", key["name"].text(), manifest_.object);
      const Yaml& value = map["data"][key["key"].text()];
      if (value.is_scalar()) return set(name, value_in_map(value));
      if (map.is_null())
        return set(name, unknown(name, place, from_absent_map(key["name"].text())));
      if (key["optional"].boolean() == true) return;
      spec_.obstacle = {place, say("The ConfigMap {name} has no key {key}, so the container is "
                                   "never started.",
                                   printable(key["name"].text()), printable(key["key"].text()))};
      return;
    }
    const std::optional<std::string> field = field_value(source["fieldRef"]["fieldPath"].text());
    set(name, field ? text_at(*field, place)
                    : unknown(name, place, say("The cluster sets it when the pod starts.")));
  }

  /// `$(NAME)` is a variable that is set earlier, `$$` is a dollar, and all else stays as written.
  PlacedText expanded(const Yaml& scalar) {
    if (!scalar.is_scalar()) {
      refuse("{place}: this must be text; put it in quotes", where(place_of(scalar)));
    }
    const std::string& text = scalar.text();
    manifest_.budget.spend(text.size(), spec_.place);
    const std::size_t last_closer = text.rfind(')');
    PlacedText result;
    std::size_t done = 0;
    for (std::size_t at = text.find('$'); at < text.size() - 1 && at != std::string::npos;
         at = text.find('$', at + 1)) {
      if (text[at + 1] == '$') {
        append_written(scalar, done, ++at, result);
        done = at + 1;
      } else if (text[at + 1] == '(' && last_closer != std::string::npos && last_closer > at) {
        const std::size_t closer = text.find(')', at);
        const auto variable = by_name_.find(text.substr(at + 2, closer - at - 2));
        if (variable != by_name_.end()) {
          if (done < at || !result.empty() || closer + 1 < text.size()) {
            append_written(scalar, done, at, result);
          }
          manifest_.budget.fill(spec_.variables[variable->second].value, result);
          done = closer + 1;
        }
        at = closer;
      }
    }
    if (done < text.size() || result.empty()) append_written(scalar, done, text.size(), result);
    return result;
  }

  /// What is left for `envsubst` or a template to fill in, or names no variable, is not known.
  PlacedText with_placeholders(const PlacedText& text) {
    static const RE2 kPlaceholder(
        R"(((?s:.*?))(?:\$\(([A-Za-z_]\w*)\)|\$\{([A-Za-z_]\w*)\}|\$([A-Z_][A-Z0-9_]+)))",
        RE2::Latin1);
    PlacedText result;
    for (const TextRun& run : text) {
      re2::StringPiece rest(run.text);
      std::string before;
      std::string own;
      std::string braced;
      std::string bare;
      while (run.kind == TextRun::Kind::Written &&
             RE2::Consume(&rest, kPlaceholder, &before, &own, &braced, &bare)) {
        result.push_back({before, run.place});
        const std::string name = own.empty() ? braced + bare : own;
        std::string why = say("No variable of that name is set before it.");
        if (own.empty()) {
          why = say("Kubernetes fills in only the form $(NAME), so another tool must replace it.");
        }
        manifest_.budget.spend(why.size(), run.place);
        result.push_back(unknown(name, run.place, std::move(why)).front());
      }
      result.push_back({std::string(rest.data(), rest.size()), run.place, run.kind});
    }
    return result;
  }

  std::vector<PlacedText> expanded_list(std::string_view key) {
    std::vector<PlacedText> texts;
    for (const Yaml& item : list_under(container_, key).items()) {
      texts.push_back(item.is_null() ? text_at("", place_of(item)) : expanded(item));
    }
    return texts;
  }

  void add_command() {
    std::vector<PlacedText> entry = expanded_list("command");
    if (!entry.empty()) spec_.entry = std::move(entry);
    spec_.arguments = expanded_list("args");
    launch::Words words;
    for (const PlacedText& text : spec_.command()) words.push_back(word_of(text).text);
    // The dollars of a script are its shell's.
    if (runs_script(words)) return;
    for (PlacedText& text : spec_.arguments) text = with_placeholders(text);
    if (!spec_.entry) return;
    for (PlacedText& text : *spec_.entry) text = with_placeholders(text);
  }

  void add_files_of(const std::string& volume, const Yaml& source) {
    const Yaml data =
        manifest_.index.find("ConfigMap", source["name"].text(), manifest_.object)["data"];
    const auto add = [&](const std::string& name, const Yaml& value) {
      manifest_.budget.spend(container_["volumeMounts"].items().size(), spec_.place);
      const auto path = through_volumes(container_, joined_path("/" + volume, name), true);
      if (!path || !value.is_scalar()) return;
      manifest_.budget.spend(value.text().size(), spec_.place);
      spec_.files.push_back({*path, value.text(), place_of(value)});
    };
    for (const Yaml& item : source["items"].items()) {
      add(item["path"].text(), data[item["key"].text()]);
    }
    if (!source["items"].items().empty()) return;
    for (const Yaml::Member& member : data.members()) add(member.key, member.value);
  }

  void add_files() {
    for (const Yaml& volume : list_under(pod_.spec, "volumes").items()) {
      manifest_.budget.spend(0, spec_.place);
      const std::string& name = volume["name"].text();
      if (volume["configMap"].is_map()) add_files_of(name, volume["configMap"]);
      for (const Yaml& source : volume["projected"]["sources"].items()) {
        if (source["configMap"].is_map()) add_files_of(name, source["configMap"]);
      }
    }
  }

  const Yaml& container_;
  const Pod& pod_;
  const Manifest& manifest_;
  ContainerSpec spec_;
  std::map<std::string, std::size_t> by_name_;
};

/// With their paths as "/VOLUME/PATH".
void add_pod_downloads(const Yaml& container, const ContainerSpec& spec, const Context& context,
                       std::vector<FetchedModel>& models) {
  std::vector<PlacedText> hook;
  for (const Yaml& word : container["lifecycle"]["postStart"]["exec"]["command"].items()) {
    hook.push_back(written_text(word));
  }
  for (const std::vector<PlacedText>& command : {spec.command(), hook}) {
    for (FetchedModel& model : models_fetched_by(spec, command, context)) {
      if (!model.path.empty()) {
        const std::optional<std::string> path = through_volumes(container, model.path, false);
        if (!path) continue;
        model.path = *path;
      }
      models.push_back(std::move(model));
    }
  }
}

}  // namespace

std::vector<ContainerSpec> containers_of(const Pod& pod, const Manifest& manifest) {
  std::vector<Yaml> running;
  std::vector<ContainerSpec> specs;
  std::vector<FetchedModel> fetched;
  for (const std::string_view key : {"initContainers", "containers"}) {
    for (const Yaml& container : list_under(pod.spec, key).items()) {
      if (!container.is_map()) {
        refuse("{place}: an item of \"{key}\" must be a map", where(place_of(container)), key);
      }
      ContainerSpec spec = PodContainerReader(container, pod, manifest).spec();
      add_pod_downloads(container, spec, manifest.context, fetched);
      if (key != "containers" && container["restartPolicy"].text() != "Always") continue;
      running.push_back(container);
      specs.push_back(std::move(spec));
    }
  }
  for (std::size_t i = 0; i < specs.size(); ++i) {
    for (FetchedModel model : fetched) {
      manifest.budget.spend(model.path.size(), model.place);
      const std::optional<std::string> path = through_volumes(running[i], model.path, true);
      if (!path && !model.path.empty()) continue;
      model.path = path.value_or("");
      specs[i].models.push_back(std::move(model));
    }
  }
  return specs;
}

void span_nodes(std::int64_t nodes, const std::vector<ContainerSpec>& workers,
                std::vector<ContainerSpec>& containers) {
  if (nodes == 1) return;
  const auto worker = std::ranges::find(workers, true, &ContainerSpec::has_accelerator);
  for (ContainerSpec& container : containers) {
    Resources& own = container.resources;
    own.nodes = nodes;
    if (worker == workers.end() && !container.has_accelerator) continue;
    if (worker == workers.end() || worker->resources.cards != own.cards) {
      if (container.obstacle) continue;
      container.obstacle = {container.place, say("Its pods have different numbers of cards, and "
                                                 "kvgauge sizes only nodes that are alike.")};
      continue;
    }
    const Resources& other = worker->resources;
    if (other.memory_limit && (!own.memory_limit || other.memory_limit < own.memory_limit)) {
      own.memory_limit = other.memory_limit;
      own.memory_place = other.memory_place;
    }
    if (other.shared_memory && (!own.shared_memory || other.shared_memory < own.shared_memory)) {
      own.shared_memory = other.shared_memory;
      own.shared_memory_place = other.shared_memory_place;
    }
    for (const Machine& machine : other.machines) {
      if (std::ranges::count(own.machines, machine.written, &Machine::written) > 0) continue;
      own.machines.push_back(machine);
    }
  }
}

Found servers_of_pod(std::vector<ContainerSpec> containers, const std::string& name,
                     const Manifest& manifest) {
  Found found;
  for (ContainerSpec& container : containers) {
    add_found(read_container(std::move(container), manifest.file, manifest.context), found);
  }
  const bool are_alike = std::ranges::all_of(found.servers, [&](const FoundServer& server) {
    return server.name == found.servers.front().name;
  });
  for (FoundServer& server : found.servers) {
    if (!name.empty()) server.name = are_alike ? name : fmt::format("{}/{}", name, server.name);
  }
  return found;
}

Found unread_server(std::string name, Remark why, const Manifest& manifest) {
  ContainerSpec stand_in{.name = std::move(name), .place = why.place, .has_accelerator = true};
  stand_in.obstacle = std::move(why);
  add_annotations_of(manifest.object.body["metadata"], manifest, stand_in);
  return read_container(std::move(stand_in), manifest.file, manifest.context);
}

std::int64_t count_under(const Yaml& map, std::string_view key, std::int64_t usual) {
  constexpr std::int64_t kLargestCount = 1 << 20;
  const Yaml& value = map[key];
  if (value.is_null()) return usual;
  const std::int64_t count = to_integer(value.text()).value_or(0);
  if (count < 1 || count > kLargestCount) {
    refuse("{place}: \"{key}\" must be a whole number from 1 to {most}", where(place_of(value)),
           key, grouped(kLargestCount));
  }
  return count;
}

}  // namespace kvgauge::deployment
