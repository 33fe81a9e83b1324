#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kvgauge {

/// A value of a YAML or JSON document, which knows where it was written. A scalar is kept as its
/// text, so `1.10` and `no` stay what they were. Copies share their contents.
class Yaml {
 public:
  enum class Kind { Null, Scalar, List, Map };
  struct Member;
  struct Contents;

  Yaml() = default;
  explicit Yaml(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

  Kind kind() const;
  bool is_null() const { return kind() == Kind::Null; }
  bool is_scalar() const { return kind() == Kind::Scalar; }
  bool is_list() const { return kind() == Kind::List; }
  bool is_map() const { return kind() == Kind::Map; }

  /// Each of these is empty for a value of another kind.
  const std::string& text() const;
  std::span<const Yaml> items() const;
  /// In the order of the file, with those that `<<` merges in its place.
  std::span<const Member> members() const;
  /// Null for a key that is not there.
  const Yaml& operator[](std::string_view key) const;
  /// By any of YAML 1.1's spellings.
  std::optional<bool> boolean() const;

  /// Whether a scalar has neither quotes nor a tag, so that its spelling gives its type.
  bool is_plain() const;
  /// Such as "!reset". Empty where there is none.
  const std::string& tag() const;

  const std::string& file() const;
  /// From 1, and 0 for what is not there. That of a block of text is the line after its `|`.
  int line() const;
  /// The line on which the byte at `offset` of a scalar's text was written.
  int line_at(std::size_t offset) const;
  /// The offset of the first byte after `offset` that is on a later line, or else the text's size.
  std::size_t end_of_line_at(std::size_t offset) const;

  /// Other values, which count as written in this one's place.
  Yaml with_text(std::string text) const;
  Yaml with_items(std::vector<Yaml> items) const;
  Yaml with_members(std::vector<Member> members) const;
  /// A map like this one, in which `key` has this value.
  Yaml with(std::string_view key, Yaml value) const;

 private:
  const Contents& contents() const;
  Contents emptied(Kind kind) const;

  std::shared_ptr<const Contents> contents_;
};

struct Yaml::Member {
  std::string key;
  Yaml value;
  int line = 0;  ///< Of the key.
};

// Beyond any of these limits a text is refused.

inline constexpr std::size_t kLargestYaml = std::size_t{16} << 20;
inline constexpr int kDeepestYaml = 64;
inline constexpr std::size_t kMostYamlValues = 1'000'000;
inline constexpr std::size_t kMostYamlDocuments = 10'000;
/// The bytes that aliases may stand for, with 16 for each value.
inline constexpr std::size_t kMostAliasedBytes = std::size_t{16} << 20;

/// Programs differ in what they make of a key that a map has twice.
enum class RepeatedKeys { Refused, LastCounts };

/// The documents that are not empty. `file` is what each value gives as its file, and `shown` is
/// its name in messages. Throws InputError as "shown:line: cause".
std::vector<Yaml> read_yaml(std::string_view text, const std::string& file, std::string_view shown,
                            RepeatedKeys repeated);

}  // namespace kvgauge
