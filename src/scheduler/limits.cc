#include "scheduler/limits.h"

#include <algorithm>
#include <array>

namespace heddle::scheduler {
namespace {

// Amounts in billionths, so that shares of shares are rounded once, at the end.
struct FineResources {
  std::array<__int128, kMaxResourceTypes> amounts{};

  static FineResources of(const Resources& whole) {
    FineResources fine;
    for (std::size_t type = 0; type < kMaxResourceTypes; ++type) {
      fine.amounts[type] = __int128{whole[type]} * Ratio::kScale;
    }
    return fine;
  }

  [[nodiscard]] FineResources times(Ratio ratio) const {
    FineResources scaled = *this;
    for (__int128& amount : scaled.amounts) {
      amount = amount * ratio.billionths / Ratio::kScale;
    }
    return scaled;
  }

  [[nodiscard]] Resources rounded_down() const {
    Resources whole;
    for (std::size_t type = 0; type < kMaxResourceTypes; ++type) {
      whole[type] = static_cast<std::int64_t>(amounts[type] / Ratio::kScale);
    }
    return whole;
  }
};

std::optional<Resources> user_limit(const QueueSpec& queue, const Resources& guarantee,
                                    const Measure& measure) {
  const std::optional<Ratio>& factor = queue.user_limit_factor.value;
  if (!queue.is_leaf() || !factor || guarantee == Resources()) {
    return std::nullopt;
  }
  return measure.round_up(scale_down(max_each(guarantee, measure.minimum()), *factor));
}

MasterLimit master_share_of(const Resources& base, const QueueSpec& queue, const Measure& measure) {
  return {base, measure.round_up(scale_up(base, queue.maximum_master_share.value))};
}

}  // namespace

std::vector<QueueLimits> compute_limits(const QueuePlan& plan, const Resources& total) {
  const Measure measure(plan);
  const FineResources all = FineResources::of(total);
  std::vector<FineResources> guarantees;
  std::vector<FineResources> maximums;
  std::vector<QueueLimits> limits;
  for (const QueueSpec& queue : plan.queues) {
    const auto& parent = queue.parent;
    guarantees.push_back((parent ? guarantees[*parent] : all).times(queue.capacity.value));
    maximums.push_back((parent ? maximums[*parent] : all).times(queue.maximum_capacity.value));
    const Resources guarantee = guarantees.back().rounded_down();
    limits.push_back({.guarantee = guarantee,
                      .maximum = maximums.back().rounded_down(),
                      .per_user = user_limit(queue, guarantee, measure)});
  }
  return limits;
}

MasterLimit queue_master_limit(const QueueSpec& queue, const QueueLimits& limits,
                               const Resources& reach, const Measure& measure) {
  const bool can_grow = measure.fits(limits.guarantee, reach);
  return master_share_of(can_grow ? reach : limits.guarantee, queue, measure);
}

MasterLimit user_master_limit(const QueueSpec& queue, const QueueLimits& limits,
                              const Measure& measure) {
  const Ratio factor = queue.user_limit_factor.value.value_or(Ratio::whole());
  return master_share_of(scale_up(limits.guarantee, factor), queue, measure);
}

std::int64_t maximum_applications_per_user(const QueueSpec& queue) {
  const Ratio factor = queue.user_limit_factor.value.value_or(Ratio::whole());
  const __int128 share = std::min(factor, Ratio::whole()).billionths;
  return static_cast<std::int64_t>(queue.maximum_applications.value * share / Ratio::kScale);
}

QueueRank rank_queue(QueueIndex index, double used_share, double guaranteed_share) {
  const bool unguaranteed = guaranteed_share == 0;
  return {.unguaranteed = unguaranteed,
          .load = unguaranteed ? used_share : used_share / guaranteed_share,
          .negated_guarantee = -guaranteed_share,
          .index = index};
}

}  // namespace heddle::scheduler
