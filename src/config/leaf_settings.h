#pragma once

#include <optional>
#include <string_view>

#include "config/queue_settings.h"

namespace heddle::config {

// The settings that only a leaf has. Its partitions and user weights have been read.
void read_leaf(const QueueKeys& keys, const QueuePlan& plan, QueueSpec& leaf,
               const QueueDefaults& defaults);

// Empty unless `policy` is an ordering-policy for leaves.
std::optional<Ordering> application_ordering(std::string_view policy);

}  // namespace heddle::config
