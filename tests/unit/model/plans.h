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
    set_shares(queue.unlabelled, percent, maximum_percent);
    plan.queues[above].children.push_back(plan.queues.size());
    return plan.queues.emplace_back(queue);
  }

  static void set_shares(PartitionSpec& spec, std::int64_t percent, std::int64_t maximum_percent) {
    spec.capacity.value = Capacity::share(Ratio::percent(percent));
    spec.maximum.value = Capacity::share(Ratio::percent(maximum_percent));
  }

  // Gives a queue a share of a label's partition.
  void label(const std::string& name, const std::string& label, std::int64_t percent,
             std::int64_t maximum_percent = 100) {
    QueueSpec& queue = (*this)[name];
    set_shares(queue.labelled[label] = queue.unlabelled, percent, maximum_percent);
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
    QueueSpec queue{.name = name,
                    .path = path,
                    .maximum_allocation = {Resources::of(65536, 64)},
                    .user_limit_factor = {std::nullopt, {.key = path + ".user-limit-factor"}}};
    set_shares(queue.unlabelled, 100, 100);
    queue.unlabelled.maximum.origin.key = path + ".maximum-capacity";
    queue.unlabelled.master_share = {Ratio::whole(),
                                     {.key = path + ".maximum-am-resource-percent"}};
    queue.minimum_user_share.origin.key = path + ".minimum-user-limit-percent";
    queue.preemption.is_protected.origin.key = path + ".disable_preemption";
    return queue;
  }
};

inline PlanBuilder one_queue() {
  PlanBuilder plan;
  plan.add("root", "default", 100);
  return plan;
}

}  // namespace heddle
