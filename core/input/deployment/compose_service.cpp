#include "input/deployment/compose_service.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "input/deployment/binary_size.h"
#include "input/launch/container.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::deployment {
namespace {

/// Keys whose value, or each of whose values, is that of one option of `docker run`.
constexpr std::pair<const char*, const char*> kOptionOfServiceKey[] = {
    {"container_name", "--name"},
    {"runtime", "--runtime"},
    {"ipc", "--ipc"},
    {"shm_size", "--shm-size"},
    {"network_mode", "--network"},
    {"user", "--user"},
    {"mem_limit", "--memory"},
    {"devices", "--device"},
    {"group_add", "--group-add"},
    {"cap_add", "--cap-add"},
    {"security_opt", "--security-opt"},
};

class ComposeServiceReader {
 public:
  ComposeServiceReader(const ComposeService& service, const Context& context,
                       ExpansionBudget& budget)
      : service_(service), fields_(service.fields), context_(context), budget_(budget) {}

  ContainerSpec spec() && {
    spec_.name = service_.name;
    spec_.place = service_.place;
    if (fields_["image"].is_scalar()) spec_.image = text(fields_["image"]);
    if (!fields_["build"].is_null()) add_build(fields_["build"]);
    for (const Yaml& entry : one_or_more(fields_["env_file"])) add_variable_file(entry);
    for (const Yaml::Member& member : map_under(fields_, "environment").members()) {
      add_variable(member);
    }
    add_annotations();
    add_cards();
    add_options();
    add_memory();
    spec_.folder = word_of(text(fields_["working_dir"])).text;
    if (!fields_["entrypoint"].is_null()) spec_.entry = words(fields_["entrypoint"]);
    spec_.arguments = words(fields_["command"]);
    add_configs();
    add_mounted_scripts();
    return std::move(spec_);
  }

 private:
  PlacedText noted(PlacedText value) {
    for (const TextRun& run : value) {
      if (run.kind != TextRun::Kind::Reference || !unknown_.insert(run.text).second) continue;
      spec_.unknowns.push_back(
          {run.text, run.place, say("Neither the environment nor a .env file sets it.")});
    }
    return value;
  }

  PlacedText text(const Yaml& scalar) { return noted(service_.variables->interpolated(scalar)); }
  std::string plain(const Yaml& scalar) { return plain_text(text(scalar)); }

  void hinder(const Place& place, std::string why) {
    if (!spec_.obstacle) spec_.obstacle = {place, std::move(why)};
  }

  /// A Dockerfile that only adds files to an image leaves that one's entry point and variables.
  void add_build(const Yaml& build) {
    static const RE2 kBase(R"((?im)^FROM[ \t]+([\w./:@-]+)[ \t]*$)", RE2::Latin1);
    static const RE2 kMore(R"((?ims)^\s*(?:ENTRYPOINT|CMD)\s|^FROM\s.*^FROM\s)", RE2::Latin1);
    static const RE2 kVariables(R"((?im)^\s*ENV\s)", RE2::Latin1);
    if (spec_.image.empty()) spec_.image = text_at(service_.name + "-built", spec_.place);
    const Yaml& folder = build.is_map() ? build["context"] : build;
    const std::string path =
        fmt::format("{}/{}", folder.is_scalar() ? plain(folder) : ".",
                    build["dockerfile"].is_scalar() ? plain(build["dockerfile"]) : "Dockerfile");
    std::optional<LaunchFile> file;
    if (const Yaml& written = build["dockerfile_inline"]; written.is_scalar()) {
      file = {written.file(), plain(written)};
    } else if (!contains(path, "://") && !path.starts_with("git@")) {
      file = file_named_by(build, path, context_);
    }
    if (file) budget_.spend(file->text.size(), spec_.place);
    if (!file || RE2::PartialMatch(file->text, kVariables)) {
      spec_.unknowns.push_back({"Dockerfile", place_of(build),
                                say("The image that the service builds may set them."),
                                Unknown::Kind::Variables});
    }
    std::string base;
    if (!file || !RE2::PartialMatch(file->text, kBase, &base)) return;
    if (!RE2::PartialMatch(file->text, kMore) || !fields_["entrypoint"].is_null()) {
      spec_.image = text_at(std::move(base), place_of(build));
    }
  }

