#include "question/options.h"

#include <algorithm>
#include <array>

namespace kvgauge::asking {
namespace {

template <typename Value>
Value& member_in(Request& request, Value Request::*member) {
  return request.*member;
}
template <typename Value>
Value& member_in(Request& request, Value Question::*member) {
  return request.question.*member;
}
template <typename Value>
Value& member_in(Request& request, Value ModelChoice::*member) {
  return request.question.model.*member;
}
template <typename Value>
Value& member_in(Request& request, Value Variations::*member) {
  return request.variations.*member;
}

template <auto Member>
Field at(Request& request) {
  return &member_in(request, Member);
}

constexpr unsigned bit_of(Action action) { return 1U << static_cast<unsigned>(action); }

constexpr unsigned kInspect = bit_of(Action::Inspect);
constexpr unsigned kSize = bit_of(Action::Size) | bit_of(Action::Sheet);
constexpr unsigned kFit = bit_of(Action::Fit);
constexpr unsigned kCount = bit_of(Action::Count);
constexpr unsigned kReplay = bit_of(Action::Replay);
constexpr unsigned kExplain = bit_of(Action::Explain);
constexpr unsigned kCheck = bit_of(Action::Check);
constexpr unsigned kWithLoad = kSize | kFit;
constexpr unsigned kWithTrace = kFit | kReplay;
constexpr unsigned kWithCache = kWithLoad | kReplay;
constexpr unsigned kWithEngine = kWithCache | kExplain;
constexpr unsigned kWithModel = kWithEngine | kInspect;
constexpr unsigned kEveryAction = ~0U;

constexpr Message kModelGroup = Message("Model");
constexpr Message kPicksGroup =
    Message("Without a model: what this machine runs, or that of --gpu and --ram");
constexpr Message kFilesGroup = Message("Servers");
constexpr Message kVerdictGroup = Message("Pass criteria");
constexpr Message kLoadGroup = Message("Load");
constexpr Message kEngineGroup = Message("Engine");
constexpr Message kHardwareGroup = Message("Hardware");
constexpr Message kRequestsGroup = Message("Requests");
constexpr Message kTraceGroup = Message("Trace");
constexpr Message kSpeedGroup = Message("Speed (estimated from --gpu unless given)");
constexpr Message kPlanGroup = Message("Plans");
constexpr Message kLimitsGroup = Message("Limits for --trace");
constexpr Message kOutputGroup = Message("Output");

using Form = Option::Form;

constexpr Option for_trace(Option option) {
  option.needs_trace = true;
  return option;
}

// The order is that of the help, of `arguments` and of each table of a sheet.
// clang-format off
constexpr Option kOptions[] = {
    {"model", at<&ModelChoice::name>, kWithModel, kModelGroup, "MODEL",
     Message("A config, folder, GGUF, hub id (org/name[:QUANT][@revision]), ollama:name, built-in name, sheet, launch file, or -"),
     {"model", "Sized in place of the model that the command names.", R"("org/name")"}, nullptr, Form::Positional},
    {"model", at<&ModelChoice::name>, kCount, kModelGroup, "MODEL",
     Message("A folder, tokenizer.json, GGUF, hub id, ollama:name, built-in name or sheet"), {}, nullptr, Form::Positional},
    {"assume_plain", at<&ModelChoice::assume_plain>, kWithModel, kModelGroup, "",
     Message("Size unknown kinds of layer as ordinary attention"),
     {"model", "Size unknown kinds of layer as ordinary attention."}},
    {"weights", at<&ModelChoice::weights>, kWithModel, kModelGroup, "FORMAT",
     Message("Plan for other weights: Q4_K_M, fp8, awq"),
     {"model", "Plan for weights in another format.", R"("Q4_K_M")"}},
    {"layers", at<&ModelChoice::layers>, kWithCache, kModelGroup, "N",
     Message("With --kv-heads and --head-dim, in place of MODEL"), {"model"}},
    {"kv_heads", at<&ModelChoice::kv_heads>, kWithCache, kModelGroup, "N,...",
     Message("KV heads, not query heads"), {"model"}, at<&Variations::kv_heads>},
    {"head_dim", at<&ModelChoice::head_dim>, kWithCache, kModelGroup, "N",
     Message("Values in each head"), {"model"}},
    {"key_dim", at<&ModelChoice::key_dim>, kWithCache, kModelGroup, "N",
     Message("With --value-dim, where the two differ"), {"model"}},
    {"value_dim", at<&ModelChoice::value_dim>, kWithCache, kModelGroup, "N",
     Message("Values in each head of V"), {"model"}},
    {"window", at<&ModelChoice::window>, kWithCache, kModelGroup, "T",
     Message("With --layers: the positions that a sliding layer keeps"), {"model"}},
    {"sliding_layers", at<&ModelChoice::sliding_layers>, kWithCache, kModelGroup, "N",
     Message("How many layers have that window (all); the others use full attention"), {"model"}},
    {"log", at<&Request::log>, kExplain, kModelGroup, "LOG",
     Message("The start-up log or the error alone; - to paste or pipe it"), {}, nullptr, Form::Positional},

    {"server", at<&Request::server>, kWithModel | kCount, kModelGroup, "NAME",
     Message("Which server of a launch file, by its name or its line")},

    {"files", at<&Request::files>, kCheck, kFilesGroup, "FILE",
     Message("Kubernetes, Compose, scripts, Slurm, systemd, Dockerfiles, llama-swap, presets or sheets; a folder; or -"),
     {}, nullptr, Form::Positional},
    {"against", at<&Request::against>, kCheck, kFilesGroup, "OLD",
     Message("An earlier version of the files: show what the change does to each server")},
    {"server", at<&Request::server>, kCheck, kFilesGroup, "NAME",
     Message("Only the server that has this name, or is on this line")},
    {"model", at<&ModelChoice::name>, kCheck, kFilesGroup, "MODEL",
     Message("Stands in for one server's model, whose files are not on this machine")},
    {"weights", at<&ModelChoice::weights>, kCheck, kFilesGroup, "FORMAT",
     Message("The format of those weights: Q4_K_M, fp8, awq")},
    {"assume_plain", at<&ModelChoice::assume_plain>, kCheck, kFilesGroup, "",
     Message("Size unknown kinds of layer as ordinary attention")},
    {"engine", at<&Question::engine>, kCheck, kFilesGroup, "NAME@RELEASE",
     Message("The release of that engine's servers, in place of the image's tag; a list compares them")},
    {"context", at<&Question::context>, kCheck, kLoadGroup, "T",
     Message("Positions in each sequence, output included; 8k is 8192")},
    {"input", at<&Question::input>, kCheck, kLoadGroup, "I",
     Message("Tokens in each prompt, after the chat template")},
    {"long_input", at<&Question::long_input>, kCheck, kLoadGroup, "I",
     Message("One of the prompts is this long instead")},
    {"output", at<&Question::output>, kCheck, kLoadGroup, "O", Message("Tokens reserved for each answer")},
    {"sequences", at<&Question::sequences>, kCheck, kLoadGroup, "B",
     Message("Requests that run at once on each replica (1)")},

    {"for", at<&Request::use>, kFit, kPicksGroup, "PURPOSE", Message("chat, code, vision or embedding (chat)")},
    {"on_disk", at<&Request::on_disk>, kFit, kPicksGroup, "",
     Message("Rank the models in the hub's cache, Ollama's store and LM Studio's folder")},
    {"folder", at<&Request::folder>, kFit, kPicksGroup, "FOLDER",
     Message("Rank the GGUFs and checkpoints under a folder")},

    {"context", at<&Question::context>, kWithLoad, kLoadGroup, "T,...",
     Message("Positions in each sequence, output included; 8k is 8192"),
     {"load", "Input and output together. To tell them apart, replace it by those two."}, at<&Variations::contexts>},
    {"context", at<&Question::context>, kReplay, kLoadGroup, "T",
     Message("The longest sequence to allow (the trace's longest)")},
    {"input", at<&Question::input>, kWithCache, kLoadGroup, "I",
     Message("Tokens in each prompt, after the chat template"),
     {"load", "Tokens in the usual prompt, after the chat template.", "2048"}},
    {"long_input", at<&Question::long_input>, kWithCache, kLoadGroup, "I",
     Message("One of the prompts is this long instead"), {"load", "Tokens in a long one.", "8192"}},
    {"output", at<&Question::output>, kWithLoad, kLoadGroup, "O",
     Message("Tokens reserved for each answer"), {"load", "The limit on each answer.", "512"}},
    {"output", at<&Question::output>, kReplay, kLoadGroup, "O",
     Message("Tokens generated by requests whose record does not say")},
    {"lengths", at<&Question::lengths>, kWithCache | kCheck, kLoadGroup, "A,B,...",
     Message("One sequence of each length"), {"load", "One sequence of each length."}},
    {"sequences", at<&Question::sequences>, kWithLoad, kLoadGroup, "B,...",
     Message("Requests that run at once (1)"),
     {"load", "The most requests that run at once.", "8"}, at<&Variations::sequences>},
    {"sequences", at<&Question::sequences>, kReplay, kLoadGroup, "B",
     Message("In place of a trace: B clients, each sending one request after another")},
    {"beams", at<&Question::beams>, kWithCache, kLoadGroup, "N",
     Message("Sequences for each request (1)"), {"load", "Sequences for each request."}},
    {"encoder_positions", at<&Question::encoder_positions>, kWithCache, kLoadGroup, "N",
     Message("Source length for cross-attention"), {"load", "Source length for cross-attention."}},
    {"shared_prefix", at<&Question::shared_prefix>, kWithCache | kCheck, kLoadGroup, "TOKENS",
     Message("Tokens at the start that all prompts have in common"),
     {"load", "Tokens at the start that all prompts have in common."}},
    {"images", at<&Question::images>, kWithCache | kCheck, kLoadGroup, "[Nx]WxH,...",
     Message("Images in each prompt, in pixels; their tokens add to --input"),
     {"load", "Images in each prompt, as [Nx]WxH in pixels. Their tokens add to the input."}, nullptr, Form::Joined},
    {"requests", at<&Request::requests>, kWithLoad | kCheck, kLoadGroup, "FILE",
     Message("Take the input and output from your requests, or a log of their lengths")},
    {"sheet", at<&Request::sheet>, kCheck, kLoadGroup, "FILE", Message("Take the load and the targets from a sheet")},
    {"metrics", at<&Request::metrics>, kWithLoad | kCheck, kLoadGroup, "FILE",
     Message("Take the load from a server's saved /metrics; give two scrapes to use only the traffic between them")},
    {"interval", at<&Request::interval>, kWithLoad | kCheck, kLoadGroup, "SECONDS",
     Message("The time between the scrapes, where they hold no times")},
    {"tokenizer", at<&Request::tokenizer>, kWithLoad, kLoadGroup, "MODEL",
     Message("The tokenizer for --requests, in place of the model's own")},
    {"chat_template", at<&Request::chat_template>, kWithLoad, kLoadGroup, "FILE",
     Message("The chat template for --requests, in place of the model's own")},
    {"keep_going", at<&Request::keep_going>, kWithLoad, kLoadGroup, "",
     Message("Leave out the requests that cannot be counted")},

    {"engine", at<&Question::engine>, kWithEngine, kEngineGroup, "NAME[@RELEASE]",
     Message("formula, transformers, llama.cpp, mlx, ollama, lmstudio, vllm, sglang, all, or a list: vllm@0.19,0.36"),
     {"engine", "formula, transformers, llama.cpp, mlx, ollama, lmstudio, vllm or sglang.", R"("vllm")"}},
    {"command", at<&Question::command>, kWithEngine, kEngineGroup, "", {},
     {"engine", "Sets the capacity. `verify --launch` starts its server."}, nullptr, Form::Trailing},
    {"cache", at<&Question::cache>, kWithCache, kEngineGroup, "KIND,...",
     Message("dynamic, padded, static, quantized or offloaded; all compares them"),
     {"engine", "dynamic, padded, static, quantized or offloaded.", R"("static")"}, at<&Variations::caches>},
    {"block_size", at<&Question::block_size>, kWithCache, kEngineGroup, "N",
     Message("Positions in each block"), {"engine", "Positions in each block."}},
    {"dtype", at<&Question::dtype>, kWithCache, kEngineGroup, "FORMAT",
     Message("The model's compute format"), {"engine", "The model's compute format."}},
    {"kv_dtype", at<&Question::kv_dtype>, kWithCache, kEngineGroup, "FORMAT,...",
     Message("The cache's format: f16, fp8, q8_0"),
     {"engine", "The cache's format, in place of the engine's own choice.", R"("fp8")"}, at<&Variations::kv_dtypes>},
    {"set", at<&Question::settings>, kWithCache | kCheck, kEngineGroup, "NAME=VALUE",
     Message("A setting that has no flag, in the engine's words"), {"engine", "Settings that have no flag."}},
    {"acceptance", at<&Question::acceptance>, kWithCache | kCheck, kEngineGroup, "RATE",
     Message("With speculative decoding, the share of draft tokens accepted, 0 to 1"),
     {"engine", "For the speed of a command that drafts: the share of tokens kept."}},
    {"pool", at<&Request::pool>, kReplay, kEngineGroup, "SIZE",
     Message("The cache pool, in place of what cards and flags give")},

    {"gpu", at<&Question::gpu>, kWithEngine | kCheck, kHardwareGroup, "CARD[:COUNT],...",
     Message("h100:2, rtx4090,rtx3060, 80GiB:3 or auto"),
     {"devices", "Cards, as `kvgauge cards` names them, or \"auto\".", R"("h100:2")"}, nullptr, Form::Joined},
    {"ram", at<&Question::ram>, kWithEngine | kCheck, kHardwareGroup, "SIZE",
     Message("The host's memory: 64GiB"), {"devices", "The host's memory.", R"("64GiB")"}},
    {"ram_bandwidth", at<&Question::ram_bandwidth>, kWithCache | kCheck, kHardwareGroup, "GB/S",
     Message("Its peak bandwidth, for the speed of what the CPU runs (60)"),
     {"devices", "Its peak bandwidth in GB a second, for the speed of what the CPU runs."}},
    {"measured", at<&Question::measured>, kWithCache | kCheck, kHardwareGroup, "FILE",
     Message("Correct the speeds by a run record, llama-bench or vllm bench serve"),
     {"devices", "A run record or a benchmark's output, which corrects the speeds."}},
    {"cards", at<&Question::cards>, kWithEngine | kCheck | bit_of(Action::Cards), kHardwareGroup, "FILE",
     Message("Further cards of your own"), {"devices", "A file of further cards."}},
    {"offers", at<&Request::offers>, kFit, kHardwareGroup, "FILE",
     Message("Rank rental offers: name, card, count, price")},
    {"replicas", at<&Request::replicas>, kReplay, kHardwareGroup, "N",
     Message("Copies of the server that share the requests, each with its own cards (1)")},

    {"min_speed", at<&Request::min_speed>, kFit, kPlanGroup, "N",
     Message("Tokens a second that each answer must get under the load")},
    {"max_first_token", at<&Request::max_first_token>, kFit, kPlanGroup, "SECONDS",
     Message("The longest time to the first token under the load")},
    {"min_speed", at<&Request::min_speed>, kCheck, kVerdictGroup, "N",
     Message("Tokens a second that each answer must get under the load")},
    {"max_first_token", at<&Request::max_first_token>, kCheck, kVerdictGroup, "SECONDS",
     Message("The longest time to the first token under the load")},
    {"fail_on_close", at<&Request::fail_on_close>, kCheck, kVerdictGroup, "",
     Message("Also fail a server that fits with little to spare")},
    {"all", at<&Request::all>, kFit, kPlanGroup, "",
     Message("List every known card, or every model that runs, instead of a selection")},

    {"chat_template", at<&Request::chat_template>, kCount, kModelGroup, "FILE",
     Message("A Jinja template, in place of the model's own")},
    {"no_special_tokens", at<&Request::no_special_tokens>, kCount, kModelGroup, "",
     Message("Add no BOS to a plain prompt")},
    {"requests", at<&Request::requests>, kCount, kRequestsGroup, "REQUESTS",
     Message("JSON Lines, a JSON list or one prompt a line; plain or gzip; or -"), {}, nullptr, Form::Positional},
    {"one_prompt", at<&Request::one_prompt>, kCount, kRequestsGroup, "",
     Message("The whole file is the text of one prompt")},
    {"as_chat", at<&Request::as_chat>, kCount, kRequestsGroup, "",
     Message("Send each plain prompt as a user's message")},
    {"context", at<&Question::context>, kCount, kRequestsGroup, "T",
     Message("The length to check against (the trained one)")},
    {"output", at<&Question::output>, kCount, kRequestsGroup, "O",
     Message("Tokens reserved where no max_tokens is set")},
    {"keep_going", at<&Request::keep_going>, kCount, kRequestsGroup, "",
     Message("Record a rejected request, and go on")},
    {"threads", at<&Request::threads>, kCount, kRequestsGroup, "N",
     Message("Threads to count on (one for each core)")},

    {"trace", at<&Request::trace>, kWithTrace, kTraceGroup, "FILE",
     Message("Requests with their times and lengths: CSV or JSON Lines, plain or gzip, or -")},
    for_trace({"columns", at<&Request::columns>, kWithTrace, kTraceGroup, "ROLE=NAME,...",
     Message("For another layout: time=Start:ms,input=Prompt,output=Answer")}),
    for_trace({"rate", at<&Request::rate>, kWithTrace, kTraceGroup, "R",
     Message("Let requests arrive at random, R in a second: the trace's, or of --input and --output")}),
    for_trace({"seed", at<&Request::seed>, kWithTrace, kTraceGroup, "N", Message("For --rate (0)")}),
    for_trace({"max_sequences", at<&Request::max_sequences>, kWithTrace, kTraceGroup, "N",
     Message("Run at most N requests at once; the others wait")}),
    for_trace({"timeout", at<&Request::timeout>, kWithTrace, kTraceGroup, "SECONDS",
     Message("Seconds after which a client gives up on its request")}),
    for_trace({"prefill_rate", at<&Request::prefill_rate>, kWithTrace, kSpeedGroup, "R",
     Message("Prompt tokens a second, for each request")}),
    for_trace({"decode_rate", at<&Request::decode_rate>, kWithTrace, kSpeedGroup, "R",
     Message("Answer tokens a second, for each request")}),
    for_trace({"step_time", at<&Request::step_time>, kWithTrace, kSpeedGroup, "SECONDS",
     Message("The time of one scheduler step, in place of the prefill and decode rates")}),
    for_trace({"one_speed", at<&Request::one_speed>, kWithTrace, kSpeedGroup, "",
     Message("Leave out the runs at half and twice the speed")}),
    for_trace({"max_wait", at<&Request::max_wait>, kFit, kLimitsGroup, "SECONDS",
     Message("The longest wait in the queue (1)")}),
    for_trace({"percentile", at<&Request::percentile>, kFit, kLimitsGroup, "P",
     Message("The percentage of requests that must meet the limits (99)")}),
    for_trace({"max_preemptions", at<&Request::max_preemptions>, kFit, kLimitsGroup, "N",
     Message("The most preemptions allowed in 100 requests (1)")}),

    {"per_request", at<&Request::per_request>, kCount, kOutputGroup, "", Message("List every request")},
    {"save", at<&Request::save>, bit_of(Action::Size), kOutputGroup, "SHEET.toml",
     Message("Save the model, load and cards as a sheet, to edit, commit and test")},
    {"series", at<&Request::series>, kReplay, kOutputGroup, "FILE", Message("Write the series over time as CSV")},
    {"chart", at<&Request::chart>, kReplay, kOutputGroup, "FILE", Message("Draw the series as SVG")},
    {"points", at<&Request::points>, kReplay, kOutputGroup, "N", Message("The most points in the series (500)")},
    {"steps", at<&Request::steps>, kReplay, kOutputGroup, "FILE", Message("Write each of the server's steps as CSV")},
    {"shell", at<&Request::shell>, kWithEngine | kCheck, kOutputGroup, "posix|powershell",
     Message("The shell that the printed commands are for")},
    {"lang", at<&Request::lang>, kEveryAction, kOutputGroup, "en|vi",
     Message("The language of the text: English or Vietnamese (the locale's)")},
};
// clang-format on

template <typename... Types>
bool is_field_of_type(const Option& option) {
  Request request;
  const Field field = option.field(request);
  return (std::holds_alternative<Types*>(field) || ...);
}

}  // namespace

bool Option::belongs_to(Action action) const { return (actions & bit_of(action)) != 0; }

std::string Option::spelling() const {
  if (form == Form::Positional) return std::string(value);
  std::string option = "--" + std::string(name);
  std::ranges::replace(option, '_', '-');
  return option;
}

bool Option::is_flag() const { return is_field_of_type<bool>(*this); }

bool Option::repeats() const {
  return list != nullptr || form == Form::Joined ||
         is_field_of_type<Settings, std::vector<Positions>, std::vector<Source>>(*this);
}

std::span<const Option> all_options() { return kOptions; }

const Option* find_option(Action action, std::string_view name) {
  for (const Option& option : kOptions) {
    if (option.name == name && option.belongs_to(action)) return &option;
  }
  return nullptr;
}

const Option* find_question_option(std::string_view name) {
  for (const Option& option : kOptions) {
    if (option.name == name && option.in_question()) return &option;
  }
  return nullptr;
}

std::string_view action_name(Action action) {
  constexpr std::array<std::string_view, 10> kNames = {
      "inspect", "size", "fit", "count", "replay", "explain", "check", "models", "cards", "sheet"};
  return kNames.at(static_cast<std::size_t>(action));
}

Action action_named(std::string_view name) {
  for (int number = 0; number <= static_cast<int>(Action::Sheet); ++number) {
    const auto action = static_cast<Action>(number);
    if (action_name(action) == name) return action;
  }
  refuse("{word}: no such command{hint}", name, "");
}

}  // namespace kvgauge::asking
