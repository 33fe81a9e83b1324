#include "fuzz/targets.h"

#include <cmath>
#include <cstdlib>
#include <map>

#include "ask/ask.h"
#include "ask/identify.h"
#include "ask/sent_files.h"
#include "base/text.h"
#include "client/events.h"
#include "engines/command.h"
#include "fuzz/launch_files.h"
#include "fuzz/parts.h"
#include "fuzz/replies.h"
#include "fuzz/sizing.h"
#include "input/cards.h"
#include "input/formats/gguf.h"
#include "input/formats/prometheus.h"
#include "input/model_files.h"
#include "input/offers.h"
#include "input/requests/read_requests.h"
#include "input/traces/read_trace.h"
#include "kvgauge/kvgauge.h"
#include "kvgauge/replay.h"
#include "kvgauge/report.h"
#include "local_files.h"
#include "metrics/scraped_load.h"
#include "question/options.h"
#include "report/record/record.h"
#include "servers/transcript.h"
#include "support/memory_file.h"

namespace kvgauge::fuzz {
namespace {

Source source_of(std::string_view bytes) {
  return {"input", std::make_shared<const std::string>(bytes)};
}

/// Half of all inputs are split over two cards.
Count cards_for(std::string_view input) { return 1 + std::ssize(input) % 2; }

/// A model's folder, whose first part is the config.
void model_folder(std::string_view input) {
  Parts files;
  for (const auto& [name, part] : parts_of(input)) {
    std::string& bytes = files[name.empty() ? "config.json" : name] = part;
    if (name.ends_with(".safetensors")) bytes = as_safetensors(part);
    if (name.ends_with(".gguf")) bytes = as_gguf(part);
  }
  Folder folder = memory_folder(files);
  folder.open = [&](const std::string& name) {
    if (!files.contains(name)) throw InputError(name + ": no such part");
    return memory_file(name, files.at(name));
  };
  size_everywhere(read_folder(folder, {.repository = true}, {}), cards_for(input));
}

void gguf(std::string_view input) {
  if (parts_of(input).size() > 1) return model_folder(input);
  const std::string bytes = as_gguf(input);
  File file = memory_file("input", bytes);
  accepts([&] { read_gguf_with_vocabulary(file); });
  size_everywhere(read_contents(source_of(bytes)), cards_for(input));
}

void configs(std::string_view input) {
  size_everywhere(read_contents(source_of(input)), cards_for(input));
}

void commands(std::string_view input) {
  Parts parts = parts_of(input);
  Question question{.command = shell_words(parts[""])};
  question.engine = trim(parts["--engine"]);
  question.gpu = parts.contains("--gpu") ? trim(parts["--gpu"]) : "h100:2";
  if (const auto context = to_integer(trim(parts["--context"]))) question.context = {*context};
  const Subject subject = subject_of(question, parts);
  if (parts.contains("replay")) return replay_three_requests(subject, question);
  size_question(subject, question);
}

void logs(std::string_view input) {
  Question question;
  question.model.confined = true;
  render(explain(source_of(input), question));
}

void traces(std::string_view input) {
  Parts parts = parts_of(input);
  ReplayQuestion asked{.trace = source_of(parts[""]), .points = 20, .one_speed = true};
  asked.columns = trim(parts["--columns"]);
  asked.rate = to_real(trim(parts["--rate"]));
  accepts([&] { for_each_request(open_source(asked.trace), [](const Request&) { return true; }); });
  read_trace(open_source(asked.trace), {asked.columns, asked.rate});

  asked.question.model = {.layers = 2, .kv_heads = 2, .head_dim = 8, .confined = true};
  asked.prefill_rate = 5000;
  asked.decode_rate = 50;
  asked.pool = kMiB;
  render(replay(asked));
}

void run_record(const std::string& text) {
  render(parse_record(text, "record"));
  Sheet sheet = read_sheet(source_of(R"(version = 1
      model = {name = "smollm2-135m"}
      engine = {name = "llama.cpp", command = "llama-server -m smollm2-135m -c 4096 -np 4"}
      load = {input = 400, output = 124, sequences = 4})"));
  sheet.question.model.confined = true;
  const Report made = report(sheet, {.runs = {source_of(text)}});
  render(made);
  render_html(made);
}

/// Also the other files that kvgauge defines itself, each as a part of its own.
void sheets(std::string_view input) {
  Parts parts = parts_of(input);
  if (parts.contains("record")) return run_record(parts["record"]);
  if (parts.contains("offers")) {
    read_offers(open_source({"offers", std::make_shared<const std::string>(parts["offers"])}));
    return;
  }
  if (parts.contains("cards")) return static_cast<void>(parse_cards(parts["cards"], "cards"));
  const Sheet sheet = read_sheet(source_of(parts[""]));
  const std::string written = render(sheet);
  require(accepts([&] { read_sheet(source_of(written)); }), "a sheet reads back once written");
  size_question(subject_of(sheet.question, parts), sheet.question);
}

void measurements(std::string_view input) {
  Question question{.input = Positions{512}, .output = Positions{128}, .gpu = "rtx4090"};
  question.model = {.name = "smollm2-135m", .confined = true};
  question.measured = source_of(input);
  const Answer answer = size(question);
  render(answer);
  const SpeedFigure& rate = answer.speed.value().decode;
  require(rate.low > 0 && rate.low <= rate.value && std::isfinite(rate.high), "a speed is a speed");
}

void scraped_metrics(std::string_view input) {
  const std::vector<prometheus::Scrape> scrapes = prometheus::read_scrapes(input, "input");
  const bool timed = scrapes.size() > 1 && input.size() % 2 == 0;
  const ScrapedLoad load =
      metrics::loads_in(scrapes, timed ? std::optional(60.0) : std::nullopt).front();
  require(load.input.value >= 0 && load.output.value >= 0, "a length is not negative");
  require(!load.longest || load.longest->low <= load.longest->high, "a range is in order");
  Question question{.engine = std::string(load.engine->name), .gpu = "h100"};
  question.model = {.name = "smollm2-135m", .confined = true};
  question.scraped = std::make_shared<const ScrapedLoad>(load);
  const Answer answer = size(question);
  render(answer);
  render(answer, {Style::Format::Json});
}

std::vector<std::string> events_in(std::string_view body, std::size_t piece) {
  std::vector<std::string> found;
  const auto keep = [&](std::string_view data) { found.emplace_back(data); };
  http::EventParser parser;
  for (std::size_t at = 0; at < body.size(); at += piece) {
    if (!parser.feed(body.substr(at, piece), keep)) throw InputError("an event is too large");
  }
  parser.finish(keep);
  return found;
}

void follow(const load_test::Dialect& dialect, const std::vector<Json>& stream) {
  const load_test::Burst burst{.prompts = std::vector<load_test::Prompt>(3), .keep_text = true};
  load_test::Transcript transcript(burst);
  double time = 0;
  for (const Json& json : stream) {
    load_test::Event event = dialect.event_in(json);
    if (event.error.empty()) event.error = load_test::error_in(json);
    if (event.index < burst.prompts.size()) transcript.take(event.index, event, time += 0.01);
  }
  for (std::size_t i = 0; i < burst.prompts.size(); ++i) transcript.close(i, "", 0, time);
  transcript.replies();
}

void events(std::string_view input) {
  const std::vector<std::string> whole = events_in(input, input.size());
  require(whole == events_in(input, 1 + input.size() % 7), "events do not depend on the pieces");
  std::vector<Json> stream;
  stream.reserve(whole.size());
  for (const std::string& data : whole) stream.push_back(load_test::json_in(data));
  prometheus::read_metrics(input);
  for (const char* name : {"llama.cpp", "mlx", "ollama", "lmstudio", "vllm", "sglang"}) {
    const std::unique_ptr<load_test::Dialect> dialect = load_test::dialect_named(name);
    dialect->gauges_in(input);
    follow(*dialect, stream);
  }
}

/// The first line names the route, and the rest is the body that the page sends to it.
void requests(std::string_view input) {
  using asking::Action;
  static const std::map<std::string_view, Action> kRoutes = {
      {"inspect", Action::Inspect}, {"size", Action::Size},       {"fit", Action::Fit},
      {"count", Action::Count},     {"explain", Action::Explain}, {"replay", Action::Replay},
      {"sheet", Action::Sheet},     {"check", Action::Check}};
  const std::string_view route = input.substr(0, input.find('\n'));
  Json fields = Json::parse(input.substr(route.size()), "request");
  if (route == "identify") return static_cast<void>(asking::identity_json(fields));
  if (!kRoutes.contains(route)) throw InputError("no such route");
  const Sources built_in;
  const asking::WithSentFiles sources(asking::take_sent_files(fields), built_in);
  asking::Request request = asking::request_from_json(kRoutes.at(route), fields);
  // A search over every known card takes ten seconds under the sanitizers.
  if (request.action == Action::Fit && !request.offers.contents) {
    request.offers = source_of("card,count,price\nl4,1,1\n");
  }
  const asking::Result result = asking::ask(request, sources);
  const std::string reply = asking::render_result(result, {Style::Format::Json});
  require(route == "sheet" || accepts([&] { Json::parse(reply, "reply"); }), "a reply is JSON");
}

constexpr std::string_view kMember = R"("{}": {}, )";
constexpr Target kTargets[] = {
    {"gguf", gguf, "{", kMember},
    {"safetensors", model_folder, "{", kMember},
    {"configs", configs, "{", kMember},
    {"commands", commands, " ", "{} {} "},
    {"logs", logs, "({", "{}={}, "},
    {"traces", traces, "{", kMember},
    {"sheets", sheets, "\n", "{} = {}\n"},
    {"events", events, "{", kMember},
    {"measurements", measurements, "{", kMember},
    {"metrics", scraped_metrics, "{", R"({}="{}",)"},
    {"hub", hub_replies, "{", kMember},
    {"ollama", ollama_manifests, "{", kMember},
    {"requests", requests, "{", kMember},
    {"gauges", gauges, "{", kMember},
    {"manifests", launch_files, "{", "{}: {}, "},
    {"compose", launch_files, "{", "{}: {}, "},
    {"scripts", launch_files, "\n", "{} {}\n"},
    {"units", launch_files, "\n", "{}={}\n"},
};

}  // namespace

std::span<const Target> all_targets() { return kTargets; }

void isolate() {
  setenv("KVGAUGE_OFFLINE", "1", 1);
  unsetenv("KVGAUGE_CARDS");
  // No path leads through a device.
  for (const char* folder :
       {"HF_HUB_CACHE", "HF_HOME", "HF_TOKEN_PATH", "OLLAMA_MODELS", "XDG_CONFIG_HOME"}) {
    setenv(folder, "/dev/null/none", 1);
  }
}

}  // namespace kvgauge::fuzz
