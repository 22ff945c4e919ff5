#include <algorithm>

#include "model/division.h"

namespace heddle {
namespace {

// By way of a percentage, which is how Hadoop reads it.
float single_precision(Ratio share) { return static_cast<float>(share.to_double() * 100) / 100; }

// The children's shares of their parent, if the file alone decides them: when all are percentages,
// or all are weights.
std::optional<std::vector<float>> written_shares(const QueuePlan& plan, const QueueSpec& parent,
                                                 const std::string& label) {
  std::vector<float> shares;
  float percentages = 0;
  float weights = 0;
  for (const std::size_t child : parent.children) {
    const Capacity& capacity = plan.queues[child].in(label).capacity.value;
    if (const auto share = capacity.ratio_as(Quota::Form::kShare)) {
      percentages += shares.emplace_back(single_precision(*share));
    } else if (const auto weight = capacity.ratio_as(Quota::Form::kWeight)) {
      weights += shares.emplace_back(static_cast<float>(weight->to_double()));
    } else {
      return std::nullopt;
    }
  }
  if (plan.flavour == Flavour::kFair || (weights > 0 && percentages > 0)) {
    return std::nullopt;
  }
  for (float& share : shares) {
    share /= weights > 0 ? weights : 1;
  }
  return shares;
}

}  // namespace

double fraction_of(const QueuePlan& plan, const Resources& part, const Resources& whole) {
  const bool all_count = plan.calculator == Calculator::kDominant;
  double largest = 0;
  for (std::size_t type = 0; type < (all_count ? plan.resource_types.size() : 1); ++type) {
    if (whole[type] > 0) {
      largest =
          std::max(largest, static_cast<double>(part[type]) / static_cast<double>(whole[type]));
    }
  }
  return largest;
}

void fill_shares(const QueuePlan& plan, const std::string& label, std::vector<Portion>& portions) {
  const Resources total = portions.front().maximum;
  const auto of_total = [&](const Resources& part) {
    return static_cast<float>(fraction_of(plan, part, total));
  };
  const auto over = [](float part, float whole) { return whole > 0 ? part / whole : 0; };
  for (std::size_t parent = 0; parent < plan.queues.size(); ++parent) {
    const Shares above = portions[parent].shares;
    // Outside legacy mode each level is rounded and cut, so what is written may not be what holds.
    const auto written = plan.is_legacy_mode || total == Resources()
                             ? written_shares(plan, plan.queues[parent], label)
                             : std::nullopt;
    for (std::size_t rank = 0; const std::size_t child : plan.queues[parent].children) {
      Portion& portion = portions[child];
      Shares& own = portion.shares;
      own.is_measured = above.is_measured || !written;
      own.capacity =
          written ? (*written)[rank++] : over(of_total(portion.guarantee), above.absolute_capacity);
      own.absolute_capacity =
          written ? own.capacity * above.absolute_capacity : of_total(portion.guarantee);

      const Capacity& maximum = plan.queues[child].in(label).maximum.value;
      if (const auto share = maximum.ratio_as(Quota::Form::kShare)) {
        own.maximum = single_precision(*share);
      } else if (total != Resources()) {
        own.maximum = over(of_total(portion.maximum), above.absolute_maximum);
      }
      own.absolute_maximum = own.maximum * above.absolute_maximum;
    }
  }
}

}  // namespace heddle
