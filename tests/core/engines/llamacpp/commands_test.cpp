#include "core/engines/llamacpp/served.h"

namespace kvgauge::llamacpp {
namespace llamacpp_commands_test {

Allocation run(const std::string& line, Hardware hardware = {}) {
  Job job = job_of(model_of(kLlama8b), "", std::move(hardware));
  job.command = command_from(shell_words(line));
  EXPECT_TRUE(engine().recognises(*job.command));
  return engine().allocate(job);
}

TEST(LlamaCppFlags, HarmlessOnesPassAndOthersDowngradeTheEvidence) {
  const Allocation quiet = served(kLlama8b, "--ctx_size 8192 --port 8080 --jinja --temp 0.6 -t -1");
  EXPECT_EQ(quiet.host.kv.evidence, Evidence::Calculated);
  for (const std::string flag : {"--rpc a:1", "--override-kv llama.block_count=int:2"}) {
    const Allocation allocation = served(kLlama8b, "-c 8192 " + flag);
    EXPECT_EQ(allocation.host.kv.evidence, Evidence::Estimated) << flag;
    EXPECT_EQ(allocation.notes.at(0).level, Note::Level::Warning) << flag;
  }
}

TEST(LlamaCppFlags, VariablesServeWhereNoFlagIsGiven) {
  EXPECT_EQ(run("LLAMA_ARG_CTX_SIZE=512 llama-server").pool->blocks, 512);
  EXPECT_EQ(run("LLAMA_ARG_IMAGE_MAX_TOKENS=4096 llama-server").host.kv.evidence,
            Evidence::Estimated);
  EXPECT_EQ(run("LLAMA_ARG_CTX_SIZE=512 ./bin/llama-server -c 1024").pool->blocks, 1024);
  EXPECT_EQ(run("LLAMA_ARG_NO_KV_OFFLOAD=1 llama-server -c 8192", cards_of({80})).host.kv.bytes,
            kGiB);
  EXPECT_EQ(
      run("CUDA_VISIBLE_DEVICES=1 llama serve -c 8192", cards_of({80, 80})).devices.at(1).kv.bytes,
      kGiB);
}

TEST(LlamaCppFlags, WhatIsNotFollowedIsNamedAsAFlagOrAsAVariable) {
  for (const std::string line : {"llama-server --rpc a:1", "LLAMA_ARG_SHARD=ple.gguf llama-server",
                                 "LLAMA_ARG_LAZY_MODE=on llama-server",
                                 "LLAMA_ARG_MTMD_BATCH_MAX_TOKENS=4096 llama-server"}) {
    const Allocation allocation = run(line + " -c 8192");
    EXPECT_EQ(allocation.host.kv.evidence, Evidence::Estimated) << line;
    EXPECT_NE(note_in(allocation.notes, "unmodelled-flag"), "") << line;
  }
  EXPECT_THAT(refusal_of([] { run("LLAMA_ARG_CHECKPOINT_MIN_SPACING_NT=often llama-server"); }),
              HasSubstr("often"));
}

TEST(LlamaCppFlags, RemovedOnesAreRefusedFromTheirRelease) {
  for (const std::string flag : {"--mlock", "--mmap", "--no-mmap"}) {
    EXPECT_EQ(refusal(kLlama8b, flag), "(not refused)");
    EXPECT_THAT(refusal(kLlama8b, flag, "v0.5.0"),
                HasSubstr(flag + ": llama.cpp v0.5.0 no longer"));
    EXPECT_THAT(refusal(kLlama8b, flag, "b11146"), HasSubstr("--load-mode"));
  }
  EXPECT_EQ(refusal(kLlama8b, "-dt 0.1", "v0.9.0"), "(not refused)");
  EXPECT_THAT(refusal(kLlama8b, "-dt 0.1", "b12359"), HasSubstr("no longer has this flag"));
}

TEST(LlamaCppFlags, TheTerminalProgramsHaveOneSlot) {
  EXPECT_EQ(run("llama-cli -c 4096 -p hello").host.outputs.bytes, Bytes{4} * 128256);
  EXPECT_EQ(run("llama-completion -c 4096").host.saved.high, Bytes{});
}

TEST(LlamaCppFlags, BadValuesNameTheNearestChoice) {
  EXPECT_THAT(refusal(kLlama8b, "-ctk fp8"), HasSubstr("q8_0 is the nearest"));
  EXPECT_THAT(refusal(kLlama8b, "-fa"), HasSubstr("write -fa on"));
  EXPECT_THAT(refusal(kLlama8b, "--draft-max 8"), HasSubstr("--spec-draft-n-max"));
  EXPECT_THAT(refusal(kLlama8b, "--kv-unified-per-slot 4096"), HasSubstr("llama.cpp@v0.5.0"));
  for (const std::string flags : {"-c -5", "-c 9999999999", "-np 0", "-b 0", "-ts 1,x", "-sm all",
                                  "-ot exps", "-dev tpu", "model.gguf", "-fa maybe"}) {
    EXPECT_NE(refusal(kLlama8b, flags), "(not refused)") << flags;
  }
}

TEST(LlamaCppFlags, NameTheFilesToRead) {
  const Command command = command_from(shell_words(
      "llama-server -hf a/b:Q8_0 -hff c.gguf -md d.gguf --mmproj e.gguf --lora-scaled f.gguf:0.5"));
  std::vector<std::string> arguments;
  for (const Input& input : engine().inputs(command, {})) arguments.push_back(input.argument);
  EXPECT_THAT(arguments, ::testing::ElementsAre("a/b:c.gguf", "d.gguf", "e.gguf", "f.gguf"));
}

Job asking(const Load& load, Hardware hardware = {}) {
  auto model = std::make_shared<Model>(*model_of(kLlama8b, "Q4_K_M"));
  model->source = {.kind = Provenance::Kind::Gguf, .place = "m.gguf"};
  return {
      .model = model, .model_argument = "m.gguf", .load = load, .hardware = std::move(hardware)};
}

std::string command_text(const Job& job) { return shell_text(engine().command_for(job, {})); }

TEST(LlamaCppCommands, GiveEachSequenceItsOwnCellsAndPinTheLayers) {
  Job job = asking(uniform(3, {5000}), cards_of({24}));
  job.options.kv_dtype = "q8_0";
  EXPECT_EQ(command_text(job), "llama-server -m m.gguf -c 15360 -np 3 -ctk q8_0 -ctv q8_0 -ngl 99");
}

TEST(LlamaCppCommands, ShareTheCellsAmongSequencesOfUnequalLength) {
  EXPECT_EQ(command_text(asking({.groups = {{1, {8000}}, {3, {100}}}})),
            "llama-server -m m.gguf -c 8448 -np 4 -kvu");
}

TEST(LlamaCppCommands, KeepTheProjectorWhenAPlaceholderReplacesTheRepository) {
  auto model = std::make_shared<Model>(*model_of(kGemma12b, "Q4_K_M"));
  model->projector =
      Weights{.tensors = {{.name = "mm.0.weight", .role = Role::Tower, .bytes = kGiB}}};
  Job job{.model = model, .command = command_from(shell_words("llama-server -hf a/b -c 4096"))};
  const Bytes with_projector = engine().allocate(job).host.weights.bytes;

  job.command = engine().command_for(job, {.model = true});
  EXPECT_THAT(shell_text(*job.command), HasSubstr("--mmproj '<"));
  EXPECT_EQ(engine().allocate(job).host.weights.bytes, with_projector);

  job.command = command_from(shell_words("llama-server -hf a/b -c 4096 --no-mmproj"));
  EXPECT_THAT(shell_text(engine().command_for(job, {.model = true})),
              ::testing::Not(HasSubstr("--mmproj '<")));
}

TEST(LlamaCppCommands, HoldTheirLoadInEveryRelease) {
  for (const std::string release : {"b5649", "b6191", "b6999", "b7423", "b9222", "v1.0.0"}) {
    for (const Load& load : {uniform(1, {1}), uniform(1, {257}), uniform(7, {4097}),
                             Load{.groups = {{2, {30000}}, {5, {77}}}, .output = Positions{9}}}) {
      Job job = asking(load, cards_of({24, 12}));
      job.release = release;
      job.options.kv_dtype = "q4_0";
      job.command = engine().command_for(job, {});
      const Allocation allocation = engine().allocate(job);
      EXPECT_TRUE(allocation.holds_load->yes) << release << shell_text(*job.command);
      EXPECT_FALSE(allocation.spill) << release;
      EXPECT_EQ(engine().command_for(job, {}), job.command);
    }
  }
}

TEST(LlamaCppCommands, RefuseOptionsOfOtherEngines) {
  Job job = asking(uniform(1, {4096}));
  job.options = {.kind = "quantized"};
  EXPECT_THAT(refusal_of([&] { command_text(job); }), HasSubstr("--kv-dtype q8_0"));
  job.options = {.block_size = Positions{16}};
  EXPECT_THAT(refusal_of([&] { command_text(job); }), HasSubstr("not blocks"));
}

Bytes fullest_card(const Job& job) {
  const Allocation allocation = engine().allocate(job);
  Bytes most = Bytes{} - 1000 * kGiB;
  for (std::size_t i = 0; i < allocation.devices.size(); ++i) {
    most = std::max(most, total(allocation.devices[i]).bytes - job.hardware.cards[i].usable.bytes);
  }
  return most;
}

TEST(LlamaCppLevers, TheLastChangeOfEachLeavesTheFullestCardLessFull) {
  for (const std::string_view config : {kGemma12b, kQwen30bMoe}) {
    const Job job =
        job_of(model_of(config), "-c 32768 -ngl 99 -ts 1,1 -fa off --swa-full", cards_of({24, 8}));
    const std::vector<Lever> levers = engine().levers(job);
    EXPECT_EQ(levers.size(), 7);
    for (const Lever& lever : levers) {
      EXPECT_LT(fullest_card(lever.back().job), fullest_card(job)) << lever.back().summary;
    }
  }
}

TEST(LlamaCppLevers, OffloadingStatesWhatEachTokenThenReads) {
  const Job job = job_of(model_of(kQwen30bMoe), "-c 8192 -ngl 99", cards_of({24}));
  int priced = 0;
  for (const Lever& lever : engine().levers(job)) {
    const Change& change = lever.at(lever.size() / 2);
    const std::optional<Spill> spill = engine().allocate(change.job).spill;
    if (!spill) continue;
    EXPECT_THAT(change.price, HasSubstr(readable(spill->per_token))) << change.summary;
    ++priced;
  }
  EXPECT_EQ(priced, 3);
}

}  // namespace llamacpp_commands_test
}  // namespace kvgauge::llamacpp
