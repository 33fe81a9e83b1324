#include "serve/routes.h"

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

#include "base/json.h"
#include "base/text.h"
#include "support/expect.h"
#include "support/files.h"
#include "support/mock_sites.h"
#include "support/program.h"
#include "support/tiny_model.h"

namespace kvgauge::serve {
namespace serve_routes_test {

constexpr const char* kTrace = "timestamp,input_tokens,output_tokens\n0,100,20\n1,300,40\n";
constexpr const char* kLog =
    "llama_context: n_ctx = 4096\n"
    "llama_kv_cache:        CPU KV buffer size =   512.00 MiB\n";

Response post(std::string_view route, const std::string& body) {
  return respond({"POST", fmt::format("/api/{}", route), {}, body});
}

Response get(const std::string& path) { return respond({"GET", path}); }

/// The message of a 400.
std::string complaint(std::string_view route, const std::string& body) {
  const Response response = post(route, body);
  if (response.status != kBadRequest) return fmt::format("(status {})", response.status);
  return *Json::parse(response.body, "reply")["error"].string();
}

std::string file_json(const std::string& name, const std::string& text) {
  return Json(Json::Object{{"name", name}, {"text", text}}).dump();
}

void expect_same(const Response& response, const std::string& line) {
  EXPECT_EQ(response.status, kOk) << response.body;
  // Only the page needs the question back, for its address.
  std::string body = response.body;
  if (const std::size_t at = body.find(",\n  \"shareable\""); at != std::string::npos) {
    body.replace(at, std::string::npos, "\n}\n");
  }
  EXPECT_EQ(body, run_line(line).output) << line;
}

TEST(CheckRoute, ReadsTheFilesThatAreSentAndNoOthers) {
  const ScopedVariable offline("KVGAUGE_OFFLINE", "1");
  const ScopedVariable length("LENGTH", "2048");
  const std::string compose = file_json("compose.yaml", R"(services:
  chat:
    image: vllm/vllm-openai
    gpus: all
    command: Qwen/Qwen3-8B --max-model-len ${LENGTH}
)");
  const auto checked = [](const std::string& files) {
    return Json::parse(
        post("check", fmt::format(R"({{"gpu": "l40s", "files": [{}]}})", files)).body, "reply");
  };
  const Json with_values = checked(compose + "," + file_json(".env", "LENGTH=4096\n"));
  EXPECT_EQ(with_values["fits"], Json(true));
  EXPECT_EQ(with_values["servers"].array()->at(0)["load"]["longest"], Json(4096));
  EXPECT_EQ(checked(compose)["cannot_tell"], Json(true));

  const ScratchFolder folder;
  const std::string path = folder.write("start.sh", "#!/bin/sh\nvllm serve Qwen/Qwen3-8B\n");
  for (const std::string& name : {path, folder.path().string()}) {
    EXPECT_THAT(checked(Json(name).dump())["errors"].dump(),
                HasSubstr("no file is opened by name"));
  }
}

TEST(Routes, GiveWhatTheCommandsGive) {
  expect_same(get("/api/cards"), "cards --json");
  expect_same(get("/api/models"), "models --json");
  expect_same(post("inspect", R"({"model": "gemma-3-1b"})"), "inspect gemma-3-1b --json");
  expect_same(post("size", R"({"model": "qwen3-8b", "context": "32k", "gpu": "rtx3060"})"),
              "size qwen3-8b --context 32k --gpu rtx3060 --json");
  expect_same(post("size", R"({"gpu": "h100", "command": "vllm serve qwen3-8b -tp 1"})"),
              "size --gpu h100 --json -- vllm serve qwen3-8b -tp 1");
  expect_same(post("size", R"({"model": "gpt2", "context": 512, "engine": "all"})"),
              "size gpt2 --context 512 --engine all --json");
  expect_same(
      post("size", R"({"model": "gpt2", "context": [512, "1k"], "sequences": [1, 2],
                               "kv_heads": [4, 12], "kv_dtype": ["f16", "fp8"]})"),
      "size gpt2 --context 512,1k --sequences 1,2 --kv-heads 4,12 --kv-dtype f16,fp8 --json");
  expect_same(post("fit", R"({"model": "gpt2", "gpu": "t4"})"), "fit gpt2 --gpu t4 --json");
}

TEST(Routes, ListTheEnginesForThePage) {
  const Json engines = Json::parse(get("/api/engines").body, "reply")["engines"];
  ASSERT_NE(engines.array(), nullptr);
  EXPECT_EQ(engines.array()->front()["name"], Json("formula"));
}

TEST(Routes, TakeLogsAndTracesAsText) {
  const ScratchFolder folder;
  const std::string log = folder.write("server.log", kLog);
  expect_same(post("explain",
                   fmt::format(R"({{"model": "llama-3.1-8b", "log": {}}})", file_json(log, kLog))),
              fmt::format("explain llama-3.1-8b {} --json", log));

  const std::string trace = folder.write("trace.csv", kTrace);
  expect_same(post("replay", fmt::format(R"({{"model": "gpt2", "trace": {}, "prefill_rate": 500,
                  "decode_rate": 2.5, "max_sequences": 1, "points": 10, "timeout": 20, "rate": 2,
                  "seed": 7, "pool": "1GiB", "one_speed": true}})",
                                         file_json(trace, kTrace))),
              fmt::format("replay gpt2 --trace {} --prefill-rate 500 --decode-rate 2.5 --points 10 "
                          "--max-sequences 1 --timeout 20 --rate 2 --seed 7 --pool 1GiB "
                          "--one-speed --json",
                          trace));
}

