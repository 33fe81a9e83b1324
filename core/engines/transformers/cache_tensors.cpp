#include "engines/transformers/cache_tensors.h"

#include <algorithm>

#include "base/text.h"
#include "engines/transformers/exceptions.h"
#include "message/message.h"
#include "model/figure.h"
#include "model/shape.h"

namespace kvgauge::transformers {
namespace {

using Holds = CacheEntry::Holds;
using Entries = std::vector<CacheEntry>;

std::string option_of(const Model& model, const std::string& name) {
  const auto found = model.source.options.find(name);
  return found == model.source.options.end() ? "" : found->second;
}

bool brings_own_code(const Model& model) { return !option_of(model, "remote_code").empty(); }

bool has_indexer(const Model& model) {
  return std::ranges::any_of(
      model.layers, [](const Layer& layer) { return find_mixer<Indexer>(layer) != nullptr; });
}

/// "2 x 1 x 8 x 512 x 128 x 2 bytes": tensors that are alike make one term.
std::string working_of(const std::vector<CacheTensor>& tensors) {
  std::vector<std::string> terms;
  for (auto tensor = tensors.begin(); tensor != tensors.end();) {
    const auto next = std::find_if(tensor, tensors.end(),
                                   [&](const CacheTensor& other) { return other != *tensor; });
    std::vector<std::string> factors;
    if (next - tensor > 1) factors.push_back(grouped(next - tensor));
    for (const Count extent : tensor->shape) factors.push_back(grouped(extent));
    factors.push_back(counted(tensor->format.block_bytes, "byte"));
    if (bytes_of(*tensor).count > 0) terms.push_back(join(factors, " x "));
    tensor = next;
  }
  return terms.empty() ? "0" : join(terms, " + ");
}

CacheEntry entry_of(Holds holds, std::string kind, std::vector<CacheTensor> tensors) {
  CacheEntry entry{.holds = holds, .kind = std::move(kind), .tensors = std::move(tensors)};
  for (const CacheTensor& tensor : entry.tensors) entry.bytes += bytes_of(tensor);
  entry.working = working_of(entry.tensors);
  return entry;
}

/// Sizes each kind of mixer for one request.
class Sizer {
 public:
  Sizer(const Model& model, const CacheRequest& request)
      : request_(request),
        rules_(kReleases.rules_of(request.release, request.rules_left_out)),
        exceptions_(exceptions_for(model)),
        expands_latent_(rules_.expands_latent || brings_own_code(model) ||
                        (rules_.expands_sparse && has_indexer(model))),
        window_excess_{exceptions_.wider_window.include(request_.release) &&
                               option_of(model, "window_field").ends_with("_size")
                           ? 1
                           : 0} {}

  const Exceptions& exceptions() const { return exceptions_; }

  Entries operator()(const Attention& layer) const {
    const bool expands =
        exceptions_.expands_kv_heads.include(request_.release) && layer.kv_heads > 1;
    return {keys_and_values(kind_of(layer), expands ? layer.heads : layer.kv_heads, layer.key_dim,
                            layer.value_dim, layer.reach)};
  }

  Entries operator()(const Latent& layer) const {
    if (expands_latent_) {
      return {keys_and_values(say("{kind}, expanded", kind_of(layer)), layer.heads,
                              layer.nope_dim + layer.rope_dim, layer.value_dim, layer.reach)};
    }
    return {keys_and_values(kind_of(layer), 1, layer.kv_rank, layer.rope_dim, layer.reach)};
  }

  Entries operator()(const Indexer& layer) const {
    if (!rules_.pads_groups) {
      const Count width = exceptions_.index_keeps_gates.include(request_.release)
                              ? layer.pending_dim + 1
                              : layer.key_dim;
      return {pooled(Holds::Index, kind_of(layer), 1, {width})};
    }
    Entries entries{pooled(Holds::Index, kind_of(layer), layer.ratio, {layer.key_dim})};
    if (layer.pending_dim > 0) {
      entries.push_back(
          entry_of(Holds::State, say("indexer buffer"), {rows(layer.ratio, layer.pending_dim)}));
    }
    return entries;
  }

  Entries operator()(const Compressed& layer) const {
    std::vector<Count> widths{layer.head_dim};
    if (layer.index_dim > 0) widths.push_back(layer.index_dim);
    CacheEntry window =
        keys_and_values(say("window of a compressed layer"), 1, layer.head_dim,
                        rules_.pads_groups ? layer.head_dim : 0, SlidingWindow{layer.window});
    return {std::move(window), pooled(Holds::Compressed, kind_of(layer), layer.ratio, widths),
            compressor_buffers(layer, widths)};
  }

