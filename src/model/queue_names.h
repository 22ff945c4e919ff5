#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <optional>
#include <string>

#include "model/queue_plan.h"

namespace heddle {

// Finds a plan's queues by their full paths, or by a last name that no other queue has. A queue
// that came on demand leaves such a name to one that is configured.
class QueueNames {
 public:
  explicit QueueNames(const QueuePlan& plan);

  [[nodiscard]] std::optional<std::size_t> find(const std::string& name) const;
  [[nodiscard]] bool is_ambiguous(const std::string& name) const;

 private:
  absl::flat_hash_map<std::string, std::optional<std::size_t>> indexes_;  // empty if ambiguous
};

}  // namespace heddle
