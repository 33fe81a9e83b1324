#include "kvgauge/count.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "count/media.h"
#include "message/message.h"
#include "model/figure.h"
#include "render/answer_json.h"
#include "render/documents.h"
#include "render/layout.h"
#include "render/table.h"

namespace kvgauge {
namespace {

constexpr Table::Column::Holds kFigures = Table::Column::Holds::Numbers;

Table distributions_table(const TokenCounts& counts) {
  Table table({{say("per request")},
               {say("requests"), kFigures},
               {say("least"), kFigures},
               {say("median"), kFigures},
               {say("p95"), kFigures},
               {say("p99"), kFigures},
               {say("most"), kFigures},
               {say("total"), kFigures}});
  const auto add = [&](const std::string& name, const Distribution& of) {
    if (of.requests == 0) return;
    table.add({name, of.requests, of.least, of.median, of.p95, of.p99, of.most, of.total});
  };
  add(say("input tokens"), counts.input);
  add(say("of which template"), counts.template_tokens);
  add(say("of which images"), counts.image_tokens);
  add(say("output reserved"), counts.output);
  if (counts.sequences.most > 1) add(say("sequences"), counts.sequences);
  if (counts.reserved.total != counts.input.total) add(say("positions in all"), counts.reserved);
  return table;
}

Table histogram_table(const TokenCounts& counts) {
  constexpr int kColumns = 40;
  const Count tallest = std::ranges::max(counts.histogram, {}, &HistogramBin::requests).requests;
  Table table(
      {{say("input from"), kFigures}, {say("to"), kFigures}, {say("requests"), kFigures}, {""}});
  for (const HistogramBin& bin : counts.histogram) {
    table.add({bin.from, bin.to, bin.requests, text_bar(bin.requests, tallest, kColumns)});
  }
  return table;
}

Table counted_requests_table(const TokenCounts& counts) {
  Table table({{say("line"), kFigures},
               {say("id")},
               {say("tokens"), kFigures},
               {say("template tokens"), kFigures},
               {say("output"), kFigures},
               {say("sequences"), kFigures},
               {say("exceeds context")},
               {say("not counted")},
               {say("error")}});
  for (const CountedRequest& request : counts.requests) {
    if (!request.error.empty()) {
      table.add({request.line, request.id, "", "", "", "", "", "", request.error});
      continue;
    }
    table.add({request.line, request.id, request.tokens, request.template_tokens,
               request.output ? Table::Cell(*request.output) : "", request.sequences,
               request.exceeds_context ? say("yes") : "", media_words(request.media), ""});
  }
  return table;
}

/// "2 requests, on lines 4, 17".
std::string sample_words(const RequestSample& sample) {
  std::vector<std::string> lines;
  lines.reserve(sample.first.size() + 1);
  for (const CountedRequest& request : sample.first) lines.push_back(std::to_string(request.line));
  if (sample.requests > std::ssize(lines)) lines.emplace_back("...");
  if (sample.requests == 1) return say("1 request, on line {line}", join(lines, ", "));
  return say("{requests}, on lines {lines}", counted(sample.requests, "request"),
             join(lines, ", "));
}

std::string count_findings(const TokenCounts& counts, Style::Format format) {
  std::string text;
  const auto add = [&](std::string_view label, const std::string& words) {
    text += format == Style::Format::Text ? labelled(label, words)
                                          : fmt::format("- {}: {}\n", label, markdown_text(words));
  };
  if (counts.context && counts.input.requests > 0) {
    const std::string context = counted(counts.context->count, "position");
    add(say("Context"),
        counts.over_context.requests > 0
            ? say("{positions}, exceeded by {requests}", context, sample_words(counts.over_context))
            : say("{positions}, exceeded by no request", context));
  }
  if (counts.with_media.requests > 0) {
    add(say("Media"), say("not counted: {media} in {requests}", media_words(counts.media),
                          sample_words(counts.with_media)));
  }
  if (counts.rejected.requests > 0) add(say("Rejected"), sample_words(counts.rejected));
  const bool apart = !counts.chat_template.empty() && counts.chat_template != counts.tokenizer;
  const std::string evidence = label_of(counts.evidence);
  add(say("Counts"), apart ? say("{evidence}, with {tokenizer} and {chat_template}", evidence,
                                 counts.tokenizer, counts.chat_template)
                           : say("{evidence}, with {tokenizer}", evidence, counts.tokenizer));
  return text + remarks(counts.notes, format);
}

Json distribution_json(const Distribution& spread) {
  const auto unless_empty = [&](Count value) { return spread.requests > 0 ? Json(value) : Json(); };
  return Json::Object{
      {"requests", spread.requests},         {"total", spread.total},
      {"least", unless_empty(spread.least)}, {"median", unless_empty(spread.median)},
      {"p95", unless_empty(spread.p95)},     {"p99", unless_empty(spread.p99)},
      {"most", unless_empty(spread.most)}};
}

Json bin_json(const HistogramBin& bin) {
  return Json::Object{{"from", bin.from.count}, {"to", bin.to.count}, {"requests", bin.requests}};
}

Json media_json(const UncountedMedia& media) {
  return Json::Object{{"images", media.images},
                      {"audio", media.audio},
                      {"videos", media.videos},
                      {"files", media.files}};
}

Json counted_request_json(const CountedRequest& request) {
  Json json = Json::Object{{"line", request.line}};
  if (!request.id.empty()) json.set("id", request.id);
  if (!request.error.empty()) {
    json.set("tokens", {});
    json.set("error", request.error);
    return json;
  }
  json.set("tokens", request.tokens.count);
  json.set("template_tokens", request.template_tokens.count);
  json.set("output", json_of(request.output));
  json.set("sequences", request.sequences);
  json.set("exceeds_context", request.exceeds_context);
  if (request.image_tokens > Positions{}) json.set("image_tokens", request.image_tokens.count);
  if (has_media(request.media)) json.set("media", media_json(request.media));
  return json;
}

Json sample_json(const RequestSample& sample) {
  return Json::Object{{"requests", sample.requests},
                      {"first", json_list(sample.first, counted_request_json)}};
}

}  // namespace

Json document_body(const TokenCounts& counts) {
  Json json = Json::Object{{"model", json_of(counts.model)},
                           {"source", json_of(counts.source)},
                           {"tokenizer", json_of(counts.tokenizer)},
                           {"chat_template", json_of(counts.chat_template)},
                           {"evidence", name_of(counts.evidence)},
                           {"input", distribution_json(counts.input)},
                           {"histogram", json_list(counts.histogram, bin_json)},
                           {"template_tokens", distribution_json(counts.template_tokens)},
                           {"image_tokens", distribution_json(counts.image_tokens)},
                           {"output", distribution_json(counts.output)},
                           {"sequences", distribution_json(counts.sequences)},
                           {"reserved", distribution_json(counts.reserved)},
                           {"context", json_of(counts.context)},
                           {"over_context", sample_json(counts.over_context)},
                           {"with_media", sample_json(counts.with_media)},
                           {"media", media_json(counts.media)},
                           {"rejected", sample_json(counts.rejected)},
                           {"timing", Json::Object{{"bytes", counts.bytes},
                                                   {"threads", counts.threads},
                                                   {"loading_seconds", counts.loading_seconds},
                                                   {"counting_seconds", counts.counting_seconds}}},
                           {"notes", json_of(counts.notes)}};
  if (!counts.requests.empty()) {
    json.set("requests", json_list(counts.requests, counted_request_json));
  }
  return json;
}

std::string render(const TokenCounts& counts, const Style& style) {
  const Style::Format format = style.format;
  if (format == Style::Format::Json) return document(document_body(counts));
  const InLanguage language(language_for(style));
  if (format == Style::Format::Csv) {
    return (counts.requests.empty() ? distributions_table(counts) : counted_requests_table(counts))
        .render(format);
  }

  const std::string title =
      say("{model}: {requests} in {source}", counts.model,
          counted(counts.input.requests + counts.rejected.requests, "request"), counts.source);
  std::vector<std::string> parts = {format == Style::Format::Text ? headline(title, "")
                                                                  : markdown_text(title) + "\n"};
  if (!counts.requests.empty()) parts.push_back(counted_requests_table(counts).render(format));
  if (!counts.histogram.empty()) {
    parts.push_back(distributions_table(counts).render(format));
    parts.push_back(histogram_table(counts).render(format));
  }
  parts.push_back(count_findings(counts, format));
  return join(parts, "\n");
}

}  // namespace kvgauge
