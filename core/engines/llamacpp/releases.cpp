#include "engines/llamacpp/releases.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/text.h"
#include "message/message.h"
#include "model/figure.h"

namespace kvgauge::llamacpp {
namespace {

using enum Feature;

/// A release is a build number, or since v0.1.0 a dotted number that stands for one.
struct Build {
  Count number = 0;
  Version version;  ///< All zeros where it is spelt as a build.

  bool operator==(const Build& other) const { return number == other.number; }
  auto operator<=>(const Build& other) const { return number <=> other.number; }

  friend std::string to_string(const Build& build) {
    return build.version == Version{} ? fmt::format("b{}", build.number)
                                      : "v" + kvgauge::to_string(build.version);
  }
};

struct BuildRules {
  Features<Feature> features;
};
using BuildRow = ReleaseRow<BuildRules, Build>;

// clang-format off
constexpr BuildRow kChanges[] = {
    {{5649}, adds<>},
    {{6191}, adds<Streams>,
     Message("Each slot has a cache of its own, unless -kvu is given.")},
    {{6191}, adds<WindowCheckpoints>,
     Message("The server keeps copies of a slot's window cache.")},
    {{6402}, adds<AutoFlashAttention>,
     Message("Flash attention is on, and every layer is on the cards, by default.")},
    {{6441}, adds<>},
    {{6999}, adds<SharedSlots>,
     Message("The cache is padded to 256, and one slot may fill a unified cache.")},
    {{6999}, adds<PromptCache>,
     Message("Evicted prompts and state checkpoints are kept in host RAM.")},
    {{7126}, adds<>},
    {{7327}, adds<>},
    {{7423}, adds<Fit>,
     Message("--fit is on, and the default context is the trained length.")},
    {{7700}, adds<AutoSlots>,
     Message("-np 1 means one slot, not the default of four.")},
    {{7700}, adds<OutputFirst>,
     Message("The output layer is the first to go to a card, not the last.")},
    {{7880}, adds<LatentKeysOnly>,
     Message("Latent attention keeps no values beside its keys.")},
    {{7880}, adds<EmbeddingInput>,
     Message("The graph has an input for embeddings beside the one for tokens.")},
    {{8224}, adds<HybridStreams>,
     Message("A hybrid model's slots divide -c, where each had all of it.")},
    {{8224}, adds<ManyCheckpoints>,
     Message("A slot keeps more than 8 checkpoints by default.")},
    {{8606}, adds<>},
    {{8646}, adds<>},
    {{9222}, adds<TensorSplit>},
    {{9222}, adds<OneDraftContext>,
     Message("The draft model has the same slots as the served one.")},
    {{9222}, adds<DraftLayers>},
    {{9445}, adds<HalfMasks>,
     Message("Flash attention's masks are built in 16 bits.")},
    {{9445}, adds<FitCountsDraft>,
     Message("--fit leaves room for the draft model and the projector.")},
    {{9445}, adds<ShortDrafts>,
     Message("A draft has 3 tokens by default.")},
    {{9445}, adds<DraftLayerTypes>,
     Message("Draft layers are cached in -ctkd and -ctvd, not in the model's types.")},
    {{9553}, adds<FewLogits>,
     Message("Logits are reserved for one token a slot, not for a whole micro-batch.")},
    {{9553}, adds<QuantisedTensorSplit>},
    {{kVersion01, {0, 1, 0}}, adds<OneLatentType>},
    {{kVersion01, {0, 1, 0}}, adds<DraftLayersOnDemand>,
     Message("Draft layers are loaded only when they draft.")},
    {{kVersion01, {0, 1, 0}}, adds<GlmIndexer>,
     Message("GLM's sparse attention runs sparse, not dense.")},
    {{kVersion01, {0, 1, 0}}, adds<NoRowSplit>},
    {{kVersion05, {0, 5, 0}}, adds<SlotCap>},
    {{kVersion05, {0, 5, 0}}, adds<FitPerStream>,
     Message("--fit starts from the trained length for each slot, not for all together.")},
    {{kVersion05, {0, 5, 0}}, adds<YarnExtends>,
     Message("--rope-scaling yarn raises the length at which a slot is capped.")},
    {{kVersion05, {0, 5, 0}}, adds<LoadModeOnly>},
    {{kVersion09, {0, 9, 0}}, adds<>},
    {{kVersion10, {1, 0, 0}}, adds<Fp8Cache>},
    {{kVersion10, {1, 0, 0}}, adds<NoDefrag>},
    {{kVersion10, {1, 0, 0}}, adds<ProjectorFollowsDevices>,
     Message("The projector goes to the first card of -dev.")},
    {{kVersion10, {1, 0, 0}}, adds<MetalCopiesCache>,
     Message("Metal keeps room for a 16-bit copy of a layer's cache.")},
    {{kVersion11, {1, 1, 0}}, adds<>},
};
// clang-format on

struct KnownCommit {
  Feature feature;
  Count build;
  Message sentence;
};

/// Changes whose own commit is known, at builds of which nothing else is: pull requests 15815,
/// 21612 and 23907.
constexpr KnownCommit kCommits[] = {
    {ChunkedBuffers, 6568,
     Message("A compute buffer is cut into pieces that the back end can allocate.")},
    {InputTables, 8711, Message("Gemma's per-layer embeddings stay on the host.")},
    {ReservedCacheCopy, 9489,
     Message("The compute buffer holds flash attention's copy of a quantised cache.")},
};

std::optional<Count> commit_of(Feature feature) {
  const auto* found = std::ranges::find(kCommits, feature, &KnownCommit::feature);
  return found == std::end(kCommits) ? std::nullopt : std::optional(found->build);
}

std::optional<Feature> feature_committed_in(Count build) {
  const auto* found = std::ranges::find(kCommits, build, &KnownCommit::build);
  return found == std::end(kCommits) ? std::nullopt : std::optional(found->feature);
}

/// A dotted release that is not in the table is placed just before the next one that is.
Build dotted_build(const Version& version) {
  for (const BuildRow& row : kChanges) {
    if (row.since.version == version) return row.since;
    if (row.since.version > version) return {row.since.number - 1, version};
  }
  return {std::rbegin(kChanges)->since.number + 1, version};
}

Build build_from(std::string_view text, std::string_view engine) {
  if (contains(text, "."))
    return dotted_build(std::max(version_from(text, engine), Version{0, 0, 1}));
  const bool prefixed = text.starts_with('b') || text.starts_with('B');
  const std::optional<Count> number = to_integer(text.substr(prefixed ? 1 : 0));
  if (!number || *number < 1) {
    refuse("--engine llama.cpp@{release}: not a release; write a build such as b9222, or v0.9.0",
           text);
  }
  return {*number};
}

constexpr ReleaseTable<BuildRules, Build> kReleases = {
    .engine = "llama.cpp",
    .title = "llama.cpp",
    .rows = kChanges,
    .newest = std::rbegin(kChanges)->since,
    .read = build_from,
};

bool resizes_every_cache(Count build) {
  constexpr Feature kResizing[] = {Streams,   AutoFlashAttention, SharedSlots,  Fit,
                                   AutoSlots, LatentKeysOnly,     HybridStreams};
  return std::ranges::any_of(kResizing,
                             [&](Feature feature) { return first_build_with(feature) == build; });
}

}  // namespace

Release release_named(std::string_view text, int rules_left_out) {
  const Build build = kReleases.named(text);
  const std::optional<Note> newer = kReleases.past_newest(build);
  const BuildRow* next = std::ranges::lower_bound(kChanges, build, {}, &BuildRow::since);
  const bool known = !newer && next->since == build;
  const bool is_oldest = next == std::begin(kChanges);

  Release release{
      .name = to_string(build), .build = build.number, .past_newest = newer.has_value()};
  release.floor = (known || is_oldest ? next : next - 1)->since.number;
  release.ceiling = newer ? release.floor : next->since.number;
  if (rules_left_out > 0) {
    const std::optional<Feature> committed = feature_committed_in(build.number);
    release.kept = kReleases.rules_of(build, committed ? 0 : rules_left_out).features;
    for (const KnownCommit& commit : kCommits) {
      if (commit.feature != committed) release.kept->add(commit.feature);
    }
  }
  if (known && build.number <= kNewestRun) return release;

  release.evidence = Evidence::FromSource;
  if (newer) {
    release.notes.push_back(*newer);
  } else if (!known && (is_oldest || resizes_every_cache(release.ceiling))) {
    release.evidence = Evidence::Estimated;
    release.notes.push_back(
        warning("uncertain-release",
                say("llama.cpp changed its cache rules or defaults at some build before {ceiling}, "
                    "so those of {name} are uncertain; those of {floor} are used",
                    name_of_build(release.ceiling), release.name, name_of_build(release.floor))));
  }
  return release;
}

Count first_build_with(Feature feature) {
  // A search asks this thousands of times.
  static const auto kFirst = [] {
    std::array<Count, Features<Feature>::kMost> first{};
    BuildRules rules;
    for (const BuildRow& row : kChanges) {
      row.change(rules);
      for (std::size_t i = 0; i < first.size(); ++i) {
        if (first[i] == 0 && rules.features.has(static_cast<Feature>(i)))
          first[i] = row.since.number;
      }
    }
    return first;
  }();
  return commit_of(feature).value_or(kFirst[static_cast<std::size_t>(feature)]);
}

void check_release(std::string_view text) { kReleases.named(text); }

std::vector<ReleaseRule> rules_between(std::string_view older, std::string_view newer) {
  std::vector<ReleaseRule> rules = kReleases.between(older, newer);
  const Count from = kReleases.named(older).number;
  const Count to = kReleases.named(newer).number;
  for (const KnownCommit& commit : kCommits) {
    if (from < commit.build && commit.build <= to) {
      rules.push_back({name_of_build(commit.build), commit.sentence});
    }
  }
  std::ranges::stable_sort(
      rules, {}, [](const ReleaseRule& rule) { return kReleases.named(rule.release).number; });
  return rules;
}

bool has(const Release& release, Feature feature) {
  if (release.kept && !release.kept->has(feature)) return false;
  return (commit_of(feature) ? release.build : release.floor) >= first_build_with(feature);
}

bool may_have(const Release& release, Feature feature) {
  return release.ceiling >= first_build_with(feature);
}

std::string name_of_build(Count build) {
  const BuildRow* row = std::ranges::find(kChanges, Build{build}, &BuildRow::since);
  return to_string(row != std::end(kChanges) ? row->since : Build{build});
}

}  // namespace kvgauge::llamacpp
