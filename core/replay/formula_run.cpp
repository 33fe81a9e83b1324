#include "replay/formula_run.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <queue>
#include <tuple>

namespace kvgauge::replaying {
namespace {

using formula::Footprint;

/// A sum that keeps what each addition rounded off (Knuth's two-sum). Unlike a long double, it is
/// the same and as quick on every processor and under WebAssembly.
class CompensatedSum {
 public:
  void operator+=(double term) {
    const double sum = high_ + term;
    const double taken = sum - high_;
    low_ += (high_ - (sum - taken)) + (term - taken);
    high_ = sum;
  }
  void operator-=(double term) { *this += -term; }
  double value() const { return high_ + low_; }

 private:
  double high_ = 0;
  double low_ = 0;
};

/// Bytes that grow evenly. Millions of changes must cancel to under a byte.
struct Rising {
  CompensatedSum bytes;
  CompensatedSum per_second;

  Bytes whole() const { return {std::max<Count>(std::llrint(bytes.value()), 0)}; }
};

/// Something that is due for one request.
struct Due {
  enum class Kind : std::uint8_t { Bend, Leave, GiveUpWaiting };

  double time = 0;
  Kind kind = Kind::Bend;
  bool cancelled = false;  ///< Leave: before its answer is whole.
  Count id = 0;
  /// Bend: what is added to the growth of the cache, in bytes a second. Leave: the bytes freed.
  double cache = 0;
  double useful = 0;

  /// A total order, since heaps differ between standard libraries in how they break ties.
  bool operator>(const Due& other) const {
    return std::tie(time, id, kind) > std::tie(other.time, other.id, other.kind);
  }
};

class FormulaRun {
 public:
  FormulaRun(const Footprint& footprint, const Terms& terms, const Traffic& traffic,
             const Pace& pace, Recorder& recorder)
      : footprint_(footprint),
        terms_(terms),
        traffic_(traffic),
        requests_(traffic.trace->requests),
        prefill_rate_(prefill_rate_of(pace)),
        decode_rate_(decode_rate_of(pace)),
        recorder_(recorder) {}

  void run() {
    while ((arrived_ < std::ssize(requests_) || resident_ > 0) && recorder_.breach().empty()) {
      advance_to(next_time());
      for (; !dues_.empty() && dues_.top().time <= now_; dues_.pop()) settle(dues_.top());
      if (resident_ == 0) cache_ = useful_ = {};
      take_arrivals();
      admit_from_queue();
    }
  }

 private:
  double next_time() const {
    const double due = dues_.empty() ? std::numeric_limits<double>::infinity() : dues_.top().time;
    return arrived_ < std::ssize(requests_) ? std::min(due, requests_[arrived_].arrival) : due;
  }

  Holding holding() const { return {resident_, queued_, cache_.whole(), useful_.whole()}; }

  void advance_to(double time) {
    const Holding first = holding();
    cache_.bytes += cache_.per_second.value() * (time - now_);
    useful_.bytes += useful_.per_second.value() * (time - now_);
    now_ = time;
    recorder_.hold(now_, first, holding());
  }

  void settle(const Due& due) {
    const TracedRequest& request = requests_[due.id];
    if (due.kind == Due::Kind::Bend) {
      cache_.per_second += due.cache;
      useful_.per_second += due.useful;
    } else if (due.kind == Due::Kind::Leave) {
      resident_ -= request.sequences;
      promised_ -= promise_to(request);
      cache_.bytes -= due.cache;
      useful_.bytes -= due.useful;
      due.cancelled ? recorder_.cancel(due.id) : recorder_.leave(due.id, &Outcomes::finished);
    } else if (recorder_.is_waiting(due.id)) {
      queued_ -= request.sequences;
      recorder_.cancel(due.id);
    }
  }

  static Positions length_of(const TracedRequest& request) {
    return {Count{request.input} + request.output};
  }

  /// What the pool sets aside for it. Without a pool, nothing need be.
  Bytes promise_to(const TracedRequest& request) const {
    return terms_.capacity ? footprint_.of(length_of(request)).allocated * request.sequences
                           : Bytes{};
  }

