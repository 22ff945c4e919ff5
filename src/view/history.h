#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <mutex>
#include <vector>

#include "base/time.h"

namespace heddle::view {

// The whole cluster at one time, or its mean over a while.
struct Sample {
  enum Figure : std::size_t {
    kTotalMb,
    kUsedMb,
    kPendingMb,
    kTotalVcores,
    kUsedVcores,
    kPendingVcores,
    kContainers,
    kPendingContainers,
    kRunningApplications,
    kPendingApplications,
    kFigureCount,
  };

  Timestamp time;  // of a mean, that of its last sample
  std::array<double, kFigureCount> figures{};
};

// The recent past in bounded memory: the longer the span, the coarser its samples. Any thread may
// use it.
class History {
 public:
  static constexpr Duration kInterval = std::chrono::seconds(2);
  static constexpr std::size_t kSamplesInSpan = 300;

  // To be called once in each kInterval.
  void add(const Sample& sample);

  // The oldest first, from the finest series that covers `span`, or all that has been added.
  [[nodiscard]] std::vector<Sample> last(Duration span) const;

 private:
  struct Series {
    std::size_t stride = 1;  // how many samples make one of its own
    std::deque<Sample> means;
    Sample sum;
    std::size_t summed = 0;

    void add(const Sample& sample);
  };

  mutable std::mutex mutex_;
  std::size_t added_ = 0;
  // Ten minutes, an hour, six hours, a day and a week.
  std::array<Series, 5> series_{
      {{.stride = 1}, {.stride = 6}, {.stride = 36}, {.stride = 144}, {.stride = 1008}}};
};

}  // namespace heddle::view
