#pragma once

#include <string>
#include <vector>

#include "check/report.h"
#include "config/site.h"
#include "scheduler/ledger.h"

namespace heddle::check {

// Those that depend on no size. `plan` was read from `site`.
void find_cluster_traps(const config::Site& site, const QueuePlan& plan, std::vector<Trap>& traps);

// Those of the leaves in one partition. `idle` is its ledger, with nothing in it.
void find_partition_traps(scheduler::Ledger idle, const std::string& label,
                          std::vector<Trap>& traps);

}  // namespace heddle::check
