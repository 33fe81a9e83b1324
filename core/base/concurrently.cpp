#include "base/concurrently.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

#include "kvgauge/language.h"

namespace kvgauge {

void for_each_concurrently(std::size_t count, std::int64_t at_once,
                           const std::function<void(std::size_t)>& task) {
  std::vector<std::exception_ptr> errors(count);
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> end = count;
  std::atomic<std::size_t> unstarted = 0;
  const auto work = [&, language = current_language()] {
    const InLanguage callers(language);
    for (std::size_t index = next++; index < end; index = next++) {
      try {
        task(index);
      } catch (...) {
        errors[index] = std::current_exception();
        // Those that the missing threads would have begun still run. Under WebAssembly, that is
        // how one pass asks for several files of the hub.
        end = std::min(end.load(), index + 1 + unstarted);
      }
    }
  };
  {
    std::vector<std::jthread> others;
    try {
      for (std::size_t i = 1; i < std::min<std::size_t>(count, at_once); ++i)
        others.emplace_back(work);
    } catch (const std::system_error&) {
      // Under a limit on threads or memory, those that did start share the work.
      unstarted = at_once - 1 - others.size();
    }
    work();
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

std::int64_t usable_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace kvgauge
