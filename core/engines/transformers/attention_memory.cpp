#include "engines/transformers/attention_memory.h"

#include <algorithm>
#include <map>

#include "base/overloaded.h"
#include "engines/transformers/releases.h"
#include "message/message.h"

namespace kvgauge::transformers {
namespace {

using Kernel = Settings::Attention;

constexpr Count kWidestGroupedHead = 256;  // sdpa shares KV heads only up to this width.

/// One call of an attention kernel.
struct Call {
  Attention shape;
  Count keys = 0;
  bool masked = false;  ///< Under sdpa; eager attention always takes a mask.
};

/// The positions that a layer hands to attention, masked ones included.
Count keys_seen(const Reach& reach, const Step& step) {
  const Pass& pass = step.pass;
  const std::optional<Positions> window = limit_of(reach);
  const std::optional<Positions>& reserved = step.settings.reserved;
  if (!window || (!reserved && step.settings.rules().whole_windows)) {
    return reserved ? reserved->count : pass.length();
  }
  const Count sliding = std::min(pass.past, window->count - 1) + pass.queries;
  return reserved ? std::max(sliding, std::min(*window, *reserved).count) : sliding;
}

/// sdpa goes without a mask only when plain causal masking is enough.
Call self_attention(const Attention& shape, const Step& step) {
  const Count keys = keys_seen(shape.reach, step);
  const std::optional<Positions> window = limit_of(shape.reach);
  const bool continues = step.pass.past > 0 && (step.pass.queries > 1 || step.settings.reserved);
  return {shape, keys,
          step.batch.padded || continues || step.settings.has_own_sdpa() ||
              (window && keys >= window->count)};
}

Attention expanded_shape(const Latent& latent) {
  return {latent.heads, latent.heads, latent.nope_dim + latent.rope_dim, latent.value_dim,
          latent.reach};
}

Call compressed_call(const Compressed& compressed, const Step& step) {
  Call call = self_attention({compressed.heads, 1, compressed.head_dim, compressed.head_dim,
                              SlidingWindow{compressed.window}},
                             step);
  if (compressed.ratio > 0) call.keys += step.pass.length() / compressed.ratio;
  return call;
}

std::optional<Call> call_of(const Layer& layer, const Step& step) {
  using Found = std::optional<Call>;
  const auto call_for = Overloaded{
      [&](const Attention& own) -> Found { return self_attention(own, step); },
      [&](const Borrowed& borrowed) -> Found { return self_attention(borrowed.attention, step); },
      [&](const Latent& latent) -> Found { return self_attention(expanded_shape(latent), step); },
      [&](const Compressed& compressed) -> Found { return compressed_call(compressed, step); },
      [](const auto&) -> Found { return std::nullopt; },
  };
  for (const Mixer& mixer : layer.mixers) {
    if (Found call = std::visit(call_for, mixer)) {
      call->masked = call->masked || find_mixer<Indexer>(layer) != nullptr;
      return call;
    }
  }
  return std::nullopt;
}

bool repeats_heads(const Call& call, const Step& step) {
  const Attention& shape = call.shape;
  const Settings& settings = step.settings;
  if (shape.kv_heads >= shape.heads || settings.attention == Kernel::Flash) return false;
  if (settings.attention == Kernel::Eager) return true;
  if (settings.has_own_sdpa()) return false;
  if (step.pass.queries == 1 && settings.has(Feature::PacksQueryGroups)) return false;
  return call.masked || shape.key_dim != shape.value_dim || shape.key_dim > kWidestGroupedHead;
}

/// With no fused kernel for the call, sdpa computes the scores whole, in f32.
bool is_unfused(const Call& call, const Step& step) {
  const Attention& shape = call.shape;
  const bool shares_heads = shape.kv_heads < shape.heads && !repeats_heads(call, step);
  if (shares_heads && step.settings.has_own_sdpa()) return true;
  if (!step.on_gpu) return shape.key_dim != shape.value_dim;
  // Grouped KV heads are sure to have a fused kernel only in 16 bits, from Ampere on.
  const bool has_flash = step.settings.dtype != kF32 && !step.before_ampere;
  return step.kernels == Kernels::Worst && shares_heads && !has_flash;
}

Bytes eager_scores(Count scores, const Step& step) {
  const Exceptions& exceptions = step.settings.exceptions;
  const Bytes copies = step.plain(scores) * exceptions.score_copies;
  if (!exceptions.softmax_in_f32) return copies;
  if (step.settings.dtype == kF32) return copies + step.f32(scores);
  // A GPU's softmax reads f16 as it is, and its result is then cast back.
  const bool reads_f16 = step.on_gpu && step.settings.dtype == kF16;
  return copies + step.f32(scores) + (reads_f16 ? step.plain(scores) : step.f32(scores));
}

/// What the kernel allocates beside the queries, keys and values that it is given.
Moment kernel_moment(const Call& call, const Step& step) {
  const Attention& shape = call.shape;
  const Count key_value = shape.key_dim + shape.value_dim;
  const Count scores = product({shape.heads, call.keys});
  const bool repeats = repeats_heads(call, step);
  const Bytes repeated =
      repeats ? step.plain(product({shape.heads, key_value}), call.keys) : Bytes{};
  const Bytes output = step.plain(product({shape.heads, shape.value_dim}));
  const Count queries = product({shape.heads, shape.key_dim});
  switch (step.settings.attention) {
    case Kernel::Eager:
      return {repeated + eager_scores(scores, step), Message("eager attention scores")};
    case Kernel::Flash: {
      // Padding is taken out of a copy of each input, and put back into a copy of the output.
      const Bytes unpadded = step.plain(queries) +
                             step.plain(product({shape.kv_heads, key_value}), call.keys) + output;
      return {output + (step.batch.padded ? unpadded : Bytes{}), Message("attention")};
    }
    case Kernel::Sdpa:
      break;
  }
  const Bytes mask = call.masked ? step.plain(call.keys) : Bytes{};
  if (!is_unfused(call, step)) {
    return {repeated + mask + output,
            call.masked ? Message("attention with a mask") : Message("attention")};
  }
  // The scores, their softmax, and a flag for each that is masked.
  const Bytes whole = step.f32(scores) * 2 + Bytes{step.f32(scores).count / 4};
  const Bytes causal = call.masked ? mask : bytes_of(product({step.pass.queries, call.keys}), kF32);
  const Count held_heads = repeats ? shape.heads : shape.kv_heads;
  const Bytes upcast = step.f32(queries) + step.f32(product({held_heads, key_value}), call.keys);
  return {repeated + whole + causal + step.f32(queries) +
              (step.settings.dtype == kF32 ? Bytes{} : upcast),
          Message("unfused sdpa scores")};
}

Moment with(Moment moment, Bytes more) {
  moment.bytes += more;
  return moment;
}

/// Scores in f32 for every head, position and key. Over several rows, the keys are first copied
/// for each query.
Bytes indexer_scores(const Indexer& indexer, Count keys, const Step& step) {
  const Bytes scores = step.f32(product({indexer.heads, keys}));
  const Bytes copied = step.batch.rows > 1 ? step.f32(product({indexer.key_dim, keys})) : Bytes{};
  return scores + std::max(copied, scores);
}

}  // namespace

std::vector<Moment> attention_moments(const Attention& attention, const Step& step, Bytes apart) {
  const Bytes queries = step.plain(product({attention.heads, attention.key_dim}));
  const Bytes fresh =
      step.plain(product({attention.kv_heads, attention.key_dim + attention.value_dim}));
  // Rotating the queries takes three more tensors of their size.
  return {{queries * 4 + fresh, Message("queries, keys and values"), false},
          with(kernel_moment(self_attention(attention, step), step), queries + apart)};
}

std::vector<Moment> latent_moments(const Latent& latent, const Indexer* indexer, bool expanded,
                                   const Step& step, Bytes apart) {
  Call call = self_attention(expanded_shape(latent), step);
  call.masked = call.masked || indexer != nullptr;
  // The projected queries, their rotated part, and the two joined again.
  const Bytes queries =
      step.plain(product({latent.heads, 2 * call.shape.key_dim + latent.rope_dim}));
  const Count per_head = latent.nope_dim + latent.value_dim + call.shape.key_dim;
  const Bytes heads = expanded ? Bytes{} : step.plain(product({latent.heads, per_head}), call.keys);
  const Bytes held = queries + heads + apart;
  std::vector<Moment> moments = {with(kernel_moment(call, step), held)};
  if (indexer != nullptr) {
    moments.push_back(
        {held + indexer_scores(*indexer, call.keys, step), Message("indexer scores")});
  }
  return moments;
}

Moment compressed_moment(const Compressed& compressed, const Step& step) {
  return with(kernel_moment(compressed_call(compressed, step), step),
              step.plain(product({compressed.heads, compressed.head_dim})));
}

Moment cross_moment(const Cross& cross, const Step& step) {
  const Attention& shape = cross.attention;
  return with(kernel_moment({shape, step.batch.source.count}, step),
              step.plain(product({shape.heads, shape.key_dim})));
}

Bytes returned_weights(const Layer& layer, const Step& step) {
  const std::optional<Call> call = call_of(layer, step);
  if (!call || step.settings.attention != Kernel::Eager) return {};
  return step.plain(product({call->shape.heads, call->keys}));
}

Bytes shared_by_layers(const Step& step) {
  const Settings& settings = step.settings;
  const bool one_mask =
      !step.batch.padded && !settings.reserved && settings.has(Feature::DropsFullMask);
  const Count mask_rows = one_mask ? 1 : step.batch.rows;
  std::map<std::optional<Positions>, Bytes> masks;
  Count rotary = 0;
  for (const Layer& layer : step.model.layers) {
    const std::optional<Call> call = call_of(layer, step);
    if (!call) continue;
    rotary = std::max(rotary, call->shape.key_dim);
    Bytes& mask = masks[limit_of(call->shape.reach)];
    if (settings.attention == Kernel::Eager) mask = step.plain(call->keys);
    if (settings.attention == Kernel::Sdpa && call->masked) {
      mask = Bytes{product({mask_rows, step.pass.queries, call->keys})};
    }
  }
  Bytes bytes = step.plain(rotary) * 2;
  for (const auto& [window, mask] : masks) bytes += mask;
  return bytes;
}

}  // namespace kvgauge::transformers
