#pragma once

#include <set>
#include <string>

#include "model/queue_plan.h"

namespace heddle {

// Those for which any queue has settings. They need not be labels of the cluster.
inline std::set<std::string> configured_labels(const QueuePlan& plan) {
  std::set<std::string> labels;
  for (const QueueSpec& queue : plan.queues) {
    for (const auto& [label, partition] : queue.labelled) {
      labels.insert(label);
    }
  }
  return labels;
}

}  // namespace heddle
