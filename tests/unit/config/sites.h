#pragma once

#include <algorithm>

#include "config/folder.h"
#include "config/queue_keys.h"
#include "config/queues.h"

namespace heddle::config {

// Keys that do not start with "yarn." are the Capacity Scheduler's.
inline Site site_of(Site::Pairs pairs) {
  for (auto& [key, value] : pairs) {
    key = key.starts_with("yarn.") ? key : global_key(key);
  }
  return Site::of(pairs);
}

// root.a (75%) with x (25%) and y (75%), and root.b (25%).
inline Site::Pairs tree_with(const Site::Pairs& changes = {}) {
  Site::Pairs pairs{{"root.queues", "a,b"},      {"root.a.capacity", "75"},
                    {"root.b.capacity", "25"},   {"root.a.queues", "x,\n y"},
                    {"root.a.x.capacity", "25"}, {"root.a.y.capacity", "75"}};
  pairs.insert(pairs.end(), changes.begin(), changes.end());
  return pairs;
}

inline QueuePlan plan_of(const Site::Pairs& pairs) {
  Site site = site_of(pairs);
  auto plan = read_queue_plan(site);
  EXPECT_THAT(problems_of(site), testing::IsEmpty());
  return std::move(plan).value();
}

inline QueueSpec queue_of(const Site::Pairs& changes, const std::string& name) {
  const QueuePlan plan = plan_of(tree_with(changes));
  return *std::ranges::find(plan.queues, name, &QueueSpec::name);
}

inline std::vector<std::string> refusals(const Site::Pairs& changes,
                                         const QueuePlan* old = nullptr) {
  Site site = site_of(tree_with(changes));
  EXPECT_EQ(read_queue_plan(site, old).has_value(), site.problems().empty());
  return problems_of(site);
}

}  // namespace heddle::config
