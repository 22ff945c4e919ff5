#pragma once

#include <cstdint>
#include <vector>

#include "base/time.h"

namespace heddle::sim {

// An amount over time, in constant space: its buckets grow wider as time goes on.
class Series {
 public:
  static constexpr std::int64_t kBuckets = 256;

  // Time counts from the start of the run, and does not go back.
  void add(Duration time, std::int64_t change);

  // Two series that are closed at the same time have the same buckets.
  void close(Duration end) { add(end, 0); }

  [[nodiscard]] Duration width() const { return width_; }
  [[nodiscard]] std::vector<double> means() const;  // of each bucket
  [[nodiscard]] double area() const;                // amount times milliseconds
  [[nodiscard]] std::int64_t peak() const { return peak_; }

 private:
  void widen();

  Duration width_{125};
  std::vector<double> areas_;
  Duration last_{};
  std::int64_t level_ = 0;
  std::int64_t peak_ = 0;  // of the levels that lasted
};

}  // namespace heddle::sim
