#include "engines/sglang/adapters.h"

#include "base/text.h"
#include "engines/sglang/arguments.h"
#include "engines/sglang/choices.h"
#include "message/message.h"
#include "model/figure.h"

namespace kvgauge::sglang {

serving::AdapterSlots adapters_of(const Flags& flags, Settings& settings) {
  constexpr Count kUsualSlots = 8;
  if (!flags.has("--enable-lora") && !flags.has("--lora-paths")) return {};
  const std::optional<Count> rank = positive_integer(flags, "--max-lora-rank");
  if (!rank) {
    leave_out(
        settings,
        {flags.has("--enable-lora") ? "--enable-lora" : "--lora-paths", Flag::Effect::Uncounted,
         warning("lora-rank-unknown",
                 say("SGLang sizes its LoRA slots from the adapters' files; add "
                     "--max-lora-rank and --lora-target-modules to have them counted"))});
    return {};
  }
  const std::string targets = join(flags.all("--lora-target-modules"), " ");
  serving::AdapterSlots slots{
      .slots =
          positive_integer(flags, "--max-device-loras")
              .value_or(positive_integer(flags, "--max-loras-per-batch").value_or(kUsualSlots)),
      .rank = *rank,
      .expert_rank = *rank,
      .dtype = settings.formats.dtype,
      .targets = targets == "all" ? "" : targets,
      .tables = !targets.empty(),
      .splits_logits = true,
      .shared_outer = flags.toggle("--experts-shared-outer-loras") == true};
  if (targets.empty()) {
    slots.evidence = Evidence::Estimated;
    settings.notes.push_back(
        remark("lora-targets-assumed",
               say("The adapters are assumed to change every projection of the layers; "
                   "--lora-target-modules says which they do.")));
  }
  return slots;
}

}  // namespace kvgauge::sglang
