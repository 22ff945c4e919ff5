#include "config/queues.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "base/text.h"
#include "config/capacity.h"
#include "config/queue_keys.h"
#include "config/resource_types.h"

namespace heddle::config {
namespace {

constexpr std::size_t kMaxQueueNameBytes = 255;
constexpr Bounds kJavaInt{std::numeric_limits<std::int32_t>::min(),
                          std::numeric_limits<std::int32_t>::max()};

// A larger factor limits nothing, and could overflow a product.
constexpr Ratio kLargestFactor = Ratio::whole(1'000'000);

std::string_view simple_class_name(std::string_view name) {
  return name.substr(name.rfind('.') + 1);
}

// Under any of these, the queues in capacity-scheduler.xml are not the ones that the site runs.
void reject_other_schedulers(Site& site) {
  const auto require = [&site](std::string_view key, std::string_view only,
                               std::string_view cause) {
    const std::string value = site.text(key, only);
    if (to_lower(simple_class_name(value)) != to_lower(only)) {
      site.reject(key, fmt::format("\"{}\": {}", value, cause));
    }
  };
  require("yarn.resourcemanager.scheduler.class", "CapacityScheduler",
          "Heddle has only the Capacity Scheduler");
  require("yarn.scheduler.configuration.store.class", "file",
          "Heddle reads queues only from capacity-scheduler.xml");
  require("yarn.resourcemanager.configuration.provider-class", "LocalConfigurationProvider",
          "Heddle reads only the local configuration folder");
}

Calculator read_calculator(Site& site) {
  const std::string key = global_key("resource-calculator");
  const std::string value = site.text(key, "DefaultResourceCalculator");
  const std::string name = to_lower(simple_class_name(value));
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
  if (names.empty() && !parent.parent) {
    names.emplace_back("default");
  }
  return names;
}

// Names and links only, level by level.
std::vector<QueueSpec> read_tree(Site& site) {
  std::vector<QueueSpec> queues{{.name = "root", .path = "root"}};
  for (std::size_t index = 0; index < queues.size(); ++index) {
    std::vector<std::string> names = read_child_names(site, queues[index]);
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

// Empty if the file does not say.
std::optional<bool> read_stopped(Site& site, const QueueSpec& queue) {
  const std::string key = queue_key(queue, "state");
  const std::string state = to_lower(site.text(key, ""));
  if (state == "running" || state == "stopped") {
    return state == "stopped";
  }
  if (!state.empty()) {
    site.reject(key, fmt::format("\"{}\" is neither RUNNING nor STOPPED", site.text(key, "")));
  }
  return std::nullopt;
}

void read_state_and_acls(Site& site, QueueSpec& queue, const QueueSpec* parent) {
  const bool parent_is_stopped = parent != nullptr && parent->stopped;
  queue.stopped = read_stopped(site, queue).value_or(parent_is_stopped);
  if (parent_is_stopped && !queue.stopped) {
    site.reject(queue_key(queue, "state"),
                fmt::format("it cannot be RUNNING while {} is STOPPED", parent->path));
  }
  const std::string_view fallback = parent == nullptr ? "*" : " ";
  queue.submit_acl = site.acl(queue_key(queue, "acl_submit_applications"), fallback);
  queue.administer_acl = site.acl(queue_key(queue, "acl_administer_queue"), fallback);
}

Sourced<Resources> read_maximum_allocation(Site& site, const QueueSpec& queue,
                                           const ResourceTypes& types, Sourced<Resources> maximum) {
  const std::string key = queue_key(queue, "maximum-allocation");
  if (const auto text = site.text(key)) {
    // As in Hadoop, the queue gets none of a further type that the value leaves out.
    const auto parsed = parse_resources(
        *text, types, Resources::of(maximum.value.memory_mb(), maximum.value.vcores()));
    if (parsed) {
      return {*parsed, site.origin(key)};
    }
    site.reject(key, parsed.error().message);
    return maximum;
  }
  const Bounds bounds{-1, kMaxResourceAmount};
  if (const auto vcores = site.integer(key + "-vcores", -1, bounds); vcores >= 0) {
    maximum.value[kVcores] = vcores;
    maximum.origin = site.origin(key + "-vcores");
  }
  if (const auto memory = site.size(key + "-mb", -1, kMegabyte, bounds); memory >= 0) {
    maximum.value[kMemory] = memory;
    maximum.origin = site.origin(key + "-mb");
  }
  return maximum;
}

void read_maximum_allocations(Site& site, QueuePlan& plan, const Sourced<Resources>& cluster) {
  const ResourceTypes& types = plan.resource_types;
  for (QueueSpec& queue : plan.queues) {
    const auto& inherited = queue.parent ? plan.queues[*queue.parent].maximum_allocation : cluster;
    auto& [most, origin] = queue.maximum_allocation;
    queue.maximum_allocation = read_maximum_allocation(site, queue, types, inherited);
    for (std::size_t type = 0; type < types.size(); ++type) {
      if (most[type] > cluster.value[type]) {
        site.reject({origin, fmt::format("{} is above the cluster's maximum allocation, {}",
                                         types.describe(type, most[type]),
                                         types.describe(type, cluster.value[type]))});
        most[type] = cluster.value[type];  // so that its children are not blamed as well
      }
    }
  }
}

// The queue's own key, unless only the one for all queues is set.
std::string own_or_global_key(Site& site, const QueueSpec& leaf, std::string_view setting) {
  const bool has_global = site.text(global_key(setting)).has_value();
  return has_global && !site.text(queue_key(leaf, setting)) ? global_key(setting)
                                                            : queue_key(leaf, setting);
}

void read_leaf_limits(Site& site, QueueSpec& leaf) {
  const std::string factor_key = own_or_global_key(site, leaf, "user-limit-factor");
  const std::string factor_text = site.text(factor_key, "1");
  const Ratio factor = parse_ratio(factor_text).value_or(Ratio::whole(-2));
  leaf.user_limit_factor = {std::nullopt, site.origin(factor_key)};
  if (factor >= Ratio{}) {
    leaf.user_limit_factor.value = std::min(factor, kLargestFactor);
  } else if (factor != Ratio::whole(-1)) {
    site.reject(factor_key,
                fmt::format("\"{}\" is not a factor: write a number from 0 up, or -1 for no limit",
                            factor_text));
  }

  const std::string share_key = own_or_global_key(site, leaf, "maximum-am-resource-percent");
  leaf.unlabelled.master_share = {site.ratio(share_key, Ratio::percent(10), Ratio::whole(100)),
                                  site.origin(share_key)};
  if (leaf.unlabelled.master_share.value > Ratio::whole()) {
    site.warn(share_key, "this is a fraction, for all its name: 0.1 is 10%, and 1 is everything");
  }

  leaf.default_priority = static_cast<std::int32_t>(
      site.integer(queue_key(leaf, "default-application-priority"), 0, kJavaInt));
}

// A leaf has its own number, or else the one for every leaf, or else its share of the cluster's.
void read_application_limits(Site& site, QueuePlan& plan) {
  const std::string cluster_key = global_key("maximum-applications");
  plan.maximum_applications = {site.integer(cluster_key, 10'000, {0, kJavaInt.most}),
                               site.origin(cluster_key)};
  const std::int64_t in_cluster = plan.maximum_applications.value;
  const std::string each_key = global_key("global-queue-max-application");
  const std::int64_t in_each = site.integer(each_key, -1, kJavaInt);

  // In single precision, so that the result is Hadoop's to the last application.
  std::vector<float> shares;
  shares.reserve(plan.queues.size());
  for (QueueSpec& queue : plan.queues) {
    const float own_share =
        static_cast<float>(queue.unlabelled.capacity.value.quotas[kMemory].ratio.to_double() *
                           100) /
        100;
    shares.push_back(queue.parent ? own_share * shares[*queue.parent] : 1);
    if (!queue.is_leaf()) {
      continue;
    }
    const std::string key = queue_key(queue, "maximum-applications");
    if (const std::int64_t own = site.integer(key, -1, kJavaInt); own >= 0) {
      queue.maximum_applications = {own, site.origin(key)};
    } else if (in_each > 0) {
      queue.maximum_applications = {std::min(in_each, in_cluster), site.origin(each_key)};
    } else {
      const float share = static_cast<float>(in_cluster) * shares.back();
      queue.maximum_applications = {static_cast<std::int64_t>(share), {.key = key}};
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
    stopped.push_back(old.stopped || read_stopped(site, old).value_or(false) ||
                      (old.parent && stopped[*old.parent]));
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

}  // namespace

std::optional<QueuePlan> read_queue_plan(Site& site, const QueuePlan* in_force) {
  reject_other_schedulers(site);
  QueuePlan plan{.queues = read_tree(site),
                 .resource_types = read_resource_types(site),
                 .calculator = read_calculator(site),
                 .locality_delay = read_locality_delay(site)};
  plan.maximum_priority =
      static_cast<std::int32_t>(site.integer("yarn.cluster.max-application-priority", 0, kJavaInt));
  const AllocationRange range = read_allocation_range(site, plan.resource_types);
  plan.minimum_allocation = range.minimum;

  read_capacities(site, plan);
  read_maximum_allocations(site, plan, range.maximum);
  read_application_limits(site, plan);
  for (QueueSpec& queue : plan.queues) {
    read_state_and_acls(site, queue, queue.parent ? &plan.queues[*queue.parent] : nullptr);
    if (queue.is_leaf()) {
      read_leaf_limits(site, queue);
    }
  }
  if (in_force != nullptr) {
    check_succession(site, *in_force, plan);
  }
  return site.problems().empty() ? std::optional(std::move(plan)) : std::nullopt;
}

}  // namespace heddle::config
