#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "model/queue_plan.h"

// The sums of docs/queues.md and docs/fair-scheduler.md, done a second time. Nothing here calls
// the scheduler's or the model room's arithmetic, or it would be no check on them.
namespace heddle::reference {

// Exact, and never negative where it is rounded.
class Fraction {
 public:
  Fraction() = default;
  Fraction(__int128 numerator, __int128 denominator = 1);  // NOLINT(*-explicit-*): as numbers mix
  explicit Fraction(Ratio ratio) : Fraction(ratio.billionths, Ratio::kScale) {}

  [[nodiscard]] std::int64_t floor() const { return static_cast<std::int64_t>(over_ / under_); }
  [[nodiscard]] std::int64_t ceiling() const { return floor() + (over_ % under_ == 0 ? 0 : 1); }

  Fraction operator+(const Fraction& other) const;
  Fraction operator-(const Fraction& other) const { return *this + (other * -1); }
  Fraction operator*(const Fraction& other) const;
  Fraction operator/(const Fraction& other) const;  // 0, if `other` is
  bool operator<(const Fraction& other) const { return (*this - other).over_ < 0; }

 private:
  __int128 over_ = 0;
  __int128 under_ = 1;
};

// How many resource types count, from the first.
std::size_t counted_types(const QueuePlan& plan);

bool fits(const Resources& size, const Resources& room, std::size_t types);

// The greatest fraction that `part` is of `whole`, in any of the types.
double dominant_share(const Resources& part, const Resources& whole, std::size_t types);

Resources times_rounded_up(const Resources& amounts, const Fraction& factor);
Resources times_rounded_down(const Resources& amounts, const Fraction& factor);

// To whole allocation steps.
Resources stepped_up(const QueuePlan& plan, Resources amounts);
Resources stepped_down(const QueuePlan& plan, Resources amounts);

Resources container_size(const QueuePlan& plan, std::size_t leaf, const std::string& label,
                         const Resources& asked, const Resources& largest);

struct Allowance {
  Resources guarantee;
  Resources maximum;
  Resources minimum;  // in a Fair plan
};

// For each queue, in a partition of this size.
std::vector<Allowance> allowances(const QueuePlan& plan, const std::string& label,
                                  const Resources& total);

// Weights must be 0, 1, 2 or 3.
std::vector<Resources> shares_by_weight(const QueuePlan& plan, const std::vector<Allowance>& bounds,
                                        const std::vector<bool>& is_active);

// A queue's share of a partition, where it and all above it have percentages or weights.
Fraction written_share(const QueuePlan& plan, std::size_t queue, const std::string& label);

}  // namespace heddle::reference
