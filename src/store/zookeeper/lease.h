#pragma once

#include <atomic>

#include "base/time.h"

namespace heddle::store {

// The time in which no other manager can have taken over for lack of word from this one. Once it
// has lapsed it stays so. Any thread may ask, and that costs one reading of the clock.
class Lease {
 public:
  // Unlike steady_now(), it counts on while the machine sleeps.
  static Duration now();

  // `sent` is when the request left that has now been answered. The answer may be of any age.
  Lease(Duration sent, Duration length) : length_(length), until_(sent + length) {}
  void renew(Duration sent);

  [[nodiscard]] bool holds() const;
  void end() { is_over_ = true; }

 private:
  const Duration length_;
  std::atomic<Duration> until_;
  mutable std::atomic<bool> is_over_ = false;
};

}  // namespace heddle::store
