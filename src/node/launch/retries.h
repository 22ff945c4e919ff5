#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <utility>

#include "base/time.h"

namespace heddle::node {

// When the node itself runs a container's command again, without a word to the manager.
struct RetryPolicy {
  std::optional<std::int32_t> most = 0;         // none means without end
  std::optional<std::set<std::int32_t>> codes;  // none means every failure
  Duration pause{};
  std::optional<Duration> window;  // older retries do not count against `most`
};

// The retries of one container.
class Retries {
 public:
  Retries() = default;
  explicit Retries(RetryPolicy policy, std::int64_t count = 0,
                   std::multiset<Instant> within_window = {})
      : policy_(std::move(policy)), count_(count), within_window_(std::move(within_window)) {}

  // Whether a command that has just exited so is to run again. If it is, that is counted.
  bool allow(std::int32_t exit_code, Instant now);

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] Duration pause() const { return policy_.pause; }
  [[nodiscard]] const RetryPolicy& policy() const { return policy_; }
  [[nodiscard]] const std::multiset<Instant>& within_window() const { return within_window_; }

 private:
  RetryPolicy policy_;
  std::int64_t count_ = 0;
  std::multiset<Instant> within_window_;
};

}  // namespace heddle::node
