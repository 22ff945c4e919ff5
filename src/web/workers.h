#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace heddle::web {

// Threads for work that may block, so that the server's own thread never does. They are
// started as they are needed.
class Workers {
 public:
  using Task = std::move_only_function<void()>;

  Workers(std::size_t max_threads, std::size_t max_waiting)
      : max_threads_(max_threads), max_waiting_(max_waiting) {}

  // A task is dropped if too many wait already, or if the workers end first.
  void post(Task task);

 private:
  void serve(const std::stop_token& stop);
  Task next(const std::stop_token& stop);

  std::size_t max_threads_;
  std::size_t max_waiting_;
  std::mutex mutex_;
  std::size_t idle_ = 0;
  std::condition_variable_any has_work_;
  std::deque<Task> waiting_;
  std::vector<std::jthread> threads_;
};

}  // namespace heddle::web
