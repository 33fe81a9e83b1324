#include "model/gguf_mix.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/text.h"
#include "model/packing.h"
#include "model/word_list.h"

namespace kvgauge {
namespace {

constexpr GgufMix kMixes[] = {
    {0, "F32", "f32"},          {1, "F16", "f16"},          {32, "BF16", "bf16"},
    {7, "Q8_0", "q8_0"},        {18, "Q6_K", "q6_k"},       {17, "Q5_K_M", "q5_k"},
    {16, "Q5_K_S", "q5_k"},     {9, "Q5_1", "q5_1"},        {8, "Q5_0", "q5_0"},
    {15, "Q4_K_M", "q4_k"},     {14, "Q4_K_S", "q4_k"},     {3, "Q4_1", "q4_1"},
    {2, "Q4_0", "q4_0"},        {25, "IQ4_NL", "iq4_nl"},   {30, "IQ4_XS", "iq4_xs"},
    {38, "MXFP4_MOE", "mxfp4"}, {13, "Q3_K_L", "q3_k"},     {12, "Q3_K_M", "q3_k"},
    {11, "Q3_K_S", "q3_k"},     {27, "IQ3_M", "iq3_s"},     {26, "IQ3_S", "iq3_s"},
    {22, "IQ3_XS", "iq3_s"},    {23, "IQ3_XXS", "iq3_xxs"}, {10, "Q2_K", "q2_k"},
    {21, "Q2_K_S", "q2_k"},     {29, "IQ2_M", "iq2_s"},     {28, "IQ2_S", "iq2_xs"},
    {20, "IQ2_XS", "iq2_xs"},   {19, "IQ2_XXS", "iq2_xxs"}, {31, "IQ1_M", "iq1_m"},
    {24, "IQ1_S", "iq1_s"},     {37, "TQ2_0", "tq2_0"},     {36, "TQ1_0", "tq1_0"},
    {40, "Q1_0", "q1_0"},
};

/// The kinds of matrix that a mix tells apart.
enum class Kind { Output, Embedding, Value, Key, Query, AttentionOutput, Down, GateOrUp, Other };

/// What the rules may ask about one matrix.
struct Site {
  Count index = 0;  ///< Among the `count` matrices of its kind, or layers.
  Count count = 0;
  Count row_length = 0;
  bool stacked = false;
  Count queries_per_key = 1;
  Count experts = 0;
  bool falcon = false;
  bool seventy_billion = false;  ///< What llama.cpp's loader calls a 70B model.
};

bool always(const Site& /*site*/) { return true; }
bool stacked(const Site& site) { return site.stacked; }
bool falcon(const Site& site) { return site.falcon; }
bool not_falcon(const Site& site) { return !site.falcon; }
bool falcon_or_ragged(const Site& site) { return site.falcon || site.row_length % 256 != 0; }
bool grouped_queries(const Site& site) { return site.queries_per_key >= 4; }
bool grouped_or_sparse(const Site& site) { return grouped_queries(site) || site.experts >= 4; }
bool eight_experts(const Site& site) { return site.experts == 8; }
bool first_two(const Site& site) { return site.index < 2; }
bool first_four(const Site& site) { return site.index < 4; }
bool first_16th(const Site& site) { return site.index < site.count / 16; }
bool first_8th(const Site& site) { return site.index < site.count / 8; }
bool middle(const Site& site) { return !first_8th(site) && site.index < 7 * site.count / 8; }
/// The first and the last eighth of the layers, and every third between them.
bool favoured(const Site& site) { return !middle(site) || (site.index - site.count / 8) % 3 == 2; }

using Test = bool (*)(const Site&);

struct Rule {
  Kind kind;
  std::string_view mixes;  ///< Empty for all.
  std::string_view type;   ///< Empty for the mix's own.
  Test when = always;
  Test and_when = always;
};

constexpr std::string_view kSmallest = "IQ1_S IQ1_M IQ2_XXS IQ2_XS IQ2_S IQ2_M";

/// The first rule that applies decides.
constexpr Rule kRules[] = {
    {Kind::Output, "MXFP4_MOE Q8_0", "q8_0"},
    {Kind::Output, "Q4_0 Q4_1 Q5_0 Q5_1 IQ4_NL Q1_0", "q8_0", falcon},
    {Kind::Output, "Q4_0 Q4_1 Q5_0 Q5_1 IQ4_NL Q1_0", "q6_k"},
    {Kind::Output, "", "q8_0", falcon_or_ragged},
    {Kind::Output, kSmallest, "q5_k"},
    {Kind::Output, "IQ3_XXS", "q5_k"},
    {Kind::Output, "", "q6_k"},

    {Kind::Embedding, "IQ1_S IQ1_M IQ2_XXS IQ2_XS", "q2_k"},
    {Kind::Embedding, "IQ2_S IQ2_M IQ3_XXS", "iq3_s"},
    {Kind::Embedding, "TQ1_0 TQ2_0", "q4_k"},

    {Kind::Value, kSmallest, "q4_k", grouped_or_sparse},
    {Kind::Value, "IQ2_S IQ2_M", "iq3_s"},
    {Kind::Value, kSmallest, "q2_k"},
    {Kind::Value, "", "q8_0", eight_experts},
    {Kind::Value, "Q2_K Q2_K_S IQ3_XXS IQ3_XS IQ3_S", "q4_k", grouped_queries},
    {Kind::Value, "Q2_K", "q3_k"},
    {Kind::Value, "Q3_K_M", "q5_k", first_two},
    {Kind::Value, "IQ3_M Q3_K_M", "q4_k"},
    {Kind::Value, "Q3_K_L", "q5_k"},
    {Kind::Value, "IQ4_NL IQ4_XS", "q5_k", grouped_queries},
    {Kind::Value, "Q4_K_M Q5_K_M", "q6_k", favoured},
    {Kind::Value, "Q4_K_S", "q5_k", first_four},

    {Kind::Key, kSmallest, "q4_k", eight_experts},
    {Kind::Key, "", "q8_0", eight_experts},
    {Kind::Key, "IQ3_XS", "iq3_xxs"},
    {Kind::Key, "IQ3_XXS", "iq2_s"},
    {Kind::Query, "IQ3_XS", "iq3_xxs"},
    {Kind::Query, "IQ3_XXS", "iq2_s"},

    {Kind::AttentionOutput, kSmallest, "q5_k", eight_experts},
    {Kind::AttentionOutput, "IQ1_S IQ1_M", "iq2_xxs"},
    {Kind::AttentionOutput, "IQ2_S IQ2_M", "iq3_s"},
    {Kind::AttentionOutput, "Q3_K_L", "q4_k", falcon},
    {Kind::AttentionOutput, "", "", falcon},
    {Kind::AttentionOutput,
     "Q2_K IQ3_XXS IQ3_XS IQ3_S IQ3_M Q3_K_S Q3_K_M IQ4_NL IQ4_XS Q4_K_S Q4_K_M", "q5_k",
     eight_experts},
    {Kind::AttentionOutput, "", "", eight_experts},
    {Kind::AttentionOutput, "Q2_K", "q3_k"},
    {Kind::AttentionOutput, "IQ3_XXS", "iq3_s"},
    {Kind::AttentionOutput, "IQ3_M Q3_K_M", "q4_k"},
    {Kind::AttentionOutput, "Q3_K_L", "q5_k"},

    {Kind::Down, "IQ2_S IQ2_M", "iq3_s", first_8th},
    {Kind::Down, kSmallest, "q2_k", first_8th},
    {Kind::Down, "Q2_K", "q3_k"},
    {Kind::Down, "Q2_K_S IQ3_M", "q4_k", first_8th},
    {Kind::Down, "IQ3_M", "q4_k", eight_experts, favoured},
    {Kind::Down, "Q3_K_M", "q5_k", first_16th},
    {Kind::Down, "Q3_K_M", "q4_k", not_falcon},
    {Kind::Down, "Q3_K_M", "q4_k", favoured},
    {Kind::Down, "Q3_K_L", "q4_k", falcon},
    {Kind::Down, "Q3_K_L", "q5_k"},
    {Kind::Down, "Q4_K_M", "q6_k", first_16th},
    {Kind::Down, "Q4_K_M", "q5_k", falcon, favoured},
    {Kind::Down, "Q4_K_M Q5_K_M", "q6_k", favoured},
    {Kind::Down, "IQ4_NL IQ4_XS", "q5_k", first_8th},
    {Kind::Down, "Q4_K_S", "q5_k", not_falcon, first_8th},

    {Kind::GateOrUp, "IQ3_XS", "iq3_xxs", middle},
};

/// For rows that are no multiple of a type's block. The types not listed take iq4_nl.
constexpr std::pair<std::string_view, std::string_view> kFallbacks[] = {
    {"tq1_0", "q4_0"}, {"tq2_0", "q4_0"}, {"q2_k", "q4_0"}, {"q3_k", "q4_0"},
    {"q4_k", "q5_0"},  {"q5_k", "q5_1"},  {"q6_k", "q8_0"},
};

constexpr std::pair<std::string_view, Kind> kKinds[] = {
    {"attn_v.", Kind::Value},    {"attn_qkv.", Kind::Value},
    {"attn_kv_b.", Kind::Value}, {"attn_k.", Kind::Key},
    {"attn_q.", Kind::Query},    {"attn_output.", Kind::AttentionOutput},
    {"ffn_down", Kind::Down},    {"ffn_gate", Kind::GateOrUp},
    {"ffn_up", Kind::GateOrUp},  {"token_embd.", Kind::Embedding},
};

bool has_any(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(name, part); });
}

