#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace heddle {

// Counts lengths of time by the least bound that they do not pass.
class Histogram {
 public:
  using Length = std::chrono::microseconds;

  Histogram() = default;

  // The bounds rise, and outlive it.
  explicit Histogram(std::span<const Length> bounds)
      : bounds_(bounds), counts_(bounds.size() + 1) {}

  // From the bottom, since where there are many, they are short.
  void add(Length length) {
    std::size_t bucket = 0;
    while (bucket < bounds_.size() && length > bounds_[bucket]) {
      ++bucket;
    }
    ++counts_[bucket];
    sum_ += length;
  }

  [[nodiscard]] std::span<const Length> bounds() const { return bounds_; }

  // One for each bound, and then one for all that are longer.
  [[nodiscard]] std::span<const std::uint64_t> counts() const { return counts_; }
  [[nodiscard]] std::chrono::duration<double> sum() const { return sum_; }

 private:
  std::span<const Length> bounds_;
  std::vector<std::uint64_t> counts_ = std::vector<std::uint64_t>(1);
  std::chrono::duration<double> sum_{};
};

}  // namespace heddle
