#include "model/queue_names.h"

namespace heddle {

QueueNames::QueueNames(const QueuePlan& plan) {
  for (std::size_t index = 0; index < plan.queues.size(); ++index) {
    const auto [entry, is_first] = indexes_.try_emplace(plan.queues[index].name, index);
    // Or any user could spoil a name that others rely on, by having a queue made.
    const bool yields = plan.queues[index].is_on_demand && entry->second &&
                        !plan.queues[*entry->second].is_on_demand;
    if (!is_first && !yields) {
      entry->second = std::nullopt;
    }
  }
  for (std::size_t index = 0; index < plan.queues.size(); ++index) {
    indexes_[plan.queues[index].path] = index;
  }
}

std::optional<std::size_t> QueueNames::find(const std::string& name) const {
  const auto found = indexes_.find(name);
  return found == indexes_.end() ? std::nullopt : found->second;
}

bool QueueNames::is_ambiguous(const std::string& name) const {
  return indexes_.contains(name) && !find(name);
}

}  // namespace heddle