  Entries operator()(const Borrowed& /*layer*/) const { return {}; }

  Entries operator()(const Cross& layer) const {
    if (request_.encoder_positions.count == 0) return {};
    const Attention& shape = layer.attention;
    const Count length = request_.encoder_positions.count;
    CacheEntry entry = entry_of(Holds::Encoder, kind_of(layer),
                                {heads(shape.kv_heads, length, shape.key_dim),
                                 heads(shape.kv_heads, length, shape.value_dim)});
    entry.useful = entry.bytes;
    return {entry};
  }

  Entries operator()(const Recurrent& layer) const {
    if (exceptions_.state_outside_cache) return {};
    std::vector<CacheTensor> tensors;
    if (layer.conv_channels > 0) {
      const bool shorter =
          exceptions_.short_convolution || (exceptions_.short_side_convolution && layer.heads == 0);
      const Count inputs = layer.conv_kernel - (shorter ? 1 : 0);
      tensors.push_back({{request_.batch, layer.conv_channels, inputs},
                         exceptions_.convolution_in_f32 ? kF32 : request_.dtype});
    }
    if (layer.heads > 0) {
      const bool wide = rules_.state_in_f32 && !exceptions_.state_in_model_format;
      tensors.push_back({{request_.batch, layer.heads, layer.head_dim, layer.state_size},
                         wide ? kF32 : request_.dtype});
    }
    if (exceptions_.state_with_stabiliser) {
      tensors.push_back({{request_.batch, layer.heads}, tensors.back().format});
    }
    return {entry_of(Holds::State, kind_of(layer), std::move(tensors))};
  }

 private:
  CacheTensor heads(Count count, Count length, Count width) const {
    return {{request_.batch, count, length, width}, request_.dtype};
  }

  CacheTensor rows(Count length, Count width) const {
    return {{request_.batch, length, width}, request_.dtype};
  }

  Positions capacity() const { return request_.reserved.value_or(request_.positions); }

  /// A dynamic window keeps one position fewer than its size: the next query brings the last.
  std::optional<Positions> kept_limit(const Reach& reach) const {
    const std::optional<Positions> limit = limit_of(reach);
    if (!limit || exceptions_.keeps_whole_windows) return std::nullopt;
    if (request_.reserved) return *limit + window_excess_;
    if (rules_.whole_windows) return std::nullopt;
    return *limit + window_excess_ - Positions{1};
  }

  CacheEntry keys_and_values(std::string kind, Count count, Count key_dim, Count value_dim,
                             const Reach& reach) const {
    const std::optional<Positions> limit = kept_limit(reach);
    const Positions held = std::min(capacity(), limit.value_or(capacity()));
    std::vector<CacheTensor> tensors{heads(count, held.count, key_dim),
                                     heads(count, held.count, value_dim)};
    CacheEntry entry =
        entry_of(limit ? Holds::Window : Holds::Sequence, std::move(kind), std::move(tensors));
    const Positions seen = std::min({held, request_.positions, limit_of(reach).value_or(held)});
    entry.per_position = kvgauge::bytes_of(product({count, key_dim + value_dim}), request_.dtype);
    entry.useful = entry.per_position * seen.count * request_.batch;
    return entry;
  }

  /// One row of each width for every `ratio` positions.
  CacheEntry pooled(Holds holds, std::string kind, Count ratio,
                    const std::vector<Count>& widths) const {
    const Count groups =
        rules_.pads_groups ? ceil_div(capacity().count, ratio) : capacity().count / ratio;
    const NumberFormat& format = exceptions_.index_in_f32 ? kF32 : request_.dtype;
    std::vector<CacheTensor> tensors;
    Bytes row;
    for (const Count width : widths) {
      tensors.push_back({{request_.batch, groups, width}, format});
      row += kvgauge::bytes_of(width, format);
    }
    CacheEntry entry = entry_of(holds, std::move(kind), std::move(tensors));
    entry.per_position = Bytes{ceil_div(row.count, ratio)};
    entry.useful = row * (std::min(capacity(), request_.positions).count / ratio) * request_.batch;
    return entry;
  }

