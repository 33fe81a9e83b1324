#include "engines/llamacpp/layout.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/overloaded.h"
#include "base/text.h"
#include "engines/last_made.h"
#include "engines/llamacpp/pieces.h"
#include "message/message.h"
#include "model/weight_plan.h"

namespace kvgauge::llamacpp {
namespace {

/// A convolution's newest input is never stored, so its state is one shorter than its kernel.
Count state_values_of(const Recurrent& mixer) {
  return product({std::max<Count>(mixer.conv_kernel - 1, 0), mixer.conv_channels}) +
         product({mixer.heads, mixer.head_dim, mixer.state_size});
}

/// Files converted before llama.cpp learnt latent attention still load, with every head stored.
bool expands_latent(const Layout& layout) {
  return layout.architecture->is(kExpandsLatent) ||
         layout.model->source.options.contains("expanded_latent");
}

Heads heads_of(const Latent& mixer, const Layout& layout, const Release& release) {
  if (expands_latent(layout)) {
    return {mixer.heads, mixer.heads, mixer.nope_dim + mixer.rope_dim, mixer.value_dim};
  }
  Count rope_dim = mixer.rope_dim;
  if (layout.architecture->is(kWidestLatent)) {
    for (const Layer& layer : layout.model->layers) {
      if (const auto* other = find_mixer<Latent>(layer))
        rope_dim = std::max(rope_dim, other->rope_dim);
    }
  }
  return {.queries = mixer.heads,
          .kv = 1,
          .key_dim = mixer.kv_rank + rope_dim,
          .value_dim = has(release, Feature::LatentKeysOnly) ? 0 : mixer.kv_rank,
          .latent = true};
}

bool caches_indexer(const Architecture& architecture, const Release& release) {
  return architecture.is(kIndexer) ||
         (architecture.is(kLateIndexer) && has(release, Feature::GlmIndexer));
}

/// The positions whose entry is not yet whole, each with a value and a score. At a ratio of 4 the
/// entries overlap, which doubles both their number and their width.
Count pending_values_of(const Compressed& mixer) {
  const Count overlap = mixer.ratio == 4 ? 2 : 1;
  return product({2, overlap, mixer.ratio, overlap, mixer.head_dim + mixer.index_dim});
}

void add_block(Layout& layout, const Layer& layer, const Release& release) {
  const Architecture& architecture = *layout.architecture;
  Block block{.layer = &layer};
  const auto attend = [&](Heads heads, const Reach& reach, bool cached) {
    const std::optional<Positions> window = limit_of(reach);
    heads.sliding =
        window && architecture.is(kWindows) && release.floor >= architecture.windows_from;
    if (heads.sliding) {
      layout.window = architecture.window != 0 ? architecture.window : window->count;
    }
    if (architecture.is(kCompresses)) heads.value_dim = 0;
    block.heads = heads;
    block.cached = cached && !layout.model->encoder;
    ++block.passes;
  };
  const auto plain = [&](const Attention& mixer, bool cached) {
    attend({mixer.heads, mixer.kv_heads, mixer.key_dim, mixer.value_dim}, mixer.reach, cached);
  };
  const Overloaded add{
      [&](const Attention& mixer) { plain(mixer, true); },
      [&](const Borrowed& mixer) { plain(mixer.attention, false); },
      [&](const Latent& mixer) { attend(heads_of(mixer, layout, release), mixer.reach, true); },
      [&](const Compressed& mixer) {
        attend({mixer.heads, 1, mixer.head_dim}, SlidingWindow{mixer.window}, true);
        block.entries = {mixer.ratio, mixer.head_dim + mixer.index_dim};
        block.state_values += pending_values_of(mixer);
      },
      [&](const Indexer& mixer) {
        if (!caches_indexer(architecture, release)) return;
        block.index_dim = product({mixer.key_dim, architecture.index_keys});
      },
      [&](const Recurrent& mixer) { block.state_values += state_values_of(mixer); },
      [&](const auto& mixer) {
        // An encoder's keys and values are computed anew in every step.
        if (std::is_same_v<decltype(mixer), const Cross&> && architecture.is(kEncoderDecoder)) {
          return;
        }
        refuse(
            "{name}: kvgauge does not know how llama.cpp stores its {kind} layers; --engine "
            "formula sizes them",
            layout.model->name, kind_of(mixer));
      }};
  for (const Mixer& mixer : layer.mixers) std::visit(add, mixer);
  if (block.heads && !block.cached && block.index_dim > 0) {
    // It reads an earlier block's keys, and keeps only its own indexer's.
    block.heads->kv = 0;
    block.cached = true;
  }
  if (block.heads) {
    layout.widest_value =
        std::max(layout.widest_value, product({block.heads->kv, block.heads->value_dim}));
  }
  layout.blocks.push_back(block);
}

/// Most converters left draft layers out until llama.cpp could run them.
bool converts_draft_layers(const Architecture& architecture, const Release& release) {
  if (architecture.is(kKeepsDraftLayers)) return true;
  return !architecture.is(kDropsDraftLayers) &&
         has(release,
             architecture.is(kDrafts) ? Feature::DraftLayers : Feature::DraftLayersOnDemand);
}

/// A planned GGUF is what that release's converter writes, unless the command drafts with it.
bool keeps_draft_layers(const Layout& layout, const Settings& settings) {
  if (layout.model->source.kind == Provenance::Kind::Gguf) return true;
  return (drafts_for_itself(settings) ||
          converts_draft_layers(*layout.architecture, settings.release)) &&
         std::ranges::any_of(layout.weights->tensors,
                             [](const Tensor& tensor) { return tensor.role == Role::Draft; });
}

bool loads_draft_layers(const Architecture& architecture, const Settings& settings) {
  if (has(settings.release, Feature::DraftLayersOnDemand)) {
    return drafts_for_itself(settings);
  }
  return architecture.is(kDrafts);
}

/// Older builds count Gemma's per-layer embeddings and their projection among the output layer.
void keep_tables_with_output(Layout& layout) {
  for (Piece& piece : layout.pieces) {
    if (piece.name.starts_with("per_layer_")) piece.block = layout.blocks.size();
  }
}

/// `--lazy-mode auto` loads no per-layer table of over 4 GiB.
void leave_large_tables(Layout& layout) {
  for (Piece& piece : layout.pieces) {
    if (!piece.name.starts_with("per_layer_token_embd.") || piece.bytes <= 4 * kGiB) continue;
    layout.left_on_disk += std::exchange(piece.bytes, {});
  }
}

Layout laid_out(const Model& model, const Settings& settings) {
  const Release& release = settings.release;
  Layout layout{.model = &model, .architecture = &architecture_of(model, release)};
  layout.trained_length =
      settings.trained_length.value_or(model.trained_length.value_or(Positions{}).count);
  layout.flash_attention = settings.flash_attention && !layout.architecture->is(kNoFlashAttention);
  layout.weights = std::make_shared<const Weights>(gguf_weights(model));

  for (const Layer& layer : model.layers) add_block(layout, layer, release);
  const bool has_drafts = keeps_draft_layers(layout, settings);
  if (has_drafts) {
    const bool cached =
        layout.architecture->is(kCachesDraftLayers) && !has(release, Feature::DraftLayersOnDemand);
    for (std::size_t i = 0; i < model.draft_layers.size(); ++i) {
      // Such a cache is sized as if the pattern of windows began again.
      cached ? add_block(layout, model.layers[i % model.layers.size()], release)
             : layout.blocks.push_back({});
    }
  }
  add_pieces(layout, has_drafts && loads_draft_layers(*layout.architecture, settings),
             settings.adapters);
  if (!has(release, Feature::InputTables)) keep_tables_with_output(layout);
  if (release.floor >= kVersion10) leave_large_tables(layout);
  return layout;
}

}  // namespace

Layout layout_of(const std::shared_ptr<const Model>& model, const Settings& settings) {
  auto key = std::tuple(settings.release.floor, settings.release.ceiling, settings.trained_length,
                        settings.flash_attention, drafts_for_itself(settings), settings.adapters,
                        has(settings.release, Feature::InputTables), settings.release.kept);
  thread_local LastMade<decltype(key), Layout> last;
  return *last.of(model, std::move(key), [&] { return laid_out(*model, settings); });
}

bool drafts_for_itself(const Settings& settings) {
  return settings.speculation && !settings.speculation->model && !settings.speculation->head;
}

Layout draft_layers_of(const Layout& served, const Settings& settings) {
  const Model& model = *served.model;
  if (served.blocks.size() == model.layers.size()) {
    refuse(
        "{name}: --spec-type draft-mtp needs multi-token prediction layers, and its GGUF has none; "
        "remove the flag, or name a draft model with -md",
        model.name);
  }
  if (!served.architecture->is(kDrafts) &&
      !may_have(settings.release, Feature::DraftLayersOnDemand)) {
    refuse(
        "{name}: llama.cpp {release} cannot draft with the layers of \"{gguf_architecture}\"; "
        "remove --spec-type draft-mtp",
        model.name, settings.release.name, model.gguf_architecture);
  }
  Layout layout{.model = &model,
                .architecture = served.architecture,
                .blocks = std::vector<Block>(model.layers.size()),
                .widest_value = served.widest_value,
                .trained_length = served.trained_length,
                .flash_attention = served.flash_attention,
                .weights = served.weights};
  for (const Layer& layer : model.draft_layers) add_block(layout, layer, settings.release);
  return layout;
}

bool has_experts(const Layout& layout) {
  return std::ranges::any_of(layout.pieces, &Piece::expert);
}

}  // namespace kvgauge::llamacpp