  /// From a list, or from a line that Compose splits without a shell.
  std::vector<PlacedText> words(const Yaml& value) {
    std::vector<PlacedText> all;
    if (!value.is_scalar()) {
      for (const Yaml& item : one_or_more(value)) {
        if (item.is_map() || item.is_list()) {
          refuse("{place}: this must be text; put it in quotes", where(place_of(item)));
        }
        all.push_back(text(item));
      }
      return all;
    }
    SplitText line = split_text(text(value), "", ";&|<>");
    if (line.stop) {
      spec_.remarks.push_back({*line.stop, say("Compose runs no shell, and drops the command from "
                                               "its first ; & | < or > on.")});
    }
    for (const PlacedText& word : line.words) {
      const std::string written = plain_text(word);
      if (written.starts_with('#')) {
        hinder(word_of(word).place, say("The command has a # inside it, which Compose passes on. "
                                        "Move the comment above \"command\"."));
      } else if (written == "\n" || written.starts_with(" -") || written.starts_with("\n-")) {
        hinder(word_of(word).place,
               say("Compose runs no shell, so a backslash at the end of a line "
                   "puts a space into the arguments. Remove it."));
      }
    }
    return std::move(line.words);
  }

  void set(const std::string& name, PlacedText value) {
    const auto [entry, is_new] = by_name_.emplace(name, spec_.variables.size());
    if (is_new) spec_.variables.push_back({name});
    spec_.variables[entry->second].value = noted(std::move(value));
  }

  void add_variable_file(const Yaml& entry) {
    const Yaml& path = entry.is_map() ? entry["path"] : entry;
    if (const std::optional<LaunchFile> file = file_named_by(path, plain(path), context_)) {
      for (auto& [name, value] : service_.variables->read(*file, entry["format"].text() == "raw")) {
        set(name, std::move(value));
      }
    } else if (entry["required"].boolean() != false) {
      spec_.unknowns.push_back({path.text(), place_of(path),
                                say("The env_file {path} is not found.", printable(path.text())),
                                Unknown::Kind::Variables});
    }
  }

  /// One without a value takes the project's.
  void add_variable(const Yaml::Member& member) {
    if (member.value.is_scalar()) return set(member.key, text(member.value));
    const Place place{fields_["environment"].file(), member.line};
    const PlacedText reference = {{member.key, place, TextRun::Kind::Reference}};
    PlacedText value;
    budget_.fill(service_.variables->value(member.key, place).value_or(reference), value);
    set(member.key, std::move(value));
  }

  void add_annotations() {
    for (const char* key : {"labels", "annotations"}) {
      for (const Yaml::Member& member : fields_[key].members()) {
        if (!member.key.starts_with(kAnnotationPrefix)) continue;
        add_annotation(member.key, text(member.value), spec_.annotations);
      }
    }
  }

  void add_option(const char* option, const PlacedText& value) {
    const Word word = word_of(value);
    spec_.options.push_back({option, word.place});
    spec_.options.push_back(word);
  }

  /// The values with `separator` between them.
  static PlacedText joined(const std::vector<PlacedText>& values, const char* separator) {
    PlacedText whole;
    for (const PlacedText& value : values) {
      if (!whole.empty()) whole.push_back({separator, whole.back().place});
      whole.insert(whole.end(), value.begin(), value.end());
    }
    return whole;
  }

  /// Nothing stands for all that the machine has.
  void give_cards(std::optional<std::int64_t> count, const Yaml& place) {
    spec_.has_accelerator = true;
    spec_.resources.cards = count > 0 ? count : std::nullopt;
    spec_.resources.cards_place = place_of(place);
  }

