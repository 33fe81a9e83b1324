#include <algorithm>

#include "families/weights/part.h"
#include "families/weights/rules.h"

namespace kvgauge::families::weights {
namespace {

/// A layer without attention gives all zeros, which add no tensors.
Attention attention_of(const Layer& layer) {
  const Attention* attention = find_mixer<Attention>(layer);
  return attention != nullptr ? *attention : Attention{};
}

Count per_layer_width(const Part& part) {
  return part.fields.count_or("hidden_size_per_layer_input", 0);
}

void add_per_layer_input(const Part& part) {
  if (per_layer_width(part) == 0) return;
  part.matrix("inp_gate", part.width, per_layer_width(part));
  part.matrix("proj", per_layer_width(part), part.width);
  part.norms("post_norm");
}

/// Mixes the `hc_mult` parallel streams through `mixes` coefficients.
void add_stream_mixer(const Part& part, Count mixes, Count scales) {
  part.tensor("fn", {product({part.fields.count("hc_mult"), part.width}), mixes});
  part.tensor("base", {mixes});
  part.tensor("scale", {scales});
}

void add_low_rank_mixer(const Part& part) {
  const Count all = product({part.fields.count("hc_count"), part.width});
  part.vector("norm", all);
  part.matrix("down", all, part.fields.count("hc_lowrank"));
  part.matrix("up", part.fields.count("hc_lowrank"), all);
}

/// An indexer that projects its queries from the stream, and weighs its heads alike.
void add_plain_indexer(const Part& part, const Layer& layer) {
  const Indexer* indexer = find_mixer<Indexer>(layer);
  if (indexer == nullptr) return;
  part.matrix("indexer.q_proj", part.width, product({indexer->heads, indexer->key_dim}));
  part.matrix("indexer.k_proj", part.width, indexer->key_dim);
  part.tensor("indexer.norms", {indexer->key_dim, 2});
}

void add_adapter(const Part& part, Count inputs, Count outputs) {
  const Count rank = part.fields.count_or("adapter_rank", 0);
  part.matrix("lora_a", inputs, rank);
  part.matrix("lora_b", rank, outputs);
}

/// Zamba's transformer block reads the stream and the embeddings side by side.
void add_shared_transformer(const Part& part, const Attention& attention, Count inner) {
  const Count both = product({2, part.width});
  part.vector("shared_attn_norm", both);
  part.matrix("attn_q", both, product({attention.heads, attention.key_dim}));
  part.matrix("attn_k", both, product({attention.kv_heads, attention.key_dim}));
  part.matrix("attn_v", both, product({attention.kv_heads, attention.value_dim}));
  part.matrix("attn_output", product({attention.heads, attention.value_dim}), part.width);
  part.norms("ffn_norm");
  add_network(part, inner);
}

}  // namespace

void sinks(const Part& part, const Layer& layer) {
  part.vector("attn_sinks", attention_of(layer).heads);
}

void sliding_sinks(const Part& part, const Layer& layer) {
  if (limit_of(attention_of(layer).reach)) sinks(part, layer);
}

void router_bias(const Part& part, const Layer& layer) {
  part.tensor("exp_probs_b.bias", {layer.feed_forward.experts});
}

void shared_expert_gate(const Part& part, const Layer& layer) {
  if (layer.feed_forward.experts > 0) part.vector("ffn_gate_inp_shexp", part.width);
}

void hyper_connections(const Part& part, const Layer& /*layer*/) {
  const Count streams = part.fields.count("hc_mult");
  for (const std::string_view name : {"hc_mixer_", "hc_network_"}) {
    add_stream_mixer(part.within(name), product({streams + 2, streams}), 3);
  }
}

void hyper_connection_head(const Part& part) {
  add_stream_mixer(part.within("hc_head_"), part.fields.count("hc_mult"), 1);
}

void latent_output_gate(const Part& part, const Layer& layer) {
  const Latent* latent = find_mixer<Latent>(layer);
  if (latent == nullptr) return;
  part.matrix("attn_gate", part.width, product({latent->heads, latent->value_dim}));
}

void afmoe_block(const Part& part, const Layer& layer) {
  const Attention attention = attention_of(layer);
  part.matrix("attn_gate", part.width, product({attention.heads, attention.value_dim}));
  router_bias(part, layer);
}

void apertus_block(const Part& part, const Layer& /*layer*/) { part.tensor("xielu_alpha", {2}); }

void axk1_block(const Part& part, const Layer& layer) {
  if (layer.feed_forward.experts > 0) part.norms("post_ffw_norm");
}

void bitnet_block(const Part& part, const Layer& layer) {
  part.norms("attn_sub_norm");
  part.vector("ffn_sub_norm", layer.feed_forward.width);
}

void diffllama_block(const Part& part, const Layer& layer) {
  part.tensor("attn_lambda", {attention_of(layer).key_dim, 4});
}

void doge_block(const Part& part, const Layer& layer) {
  const Attention attention = attention_of(layer);
  part.tensor("residual_scale", {part.width, 2});
  part.tensor("attn_a", {attention.kv_heads});
  part.matrix("attn_dt", product({attention.kv_heads, attention.value_dim}), attention.kv_heads,
              part.on(part.rules.qkv_bias));
}

/// Its norms have no weights; it learns scales, and the rate at which a block moves the stream.
void dory_block(const Part& part, const Layer& layer) {
  const Attention attention = attention_of(layer);
  const Count queries = product({attention.heads, attention.key_dim});
  part.matrix("attn_gate", part.width, queries);
  part.tensor("attn_scales", {queries, 2});
  part.tensor("ffn_scales", {layer.feed_forward.width, 2});
  part.vector("rate", part.width);
}

void falcon_block(const Part& part, const Layer& /*layer*/) {
  const Count usual = part.on("new_decoder_architecture") ? 2 : 1;
  if (!part.on("parallel_attn") || part.fields.count_or("num_ln_in_parallel_attn", usual) == 2) {
    part.norms("attn_norm_2");
  }
}

void per_layer_inputs(const Part& part) {
  const Count all = product({per_layer_width(part), std::ssize(part.model.layers)});
  if (all == 0) return;
  part.matrix("per_layer_token_embd", all, part.fields.count("vocab_size_per_layer_input"));
  part.matrix("per_layer_model_proj", part.width, all);
  part.vector("per_layer_proj_norm", per_layer_width(part));
}

void gemma3n_block(const Part& part, const Layer& /*layer*/) {
  const Count inputs = part.fields.count("altup_num_inputs");
  add_per_layer_input(part);
  part.norms("altup_correct_scale altup_router_norm laurel_post_norm");
  part.matrix("altup_correct_coef", inputs, inputs);
  part.matrix("altup_predict_coef", inputs, product({inputs, inputs}));
  part.matrix("altup_router", part.width, inputs);
  part.matrix("laurel_l", part.width, part.fields.count("laurel_rank"));
  part.matrix("laurel_r", part.fields.count("laurel_rank"), part.width);
}

void dory_model(const Part& part) { part.vector("logit_scale", part.model.vocabulary); }

void gemma3n_model(const Part& part) {
  per_layer_inputs(part);
  const Part others = part.within("", part.fields.count("altup_num_inputs") - 1);
  others.matrix("altup_proj", part.width, part.width);
  others.matrix("altup_unembd_proj", part.width, part.width);
}

void gemma4_block(const Part& part, const Layer& layer) {
  add_per_layer_input(part);
  if (layer.feed_forward.experts == 0) return;
  part.norms("pre_ffw_norm_2 post_ffw_norm_1 post_ffw_norm_2");
  part.tensor("ffn_gate_inp.scale", {part.width});
  part.tensor("ffn_down_exps.scale", {layer.feed_forward.experts});
}

void gpt_oss_block(const Part& part, const Layer& layer) {
  const FeedForward& network = layer.feed_forward;
  sinks(part, layer);
  part.tensor("ffn_gate_inp.bias", {network.experts});
  part.tensor("ffn_gate_exps.bias", {network.expert_width, network.experts});
  part.tensor("ffn_up_exps.bias", {network.expert_width, network.experts});
  part.tensor("ffn_down_exps.bias", {part.width, network.experts});
}

void hyperclovax_block(const Part& part, const Layer& /*layer*/) {
  if (part.on("use_post_norm")) part.norms("post_attention_norm post_ffw_norm");
}

void jamba_block(const Part& part, const Layer& layer) {
  const Recurrent* state = find_mixer<Recurrent>(layer);
  if (state == nullptr) return;
  part.vector("ssm_dt_norm", step_rank(part));
  part.vector("ssm_b_norm", state->state_size);
  part.vector("ssm_c_norm", state->state_size);
}

/// Queries and outputs have experts too, each as wide as the keys.
void jetmoe_block(const Part& part, const Layer& layer) {
  const Attention attention = attention_of(layer);
  const Count keys = product({attention.kv_heads, attention.key_dim});
  const Part experts = part.within("", layer.feed_forward.experts);
  part.norms(part.rules.norms);
  part.matrix("attn_kv", part.width, product({2, keys}));
  part.matrix("attn_gate_inp", part.width, layer.feed_forward.experts);
  experts.matrix("attn_q_exps", part.width, keys);
  experts.matrix("attn_output_exps", keys, part.width);
  part.tensor("residual.bias", {part.width, 2});
  add_feed_forward(part, layer.feed_forward);
}

void kimi_block(const Part& part, const Layer& layer) {
  if (part.on("mla_use_output_gate")) latent_output_gate(part, layer);
}

void laguna_block(const Part& part, const Layer& layer) {
  part.matrix("attn_gate", part.width, attention_of(layer).heads);
  router_bias(part, layer);
}

void mllama_block(const Part& part, const Layer& layer) {
  const Cross* cross = find_mixer<Cross>(layer);
  if (cross == nullptr) return;
  part.vector("attn_q_norm", cross->attention.key_dim);
  part.vector("attn_k_norm", cross->attention.key_dim);
  part.tensor("cross_gates", {2});
}

/// The embedding has eight more rows than the output, for image tokens.
void mllama_model(const Part& part) { part.matrix("token_types", part.width, 8); }

void opt_block(const Part& part, const Layer& /*layer*/) {
  if (part.on("layer_norm_elementwise_affine")) part.norms("attn_norm ffn_norm");
}

void opt_model(const Part& part) {
  const bool normed = part.on("do_layer_norm_before") && !part.on("_remove_final_layer_norm");
  if (normed && part.on("layer_norm_elementwise_affine")) part.norms("output_norm");
}

void recurrent_gemma_block(const Part& part, const Layer& layer) {
  const Recurrent* state = find_mixer<Recurrent>(layer);
  if (state == nullptr) return;
  const Count inner = state->conv_channels;
  const Count heads = part.fields.count("num_attention_heads");
  part.matrix("ssm_in", part.width, product({2, inner}), true);
  part.tensor("ssm_conv1d.bias", {inner});
  part.tensor("ssm_a", {inner});
  part.within("", product({2, heads})).matrix("ssm_gates", inner / heads, inner / heads, true);
  part.matrix("ssm_out", inner, part.width, true);
}

void stablelm_block(const Part& part, const Layer& layer) {
  if (!part.on("use_parallel_residual")) part.norms("ffn_norm");
  if (!part.on("qk_layernorm")) return;
  const Attention attention = attention_of(layer);
  part.vector("attn_q_norm", product({attention.heads, attention.key_dim}));
  part.vector("attn_k_norm", product({attention.kv_heads, attention.key_dim}));
}

/// Whisper's keys have no bias.
void whisper_block(const Part& part, const Layer& layer) {
  part.tensor("attn_qv.bias", {part.width, 2, std::ssize(layer.mixers)});
}

/// A few transformer blocks take turns among the hybrid layers, each use with its own adapters.
void zamba_block(const Part& part, const Layer& layer) {
  part.norms("attn_norm");
  if (const Recurrent* state = find_mixer<Recurrent>(layer)) add_state(part, *state);
  const Attention* attention = find_mixer<Attention>(layer);
  if (attention == nullptr) return;
  const std::vector<Layer>& layers = part.model.layers;
  const auto earlier = std::count_if(
      layers.begin(), layers.begin() + std::min<Count>(part.index, std::ssize(layers)),
      find_mixer<Attention>);
  const Count inner = part.fields.count_or("intermediate_size", product({4, part.width}));
  const Count blocks = part.fields.optional_count("num_mem_blocks").value_or(1);
  // transformers shares the blocks only where it ties the embeddings.
  const bool shared = part.on("tie_word_embeddings");
  if (earlier < blocks || !shared) add_shared_transformer(part, *attention, inner);
  const Count uses =
      ceil_div(std::ranges::count_if(layers, find_mixer<Attention>) - earlier % blocks, blocks);
  const Part adapters = part.within("", shared ? 1 : uses);
  part.matrix("ssm_mix", part.width, part.width);
  add_adapter(adapters.within("ffn_up_"), part.width, product({2, inner}));
  if (!part.on("use_shared_attention_adapter")) return;
  add_adapter(adapters.within("attn_", 3), product({2, part.width}), product({2, part.width}));
}

void token_types(const Part& part) {
  part.matrix("token_types", part.width, part.fields.count_or("type_vocab_size", 0));
}

/// An encoder's pooler is as large as the first half of a decoder's head.
void bert_model(const Part& part) {
  token_types(part);
  part.matrix(part.model.encoder ? "cls" : "output_transform", part.width, part.width, true);
  if (!part.model.encoder) part.norms("output_norm");
}

void modernbert_block(const Part& part, const Layer& /*layer*/) {
  if (part.index > 0) part.norms("attn_norm");
}

void glm5_next_block(const Part& part, const Layer& layer) {
  if (part.index < std::ssize(part.model.layers)) hyper_connections(part, layer);
  const Indexer* indexer = find_mixer<Indexer>(layer);
  if (indexer == nullptr) return;
  part.matrix("indexer.kpool_gate", part.width, indexer->key_dim);
  part.tensor("indexer.kpool_ape", {indexer->key_dim, indexer->ratio});
}

/// A layer that loops also has four gates on what the pass before it left.
void inkling2_block(const Part& part, const Layer& layer) {
  const Fields& fields = part.fields;
  const Attention attention = attention_of(layer);
  const Count queries = product({attention.heads, attention.key_dim});
  const Count relative = fields.count("d_rel");
  const Count kernel = fields.count("conv_kernel_size");
  const std::optional<Positions> window = limit_of(attention.reach);
  part.norms(window ? "attn_norm ffn_norm"
                    : "attn_q_inp_norm attn_k_inp_norm attn_v_inp_norm ffn_norm");
  add_attention(part, attention);
  part.matrix("attn_gate", part.width, queries);
  part.matrix("attn_rel", part.width, product({attention.heads, relative}));
  part.matrix("attn_rel_bias", relative, window ? window->count : fields.count("rel_extent"));
  part.matrix("attn_sink_proj", part.width, attention.heads);
  part.tensor("attn_clip", {attention.key_dim + relative, attention.heads});
  part.tensor("res_query", {part.width, window ? 2 : 4});
  if (const Recurrent* state = find_mixer<Recurrent>(layer)) {
    part.tensor("conv1d", {kernel, state->conv_channels});
  }
  if (!window) part.matrix("attn_conv_proj", part.width, product({2, kernel, attention.kv_heads}));
  add_feed_forward(part, layer.feed_forward);
  if (layer.mixers.size() <= 2) return;
  const Part gates = part.within("loop_", 4);
  const Count rank = fields.count("loop_gate_rank");
  gates.tensor("query", {part.width});
  gates.matrix("down", product({2, part.width}), rank);
  gates.matrix("up", rank, product({2, part.width}));
}

void minimax_m3_block(const Part& part, const Layer& layer) {
  part.norms(part.rules.norms);
  add_attention(part, attention_of(layer));
  add_plain_indexer(part, layer);
  add_feed_forward(part, layer.feed_forward);
}

/// Its norms are inside the mixers of its parallel streams.
void qwen4_block(const Part& part, const Layer& layer) {
  const Count streams = part.fields.count("hc_count");
  for (const std::string_view name : {"hc_mixer_", "hc_network_"}) {
    add_low_rank_mixer(part.within(name));
    part.within(name).matrix("inject", product({streams, part.width}), streams);
  }
  if (!layer.mixers.empty()) add_mixer(part, layer.mixers.front());
  add_plain_indexer(part, layer);
  add_feed_forward(part, layer.feed_forward);
  shared_expert_gate(part, layer);
}

/// Each n-gram head has a table whose length is a prime just above the base, taken here as the
/// base.
void qwen4_model(const Part& part) {
  const Fields& fields = part.fields;
  add_low_rank_mixer(part.within("hc_head_"));
  const Count tables = fields.length("ple_layer_ids");
  if (tables == 0) return;
  const Count all = product({fields.count("hc_count"), part.width});
  const Count heads = product({fields.count("ngram_size") - 1, fields.count("heads_per_ngram")});
  const Count width = fields.optional_count("ple_embed_dim").value_or(part.width);
  part.matrix("per_layer_token_embd", width / std::max<Count>(heads, 1),
              product({tables, heads, fields.count("ngram_vocab_size_base")}));
  const Part reader = part.within("per_layer_", tables);
  reader.matrix("key_value", width, all + part.width);
  reader.tensor("norms", {all, 3});
  reader.tensor("conv1d", {fields.count("ple_conv_kernel_size"), all});
}

}  // namespace kvgauge::families::weights
