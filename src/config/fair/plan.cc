#include "config/fair/plan.h"

#include <chrono>

#include "config/fair/allocations.h"
#include "config/fair/rules.h"
#include "config/preemption.h"
#include "config/queue_keys.h"
#include "config/resource_types.h"

namespace heddle::config::fair {
namespace {

Resources read_increments(Site& site, const ResourceTypes& types) {
  constexpr Bounds kSteps{1, kMaxResourceAmount};
  Resources step =
      Resources::of(site.size("yarn.scheduler.increment-allocation-mb", 1024, kMegabyte, kSteps),
                    site.integer("yarn.scheduler.increment-allocation-vcores", 1, kSteps));
  for (std::size_t type = 0; type < types.size(); ++type) {
    const std::string& name = types[type].name;
    const std::string key = fmt::format("yarn.resource-types.{}.increment-allocation", name);
    if (const auto text = site.text(key)) {
      const auto parsed = parse_resources(fmt::format("{}={}", name, *text), types, step);
      if (!parsed) {
        site.reject(key, parsed.error().message);
      }
      step = parsed.value_or(step);
    }
  }
  return step;
}

constexpr std::string_view kMasterPreemptionKey = "yarn.scheduler.fair.am.preemption";

std::map<std::string, bool> read_master_preemption_by_queue(Site& site) {
  const std::string prefix = fmt::format("{}.", kMasterPreemptionKey);
  std::map<std::string, bool> by_path;
  for (const std::string& key : site.keys_under(prefix)) {
    by_path[key.substr(prefix.size())] = site.boolean(key, true);
  }
  return by_path;
}

// The queues' timeouts do the pacing, so nothing else holds a round back.
PreemptionPlan read_fair_preemption(Site& site) {
  return {
      .enabled = site.boolean(kFairPreemptionKey, false),
      .interval = site.duration("yarn.scheduler.fair.update-interval-ms", Duration(500),
                                Duration(1), Duration(1)),
      .wait_before_kill =
          site.duration("yarn.scheduler.fair.waitTimeBeforeKill", std::chrono::seconds(15)),
      .share_per_round = Ratio::whole(),
      .shortfall_per_round = Ratio::whole(),
      .dead_band = Ratio(),
      .least_cluster_use = site.ratio(
          "yarn.scheduler.fair.preemption.cluster-utilization-threshold", Ratio::percent(80)),
      .takes_masters = site.boolean(kMasterPreemptionKey, true),
      .takes_masters_in = read_master_preemption_by_queue(site),
      .within_queues = true,
      .least_queue_use = Ratio(),
      .queue_share_per_round = Ratio::whole(),
  };
}

}  // namespace

std::filesystem::path allocation_file(Site& site) {
  const std::string name = site.text(kAllocationFileKey, "fair-scheduler.xml");
  const auto file = local_file(name, site.folder().value_or(""));
  if (!file) {
    site.reject(kAllocationFileKey, fmt::format("\"{}\": {}", name, file.error().message));
  }
  return file.value_or("");
}

XmlTree read_allocation_tree(Site& site, bool must_exist) {
  const std::filesystem::path file = allocation_file(site);
  if (site.allocations() != nullptr) {
    return *site.allocations();
  }
  if (std::error_code error; !must_exist && !std::filesystem::exists(file, error) && !error) {
    site.warn({{.file = file}, "there is no such file, so every queue will be made on demand"});
    return {};
  }
  XmlTree tree = read_xml_tree(file);
  for (const Problem& problem : tree.problems) {
    site.reject(problem);
  }
  return tree;
}

QueuePlan read_plan(Site& site, const QueuePlan* in_force) {
  // Whatever the policy, Hadoop fits every resource into a node and under a maximum.
  QueuePlan plan{.resource_types = read_resource_types(site), .calculator = Calculator::kDominant};
  plan.flavour = Flavour::kFair;
  plan.maximum_applications.value = kJavaInt.most;
  plan.locality_delay.before_racks = 0;
  plan.preemption = read_fair_preemption(site);
  plan.allocation_step = read_increments(site, plan.resource_types);
  const AllocationRange range =
      read_allocation_range(site, plan.resource_types, /*allows_zero=*/true);
  plan.minimum_allocation = range.minimum;
  plan.maximum_allocation = range.maximum.value;

  const XmlTree tree =
      read_allocation_tree(site, in_force != nullptr && !in_force->allocation_files.empty());
  plan.allocation_files = tree.files;
  Elements outermost;
  for (const XmlElement& element : tree.document.children) {
    if (element.name() == "allocations") {
      outermost.push_back(&element);
    } else {
      site.reject({element.origin, "the outermost element must be <allocations>"});
    }
  }
  Fields file(site, outermost);
  read_allocations(site, file, range.maximum, plan);
  plan.placement.fair_rules = read_rules(site, file.last({"queuePlacementPolicy"}));
  file.warn_of_the_rest();
  return plan;
}

}  // namespace heddle::config::fair
