#include "view/history.h"

#include <algorithm>

namespace heddle::view {

void History::Series::add(const Sample& sample) {
  for (std::size_t figure = 0; figure < Sample::kFigureCount; ++figure) {
    sum.figures[figure] += sample.figures[figure];
  }
  if (++summed < stride) {
    return;
  }
  for (double& figure : sum.figures) {
    figure /= static_cast<double>(stride);
  }
  means.push_back({sample.time, sum.figures});
  if (means.size() > kSamplesInSpan) {
    means.pop_front();
  }
  sum = {};
  summed = 0;
}

void History::add(const Sample& sample) {
  const std::scoped_lock lock(mutex_);
  ++added_;
  for (Series& series : series_) {
    series.add(sample);
  }
}

std::vector<Sample> History::last(Duration span) const {
  const std::scoped_lock lock(mutex_);
  const auto wanted = std::min(static_cast<std::size_t>(span / kInterval), added_);
  const auto* series = std::find_if(series_.begin(), series_.end() - 1, [&](const Series& one) {
    return one.stride * kSamplesInSpan >= wanted;
  });
  const std::size_t count = std::min(wanted / series->stride, series->means.size());
  return {series->means.end() - static_cast<std::ptrdiff_t>(count), series->means.end()};
}

}  // namespace heddle::view
