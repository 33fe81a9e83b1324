#include <algorithm>

#include "base/text.h"
#include "engines/serving/mixers.h"
#include "engines/sglang/arguments.h"
#include "engines/sglang/choices.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::sglang {
namespace {

constexpr Count kSpeculativeRequests = 48;
constexpr Count kCompressedRequests = 256;
constexpr Positions kUnstatedContext{2048};

Positions context_of(const Job& job, const Flags& flags) {
  const std::optional<Positions>& trained = job.model->trained_length;
  const std::optional<Count> asked = token_count(flags, "--context-length");
  if (!asked) return trained.value_or(kUnstatedContext);
  if (trained && *asked > trained->count && !switched_on(*job.command, kAllowLong, false)) {
    refuse(
        "sglang --context-length {asked}: is beyond the model's {trained}; lower it, or set "
        "{allow_long}=1",
        *asked, grouped(trained->count), kAllowLong);
  }
  return Positions{*asked};
}

/// A draft's cache layers are its prediction blocks where it has any.
Count draft_layers_of(const Job& job, const Speculation& speculation, std::string_view algorithm) {
  const Model& draft = speculation.draft ? *speculation.draft : *job.model;
  if (!draft.draft_layers.empty()) return std::ssize(draft.draft_layers);
  if (!speculation.draft) {
    refuse(
        "sglang --speculative-algorithm {algorithm}: {name} has no draft layers; add "
        "--speculative-draft-model-path",
        algorithm, job.model->name);
  }
  return std::ssize(draft.layers);
}

}  // namespace

Speculation speculation_of(const Job& job, const Flags& flags, Settings& settings) {
  const std::optional<std::string> named = flags.text("--speculative-algorithm");
  if (!named) return {};
  const std::string algorithm = printable(upper(*named));
  Speculation speculation;
  if (const auto draft = draft_argument(flags))
    speculation.draft = job.companions.drafts.at(*draft);

  const bool eagle = has_word("EAGLE EAGLE3 NEXTN", algorithm);
  const bool drafts = eagle || algorithm == "STANDALONE";
  const bool tree = eagle && settings.exceptions.tree_drafts;
  const Count steps = positive_integer(flags, "--speculative-num-steps").value_or(tree ? 5 : 3);
  const Count width = positive_integer(flags, "--speculative-eagle-topk").value_or(tree ? 4 : 1);
  speculation.tokens =
      drafts && width == 1
          ? steps + 1
          : positive_integer(flags, "--speculative-num-draft-tokens").value_or(drafts ? 8 : 12);
  speculation.ahead = product({2, std::max(product({steps, width}), speculation.tokens)});
  if (drafts || speculation.draft)
    speculation.layers = draft_layers_of(job, speculation, algorithm);
  const auto* recurrent = serving::first_mixer<Recurrent>(*job.model);
  const bool flashinfer_verifies =
      generation_of(settings) == 10 && flags.text("--mamba-ssm-dtype") == "bfloat16";
  speculation.replays = settings.rules.replays_drafts && drafts && width == 1 &&
                        !flashinfer_verifies && recurrent != nullptr &&
                        recurrent->kind == Recurrent::Kind::DeltaNet;
  speculation.budgeted =
      !settings.exceptions.hides_draft_layers || flags.has("--speculative-draft-model-path");
  speculation.draft_is_head = algorithm != "STANDALONE";
  if (speculation.draft && has_word("DFLASH DSPARK", algorithm)) {
    doubt(
        settings, "draft-as-model",
        say("the draft for \"{method}\" is sized as a second model, with its own weights and cache",
            algorithm));
  } else if (!drafts) {
    // The n-grams are looked up in a tree on the host.
    leave_out(settings, omission_of(fmt::format("--speculative-algorithm {}", algorithm),
                                    algorithm == "NGRAM" ? Flag::Effect::UncountedOnHost
                                                         : Flag::Effect::Uncounted));
  }
  return speculation;
}

Batching batching_of(const Job& job, const Flags& flags, const Settings& settings) {
  const Ranks& ranks = settings.ranks;
  Batching batching{.context = context_of(job, flags),
                    .requests = positive_integer(flags, "--max-running-requests"),
                    .prefix_cache = !flags.has("--disable-radix-cache"),
                    .is_context_given = flags.has("--context-length")};
  if (serving::first_mixer<Compressed>(*job.model) != nullptr && !batching.requests)
    batching.requests = kCompressedRequests;
  if (settings.speculation.tokens > 0 && !batching.requests)
    batching.requests = kSpeculativeRequests;
  if (batching.requests)
    batching.requests = std::max<Count>(1, *batching.requests / ranks.attention_groups);

  if (flags.integer("--chunked-prefill-size").value_or(1) > 0) {
    batching.prefill_tokens =
        positive_integer(flags, "--chunked-prefill-size").value_or(default_chunk(settings));
    batching.chunk = std::max<Count>(1, batching.prefill_tokens / ranks.attention_groups);
  } else {
    batching.prefill_tokens = token_count(flags, "--max-prefill-tokens").value_or(kPrefillTokens);
  }
  batching.overlap = !flags.has("--disable-overlap-schedule") && ranks.stages.size() == 1;
  return batching;
}

}  // namespace kvgauge::sglang
