#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "base/time.h"
#include "model/origin.h"
#include "model/ratio.h"

namespace heddle {

// When containers may be taken back. The defaults are the Capacity Scheduler's.
struct PreemptionPlan {
  bool enabled = false;
  bool observe_only = false;
  Duration interval = std::chrono::seconds(3);
  Duration wait_before_kill = std::chrono::seconds(15);

  Ratio share_per_round = Ratio::percent(10);      // of a partition, wanted back at one time
  Ratio shortfall_per_round = Ratio::percent(20);  // natural_termination_factor
  Ratio dead_band = Ratio::percent(10);            // max_ignored_over_capacity
  Ratio least_cluster_use;  // Fair: nothing is taken while the cluster is no fuller than this

  // Fair: am.preemption, for all queues and for some by their paths.
  bool takes_masters = true;
  std::map<std::string, bool> takes_masters_in;

  bool prefers_reserved_nodes = false;  // select_based_on_reserved_containers
  bool is_conservative = false;         // conservative-drf

  // From queues of a lower priority, even below their guarantees.
  bool by_priority = false;
  Duration wait_before_priority_claim = std::chrono::minutes(1);

  // Between queues that all have their guarantees.
  bool balances = false;
  Duration wait_before_balancing_kill = std::chrono::minutes(5);

  // Between the applications of one queue.
  bool within_queues = false;
  bool priority_first = false;                       // or else user limits come first
  bool is_conservative_within = true;                // conservative-drf
  Ratio least_queue_use = Ratio::percent(50);        // of its guarantee
  Ratio queue_share_per_round = Ratio::percent(20);  // of its guarantee

  bool operator==(const PreemptionPlan&) const = default;
};

// One queue's part in preemption, with inheritance applied.
struct QueuePreemption {
  Sourced<bool> is_protected;  // the origin is that of the ancestor that it is inherited from
  bool is_protected_within = false;

  // Fair: how long it must have been under its minimum, or under `fair_share_threshold` of its
  // fair share, before it takes from others. Empty for never.
  std::optional<Duration> minimum_timeout;
  std::optional<Duration> fair_share_timeout;
  Ratio fair_share_threshold = Ratio::percent(50);

  bool operator==(const QueuePreemption&) const = default;
};

}  // namespace heddle
