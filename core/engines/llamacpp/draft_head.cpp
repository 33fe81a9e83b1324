#include "engines/llamacpp/draft_head.h"

#include <algorithm>
#include <map>
#include <utility>

#include "engines/llamacpp/pieces.h"
#include "message/message.h"
#include "model/tensor_name.h"

namespace kvgauge::llamacpp {
namespace {

/// The values that each of a block's matrices puts out for a token, by the matrix's name.
using Projections = std::map<std::string, Count>;

std::map<std::size_t, Projections> projections_by_block(const Weights& head) {
  constexpr std::string_view kMatrix = ".weight";
  constexpr Count kMostBlocks = 1000;
  std::map<std::size_t, Projections> blocks;
  for (const Tensor& tensor : head.tensors) {
    const std::optional<BlockTensorName> name = block_tensor_name(tensor.name);
    if (!name || !name->stack.empty() || name->block >= kMostBlocks) continue;
    if (tensor.shape.size() < 2 || !name->rest.ends_with(kMatrix)) continue;
    const std::string matrix(name->rest.substr(0, name->rest.size() - kMatrix.size()));
    blocks[static_cast<std::size_t>(name->block)][matrix] = tensor.shape[1];
  }
  return blocks;
}

/// Whatever its tensors do not show is taken from `like`, a block of the served model.
Block head_block(Projections rows, const Block& like) {
  Block block{.layer = like.layer, .heads = like.heads, .passes = 1};
  if (!block.heads) return block;
  Heads& heads = *block.heads;
  heads.sliding = false;
  if (const Count keys = rows["attn_k"]; keys > 0) {
    const Count values = rows["attn_v"] > 0 ? rows["attn_v"] : keys;
    const bool alike = heads.key_dim > 0 && keys % heads.key_dim == 0;
    heads.kv = alike ? keys / heads.key_dim : 1;
    heads.key_dim = keys / heads.kv;
    heads.value_dim = values / heads.kv;
    heads.latent = false;
  }
  block.cached = std::ranges::any_of(rows, [](const auto& matrix) {
    return matrix.second > 0 && (matrix.first.starts_with("attn_k") || matrix.first == "attn_qkv");
  });
  return block;
}

}  // namespace

Layout head_layout(const Layout& served, const std::shared_ptr<const Weights>& head) {
  Block like{.layer = &served.model->layers.back()};
  for (const Block& block : served.blocks) {
    if (block.heads) like = block;
  }
  Layout layout{.model = served.model,
                .architecture = served.architecture,
                .trained_length = served.trained_length,
                .flash_attention = served.flash_attention,
                .weights = head};
  for (const auto& [index, rows] : projections_by_block(*head)) {
    layout.blocks.resize(index);
    const Block& block = layout.blocks.emplace_back(head_block(rows, like));
    if (!block.cached) continue;
    layout.widest_value = std::max(layout.widest_value, block.heads->kv * block.heads->value_dim);
  }
  add_pieces(layout, true, {});
  return layout;
}

Omission head_is_estimated() {
  Note note = remark("draft-head", say("The cache of the draft layers is estimated from the shapes "
                                       "of their tensors, as if none had a window."));
  return {"-md", Flag::Effect::Unmodelled, std::move(note)};
}

}  // namespace kvgauge::llamacpp
