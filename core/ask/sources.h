#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "count/token_counter.h"
#include "input/files/file.h"
#include "input/known_cards.h"
#include "input/read_contents.h"
#include "input/stored_model.h"
#include "kvgauge/question.h"
#include "model/card.h"

namespace kvgauge {

/// A file that a command is asked to write.
struct Output {
  enum class Kind { Sheet, Record, Page, Chart, Series, Steps };

  std::string_view option;  ///< The option that names it: "--series".
  std::string path;         ///< Empty where it is not asked for.
  Kind kind = Kind::Sheet;
};

/// One name in a folder.
struct FolderEntry {
  std::string name;
  bool is_folder = false;
};

/// All that the core knows of the world. Every name in a question, its command and its log comes
/// here, so the choice of sources alone decides what a question can open.
///
/// This class itself has only the built-in models and cards, and refuses the rest. Its functions
/// may be called from several threads at once.
class Sources {
 public:
  virtual ~Sources() = default;

  /// The contents that the source carries, or else the file of that name.
  File open(const Source& source) const;
  virtual File open_file(const std::string& name) const;
  /// The first `count` bytes of standard input, or all that it has. Opening "-" still gives them.
  virtual std::string peek_input(Count count) const;
  /// Whether a file, a folder or anything else has this path.
  virtual bool has_path(const std::string& path) const;
  /// Whether it is an ordinary file, which can be read twice.
  virtual bool has_file(const std::string& path) const;
  /// A folder's ordinary files and its folders, sorted, without links to folders. Nothing where the
  /// path is no folder.
  virtual std::optional<std::vector<FolderEntry>> entries(const std::string& path) const;
  /// A variable of this process.
  virtual std::optional<std::string> environment(const std::string& name) const;
  /// The path from the root, with its links followed.
  virtual std::string resolved(const std::string& path) const;
  /// What a leading "~" stands for.
  virtual std::string home() const;
  /// The month that it is; nothing where there is no clock.
  virtual std::optional<std::chrono::year_month> this_month() const;

  virtual Model model(const std::string& name, const ReadOptions& options) const;
  /// The tensors of a GGUF that has no layers of its own: a projector or an adapter.
  virtual Weights weights(const std::string& name) const;
  virtual std::shared_ptr<const TokenCounter> tokenizer(const ModelChoice& model,
                                                        const TokenizerOptions& options) const;

  /// The built-in cards, then the user's own: those of `file`, or else of the usual places.
  virtual KnownCards cards(const std::string& file) const;
  /// The cards and the memory of this machine.
  virtual Hardware machine(std::span<const Card> known) const;
  /// The models under `folder`, or else in the usual stores.
  virtual std::vector<StoredModel> stored_models(const std::string& folder) const;

  /// Refuses an output that cannot be written, or that would replace one of the `inputs`.
  virtual void check_outputs(const std::vector<Output>& outputs,
                             const std::vector<std::string>& inputs) const;
  /// The file that writing to `path` would replace, if there is one with anything in it.
  virtual std::optional<File> replaced_file(const std::string& path) const;
  virtual void write(const std::string& path, std::string_view contents) const;
};

}  // namespace kvgauge
