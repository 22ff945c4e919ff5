#include "base/workers.h"

#include <fmt/core.h>
#include <pthread.h>

#include <utility>

namespace heddle {

// No name holds a slash.
std::string caller_key(const Peer& peer, std::string_view name) {
  if (peer.uid && (!peer.privileged || name.empty())) {
    return fmt::format("/uid/{}", *peer.uid);
  }
  return name.empty() ? "/" + to_string(peer.address) : std::string(name);
}

void Workers::post(const std::string& caller, Task task) {
  const std::scoped_lock lock(mutex_);
  if (is_stopped_) {
    return;
  }
  const auto found = backlogs_.try_emplace(caller).first;
  if (found->second.waiting.size() < limits_.waiting_for_each_caller) {
    found->second.waiting.push_back(std::move(task));
    line_up(found);
  }
}

void Workers::stop() {
  std::unique_lock lock(mutex_);
  is_stopped_ = true;
  std::vector<std::jthread> ending = std::move(threads_);
  lock.unlock();
  ending.clear();
  line_.clear();
  backlogs_.clear();
}

void Workers::line_up(Backlogs::iterator caller) {
  Backlog& backlog = caller->second;
  if (is_stopped_ || backlog.is_in_line || backlog.waiting.empty() ||
      backlog.running >= limits_.threads_for_each_caller) {
    return;
  }
  backlog.is_in_line = true;
  line_.push_back(caller);
  if (line_.size() > idle_ && threads_.size() < limits_.threads) {
    ++idle_;
    threads_.emplace_back(std::bind_front(&Workers::serve, this));
  }
  has_work_.notify_one();
}

void Workers::serve(const std::stop_token& stop) {
  ::pthread_setname_np(::pthread_self(), thread_name_);
  std::unique_lock lock(mutex_);
  while (has_work_.wait(lock, stop, [this] { return !line_.empty(); }) && !is_stopped_) {
    const auto caller = line_.front();
    line_.pop_front();
    Backlog& backlog = caller->second;
    Task task = std::move(backlog.waiting.front());
    backlog.waiting.pop_front();
    backlog.is_in_line = false;
    ++backlog.running;
    --idle_;
    line_up(caller);

    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();

    ++idle_;
    if (--backlog.running == 0 && backlog.waiting.empty()) {
      backlogs_.erase(caller);
    } else {
      line_up(caller);
    }
  }
}

}  // namespace heddle
