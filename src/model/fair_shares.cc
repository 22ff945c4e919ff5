#include <algorithm>

#include "model/division.h"

namespace heddle {
namespace {

struct Claimant {
  std::size_t queue = 0;
  double weight = 0;
  std::int64_t least = 0;
  std::int64_t most = 0;

  [[nodiscard]] std::int64_t share_at(double level) const {
    const auto wanted =
        static_cast<std::int64_t>(std::min(weight * level, static_cast<double>(most)));
    return std::min(std::max(wanted, least), most);
  }
};

// The lowest amount for each unit of weight at which the claimants use up `whole`.
double find_level(const std::vector<Claimant>& claimants, std::int64_t whole) {
  constexpr int kHalvings = 100;
  double low = 0;
  double high = static_cast<double>(whole) * Ratio::kScale;
  for (int step = 0; step < kHalvings; ++step) {
    const double middle = (low + high) / 2;
    __int128 sum = 0;
    for (const Claimant& claimant : claimants) {
      sum += claimant.share_at(middle);
    }
    (sum < whole ? low : high) = middle;
  }
  return high;
}

}  // namespace

std::vector<Resources> fair_shares(const QueuePlan& plan, const std::vector<Portion>& portions,
                                   const std::vector<bool>& is_active) {
  std::vector<Resources> shares(plan.queues.size());
  shares.front() = portions.front().maximum;
  for (std::size_t parent = 0; parent < plan.queues.size(); ++parent) {
    for (std::size_t type = 0; type < plan.resource_types.size(); ++type) {
      std::vector<Claimant> claimants;
      for (const std::size_t child : plan.queues[parent].children) {
        if (is_active[child]) {
          claimants.push_back({child, plan.queues[child].weight.to_double(),
                               portions[child].minimum[type], portions[child].maximum[type]});
        }
      }
      const double level = claimants.empty() ? 0 : find_level(claimants, shares[parent][type]);
      for (const Claimant& claimant : claimants) {
        shares[claimant.queue][type] = claimant.share_at(level);
      }
    }
  }
  return shares;
}

}  // namespace heddle
