#pragma once

#include <string>
#include <vector>

#include "check/report.h"
#include "scheduler/ledger.h"

namespace heddle::check {

// The queues that may use the partition, each before its children. `idle` is its ledger, with
// nothing in it, so the figures are the scheduler's own.
std::vector<QueueRow> list_queues(const scheduler::Ledger& idle, const std::string& label);

}  // namespace heddle::check