bool is_quantised_by_mixes(const Tensor& tensor) {
  return !is_kept_in_f32(tensor) && tensor.format != "mxfp4" &&
         !has_any(tensor.name, {"altup", "laurel", "per_layer_model_proj", "attn_rel_b"});
}

Kind kind_of(const Tensor& tensor, bool tied) {
  if (tensor.role == Role::Output || (tied && contains(tensor.name, "token_embd."))) {
    return Kind::Output;
  }
  for (const auto& [part, kind] : kKinds) {
    if (contains(tensor.name, part)) return kind;
  }
  return Kind::Other;
}

/// llama.cpp takes the ratio of query to KV heads from the first layer. Some hybrids' files list
/// KV heads by layer, with none for a recurrent one; the others state one number for all.
Count queries_per_key(const Model& model) {
  for (const Layer& layer : model.layers) {
    const auto* attention = find_mixer<Attention>(layer);
    if (attention != nullptr) return attention->heads / std::max<Count>(1, attention->kv_heads);
    if (model.mix_traits.kv_heads_by_layer) break;
  }
  return 1;
}

Site site_in(const Model& model) {
  Site site{.queries_per_key = queries_per_key(model), .falcon = model.mix_traits.falcon_rules};
  for (const Layer& layer : model.layers) {
    site.experts = std::max(site.experts, layer.feed_forward.experts);
  }
  site.seventy_billion =
      model.layers.size() == 80 && site.queries_per_key > 1 && model.mix_traits.has_70b_size;
  return site;
}

