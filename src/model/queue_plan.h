#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/acl.h"
#include "model/origin.h"
#include "model/ratio.h"
#include "model/resources.h"

namespace heddle {

enum class Calculator {
  kMemoryOnly,  // DefaultResourceCalculator
  kDominant,    // DominantResourceCalculator
};

// One queue, with defaults, global values and inheritance already applied.
struct QueueSpec {
  std::string name;                   // "etl"
  std::string path;                   // "root.batch.etl"
  std::optional<std::size_t> parent;  // an index into QueuePlan::queues; empty for the root
  std::vector<std::size_t> children;

  Sourced<Ratio> capacity{Ratio::whole()};          // of the parent's guarantee
  Sourced<Ratio> maximum_capacity{Ratio::whole()};  // of the parent's maximum
  Sourced<Resources> maximum_allocation;            // for one container
  bool stopped = false;                             // itself, or through an ancestor

  // The queue's own lists. Those of its ancestors add to them.
  Acl submit_acl;
  Acl administer_acl;

  // For leaves only.
  Sourced<std::optional<Ratio>> user_limit_factor{Ratio::whole()};  // empty for -1, no limit
  Sourced<Ratio> maximum_master_share{Ratio::percent(10)};          // maximum-am-resource-percent
  Sourced<std::int64_t> maximum_applications{10'000};
  std::int32_t default_priority = 0;

  [[nodiscard]] bool is_leaf() const { return children.empty(); }

  bool operator==(const QueueSpec&) const = default;
};

// How long a request that names hosts or racks waits for them. YARN counts the heartbeats that a
// request lets pass. We place without heartbeats, and wait as long as that many would take.
struct LocalityDelay {
  std::int64_t before_racks = 40;     // node-locality-delay; -1 and 0 mean no wait
  std::int64_t before_anywhere = -1;  // rack-locality-additional-delay; -1 means as long again
  Duration heartbeat_interval{1000};

  bool operator==(const LocalityDelay&) const = default;
};

// All that the scheduler is told by the configuration. A plan that exists is valid.
struct QueuePlan {
  std::vector<QueueSpec> queues;  // the root first, and each queue after its parent
  ResourceTypes resource_types;
  Calculator calculator = Calculator::kMemoryOnly;
  Resources minimum_allocation = Resources::of(1024, 1);
  Sourced<std::int64_t> maximum_applications{10'000};  // in the whole cluster
  std::int32_t maximum_priority = 0;
  LocalityDelay locality_delay;

  // Whether the principal is on that list of the queue, or of one of its ancestors.
  [[nodiscard]] bool lists(std::size_t queue, Acl QueueSpec::* list,
                           const Principal& principal) const {
    const QueueSpec& spec = queues[queue];
    return (spec.*list).admits(principal) || (spec.parent && lists(*spec.parent, list, principal));
  }

  bool operator==(const QueuePlan&) const = default;
};

}  // namespace heddle
