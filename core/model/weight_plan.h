#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/model.h"

namespace kvgauge {

/// The model's weights as they would be in another format, estimated: a GGUF mix such as
/// "Q4_K_M" or "UD-Q4_K_XL", a plain format such as "bf16", or "fp8", "awq" and the like, in any
/// letter case. Refuses an unknown format, and a model whose weights are not known.
Weights weights_as(const Model& model, std::string_view format);

/// As an engine holds them that computes in `dtype`: quantised tensors and their scales stay.
Weights weights_in(const Weights& weights, NumberFormat dtype);

/// The model's own when it is a GGUF or was planned as one. Otherwise what llama.cpp's converter
/// would write, estimated: 16 bits, vectors in f32, MXFP4 experts kept, no towers.
Weights gguf_weights(const Model& model);

/// The format of those weights, as a GGUF's name gives it: "Q4_K_M", "BF16", "MXFP4".
std::string gguf_format_of(const Model& model);

bool has_mxfp4_experts(const Weights& weights);

/// The name under which weights of MLX's are planned, from their values': "mlx-4bit" for "int4".
std::string mlx_format_of(std::string_view values);

/// Whether only a GGUF holds this format. False for f32, f16 and bf16, which any file may.
bool is_gguf_format(std::string_view format);

}  // namespace kvgauge
