#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/histogram.h"
#include "base/time.h"

namespace heddle::scheduler {

inline constexpr auto kGrantDelayBounds = [] {
  using namespace std::chrono_literals;
  return std::to_array<Histogram::Length>(
      {1ms, 5ms, 25ms, 100ms, 250ms, 1s, 2500ms, 5s, 15s, 30s, 1min, 2min, 5min, 15min, 1h, 4h});
}();

// Since when each container of an ask has been wanted. It serves the metrics, and no decision.
class Backlog {
 public:
  // Further containers join at the back, and those no longer wanted leave from there.
  void resize(std::int32_t wanted, Instant now) {
    while (total_ > wanted) {
      const std::int32_t dropped = std::min(total_ - wanted, batches_.back().count);
      total_ -= dropped;
      batches_.back().count -= dropped;
      if (batches_.back().count == 0) {
        batches_.pop_back();
      }
    }
    if (total_ < wanted) {
      if (batches_.size() < kMostBatches) {
        batches_.push_back({.since = now});
      }
      batches_.back().count += wanted - total_;
      total_ = wanted;
    }
  }

  std::optional<Instant> take_oldest() {
    if (batches_.empty()) {
      return std::nullopt;
    }
    const Instant since = batches_.front().since;
    --total_;
    if (--batches_.front().count == 0) {
      batches_.erase(batches_.begin());
    }
    return since;
  }

 private:
  // Past these, a new container counts as being as old as the one before it.
  static constexpr std::size_t kMostBatches = 64;

  struct Batch {
    Instant since;
    std::int32_t count = 0;
  };

  absl::InlinedVector<Batch, 1> batches_;
  std::int32_t total_ = 0;
};

}  // namespace heddle::scheduler
