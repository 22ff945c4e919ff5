#pragma once

#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include "base/time.h"
#include "base/unique_fd.h"

namespace heddle::node {

// Threads that run tasks. With one thread, tasks run in the order posted, and what only they touch
// needs no lock. Any thread may call any method.
class Executor {
 public:
  using Task = std::move_only_function<void()>;

  explicit Executor(int threads);
  ~Executor();

  void post(Task task);
  void after(Duration delay, Task task);

  // Runs the task once. The descriptor must stay open until then.
  void when_readable(const UniqueFd& fd, Task task);

  // Does `work` here, and hands its result to `then` on the other executor.
  template <class Work, class Then>
  void run(Work work, Executor& other, Then then) {
    post([work = std::move(work), &other, then = std::move(then)]() mutable {
      if constexpr (std::is_void_v<std::invoke_result_t<Work&>>) {
        work();
        other.post(std::move(then));
      } else {
        other.post(
            [result = work(), then = std::move(then)]() mutable { then(std::move(result)); });
      }
    });
  }

  // Waits for the tasks that are running. No other will run.
  void stop();

 private:
  struct Threads;

  std::unique_ptr<Threads> threads_;
};

}  // namespace heddle::node
