// In the program, the crate's functions lead to a module that is opened on first use. Linked in,
// its tables would have to be relocated at every start, which takes a tenth of a local answer's
// time.

#include <dlfcn.h>
#include <kvgauge_tokens.h>

#include "message/message.h"
#include "modules/open.h"

namespace {

template <typename Function>
Function* crate_function(const char* name) {
  constexpr const char* kModule = "lib/kvgauge/tokens.so";
  void* function = kvgauge::function_in_module(kModule, name);
  if (function == nullptr) {
    kvgauge::fail(
        "cannot load the tokenizer: {cause}; it needs {module} from the build or the package",
        dlerror(), kModule);
  }
  return reinterpret_cast<Function*>(function);
}

}  // namespace

#define CALL_CRATE(name, ...)                                           \
  static auto* const kFunction = crate_function<decltype(name)>(#name); \
  return kFunction(__VA_ARGS__)

KvgaugeReply kvgauge_counter_new(KvgaugeBytes vocabulary, KvgaugeBytes settings,
                                 KvgaugeCounter** counter) {
  CALL_CRATE(kvgauge_counter_new, vocabulary, settings, counter);
}

void kvgauge_counter_free(KvgaugeCounter* counter) { CALL_CRATE(kvgauge_counter_free, counter); }

KvgaugeReply kvgauge_count(const KvgaugeCounter* counter, KvgaugeBytes body) {
  CALL_CRATE(kvgauge_count, counter, body);
}

KvgaugeReply kvgauge_render(const KvgaugeCounter* counter, KvgaugeBytes body) {
  CALL_CRATE(kvgauge_render, counter, body);
}

KvgaugeReply kvgauge_encode(const KvgaugeCounter* counter, KvgaugeBytes text, bool special_tokens) {
  CALL_CRATE(kvgauge_encode, counter, text, special_tokens);
}

KvgaugeReply kvgauge_decode(const KvgaugeCounter* counter, KvgaugeBytes ids) {
  CALL_CRATE(kvgauge_decode, counter, ids);
}

void kvgauge_reply_free(KvgaugeReply reply) { CALL_CRATE(kvgauge_reply_free, reply); }
