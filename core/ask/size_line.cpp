#include "ask/size_line.h"

#include <algorithm>
#include <variant>
#include <vector>

#include "input/launch/printed.h"
#include "input/launch/words.h"
#include "question/options.h"

namespace kvgauge::asking {

std::string size_line(Request request, const Result& result) {
  std::vector<std::string> words = arguments_of(result.shareable);
  std::vector<std::string> files;
  for (const Option& option : all_options()) {
    const bool is_file = std::holds_alternative<Source*>(option.field(request));
    if (!is_file || !option.belongs_to(Action::Size) || option.in_question()) continue;
    const Json name = option_value(option, request);
    if (name.string() != nullptr) files.insert(files.end(), {option.spelling(), *name.string()});
  }
  words.insert(std::ranges::find(words, "--"), files.begin(), files.end());
  std::ranges::transform(words, words.begin(), launch::literal);
  words.insert(words.begin(), {"kvgauge", "size"});
  const InShell shell(result.shell);
  return printed_line(words);
}

}  // namespace kvgauge::asking
