// From python/huggingfaceserver/huggingfaceserver/__main__.py and python/kserve/kserve/
// model_server.py of https://github.com/kserve/kserve.

#include "input/deployment/huggingface_server.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "input/launch/image.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::deployment {
namespace {

/// By KServe's release: the VLLM_VERSION of its python/huggingface_server.Dockerfile.
constexpr std::pair<std::string_view, std::string_view> kReleaseInKserve[] = {
    {"0.13.0", "0.4.2"},         {"0.13.1", "0.4.3"},         {"0.14.0 0.14.1", "0.6.1"},
    {"0.15.0", "0.8.1"},         {"0.15.1 0.15.2", "0.8.5"},  {"0.16.0", "0.9.2"},
    {"0.17.0 0.17.1", "0.15.1"}, {"0.18.0 0.18.1", "0.19.0"}, {"0.19.0", "0.20.0"},
    {"0.20.0", "0.24.0"},
};

/// The server's own flags, which never reach the engine.
constexpr std::string_view kKserveValueFlags =
    "--model-name --model-dir --model-id --model --backend --tensor-input-names --http-port "
    "--grpc-port --workers --max-threads --max-asyncio-workers --enable-grpc --enable-docs-url "
    "--enable-latency-logging --configure-logging --log-config-file --access-log-format "
    "--event-loop --timeout-keep-alive --predictor-host --protocol --predictor-protocol "
    "--predictor-use-ssl --predictor-request-timeout-seconds --grpc-max-send-message-length "
    "--grpc-max-receive-message-length --predictor-request-retries";
constexpr std::string_view kKserveSwitches =
    "--disable-lower-case --disable-special-tokens --return-token-type-ids "
    "--return-offsets-mapping --return-probabilities --return-raw-logits --disable-log-requests "
    "--enable-predictor-health-check";

PlacedText without_first_bytes(PlacedText text, std::size_t count) {
  for (TextRun& run : text) {
    if (run.kind == TextRun::Kind::Reference) break;
    const std::size_t taken = std::min(count, run.text.size());
    run.text.erase(0, taken);
    count -= taken;
  }
  return text;
}

/// Nothing where the container runs something else.
std::optional<std::vector<PlacedText>> huggingface_arguments(const ContainerSpec& container) {
  constexpr launch::Image kServer{.repositories = "kserve/huggingfaceserver"};
  std::vector<PlacedText> words = container.command();
  if (!container.entry) {
    if (!launch::is_image(kServer, plain_text(container.image))) return std::nullopt;
    return words;
  }
  if (words.size() < 3 || plain_text(words[1]) != "-m" ||
      plain_text(words[2]) != "huggingfaceserver") {
    return std::nullopt;
  }
  words.erase(words.begin(), words.begin() + 3);
  return words;
}

}  // namespace

void rewrite_huggingface_server(ContainerSpec& container) {
  const std::optional<std::vector<PlacedText>> given = huggingface_arguments(container);
  if (!given) return;
  PlacedText folder = text_at("/mnt/models", container.place);
  std::optional<PlacedText> id;
  std::vector<PlacedText> passed;
  for (std::size_t i = 0; i < given->size(); ++i) {
    const PlacedText& word = (*given)[i];
    const std::string text = plain_text(word);
    std::string name = text.substr(0, text.find('='));
    std::ranges::replace(name, '_', '-');
    if (has_word(kKserveSwitches, name)) continue;
    const bool is_renamed = has_word("--max-length --model-revision", name);
    if (!is_renamed && !has_word(kKserveValueFlags, name)) {
      passed.push_back(word);
      continue;
    }
    const Place place = word_of(word).place;
    PlacedText value;
    if (name.size() < text.size()) {
      value = without_first_bytes(word, name.size() + 1);
    } else if (i + 1 < given->size() && !plain_text((*given)[i + 1]).starts_with("--")) {
      value = (*given)[++i];
    }
    if (name == "--model-id") id = value;
    if (name == "--model-dir") folder = value;
    if (name == "--backend" && plain_text(value) == "huggingface") {
      container.obstacle = {place, say("KServe's own back end serves it with Transformers, whose "
                                       "batches the file does not limit.")};
    }
    if (is_renamed) {
      passed.push_back(text_at(name == "--max-length" ? "--max-model-len" : "--revision", place));
      passed.push_back(std::move(value));
    }
  }
  if (!container.has_accelerator && !container.obstacle) {
    container.obstacle = {container.place, say("KServe's Hugging Face server is given no card, and "
                                               "kvgauge does not size its build for the CPU.")};
  }
  passed.insert(passed.begin(), id.value_or(folder));
  container.arguments = std::move(passed);
  container.entry.reset();

  const std::string release = launch::release_in_tag(plain_text(container.image));
  const auto* const row = std::ranges::find_if(
      kReleaseInKserve, [&](const auto& entry) { return has_word(entry.first, release); });
  const bool is_listed = row != std::end(kReleaseInKserve);
  container.image =
      text_at(is_listed ? fmt::format("vllm/vllm-openai:v{}", row->second) : "vllm/vllm-openai",
              container.place);
  container.remarks.push_back(
      {container.place,
       is_listed
           ? say("KServe {release} serves it with vLLM {engine_release}.", release, row->second)
           : say("KServe serves it with vLLM, in a release that the file does not give. Name "
                 "that with --engine.")});
}

}  // namespace kvgauge::deployment
