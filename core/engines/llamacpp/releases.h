#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engines/releases.h"
#include "kvgauge/memory.h"
#include "model/arithmetic.h"

namespace kvgauge::llamacpp {

/// A behaviour that llama.cpp has from some build on.
enum class Feature {
  Streams,             ///< A cache of its own for each slot, unless `-kvu` is given.
  WindowCheckpoints,   ///< The server keeps copies of a slot's window cache.
  AutoFlashAttention,  ///< Flash attention, and every layer on the cards, by default.
  SharedSlots,     ///< Cells in 256s. A slot may fill a unified cache, up to the trained length.
  PromptCache,     ///< Displaced prompts are kept on the host, as are checkpoints of state.
  Fit,             ///< `--fit`, and the trained length as the default context.
  AutoSlots,       ///< `-np 1` means one slot, where it had stood for the default of four.
  OutputFirst,     ///< The output layer is the first to be offloaded, not the last.
  LatentKeysOnly,  ///< Latent attention keeps no values beside its keys.
  EmbeddingInput,  ///< A graph has an input for embeddings beside the one for tokens.
  HybridStreams,   ///< A hybrid model's streams divide `-c`, where each had been given all of it.
  ManyCheckpoints,
  TensorSplit,
  OneDraftContext,  ///< The draft model has the target's slots; `-cd` and `--draft-max` are gone.
  DraftLayers,      ///< `--spec-type draft-mtp`.
  HalfMasks,        ///< Flash attention's masks are built in 16 bits, not converted from 32.
  FitCountsDraft,   ///< `--fit` leaves room for the draft model and the projector.
  ShortDrafts,
  DraftLayerTypes,  ///< Draft layers are cached in `-ctkd` and `-ctvd`, not in the model's types.
  FewLogits,  ///< The server reserves logits for one token a slot, not for a whole micro-batch.
  QuantisedTensorSplit,
  OneLatentType,        ///< Latent attention needs `-ctk` and `-ctv` alike.
  DraftLayersOnDemand,  ///< In any architecture, and loaded only when they draft.
  GlmIndexer,           ///< GLM's sparse attention runs as such, where it had run as dense.
  NoRowSplit,
  SlotCap,       ///< `--kv-unified-per-slot`.
  FitPerStream,  ///< `--fit` starts from the trained length for each stream, not for all together.
  YarnExtends,   ///< `--rope-scaling yarn` raises the length at which a slot is capped.
  LoadModeOnly,  ///< `--mmap`, `--no-mmap` and `--mlock` are gone.
  Fp8Cache,
  NoDefrag,
  ProjectorFollowsDevices,  ///< The projector goes to the first card of `-dev`.
  MetalCopiesCache,         ///< Metal keeps room for a 16-bit copy of a layer's cache of any type.
  ChunkedBuffers,           ///< A compute buffer is cut into pieces that the back end can allocate.
  InputTables,        ///< Gemma's per-layer embeddings stay on the host, not with the output layer.
  ReservedCacheCopy,  ///< The compute buffer holds flash attention's copy of a quantised cache.
};

struct Release {
  std::string name;  ///< "b9222", "v0.9.0".
  Count build = 0;
  /// The known builds at or before it and at or after it; the same for one that is known itself.
  Count floor = 0;
  Count ceiling = 0;
  bool past_newest = false;
  std::optional<Features<Feature>> kept;     ///< Only where some of its rules are left out.
  Evidence evidence = Evidence::Calculated;  ///< Of the rules for its cache.
  std::vector<Note> notes;
};

/// "b9222", "9222", "v0.9.0", or empty for the newest. Throws InputError.
Release release_named(std::string_view text, int rules_left_out = 0);
void check_release(std::string_view text);
std::vector<ReleaseRule> rules_between(std::string_view older, std::string_view newer);

bool has(const Release& release, Feature feature);
/// Also true between the last build known to lack it and the first known to have it.
bool may_have(const Release& release, Feature feature);

/// The first build known to have it.
Count first_build_with(Feature feature);
/// How `--engine llama.cpp@` names a known build.
std::string name_of_build(Count build);

/// The builds of dotted releases. The first is placed by its date.
inline constexpr Count kVersion01 = 10450;
inline constexpr Count kVersion05 = 11146;
inline constexpr Count kVersion09 = 12110;
inline constexpr Count kVersion10 = 12359;
inline constexpr Count kVersion11 = 12774;
inline constexpr Count kNewestBuild = kVersion11;
/// The newest build that was run. The rows up to it were all run, and the later ones were read.
inline constexpr Count kNewestRun = 9222;

}  // namespace kvgauge::llamacpp