  void add_card_request(const Yaml& request) {
    const std::span<const Yaml> capabilities = request["capabilities"].items();
    if (std::ranges::count(capabilities, "tpu", &Yaml::text) > 0) return;
    std::vector<PlacedText> ids;
    for (const Yaml& id : one_or_more(request["device_ids"])) ids.push_back(text(id));
    if (request["driver"].text() == "cdi") {
      for (const PlacedText& id : ids) add_device(id, request);
      return;
    }
    if (ids.empty()) {
      const Yaml count = request["count"].is_null() ? request.with_text("all") : request["count"];
      const std::optional<std::int64_t> number = to_integer(plain(count));
      if (number == 0) return;
      give_cards(number, count);
      return add_option("--gpus",
                        number < 0 && number ? text_at("all", place_of(count)) : text(count));
    }
    PlacedText list = joined(ids, ",");
    const std::string written = plain_text(list);
    const std::int64_t count = std::ranges::count(written, ',') + 1;
    give_cards(written == "all" ? 0 : count, request["device_ids"]);
    // Docker reads the option as CSV, so a list needs quotes of its own.
    list.insert(list.begin(), {count > 1 ? "\"device=" : "device=", list.front().place});
    if (count > 1) list.push_back({"\"", list.back().place});
    add_option("--gpus", list);
  }

  void add_device(const PlacedText& device, const Yaml& place) {
    add_option("--device", device);
    const std::string name = plain_text(device);
    if (contains(name, "/gpu=") || name.starts_with("/dev/kfd") ||
        name.starts_with("/dev/nvidia") || name.starts_with("/dev/dri") ||
        name.starts_with("/dev/dxg")) {
      give_cards(std::nullopt, place);
    }
  }

  void add_cards() {
    spec_.resources.cards = 0;
    spec_.resources.cards_place = spec_.place;
    // A privileged container is given the machine's devices, which need not be meant for a model.
    if (fields_["privileged"].boolean() == true) spec_.resources.cards.reset();
    const Yaml& runtime = fields_["runtime"];
    if (has_word("nvidia amd", plain(runtime))) give_cards(std::nullopt, runtime);
    const Yaml& reserved = fields_["deploy"]["resources"]["reservations"];
    for (const Yaml& entry : reserved["generic_resources"].items()) {
      const Yaml& resource = entry["discrete_resource_spec"];
      if (!contains(lower(resource["kind"].text()), "gpu")) continue;
      give_cards(to_integer(plain(resource["value"])), resource);
    }
    const Yaml& gpus = fields_["gpus"];
    if (gpus.is_scalar()) return add_card_request(gpus.with_members({{"count", gpus}}));
    // An override file adds its request to the first file's, and the runtime follows the last.
    const std::span<const Yaml> requests =
        gpus.is_list() ? gpus.items() : list_under(reserved, "devices").items();
    if (!requests.empty()) add_card_request(requests.back());
  }

  /// Each item is the option's value, or a map of the `fields` that colons join in that.
  std::vector<PlacedText> pairs(const char* key, const std::vector<const char*>& fields) {
    std::vector<PlacedText> all;
    for (const Yaml& item : list_under(fields_, key).items()) {
      std::vector<PlacedText> values;
      if (item.is_scalar()) values.push_back(text(item));
      for (const char* field : fields) {
        if (item[field].is_scalar()) values.push_back(text(item[field]));
      }
      if (!values.empty()) all.push_back(joined(values, ":"));
    }
    return all;
  }

  void add_options() {
    for (const auto& [key, option] : kOptionOfServiceKey) {
      for (const Yaml& item : one_or_more(fields_[key])) {
        const Yaml& value = item.is_map() ? item["source"] : item;
        if (std::string_view(key) == "devices") {
          add_device(text(value), value);
        } else if (value.is_scalar()) {
          add_option(option, text(value));
        }
      }
    }
    if (const Yaml& privileged = fields_["privileged"]; privileged.boolean() == true) {
      spec_.options.push_back({"--privileged", place_of(privileged)});
    }
    for (const PlacedText& port : pairs("ports", {"host_ip", "published", "target"})) {
      add_option("-p", port);
    }
    for (const PlacedText& volume : pairs("volumes", {"source", "target"})) {
      add_option("-v", volume);
      mounts_.options.push_back({"-v", plain_text(volume)});
    }
  }

