#include "engines/llamacpp/pieces.h"

#include <algorithm>

#include "base/text.h"
#include "model/tensor_name.h"

namespace kvgauge::llamacpp {
namespace {

constexpr std::string_view kTokenTable = "token_embd.weight";

/// The block with which a tensor outside the blocks is placed. A table has none.
std::optional<std::size_t> block_beside(std::string_view name, std::size_t output) {
  for (const std::string_view table :
       {"token_embd.", "position_embd.", "token_types.", "per_layer_token_embd."}) {
    if (name.starts_with(table)) return std::nullopt;
  }
  for (const std::string_view first : {"token_embd_norm.", "per_layer_", "rope_"}) {
    if (name.starts_with(first)) return 0;
  }
  return output;
}

Piece::Part part_of(std::string_view rest) {
  if (rest.starts_with("ffn_up")) return Piece::Part::Up;
  if (rest.starts_with("ffn_gate")) return Piece::Part::Gate;
  return rest.starts_with("ffn_down") ? Piece::Part::Down : Piece::Part::Other;
}

double active_share(const Block& block) {
  if (block.layer == nullptr || block.layer->feed_forward.experts == 0) return 1;
  const FeedForward& network = block.layer->feed_forward;
  return static_cast<double>(network.active_experts) / static_cast<double>(network.experts);
}

Piece piece_of(const Tensor& tensor, const Layout& layout) {
  const std::optional<BlockTensorName> name = block_tensor_name(tensor.name);
  const std::string_view rest = name ? name->rest : std::string_view(tensor.name);
  const std::size_t output = layout.blocks.size();
  Piece piece{.name = tensor.name,
              .bytes = tensor.bytes,
              .block = name ? std::min(static_cast<std::size_t>(name->block), output)
                            : block_beside(rest, output),
              .part = part_of(rest),
              .matrix = tensor.shape.size() > 1};
  piece.expert = piece.part != Piece::Part::Other && contains(rest, "exps");
  piece.table = !piece.block;
  piece.packed_table =
      piece.table && (tensor.format.ends_with("_k") || tensor.format.starts_with("iq"));
  if (!piece.block || tensor.role == Role::Draft || tensor.role == Role::Encoder) {
    piece.read_share = 0;
  } else if (piece.expert && *piece.block < layout.blocks.size()) {
    piece.read_share = active_share(layout.blocks[*piece.block]);
  }
  return piece;
}

void add_tied_output(Layout& layout) {
  const auto table = std::ranges::find(layout.pieces, kTokenTable, &Piece::name);
  if (table == layout.pieces.end()) return;
  Piece output = *table;
  output.block = layout.blocks.size();
  output.read_share = 1;
  output.table = output.packed_table = false;
  output.original = static_cast<std::size_t>(table - layout.pieces.begin());
  layout.pieces.push_back(output);
}

}  // namespace

void add_pieces(Layout& layout, bool with_draft_layers,
                const std::vector<std::shared_ptr<const Weights>>& adapters) {
  layout.pieces.reserve(layout.weights->tensors.size() + 1);
  for (const Tensor& tensor : layout.weights->tensors) {
    if (tensor.role == Role::Tower || (tensor.role == Role::Draft && !with_draft_layers)) continue;
    layout.parameters += tensor.parameters;
    layout.pieces.push_back(piece_of(tensor, layout));
  }
  if (layout.weights->tied && !layout.model->encoder) add_tied_output(layout);
  // An adapter's tensors are named after those that they adapt, and lie beside them.
  for (const auto& adapter : adapters) {
    for (const Tensor& tensor : adapter->tensors) layout.pieces.push_back(piece_of(tensor, layout));
  }
}

}  // namespace kvgauge::llamacpp
