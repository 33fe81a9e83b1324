#include "system/child.h"

#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

#include "support/expect.h"
#include "support/files.h"
#include "system/processes.h"

namespace kvgauge::os {
namespace system_child_test {

using namespace std::chrono_literals;

bool soon(const std::function<bool()>& condition) {
  for (int tries = 0; tries < 3000 && !condition(); ++tries) std::this_thread::sleep_for(10ms);
  return condition();
}

class ChildTest : public ::testing::Test {
 protected:
  Program program(std::vector<std::string> command) const {
    return {.command = std::move(command), .log = folder_.path() / "log", .grace = 100ms};
  }

  std::string log() const {
    std::ostringstream text;
    text << std::ifstream(folder_.path() / "log").rdbuf();
    return text.str();
  }

  /// Of a script that prints one.
  int logged_pid() const {
    EXPECT_TRUE(soon([&] { return log().ends_with('\n'); }));
    return std::stoi(log());
  }

  /// In a copy of this process, starts a program and then sends itself the signal.
  void start_and_get(int signal) const {
    std::signal(SIGINT, SIG_DFL);
    Child child(program({"sh", "-c", "echo $$; exec sleep 600"}));
    logged_pid();
    std::raise(signal);
    try {
      child.wait();
    } catch (const Interrupted&) {
      std::fputs("unwinding", stderr);
    }
  }

 private:
  ScratchFolder folder_;
};

TEST_F(ChildTest, PassesWordsThatAShellWouldExpand) {
  EXPECT_TRUE(Child(program({"echo", "$HOME", "*", "a; b", "`c`"})).wait().ok());
  EXPECT_EQ(log(), "$HOME * a; b `c`\n");
}

TEST_F(ChildTest, LogsBothOutputsAndGivesTheStatus) {
  Program script = program({"sh", "-c", "echo $WORD; echo bad >&2; exit 3"});
  script.environment = {{"WORD", "set"}};
  EXPECT_EQ(describe("sh", Child(script).wait()), "sh exited with status 3");
  EXPECT_EQ(log(), "set\nbad\n");
}

TEST_F(ChildTest, SaysWhenTheProgramIsMissing) {
  EXPECT_THAT([&] { Child(program({"kvgauge-no-such-server"})); },
              ::testing::ThrowsMessage<SystemError>(HasSubstr("it is not on PATH")));
}

TEST_F(ChildTest, AsksFirstAndThenKills) {
  Program polite = program({"sleep", "600"});
  polite.grace = 60s;
  Child sleeper(polite);
  EXPECT_EQ(sleeper.exit().has_value(), false);
  EXPECT_EQ(sleeper.stop().signal, SIGTERM);

  Child stubborn(program({"sh", "-c", "trap '' TERM; echo $$; exec sleep 600"}));
  logged_pid();
  EXPECT_EQ(stubborn.stop().signal, SIGKILL);
}

TEST_F(ChildTest, StopsAWorkerThatLeftItsSession) {
  int worker = 0;
  {
    const Child child(program({"sh", "-c", "setsid sh -c 'echo $$; exec sleep 600' & wait"}));
    worker = logged_pid();
    EXPECT_THAT(process_tree(child.pid()), ::testing::Contains(worker));
  }
  EXPECT_TRUE(process_tree(worker).empty());
}

TEST_F(ChildTest, StopsItOnCtrlCAndThenEndsByThatSignal) {
  EXPECT_EXIT(start_and_get(SIGINT), ::testing::KilledBySignal(SIGINT), "unwinding");
  EXPECT_TRUE(process_tree(logged_pid()).empty());
}

TEST_F(ChildTest, StopsItWhenThisProcessIsKilled) {
  EXPECT_EXIT(start_and_get(SIGKILL), ::testing::KilledBySignal(SIGKILL), "");
  EXPECT_TRUE(soon([&] { return process_tree(logged_pid()).empty(); }));
}

TEST_F(ChildTest, IsSeenWithItsWordsAndItsMemory) {
  Child child(program({"sh", "-c", "echo $$; sleep 600; :", "two words"}));
  logged_pid();
  std::ifstream words("/proc/" + std::to_string(child.pid()) + "/cmdline");
  std::string last;
  for (std::string word; std::getline(words, word, '\0');) last = word;
  EXPECT_EQ(last, "two words");
  EXPECT_GT(resident_memory(child.pid()), Bytes{});
  child.stop();
  EXPECT_EQ(resident_memory(child.pid()), std::nullopt);
}

}  // namespace system_child_test
}  // namespace kvgauge::os
