#include "model/division.h"

#include <algorithm>

namespace heddle {
namespace {

// An amount in billionths, so that shares of shares are rounded once, at the end.
using Fine = __int128;

constexpr Fine fine(std::int64_t whole) { return Fine{whole} * Ratio::kScale; }

// Each division on the way down the tree may lose a billionth: three quarters of a third of 4096
// must still be 1024.
constexpr std::int64_t rounded_down(Fine amount) {
  constexpr Fine kLosses = 100;
  return static_cast<std::int64_t>((amount + kLosses) / Ratio::kScale);
}

// `amount` times `part` over `whole`, without forming a product that could overflow.
constexpr Fine part_of(Fine amount, Fine part, Fine whole) {
  return whole == 0 ? 0 : (amount / whole * part) + (amount % whole * part / whole);
}

constexpr Fine value_of(const Quota& quota, Fine of_parent, Fine of_partition) {
  if (quota.form == Quota::Form::kAmount) {
    return fine(quota.amount);
  }
  const Fine base = quota.form == Quota::Form::kClusterShare ? of_partition : of_parent;
  return part_of(base, quota.ratio.billionths, Ratio::kScale);
}

// Divides one resource of one partition. Memory must come before the others.
class Divider {
 public:
  Divider(const QueuePlan& plan, const std::vector<const PartitionSpec*>& specs, std::size_t type,
          std::int64_t total, std::vector<Portion>& portions)
      : plan_(plan),
        specs_(specs),
        type_(type),
        total_(fine(total)),
        portions_(portions),
        guarantees_(specs.size(), total_),
        maximums_(specs.size(), total_) {}

  void divide() {
    const bool is_fair = plan_.flavour == Flavour::kFair;
    for (std::size_t queue = 0; queue < specs_.size(); ++queue) {
      is_fair ? set_fair_bounds(queue) : set_maximum(queue);
      portions_[queue].maximum[type_] = rounded_down(maximums_[queue]);
    }
    for (std::size_t queue = 0; queue < specs_.size() && !is_fair; ++queue) {
      portions_[queue].guarantee[type_] = rounded_down(guarantees_[queue]);
      hand_down(queue);
    }
  }

 private:
  using Form = Quota::Form;

  [[nodiscard]] const Quota& capacity(std::size_t queue) const {
    return specs_[queue]->capacity.value.quotas[type_];
  }

  [[nodiscard]] const Quota& maximum(std::size_t queue) const {
    return specs_[queue]->maximum.value.quotas[type_];
  }

  void set_maximum(std::size_t queue) {
    if (const auto parent = plan_.queues[queue].parent) {
      const Fine above = maximums_[*parent];
      const Fine own = std::min(value_of(maximum(queue), above, total_), above);
      maximums_[queue] = plan_.is_legacy_mode ? own : fine(rounded_down(own));
    }
  }

  // The root may have a maximum too, and no maximum is below the queue's own minimum.
  void set_fair_bounds(std::size_t queue) {
    const auto parent = plan_.queues[queue].parent;
    const Fine above = parent ? maximums_[*parent] : total_;
    const Fine least = value_of(capacity(queue), total_, total_);
    maximums_[queue] = std::min(std::max(value_of(maximum(queue), above, total_), least), above);
    portions_[queue].minimum[type_] = rounded_down(least);
  }

  // Amounts come off first, percentages are of what is then left, and weights share the rest.
  void hand_down(std::size_t parent) {
    const std::vector<std::size_t>& children = plan_.queues[parent].children;
    Fine amounts = 0;
    Fine weights = 0;
    for (const std::size_t child : children) {
      amounts += capacity(child).amount;
      weights += capacity(child).form == Form::kWeight ? capacity(child).ratio.billionths : 0;
    }
    Fine left = guarantees_[parent];
    for (const Form form : {Form::kAmount, Form::kShare, Form::kWeight}) {
      const Fine base = left;
      for (const std::size_t child : children) {
        const Quota& quota = capacity(child);
        if (quota.form != form) {
          continue;
        }
        // Amounts shrink in proportion while there is less than their sum.
        const Fine due = form == Form::kAmount
                             ? std::min(fine(quota.amount), part_of(base, quota.amount, amounts))
                             : part_of(base, quota.ratio.billionths,
                                       form == Form::kWeight ? weights : Ratio::kScale);
        guarantees_[child] = plan_.is_legacy_mode ? due : settled(child, due, left);
        left = std::max<Fine>(left - guarantees_[child], 0);
      }
    }
  }

  // Outside legacy mode, Hadoop rounds at each level, and promises nothing that a queue cannot use.
  [[nodiscard]] Fine settled(std::size_t queue, Fine due, Fine left) const {
    if (type_ != kMemory && portions_[queue].guarantee.memory_mb() == 0) {
      return 0;
    }
    const Fine half = capacity(queue).form == Form::kWeight ? Ratio::kScale / 2 : 0;
    return std::min({fine(rounded_down(due + half)), maximums_[queue], left});
  }

  const QueuePlan& plan_;
  const std::vector<const PartitionSpec*>& specs_;
  std::size_t type_;
  Fine total_;
  std::vector<Portion>& portions_;
  std::vector<Fine> guarantees_;
  std::vector<Fine> maximums_;
};

}  // namespace

Resources amounts_of(const Capacity& capacity) {
  Resources amounts;
  std::ranges::transform(capacity.quotas, amounts.amounts.begin(), &Quota::amount);
  return amounts;
}

std::vector<Portion> divide(const QueuePlan& plan, const std::string& label,
                            const Resources& total) {
  std::vector<const PartitionSpec*> specs;
  specs.reserve(plan.queues.size());
  for (const QueueSpec& queue : plan.queues) {
    specs.push_back(&queue.in(label));
  }
  std::vector<Portion> portions(specs.size());
  for (std::size_t type = 0; type < plan.resource_types.size(); ++type) {
    Divider(plan, specs, type, total[type], portions).divide();
  }
  if (plan.flavour == Flavour::kFair) {
    const auto steady = fair_shares(plan, portions, std::vector<bool>(specs.size(), true));
    for (std::size_t queue = 0; queue < specs.size(); ++queue) {
      portions[queue].guarantee = steady[queue];
    }
  }
  fill_shares(plan, label, portions);
  return portions;
}

}  // namespace heddle
