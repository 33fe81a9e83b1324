#include "base/text.h"
#include "engines/command.h"
#include "lines_read.h"

namespace kvgauge::deployment::lines_test {
namespace deployment_dockerfile_test {

Found in_dockerfile(const std::string& text, const Texts& beside = {}) {
  return found_in({"Dockerfile", text}, beside);
}

Command built_command(const Found& found) {
  return launch::read_command(texts_of(found.servers.at(0).words), all_servers());
}

std::string built_words(const std::string& text, const Texts& beside = {}) {
  return join(built_command(in_dockerfile(text, beside)).words, " ");
}

TEST(Dockerfile, CmdFollowsTheBaseImagesEntryPointAndTheTagGivesTheRelease) {
  const Found found = in_dockerfile(
      "ARG V=v0.19.1\nFROM vllm/vllm-openai:${V}\nENV A=1 \\\n# why\n  B=\"x y\"\n"
      "CMD [\"m\", \\\n \"-tp\", \"2\"]");
  EXPECT_THAT(lines_of(found),
              ElementsAre("docker run -e A=1 -e B='x y' vllm/vllm-openai:v0.19.1 m -tp 2"));
  EXPECT_EQ(release_of(built_command(found)), "0.19.1");
  EXPECT_EQ(place_of_word(found, "2"), "Dockerfile:7");
  EXPECT_THAT(remarks_of(found.servers[0].remarks), HasSubstr("default of V"));
}

TEST(Dockerfile, EntryPointAndCmdCombineAsDockerHasIt) {
  EXPECT_EQ(built_words("FROM a\nENTRYPOINT [\"vllm\", \"serve\"]\nCMD [\"x\"]\nCMD [\"$M\"]"),
            "vllm serve $M");
  EXPECT_EQ(built_words("FROM a\nENV M m\nENTRYPOINT vllm serve $M\nCMD [\"-tp\", \"2\"]"),
            "vllm serve m");
  EXPECT_EQ(built_words("FROM a AS base\nARG N=2\nENV T=$N\nCMD [\"x\"]\nFROM base\nENTRYPOINT "
                        "[\"sh\", \"-c\", \"vllm serve m -tp $T $@\", \"sh\"]"),
            "vllm serve m -tp 2");
  EXPECT_EQ(built_words("# escape=`\nFROM a\nCMD vllm serve `\n m"), "vllm serve m");
  EXPECT_THAT(unknowns_of(in_dockerfile("FROM a\nARG N=2\nCMD vllm serve m -tp $N")),
              ElementsAre("N:3"));
  EXPECT_THAT(unknowns_of(in_dockerfile("FROM a\nARG N\nENV T=$N\nCMD vllm serve m -tp $T")),
              ElementsAre("N:2"));
}

TEST(Dockerfile, FollowsAScriptThatItCopiesOrWrites) {
  const Texts beside = {{"start.sh", "#!/bin/sh\nexec vllm serve $M \"$@\""}};
  const std::string end = "\nENV M=m\nENTRYPOINT [\"/app/start.sh\"]\nCMD [\"-tp\", \"2\"]";
  for (const char* middle :
       {"COPY start.sh /app/", "WORKDIR /app\nCOPY --chmod=755 . .",
        "COPY <<'E' /app/start.sh\nvllm serve $M \"$@\"\nE",
        "WORKDIR /app\nRUN echo 'vllm serve $M \"$@\"' > start.sh && chmod +x start.sh"}) {
    EXPECT_EQ(built_words(std::string("FROM a\n") + middle + end, beside), "vllm serve m -tp 2")
        << middle;
  }
}

TEST(Dockerfile, ABuildStepInstallsAndFetchesButStartsNothing) {
  const Found pinned =
      in_dockerfile("FROM a\nARG V=0.19.1\nRUN pip install \"vllm==$V\"\nCMD vllm serve m");
  EXPECT_EQ(pinned.servers.at(0).annotations.at(0).value, "vllm@0.19.1");
  const Found pulled =
      in_dockerfile("FROM ollama/ollama\nENV A=1\nRUN ollama serve & sleep 5 && ollama pull m");
  EXPECT_THAT(lines_of(pulled), ElementsAre("docker run -e A=1 ollama/ollama"));
  EXPECT_EQ(pulled.servers.at(0).models.at(0).model, "ollama:m");
}

TEST(Dockerfile, ReportsAModelOrAScriptThatItDoesNotHold) {
  EXPECT_THAT(
      unknowns_of(in_dockerfile("FROM a\nARG M= EXTRA=\nENV M=$M E=$EXTRA\nCMD vllm serve $M $E")),
      ElementsAre("M:2"));
  EXPECT_THAT(lines_of(in_dockerfile("FROM vllm/vllm-openai\nENTRYPOINT [\"/a.sh\"]")),
              ElementsAre(HasSubstr("2: The script that this line runs")));
}

TEST(Dockerfile, ReportsWhatDockerWouldNotRunAsItIsMeant) {
  EXPECT_THAT(lines_of(in_dockerfile("FROM a\nCMD ['vllm', 'serve', 'm']")),
              ElementsAre(HasSubstr("2: This list is not JSON")));
  EXPECT_THAT(refusal_of([] { in_dockerfile("FROM a\nCMD vllm serve m\n -tp 2"); }),
              HasSubstr("Dockerfile:3: Docker has no such"));
}

}  // namespace deployment_dockerfile_test
}  // namespace kvgauge::deployment::lines_test
