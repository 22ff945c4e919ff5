#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/pattern.h"
#include "model/ids.h"
#include "node/logs/log_text.h"

namespace heddle::cli {

using node::ByteRange;
using node::LogLabel;

// A log, wherever its pieces are.
using LogKey = std::pair<ContainerId, std::string>;

inline LogKey key_of(const LogLabel& log) { return {log.container, log.name}; }

// Which logs a person wants. What is empty narrows nothing.
struct LogSelection {
  ApplicationId application;
  std::optional<AttemptId> attempt;
  std::set<ContainerId> containers;
  std::optional<NodeId> node;
  std::set<std::string> names;
  std::vector<Pattern> patterns;
  std::int64_t bytes = std::numeric_limits<std::int64_t>::max();  // from the end, if negative

  [[nodiscard]] bool wants(const ContainerId& id) const {
    return (!attempt || id.attempt == *attempt) && (containers.empty() || containers.contains(id));
  }

  [[nodiscard]] bool wants(const std::string& name) const {
    const auto fits = [&name](const auto& pattern) { return pattern.is_in(name).value_or(true); };
    return (names.empty() || names.contains(name)) &&
           (patterns.empty() || std::ranges::any_of(patterns, fits));
  }

  [[nodiscard]] ByteRange range_of(const LogLabel& log) const {
    return node::head_or_tail(log.size, bytes);
  }
};

}  // namespace heddle::cli
