#include "web/workers.h"

#include <pthread.h>

namespace heddle::web {

Workers::Workers(std::size_t threads, std::size_t max_waiting) : max_waiting_(max_waiting) {
  while (threads_.size() < threads) {
    threads_.emplace_back(std::bind_front(&Workers::serve, this));
  }
}

void Workers::post(Task task) {
  const std::scoped_lock lock(mutex_);
  if (waiting_.size() < max_waiting_) {
    waiting_.push_back(std::move(task));
    has_work_.notify_one();
  }
}

void Workers::serve(const std::stop_token& stop) {
  ::pthread_setname_np(::pthread_self(), "http-worker");
  while (Task task = next(stop)) {
    task();
  }
}

Workers::Task Workers::next(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  has_work_.wait(lock, stop, [this] { return !waiting_.empty(); });
  if (stop.stop_requested()) {
    return nullptr;
  }
  Task first = std::move(waiting_.front());
  waiting_.pop_front();
  return first;
}

}  // namespace heddle::web
