#pragma once

#include <memory>
#include <string>

#include "model/queue_names.h"
#include "model/queue_plan.h"

namespace heddle {

// Makes queue plans without XML. Queues start with no limit on users, masters or size.
class PlanBuilder {
 public:
  PlanBuilder() { plan.queues.push_back(open_queue("root", "root")); }

  QueueSpec& add(const std::string& parent, const std::string& name, std::int64_t percent,
                 std::int64_t maximum_percent = 100) {
    const std::size_t above = QueueNames(plan).find(parent).value();
    QueueSpec queue = open_queue(name, plan.queues[above].path + "." + name);
    queue.parent = above;
    queue.capacity.value = Ratio::percent(percent);
    queue.maximum_capacity.value = Ratio::percent(maximum_percent);
    plan.queues[above].children.push_back(plan.queues.size());
    return plan.queues.emplace_back(queue);
  }

  QueueSpec& operator[](const std::string& name) {
    return plan.queues[QueueNames(plan).find(name).value()];
  }

  [[nodiscard]] std::shared_ptr<const QueuePlan> build() const {
    return std::make_shared<const QueuePlan>(plan);
  }

  QueuePlan plan;

 private:
  static QueueSpec open_queue(const std::string& name, const std::string& path) {
    return {
        .name = name,
        .path = path,
        .maximum_capacity = {Ratio::whole(), {.key = path + ".maximum-capacity"}},
        .maximum_allocation = {Resources::of(65536, 64)},
        .user_limit_factor = {std::nullopt, {.key = path + ".user-limit-factor"}},
        .maximum_master_share = {Ratio::whole(), {.key = path + ".maximum-am-resource-percent"}}};
  }
};

inline PlanBuilder one_queue() {
  PlanBuilder plan;
  plan.add("root", "default", 100);
  return plan;
}

}  // namespace heddle
