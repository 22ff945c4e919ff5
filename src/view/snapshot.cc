#include "view/snapshot.h"

#include <algorithm>

#include "base/check.h"
#include "model/queue_names.h"

namespace heddle::view {

// A plan, and what is worked out from it once.
class QueueTree {
 public:
  explicit QueueTree(std::shared_ptr<const QueuePlan> plan)
      : plan_(std::move(plan)), names_(*plan_) {
    for (const QueueSpec& queue : plan_->queues) {
      QueueShares shares{
          .capacity = queue.unlabelled.capacity.value.quotas[kMemory].ratio.to_double(),
          .maximum = queue.unlabelled.maximum.value.quotas[kMemory].ratio.to_double()};
      const QueueShares parent = queue.parent
                                     ? shares_[*queue.parent]
                                     : QueueShares{.absolute_capacity = 1, .absolute_maximum = 1};
      shares.absolute_capacity = shares.capacity * parent.absolute_capacity;
      shares.absolute_maximum = shares.maximum * parent.absolute_maximum;
      shares_.push_back(shares);
    }
  }

  [[nodiscard]] const QueuePlan& plan() const { return *plan_; }
  [[nodiscard]] const QueueShares& configured_shares(std::size_t index) const {
    return shares_[index];
  }

  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const {
    return names_.find(std::string(name));
  }

 private:
  std::shared_ptr<const QueuePlan> plan_;
  std::vector<QueueShares> shares_;
  QueueNames names_;
};

const QueuePlan& Snapshot::plan() const { return tree_->plan(); }

std::optional<std::size_t> Snapshot::find_queue(std::string_view name) const {
  return tree_->find(name);
}

QueueShares Snapshot::shares(std::size_t index) const {
  QueueShares shares = tree_->configured_shares(index);
  const QueueRow& row = queue(index);
  // A queue with no guarantee is measured against the smallest container, as in Hadoop.
  shares.used = fraction(row.usage.used, max_each(row.guarantee, plan().minimum_allocation));
  shares.absolute_used = fraction(row.usage.used, total());
  return shares;
}

double Snapshot::fraction(const Resources& part, const Resources& whole) const {
  const bool all_count = plan().calculator == Calculator::kDominant;
  double largest = 0;
  for (std::size_t type = 0; type < (all_count ? plan().resource_types.size() : 1); ++type) {
    if (whole[type] > 0) {
      largest =
          std::max(largest, static_cast<double>(part[type]) / static_cast<double>(whole[type]));
    }
  }
  return largest;
}

double Snapshot::queue_fraction(const ApplicationRow& application) const {
  const auto index = find_queue(application.queue);
  return index ? fraction(application.usage.used, queue(*index).guarantee) : 0;
}

Builder::Builder(std::shared_ptr<const QueuePlan> plan) {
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
