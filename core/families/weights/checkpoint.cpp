#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "families/weights/quantisation.h"

namespace kvgauge::families::weights {
namespace {

/// A config does not list every module that its quantiser passed over, nor what is kept in f32.
constexpr double kPackedUncertainty = 0.02;
constexpr double kUnreadListUncertainty = 0.2;

/// Each pair is a GGUF's name for a module, and what checkpoints call it.
constexpr std::pair<std::string_view, std::string_view> kModules[] = {
    {"token_embd", "embed_tokens"},
    {"output", "lm_head"},
    {"attn_q", "self_attn.q_proj mixer.q_proj"},
    {"attn_k", "self_attn.k_proj mixer.k_proj"},
    {"attn_v", "self_attn.v_proj mixer.v_proj"},
    {"attn_output", "self_attn.o_proj mixer.o_proj"},
    {"attn_qkv", "linear_attn.in_proj_qkv linear_attn.in_proj_qkvz"},
    {"attn_gate", "linear_attn.in_proj_z linear_attn.in_proj_qkvz"},
    {"attn_q_a", "self_attn.q_a_proj"},
    {"attn_q_b", "self_attn.q_b_proj"},
    {"attn_kv_a_mqa", "self_attn.kv_a_proj_with_mqa"},
    {"attn_k_b", "self_attn.kv_b_proj"},
    {"attn_v_b", "self_attn.kv_b_proj"},
    {"indexer.attn_q_b", "self_attn.indexer.wq_b"},
    {"indexer.attn_k", "self_attn.indexer.wk"},
    {"ssm_in", "mixer.in_proj mamba.in_proj"},
    {"ssm_out", "mixer.out_proj mamba.out_proj linear_attn.out_proj"},
    {"ssm_alpha", "linear_attn.in_proj_a linear_attn.in_proj_ba"},
    {"ssm_beta", "linear_attn.in_proj_b linear_attn.in_proj_ba"},
    {"shortconv.in_proj", "conv.in_proj"},
    {"shortconv.out_proj", "conv.out_proj"},
    {"ffn_latent_down", "mixer.fc1_latent_proj"},
    {"ffn_latent_up", "mixer.fc2_latent_proj"},
};

/// The modules that hold a feed-forward network's projections, by the GGUF name's ending.
constexpr std::pair<std::string_view, std::string_view> kNetworks[] = {
    {"", "mlp feed_forward mixer"},
    {"_exps", "mlp.experts.0 feed_forward.experts.0 mixer.experts.0 block_sparse_moe.experts.0"},
    {"_shexp",
     "mlp.shared_expert mlp.shared_experts feed_forward.shared_expert mixer.shared_experts "
     "block_sparse_moe.shared_experts shared_mlp"},
};

/// Returns "attn_q" for "blk.3.attn_q.weight".
std::string stem_of(const Tensor& tensor) {
  std::vector<std::string> parts = split(tensor.name, '.');
  if (tensor.layer && parts.size() > 2) parts.erase(parts.begin(), parts.begin() + 2);
  parts.pop_back();
  return join(parts, ".");
}

std::vector<std::string> module_names(const std::string& stem) {
  for (const auto& [name, modules] : kModules) {
    if (name == stem) return split(modules, ' ');
  }
  for (const auto& [ending, holders] : kNetworks) {
    for (const std::string_view side : {"gate", "up", "down"}) {
      if (stem != fmt::format("ffn_{}{}", side, ending)) continue;
      std::vector<std::string> names = split(holders, ' ');
      for (std::string& name : names) name += fmt::format(".{}_proj", side);
      return names;
    }
  }
  return {contains(stem, "attn") || contains(stem, "ssm") ? "self_attn." + stem : stem};
}

/// A checkpoint numbers its draft layers either after the model's `depth`, or from 0 under "mtp".
std::vector<std::string> modules_of(const Tensor& tensor, Count depth, bool fused_attention) {
  const std::string stem = stem_of(tensor);
  std::vector<std::string> modules = module_names(stem);
  if (stem == "attn_qkv" && fused_attention) modules = {"self_attn.qkv_proj"};
  if (!tensor.layer) return modules;
  std::vector<std::string> paths;
  for (const std::string& module : modules) {
    paths.push_back(fmt::format("layers.{}.{}", *tensor.layer, module));
    if (tensor.role == Role::Draft) {
      paths.push_back(fmt::format("mtp.layers.{}.{}", *tensor.layer - depth, module));
    }
  }
  return paths;
}

}  // namespace

Weights as_checkpoint(const Weights& blueprint, const Quantisation& quantisation) {
  Weights weights = blueprint;
  if (quantisation.name().empty()) return weights;
  const bool fused_attention = std::ranges::none_of(
      blueprint.tensors, [](const Tensor& tensor) { return contains(tensor.name, ".ssm_"); });
  Count depth = 0;
  for (const Tensor& tensor : blueprint.tensors) {
    if (tensor.layer && tensor.role != Role::Draft)
      depth = std::max<Count>(depth, *tensor.layer + 1);
  }
  weights.tensors.clear();
  for (const Tensor& tensor : blueprint.tensors) {
    const Packing* packing =
        tensor.shape.size() < 2
            ? nullptr
            : quantisation.packing_of(tensor, modules_of(tensor, depth, fused_attention));
    if (packing != nullptr) {
      append_packed(weights.tensors, tensor, *packing);
    } else {
      weights.tensors.push_back(tensor);
    }
  }
  weights.format = quantisation.name();
  weights.evidence = Evidence::Estimated;
  weights.uncertainty += quantisation.complete() ? kPackedUncertainty : kUnreadListUncertainty;
  return weights;
}

}  // namespace kvgauge::families::weights
