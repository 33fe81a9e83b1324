#pragma once

// What `fit` answers without a model.

#include <optional>
#include <string>
#include <vector>

#include "input/catalog.h"
#include "input/stored_model.h"
#include "kvgauge/answer.h"

namespace kvgauge {

/// One model, and the way to run it.
struct ModelPick {
  enum class Role { Balanced, Largest, Coder, Fastest };

  std::string name;
  std::vector<Role> roles;  ///< None for one that is only listed.
  std::string released;     ///< "2025-07"; empty where unknown.
  std::int64_t parameters = 0;
  std::int64_t active_parameters = 0;
  std::string weights;  ///< The format that most of them have.
  double bits_per_weight = 0;
  bool small_cache = false;  ///< The cache is quantised.
  /// It is close only in that the GPU's share of a unified memory may be set lower than usual.
  bool needs_share = false;
  Positions longest_context;  ///< With the same placement.
  std::optional<StoredModel::Store> store;
  Answer answer;
};

/// The limits by which the roles were given. A speed is in tokens a second: of an answer, or of the
/// inputs for an embedding model.
struct PickRules {
  bool by_speed = true;           ///< False for a card whose speed is not known.
  bool with_chat_models = false;  ///< Too few of those that are made for code ran.
  std::string since;              ///< The month of the oldest release that counted; empty for any.
  double least_speed = 0;
  double balanced_speed = 0;
  std::int64_t balanced_parameters = 0;
  std::int64_t fastest_parameters = 0;
};

struct Picks {
  /// A model on the disk that is not among `models`.
  struct LeftOut {
    std::string name;
    std::string reason;
  };

  Use use = Use::Chat;
  std::string hardware;
  LoadSummary load;
  PickRules rules;
  bool lists_all = false;
  std::optional<double> assumed_bandwidth;  ///< Of the host's memory, where a speed rests on that.
  std::vector<ModelPick> models;            ///< Those with a role first, and then the larger.
  std::vector<LeftOut> left_out;
  std::string reason;  ///< Why there are no models.
  std::vector<Note> notes;
};

}  // namespace kvgauge
