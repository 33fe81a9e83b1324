#include "input/deployment/shell/conditions.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "input/deployment/shell/pattern.h"
#include "model/word_list.h"

namespace kvgauge::deployment::shell {
namespace {

constexpr std::string_view kComparisons = "= == != =~ < > -eq -ne -lt -le -gt -ge -nt -ot -ef";

bool compared_numbers(std::int64_t left, std::string_view sign, std::int64_t right) {
  if (left == right) return has_word("-eq -le -ge", sign);
  return sign == "-ne" || has_word(left < right ? "-lt -le" : "-gt -ge", sign);
}

class Tester {
 public:
  Tester(std::span<const Operand> operands, const Ledger& ledger, const FileIsThere& is_there)
      : rest_(operands), ledger_(ledger), is_there_(is_there) {}

  Status result() && {
    if (rest_.empty()) return {false};
    const Status status = joined(true);
    return rest_.empty() && !failed_ ? status : Status{};
  }

 private:
  bool is_at(std::size_t index, std::string_view signs) const {
    return index < rest_.size() && has_word(signs, marked(rest_[index].value));
  }

  const Operand& take() {
    const Operand& first = rest_.front();
    rest_ = rest_.subspan(1);
    return first;
  }

  /// By "or" where `decisive` is true, and by "and" where it is false.
  Status joined(bool decisive) {
    Status all = decisive ? joined(false) : single();
    while (!failed_ && is_at(0, decisive ? "|| -o" : "&& -a")) {
      take();
      Status next = decisive ? joined(false) : single();
      if (all.holds == !decisive || next.holds == decisive) {
        all = std::move(next);
      } else if (!all.holds && !next.holds) {
        all = {};
      }
    }
    return all;
  }

  Status single() {
    failed_ = failed_ || rest_.empty() || depth_ > kDeepestNesting;
    if (failed_) return {};
    if (rest_.size() > 2 && is_at(1, kComparisons)) {
      const Operand& left = take();
      const std::string sign = marked(take().value);
      return compared(left.value, sign, take());
    }
    const Value& first = take().value;
    const std::string sign = marked(first);
    if (!rest_.empty() && (sign == "!" || sign == "(")) {
      ++depth_;
      Status inner = sign == "!" ? negated(single()) : joined(true);
      --depth_;
      if (sign == "(") failed_ = failed_ || !is_at(0, ")") || take().value.empty();
      return inner;
    }
    if (sign.size() != 2 || sign[0] != '-' || rest_.empty()) return negated(is_empty(first));
    const Value& operand = take().value;
    if (sign == "-z") return is_empty(operand);
    if (sign == "-n") return negated(is_empty(operand));
    return has_word("-e -f -r", sign) && is_there_(operand) ? Status{true} : Status{};
  }

  Status is_empty(const Value& value) const {
    if (std::ranges::any_of(value, [](const Run& run) { return !run.text.empty(); }))
      return {false};
    if (known(value)) return {true};
    const Gap* gap = ledger_.only_gap(value);
    if (gap == nullptr || gap->kind != Gap::Kind::Optional) return {};
    return {std::nullopt, Presumption{gap->name, true, gap->origin}};
  }

  Status compared(const Value& left, const std::string& sign, const Operand& right) const {
    if (sign == "!=") return negated(compared(left, "=", right));
    const std::optional<std::string> one = known(left);
    const std::optional<std::string> other = known(right.value);
    if (sign.starts_with('-')) {
      const std::optional<std::int64_t> limit = to_integer(trim(other.value_or("")));
      const std::optional<std::int64_t> number = to_integer(trim(one.value_or("")));
      if (!limit || has_word("-nt -ot -ef", sign)) return {};
      if (number) return {compared_numbers(*number, sign, *limit)};
      const Gap* gap = ledger_.only_gap(left);
      if (gap == nullptr || gap->name != "#" || gap->kind != Gap::Kind::Optional) return {};
      return {std::nullopt, Presumption{"#", compared_numbers(0, sign, *limit), gap->origin}};
    }
    if (has_word("= ==", sign) && other == "") return is_empty(left);
    if (!one || !other) return {};
    if (sign == "<" || sign == ">") return {sign == "<" ? *one < *other : *one > *other};
    if (sign != "=~") return {right.pattern ? matches(*right.pattern, *one) : *one == *other};
    RE2::Options options(RE2::Latin1);
    options.set_log_errors(false);
    options.set_max_mem(1 << 16);
    const RE2 expression(right.pattern.value_or(*other), options);
    return expression.ok() ? Status{RE2::PartialMatch(*one, expression)} : Status{};
  }

  std::span<const Operand> rest_;
  const Ledger& ledger_;
  const FileIsThere& is_there_;
  int depth_ = 0;
  bool failed_ = false;
};

}  // namespace

Status tested(std::span<const Operand> operands, const Ledger& ledger,
              const FileIsThere& is_there) {
  return Tester(operands, ledger, is_there).result();
}

Status negated(Status status) {
  if (status.holds) status.holds = !*status.holds;
  if (status.presumption) status.presumption->holds = !status.presumption->holds;
  status.usually_holds = status.asks_if_alive = false;
  return status;
}

}  // namespace kvgauge::deployment::shell
