// A made-up secret, in every form that was thought of, against everything that kvgauge gives out.

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/text.h"
#include "engines/command.h"
#include "kvgauge/sheet.h"
#include "kvgauge/verify.h"
#include "report/record/record.h"
#include "secrets/safe_command.h"
#include "serve/routes.h"
#include "support/expect.h"
#include "support/files.h"
#include "support/program.h"
#include "support/tiny_model.h"

namespace kvgauge::secrets {
namespace secrets_leaks_test {

using ::testing::Not;

constexpr const char* kSecret = "zq7Xv-made-up";

/// "%" stands for the secret, and a word between angle brackets for an engine's plain command.
// clang-format off
constexpr const char* kForms[] = {
    "<vllm> --api-key %", "<vllm> --api-key=%", "<vllm> --api_key %", "<vllm> --api-k %",
    "<vllm> --api-key first %", "<vllm> --hf-token %", "<vllm> --hf-tok=%",
    "<vllm> --api-key ${KEY:-%}", "<vllm> --api-key $(echo %)",
    "<vllm> --otlp-traces-endpoint https://me:%@traces.example/v1",
    "<vllm> --otlp-traces-endpoint 'https://traces.example/v1?zork=%'",
    "<vllm> --lora-modules a=s3://me:%@bucket/a",
    R"(<vllm> --model-loader-extra-config '{"tensorizer_config": {"s3_secret_access_key": "%"}}')",
    R"(<vllm> --kv-transfer-config '{"kv_role": "kv_both", "extra": {"zork": ["%"]}}')",
    R"(<vllm> --kv-events-config '{"endpoint": "tcp://me:%@events.example:5557"}')",
    R"(<vllm> --hf-overrides '{"num_hidden_layers": 2, "frob": "%"}')",
    R"(<vllm> --speculative-config '{"method": "ngram", "num_speculative_tokens": 2, "x": "%"}')",
    R"(<vllm> --media-io-kwargs '{"broken": "%"')",
    "<vllm> --model-loader-extra-config.password %", "<vllm> --additional-config.a.b=%",
    "<sglang> --api-key %", "<sglang> --admin-api-key=%", "<sglang> --ssl-keyfile-password %",
    "<sglang> --sidecar-args 'pass %'", R"(<sglang> --extra-metric-labels '{"team": "%"}')",
    "<llama> --api-key %", "<llama> --api-key a,%", "<llama> -hft %", "<llama> --hf-token %",
    R"(<llama> --webui-config '{"mcpServers": {"a": {"env": {"ZORK": "%"}}}}')",
    "HF_TOKEN=% <vllm>", "VLLM_API_KEY=% <vllm>", "AWS_SECRET_ACCESS_KEY=% <vllm>",
    "ZORK=% <vllm>", "zork=% <sglang>", "VLLM_ZORK=% <vllm>", "MY_SERVICE_NAME=% <vllm>",
    "HTTPS_PROXY=me:%@proxy <vllm>", "HF_ENDPOINT=%@mirror <vllm>", "<vllm> --host me:%@box",
    "ZORK=% ZORK=1 <vllm>", "env DB_PASS=% <llama>", "LLAMA_API_KEY=% <llama>",
    "HTTPS_PROXY=http://me:%@proxy.example:3128 <vllm>", "https_proxy=me:%@proxy:3128 <llama>",
    "HF_ENDPOINT='https://mirror.example/?token=%' <vllm>", "OLLAMA_API_KEY=% <ollama>",
    "FROB=% <ollama>", "export ZORK=%; <vllm> --api-key $ZORK",
    "cd /srv && export HF_TOKEN=% && <vllm>", "ZORK=% sudo <llama>",
    "huggingface-cli login --token % && <vllm>", "wandb login % && <vllm>",
    "echo % | docker login -u me --password-stdin && <vllm>", "docker login -p% && <vllm>",
    "pip install -i https://me:%@index.example/simple vllm && <vllm>",
    "<vllm> & curl -H 'Authorization: Bearer %' localhost:8000/health",
    "curl https://hooks.example/services/% ; <vllm>", "sshpass -p % ssh box <vllm>",
    "srun --export=ALL,ZORK=% <vllm>", "apptainer exec --env ZORK=% image.sif <vllm>",
    "bash -c 'ZORK=% <vllm> --api-key %'", "docker run -e HF_TOKEN=% <image>",
    "docker run --env=HF_TOKEN=% <image>", "docker run -eZORK=% <image>",
    "docker run --env-file .env --label zork=% <image>", "docker run <image> --api-key %",
    "docker run --health-cmd 'curl -u me:% localhost' <image>",
    "docker run --mount type=volume,dst=/m,volume-opt=o=password=% <image>",
    ("services:\n  a:\n    image: vllm/vllm-openai\n    environment: {ZORK: '%'}\n"
    "    command: qwen3-0.6b --max-model-len 512 --api-key %"),
};

/// These may be refused, or lead to no verdict.
constexpr const char* kFaultyForms[] = {
    "<vllm> --zork %", "<vllm> --zork=%", "<vllm> %", "<vllm> '--api-key %'", "<vllm> --api-key:%",
    "<llama> --connect-code %", "<llama> -hft%", "<llama> %", "<sglang> %", "ollama serve %", "<vllm> \u2013api-key=%",
    "<vllm> --api-key\n% --port 1", "<vllm> --api-key '%", "zork --key %",
    R"(<vllm> --hf-overrides '{"frob": %}')", "vllm serve s3://me:%@bucket/model",
    "llama-server -mu 'https://me:%@files.example/a.gguf?sig=%'", "vllm serve 'org/name?token=%'",
};
// clang-format on

std::string line_for(const std::string& form, const std::string& secret = kSecret) {
  std::string line = join(split(form, '%'), secret);
  for (const auto& [name, command] :
       {std::pair<std::string, const char*>{"<vllm>", "vllm serve qwen3-0.6b --max-model-len 512"},
        {"<image>", "--gpus all vllm/vllm-openai qwen3-0.6b --max-model-len 512"},
        {"<sglang>", "python -m sglang.launch_server --model-path qwen3-0.6b --context-length 512"},
        {"<llama>", "llama-server -m tiny.gguf -c 512"},
        {"<ollama>", "OLLAMA_CONTEXT_LENGTH=512 ollama run tiny.gguf"}}) {
    if (contains(line, name)) line.replace(line.find(name), name.size(), command);
  }
  return line;
}

std::string safe_line(const std::string& line) {
  Screen screen;
  return shell_text(command_from(safe_command(shell_words(line), screen)));
}

class Leaks : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    std::filesystem::current_path(folder_.path());
    folder_.write("tiny.gguf", tiny_gguf());
    folder_.write("tiny/config.json",
                  Json::parse(kTinyConfig, "").set("max_position_embeddings", 512).dump());
    folder_.write("trace.csv", "timestamp,input_tokens,output_tokens\n0,100,10\n");
  }
  void TearDown() override { std::filesystem::current_path(before_); }

