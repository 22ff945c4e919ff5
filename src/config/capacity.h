#pragma once

#include <string_view>

#include "config/queue_settings.h"

namespace heddle::config {

inline constexpr std::string_view kLegacyHint =
    "set yarn.scheduler.capacity.legacy-queue-mode.enabled to false";

// A queue's capacity and maximum capacity, in the default partition and for each label.
void read_partitions(const QueueKeys& keys, const QueuePlan& plan, QueueSpec& queue,
                     const QueueDefaults& defaults);

// The root has all of every partition, whatever its keys say.
void read_root_partitions(const QueueKeys& keys, const QueuePlan& plan, QueueSpec& root);

}  // namespace heddle::config
