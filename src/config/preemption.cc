#include "config/preemption.h"

#include "base/text.h"
#include "config/queue_keys.h"

namespace heddle::config {
namespace {

std::string tuning_key(std::string_view setting) {
  return fmt::format("yarn.resourcemanager.monitor.capacity.preemption.{}", setting);
}

bool monitors_preemption(Site& site) {
  const std::string key = kMonitorPoliciesKey;
  const bool is_on = site.boolean(kMonitorKey, false);
  bool is_listed = false;
  for (const std::string& policy : site.list(key, "ProportionalCapacityPreemptionPolicy")) {
    const std::string name = plain_class_name(policy);
    // Queues that were made on demand are looked after without a monitor.
    const bool is_built_in =
        name == "autocreatedqueuedeletionpolicy" || name == "queuemanagementdynamiceditpolicy";
    if (name == "proportionalcapacitypreemptionpolicy") {
      is_listed = true;
    } else if (is_on && !is_built_in) {
      site.warn(key, fmt::format("{} is ignored: Heddle has no such policy", policy));
    }
  }
  return is_on && is_listed;
}

// Hadoop takes figures above 1, which say no more than 1 does.
Ratio read_fraction(Site& site, std::string_view setting, Ratio fallback) {
  return std::min(site.ratio(tuning_key(setting), fallback, Ratio::whole(100)), Ratio::whole());
}

void read_within_queues(Site& site, PreemptionPlan& plan) {
  plan.within_queues = site.boolean(tuning_key("intra-queue-preemption.enabled"), false);
  plan.least_queue_use = site.ratio(tuning_key("intra-queue-preemption.minimum-threshold"),
                                    plan.least_queue_use, Ratio::whole(100));
  plan.queue_share_per_round = site.ratio(tuning_key("intra-queue-preemption.max-allowable-limit"),
                                          plan.queue_share_per_round, Ratio::whole(100));
  plan.is_conservative_within =
      site.boolean(tuning_key("intra-queue-preemption.conservative-drf"), true);
  const std::string key = tuning_key("intra-queue-preemption.preemption-order-policy");
  const std::string order = site.text(key, "userlimit_first");
  plan.priority_first = to_lower(order) == "priority_first";
  if (!plan.priority_first && to_lower(order) != "userlimit_first") {
    site.reject(key, fmt::format("\"{}\" is neither userlimit_first nor priority_first", order));
  }
}

std::string priority_key(std::string_view setting) {
  return global_key(
      fmt::format("ordering-policy.priority-utilization.underutilized-preemption.{}", setting));
}

void read_by_priority(Site& site, PreemptionPlan& plan) {
  plan.by_priority = site.boolean(priority_key("enabled"), false);
  plan.wait_before_priority_claim =
      site.duration(priority_key("reserved-container-delay-ms"), plan.wait_before_priority_claim);
}

// What these turn on always holds. Off, they would only kill in vain, or leave a request starved.
void read_what_always_holds(Site& site) {
  for (const std::string& key :
       {global_key("lazy-preemption-enabled"), priority_key("allow-move-reservation"),
        tuning_key("additional_res_balance_based_on_reserved_containers")}) {
    site.boolean(key, true);
  }
}

}  // namespace

PreemptionPlan read_preemption(Site& site) {
  PreemptionPlan plan;
  plan.enabled = monitors_preemption(site);
  plan.observe_only = site.boolean(kObserveOnlyKey, false);
  plan.interval =
      site.duration(tuning_key("monitoring_interval"), plan.interval, Duration(1), Duration(1));
  plan.wait_before_kill = site.duration(tuning_key("max_wait_before_kill"), plan.wait_before_kill);
  plan.share_per_round = read_fraction(site, "total_preemption_per_round", plan.share_per_round);
  plan.shortfall_per_round =
      read_fraction(site, "natural_termination_factor", plan.shortfall_per_round);
  plan.dead_band =
      site.ratio(tuning_key("max_ignored_over_capacity"), plan.dead_band, Ratio::whole(1000));
  plan.prefers_reserved_nodes =
      site.boolean(tuning_key("select_based_on_reserved_containers"), false);
  plan.is_conservative = site.boolean(tuning_key("conservative-drf"), false);

  const std::string balance = tuning_key("preemption-to-balance-queue-after-satisfied.");
  plan.balances = site.boolean(balance + "enabled", false);
  plan.wait_before_balancing_kill =
      site.duration(balance + "max-wait-before-kill", plan.wait_before_balancing_kill);
  read_within_queues(site, plan);
  read_by_priority(site, plan);
  read_what_always_holds(site);
  return plan;
}

}  // namespace heddle::config
