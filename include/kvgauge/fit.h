#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kvgauge/answer.h"

namespace kvgauge {

/// The most that fits along one dimension.
struct Limit {
  std::int64_t value = 0;  ///< Positions, or requests.
  /// The most that also fits at the top of every estimate's range; 0 for none.
  std::int64_t safe_value = 0;
  /// What goes wrong one step further or, with `ends_search`, why nothing further was tried.
  std::string limited_by;
  bool ends_search = false;  ///< `value` is the trained length, or the most that is ever tried.
  Answer answer;             ///< At `value`.
  /// At `safe_value`, where that is less than `value` and not 0.
  std::optional<Answer> safe_answer;
};

struct Replay;

/// What a plan must give under its load, at the middle of the estimate.
struct Targets {
  std::optional<double> min_speed;        ///< Tokens a second of each answer.
  std::optional<double> max_first_token;  ///< Seconds from a request to its first token.

  bool any() const { return min_speed || max_first_token; }
};

struct PlanOptions {
  Targets targets;
  bool all = false;  ///< A plan for every known card, and not a short list.
};

/// What so many of 100 requests got, or bettered, in a replay.
struct Service {
  double percentile = 0;
  std::optional<double> decode;  ///< Tokens a second. Nothing if no answer had two tokens.
  double first_token = 0;        ///< Seconds, as is the next.
  double wait = 0;
};

/// How far a plan is from the nearest of its limits.
struct Headroom {
  enum class Of { Memory, Speed, FirstToken, Wait };

  Of limit = Of::Memory;
  double share = 0;  ///< 0.25: a quarter more requests fit, or it is a quarter faster than it must.
};

/// The fewest cards of one kind that serve the load: replicas of one server, which share it evenly.
struct Plan {
  std::string id;  ///< The card's, as is the next.
  std::string name;
  std::int64_t count = 0;  ///< Cards in all.
  std::int64_t replicas = 1;
  std::int64_t nodes = 1;
  std::string gpu;  ///< One replica's cards, as `--gpu` takes them.
  Answer answer;    ///< For one replica, with its share of the load.
  /// One for each node of a server that spans several, or else for each replica on the first node.
  std::vector<std::vector<std::string>> commands;

  std::optional<Speed> speed;      ///< Its throughput and its clients are those of all replicas.
  std::optional<Service> service;  ///< With a trace, or with targets.
  std::optional<Headroom> headroom;
  std::shared_ptr<const Replay> replay;  ///< Of a trace: at one speed, and with no series.
};

/// One of the user's rental offers, set against the load.
struct RankedOffer {
  std::string name;
  std::string gpu;  ///< As `--gpu` takes it.
  double price = 0;
  std::int64_t copies = 0;  ///< Rented side by side to serve the load; 0 if no number does.
  double cost = 0;          ///< Of all copies, for the period of the price.
  double cost_per_hour = 0;
  std::optional<double> cost_per_million_tokens;  ///< Of output, under the load.
  std::string reason;                             ///< Why no number of copies serves it.
  std::optional<Plan> plan;
};

/// The plans for one load.
struct Plans {
  Targets targets;
  /// For the question's kinds of card or, when it names no memory, for the known ones.
  std::vector<Plan> fewest_cards;
  bool short_list = false;          ///< Other known cards were left out.
  std::vector<RankedOffer> offers;  ///< Cheapest first.
  std::string price_unit;           ///< "USD per hour", as far as the offers say.

  /// The cheapest offer's, or the one with the fewest cards. Null for none.
  const Plan* first() const {
    if (!offers.empty()) return offers.front().plan ? &*offers.front().plan : nullptr;
    return fewest_cards.empty() ? nullptr : &fewest_cards.front();
  }
};

/// What `fit` shows. Each part is empty when nothing fits or the question does not ask for it.
struct Fit : Plans {
  ModelSummary model;
  EngineSummary engine;
  std::string hardware;  ///< "2 x H100 80GB"; empty when the question names none.
  LoadSummary load;      ///< The question's, or an assumed one. One dimension varies at a time.

  std::optional<Limit> longest_context;
  std::optional<Limit> most_sequences;
  std::vector<Limit> frontier;  ///< The longest context for ever more sequences.
  std::optional<Answer> largest_weights;
  /// When the load fits only with a part of the model on the CPU: the fastest such way.
  std::optional<Answer> offloaded;
  /// When no engine is named and the default one does not hold the load on the cards: how people
  /// run the model on such a machine, in another format or on another engine.
  std::optional<Answer> other_way;

  bool fits = false;  ///< The question's load fits somewhere above; with no length, any does.
  /// It would fit but for something that was not counted, which `reason` names.
  bool cannot_tell = false;
  std::string reason;
  std::vector<Note> notes;
  std::shared_ptr<const ScrapedLoad> scraped;  ///< The question's.
};

}  // namespace kvgauge
