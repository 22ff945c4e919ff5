#pragma once

#include <functional>
#include <vector>

#include "scheduler/preemption/memory.h"
#include "scheduler/preemption/rules.h"

namespace heddle::scheduler::preemption {

// A partition's containers, in the order in which they should be given up: those whose masters
// were warned last round, then borrowed ones, then the youngest of the queue that is furthest over
// its share, and masters last.
class Candidates {
 public:
  // True to stop.
  using Visitor = std::function<bool(ContainerRef)>;

  Candidates(const Scheduler& scheduler, PoolIndex pool, const Marks& marks, const Draft& draft,
             const Rules& rules);

  // Those that are not taken yet, in or under `queue`. Returns whether the visitor stopped it.
  bool visit(QueueIndex queue, Grounds grounds, const Visitor& visitor);

  // Forgets those at the front that the draft has taken for good.
  void prune(const std::vector<ContainerRef>& taken);

 private:
  // The first to go is at the back.
  struct List {
    std::vector<ContainerRef> containers;
    bool is_sorted = false;
  };

  List& list_of(ContainerRef ref);
  bool visit_list(List& list, QueueIndex queue, const Visitor& visitor);
  bool visit_donors(QueueIndex queue, Grounds grounds, const Visitor& visitor);

  const Scheduler& scheduler_;
  const Marks& marks_;
  const Draft& draft_;
  const Rules& rules_;
  List marked_;
  List borrowed_;
  std::vector<List> by_leaf_;
  List masters_;
};

}  // namespace heddle::scheduler::preemption
