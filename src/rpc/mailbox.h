#pragma once

#include <functional>
#include <mutex>
#include <vector>

namespace heddle::rpc {

// The way into a network thread from any other. It may outlive that thread, and is then closed.
class Mailbox {
 public:
  using Task = std::move_only_function<void()>;

  // `wake` must lead the network thread to call run_tasks(). A burst of tasks wakes it once.
  explicit Mailbox(std::function<void()> wake) : wake_(std::move(wake)) {}

  // True if the task will run, and false if the mailbox is closed.
  bool post(Task task);

  // Posts `task` and waits for it to run.
  void post_and_wait(Task task);

  // Posts one last task, and takes no more.
  void close(Task last);

  [[nodiscard]] bool is_own_thread() const;

  // For the network thread.
  void claim_thread() const;
  void run_tasks();

 private:
  std::mutex mutex_;
  std::function<void()> wake_;  // empty once closed
  std::vector<Task> tasks_;
};

}  // namespace heddle::rpc
