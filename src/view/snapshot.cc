#include "view/snapshot.h"

#include "base/check.h"
#include "model/queue_names.h"

namespace heddle::view {

// A plan, and what is worked out from it once.
class QueueTree {
 public:
  explicit QueueTree(std::shared_ptr<const QueuePlan> plan)
      : plan_(std::move(plan)), names_(*plan_) {}

  [[nodiscard]] const QueuePlan& plan() const { return *plan_; }

  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const {
    return names_.find(std::string(name));
  }

 private:
  std::shared_ptr<const QueuePlan> plan_;
  QueueNames names_;
};

const QueuePlan& Snapshot::plan() const { return tree_->plan(); }

std::optional<std::size_t> Snapshot::find_queue(std::string_view name) const {
  return tree_->find(name);
}

Vitals Snapshot::vitals(const NodeRow& node) const {
  const std::optional<Vitals> latest = vitals_ ? vitals_(node.id) : std::nullopt;
  return latest.value_or(Vitals{.health_checked = node.last_health_report});
}

Resources Snapshot::total() const {
  Resources sum;
  for (const auto& [label, size] : cluster_.partitions) {
    sum += size;
  }
  return sum;
}

Resources Snapshot::size_of(const std::string& label) const {
  const auto found = cluster_.partitions.find(label);
  return found == cluster_.partitions.end() ? Resources() : found->second;
}

Fullness Snapshot::fullness(std::size_t index, const std::string& label) const {
  const PartitionRow& row = queue(index).partitions.at(label);
  // A queue with no guarantee is measured against the smallest container, as in Hadoop.
  const Resources guarantee = max_each(row.portion.guarantee, plan().minimum_allocation);
  return {fraction_of(plan(), row.usage.used, guarantee),
          fraction_of(plan(), row.usage.used, size_of(label))};
}

Fullness Snapshot::fullness(const ApplicationRow& application) const {
  const Resources& used = application.usage.used;
  Fullness fullness{.of_whole = fraction_of(plan(), used, total())};
  if (const auto index = find_queue(application.queue)) {
    const auto& partitions = queue(*index).partitions;
    if (const auto home = partitions.find(application.master_label.value_or(""));
        home != partitions.end()) {
      fullness.of_guarantee = fraction_of(plan(), used, home->second.portion.guarantee);
    }
  }
  return fullness;
}

Builder::Builder(std::shared_ptr<const QueuePlan> plan, VitalsSource vitals) {
  next_.vitals_ = std::move(vitals);
  std::vector<QueueRow> rows(plan->queues.size());
  put_queues(std::move(plan), std::move(rows));
}

void Builder::put_queues(std::shared_ptr<const QueuePlan> plan, std::vector<QueueRow> rows) {
  HEDDLE_CHECK(!rows.empty() && rows.size() == plan->queues.size());
  if (!next_.tree_ || &next_.tree_->plan() != plan.get()) {
    next_.tree_ = std::make_shared<const QueueTree>(std::move(plan));
  }
  next_.queues_ = std::make_shared<const std::vector<QueueRow>>(std::move(rows));
}

std::shared_ptr<const Snapshot> Builder::publish() {
  next_.nodes_ = nodes_.publish();
  next_.applications_ = applications_.publish();
  return std::make_shared<const Snapshot>(next_);
}

}  // namespace heddle::view
