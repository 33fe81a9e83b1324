#include "plan/question_load.h"

#include <algorithm>

#include "base/text.h"
#include "message/message.h"
#include "model/figure.h"
#include "model/images.h"
#include "model/length_spread.h"

namespace kvgauge {
namespace {

Count at_least(Count least, std::string_view option, Count value) {
  if (value < least) refuse("{option} {value}: must be at least {least}", option, value, least);
  return value;
}

/// The length of every sequence, for a question without --lengths.
Positions length_of(const Question& question) {
  if (!question.input) return *question.context;
  at_least(1, "--input", question.input->count);
  return *question.input + question.image_tokens + question.output.value_or(Positions{});
}

std::vector<Sequences> with_one_long(const Question& question, Count requests, Count beams) {
  if (!question.input) refuse("--long-input also needs the usual input length; add --input");
  if (*question.long_input < *question.input) {
    refuse("--long-input {long_input}: shorter than the usual --input {input}",
           question.long_input->count, question.input->count);
  }
  const Positions usual = length_of(question);
  const Positions longer =
      *question.long_input + question.image_tokens + question.output.value_or(Positions{});
  if (requests == 1 || longer == usual) return {{product({requests, beams}), longer}};
  return {{beams, longer}, {product({requests - 1, beams}), usual}};
}

/// Whether `load` is the question's usual and long inputs, in any number.
bool keeps_both_inputs(const Question& question, const Load& load) {
  if (!question.long_input || !question.input || load.output > question.output) return false;
  const auto is_same = [](const Sequences& one, const Sequences& other) {
    return one.count == other.count && one.length == other.length;
  };
  const Load same = with_requests(question, load, sequences_in(load) / load.beams);
  return std::ranges::equal(load.groups, same.groups, is_same);
}

std::vector<Sequences> sequences_of(const Question& question, Count beams) {
  if (question.lengths.empty()) {
    const Count requests = at_least(1, "--sequences", question.sequences.value_or(1));
    if (question.long_input) return with_one_long(question, requests, beams);
    return {{product({requests, beams}), length_of(question)}};
  }
  if (question.long_input) refuse("--lengths and --long-input both give lengths; keep one");
  if (question.input) refuse("--lengths and --input both give the length; keep one");
  if (question.sequences && *question.sequences != std::ssize(question.lengths)) {
    refuse(
        "--lengths gives {sequences}, but --sequences says {number}; leave --sequences "
        "out",
        counted(std::ssize(question.lengths), "sequence"), *question.sequences);
  }
  std::vector<Sequences> groups;
  groups.reserve(question.lengths.size());
  for (const Positions length : question.lengths) {
    groups.push_back({beams, Positions{at_least(1, "--lengths", length.count)}});
  }
  return groups;
}

/// Refuses images or a prefix for which the shortest prompt has no room.
void check_extras(const Load& load) {
  const Positions input = shortest_input(load);
  if (load.image_tokens >= input) {
    refuse("--images: they take {tokens}, which leaves no room for text in a prompt of {input}",
           counted(load.image_tokens.count, "token"), grouped(input.count));
  }
  if (load.shared_prefix > input) {
    refuse("--shared-prefix {prefix}: is part of each prompt, and the shortest has {tokens}",
           load.shared_prefix.count, counted(input.count, "token"));
  }
}

void add_extras(Load& load, const Question& question) {
  load.shared_prefix = question.shared_prefix.value_or(Positions{});
  at_least(0, "--shared-prefix", load.shared_prefix.count);
  load.image_tokens = question.image_tokens;
  if (!question.images.empty()) {
    for (const Images& images : images_from(question.images)) load.images += images.count;
  }
  check_extras(load);
}

}  // namespace

bool gives_length(const Question& question) {
  return question.context || question.input || question.long_input || !question.lengths.empty();
}

Load load_of(const Question& question) {
  if (question.context) at_least(1, "--context", question.context->count);
  if (question.output) at_least(0, "--output", question.output->count);
  if (question.encoder_positions) {
    at_least(1, "--encoder-positions", question.encoder_positions->count);
  }
  Load load{.beams = at_least(1, "--beams", question.beams.value_or(1)),
            .encoder_positions = question.encoder_positions};
  load.groups = sequences_of(question, load.beams);

  if (question.output > Positions{0}) {
    load.output = question.output;
    if (*load.output >= std::ranges::min(load.groups, {}, &Sequences::length).length) {
      refuse(
          "--output {output}: leaves no room for input; a length counts input and output together",
          load.output->count);
    }
  }
  add_extras(load, question);
  const Positions longest = longest_in(load);
  if (question.context && *question.context < longest) {
    refuse(
        "--context {context}: a sequence of {positions} is longer than that; raise --context, or "
        "leave it out",
        question.context->count, counted(longest.count, "position"));
  }
  if (question.context > longest) {
    if (lower(question.cache) != "static") {
      refuse(
          "--context {context} and {option} give different lengths; keep one, or add --cache "
          "static "
          "to reserve --context for each sequence",
          question.context->count, question.input ? "--input" : "--lengths");
    }
    load.reserved = question.context;
  }
  return load;
}

std::optional<Positions> usual_input(const Question& question, Count requests) {
  if (!question.spread || !question.long_input) return question.input;
  const Positions output = question.output.value_or(Positions{});
  Positions usual = question.spread->mean();
  if (requests > 1) {
    const Positions others = question.spread->together(requests) - *question.long_input - output;
    usual = std::max(usual, Positions{ceil_div(std::max<Count>(others.count, 0), requests - 1)});
  }
  return std::min(std::max(usual - output, Positions{1}), *question.long_input);
}

void set_requests(Question& question, Count requests) {
  question.sequences = requests;
  question.input = usual_input(question, requests);
}

void set_load(Question& question, const Load& load) {
  if (keeps_both_inputs(question, load)) {
    set_requests(question, sequences_in(load) / load.beams);
    return;
  }
  question.context = load.reserved;
  question.input = std::nullopt;
  question.long_input = std::nullopt;
  question.spread = nullptr;
  question.output = load.output;
  if (question.shared_prefix) question.shared_prefix = load.shared_prefix;
  question.sequences = std::nullopt;
  question.lengths.clear();
  if (load.groups.size() > 1) {
    for (const Sequences& group : load.groups) question.lengths.push_back(group.length);
    return;
  }
  const Sequences& all = load.groups.front();
  question.sequences = all.count / load.beams;
  if (load.output || load.reserved) {
    question.input = all.length - load.image_tokens - load.output.value_or(Positions{});
  } else {
    question.context = all.length;
  }
}

Load resized(Load like, Count requests, Positions length) {
  like.groups = {{product({requests, like.beams}), length}};
  like.reserved = std::nullopt;
  if (like.output >= length) like.output = std::nullopt;
  like.shared_prefix = std::min(like.shared_prefix, shortest_input(like));
  return like;
}

Load with_requests(Question question, Load like, Count requests) {
  if (!question.long_input) return resized(like, requests, longest_in(like));
  set_requests(question, requests);
  like.groups = with_one_long(question, requests, like.beams);
  like.shared_prefix = std::min(like.shared_prefix, shortest_input(like));
  return like;
}

Note assumed_context(Positions context) {
  return remark("context-assumed",
                say("No --context is given, so {context} is assumed where one is needed.",
                    grouped(context.count)));
}

}  // namespace kvgauge
