#include "ask/sent_files.h"

#include <algorithm>
#include <map>
#include <memory>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "engines/engine.h"
#include "input/files/content.h"
#include "input/logged_model.h"
#include "input/model_files.h"
#include "message/message.h"
#include "model/figure.h"
#include "question/options.h"
#include "secrets/free_text.h"

namespace kvgauge::asking {
namespace {

std::string last_step_of(std::string_view path) {
  while (path.ends_with('/')) path.remove_suffix(1);
  return std::string(path.substr(path.find_last_of("/\\") + 1));
}

/// It has the length of the whole file, by which a reader checks the header.
File open_sent(const SentFile& sent) {
  const Bytes held{std::ssize(*sent.source.contents)};
  return {printable(sent.source.name), held + sent.bytes_after_headers.value_or(Bytes{}),
          [contents = sent.source.contents](Count offset, Count /*wanted*/, std::string& buffer) {
            if (offset < std::ssize(*contents)) buffer.append(*contents, offset);
          }};
}

}  // namespace

SentFile sent_file_from(const Json& value, std::string_view label) {
  if (value.object() == nullptr) refuse("{label} is {kind}, expected a file", label, value.kind());
  Request request;
  set_option(request, *find_question_option("model"), value, label);
  const ModelChoice& file = request.question.model;
  return {{file.name, file.contents}, file.bytes_after_headers};
}

std::vector<SentFile> take_sent_files(Json& fields) {
  if (fields.find("beside") == nullptr) return {};
  const Json beside = fields["beside"];
  if (beside.array() == nullptr) {
    refuse("{label} is {kind}, expected a list of files", "beside", beside.kind());
  }
  Json::Object others = *fields.object();
  std::erase_if(others, [](const auto& field) { return field.first == "beside"; });
  fields = std::move(others);
  std::vector<SentFile> files;
  for (const Json& file : *beside.array()) {
    // A name alone is of a file that the other sources have.
    if (file.string() == nullptr) files.push_back(sent_file_from(file, "beside"));
  }
  return files;
}

const SentFile* WithSentFiles::file_called(const std::string& path) const {
  const SentFile* found = nullptr;
  for (const SentFile& file : files_) {
    if (file.source.name == path) return &file;
    if (last_step_of(file.source.name) == last_step_of(path)) found = &file;
  }
  return found;
}

std::optional<Folder> WithSentFiles::folder_called(const std::string& path) const {
  if (path.empty()) return std::nullopt;
  // "org/name" is a hub id, whatever folder is called "name".
  const bool is_path = path.find_first_of("/.~") == 0;
  const auto inside = std::make_shared<std::map<std::string, SentFile>>();
  for (const std::string& prefix : {path + "/", is_path ? last_step_of(path) + "/" : path + "/"}) {
    for (const SentFile& file : files_) {
      const std::string& name = file.source.name;
      if (name.starts_with(prefix)) inside->emplace(name.substr(prefix.size()), file);
    }
  }
  if (inside->empty()) return std::nullopt;
  return Folder{.place = printable(path),
                .list =
                    [inside] {
                      std::vector<std::string> names;
                      names.reserve(inside->size());
                      for (const auto& entry : *inside) names.push_back(entry.first);
                      return names;
                    },
                .has = [inside](const std::string& name) { return inside->contains(name); },
                .open =
                    [inside](const std::string& name) {
                      const auto found = inside->find(name);
                      return found == inside->end() ? Sources().open_file(name)
                                                    : open_sent(found->second);
                    },
                .start = "/"};
}

std::optional<Model> WithSentFiles::logged_model(const std::string& name,
                                                 const ReadOptions& options) const {
  for (const SentFile& file : std::views::reverse(files_)) {
    if (file.bytes_after_headers || !contains(*file.source.contents, last_step_of(name))) continue;
    const std::vector<LogLine> lines = log_lines(
        read_log_text(open_contents(file.source), Bytes{std::ssize(*file.source.contents)}));
    for (const Engine* engine : std::views::reverse(all_engines())) {
      if (engine->read_log == nullptr) continue;
      const std::optional<LoggedStart> start = engine->read_log(lines);
      if (!start || !start->described_model || secrets::without_logins(start->model) != name) {
        continue;
      }
      Model model = model_from_log(*start->described_model, printable(file.source.name), options);
      model.notes.push_back(
          remark("model-from-log",
                 say("The model's layers come from the log, and its weights are estimated "
                     "from the file's size there. Name the MODEL for exact ones.")));
      return model;
    }
  }
  return std::nullopt;
}

File WithSentFiles::open_file(const std::string& name) const {
  const SentFile* file = file_called(name);
  return file != nullptr ? open_sent(*file) : others_.open_file(name);
}

bool WithSentFiles::has_path(const std::string& path) const {
  return file_called(path) != nullptr || folder_called(path) || others_.has_path(path);
}

bool WithSentFiles::has_file(const std::string& path) const {
  return file_called(path) != nullptr || others_.has_file(path);
}

Model WithSentFiles::model(const std::string& name, const ReadOptions& options) const {
  if (const SentFile* file = file_called(name)) {
    return read_contents(file->source, options, file->bytes_after_headers);
  }
  if (const std::optional<Folder> folder = folder_called(name)) {
    return read_folder(*folder, {}, options);
  }
  std::optional<Model> logged = logged_model(name, options);
  return logged ? *std::move(logged) : others_.model(name, options);
}

Weights WithSentFiles::weights(const std::string& name) const {
  const SentFile* sent = file_called(name);
  if (sent == nullptr) return others_.weights(name);
  File file = open_sent(*sent);
  expect_content(file, Content::Gguf);
  return weights_of_gguf(read_gguf(file));
}

}  // namespace kvgauge::asking
