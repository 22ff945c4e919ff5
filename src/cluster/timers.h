#pragma once

#include <absl/container/btree_map.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <variant>

#include "base/time.h"
#include "cluster/messages.h"

namespace heddle::cluster {

struct NodeSilence {
  NodeRef node;
};

// For a node that is being decommissioned, or holds more than its size.
struct NodeReview {
  NodeRef node;
  Instant due;
};

struct UnlistedNodeEnd {
  NodeRef node;
};

struct MasterSilence {
  AttemptId attempt;
};

// One for all the containers of a reply.
struct LaunchDeadline {
  AttemptId attempt;
  std::int64_t first_number = 0;
  std::int64_t last_number = 0;
};

struct LifetimeEnd {
  ApplicationId application;
};

struct LogDeadline {
  ApplicationId application;
};

// For the nodes that were known before a restart, and have not come back.
struct AwaitedNodesEnd {};

using Timer = std::variant<NodeSilence, NodeReview, UnlistedNodeEnd, MasterSilence, LaunchDeadline,
                           LifetimeEnd, LogDeadline, AwaitedNodesEnd>;

// Timers are not moved. Each looks, when it fires, at whether its reason still
// holds, so a heartbeat costs nothing here.
class Timers {
 public:
  void set(Instant due, const Timer& timer) { timers_.emplace(due, timer); }

  // The only kind that may lie years ahead.
  void cancel_lifetime(Instant due, const ApplicationId& application) {
    for (auto [timer, end] = timers_.equal_range(due); timer != end; ++timer) {
      const auto* lifetime = std::get_if<LifetimeEnd>(&timer->second);
      if (lifetime != nullptr && lifetime->application == application) {
        timers_.erase(timer);
        return;
      }
    }
  }

  // Most timers lose their reason minutes before they are due, so their number would follow the
  // rate of work. This drops those, whenever the timers have doubled.
  template <class Predicate>
  void weed(Predicate is_needless) {
    if (timers_.size() >= weed_at_) {
      absl::erase_if(timers_, [&](const auto& entry) { return is_needless(entry.second); });
      weed_at_ = (2 * timers_.size()) + kFewTimers;
    }
  }

  std::optional<Timer> take_due(Instant now) {
    if (timers_.empty() || timers_.begin()->first > now) {
      return std::nullopt;
    }
    return timers_.extract(timers_.begin()).mapped();
  }

  [[nodiscard]] std::optional<Instant> next_deadline() const {
    return timers_.empty() ? std::nullopt : std::optional(timers_.begin()->first);
  }

 private:
  static constexpr std::size_t kFewTimers = 1000;

  absl::btree_multimap<Instant, Timer> timers_;
  std::size_t weed_at_ = kFewTimers;
};

}  // namespace heddle::cluster
