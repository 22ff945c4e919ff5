#include "scheduler/preemption/candidates.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace heddle::scheduler::preemption {
namespace {

// Until its master next calls, a container that has grown is in two pieces.
bool is_changing_size(const Scheduler& scheduler, const Container& container) {
  const auto& asks = scheduler.applications()[container.application].asks;
  return container.key.growth != 0 ||
         (container.is_growing && scheduler.asks()[asks.at(growth_key(container))].uncollected > 0);
}

}  // namespace

Candidates::Candidates(const Scheduler& scheduler, PoolIndex pool, const Marks& marks,
                       const Draft& draft, const Rules& rules)
    : scheduler_(scheduler),
      marks_(marks),
      draft_(draft),
      rules_(rules),
      by_leaf_(scheduler.plan().queues.size()) {
  for (const ContainerRef ref : scheduler.containers().handles()) {
    const Container& container = scheduler.containers()[ref];
    const Node& node = scheduler.nodes().all()[container.node];
    // Room on a closed node would leave the cluster with its container.
    if (container.application && node.pool() == pool && !node.is_closed &&
        !is_changing_size(scheduler, container)) {
      list_of(ref).containers.push_back(ref);
    }
  }
}

Candidates::List& Candidates::list_of(ContainerRef ref) {
  const Container& container = scheduler_.containers()[ref];
  if (container.is_master) {
    return masters_;
  }
  if (marks_.contains({container.application, ref})) {
    return marked_;
  }
  return container.is_borrowed
             ? borrowed_
             : by_leaf_[scheduler_.applications()[container.application].user.leaf];
}

void Candidates::prune(const std::vector<ContainerRef>& taken) {
  for (const ContainerRef ref : taken) {
    std::vector<ContainerRef>& containers = list_of(ref).containers;
    while (!containers.empty() && draft_.is_taken(containers.back())) {
      containers.pop_back();
    }
  }
}

bool Candidates::visit(QueueIndex queue, Grounds grounds, const Visitor& visitor) {
  return visit_list(marked_, queue, visitor) || visit_list(borrowed_, queue, visitor) ||
         visit_donors(queue, grounds, visitor) || visit_list(masters_, queue, visitor);
}

bool Candidates::visit_list(List& list, QueueIndex queue, const Visitor& visitor) {
  const auto owner_of = [this](ContainerRef ref) -> const Application& {
    return scheduler_.applications()[scheduler_.containers()[ref].application];
  };
  if (!std::exchange(list.is_sorted, true)) {
    std::ranges::sort(list.containers, {}, [&](ContainerRef ref) {
      const Container& container = scheduler_.containers()[ref];
      return std::tuple(marks_.contains({container.application, ref}), container.is_borrowed,
                        owner_of(ref).rank.negated_priority, container.serial);
    });
  }
  return std::any_of(list.containers.rbegin(), list.containers.rend(), [&](ContainerRef ref) {
    return !draft_.is_taken(ref) && scheduler_.plan().is_under(owner_of(ref).user.leaf, queue) &&
           visitor(ref);
  });
}

bool Candidates::visit_donors(QueueIndex queue, Grounds grounds, const Visitor& visitor) {
  const QueueSpec& spec = scheduler_.plan().queues[queue];
  if (spec.is_leaf()) {
    const bool can_give = grounds == Grounds::kWithinQueue || grounds == Grounds::kPriority ||
                          rules_.has_surplus(queue);
    return can_give && visit_list(by_leaf_[queue], queue, visitor);
  }
  std::vector<std::pair<double, QueueIndex>> children;
  for (const QueueIndex child : spec.children) {
    if (const double load = rules_.load(child); load > 0) {
      children.emplace_back(-load, child);
    }
  }
  std::ranges::sort(children);
  return std::ranges::any_of(
      children, [&](const auto& child) { return visit_donors(child.second, grounds, visitor); });
}

}  // namespace heddle::scheduler::preemption
