#include "model/division.h"

#include <array>

namespace heddle {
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

}  // namespace

std::vector<Portion> divide(const QueuePlan& plan, const std::string& label,
                            const Resources& total) {
  const FineResources all = FineResources::of(total);
  std::vector<FineResources> guarantees{all};
  std::vector<FineResources> maximums{all};
  std::vector<Portion> portions{{.guarantee = total, .maximum = total}};
  for (std::size_t index = 1; index < plan.queues.size(); ++index) {
    const std::size_t parent = *plan.queues[index].parent;
    const PartitionSpec& spec = plan.queues[index].in(label);
    guarantees.push_back(guarantees[parent].times(spec.capacity.value.quotas[kMemory].ratio));
    maximums.push_back(maximums[parent].times(spec.maximum.value.quotas[kMemory].ratio));
    portions.push_back(
        {.guarantee = guarantees.back().rounded_down(), .maximum = maximums.back().rounded_down()});
  }
  return portions;
}

}  // namespace heddle
