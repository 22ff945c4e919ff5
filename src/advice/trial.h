#pragma once

#include <functional>
#include <optional>

#include "advice/change.h"
#include "advice/live.h"
#include "sim/stage.h"

namespace heddle::advice {

// A copy of the live cluster that is changed and then left to itself: no container ends of its own
// accord, and nobody asks for more.
class Trial {
 public:
  explicit Trial(const Live& live) : live_(live), stage_(live.cluster) {}

  // As a refresh does. After a failure, `site` has the reasons as its problems.
  bool refresh(config::Site& site);

  // False if the manager would refuse one of them.
  bool apply(const Changes& changes);

  // Lets time pass until `is_done`, and says how much that took. Empty if the cluster came to rest
  // first, or time ran out.
  std::optional<Duration> run(const std::function<bool()>& is_done);

  [[nodiscard]] const cluster::Cluster& cluster() const { return stage_.cluster(); }
  [[nodiscard]] const sim::Stage::Happenings& happenings() const { return happenings_; }

 private:
  bool apply(const AddNodes& change);
  bool apply(const ResizeNode& change);
  bool apply(const HealNode& change);
  bool apply(const SetPriority& change);
  bool apply(const EndApplication& change);
  static bool apply(const SetKey& /*change*/) { return true; }

  // True if anything was started or stopped.
  bool settle();

  const Live& live_;
  sim::Stage stage_;
  sim::Stage::Happenings happenings_;
};

}  // namespace heddle::advice
