#include "input/deployment/shell/arithmetic.h"

#include <re2/re2.h>

#include <charconv>
#include <utility>
#include <vector>

#include "input/deployment/shell/state.h"
#include "model/word_list.h"

namespace kvgauge::deployment::shell {
namespace {

/// From the loosest to the tightest.
constexpr std::string_view kOperatorLevels[] = {
    "||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %", "**"};

Number number_written(std::string_view text) {
  int base = text.starts_with('0') ? 8 : 10;
  if (text.starts_with("0x") || text.starts_with("0X") || text.starts_with("10#")) {
    base = text.starts_with('0') ? 16 : 10;
    text.remove_prefix(base == 16 ? 2 : 3);
  }
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return error == std::errc() && end == text.data() + text.size() ? Number(number) : std::nullopt;
}

Number power_of(std::uint64_t base, std::int64_t exponent) {
  if (exponent < 0) return std::nullopt;
  std::uint64_t power = 1;
  for (; exponent > 0; exponent /= 2, base *= base) power *= exponent % 2 == 1 ? base : 1;
  return static_cast<std::int64_t>(power);
}

Number operated(Number left, std::string_view sign, Number right) {
  if (sign == "&&" && (left == 0 || right == 0)) return 0;
  if (sign == "||" && (left.value_or(0) != 0 || right.value_or(0) != 0)) return 1;
  if (!left || !right) return std::nullopt;
  const std::int64_t a = *left;
  const std::int64_t b = *right;
  // These wrap around, as bash's do.
  const auto x = static_cast<std::uint64_t>(a);
  const auto y = static_cast<std::uint64_t>(b);
  if (sign == "**") return power_of(x, b);
  if (sign == "/" || sign == "%") {
    if (b == 0) return std::nullopt;
    if (b == -1) return sign == "/" ? static_cast<std::int64_t>(0 - x) : 0;
    return sign == "/" ? a / b : a % b;
  }
  const std::pair<std::string_view, std::uint64_t> results[] = {
      {"+", x + y},          {"-", x - y},          {"*", x * y},   {"&", x & y},
      {"|", x | y},          {"^", x ^ y},          {"<", a < b},   {">", a > b},
      {"<=", a <= b},        {">=", a >= b},        {"==", a == b}, {"!=", a != b},
      {"<<", x << (y % 64)}, {">>", a >> (y % 64)}, {"&&", 1},      {"||", 0}};
  for (const auto& [own, result] : results) {
    if (own == sign) return static_cast<std::int64_t>(result);
  }
  return std::nullopt;
}

class Calculator {
 public:
  Calculator(std::string_view expression, const NumberVariables& variables)
      : variables_(variables) {
    static const RE2 kToken(
        R"([\s"]*(\w+\[[^\]]*\]|[\w#\x01\x02]+|\*\*|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|[^\s"]))",
        RE2::Latin1);
    re2::StringPiece rest(expression.data(), expression.size());
    for (std::string token; RE2::Consume(&rest, kToken, &token);) tokens_.push_back(token);
  }

  Number result() && {
    if (tokens_.empty()) return 0;
    const Number number = sequence();
    return failed_ || at_ != tokens_.size() ? std::nullopt : number;
  }

 private:
  std::string_view peek(std::size_t ahead = 0) const {
    return at_ + ahead < tokens_.size() ? std::string_view(tokens_[at_ + ahead]) : "";
  }

  bool take_if(std::string_view sign) { return peek() == sign && ++at_ > 0; }

  static bool is_name(std::string_view token) {
    return is_variable_name(token.substr(0, token.find('[')));
  }

  void assign(const std::string& name, Number number) const {
    if (reached_ != false) variables_.set(name, reached_ ? number : std::nullopt);
  }

  /// Reads a part that is calculated only where `condition` is `wanted`.
  template <typename Read>
  Number under(Number condition, bool wanted, Read read) {
    const std::optional<bool> before = reached_;
    if (condition && (*condition != 0) != wanted) reached_ = false;
    if (!condition && reached_ == true) reached_ = std::nullopt;
    const Number number = deeper(read);
    reached_ = before;
    return number;
  }

  template <typename Read>
  Number deeper(Read read) {
    failed_ = failed_ || depth_ >= kDeepestNesting;
    if (failed_) return std::nullopt;
    ++depth_;
    const Number number = read();
    --depth_;
    return number;
  }

  Number sequence() {
    Number number = assignment();
    while (take_if(",")) number = assignment();
    return number;
  }

  Number assignment() {
    if (!is_name(peek()) || !has_word("= += -= *= /= %= &= |= ^= <<= >>=", peek(1))) {
      return choice();
    }
    const std::string name(peek());
    const std::string_view sign = peek(1).substr(0, peek(1).size() - 1);
    at_ += 2;
    Number number = deeper([&] { return assignment(); });
    if (!sign.empty()) number = operated(variables_.get(name), sign, number);
    assign(name, number);
    return number;
  }

  Number choice() {
    const Number condition = binary(0);
    if (!take_if("?")) return condition;
    const Number first = under(condition, true, [&] { return assignment(); });
    failed_ = failed_ || !take_if(":");
    const Number second = under(condition, false, [&] { return assignment(); });
    if (!condition) return first == second ? first : std::nullopt;
    return *condition != 0 ? first : second;
  }

  Number binary(std::size_t level) {
    if (level == std::size(kOperatorLevels)) return unary();
    Number left = binary(level + 1);
    while (!failed_ && has_word(kOperatorLevels[level], peek())) {
      const std::string_view sign = tokens_[at_++];
      const auto right = [&] { return binary(sign == "**" ? level : level + 1); };
      const bool is_logical = sign == "&&" || sign == "||";
      left = operated(left, sign, is_logical ? under(left, sign == "&&", right) : deeper(right));
    }
    return left;
  }

  Number unary() {
    failed_ = failed_ || at_ == tokens_.size();
    if (failed_) return std::nullopt;
    const std::string& token = tokens_[at_++];
    if (token == "(") {
      const Number number = deeper([&] { return sequence(); });
      failed_ = failed_ || !take_if(")");
      return number;
    }
    if (has_word("++ --", token) && is_name(peek())) {
      const std::string& name = tokens_[at_++];
      const Number number = operated(variables_.get(name), token.substr(1), 1);
      assign(name, number);
      return number;
    }
    if (has_word("+ - ! ~ ++ --", token)) {
      const Number number = deeper([&] { return unary(); });
      if (token == "!") return operated(number, "==", 0);
      if (token == "~") return operated(number, "^", -1);
      return token == "-" ? operated(0, "-", number) : number;
    }
    if (!is_name(token)) return number_written(token);
    const Number number = variables_.get(token);
    if (has_word("++ --", peek())) assign(token, operated(number, tokens_[at_++].substr(1), 1));
    return number;
  }

  const NumberVariables& variables_;
  std::vector<std::string> tokens_;
  std::size_t at_ = 0;
  int depth_ = 0;
  bool failed_ = false;
  std::optional<bool> reached_ = true;
};

}  // namespace

Number calculated(std::string_view expression, const NumberVariables& variables) {
  return Calculator(expression, variables).result();
}

}  // namespace kvgauge::deployment::shell
