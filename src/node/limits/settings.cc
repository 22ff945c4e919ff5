#include "node/limits/settings.h"

#include <algorithm>

namespace heddle::node {
namespace {

std::string limit_key(std::string_view rest) { return fmt::format("yarn.nodemanager.{}", rest); }

Duration read_interval(config::Site& site, Duration usual) {
  for (const char* name : {"resource-monitor.interval-ms", "container-monitor.interval-ms"}) {
    const std::int64_t given = site.integer(limit_key(name), usual.count(), {.least = -1});
    usual = given > 0 ? Duration(given) : usual;
  }
  return usual;
}

std::optional<Path> read_hierarchy(config::Site& site) {
  const std::string hierarchy_key = limit_key("linux-container-executor.cgroups.hierarchy");
  const std::optional<Path> hierarchy = site.text(hierarchy_key);
  if (hierarchy && std::ranges::find(*hierarchy, "..") != hierarchy->end()) {
    site.reject(hierarchy_key, "must name a group, such as /hadoop-yarn");
  }
  return hierarchy;
}

}  // namespace

LimitSettings read_limit_settings(config::Site& site) {
  const LimitSettings usual;
  const bool monitors = site.boolean(limit_key("container-monitor.enabled"), true);
  const bool checks_physical = site.boolean(limit_key("pmem-check-enabled"), true) && monitors;
  // YARN's way to ask for the kernel's limit without the polling.
  const bool asks_for_cgroup = site.boolean(limit_key("resource.memory.enabled"), false);
  const bool is_enforced = site.boolean(limit_key("resource.memory.enforced"), true);

  const std::string ratio_key = limit_key("vmem-pmem-ratio");
  const Ratio ratio = site.ratio(ratio_key, usual.virtual_ratio, Ratio::whole(1'000'000));
  if (ratio < Ratio::whole()) {
    site.reject(ratio_key, "must be at least 1");
  }
  return {.checks_physical = checks_physical,
          .checks_virtual = site.boolean(limit_key("vmem-check-enabled"), false) && monitors,
          .virtual_ratio = ratio,
          .interval = read_interval(site, usual.interval),
          .uses_cgroups = site.boolean("heddle.node.cgroups.enabled", true),
          .hierarchy = read_hierarchy(site),
          .cgroups_bound_memory = is_enforced && (checks_physical || asks_for_cgroup),
          .is_cpu_strict = site.boolean(
              limit_key("linux-container-executor.cgroups.strict-resource-usage"), false),
          .cpu_percent =
              site.integer(limit_key("resource.percentage-physical-cpu-limit"), 100, {1, 100})};
}

}  // namespace heddle::node
