#include "node/health/disk_rules.h"

#include <algorithm>
#include <cmath>

namespace heddle::node {
namespace {

using config::kMegabyte;

std::string disk_key(std::string_view rest) {
  return fmt::format("yarn.nodemanager.disk-health-checker.{}", rest);
}

// YARN takes more than 100 for 100.
Ratio read_percent(config::Site& site, std::string_view name, Ratio fallback) {
  return std::min(site.ratio(disk_key(name), fallback, Ratio::whole(1'000'000)), Ratio::whole(100));
}

std::int64_t read_megabytes(config::Site& site, std::string_view name) {
  return kMegabyte * site.size(disk_key(name), 0, kMegabyte, {.most = std::int64_t{1} << 40});
}

}  // namespace

std::int64_t DiskRules::shortfall(const DiskSpace& space, bool was_full) const {
  const Mark& mark = was_full ? no_longer_full : full;
  const double free_share = 1 - (mark.most_percent_used.to_double() / 100);
  const std::int64_t by_share = std::llround(static_cast<double>(space.total_bytes) * free_share);
  // A file system of no stated size is never full, and any other is when it has nothing left.
  const std::int64_t wanted = std::max({by_share, mark.least_free_bytes, std::int64_t{1}});
  return space.total_bytes == 0 ? 0 : std::max<std::int64_t>(wanted - space.free_bytes, 0);
}

bool DiskRules::are_enough(std::size_t good, std::size_t all) const {
  return good > 0 && static_cast<std::int64_t>(good) * Ratio::kScale >=
                         static_cast<std::int64_t>(all) * least_good.billionths;
}

DiskRules read_disk_rules(config::Site& site) {
  DiskRules rules;
  rules.is_enabled = site.boolean(disk_key("enable"), true);
  rules.interval = site.duration(disk_key("interval-ms"), rules.interval, Duration(1), Duration(1));
  rules.least_good = site.ratio(disk_key("min-healthy-disks"), rules.least_good);

  const Ratio most =
      read_percent(site, "max-disk-utilization-per-disk-percentage", Ratio::whole(90));
  const Ratio low = read_percent(site, "disk-utilization-watermark-low-per-disk-percentage", most);
  if (site.boolean(disk_key("disk-utilization-threshold.enabled"), true)) {
    rules.full.most_percent_used = most;
    rules.no_longer_full.most_percent_used = std::min(low, most);
  }
  const std::int64_t least = read_megabytes(site, "min-free-space-per-disk-mb");
  const std::int64_t high = read_megabytes(site, "min-free-space-per-disk-watermark-high-mb");
  if (site.boolean(disk_key("disk-free-space-threshold.enabled"), true)) {
    rules.full.least_free_bytes = least;
    rules.no_longer_full.least_free_bytes = std::max(high, least);
  }
  return rules;
}

}  // namespace heddle::node
