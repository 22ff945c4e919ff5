#pragma once

#include <cstdint>
#include <string>

#include "base/time.h"
#include "config/site.h"

namespace heddle::node {

inline constexpr const char* kMostDelayKey = "yarn.nodemanager.delete.max-debug-delay-sec";
inline constexpr const char* kKeepBudgetKey = "heddle.node.keep.max-size-mb";

// What the site allows of a job's wish.
struct KeepRules {
  Duration least{};        // that every container gets
  bool is_locked = false;  // and none gets more
  Duration most = std::chrono::days(1);
  std::int64_t budget_bytes = std::int64_t{10} << 30;

  [[nodiscard]] Duration grant(Duration wished) const;

  // Why less is granted than was wished, as a sentence; or nothing.
  [[nodiscard]] std::string explain(Duration wished) const;
};

// Bad settings become problems of `site`.
KeepRules read_keep_rules(config::Site& site);

// "600 s", or "no end".
std::string describe_delay(Duration delay);

}  // namespace heddle::node
