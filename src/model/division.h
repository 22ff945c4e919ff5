#pragma once

#include <string>
#include <vector>

#include "model/queue_plan.h"

namespace heddle {

// A queue's guarantee and maximum as Hadoop reports them: 0.25 is a quarter. They are in single
// precision, as there, so that what is derived from them is the same to the last application.
struct Shares {
  float capacity = 1;  // of the parent's
  float maximum = 1;
  float absolute_capacity = 1;  // of the partition
  float absolute_maximum = 1;
  bool is_measured = false;  // the capacities come from amounts, and are 0 in an empty partition
};

// What a plan gives one queue of one partition.
struct Portion {
  Resources guarantee;  // in a Fair plan, the steady fair share
  Resources maximum;    // never above the parent's
  Resources minimum;    // in a Fair plan, minResources
  Shares shares;
};

// One for each of the plan's queues, in a partition of this size.
std::vector<Portion> divide(const QueuePlan& plan, const std::string& label,
                            const Resources& total);

// Those of its figures that are amounts.
Resources amounts_of(const Capacity& capacity);

// The last step of divide(): sets each portion's `shares`.
void fill_shares(const QueuePlan& plan, const std::string& label, std::vector<Portion>& portions);

// `part` as a fraction of `whole`, as the plan's calculator sees it. Of nothing, it is 0.
double fraction_of(const QueuePlan& plan, const Resources& part, const Resources& whole);

// A Fair plan's instantaneous fair shares: the same division, among the active queues alone.
std::vector<Resources> fair_shares(const QueuePlan& plan, const std::vector<Portion>& portions,
                                   const std::vector<bool>& is_active);

}  // namespace heddle
