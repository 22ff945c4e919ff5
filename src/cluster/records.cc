#include "cluster/records.h"

#include <algorithm>
#include <chrono>

namespace heddle::cluster {

std::vector<Completion> Session::unacknowledged() const {
  std::vector<Completion> all = last_reply ? last_reply->completed : std::vector<Completion>();
  all.insert(all.end(), completed.begin(), completed.end());
  return all;
}

Meter::Meter(const Resources& total, Timestamp now) : updated_(now) {
  for (std::size_t type = 0; type < kMaxResourceTypes; ++type) {
    total_[type] = static_cast<double>(total[type]);
  }
}

void Meter::update(const Resources& held, Timestamp now) {
  const std::chrono::duration<double> elapsed = std::max(now - updated_, Duration());
  for (std::size_t type = 0; type < kMaxResourceTypes; ++type) {
    total_[type] += static_cast<double>(held_[type]) * elapsed.count();
  }
  held_ = held;
  updated_ = now;
}

Resources Meter::total() const {
  constexpr double kCeiling = 1e18;
  Resources whole;
  for (std::size_t type = 0; type < kMaxResourceTypes; ++type) {
    whole[type] = static_cast<std::int64_t>(std::min(total_[type], kCeiling));
  }
  return whole;
}

}  // namespace heddle::cluster
