#include "secrets/free_text.h"

#include <unistd.h>

#include "support/expect.h"
#include "support/files.h"

namespace kvgauge::secrets {
namespace secrets_free_text_test {

TEST(Logins, AreDroppedWithTheQuery) {
  EXPECT_EQ(without_logins("https://me:p@ss@host:8/a.gguf?sig=1&b=2"), "https://host:8/a.gguf");
  EXPECT_EQ(without_logins("a=s3://me:p/w@host/x"), "a=s3://host/x");
  EXPECT_EQ(without_logins("me:word@proxy:3128"), "proxy:3128");
  EXPECT_EQ(without_logins("hf.co/org/name?token=1"), "hf.co/org/name");
  EXPECT_EQ(without_logins("https://t@host/a?b=c: not found"), "https://host/a: not found");
}

TEST(Logins, AreNotSeenInNamesThatOnlyLookSo) {
  for (const char* name :
       {"org/name:Q4_K_M@v1.0", "https://huggingface.co/org/name@main", "vllm:v0.11@sha256:12ab34",
        "blk\\.1(ffn_)?exps=CPU", "http://host:8000/org/name@main", "did you mean a?"}) {
    EXPECT_EQ(without_logins(name), name);
  }
}

TEST(Hiding, TakesAShortValueOnlyWhereItStandsAlone) {
  EXPECT_EQ(with_hidden("llama, llamas, xlonger-key", {"llama", "longer-key"}),
            "(hidden), llamas, x(hidden)");
}

TEST(Quoting, KeepsWhatExplainsAnErrorAndNoUnknownValue) {
  for (const char* line : {"ValueError: Qwen3VLMoeForConditionalGeneration has dtype=float16",
                           "failed to allocate n_ctx=131072; pass --trust-remote-code instead"}) {
    EXPECT_EQ(quotable(line), line);
  }
  EXPECT_EQ(quotable("bad {'zork': ['one-1', 'two-2'], 'port': 80} frob=plugh Bearer a1b2"),
            "bad {'zork': ['(hidden)', '(hidden)'], 'port': 80} frob=(hidden) Bearer (hidden)");
  EXPECT_EQ(quotable("got hf_aBcDeFgHiJkLmNoPqRsTuVwXyZaBcD."), "got hf_(hidden).");
}

TEST(Quoting, KnowsTheEnvironmentsValuesUnderAnyName) {
  const ScopedVariable odd("ZORK", "of-the-shell");
  const ScopedVariable plain("VLLM_ATTENTION_BACKEND", "FLASHINFER");
  EXPECT_EQ(quotable("of-the-shell on FLASHINFER", unknown_values_in_environment(environ)),
            "(hidden) on FLASHINFER");
}

}  // namespace secrets_free_text_test
}  // namespace kvgauge::secrets
