#include "input/offers.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/text.h"
#include "input/csv_table.h"
#include "input/price.h"
#include "message/message.h"
#include "model/card_name.h"
#include "model/typed_values.h"

namespace kvgauge {
namespace {

constexpr std::size_t kMostOffers = 10'000;

enum ColumnIndex { kName, kProvider, kCard, kCount, kMemory, kPrice, kCurrency, kPeriod };

constexpr std::array<CsvColumn, 8> kColumns = {{
    {"name", "(offer|instance|machine|plan|server)( name| type)?|label|sku", false},
    {"provider", "(provider|vendor|cloud|supplier)( name)?", false},
    {"card", "(card|gpu|graphics card|accelerator)( name| model| type)?|hardware"},
    {"count",
     "((gpu|card|accelerator) (count|qty|quantity|num|number)|"
     "((num|number|no|n|total)( of)? )?(gpus|cards|accelerators)|(num|number of|no of|n) ?gpus?)"
     "( (per|a|in each) (node|machine|instance|server|host|vm|pod))?|qty|quantity",
     false},
    {"vram",
     "(total )?((gpu |card )?(v ?ram|hbm)|(gpu|card|video|accelerator) (memory|mem|ram))"
     "( size| total)?( [gm]i? ?b)?( (per )?(gpu|card|node))?|(memory|mem) per (gpu|card)",
     false},
    {"price", R"((.* )?(price|cost|rate)( .*)?|(\p{Sc}|usd|eur|gbp)( .*)?|hourly|per hour)"},
    {"currency", "ccy", false},
    {"period", "per|billing period", false},
}};

struct PricedOffer {
  Offer offer;
  WrittenPrice price;
  std::string written;
};

/// A row of units, a total or a remark, which names no card and is no offer.
bool is_aside(const CsvRow& row) {
  static const RE2 kTotal(R"((?i)(?:(?:grand |sub)?total|sum|average)s?:?)");
  const auto is_total = [](const std::string& cell) { return RE2::FullMatch(cell, kTotal); };
  const bool priced = row.cells[kPrice].find_first_of("0123456789") != std::string::npos;
  return std::ranges::any_of(row.cells, is_total) || (row.cells[kCard].empty() && !priced);
}

/// The count from its column or from the card's cell ("8x H100"), which must agree.
Count count_in(const CsvRow& row, const CountedName& card, const std::string& place) {
  static const RE2 kWhole(R"((?i)[x×+]?\s*(\d{1,9})(?:[.,]0{1,2})?\s*(?:[x×]|gpus?|cards?)?)");
  std::optional<Count> agreed;
  for (const std::string& text : {row.cells[kCount], card.count.value_or("")}) {
    if (text.empty()) continue;
    Count count = 0;
    if (!RE2::FullMatch(text, kWhole, &count) || count < 1) {
      refuse("{place}:{line}: the count \"{text}\" is not a whole number from 1", place, row.line,
             printable(text));
    }
    if (agreed.value_or(count) != count) {
      refuse(
          "{place}:{line}: the count is {agreed} but the card is \"{card}\"; give the count once",
          place, row.line, *agreed, printable(row.cells[kCard]));
    }
    agreed = count;
  }
  return agreed.value_or(1);
}

/// It has no sizes where the cell is no size. A bare number is in GB, or in MB where it is so
/// large.
OfferedMemory memory_in(const std::string& cell, const std::string& heading, Count cards) {
  static const RE2 kSize(R"((?i)(?:(\d+) ?[x×] ?)?(\d{1,7}(?:\.\d+)?) ?(?:([mgt])i?b?)?(?: .*)?)");
  static const RE2 kOfEach(R"((?i)(?:per|/)[ _-]*(?:gpu|card)|each)");
  static const RE2 kOfAll(R"((?i)total|node)");
  constexpr double kLargestInGb = 4000;
  OfferedMemory memory{heading, cell};
  std::string times;
  double amount = 0;
  std::string unit;
  if (!RE2::FullMatch(cell, kSize, &times, &amount, &unit)) return memory;
  if (unit.empty()) unit = amount > kLargestInGb ? "m" : "g";
  const Bytes size = to_memory(fmt::format("{}{}b", amount, unit)).value_or(Bytes{});
  const std::string words = heading + " " + cell;
  const bool of_each = cards == 1 || !times.empty() || RE2::PartialMatch(words, kOfEach);
  if (of_each || !RE2::PartialMatch(words, kOfAll)) memory.sizes.push_back(size);
  if (!of_each) memory.sizes.push_back(Bytes{size.count / cards});
  return memory;
}

/// A column that is not read may still say how many cards an offer has, or of what size.
struct UnreadColumn {
  std::size_t position = 0;
  std::string heading;
  bool may_count_cards = false;
  bool counts_nodes = false;
  bool may_be_memory = false;
};

std::vector<UnreadColumn> unread_columns(const CsvTable& table) {
  static const RE2 kOfTheHost(
      R"(\b(ram|host|system|v? ?cpus?|cores|threads|disk|storage|ssd|nvme|network|bandwidth)\b)");
  static const RE2 kCounting(
      R"(\b(gpus?|cards?|accelerators?|devices?|units?|count|amount|size)\b)");
  static const RE2 kNodes("((num|number|no|n)( of)? )?nodes|node count");
  static const RE2 kSizing(R"(\b(mem|memory|vram|gb|gi b|size|capacity)\b)");
  std::vector<UnreadColumn> columns;
  for (const auto& [position, heading] : table.unread_headings()) {
    const std::string words = heading_words(heading);
    if (RE2::PartialMatch(words, kOfTheHost)) continue;
    columns.push_back({position, heading, RE2::PartialMatch(words, kCounting),
                       RE2::FullMatch(words, kNodes), RE2::PartialMatch(words, kSizing)});
  }
  return columns;
}

/// Refuses a cell that may be the count. Which sizes matter is known only with the cards.
void look_at_unread(const CsvRow& row, const UnreadColumn& column, bool has_count, Offer& offer,
                    const std::string& place) {
  static const RE2 kSeveral(R"((?i)[x×]? ?([2-9]|1[026]|32|64|72) ?(?:[x×]|gpus?|cards?)?)");
  if (column.position >= row.all.size()) return;
  const std::string& cell = row.all[column.position];
  if (column.counts_nodes && to_integer(cell) > 1) {
    refuse(
        "{place}:{line}: \"{heading}\" is {cell}, but an offer is one machine; give the count and "
        "the price of one, and remove that column",
        place, row.line, printable(column.heading), cell);
  }
  const bool says_times = !all_digits(cell);
  if (!has_count && (column.may_count_cards || says_times) && RE2::FullMatch(cell, kSeveral)) {
    refuse(
        "{place}:{line}: \"{heading}\" may be the number of cards; call that column \"count\" if "
        "it is, and add a \"count\" column if it is not",
        place, row.line, printable(column.heading));
  }
  if (offer.memory.sizes.empty() && (column.may_be_memory || contains(lower(cell), "g"))) {
    OfferedMemory memory = memory_in(cell, column.heading, offer.count);
    if (!memory.sizes.empty()) offer.unread_sizes.push_back(std::move(memory));
  }
}

PricedOffer offer_in(const CsvRow& row, const CsvRow& header, std::span<const UnreadColumn> unread,
                     const std::string& place) {
  const std::vector<std::string>& cells = row.cells;
  const CountedName card = counted_name(cells[kCard]);
  for (const ColumnIndex column : {kCard, kCount, kPrice}) {
    const bool given = !cells[column].empty() || (column == kCount && card.count);
    if (given || header.cells[column].empty()) continue;
    refuse("{place}:{line}: no {name}; fill it in, or start the line with #", place, row.line,
           kColumns[column].name);
  }
  const std::string written = join(std::span(cells).subspan(kPrice), " ");
  const std::optional<WrittenPrice> price = price_from(written);
  if (!price) {
    refuse("{place}:{line}: \"{written}\" is not a price; write it as 2.49 or $2.49/hr", place,
           row.line, printable(trim(written)));
  }
  const std::string name(trim(fmt::format("{} {}", cells[kProvider], cells[kName])));
  Offer offer{.name = name.empty() ? say("line {line}", row.line) : printable(name),
              .card = card.name,
              .line = row.line};
  offer.count = count_in(row, card, place);
  offer.memory = memory_in(cells[kMemory], header.cells[kMemory], offer.count);
  if (offer.memory.sizes.empty() &&
      cells[kMemory].find_first_of("0123456789") != std::string::npos) {
    refuse("{place}:{line}: \"{memory}\" is not a size of memory; write it as 24GB", place,
           row.line, printable(cells[kMemory]));
  }
  for (const UnreadColumn& column : unread) {
    look_at_unread(row, column, card.count || !cells[kCount].empty(), offer, place);
  }
  return {std::move(offer), *price, cells[kPrice]};
}

/// "1.234" has three decimals and "1,234" is refused, unless other prices show the file's decimal
/// mark.
double amount_of(const PricedOffer& row, std::string_view decimal_marks, char separator,
                 const std::string& place) {
  const WrittenPrice& price = row.price;
  const bool usual = decimal_marks.empty() && price.mark == '.' && separator != ';';
  if (!price.ambiguous || usual || decimal_marks == std::string_view(&price.mark, 1)) {
    return price.amount;
  }
  refuse(
      "{place}:{line}: \"{written}\" could be {large:.0f} or {small:.3f}; write {large:.0f} or "
      "{small_in_full}",
      place, row.offer.line, printable(row.written), price.amount * 1000, price.amount,
      fmt::format("{:.4f}", price.amount));
}

/// The one currency or period that the heading and the rows state.
std::string agreed_term(std::string PriceTerms::*term, const PriceTerms& heading,
                        const std::vector<PricedOffer>& rows, const std::string& place) {
  std::string agreed = heading.*term;
  std::string stated_by = say("the header");
  for (const auto& [offer, price, written] : rows) {
    const std::string& own = price.terms.*term;
    if (own.empty() || own == agreed) continue;
    if (!agreed.empty() && term == &PriceTerms::period) {
      refuse(
          "{place}:{line}: this price is per {period} but {other_line} is per {other_period}; "
          "convert them to one",
          place, offer.line, period_label(own), stated_by, period_label(agreed));
    }
    if (!agreed.empty()) {
      refuse(
          "{place}:{line}: this price is in {currency} but {other_line} is in {other_currency}; "
          "convert them to one",
          place, offer.line, own, stated_by, agreed);
    }
    agreed = own;
    stated_by = say("line {line}", offer.line);
  }
  return agreed;
}

}  // namespace

bool starts_like_offers(TextStream& text) {
  return has_header(text, std::span(kColumns).subspan(kCard, 1)) &&
         has_header(text, std::span(kColumns).subspan(kPrice, 1));
}

std::vector<Offer> read_offers(File file) {
  TextStream text(std::move(file));
  const std::string& place = text.place();
  CsvTable table(text, kColumns);
  const std::vector<UnreadColumn> unread = unread_columns(table);
  std::vector<PricedOffer> rows;
  std::string decimal_marks;
  std::string price_heading = table.header().cells[kPrice];
  table.for_each_row([&](const CsvRow& row) {
    if (is_aside(row)) {
      if (rows.empty()) price_heading.append(" ").append(row.cells[kPrice]);
      return;
    }
    if (rows.size() == kMostOffers)
      refuse("{place}: more than {most_offers} offers", place, grouped(kMostOffers));
    const WrittenPrice& price =
        rows.emplace_back(offer_in(row, table.header(), unread, place)).price;
    const bool tells = price.mark != 0 && !price.ambiguous;
    if (tells && decimal_marks.find(price.mark) == std::string::npos) decimal_marks += price.mark;
  });
  if (rows.empty())
    refuse("{place}:{line}: a header and no offers below it", place, table.header().line);

  const PriceTerms heading = terms_in_heading(price_heading);
  const std::string currency = agreed_term(&PriceTerms::currency, heading, rows, place);
  const std::string period = agreed_term(&PriceTerms::period, heading, rows, place);
  std::vector<Offer> offers;
  for (const PricedOffer& row : rows) {
    // A bare price is taken to be hourly, so it cannot stand beside monthly ones.
    if (heading.period.empty() && row.price.terms.period.empty() && !period.empty() &&
        period != "hour") {
      refuse(
          "{place}:{line}: other prices are per {period} and this one does not say; add its period",
          place, row.offer.line, period_label(period));
    }
    Offer& offer = offers.emplace_back(row.offer);
    const bool per_card = heading.per_card || row.price.terms.per_card;
    offer.price = amount_of(row, decimal_marks, table.separator(), place) *
                  static_cast<double>(per_card ? offer.count : 1);
    offer.currency = currency;
    offer.period = period;
  }
  return offers;
}

}  // namespace kvgauge
