#include "config/queues.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "base/text.h"
#include "config/fair/plan.h"
#include "config/fifo.h"
#include "config/nurseries.h"
#include "config/placement.h"
#include "config/preemption.h"
#include "config/queue_settings.h"
#include "config/resource_types.h"
#include "config/siblings.h"
#include "model/queue_names.h"

namespace heddle::config {
namespace {

// Under another provider, the queues in capacity-scheduler.xml are not the ones that the site runs.
void reject_other_sources(Site& site) {
  constexpr std::string_view kKey = "yarn.resourcemanager.configuration.provider-class";
  const std::string provider = site.text(kKey, "LocalConfigurationProvider");
  if (plain_class_name(provider) != "localconfigurationprovider") {
    site.reject(kKey,
                fmt::format("\"{}\": Heddle reads only the local configuration folder", provider));
  }
}

Calculator read_calculator(Site& site) {
  const std::string key = global_key("resource-calculator");
  const std::string value = site.text(key, "DefaultResourceCalculator");
  const std::string name = plain_class_name(value);
  if (name == "dominantresourcecalculator") {
    return Calculator::kDominant;
  }
  if (name != "defaultresourcecalculator") {
    site.reject(key, fmt::format("\"{}\" is neither DefaultResourceCalculator nor "
                                 "DominantResourceCalculator",
                                 value));
  }
  return Calculator::kMemoryOnly;
}

LocalityDelay read_locality_delay(Site& site) {
  const LocalityDelay usual;
  const Bounds counts{-1, kJavaInt.most};
  return {
      .before_racks = site.integer(global_key("node-locality-delay"), usual.before_racks, counts),
      .before_anywhere =
          site.integer(global_key("rack-locality-additional-delay"), usual.before_anywhere, counts),
      .heartbeat_interval = site.duration("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms",
                                          usual.heartbeat_interval, Duration(1), Duration(1)),
  };
}

std::vector<std::string> read_child_names(Site& site, const QueueSpec& parent) {
  const std::string key = queue_key(parent, "queues");
  std::vector<std::string> names;
  absl::flat_hash_set<std::string> seen;
  for (std::string& name : site.list(key)) {
    if (name.contains('.') || name != printable(name) || name.size() > kMaxQueueNameBytes) {
      site.reject(key, fmt::format("\"{}\" cannot be a queue's name, which has no dot or line "
                                   "break, and at most {} bytes",
                                   name, kMaxQueueNameBytes));
    } else if (!seen.insert(name).second) {
      site.reject(key, fmt::format("{} is listed twice", name));
    } else {
      names.push_back(std::move(name));
    }
  }
  return names;
}

bool makes_queues_on_demand(Site& site, const QueueSpec& queue) {
  const bool is_managed = site.boolean(queue_key(queue, "auto-create-child-queue.enabled"), false);
  return site.boolean(queue_key(queue, "auto-queue-creation-v2.enabled"), false) || is_managed;
}

// Names and links only, level by level.
std::vector<QueueSpec> read_tree(Site& site) {
  std::vector<QueueSpec> queues{{.name = "root", .path = "root"}};
  for (std::size_t index = 0; index < queues.size(); ++index) {
    std::vector<std::string> names = read_child_names(site, queues[index]);
    queues[index].is_empty_parent = makes_queues_on_demand(site, queues[index]) && names.empty();
    if (index == 0 && names.empty() && !queues[index].is_empty_parent) {
      names.emplace_back("default");
    }
    const std::size_t depth = std::ranges::count(queues[index].path, '.') + 1;
    if (!names.empty() && (depth == kMaxQueueDepth || queues.size() + names.size() > kMaxQueues)) {
      site.reject(queue_key(queues[index], "queues"),
                  fmt::format("there may be {} queues, on {} levels", kMaxQueues, kMaxQueueDepth));
      continue;
    }
    for (std::string& name : names) {
      std::string path = queues[index].path + "." + name;
      queues[index].children.push_back(queues.size());
      queues.push_back({.name = std::move(name), .path = std::move(path), .parent = index});
    }
  }
  return queues;
}

void read_cluster_limits(Site& site, QueuePlan& plan) {
  const std::string key = global_key("maximum-applications");
  plan.maximum_applications = {site.integer(key, 10'000, {0, kJavaInt.most}), site.origin(key)};
  plan.parallel_per_user = read_parallel_limit(site, global_key("user.max-parallel-apps"));
  const QueueKeys users(site, std::vector{global_key("user.")});
  for (const std::string& user : users.names("", ".max-parallel-apps")) {
    plan.parallel_by_user[user] = read_parallel_limit(site, users(user + ".max-parallel-apps"));
  }
}

void check_fixed_settings(Site& site, const QueuePlan& old_plan, const QueuePlan& plan) {
  constexpr const char* kCause = "this changes only with a restart";
  if (plan.flavour != old_plan.flavour) {
    site.reject(kSchedulerKey, kCause);
  } else if (plan.calculator != old_plan.calculator) {
    site.reject(global_key("resource-calculator"), kCause);
  }
  if (plan.minimum_allocation != old_plan.minimum_allocation) {
    const bool is_memory = plan.minimum_allocation[kMemory] != old_plan.minimum_allocation[kMemory];
    site.reject(fmt::format("yarn.scheduler.minimum-allocation-{}", is_memory ? "mb" : "vcores"),
                kCause);
  }
}

void check_busy_leaves(Site& site, const QueuePlan& old_plan, const QueuePlan& plan,
                       const std::set<std::string>& busy) {
  const QueueNames names(plan);
  for (const QueueSpec& old : old_plan.queues) {
    const std::optional<std::size_t> next = names.find(old.path);
    if (old.is_leaf() && !old.is_on_demand && busy.contains(old.path) &&
        !(next && plan.queues[*next].is_leaf())) {
      site.reject(
          queue_key(next ? old : old_plan.queues[*old.parent], "queues"),
          fmt::format("{} must stay a leaf queue until its applications have ended", old.path));
    }
  }
}

void check_succession(Site& site, const QueuePlan& old_plan, const QueuePlan& plan) {
  if (plan.resource_types != old_plan.resource_types) {
    site.reject("yarn.resource-types", "resource types change only with a restart");
    return;
  }
  absl::flat_hash_map<std::string, const QueueSpec*> successors;
  for (const QueueSpec& queue : plan.queues) {
    successors[queue.path] = &queue;
  }
  std::vector<bool> stopped;  // before, or by the new file, even if that no longer lists it
  for (const QueueSpec& old : old_plan.queues) {
    stopped.push_back(old.stopped || read_stopped({site, old}).value_or(false) ||
                      (old.parent && stopped[*old.parent]));
    if (old.is_on_demand) {
      continue;
    }
    const QueueSpec* next = successors[old.path];
    if (next == nullptr || (old.is_leaf() && !next->is_leaf())) {
      if (!stopped.back()) {
        site.reject(queue_key(next == nullptr ? old_plan.queues[*old.parent] : old, "queues"),
                    fmt::format("{} is running: set its state to STOPPED before you {}", old.path,
                                next == nullptr ? "remove it" : "give it children"));
      }
      continue;
    }
    const Resources& before = old.maximum_allocation.value;
    const auto& [after, origin] = next->maximum_allocation;
    if (old.is_leaf() && min_each(before, after) != before) {
      site.reject({origin, fmt::format("masters were told that they may ask for {}, and a refresh "
                                       "cannot lower that to {}",
                                       plan.resource_types.describe(before),
                                       plan.resource_types.describe(after))});
    }
  }
}

QueuePlan read_capacity_plan(Site& site, const QueuePlan* in_force) {
  QueuePlan plan{.queues = read_tree(site),
                 .resource_types = read_resource_types(site),
                 .calculator = read_calculator(site),
                 .locality_delay = read_locality_delay(site)};
  plan.maximum_priority = read_maximum_priority(site);
  const AllocationRange range = read_allocation_range(site, plan.resource_types);
  plan.minimum_allocation = range.minimum;
  plan.maximum_allocation = range.maximum.value;
  plan.queues.front().maximum_allocation = range.maximum;
  plan.is_legacy_mode = site.boolean(global_key("legacy-queue-mode.enabled"), true);
  plan.preemption = read_preemption(site);
  plan.masters_borrow =
      site.boolean("yarn.resourcemanager.node-labels.am.allow-non-exclusive-allocation", false);
  read_cluster_limits(site, plan);

  // The queue that stands in for a missing list has everything. A listed one starts with nothing.
  const bool is_listed = site.text(global_key("root.queues")).has_value();
  const QueueDefaults defaults{.capacity = Capacity::share(is_listed ? Ratio{} : Ratio::whole())};
  for (QueueSpec& queue : plan.queues) {
    const QueueSpec* parent = queue.parent ? &plan.queues[*queue.parent] : nullptr;
    read_queue({site, queue}, plan, parent, queue, defaults);
  }
  check_siblings(site, plan);
  read_nurseries(site, plan);
  plan.placement = read_placement(site, plan);
  if (in_force != nullptr && in_force->flavour == Flavour::kCapacity) {
    check_succession(site, *in_force, plan);
  }
  return plan;
}

}  // namespace

std::optional<QueuePlan> read_queue_plan(Site& site, const QueuePlan* in_force,
                                         const std::set<std::string>& busy) {
  reject_other_sources(site);
  const std::string key = kSchedulerKey;
  const std::string written = site.text(
      key, "org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler");
  const std::string scheduler = plain_class_name(written);
  QueuePlan plan;
  if (scheduler == "capacityscheduler") {
    plan = read_capacity_plan(site, in_force);
    if (in_force != nullptr) {
      check_busy_leaves(site, *in_force, plan, busy);
    }
  } else if (scheduler == "fairscheduler") {
    plan = fair::read_plan(site, in_force);
  } else if (scheduler == "fifoscheduler") {
    plan = read_fifo_plan(site);
  } else {
    site.reject(key, fmt::format("\"{}\" is not CapacityScheduler, FairScheduler or FifoScheduler",
                                 written));
  }
  if (in_force != nullptr && !plan.queues.empty()) {
    check_fixed_settings(site, *in_force, plan);
  }
  return site.problems().empty() ? std::optional(std::move(plan)) : std::nullopt;
}

std::int32_t read_maximum_priority(Site& site) {
  return static_cast<std::int32_t>(site.integer(kMaximumPriorityKey, 0, kJavaInt));
}

}  // namespace heddle::config
