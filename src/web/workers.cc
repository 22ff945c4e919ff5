#include "web/workers.h"

#include <pthread.h>

namespace heddle::web {

void Workers::post(Task task) {
  const std::scoped_lock lock(mutex_);
  if (waiting_.size() >= max_waiting_) {
    return;
  }
  waiting_.push_back(std::move(task));
  if (waiting_.size() > idle_ && threads_.size() < max_threads_) {
    threads_.emplace_back(std::bind_front(&Workers::serve, this));
  }
  has_work_.notify_one();
}

void Workers::serve(const std::stop_token& stop) {
  ::pthread_setname_np(::pthread_self(), "http-worker");
  while (Task task = next(stop)) {
    task();
  }
}

Workers::Task Workers::next(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  ++idle_;
  has_work_.wait(lock, stop, [this] { return !waiting_.empty(); });
  --idle_;
  if (stop.stop_requested()) {
    return nullptr;
  }
  Task first = std::move(waiting_.front());
  waiting_.pop_front();
  return first;
}

}  // namespace heddle::web
