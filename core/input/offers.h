#pragma once

#include <vector>

#include "input/files/file.h"
#include "input/files/text_stream.h"
#include "model/offer.h"

namespace kvgauge {

/// Whether lines near the top of the text name a column of cards and one of prices. Passes nothing.
bool starts_like_offers(TextStream& text);

/// The offers in a table with the columns card and price, and perhaps name, count and VRAM. There
/// is at least one. Throws InputError as "place:line: cause".
std::vector<Offer> read_offers(File file);

}  // namespace kvgauge
