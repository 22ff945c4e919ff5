#include "config/queue_settings.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "base/text.h"
#include "config/capacity.h"
#include "config/leaf_settings.h"
#include "config/resource_types.h"
#include "model/labels.h"

namespace heddle::config {
namespace {

// A larger weight limits nothing, and could overflow a product.
constexpr Ratio kHeaviestUser = Ratio::whole(1'000'000);

void read_state_and_acls(const QueueKeys& keys, const QueueSpec* parent, QueueSpec& queue,
                         std::string_view usual_acl) {
  Site& site = keys.site();
  const bool parent_is_stopped = parent != nullptr && parent->stopped;
  queue.stopped = read_stopped(keys).value_or(parent_is_stopped);
  if (parent_is_stopped && !queue.stopped) {
    site.reject(keys("state"),
                fmt::format("it cannot be RUNNING while {} is STOPPED", parent->path));
  }
  const std::string_view fallback = parent == nullptr ? "*" : usual_acl;
  queue.submit_acl = site.acl(keys("acl_submit_applications"), fallback);
  queue.administer_acl = site.acl(keys("acl_administer_queue"), fallback);
}

Sourced<Resources> read_maximum_allocation(const QueueKeys& keys, const ResourceTypes& types,
                                           Sourced<Resources> maximum) {
  Site& site = keys.site();
  const std::string key = keys("maximum-allocation");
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
  const std::string vcores_key = keys("maximum-allocation-vcores");
  if (const auto vcores = site.integer(vcores_key, -1, bounds); vcores >= 0) {
    maximum.value[kVcores] = vcores;
    maximum.origin = site.origin(vcores_key);
  }
  const std::string memory_key = keys("maximum-allocation-mb");
  if (const auto memory = site.size(memory_key, -1, kMegabyte, bounds); memory >= 0) {
    maximum.value[kMemory] = memory;
    maximum.origin = site.origin(memory_key);
  }
  return maximum;
}

void check_maximum_allocation(Site& site, const QueuePlan& plan, QueueSpec& queue) {
  const ResourceTypes& types = plan.resource_types;
  const Resources& cluster = plan.maximum_allocation;
  auto& [most, origin] = queue.maximum_allocation;
  for (std::size_t type = 0; type < types.size(); ++type) {
    if (most[type] > cluster[type]) {
      site.reject({origin, fmt::format("{} is above the cluster's maximum allocation, {}",
                                       types.describe(type, most[type]),
                                       types.describe(type, cluster[type]))});
      most[type] = cluster[type];  // so that its children are not blamed as well
    }
  }
}

void read_accessible_labels(const QueueKeys& keys, const QueueSpec* parent, QueueSpec& queue) {
  Site& site = keys.site();
  const std::string key = keys("accessible-node-labels");
  const std::vector<std::string> listed = site.list(key);
  const bool has_all = std::ranges::count(listed, "*") > 0;
  queue.accessible_labels = {std::nullopt, site.origin(key)};
  if (parent == nullptr) {
    if (site.is_set(key) && !has_all) {
      site.warn(key, "this is ignored: the root reaches every label");
    }
    return;
  }
  const auto& allowed = parent->accessible_labels.value;
  if (!site.is_set(key)) {
    queue.accessible_labels.value = allowed;
    if (allowed) {
      queue.accessible_labels.origin = parent->accessible_labels.origin;
    }
    return;
  }
  if (!has_all) {
    queue.accessible_labels.value.emplace(listed.begin(), listed.end());
  }
  for (const std::string& label : listed) {
    if (allowed && !allowed->contains(label)) {
      site.reject(key, fmt::format("{} is more than {} can reach, which is {}", label, parent->path,
                                   allowed->empty() ? "no label" : absl::StrJoin(*allowed, ", ")));
    }
  }
}

void read_default_label(const QueueKeys& keys, const QueueSpec* parent, QueueSpec& queue) {
  Site& site = keys.site();
  const std::string key = keys("default-node-label-expression");
  if (const auto text = site.untrimmed(key)) {
    queue.default_label = trim(*text) == kDefaultPartitionName ? "" : trim(*text);
    if (queue.default_label.contains("&&")) {
      site.reject(key, "a request can name only one label");
    } else if (queue.is_leaf() && !queue.can_access(queue.default_label)) {
      site.reject(key, fmt::format("{} is not among the accessible-node-labels of {}",
                                   queue.default_label, queue.path));
    }
  } else if (parent != nullptr &&
             queue.accessible_labels.value == parent->accessible_labels.value) {
    queue.default_label = parent->default_label;
  }
}

// A parent's ordering is among its children, and is inherited.
void read_queue_ordering(const QueueKeys& keys, const QueueSpec* parent, QueueSpec& queue) {
  const std::string key = keys("ordering-policy");
  const std::string policy = keys.site().text(key, "");
  const std::string name = plain_class_name(policy);
  queue.ordering = parent != nullptr ? parent->ordering : Ordering::kDefault;
  if (name == "utilization" || name == "priority-utilization") {
    queue.ordering = name == "utilization" ? Ordering::kDefault : Ordering::kPriority;
  } else if (application_ordering(policy)) {
    keys.site().warn(key, fmt::format("this is ignored: {} orders a leaf's applications, and {} is "
                                      "a parent, which takes utilization or priority-utilization",
                                      policy, queue.path));
  } else if (!policy.empty()) {
    keys.site().reject(
        key, fmt::format("\"{}\" is neither utilization nor priority-utilization", policy));
  }
}

void read_user_weights(const QueueKeys& keys, const QueueSpec* parent, QueueSpec& queue) {
  if (parent != nullptr) {
    queue.user_weights = parent->user_weights;
  }
  for (const std::string& user : keys.names("user-settings.", ".weight")) {
    const std::string key = keys(fmt::format("user-settings.{}.weight", user));
    queue.user_weights[user] = keys.site().ratio(key, Ratio::whole(), kHeaviestUser);
  }
}

// A negative lifetime is the parent's, and 0 is none.
void read_lifetimes(const QueueKeys& keys, const QueueSpec* parent, QueueSpec& queue) {
  constexpr Duration kSecond = std::chrono::seconds(1);
  const auto read = [&](const std::string& key) {
    return keys.site().duration(key, -kSecond, kSecond, Duration::min());
  };
  std::optional<Duration>& longest = queue.maximum_lifetime;
  if (const Duration own = read(keys("maximum-application-lifetime")); own > Duration()) {
    longest = own;
  } else if (own < Duration() && parent != nullptr) {
    longest = parent->maximum_lifetime;
  }
  const std::string key = keys("default-application-lifetime");
  const Duration usual = read(key);
  if (usual >= Duration()) {
    queue.default_lifetime = usual > Duration() ? usual : longest;
  } else if (parent != nullptr && parent->default_lifetime && longest) {
    // Hadoop, too, hands a default down only to queues that have a maximum.
    queue.default_lifetime = std::min(*parent->default_lifetime, *longest);
  }
  if (longest && usual > *longest) {
    keys.site().reject(key, fmt::format("{} is longer than the maximum lifetime, {}",
                                        describe(usual), describe(*longest)));
  }
}

void read_protection(const QueueKeys& keys, const QueueSpec* parent, QueuePreemption& own) {
  Site& site = keys.site();
  const QueuePreemption above = parent != nullptr ? parent->preemption : QueuePreemption();
  const std::string key = keys("disable_preemption");
  if (above.is_protected.value && !site.text(key)) {
    own.is_protected = above.is_protected;
  } else {
    own.is_protected = {site.boolean(key, false), site.origin(key)};
  }
  own.is_protected_within =
      site.boolean(keys("intra-queue-preemption.disable_preemption"), above.is_protected_within);
}

}  // namespace

std::optional<bool> read_stopped(const QueueKeys& keys) {
  const std::string key = keys("state");
  const std::string written = keys.site().text(key, "");
  const std::string state = to_lower(written);
  if (state == "running" || state == "stopped") {
    return state == "stopped";
  }
  if (!state.empty()) {
    keys.site().reject(key, fmt::format("\"{}\" is neither RUNNING nor STOPPED", written));
  }
  return std::nullopt;
}

ParallelLimit read_parallel_limit(Site& site, const std::string& key) {
  const std::int64_t most = site.integer(key, kJavaInt.most, {0, kJavaInt.most});
  return {most == kJavaInt.most ? std::nullopt : std::optional(most), site.origin(key)};
}

void read_queue(const QueueKeys& keys, const QueuePlan& plan, const QueueSpec* parent,
                QueueSpec& queue, const QueueDefaults& defaults) {
  Site& site = keys.site();
  read_state_and_acls(keys, parent, queue, defaults.acl);
  read_accessible_labels(keys, parent, queue);
  read_default_label(keys, parent, queue);
  if (parent == nullptr) {
    read_root_partitions(keys, plan, queue);
  } else {
    read_partitions(keys, plan, queue, defaults);
  }
  queue.borrows = site.boolean(keys("borrow-partitions"), parent == nullptr || parent->borrows);
  queue.maximum_allocation = read_maximum_allocation(
      keys, plan.resource_types, (parent != nullptr ? *parent : queue).maximum_allocation);
  check_maximum_allocation(site, plan, queue);
  queue.parallel_applications = read_parallel_limit(site, keys.or_global("max-parallel-apps"));
  queue.priority = static_cast<std::int32_t>(site.integer(keys("priority"), 0, kJavaInt));
  read_user_weights(keys, parent, queue);
  read_lifetimes(keys, parent, queue);
  read_protection(keys, parent, queue.preemption);
  if (queue.is_leaf()) {
    read_leaf(keys, plan, queue, defaults);
  } else {
    read_queue_ordering(keys, parent, queue);
  }
}

}  // namespace heddle::config
