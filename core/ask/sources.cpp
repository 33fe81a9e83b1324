#include "ask/sources.h"

#include <filesystem>

#include "base/text.h"
#include "input/built_in.h"
#include "input/cards.h"
#include "message/message.h"

namespace kvgauge {
namespace {

[[noreturn]] void refuse_to_write(const std::string& path) {
  refuse("{path}: no file is written here; use the kvgauge command", printable(path));
}

}  // namespace

File Sources::open(const Source& source) const {
  return source.contents ? open_contents(source) : open_file(source.name);
}

File Sources::open_file(const std::string& name) const {
  refuse("{name}: no file is opened by name here; use the kvgauge command", printable(name));
}

std::string Sources::peek_input(Count /*count*/) const { return {}; }

bool Sources::has_path(const std::string& /*path*/) const { return false; }

bool Sources::has_file(const std::string& /*path*/) const { return false; }

std::optional<std::vector<FolderEntry>> Sources::entries(const std::string& /*path*/) const {
  return std::nullopt;
}

std::optional<std::string> Sources::environment(const std::string& /*name*/) const {
  return std::nullopt;
}

std::string Sources::resolved(const std::string& path) const {
  return (std::filesystem::path("/") / path).lexically_normal();
}

std::string Sources::home() const { return "~"; }

std::optional<std::chrono::year_month> Sources::this_month() const { return std::nullopt; }

Model Sources::model(const std::string& name, const ReadOptions& options) const {
  const bool is_word = name != "-" && name.find_first_of("/\\:") == std::string::npos;
  if (!is_word || has_model_extension(name)) {
    const std::string cause = say("{name} is not opened here", printable(name));
    if (std::optional<Model> model = model_of_copy(name, options, cause)) return *std::move(model);
    refuse(
        "{name}: no file, address or Ollama model is opened by name here; give its config or GGUF "
        "itself, a hub id or a built-in model",
        printable(name));
  }
  if (const auto built_in = find_built_in(name)) return model_of_built_in(*built_in, options);
  refuse_unknown_name(name, false);
}

Weights Sources::weights(const std::string& name) const {
  refuse(
      "{name}: no file, address or Ollama model is opened by name here; leave it out, or use the "
      "kvgauge command",
      printable(name));
}

std::shared_ptr<const TokenCounter> Sources::tokenizer(const ModelChoice& /*model*/,
                                                       const TokenizerOptions& /*options*/) const {
  refuse(
      "there is no tokenizer here; give a log of the requests' lengths, or use the kvgauge "
      "command");
}

KnownCards Sources::cards(const std::string& file) const {
  return KnownCards::built_in_and(file.empty() ? std::vector<Card>{} : read_cards(open_file(file)));
}

Hardware Sources::machine(std::span<const Card> /*known*/) const {
  refuse("--gpu auto: this machine's cards cannot be seen from here; name them");
}

std::vector<StoredModel> Sources::stored_models(const std::string& folder) const {
  refuse("{option}: no folder is listed here; use the kvgauge command",
         folder.empty() ? "--on-disk" : "--folder");
}

void Sources::check_outputs(const std::vector<Output>& outputs,
                            const std::vector<std::string>& /*inputs*/) const {
  for (const Output& output : outputs) {
    if (!output.path.empty()) refuse_to_write(output.path);
  }
}

std::optional<File> Sources::replaced_file(const std::string& /*path*/) const {
  return std::nullopt;
}

void Sources::write(const std::string& path, std::string_view /*contents*/) const {
  refuse_to_write(path);
}

}  // namespace kvgauge
