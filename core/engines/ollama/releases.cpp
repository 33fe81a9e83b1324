#include "engines/ollama/releases.h"

#include <algorithm>

#include "message/message.h"
#include "model/figure.h"

namespace kvgauge::ollama {
namespace {

/// The one release that was run. The others were read in the source.
constexpr Version kRun{0, 24, 0};
/// The newest release whose source was read. Its patches since carry later builds of llama.cpp.
constexpr Version kNewestRead{0, 40, 4};

// clang-format off
constexpr ReleaseRow<Rules> kChanges[] = {
    {{0, 12, 6}, [](Rules& r) { r.llama_cpp = 6441; }},
    {{0, 13, 2}, [](Rules& r) { r.llama_cpp = 7126; },
     Message("It carries a later build of llama.cpp, with that build's rules.")},
    {{0, 13, 2}, adds<Feature::WidePadding>,
     Message("The Go engine pads its cache to 256 without flash attention too.")},
    {{0, 13, 4}, [](Rules& r) { r.llama_cpp = 7327; },
     Message("It carries a later build of llama.cpp, with that build's rules.")},
    {{0, 13, 4}, adds<Feature::AutoFlashAttention>,
     Message("Flash attention is on by default.")},
    {{0, 13, 5}, [](Rules& r) { r.llama_cpp = 7423; },
     Message("It carries a later build of llama.cpp, with that build's rules.")},
    {{0, 15, 5}, adds<Feature::ContextByMemory>,
     Message("The default context grows with the cards' memory.")},
    {{0, 17, 1}, adds<Feature::FewerCheckpoints>,
     Message("It keeps 24 copies of a recurrent state, not 32.")},
    {{0, 30, 0}, [](Rules& r) { r.llama_cpp = 9452; },
     Message("It carries a later build of llama.cpp, with that build's rules.")},
    {{0, 30, 0}, adds<Feature::LlamaServer>,
     Message("Every GGUF runs in llama-server, not in Ollama's own runners.")},
    {{0, 30, 9}, [](Rules& r) { r.llama_cpp = 9626; },
     Message("It carries a later build of llama.cpp, with that build's rules.")},
    {{0, 30, 11}, [](Rules& r) { r.llama_cpp = 9781; },
     Message("It carries a later build of llama.cpp, with that build's rules.")},
    {{0, 30, 11}, adds<Feature::ProjectorBySize>,
     Message("A projector goes to any card with room, not only to those over 10 GiB.")},
    {{0, 31, 2}, [](Rules& r) { r.llama_cpp = 9888; },
     Message("It carries a later build of llama.cpp, with that build's rules.")},
    {{0, 31, 2}, adds<Feature::ProjectorMargin>,
     Message("llama-server reserves room for the projector.")},
    {{0, 31, 2}, adds<Feature::PascalFlashAttention>,
     Message("Pascal cards get flash attention.")},
    {{0, 32, 15}, [](Rules& r) { r.llama_cpp = 10488; },
     Message("It carries a later build of llama.cpp, with that build's rules.")},
    {{0, 40, 0}, [](Rules& r) { r.llama_cpp = 11521; },
     Message("It carries a later build of llama.cpp, with that build's rules.")},
    {{0, 40, 0}, adds<Feature::PlainImports>,
     Message("Safetensors are stored for the MLX runner, not converted to GGUF.")},
    {{0, 40, 0}, adds<Feature::RunnerLists>,
     Message("On a Mac, the MLX variant of a tag is used.")},
};
// clang-format on

constexpr ReleaseTable<Rules> kReleases = {
    .engine = "ollama", .title = "Ollama", .rows = kChanges, .newest = {0, 40, 19}};

}  // namespace

Release release_named(std::string_view text, int rules_left_out) {
  const Version oldest = kReleases.rows.front().since;
  const Version version = kReleases.named(text);
  Release release{.version = version, .sized_as = std::max(version, oldest)};
  release.rules = kReleases.rules_of(release.sized_as, rules_left_out);
  if (version == kRun) release.evidence = Evidence::Calculated;
  if (const std::optional<Note> newer = kReleases.past_newest(version)) {
    release.past_newest = true;
    release.notes.push_back(*newer);
  } else if (version < oldest) {
    release.evidence = Evidence::Estimated;
    release.notes.push_back(
        warning("older-release", say("Ollama {version} is older than {oldest}, the first release "
                                     "whose rules are known; those rules are used",
                                     to_string(version), to_string(oldest))));
  }
  return release;
}

std::vector<ReleaseRule> rules_between(std::string_view older, std::string_view newer) {
  // The first row holds for older releases too.
  return kReleases.between(to_string(release_named(older).sized_as), newer);
}

bool has(const Release& release, Feature feature) { return release.rules.features.has(feature); }

llamacpp::Release carried_by(const Release& release) {
  llamacpp::Release carried = llamacpp::release_named(std::to_string(release.rules.llama_cpp));
  // A release whose build is not known may load whatever any llama.cpp does.
  if (release.version > kNewestRead) carried.ceiling = llamacpp::kNewestBuild;
  return carried;
}

}  // namespace kvgauge::ollama
