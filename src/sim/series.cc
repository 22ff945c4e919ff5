#include "sim/series.h"

#include <algorithm>
#include <numeric>

namespace heddle::sim {

void Series::add(Duration time, std::int64_t change) {
  while (time > width_ * kBuckets) {
    widen();
  }
  while (last_ < time) {
    const std::size_t bucket = last_ / width_;
    const Duration until = std::min<Duration>(time, (last_ / width_ * width_) + width_);
    areas_.resize(std::max(areas_.size(), bucket + 1));
    areas_[bucket] += static_cast<double>(level_) * static_cast<double>((until - last_).count());
    peak_ = std::max(peak_, level_);
    last_ = until;
  }
  level_ += change;
}

void Series::widen() {
  std::vector<double> merged((areas_.size() + 1) / 2);
  for (std::size_t bucket = 0; bucket < areas_.size(); ++bucket) {
    merged[bucket / 2] += areas_[bucket];
  }
  areas_ = std::move(merged);
  width_ *= 2;
}

std::vector<double> Series::means() const {
  std::vector<double> means = areas_;
  for (std::size_t bucket = 0; bucket < means.size(); ++bucket) {
    const Duration filled =
        std::min<Duration>(width_, last_ - (width_ * static_cast<std::int64_t>(bucket)));
    means[bucket] /= static_cast<double>(filled.count());
  }
  return means;
}

double Series::area() const { return std::accumulate(areas_.begin(), areas_.end(), 0.0); }

}  // namespace heddle::sim
