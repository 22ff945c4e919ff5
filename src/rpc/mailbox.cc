#include "rpc/mailbox.h"

#include <future>
#include <utility>

#include "base/check.h"

namespace heddle::rpc {
namespace {

thread_local const Mailbox* this_threads_mailbox = nullptr;

}  // namespace

bool Mailbox::post(Task task) {
  const std::scoped_lock lock(mutex_);
  if (!wake_) {
    return false;
  }
  tasks_.push_back(std::move(task));
  if (tasks_.size() == 1) {
    wake_();
  }
  return true;
}

void Mailbox::post_and_wait(Task task) {
  HEDDLE_CHECK(!is_own_thread());
  std::packaged_task<void()> watched(std::move(task));
  const auto done = watched.get_future();
  if (post(std::move(watched))) {
    done.wait();
  }
}

void Mailbox::close(Task last) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(last));
  std::exchange(wake_, nullptr)();
}

bool Mailbox::is_own_thread() const { return this_threads_mailbox == this; }

void Mailbox::claim_thread() const { this_threads_mailbox = this; }

void Mailbox::run_tasks() {
  std::vector<Task> batch;
  {
    const std::scoped_lock lock(mutex_);
    batch.swap(tasks_);
  }
  for (Task& task : batch) {
    std::exchange(task, nullptr)();
  }
}

}  // namespace heddle::rpc
