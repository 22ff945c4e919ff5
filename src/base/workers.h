#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "base/peer.h"

namespace heddle {

// Who counts as one caller where callers take turns: an ordinary account on this machine, whatever
// name it gives; otherwise the name; and without a name, the peer.
std::string caller_key(const Peer& peer, std::string_view name);

// Threads for work that may block, so that a server's own thread never does. They are started as
// they are needed, and callers take turns at them.
class Workers {
 public:
  using Task = std::move_only_function<void()>;

  struct Limits {
    std::size_t threads = 1;
    std::size_t threads_for_each_caller = 1;
    std::size_t waiting_for_each_caller = 1;
  };

  Workers(const char* thread_name, Limits limits) : thread_name_(thread_name), limits_(limits) {}
  ~Workers() { stop(); }

  // A task is dropped if too many of its caller's wait already, or if the workers stop first.
  void post(const std::string& caller, Task task);

  // Waits for the tasks that are running.
  void stop();

 private:
  struct Backlog {
    std::deque<Task> waiting;
    std::size_t running = 0;
    bool is_in_line = false;
  };
  using Backlogs = std::map<std::string, Backlog>;

  void serve(const std::stop_token& stop);
  void line_up(Backlogs::iterator caller);

  const char* thread_name_;
  Limits limits_;
  std::mutex mutex_;
  std::condition_variable_any has_work_;
  Backlogs backlogs_;
  std::deque<Backlogs::iterator> line_;  // those who have a task that may start
  std::size_t idle_ = 0;
  bool is_stopped_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace heddle
