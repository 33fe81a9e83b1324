#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "input/deployment/found.h"

/// Text of which parts may be unknown, and which remembers where each part was written.
namespace kvgauge::deployment::shell {

struct Origin {
  int file = 0;  ///< As `Ledger` numbers them.
  int line = 0;
};

/// Known text, or a gap.
struct Run {
  std::string text;
  Origin origin;
  std::optional<std::size_t> gap;  ///< As `Ledger` numbers them.
};

using Value = std::vector<Run>;
using Values = std::vector<Value>;
/// The remarks of a `Ledger` on which a value rests.
using Assumed = std::set<std::size_t>;

/// Text that cannot be known.
struct Gap {
  enum class Kind {
    Other,
    /// A variable or an argument that the script's caller may leave out, so that a default applies.
    Optional,
    Nameless,  ///< It takes the name of the variable to which it is assigned.
  };

  std::string name;
  Origin origin;
  std::string why;
  Kind kind = Kind::Other;
  /// Where a condition decides it: its words on each branch.
  std::vector<Values> choices;
};

/// Stands for the folder in which a script starts, so that paths can be joined and cut as text.
inline constexpr std::string_view kStartingFolder = "/proc/self/cwd";

Value value_of(std::string text, Origin origin);
void append(Value& value, const Value& more);
/// Nothing where it has a gap.
std::optional<std::string> known(const Value& value);
std::optional<std::size_t> first_gap(const Value& value);
/// The text with a mark for each gap, which a shell reads as part of a word.
std::string marked(const Value& value);
/// The value from this byte of its marked text on, or only so many bytes. A cut is never in a mark.
Value slice(const Value& value, std::size_t from, std::size_t count = std::string::npos);
/// Divided at blanks.
Values words_in(const Value& value);
/// Of its last part, which is the likeliest to be edited.
Origin origin_of(const Value& value);
/// `path` from `folder`, without "." and, where they can be taken out, "..".
std::string resolved(std::string_view folder, std::string_view path);

/// With each path under the starting folder as it is reached from `folder`.
std::string with_relative_paths(const std::string& text, const std::string& folder);
/// NAME=value.
Value assignment_word(const std::string& name, const Value& value);

/// What a byte costs in a `Ledger` each time that it is divided into words.
inline constexpr std::size_t kParsingWeight = 8;

/// What all the shells of one file share: their files, gaps, remarks and limits.
class Ledger {
 public:
  /// Counts one more level of nesting while it lives.
  class Level {
   public:
    Level(Ledger& ledger, Origin origin);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --ledger_.depth_; }

   private:
    Ledger& ledger_;
  };

  Origin origin_at(const Place& place);
  Place place_of(Origin origin) const;

  /// Equal gaps without choices are one.
  Value add(Gap gap);
  const Gap& gap(std::size_t index) const { return gaps_[index]; }
  /// The gap that is the whole of the value, or null.
  const Gap* only_gap(const Value& value) const;
  /// For what is worked out from `source`, which has a gap.
  Value derived(std::string name, Origin origin, const Value& source);
  /// The reverse of `marked`.
  Value unmarked(std::string_view text, Origin origin) const;
  /// With each gap as a reference, which is added to `unknowns`, and paths that start from
  /// `folder`.
  Word word_of(const Value& value, std::vector<Unknown>& unknowns, const Value& folder = {});

  /// The same sentence keeps its first place.
  std::size_t remark(Origin origin, const std::string& text);
  /// That the script's caller is taken to leave out this variable, this argument, or "@" for all.
  std::size_t left_out(Origin origin, const std::string& name);
  /// With the defaults of several variables in one sentence.
  std::vector<Remark> remarks_on(const Assumed& assumed) const;

  /// Counts bytes that are read or made. Throws InputError beyond kLargestExpansion.
  void spend(std::size_t bytes);
  void spend(const Value& value);

 private:
  std::vector<std::string> files_;
  std::deque<Gap> gaps_;
  std::map<std::tuple<std::string, std::string, Gap::Kind, int, int>, std::size_t> gap_indexes_;
  std::vector<Remark> remarks_;
  std::map<std::string, std::size_t> remark_indexes_;
  std::map<std::size_t, std::string> unset_names_;  ///< By the index of their remarks.
  std::size_t spent_ = 0;
  int depth_ = 0;
  Origin latest_;
};

}  // namespace kvgauge::deployment::shell
