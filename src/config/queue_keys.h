#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "model/queue_plan.h"

namespace heddle::config {

// The Capacity Scheduler's key for all queues.
inline std::string global_key(std::string_view setting) {
  return fmt::format("yarn.scheduler.capacity.{}", setting);
}

inline std::string queue_key(const QueueSpec& queue, std::string_view setting) {
  return fmt::format("yarn.scheduler.capacity.{}.{}", queue.path, setting);
}

}  // namespace heddle::config
