#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/job.pb.h"
#include "model/ids.h"

namespace heddle::cli {

// Which container runs which of a job's tasks, and how they ended. No task is run twice, since its
// command may not bear that.
class Tasks {
 public:
  explicit Tasks(int count) : count_(count) {}

  [[nodiscard]] int unassigned() const {
    return count_ - assigned_ + static_cast<int>(taken_back_.size());
  }
  [[nodiscard]] bool all_ended() const { return unassigned() == 0 && running_.empty(); }
  [[nodiscard]] float progress() const;

  // The next task's index, unless all have a container.
  std::optional<int> assign(const ContainerId& container, const NodeId& node = {});

  // The container has certainly not started, so its task needs another.
  void take_back(const ContainerId& container);

  [[nodiscard]] std::vector<ContainerId> running_on(const NodeId& node) const;

  // A TASK_ENDED event, unless the container runs no task. `status` is YARN's, and `cause` is told
  // only if the command did not get to speak for itself.
  std::optional<wire::Event> end(const ContainerId& container, int status,
                                 const std::string& cause);

  // Both go by the failed task with the lowest index.
  [[nodiscard]] int exit_code() const;
  [[nodiscard]] std::string summary() const;

 private:
  struct Running {
    int index = 0;
    NodeId node;
  };

  int count_;
  int assigned_ = 0;
  std::vector<int> taken_back_;
  std::map<ContainerId, Running> running_;
  int failures_ = 0;
  std::optional<wire::Event> first_failure_;  // by index
};

}  // namespace heddle::cli
