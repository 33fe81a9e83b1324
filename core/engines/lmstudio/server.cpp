#include "load_test/server.h"

#include "engines/lmstudio/engine.h"
#include "load_test/openai.h"
#include "message/message.h"

namespace kvgauge::lmstudio {
namespace {

/// It is spoken to as any server with OpenAI's routes.
class LmStudio : public load_test::Dialect {
 public:
  std::string_view name() const override { return "lmstudio"; }
  std::string_view owner() const override { return "organization_owner"; }
  std::string health_path() const override { return plain_->health_path(); }

  load_test::Introduction introduce(load_test::Client& client,
                                    const load_test::Wanted& wanted) override {
    return plain_->introduce(client, wanted);
  }
  std::vector<load_test::Ask> asks(const load_test::Burst& burst) const override {
    return plain_->asks(burst);
  }
  load_test::Event event_in(const Json& event) const override { return plain_->event_in(event); }

 private:
  std::unique_ptr<load_test::Dialect> plain_ = load_test::openai_dialect();
};

void refuse_launch(load_test::LaunchPlan& /*plan*/, const load_test::LaunchSite& /*site*/) {
  refuse(
      "--launch: lms load starts no server of its own; run it and lms server start, then give "
      "--url http://127.0.0.1:1234");
}

}  // namespace

constinit const load_test::Server kServer = {
    .dialect = []() -> std::unique_ptr<load_test::Dialect> { return std::make_unique<LmStudio>(); },
    .default_port = 1234,
    .key_variable = "LM_API_TOKEN",
    .takes_only_text = true,
    .can_be_launched = false,
    .prepare = refuse_launch,
};

}  // namespace kvgauge::lmstudio
