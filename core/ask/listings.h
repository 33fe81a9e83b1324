#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "input/catalog.h"
#include "kvgauge/kvgauge.h"
#include "model/card.h"

namespace kvgauge {

struct ListedModel {
  BuiltIn entry;
  Worksheet sheet;
};

/// What `models` shows.
struct ModelList {
  std::vector<ListedModel> models;
};

/// What `cards` shows.
struct CardList {
  std::vector<Card> cards;
};

ModelList built_in_models();

Json document_body(const ModelList& list);
Json document_body(const CardList& list);

std::string render(const ModelList& list, const Style& style);
std::string render(const CardList& list, const Style& style);

}  // namespace kvgauge
