#pragma once

#include <fmt/core.h>

#include <limits>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "config/site.h"
#include "model/queue_plan.h"

namespace heddle::config {

inline constexpr Bounds kJavaInt{std::numeric_limits<std::int32_t>::min(),
                                 std::numeric_limits<std::int32_t>::max()};

// The Capacity Scheduler's key for all queues.
inline std::string global_key(std::string_view setting) {
  return fmt::format("yarn.scheduler.capacity.{}", setting);
}

inline std::string queue_key(const QueueSpec& queue, std::string_view setting) {
  return fmt::format("yarn.scheduler.capacity.{}.{}", queue.path, setting);
}

// What comes before a setting that is for one partition. It is empty for the default partition.
inline std::string label_prefix(const std::string& label) {
  return label.empty() ? "" : fmt::format("accessible-node-labels.{}.", label);
}

// "org.example.FairScheduler" is "fairscheduler".
std::string plain_class_name(std::string_view name);

// Where one queue's settings stand: under its own path, or under those of templates.
class QueueKeys {
 public:
  // Each prefix ends with a dot. The first under which a setting is set decides.
  QueueKeys(Site& site, std::vector<std::string> prefixes)
      : site_(&site), prefixes_(std::move(prefixes)) {}
  QueueKeys(Site& site, const QueueSpec& queue)
      : QueueKeys(site, std::vector{queue_key(queue, "")}) {}

  [[nodiscard]] Site& site() const { return *site_; }

  // The key that decides. If none is set, it is the one under the first prefix.
  std::string operator()(std::string_view setting) const;

  // The same, unless only the key for all queues is set.
  [[nodiscard]] std::string or_global(std::string_view setting) const;

  // Each NAME for which `before` + NAME + `after` is set.
  [[nodiscard]] std::set<std::string> names(std::string_view before, std::string_view after) const;

 private:
  Site* site_;
  std::vector<std::string> prefixes_;
};

}  // namespace heddle::config
