#pragma once

#include <algorithm>
#include <bitset>
#include <compare>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "kvgauge/memory.h"
#include "message/message.h"

namespace kvgauge {

/// A dotted release number.
struct Version {
  int major = 0;
  int minor = 0;
  int patch = 0;

  friend constexpr auto operator<=>(const Version&, const Version&) = default;
};

/// "0.19", "v0.19.0", "0.5.15.post1", "0.33.0-rc2". Throws InputError, naming `engine`.
Version version_from(std::string_view text, std::string_view engine);
std::string to_string(const Version& version);

/// The warning for a release that is newer than any whose rules are known.
Note past_newest_release(std::string_view engine, std::string_view asked, std::string_view newest);

/// Which of an engine's features a release has. `Feature` is an enumeration.
template <typename Feature>
class Features {
 public:
  static constexpr std::size_t kMost = 64;

  bool operator==(const Features&) const = default;
  void add(Feature feature) { bits_.set(static_cast<std::size_t>(feature)); }
  bool has(Feature feature) const { return bits_.test(static_cast<std::size_t>(feature)); }

 private:
  std::bitset<kMost> bits_;
};

/// The change of a release that only brings these features.
template <auto... Added, typename Rules>
void adds([[maybe_unused]] Rules& rules) {
  (rules.features.add(Added), ...);
}

/// One rule that a release changed. A release has as many rows as it changed rules.
template <typename Rules, typename Number = Version>
struct ReleaseRow {
  Number since;
  void (*change)(Rules& rules);
  /// What holds from then on. Empty for a row that changes no figure of an answer of `size`.
  Message sentence = {};
};

/// A row, for code that does not know the engine's rules.
struct ReleaseRule {
  std::string release;  ///< As it would be typed after '@'.
  Message sentence;
};

/// An engine's releases. The default values of `Rules` hold before the first row. `Number` is
/// ordered, `read` reads it, and `to_string` spells it.
template <typename Rules, typename Number = Version>
struct ReleaseTable {
  using Row = ReleaseRow<Rules, Number>;

  std::string_view engine;  ///< As `--engine` takes it.
  std::string_view title;
  std::span<const Row> rows;   ///< The oldest first.
  Number newest;               ///< The last one whose rules are known.
  Number same_until = newest;  ///< Releases up to this one only fix bugs in the newest.
  Number (*read)(std::string_view text, std::string_view engine) = version_from;

  /// `text` is as typed after '@'; without any, the newest. Throws InputError.
  Number named(std::string_view text) const { return text.empty() ? newest : read(text, engine); }

  /// Without the last `left_out` of the rows that apply.
  Rules rules_of(const Number& release, int left_out = 0) const {
    const auto applied = std::ranges::upper_bound(rows, release, {}, &Row::since) - rows.begin();
    Rules rules;
    for (const Row& row : rows.first(std::max<std::ptrdiff_t>(0, applied - left_out))) {
      row.change(rules);
    }
    return rules;
  }

  /// The rows after one release and up to another, both as typed after '@'.
  std::vector<ReleaseRule> between(std::string_view older, std::string_view newer) const {
    const Number from = named(older);
    const Number to = named(newer);
    std::vector<ReleaseRule> found;
    for (const Row& row : rows) {
      if (from < row.since && row.since <= to)
        found.push_back({to_string(row.since), row.sentence});
    }
    return found;
  }

  template <typename Feature>
  Number first_with(Feature feature) const {
    Rules rules;
    for (const Row& row : rows) {
      row.change(rules);
      if (rules.features.has(feature)) return row.since;
    }
    throw std::logic_error("no release adds this feature");
  }

  /// The warning for a release whose rules are not known yet, or nothing.
  std::optional<Note> past_newest(const Number& release) const {
    if (release <= same_until) return std::nullopt;
    return past_newest_release(title, to_string(release), to_string(newest));
  }
};

}  // namespace kvgauge
