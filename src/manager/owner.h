#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "cluster/cluster.h"

namespace heddle::manager {

// The one thread that touches the cluster. It takes all the tasks that have come, applies them,
// lets the cluster decide once for the lot, and has the effects carried out.
class Owner {
 public:
  using Task = std::move_only_function<void(cluster::Cluster&)>;

  // Runs after each round. It returns when it next wants to run, even if nothing happens.
  using Executor = std::move_only_function<std::optional<Instant>(cluster::Effects, Instant now)>;

  explicit Owner(cluster::Cluster cluster) : cluster_(std::move(cluster)) {}
  ~Owner() { stop(); }

  void start(Executor executor);

  // Tasks that have not run by then, or that come later, are dropped.
  void stop();

  // Both may be called on any thread. A task must not block.
  void post(Task event);

  // Runs after the events that were posted before it, and after their effects.
  void then(Task task);

 private:
  struct Inbox {
    std::vector<Task> events;
    std::vector<Task> afterwards;

    [[nodiscard]] bool empty() const { return events.empty() && afterwards.empty(); }
  };

  void add(std::vector<Task> Inbox::* list, Task task);
  void run(Executor& executor);

  // False once it is told to stop.
  bool wait_for_tasks(std::optional<Instant> deadline, Inbox& round);

  cluster::Cluster cluster_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  Inbox inbox_;
  bool is_stopped_ = false;
  std::thread thread_;
};

}  // namespace heddle::manager
