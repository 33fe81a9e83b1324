#include "input/requests/workers.h"

#include <algorithm>
#include <system_error>

#include "kvgauge/language.h"

namespace kvgauge {

WorkerPool::~WorkerPool() {
  {
    const std::scoped_lock lock(mutex_);
    ending_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::add(std::function<void()> task) {
  try {
    if (std::ssize(threads_) < most_) {
      threads_.emplace_back([this, language = current_language()] {
        const InLanguage callers(language);
        serve();
      });
    }
  } catch (const std::system_error&) {
    // WebAssembly has no threads, and a limit may allow no more.
    most_ = std::ssize(threads_);
  }
  if (threads_.empty()) return task();
  {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  changed_.notify_one();
}

void WorkerPool::serve() {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return ending_ || !tasks_.empty(); });
    if (ending_) return;
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace kvgauge