  /// Nothing for a size of zero, which sets none.
  std::optional<Bytes> size_of(const Yaml& value) {
    const PlacedText written = text(value);
    const std::optional<Bytes> size = binary_size(plain_text(written));
    if (!size && is_known(written)) {
      hinder(place_of(value), say("Docker does not accept this size. Write it like 16g."));
    } else if (!size) {
      hinder(place_of(value), say("This size depends on a variable that is not set."));
    }
    return size == Bytes{0} ? std::nullopt : size;
  }

  void add_memory() {
    Resources& own = spec_.resources;
    for (const Yaml* limit :
         {&fields_["mem_limit"], &fields_["deploy"]["resources"]["limits"]["memory"]}) {
      if (limit->is_null()) continue;
      own.memory_limit = size_of(*limit);
      own.memory_place = word_of(text(*limit)).place;
    }
    own.shared_memory = kUsualSharedMemory;
    own.shared_memory_place = spec_.place;
    if (const Yaml& size = fields_["shm_size"]; !size.is_null()) {
      own.shared_memory = size_of(size).value_or(kUsualSharedMemory);
      own.shared_memory_place = word_of(text(size)).place;
    }
    const std::string ipc = plain(fields_["ipc"]);
    if (!ipc.empty() && !has_word("private shareable", ipc)) own.shared_memory.reset();
    for (const char* key : {"tmpfs", "volumes"}) {
      for (const Yaml& item : one_or_more(fields_[key])) {
        const std::vector<std::string> parts =
            split(plain(item.is_map() ? item["target"] : item), ':');
        if (std::ranges::count(parts, "/dev/shm") == 0) continue;
        const Yaml& size = item["tmpfs"]["size"];
        own.shared_memory = size.is_null() ? std::nullopt : size_of(size);
        own.shared_memory_place = place_of(item);
      }
    }
  }

  void add_file(const std::string& path, const std::optional<LaunchFile>& file) {
    if (!file) return;
    budget_.spend(file->text.size(), spec_.place);
    spec_.files.push_back({path, file->text, {file->name, 1}});
  }

  void add_configs() {
    for (const Yaml& item : list_under(fields_, "configs").items()) {
      const std::string name = plain(item.is_map() ? item["source"] : item);
      const std::string path = item["target"].is_scalar() ? plain(item["target"]) : "/" + name;
      const Yaml& config = service_.configs[name];
      if (const Yaml& content = config["content"]; content.is_scalar()) {
        spec_.files.push_back({path, plain(content), place_of(content)});
      } else if (const Yaml& file = config["file"]; file.is_scalar()) {
        add_file(path, file_named_by(file, plain(file), context_));
      }
    }
  }

  /// The scripts that the command names, where a volume brings them from beside the file.
  void add_mounted_scripts() {
    std::set<std::string> paths;
    for (const PlacedText& word : spec_.command()) {
      std::string line = plain_text(word);
      std::ranges::replace_if(
          line,
          [](char c) {
            return contains("\n;\"'", {&c, 1});
          },
          ' ');
      for (std::string& path : split(line, ' ')) {
        if (path.ends_with(".sh")) paths.insert(std::move(path));
      }
    }
    if (paths.empty()) return;
    if (!spec_.folder.empty()) mounts_.options.push_back({"--workdir", spec_.folder});
    launch::Surroundings around;
    around.parts.emplace_back(mounts_);
    const Command inside = launch::with_surroundings({}, std::move(around));
    for (const std::string& path : paths) {
      budget_.spend(mounts_.options.size() * sizeof(launch::Mount), spec_.place);
      const std::string outside = launch::path_outside(inside, path);
      if (outside != path) add_file(path, file_named_by(fields_["volumes"], outside, context_));
    }
  }

  const ComposeService& service_;
  const Yaml& fields_;
  const Context& context_;
  ExpansionBudget& budget_;
  ContainerSpec spec_;
  launch::Container mounts_;
  std::map<std::string, std::size_t> by_name_;
  std::set<std::string> unknown_;
};

}  // namespace

ContainerSpec container_of_service(const ComposeService& service, const Context& context,
                                   ExpansionBudget& budget) {
  return ComposeServiceReader(service, context, budget).spec();
}

}  // namespace kvgauge::deployment
