#include "check/examine.h"

#include <algorithm>
#include <memory>
#include <tuple>

#include "check/rows.h"
#include "check/stray_keys.h"
#include "check/traps.h"
#include "config/queues.h"

namespace heddle::check {
namespace {

// It has a site of its own, so that an error elsewhere does not hide the queues.
Result<> examine_queues(config::Site site, const GivenSizes& sizes, Report& report) {
  std::optional<QueuePlan> read = config::read_queue_plan(site);
  if (!read) {
    return {};
  }
  const auto plan = std::make_shared<const QueuePlan>(*std::move(read));
  std::vector<Partition> partitions = HEDDLE_TRY(size_partitions(site, *plan, sizes));
  if (const std::size_t most = kMaxRows / plan->queues.size(); partitions.size() > most) {
    report.warnings.push_back(
        {{}, fmt::format("only {} of {} partitions are judged", most, partitions.size())});
    partitions.resize(most);
  }
  for (Partition& partition : partitions) {
    scheduler::Ledger idle(plan, partition.label);
    idle.set_total(partition.size);
    partition.queues = list_queues(idle, partition.label);
    find_partition_traps(std::move(idle), partition.label, report.traps);
  }
  find_cluster_traps(site, *plan, report.traps);
  report.tree = {.is_fair = plan->flavour == Flavour::kFair,
                 .counts_only_memory = plan->calculator == Calculator::kMemoryOnly,
                 .types = plan->resource_types,
                 .partitions = std::move(partitions)};
  return {};
}

template <class Finding>
void sort_by_place(std::vector<Finding>& findings) {
  std::ranges::sort(findings, {}, [](const Finding& finding) {
    return std::tie(finding.origin.file, finding.origin.line, finding.origin.key);
  });
}

}  // namespace

Result<Report> examine(config::Site site, const Readers& readers, const GivenSizes& sizes) {
  Report report{.folder = site.folder().value_or("")};
  if (readers.contains(config::Daemon::kManager)) {
    HEDDLE_TRY(examine_queues(site, sizes, report));
  }

  site.begin_check();
  std::vector<config::Daemon> daemons;
  for (const auto& [daemon, read] : readers) {
    read(site);
    daemons.push_back(daemon);
  }
  config::reject_lacking_protection(site);
  report.errors = site.problems();
  std::ranges::copy(site.warnings(), std::back_inserter(report.warnings));
  config::Site::Names real = site.end_check();
  find_stray_keys(site, std::move(real), daemons, report);

  sort_by_place(report.errors);
  sort_by_place(report.warnings);
  sort_by_place(report.misspelt);
  sort_by_place(report.unhonoured);
  return report;
}

}  // namespace heddle::check
