#include "scheduler/reference_arithmetic.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/check.h"

namespace heddle::reference {
namespace {

using Form = Quota::Form;

__int128 common_divisor(__int128 one, __int128 other) {
  while (other != 0) {
    one = std::exchange(other, one % other);
  }
  return one < 0 ? -one : one;
}

__int128 checked_product(__int128 one, __int128 other) {
  __int128 product = 0;
  HEDDLE_CHECK(!__builtin_mul_overflow(one, other, &product));
  return product;
}

std::int64_t step_of(const QueuePlan& plan, std::size_t type) {
  return plan.allocation_step.value_or(plan.minimum_allocation)[type];
}

// One resource of one partition, handed from the root down.
struct Division {
  const QueuePlan& plan;
  const std::string& label;
  std::size_t type = 0;
  Fraction total;
  std::vector<Allowance>& all;

  [[nodiscard]] const Quota& capacity(std::size_t queue) const {
    return plan.queues[queue].in(label).capacity.value.quotas[type];
  }

  [[nodiscard]] Fraction value_of(const Quota& quota, const Fraction& above) const {
    if (quota.form == Form::kAmount) {
      return quota.amount;
    }
    return Fraction(quota.ratio) * (quota.form == Form::kClusterShare ? total : above);
  }

  void set_maximums(std::size_t queue, const Fraction& above) const {
    Fraction own = value_of(plan.queues[queue].in(label).maximum.value.quotas[type], above);
    if (plan.flavour == Flavour::kFair) {
      const Fraction least = value_of(capacity(queue), total);
      all[queue].minimum[type] = least.floor();
      own = std::max(own, least);
    }
    own = std::min(own, above);
    all[queue].maximum[type] = own.floor();
    for (const std::size_t child : plan.queues[queue].children) {
      set_maximums(child, plan.is_legacy_mode ? own : own.floor());
    }
  }

  void set_guarantees(std::size_t queue, const Fraction& own) const {
    all[queue].guarantee[type] = own.floor();
    std::map<Form, std::vector<std::size_t>> children;
    Fraction amounts;
    Fraction weights;
    for (const std::size_t child : plan.queues[queue].children) {
      const Quota& quota = capacity(child);
      children[quota.form].push_back(child);
      amounts = amounts + quota.amount;
      weights = weights + (quota.form == Form::kWeight ? Fraction(quota.ratio) : 0);
    }
    Fraction left = own;
    for (const std::size_t child : children[Form::kAmount]) {
      hand_over(child, std::min<Fraction>(own / amounts, 1) * capacity(child).amount, left);
    }
    const Fraction after_amounts = left;
    for (const std::size_t child : children[Form::kShare]) {
      hand_over(child, after_amounts * Fraction(capacity(child).ratio), left);
    }
    const Fraction rest = left;
    const Fraction to_the_nearest = plan.is_legacy_mode ? Fraction() : Fraction(1, 2);
    for (const std::size_t child : children[Form::kWeight]) {
      hand_over(child, (rest * Fraction(capacity(child).ratio) / weights) + to_the_nearest, left);
    }
  }

