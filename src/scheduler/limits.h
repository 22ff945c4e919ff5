#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/queue_plan.h"
#include "scheduler/measure.h"
#include "scheduler/refs.h"

// The arithmetic of the limits. It holds no state.
namespace heddle::scheduler {

// What a plan gives a queue in a cluster of one size.
struct QueueLimits {
  Resources guarantee;
  Resources maximum;

  // Tested before a grant, as in YARN, so that a user's last container may pass it.
  std::optional<Resources> per_user;
};

// One for each of the plan's queues.
std::vector<QueueLimits> compute_limits(const QueuePlan& plan, const Resources& total);

// The limit on masters is a share of some base.
struct MasterLimit {
  Resources base;
  Resources limit;
};

// For all masters of a leaf. `reach` is what the queue could hold now without any other giving way.
MasterLimit queue_master_limit(const QueueSpec& queue, const QueueLimits& limits,
                               const Resources& reach, const Measure& measure);
MasterLimit user_master_limit(const QueueSpec& queue, const QueueLimits& limits,
                              const Measure& measure);

std::int64_t maximum_applications_per_user(const QueueSpec& queue);

// A queue's place among its siblings. The lower one is served first.
struct QueueRank {
  bool unguaranteed = false;
  double load = 0;  // of its guarantee, or of the cluster if it has none
  double negated_guarantee = 0;
  QueueIndex index = 0;

  auto operator<=>(const QueueRank&) const = default;
};

// The shares are of the cluster.
QueueRank rank_queue(QueueIndex index, double used_share, double guaranteed_share);

}  // namespace heddle::scheduler
