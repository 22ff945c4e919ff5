// The part of Cluster that changes the tree of queues.

#include "base/check.h"
#include "cluster/cluster.h"

namespace heddle::cluster {

std::vector<std::string> Cluster::busy_leaves() const {
  std::vector<std::string> busy;
  const std::vector<QueueSpec>& queues = scheduler_.plan().queues;
  for (scheduler::QueueIndex queue = 0; queue < queues.size(); ++queue) {
    if (queues[queue].is_leaf() && is_busy(queue)) {
      busy.push_back(queues[queue].path);
    }
  }
  return busy;
}

Result<> Cluster::replan(std::shared_ptr<const QueuePlan> plan) {
  QueueTree next = queue_tree_;
  next.configure(std::move(plan), busy_leaves());
  HEDDLE_TRY(adopt(next.plan()));
  queue_tree_ = std::move(next);
  return {};
}

Result<> Cluster::adopt(std::shared_ptr<const QueuePlan> plan) {
  HEDDLE_TRY(scheduler_.replan(std::move(plan)));
  const auto is_gone = [this](const auto& entry) {
    return !scheduler_.queue_names().find(entry.first);
  };
  absl::erase_if(tallies_, is_gone);
  absl::erase_if(statistics_.queues, is_gone);
  return {};
}

bool Cluster::is_busy(scheduler::QueueIndex leaf) const {
  return scheduler_.roster().of(leaf).applications > 0;
}

void Cluster::note_occupancy(scheduler::QueueIndex leaf) {
  if (const QueueSpec& queue = scheduler_.plan().queues[leaf]; queue.is_on_demand) {
    queue_tree_.set_busy(queue.path, is_busy(leaf), now_.instant);
  }
}

void Cluster::review_queues() {
  if (queue_tree_.review(now_.instant)) {
    // Only idle leaves go, so the scheduler has no cause to refuse.
    HEDDLE_CHECK(adopt(queue_tree_.plan()).has_value());
  }
}

}  // namespace heddle::cluster