std::string_view type_at(const Site& site, Kind kind, const GgufMix& mix) {
  if (mix.name == "MXFP4_MOE" && kind != Kind::Output) return stacked(site) ? mix.type : "q8_0";
  const auto* rule = std::ranges::find_if(kRules, [&](const Rule& each) {
    return each.kind == kind && (each.mixes.empty() || has_word(each.mixes, mix.name)) &&
           each.when(site) && each.and_when(site);
  });
  const std::string_view type =
      rule == std::end(kRules) || rule->type.empty() ? mix.type : rule->type;
  const bool raised = kind == Kind::Value && site.seventy_billion && !has_word(kSmallest, mix.name);
  return raised && has_word("q3_k q4_k", type) ? "q5_k" : type;
}

NumberFormat fitting(std::string_view type, Count row_length) {
  std::string_view fallback = "iq4_nl";
  for (const auto& [from, to] : kFallbacks) {
    if (from == type) fallback = to;
  }
  for (const std::string_view name : {type, fallback}) {
    const NumberFormat format = find_format(name).value_or(kF16);
    if (row_length % format.block_values == 0) return format;
  }
  return kF16;
}

}  // namespace

std::optional<GgufMix> find_mix(std::string_view name) {
  std::string wanted = upper(name);
  if (has_word("Q3_K Q4_K Q5_K", wanted)) wanted += "_M";
  const auto* mix = std::ranges::find(kMixes, wanted, &GgufMix::name);
  return mix == std::end(kMixes) ? std::nullopt : std::optional(*mix);
}

std::optional<GgufMix> find_mix(Count file_type) {
  const auto* mix = std::ranges::find(kMixes, file_type, &GgufMix::file_type);
  return mix == std::end(kMixes) ? std::nullopt : std::optional(*mix);
}

std::vector<std::string> mix_names() {
  std::vector<std::string> names;
  for (const GgufMix& mix : kMixes) names.emplace_back(mix.name);
  return names;
}

bool is_kept_in_f32(const Tensor& tensor) {
  const auto sides = std::ranges::count_if(tensor.shape, [](Count side) { return side > 1; });
  return sides < 2 || !tensor.name.ends_with("weight") ||
         has_any(tensor.name, {"_norm.weight", "ffn_gate_inp", "conv1d", "shortconv.conv.",
                               "position_embd", "time_mix_lerp", "time_mix_first"});
}

void apply_mix(Weights& weights, const GgufMix& mix, const Model& model) {
  std::vector<Tensor*> matrices;
  for (Tensor& tensor : weights.tensors) {
    if (is_quantised_by_mixes(tensor)) matrices.push_back(&tensor);
  }
  std::ranges::stable_sort(matrices, [](const Tensor* a, const Tensor* b) {
    return std::tie(a->layer, a->name) < std::tie(b->layer, b->name);
  });
  const auto values = std::ranges::count_if(
      matrices, [&](const Tensor* each) { return kind_of(*each, weights.tied) == Kind::Value; });
  const bool mixed = find_format(mix.type).value_or(kF16).block_values > 1;

  Site site = site_in(model);
  std::map<Kind, Count> seen;
  for (Tensor* tensor : matrices) {
    const Kind kind = kind_of(*tensor, weights.tied);
    // llama-quantize counts matrices, and reads the layer from the name only where there are
    // experts, in the mixes that are not among the smallest.
    const bool by_name = kind != Kind::Value && site.experts > 1 && !has_word(kSmallest, mix.name);
    const Count position = seen[kind]++;
    site.index = by_name || kind == Kind::GateOrUp ? tensor->layer.value_or(0) : position;
    site.count =
        kind == Kind::Value ? values : std::ssize(model.layers) + std::ssize(model.draft_layers);
    site.row_length = tensor->shape.front();
    site.stacked = tensor->shape.size() > 2 && tensor->shape[2] > 1;
    store_as(*tensor, fitting(mixed ? type_at(site, kind, mix) : mix.type, site.row_length));
  }
  weights.format = mix.name;
}

}  // namespace kvgauge
