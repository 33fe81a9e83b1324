#include "input/deployment/found.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/text.h"
#include "message/message.h"

namespace kvgauge::deployment {

std::string where(const Place& place) {
  std::string file = printable(place.file);
  if (place.file == "-") file = say("standard input");
  if (place.file.empty()) file = say("the pasted text");
  return place.line > 0 ? fmt::format("{}:{}", file, place.line) : file;
}

void add_found(Found more, Found& found) {
  for (Together& together : more.together) {
    for (std::size_t& index : together.servers) index += found.servers.size();
    found.together.push_back(std::move(together));
  }
  std::ranges::move(more.servers, std::back_inserter(found.servers));
  std::ranges::move(more.remarks, std::back_inserter(found.remarks));
  if (found.servers.size() > kMostServersInFile) {
    refuse("{place}: exceeds the limit of {most} servers for one file",
           where(found.servers.back().place), grouped(kMostServersInFile));
  }
}

launch::Words texts_of(std::span<const Word> words) {
  launch::Words texts;
  texts.reserve(words.size());
  for (const Word& word : words) texts.push_back(word.text);
  return texts;
}

bool starts_server(std::span<const std::string> words, std::span<const launch::Server> servers) {
  if (words.empty()) return false;
  const Command command = launch::read_command(words, servers);
  return !command.words.empty() && std::ranges::any_of(servers, [&](const launch::Server& server) {
    return server.recognises(command) &&
           (server.is_client == nullptr || !server.is_client(command));
  });
}

}  // namespace kvgauge::deployment
