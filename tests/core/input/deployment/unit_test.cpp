#include "lines_read.h"

namespace kvgauge::deployment::lines_test {
namespace deployment_unit_test {

Found in_service(const std::string& lines, const Texts& beside = {}) {
  return found_in({"chat.service", "[Service]\n" + lines}, beside);
}

TEST(SystemdUnit, JoinsLinesAcrossCommentsAndReadsQuotes) {
  const Found found = in_service(
      "ExecStart=llama-server -m old\nExecStart=\nExecStart=-@/bin/llama-server name \\\n"
      "# -c 1 \\\n  -c 8 -a \"a b\" -p 'c\\x41\\s%%' \\;\nMemoryMax=2G");
  EXPECT_THAT(lines_of(found), ElementsAre("/bin/llama-server -c 8 -a 'a b' -p 'cA %' ';'"));
  EXPECT_EQ(place_of_word(found, "8"), "chat.service:6");
  EXPECT_EQ(found.servers.at(0).name, "chat");
  EXPECT_EQ(found.servers[0].resources.memory_limit, 2 * kGiB);
}

TEST(SystemdUnit, OnlyABareVariableIsSplit) {
  EXPECT_THAT(lines_of(in_service(
                  "Environment=\"A=-c 8\"\nExecStart=llama-server $A -a ${A} -p x$A$$ $MORE_ARGS")),
              ElementsAre("A='-c 8' llama-server -c 8 -a '-c 8' -p 'x$A$'"));
  EXPECT_THAT(lines_of(in_service(
                  "Environment=N=8\nExecStart=/bin/sh -c 'exec llama-server -c $$N -np ${P:-2}'")),
              ElementsAre("N=8 llama-server -c 8 -np 2"));
}

TEST(SystemdUnit, AFileOfVariablesOverrulesTheUnitOrLeavesThemUnknown) {
  const std::string lines =
      "EnvironmentFile=-/etc/default/chat\nEnvironment=N=8\nExecStart=llama-server -c ${N}";
  const Found found = in_service(lines, {{"chat", "# a\nexport N=1\nN = \"16\"\n"}});
  EXPECT_THAT(lines_of(found), ElementsAre("N=16 llama-server -c 16"));
  EXPECT_EQ(place_of_word(found, "16"), "chat:3");
  EXPECT_THAT(unknowns_of(in_service(lines)), ::testing::Contains("N:2"));
}

TEST(SystemdUnit, AnInstanceIsKnownOnlyFromTheFilesName) {
  const std::string text = "[Service]\nExecStart=llama-server -m %h/%i.gguf";
  EXPECT_THAT(lines_of(found_in({"a@b.service", text})), ElementsAre("llama-server -m ~/b.gguf"));
  EXPECT_THAT(unknowns_of(found_in({"a@.service", text})), ElementsAre("%i:2"));
}

TEST(SystemdUnit, DropInsApplyInTheOrderOfTheirNames) {
  const std::vector<LaunchFile> files = {
      {"o.service.d/b.conf", "[Service]\nEnvironment=A=3"},
      {"o.service",
       "[Service]\nEnvironment=A=1\nExecStart=ollama serve\nExecStartPost=ollama pull m"},
      {"o.service.d/a.conf", "[Service]\nEnvironment=A=2 B=2"}};
  const std::vector<ReadFile> read = read_launch_files(files, context_with({}));
  EXPECT_THAT(lines_of(read[0].found), IsEmpty());
  EXPECT_THAT(lines_of(read[1].found), ElementsAre("A=3 B=2 ollama serve"));
  EXPECT_EQ(read[1].found.servers.at(0).models.at(0).model, "ollama:m");
}

TEST(SystemdUnit, ReportsFlagsThatLostTheirLine) {
  EXPECT_THAT(lines_of(in_service("ExecStart=llama-server \\ \n -c 8")),
              ElementsAre(HasSubstr("3: systemd ignores")));
  EXPECT_THAT(refusal_of([] { in_service("Environment=\u201cA=1\u201d"); }),
              HasSubstr("chat.service:2: the line has a curly"));
}

TEST(SystemdUnit, AQuadletIsItsPodmanCommand) {
  const Found found =
      found_in({"a.container",
                "[Container]\nImage=docker.io/vllm/vllm-openai:v0.19.1\nShmSize=1g\n"
                "Environment=A=1\nAddDevice=nvidia.com/gpu=0\nExec=m \\\n -tp 1"});
  EXPECT_THAT(lines_of(found),
              ElementsAre("podman run --device nvidia.com/gpu=0 --shm-size 1g -e A=1 "
                          "docker.io/vllm/vllm-openai:v0.19.1 m -tp 1"));
  EXPECT_EQ(found.servers.at(0).resources.shared_memory, kGiB);
}

}  // namespace deployment_unit_test
}  // namespace kvgauge::deployment::lines_test