TEST(Routes, TakeOffersRequestsTracesAndSheetsAsText) {
  const ScratchFolder folder;
  const auto expect_same_with = [&](std::string_view route, const std::string& key,
                                    const std::string& name, const std::string& text,
                                    const std::string& line) {
    const std::string path = folder.write(name, text);
    std::string model = key == "model" ? "" : R"("model": "gpt2", )";
    if (contains(line, "--gpu")) model += R"("gpu": "t4", )";
    expect_same(post(route, fmt::format(R"({{{}"{}": {}}})", model, key, file_json(path, text))),
                fmt::format("{} {} --json", line, path));
  };
  expect_same_with("fit", "offers", "o.csv", "card,price\nl4,1\n", "fit gpt2 --offers");
  expect_same_with("fit", "trace", "t.csv", kTrace, "fit gpt2 --gpu t4 --trace");
  expect_same_with("size", "requests", "r.csv", kTrace, "size gpt2 --gpu t4 --requests");
  expect_same_with("size", "model", "s.toml", "version = 1\nmodel.name = 'gpt2'\nload.context = 9",
                   "size");
}

TEST(Routes, AnswerInTheLanguageOfTheBody) {
  expect_same(post("size", R"({"model": "gpt2", "context": "4k", "lang": "vi"})"),
              "size gpt2 --context 4k --lang vi --json");
  EXPECT_THAT(post("size", R"({"model": "gpt2", "context": "4k", "lang": "vi"})").body,
              HasSubstr("1.024"));
  EXPECT_THAT(complaint("size", R"({"lang": "xx"})"), HasSubstr("choose en or vi"));
}

TEST(Routes, PickModelsButListNoFolder) {
  expect_same(post("fit", R"({"for": "embedding", "ram": "8GB"})"),
              "fit --for embedding --ram 8GB --json");
  const ScratchFolder folder;
  folder.write("a.gguf", tiny_gguf());
  EXPECT_THAT(complaint("fit", R"({"on_disk": true, "ram": "8GB"})"),
              HasSubstr("no folder is listed"));
  EXPECT_THAT(
      complaint("fit", fmt::format(R"({{"folder": "{}", "ram": "8GB"}})", folder.path().string())),
      HasSubstr("no folder is listed"));
}

