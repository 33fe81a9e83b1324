#include "engines/ollama/arguments.h"

#include <re2/re2.h>

#include "base/text.h"
#include "input/launch/words.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::ollama {
namespace {

using enum Flag::Takes;
using enum Flag::Effect;

constexpr Flag kFlags[] = {
    {"--file -f"},
    {"--quantize -q"},
    {"--keepalive --format --dimensions --draft-quantize --width --height --steps --seed "
     "--negative --combine",
     Value, Harmless},
    {"--verbose --insecure --nowordwrap --think --hidethinking --truncate --experimental-websearch "
     "--experimental-yolo --force -h --help",
     Nothing, Harmless},
    {"--experimental", Nothing},
    {"--runner"},
};

/// A Modelfile's paths start from its own folder.
std::string beside(const std::string& modelfile, const std::string& path) {
  const bool absolute = path.starts_with('/') || path.starts_with('~') || contains(path, ":");
  return absolute ? path : modelfile.substr(0, modelfile.find_last_of('/') + 1) + path;
}

void name_as_inputs(Modelfile& modelfile, const std::string& path) {
  for (std::string& name : modelfile.from) {
    name = is_path(name) ? beside(path, name) : model_named(name);
  }
  for (std::string& name : modelfile.adapters) name = beside(path, name);
  for (std::string& name : modelfile.drafts) name = beside(path, name);
}

Input served(std::string argument) { return {Input::Kind::Model, std::move(argument), true}; }

}  // namespace

bool is_path(const std::string& name) {
  static const RE2 kPath(R"((?i)[.~/\\].*|[a-z]:[/\\].*|[^:]*(?:\.gguf|\.json|\.safetensors|/))");
  return RE2::FullMatch(name, kPath);
}

/// A name is one in Ollama's store or registry, unless it is plainly another form of MODEL.
std::string model_named(const std::string& name) {
  static const RE2 kOtherForm(R"((?i)-|<.*>|ollama:.*|https?://.*|(?:hf|huggingface)\.co/.*)");
  return is_path(name) || RE2::FullMatch(name, kOtherForm) ? name : "ollama:" + name;
}

bool is_client(const Command& command) {
  return command.words.size() < 2 || !has_word("serve start", command.words[1]);
}

std::string model_asked_for(const Command& client) {
  if (client.words.size() < 3 || !has_word("pull run", client.words[1])) return "";
  const Flags flags = flags_of(client);
  return flags.positionals().empty() ? "" : model_named(flags.positionals().front());
}

std::span<const Flag> flag_table() { return kFlags; }

Verb verb_of(const Command& command) {
  const std::string verb = command.words.size() > 1 ? command.words[1] : "";
  if (verb == "serve" || verb == "start") return Verb::Serve;
  if (verb == "run") return Verb::Run;
  if (verb == "create") return Verb::Create;
  refuse(
      "\"{verb}\" loads no model; give ollama serve, ollama run NAME, or ollama create NAME -f "
      "FILE",
      printable(trim("ollama " + verb)));
}

Flags flags_of(const Command& command) { return {command, {kFlags, 2}}; }

std::string modelfile_path(const Creation& creation) {
  return flags_of(creation.command).text("--file").value_or("Modelfile");
}

Modelfile piped_modelfile(const Creation& creation) {
  std::string text;
  for (const std::string& line : creation.piped) text += launch::text_in(line) + "\n";
  Modelfile modelfile = modelfile_from(text, say("the Modelfile in the command"));
  constexpr std::string_view kWorkingFolder = "${PWD}/";
  for (std::vector<std::string>* files :
       {&modelfile.from, &modelfile.adapters, &modelfile.drafts}) {
    for (std::string& file : *files) {
      if (file.starts_with(kWorkingFolder)) file.replace(0, kWorkingFolder.size(), "./");
    }
  }
  return modelfile;
}

std::optional<Modelfile> modelfile_of(const Loading& loading, const Companions& read) {
  std::optional<Modelfile> whole;
  if (loading.from_file) {
    const std::string path = modelfile_path(*loading.from_file);
    const auto text = read.texts.find(path);
    if (text == read.texts.end()) return std::nullopt;
    whole = modelfile_from(text->second, path);
    name_as_inputs(*whole, path);
  }
  if (!loading.from_pipe) return whole;
  Modelfile piped = piped_modelfile(*loading.from_pipe);
  name_as_inputs(piped, "");
  if (!whole) return piped;
  for (const auto& [name, value] : piped.parameters) whole->parameters[name] = value;
  whole->adapters.insert(whole->adapters.end(), piped.adapters.begin(), piped.adapters.end());
  whole->drafts.insert(whole->drafts.end(), piped.drafts.begin(), piped.drafts.end());
  return whole;
}

Flags loading_flags(const Command& command, const Loading& loading) {
  if (loading.from_file) return flags_of(loading.from_file->command);
  return flags_of(loading.from_pipe ? loading.from_pipe->command : command);
}

std::vector<Input> inputs_of(const Command& command, const Companions& read) {
  const Verb verb = verb_of(command);
  const Flags flags = flags_of(command);
  const std::vector<std::string>& names = flags.positionals();
  if (verb == Verb::Serve && !names.empty()) {
    refuse("ollama serve takes no arguments; give {names} as MODEL, before --",
           printable(names[0]));
  }
  if (verb != Verb::Serve && names.empty()) {
    refuse("ollama {verb}: the model's name is missing", command.words[1]);
  }
  const Loading loading = loading_of(command);
  if (loading.name.empty()) return {};
  if (!loading.from_file && !loading.from_pipe) return {served(model_named(loading.name))};

  std::vector<Input> inputs;
  if (loading.from_file) inputs.push_back({Input::Kind::Text, modelfile_path(*loading.from_file)});
  if (const std::optional<Modelfile> modelfile = modelfile_of(loading, read)) {
    inputs.push_back(served(modelfile->from.front()));
    for (std::size_t i = 1; i < modelfile->from.size(); ++i) {
      inputs.push_back({Input::Kind::Weights, modelfile->from[i]});
    }
    for (const std::string& path : modelfile->adapters) {
      inputs.push_back({Input::Kind::Weights, path});
    }
    for (const std::string& path : modelfile->drafts) {
      if (path.ends_with(".gguf")) inputs.push_back({Input::Kind::Weights, path});
    }
  }
  return inputs;
}

}  // namespace kvgauge::ollama
