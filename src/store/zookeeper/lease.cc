#include "store/zookeeper/lease.h"

#include <ctime>

namespace heddle::store {

Duration Lease::now() {
  timespec time{};
  ::clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::floor<Duration>(std::chrono::seconds(time.tv_sec) +
                                      std::chrono::nanoseconds(time.tv_nsec));
}

void Lease::renew(Duration sent) {
  if (holds()) {
    until_ = sent + length_;
  }
}

bool Lease::holds() const {
  if (now() >= until_.load()) {
    is_over_ = true;
  }
  return !is_over_;
}

}  // namespace heddle::store