TEST(Routes, WriteNoFile) {
  const ScratchFolder folder;
  const std::string path = folder.path() / "written";
  EXPECT_THAT(complaint("size", fmt::format(R"({{"model": "gpt2", "save": "{}"}})", path)),
              HasSubstr("no file is written"));
  EXPECT_THAT(complaint("replay", fmt::format(R"({{"model": "gpt2", "chart": "{}"}})", path)),
              HasSubstr("no file is written"));
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST(Routes, TakeAModelInBase64) {
  // {"model_type":"gpt2","n_layer":3}, and the same with one and with two spaces after it
  for (const char* end : {"", "IA==", "ICA="}) {
    const Response response =
        post("inspect", fmt::format(R"({{"model": {{"base64": "{}{}"}}}})",
                                    "eyJtb2RlbF90eXBlIjoiZ3B0MiIsIm5fbGF5ZXIiOjN9", end));
    EXPECT_EQ(Json::parse(response.body, "reply")["model"]["layers"], Json(3)) << response.body;
  }
  EXPECT_THAT(complaint("inspect", R"({"model": {"base64": "e30*"}})"), HasSubstr("base64"));
}

TEST(Routes, GiveASheetThatAsksTheSameQuestion) {
  const Response sheet = post("sheet", R"({"model": "qwen3-8b", "context": 4096, "gpu": "h100"})");
  const ScratchFolder folder;
  EXPECT_EQ(json_from("size " + folder.write("sheet.toml", sheet.body))["devices"],
            json_from("size qwen3-8b --context 4096 --gpu h100")["devices"]);
}

TEST(Routes, RefuseInTheCommandsWords) {
  EXPECT_EQ("kvgauge: " + complaint("size", R"({"model": "gpt2", "gpu": "h1000"})") + "\n",
            run_line("size gpt2 --gpu h1000").messages);
}

TEST(Routes, NameWhatIsWrongWithABody) {
  EXPECT_THAT(complaint("size", "{"), HasSubstr("request:1:"));
  EXPECT_THAT(complaint("size", "[]"), HasSubstr("expected an object"));
  EXPECT_THAT(complaint("size", R"({"contxt": 1})"), HasSubstr("did you mean context"));
  EXPECT_THAT(complaint("size", R"({"model": "gpt2", "context": []})"), HasSubstr("empty list"));
  EXPECT_THAT(complaint("size", R"({"engine": "all", "context": [1, 2]})"), HasSubstr("one load"));
  EXPECT_THAT(complaint("replay", R"({"trace": {"text": ""}, "rate": "fast"})"),
              HasSubstr("--rate fast: not a number"));
}

TEST(Routes, OpenNoFileThatARequestNames) {
  const ScratchFolder folder;
  const std::string config = folder.write("config.json", kTinyConfig);
  const std::string gguf = folder.write("tiny.gguf", tiny_gguf());
  const std::string yaml = folder.write("serve.yaml", "max-model-len: 512\n");
  const std::string cards = folder.write("cards.toml", "");
  ASSERT_EQ(run_line("size --context 8 " + config).status, cli::kAnswered);

  for (const auto& [route, body] : {
           std::pair{"inspect", fmt::format(R"({{"model": "{}"}})", config)},
           {"size", fmt::format(R"({{"model": "{}"}})", folder.path().string())},
           {"size", std::string(R"({"model": "-"})")},
           {"fit", fmt::format(R"({{"command": "llama-server -m {}"}})", gguf)},
           {"sheet", fmt::format(R"({{"command": "llama-server -m gpt2 -md {}"}})", gguf)},
           {"size", fmt::format(R"({{"command": "vllm serve gpt2 --config {}"}})", yaml)},
           {"size", fmt::format(R"({{"model": "gpt2", "gpu": "t4", "cards": "{}"}})", cards)},
           {"size", fmt::format(R"({{"model": "{}"}})", cards)},
           {"size", fmt::format(R"({{"model": "gpt2", "requests": "{}"}})", yaml)},
           {"count", fmt::format(R"({{"model": "gpt2", "requests": "{}"}})", yaml)},
           {"count", fmt::format(R"({{"model": "{}", "requests": {{"text": "a"}}}})", gguf)},
           {"count",
            fmt::format(
                R"({{"model": "gpt2", "requests": {{"text": "a"}}, "chat_template": "{}"}})",
                yaml)},
           {"fit", fmt::format(R"({{"model": "gpt2", "offers": "{}"}})", yaml)},
           {"explain", fmt::format(R"({{"log": "{}"}})", folder.write("a.log", kLog))},
           {"replay", fmt::format(R"({{"trace": {{"name": "{}"}}}})", folder.write("t", kTrace))},
       }) {
    EXPECT_THAT(complaint(route, body), HasSubstr("is opened by name here")) << body;
  }
  EXPECT_THAT(complaint("size", R"({"confined": false})"), HasSubstr("not a known key"));
}

TEST(Routes, TakeAFilesNameAsALabelAlone) {
  const ScratchFolder folder;
  const std::string on_disk = folder.write("config.json", kTinyConfig);
  const std::string sent = file_json(on_disk, R"({"model_type": "gpt2", "n_layer": 3})");
  const Response response = post("inspect", fmt::format(R"({{"model": {}}})", sent));
  EXPECT_EQ(Json::parse(response.body, "reply")["model"]["layers"], Json(3));
}

TEST(Routes, FetchHubIdsAndNoOtherAddress) {
  MockSites sites;
  sites.hub_files["config.json"] = kTinyConfig;
  const LoopbackServer other([](const HttpRequest&) { return HttpResponse{.body = tiny_gguf()}; });
  for (const char* form : {R"({{"model": "{}/tiny.gguf"}})",
                           R"({{"command": "llama-server --model-url {}/tiny.gguf"}})"}) {
    EXPECT_EQ(post("size", fmt::format(fmt::runtime(form), other.address())).status, kBadRequest);
  }
  EXPECT_EQ(post("size", R"({"model": "ollama:tiny"})").status, kBadRequest);
  EXPECT_TRUE(other.requests().empty());
  EXPECT_TRUE(sites.server.requests().empty());

  expect_same(post("inspect", R"({"model": "org/name"})"), "inspect org/name --json");
}

TEST(Routes, ServeThePageAndNothingElse) {
  EXPECT_THAT(get("/").body, HasSubstr("page.js"));
  EXPECT_THAT(get("/licenses.txt").body, HasSubstr("chart.js"));
  EXPECT_EQ(get("/../CMakeLists.txt").status, kNotFound);
  EXPECT_EQ(get("/api/size").status, kWrongMethod);
  EXPECT_EQ(post("cards", "{}").status, kWrongMethod);
}

}  // namespace serve_routes_test
}  // namespace kvgauge::serve