  void hand_over(std::size_t child, Fraction due, Fraction& left) const {
    if (!plan.is_legacy_mode) {
      const bool is_of_use = type == kMemory || all[child].guarantee.memory_mb() > 0;
      due = is_of_use ? std::min({due.floor(), all[child].maximum[type], left.floor()}) : 0;
    }
    left = std::max<Fraction>(left - due, 0);
    set_guarantees(child, due);
  }
};

}  // namespace

Fraction::Fraction(__int128 numerator, __int128 denominator)
    : over_(numerator / common_divisor(numerator, denominator)),
      under_(denominator / common_divisor(numerator, denominator)) {}

Fraction Fraction::operator+(const Fraction& other) const {
  const __int128 shared = common_divisor(under_, other.under_);
  return {
      checked_product(over_, other.under_ / shared) + checked_product(other.over_, under_ / shared),
      checked_product(under_, other.under_ / shared)};
}

Fraction Fraction::operator*(const Fraction& other) const {
  return {checked_product(over_, other.over_), checked_product(under_, other.under_)};
}

Fraction Fraction::operator/(const Fraction& other) const {
  return other.over_ == 0 ? Fraction() : *this * Fraction(other.under_, other.over_);
}

std::size_t counted_types(const QueuePlan& plan) {
  return plan.calculator == Calculator::kDominant ? plan.resource_types.size() : 1;
}

bool fits(const Resources& size, const Resources& room, std::size_t types) {
  for (std::size_t type = 0; type < types; ++type) {
    if (size[type] > 0 && size[type] > room[type]) {
      return false;
    }
  }
  return true;
}

double dominant_share(const Resources& part, const Resources& whole, std::size_t types) {
  double share = 0;
  for (std::size_t type = 0; type < types; ++type) {
    if (whole[type] > 0) {
      share = std::max(share, static_cast<double>(part[type]) / static_cast<double>(whole[type]));
    }
  }
  return share;
}

Resources times_rounded_up(const Resources& amounts, const Fraction& factor) {
  return Resources::of((factor * amounts.memory_mb()).ceiling(),
                       (factor * amounts.vcores()).ceiling());
}

Resources times_rounded_down(const Resources& amounts, const Fraction& factor) {
  return Resources::of((factor * amounts.memory_mb()).floor(), (factor * amounts.vcores()).floor());
}

Resources stepped_up(const QueuePlan& plan, Resources amounts) {
  for (std::size_t type = 0; type < counted_types(plan); ++type) {
    amounts[type] = Fraction(amounts[type], step_of(plan, type)).ceiling() * step_of(plan, type);
  }
  return amounts;
}

Resources stepped_down(const QueuePlan& plan, Resources amounts) {
  for (std::size_t type = 0; type < counted_types(plan); ++type) {
    amounts[type] = amounts[type] / step_of(plan, type) * step_of(plan, type);
  }
  return amounts;
}

Resources container_size(const QueuePlan& plan, std::size_t leaf, const std::string& label,
                         const Resources& asked, const Resources& largest) {
  Resources size = min_each(stepped_up(plan, max_each(asked, plan.minimum_allocation)), largest);
  bool vcores_matter = plan.calculator == Calculator::kDominant;
  for (const std::size_t queue : plan.lineage(leaf)) {
    vcores_matter |= plan.queues[queue].in(label).maximum.value.binds_vcores;
  }
  size[kVcores] = vcores_matter ? size.vcores() : 1;
  return size;
}

std::vector<Allowance> allowances(const QueuePlan& plan, const std::string& label,
                                  const Resources& total) {
  std::vector<Allowance> all(plan.queues.size());
  for (std::size_t type = 0; type < plan.resource_types.size(); ++type) {
    const Division division{plan, label, type, total[type], all};
    division.set_maximums(0, total[type]);
    if (plan.flavour == Flavour::kCapacity) {
      division.set_guarantees(0, total[type]);
    }
  }
  if (plan.flavour == Flavour::kFair) {
    const auto steady = shares_by_weight(plan, all, std::vector(all.size(), true));
    for (std::size_t queue = 0; queue < all.size(); ++queue) {
      all[queue].guarantee = steady[queue];
    }
  }
  return all;
}

// Raises a level until the children use up their parent's share. With such weights, a child's
// share changes only at whole sixths.
std::vector<Resources> shares_by_weight(const QueuePlan& plan, const std::vector<Allowance>& bounds,
                                        const std::vector<bool>& is_active) {
  std::vector<Resources> shares(plan.queues.size());
  shares[0] = bounds[0].maximum;
  for (std::size_t parent = 0; parent < shares.size(); ++parent) {
    for (std::size_t type = 0; type < plan.resource_types.size(); ++type) {
      const auto fill_to = [&](std::int64_t sixths) {
        std::int64_t sum = 0;
        for (const std::size_t child : plan.queues[parent].children) {
          std::int64_t share = plan.queues[child].weight.billionths / Ratio::kScale * sixths / 6;
          share = std::max(share, bounds[child].minimum[type]);
          shares[child][type] = is_active[child] ? std::min(share, bounds[child].maximum[type]) : 0;
          sum += shares[child][type];
        }
        return sum;
      };
      std::int64_t too_low = -1;
      for (std::int64_t stride = 1 << 20; stride > 0; stride /= 2) {
        too_low += fill_to(too_low + stride) < shares[parent][type] ? stride : 0;
      }
      fill_to(too_low + 1);
    }
  }
  return shares;
}

Fraction written_share(const QueuePlan& plan, std::size_t queue, const std::string& label) {
  const std::optional<std::size_t>& parent = plan.queues[queue].parent;
  if (!parent) {
    return 1;
  }
  const auto quota = [&](std::size_t of) {
    return plan.queues[of].in(label).capacity.value.quotas[0];
  };
  Fraction of_parent(quota(queue).ratio);
  if (quota(queue).form == Form::kWeight) {
    Fraction weights;
    for (const std::size_t sibling : plan.queues[*parent].children) {
      weights = weights + Fraction(quota(sibling).ratio);
    }
    of_parent = of_parent / weights;
  }
  return of_parent * written_share(plan, *parent, label);
}

}  // namespace heddle::reference
