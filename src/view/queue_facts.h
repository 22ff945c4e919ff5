#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/queue_plan.h"
#include "view/rows.h"

// A queue's settings in the terms of Hadoop's reports, which REST and RPC share.
namespace heddle::view {

// -1 unless the capacity is one weight.
double weight_of(const PartitionSpec& partition);

// In legacy mode, Hadoop gives a weighted queue the capacity 0, and a normalized weight instead.
double reported_capacity(const QueuePlan& plan, const PartitionSpec& partition,
                         const Shares& shares);

// -1 for no limit.
double master_share_of(const PartitionSpec& partition);

std::vector<std::string> accessible_labels(const QueueSpec& queue);  // "*" for all
std::int32_t parallel_limit(const QueueSpec& queue);
bool is_draining(const QueueSpec& queue, const QueueRow& row);
bool is_preemption_disabled(const QueuePlan& plan, const QueueSpec& queue);
bool is_preemption_disabled_within(const QueuePlan& plan, const QueueSpec& queue);

}  // namespace heddle::view
