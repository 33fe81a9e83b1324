#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ask/sources.h"
#include "base/json.h"
#include "input/files/folder.h"

namespace kvgauge::asking {

/// A file that came with a question. Of weights, the contents may be their headers alone.
struct SentFile {
  Source source;
  std::optional<Bytes> bytes_after_headers;
};

/// From `{"name": ..., "text": ...}`, or with "base64" and perhaps "bytes_after_headers".
SentFile sent_file_from(const Json& value, std::string_view label);

/// Takes the list "beside" out of a route's fields.
std::vector<SentFile> take_sent_files(Json& fields);

/// Other sources, and before them the files that were sent beside a question: a model's folder, a
/// draft model, a Modelfile. A path in a command is from another machine, so its last step is
/// enough to find one. A server's log stands for the GGUF that it describes.
class WithSentFiles : public Sources {
 public:
  /// `others` must outlive it.
  WithSentFiles(std::vector<SentFile> files, const Sources& others)
      : files_(std::move(files)), others_(others) {}

  File open_file(const std::string& name) const override;
  bool has_path(const std::string& path) const override;
  bool has_file(const std::string& path) const override;
  Model model(const std::string& name, const ReadOptions& options) const override;
  Weights weights(const std::string& name) const override;

  std::optional<std::chrono::year_month> this_month() const override {
    return others_.this_month();
  }
  std::optional<std::vector<FolderEntry>> entries(const std::string& path) const override {
    return others_.entries(path);
  }
  std::shared_ptr<const TokenCounter> tokenizer(const ModelChoice& model,
                                                const TokenizerOptions& options) const override {
    return others_.tokenizer(model, options);
  }
  KnownCards cards(const std::string& file) const override { return others_.cards(file); }
  Hardware machine(std::span<const Card> known) const override { return others_.machine(known); }

 private:
  const SentFile* file_called(const std::string& path) const;
  std::optional<Folder> folder_called(const std::string& path) const;
  std::optional<Model> logged_model(const std::string& name, const ReadOptions& options) const;

  std::vector<SentFile> files_;
  const Sources& others_;
};

}  // namespace kvgauge::asking