  /// The unfinished group's values and gates. With an indexer, each entry also pools the group
  /// before its own, so rows are twice as wide and that group is kept too.
  CacheEntry compressor_buffers(const Compressed& layer, const std::vector<Count>& widths) const {
    const Count spans = layer.index_dim > 0 ? 2 : 1;
    std::vector<CacheTensor> tensors;
    for (const Count width : widths) {
      if (rules_.pads_groups) {
        tensors.push_back(rows(spans * layer.ratio, 2 * spans * width));
        continue;
      }
      tensors.insert(tensors.end(), 2, rows(request_.positions.count % layer.ratio, spans * width));
      if (spans == 2 && request_.positions.count >= layer.ratio) {
        tensors.insert(tensors.end(), 2, rows(layer.ratio, width));
      }
    }
    return entry_of(Holds::State, say("compressor 1:{ratio}", layer.ratio), std::move(tensors));
  }

  const CacheRequest& request_;
  Rules rules_;
  Exceptions exceptions_;
  bool expands_latent_;
  Positions window_excess_;
};

void note_release(CacheContents& contents, const Version& release) {
  const std::string asked = to_string(release);
  if (const auto newer = kReleases.past_newest(release)) contents.notes.push_back(*newer);
  const Rules rules = kReleases.rules_of(release);
  const bool own_cache = rules.own_state_caches && state_bytes_of(contents).count > 0;
  const Evidence evidence = own_cache ? Evidence::Estimated : rules.evidence;
  if (evidence == Evidence::Calculated) return;
  contents.evidence = weakest(contents.evidence, evidence);
  contents.notes.push_back(
      warning("release-not-measured",
              say("The cache of transformers {asked} was not measured; its rules are {evidence}.",
                  asked, label_of(evidence))));
}

Bytes bytes_where(const CacheContents& contents, bool state) {
  Bytes sum;
  for (const CacheEntry& entry : contents.entries) {
    if ((entry.holds == Holds::State) == state) sum += entry.bytes;
  }
  return sum;
}

}  // namespace

Bytes bytes_of(const CacheTensor& tensor) {
  return kvgauge::bytes_of(values_in(tensor.shape), tensor.format);
}

CacheContents cache_contents(const Model& model, const CacheRequest& request) {
  const Sizer sizer(model, request);
  if (request.reserved && sizer.exceptions().no_static_cache.include(request.release)) {
    refuse("transformers {release} has no static cache for {family}; use --cache dynamic",
           to_string(request.release), model.family);
  }
  CacheContents contents{.evidence = model.evidence};
  if (model.encoder) return contents;

  if (brings_own_code(model)) {
    contents.evidence = Evidence::Estimated;
    contents.notes.push_back(warning(
        "remote-code",
        say("transformers has no class for {model_type}, so the checkpoint's own code decides the "
            "cache. It is assumed to use the library's, with any latent expanded to whole heads.",
            model.model_type.empty() ? model.family : model.model_type)));
  }
  const Exceptions& exceptions = sizer.exceptions();
  if (!exceptions.remark.empty() && exceptions.remark_in.include(request.release)) {
    contents.notes.push_back(remark("family-exception", say(exceptions.remark)));
  }

  for (Count index = 0; index < std::ssize(model.layers); ++index) {
    for (const Mixer& mixer : model.layers[index].mixers) {
      for (CacheEntry& entry : std::visit(sizer, mixer)) {
        entry.layer = index;
        contents.entries.push_back(std::move(entry));
      }
    }
  }
  note_release(contents, request.release);
  return contents;
}

Bytes kv_bytes_of(const CacheContents& contents) { return bytes_where(contents, false); }

Bytes state_bytes_of(const CacheContents& contents) { return bytes_where(contents, true); }

std::vector<CacheGroup> groups_of(const std::vector<CacheEntry>& entries) {
  std::vector<CacheGroup> groups;
  for (const CacheEntry& entry : entries) {
    auto group = std::ranges::find_if(groups, [&](const CacheGroup& other) {
      return other.kind == entry.kind && other.working == entry.working;
    });
    if (group == groups.end())
      group = groups.insert(group, {.kind = entry.kind, .working = entry.working});
    group->layers += 1;
    group->bytes += entry.bytes;
  }
  for (CacheGroup& group : groups) {
    group.working = fmt::format("{} x ({})", counted(group.layers, "layer"), group.working);
  }
  return groups;
}

}  // namespace kvgauge::transformers