  static std::string text_of(const char* path) {
    std::ifstream file(path);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  /// Runs the program, with `command` after `--`.
  static cli::Outcome said_by(const std::string& options, const std::string& command = "") {
    std::vector<std::string> words = split(options, ' ');
    if (!command.empty()) words.insert(words.end(), {"--", command});
    cli::Outcome outcome = cli::run(words);
    EXPECT_THAT(outcome.output + outcome.messages, Not(HasSubstr(kSecret))) << options;
    if (std::erase(words, "--json") == 0) words.insert(words.begin() + 1, "--json");
    const cli::Outcome other_form = cli::run(words);
    EXPECT_THAT(other_form.output + other_form.messages, Not(HasSubstr(kSecret))) << options;
    return outcome;
  }

  /// As a person might have written it, or as the first release saved it.
  std::string sheet_with(const std::string& line) const {
    std::string text = fmt::format(
        "version = 1\n[engine]\ncommand = {}\n[load]\ninput = 99\noutput = 9\nsequences = 1\n",
        Json(line).dump());
    folder_.write("own.toml", text);
    return text;
  }

  const ScopedVariable offline_{"KVGAUGE_OFFLINE", "1"};
  std::filesystem::path before_ = std::filesystem::current_path();
  ScratchFolder folder_;
};

TEST_P(Leaks, NoAnswerOrSheetHoldsTheSecret) {
  const std::string line = line_for(GetParam());
  const cli::Outcome sized = said_by("size --json --gpu l4 --save saved.toml", line);
  EXPECT_THAT(text_of("saved.toml"), Not(HasSubstr(kSecret)));
  said_by("size --gpu l4 --context 600", line);
  // The tiny model has so few positions that the search is short.
  const cli::Outcome fitted = said_by(fmt::format("fit {}--gpu l4 --context 256 --sequences 1",
                                                  contains(line, "qwen") ? "tiny " : ""),
                                      line);
  said_by("replay --trace trace.csv --gpu l4 --one-speed", line);
  folder_.write("a.log", contains(line, "llama")
                             ? "llama_kv_cache: CPU KV buffer size = 1.00 MiB"
                             : "[gpu_worker.py:1] Available KV cache memory: 1 GiB");
  said_by("explain a.log", line);
  for (const char* route : {"/api/size", "/api/sheet"}) {
    const Json body = Json::Object{{"command", line}, {"model", "qwen3-0.6b"}};
    EXPECT_THAT(serve::respond({.method = "POST", .path = route, .body = body.dump()}).body,
                Not(HasSubstr(kSecret)));
  }
  if (std::ranges::count(kForms, GetParam()) == 0) return;

  ASSERT_FALSE(sized.output.empty()) << sized.messages;
  EXPECT_FALSE(fitted.output.empty()) << fitted.messages;
  const Json first = Json::parse(sized.output, "");
  for (const cli::Outcome& again :
       {run_line("size --json saved.toml"),
        cli::run({"size", "--json", "--gpu", "l4", "--", *first["command"].string()})}) {
    ASSERT_FALSE(again.output.empty()) << again.messages;
    const Json second = Json::parse(again.output, "");
    for (const char* part : {"cache", "devices", "host", "load", "command", "fits"}) {
      EXPECT_EQ(second[part].dump(), first[part].dump()) << part;
    }
  }
}

TEST_P(Leaks, NoRecordOrReportHoldsTheSecret) {
  const std::string line = line_for(GetParam());
  const std::string sheet = sheet_with(line);
  said_by("verify own.toml --dry-run");
  if (std::ranges::count(kForms, GetParam()) == 0) {
    folder_.write("far/own.toml", sheet);
    for (const char* options : {"report own.toml", "size far/own.toml", "count own.toml trace.csv",
                                "size own.toml --engine vllm"}) {
      said_by(options);
    }
    return;
  }

  // A record of the first release, whose server repeated the secret.
  const std::string stand_in = "stand-in-for-it";
  kvgauge::Run run = dry_run(read_sheet({"own.toml"}), {.url = "localhost:1"});
  run.cases[0].outcome = Outcome::Failed;
  run.cases[0].reason = "the server said: " + stand_in;
  Json old = Json::parse(record_text(run), "");
  EXPECT_THAT(old.dump(), Not(HasSubstr(kSecret)));
  const std::vector<std::string> words = shell_words(line);
  old.set("sheet", sheet);
  old.set("server", Json(old["server"]).set("command", Json::Array(words.begin(), words.end())));
  std::string text = old.dump();
  if (contains(line, fmt::format("key {}", kSecret))) {
    text.replace(text.find(stand_in), stand_in.size(), kSecret);
  }
  folder_.write("old.json", text);
  const cli::Outcome report = said_by("report own.toml old.json --html page.html");
  EXPECT_FALSE(report.output.empty()) << report.messages;
  EXPECT_THAT(text_of("page.html"), Not(HasSubstr(kSecret)));
}

INSTANTIATE_TEST_SUITE_P(Sound, Leaks, ::testing::ValuesIn(kForms));
INSTANTIATE_TEST_SUITE_P(Faulty, Leaks, ::testing::ValuesIn(kFaultyForms));

class OtherLeaks : public Leaks {};

TEST_F(OtherLeaks, AModelsAddressLosesItsLogin) {
  for (const char* model : {"https://me:%@files.example/a.gguf", "s3://me:%@bucket/a",
                            "https://huggingface.co/org/name?token=%"}) {
    for (const char* command : {"size {}", "inspect {}", "count {} trace.csv", "fit {}"}) {
      said_by(fmt::format(fmt::runtime(command), line_for(model)));
    }
  }
  sheet_with(line_for("<vllm>"));
  said_by(line_for("verify own.toml --url http://me:%@localhost:1"));
}

TEST_F(OtherLeaks, ALogsSecretIsNotRepeated) {
  folder_.write("a.log", line_for(R"(
INFO [utils.py:233] non-default args: {'model': 'qwen3-0.6b', 'zork': ['%'], 'hf_overrides': {'frob': '%'}}
Traceback (most recent call last):
ValueError: the store turned % down
)"));
  const cli::Outcome outcome = said_by("explain a.log");
  EXPECT_THAT(outcome.output, HasSubstr("the store turned (hidden) down"));
  EXPECT_THAT(outcome.output, HasSubstr("${FROB:?left out}"));
}

TEST_F(OtherLeaks, AnswersSayWhatWasLeftOut) {
  const std::string line = line_for("ZORK=%1 <vllm> --api-key %2");
  EXPECT_THAT(said_by("size --save s.toml", line).messages, HasSubstr("--api-key, ZORK"));
  const Json body = Json::Object{{"command", line}};
  const Json reply = Json::parse(
      serve::respond({.method = "POST", .path = "/api/size", .body = body.dump()}).body, "");
  EXPECT_EQ(reply["shareable"]["command"], Json(safe_line(line)));
  EXPECT_EQ(reply["shareable"]["left_out"].dump(), Json(Json::Array{"--api-key", "ZORK"}).dump());
}

TEST(SafeCommand, RefersToAVariableThatStopsAShellWithoutIt) {
  EXPECT_EQ(safe_line("ZORK=abc vllm serve m --api-key k1"),
            R"(ZORK="${ZORK:?left out}" vllm serve m --api-key "${VLLM_API_KEY:?left out}")");
  EXPECT_EQ(safe_line(R"(vllm serve m --additional-config '{"pin":"abc","size":4096}')"),
            R"(vllm serve m --additional-config '{"pin":"'"${PIN:?left out}"'","size":4096}')");
}

TEST(SafeCommand, KeepsWhatIsHarmless) {
  for (const char* line :
       {"CUDA_VISIBLE_DEVICES=0,1 NCCL_P2P_DISABLE=1 NCCL_DEBUG=INFO HF_HOME=/data vllm serve "
        "org/name -tp 2 --host 0.0.0.0 --port 8000 --served-model-name a b --tool-call-parser "
        "hermes --chat-template t.jinja --api-key $KEY -O3 --seed 123456",
        R"(vllm serve m --hf-overrides '{"rope_scaling": {"rope_type": "yarn", "factor": 4.0}}')",
        R"(llama-server -m a.gguf -t 128 --temp 0.6 -a mine --api-key-file keys --jinja )"
        R"(--chat-template-kwargs '{"reasoning_effort": "high"}' -ot 'blk.1(a)?exps=CPU')",
        "cd /srv && source .venv/bin/activate && numactl -N 0 sglang serve org/name > a.log 2>&1",
        "sudo docker run --rm --gpus all -v ~/hf:/root/hf -p 8000:8000 --ipc=host -e HF_TOKEN "
        "--env-file .env vllm/vllm-openai:v0.11.0 --model org/name",
        R"(ollama serve & sleep 2 && kill -0 $! && printf '%s\n' 'FROM ./a.gguf' )"
        R"('PARAMETER num_ctx 4096' | ollama create mine -f /dev/stdin && ollama run mine)",
        "docker run -d --name o ollama/ollama && docker exec -it o ollama run qwen3:8b",
        "OLLAMA_HOST=0.0.0.0:11434 OLLAMA_KEEP_ALIVE=24h OLLAMA_KV_CACHE_TYPE=q8_0 "
        "OLLAMA_CONTEXT_LENGTH=32768 OLLAMA_GPU_OVERHEAD=1000000 ollama run qwen3:8b"}) {
    Screen screen;
    EXPECT_EQ(shell_text(command_from(safe_command(shell_words(line), screen))),
              shell_text(command_from(shell_words(line))));
    EXPECT_THAT(screen.left_out().places, ::testing::IsEmpty()) << line;
  }
}

}  // namespace secrets_leaks_test
}  // namespace kvgauge::secrets
