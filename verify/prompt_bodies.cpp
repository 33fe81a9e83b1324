#include "message/message.h"
#include "prompts.h"

namespace kvgauge::load_test {
namespace {

using Form = Abilities::Form;

/// A server adds the BOS to a completion's text, so the one that a template wrote has to go.
std::string without_bos(std::string rendered, const Codec& codec) {
  const TokenIds added = codec.encode("", true);
  const std::size_t end = rendered.find_first_of(">]");
  if (!added.empty() && end != std::string::npos &&
      codec.encode(std::string_view(rendered).substr(0, end + 1), false) == added) {
    rendered.erase(0, end + 1);
  }
  return rendered;
}

}  // namespace

Json body_saying(const std::string& text, bool as_chat) {
  if (!as_chat) return Json::Object{{"prompt", text}};
  const Json message = Json::Object{{"role", "user"}, {"content", text}};
  return Json::Object{{"messages", Json::Array(1, message)}};
}

Json with_preamble(Json body, const std::string& words) {
  if (const std::string* prompt = body["prompt"].string()) {
    return body.set("prompt", words + *prompt);
  }
  Json::Array messages = *body["messages"].array();
  Json& first = messages.at(0);
  if (const Json::Array* given = first["content"].array()) {
    Json::Array parts = *given;
    parts.insert(parts.begin(), Json(Json::Object{{"type", "text"}, {"text", words}}));
    first.set("content", std::move(parts));
  } else {
    const std::string* content = first["content"].string();
    first.set("content", content != nullptr ? words + *content : words);
  }
  return body.set("messages", std::move(messages));
}

Prompt prompt_from(const Json& body, const Codec& codec, Form form) {
  Prompt prompt;
  if (const Json::Array* ids = body["prompt"].array()) {
    if (form != Form::Tokens) refuse("its prompt is token ids, and this server takes only text");
    for (const Json& id : *ids) {
      const std::int64_t number = id.integer().value_or(-1);
      if (number < 0 || number >= codec.vocabulary) refuse("{id} is not a token id", id.dump());
      prompt.tokens.push_back(static_cast<std::int32_t>(number));
    }
  } else if (const std::string* text = body["prompt"].string()) {
    prompt.text = *text;
    prompt.tokens = codec.encode(prompt.text, true);
  } else {
    if (!codec.render) refuse("it is a chat, and the model has no chat template; name one");
    const std::string chat = body.dump();
    prompt.text = codec.render(chat);
    const bool gains_bos = form == Form::Text || codec.chat_gains_bos;
    if (gains_bos) prompt.text = without_bos(std::move(prompt.text), codec);
    if (form != Form::Text) prompt.chat = chat;
    prompt.tokens = codec.encode(prompt.text, gains_bos);
  }
  prompt.length = {std::ssize(prompt.tokens)};
  return prompt;
}

}  // namespace kvgauge::load_test
