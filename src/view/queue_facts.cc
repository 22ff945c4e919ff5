#include "view/queue_facts.h"

#include <algorithm>
#include <limits>

namespace heddle::view {

double weight_of(const PartitionSpec& partition) {
  const auto weight = partition.capacity.value.ratio_as(Quota::Form::kWeight);
  return weight ? weight->to_double() : -1;
}

double reported_capacity(const QueuePlan& plan, const PartitionSpec& partition,
                         const Shares& shares) {
  return plan.is_legacy_mode && weight_of(partition) >= 0 ? 0 : shares.capacity;
}

double master_share_of(const PartitionSpec& partition) {
  return partition.master_share.value.value_or(Ratio::whole(-1)).to_double();
}

std::vector<std::string> accessible_labels(const QueueSpec& queue) {
  const auto& listed = queue.accessible_labels.value;
  return listed ? std::vector(listed->begin(), listed->end()) : std::vector<std::string>{"*"};
}

std::int32_t parallel_limit(const QueueSpec& queue) {
  constexpr std::int64_t kNone = std::numeric_limits<std::int32_t>::max();
  return static_cast<std::int32_t>(
      std::min(queue.parallel_applications.value.value_or(kNone), kNone));
}

bool is_draining(const QueueSpec& queue, const QueueRow& row) {
  return queue.stopped && row.applications.pending + row.applications.running > 0;
}

bool is_preemption_disabled(const QueuePlan& plan, const QueueSpec& queue) {
  return !plan.preemption.enabled || queue.preemption.is_protected.value;
}

bool is_preemption_disabled_within(const QueuePlan& plan, const QueueSpec& queue) {
  return is_preemption_disabled(plan, queue) || !plan.preemption.within_queues ||
         queue.preemption.is_protected_within;
}

}  // namespace heddle::view