  bool has_room(const TracedRequest& request, Count resident, Bytes promised) const {
    const Count sequences = resident + request.sequences;
    return sequences <= traffic_.max_sequences.value_or(sequences) &&
           promised + promise_to(request) <= terms_.capacity.value_or(Bytes{});
  }

  void take_arrivals() {
    for (; arrived_ < std::ssize(requests_) && requests_[arrived_].arrival <= now_; ++arrived_) {
      const TracedRequest& request = requests_[arrived_];
      if (length_of(request) > terms_.longest || !has_room(request, 0, {})) {
        recorder_.leave(arrived_, &Outcomes::rejected);
        continue;
      }
      queued_ += request.sequences;
      if (const double deadline = traffic_.deadline(request); std::isfinite(deadline)) {
        dues_.push({.time = deadline, .kind = Due::Kind::GiveUpWaiting, .id = arrived_});
      }
    }
  }

  void admit_from_queue() {
    for (; head_ < arrived_; ++head_) {
      if (recorder_.is_gone(head_)) continue;
      if (!has_room(requests_[head_], resident_, promised_)) return;
      admit(head_);
    }
  }

  void admit(Count id) {
    const TracedRequest& request = requests_[id];
    queued_ -= request.sequences;
    resident_ += request.sequences;
    promised_ += promise_to(request);
    recorder_.admit(id, now_);

    const double prefilled = now_ + request.input / prefill_rate_;
    const double finish = prefilled + request.output / decode_rate_;
    const double end = std::min(finish, traffic_.deadline(request));
    if (end >= prefilled) recorder_.first_token(id, prefilled);
    const Count generated = end < finish
                                ? static_cast<Count>(std::max(end - prefilled, 0.0) * decode_rate_)
                                : request.output;
    const Positions input{request.input};
    Due leave{.time = end, .kind = Due::Kind::Leave, .cancelled = end < finish, .id = id};
    add(footprint_.fixed(), request.sequences, leave);
    for (const formula::Part& part : footprint_.parts()) {
      // It grows until its window is full.
      const Positions last = std::clamp(part.limit, input, input + Positions{generated});
      const double full =
          std::min(prefilled + static_cast<double>((last - input).count) / decode_rate_, end);
      const formula::Size from = footprint_.of(part, full > prefilled ? input : last);
      add(from, request.sequences, leave);
      if (full > prefilled) grow(from, footprint_.of(part, last), prefilled, full, leave);
    }
    dues_.push(leave);
  }

  /// Held from now until it leaves.
  void add(const formula::Size& size, Count sequences, Due& leave) {
    const auto cache = static_cast<double>((size.allocated * sequences).count);
    const auto useful = static_cast<double>((size.useful * sequences).count);
    cache_.bytes += cache;
    useful_.bytes += useful;
    leave.cache += cache;
    leave.useful += useful;
  }

  void grow(const formula::Size& from, const formula::Size& to, double start, double end,
            Due& leave) {
    const Count sequences = requests_[leave.id].sequences;
    const auto cache = static_cast<double>(((to.allocated - from.allocated) * sequences).count);
    const auto useful = static_cast<double>(((to.useful - from.useful) * sequences).count);
    const double seconds = end - start;
    dues_.push({.time = start, .cache = cache / seconds, .useful = useful / seconds});
    dues_.push({.time = end, .cache = -cache / seconds, .useful = -useful / seconds});
    leave.cache += cache;
    leave.useful += useful;
  }

  const Footprint& footprint_;
  const Terms& terms_;
  const Traffic& traffic_;
  const std::vector<TracedRequest>& requests_;
  double prefill_rate_;
  double decode_rate_;
  Recorder& recorder_;

  double now_ = 0;
  Count arrived_ = 0;   ///< Requests.
  Count head_ = 0;      ///< The first in the queue, which ends at `arrived_`.
  Count resident_ = 0;  ///< Sequences, as is the next.
  Count queued_ = 0;
  Bytes promised_;
  Rising cache_;
  Rising useful_;
  std::priority_queue<Due, std::vector<Due>, std::greater<>> dues_;
};

}  // namespace

void run_formula(const Footprint& footprint, const Terms& terms, const Traffic& traffic,
                 const Pace& pace, Recorder& recorder) {
  FormulaRun(footprint, terms, traffic, pace, recorder).run();
}

}  // namespace kvgauge::replaying
