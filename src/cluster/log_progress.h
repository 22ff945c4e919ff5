#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "cluster/messages.h"
#include "model/log_status.h"

namespace heddle::cluster {

// What a node says of one application's logs.
struct LogNews {
  ApplicationId application;
  LogStatus status = LogStatus::kRunning;
};

// How far the nodes that ran an application are with its logs. Nothing is final: a node that failed
// or was late may yet succeed.
class LogProgress {
 public:
  LogProgress() = default;

  // After a restart. That stands until a node speaks.
  explicit LogProgress(LogStatus earlier) : earlier_(earlier) {}

  // It has run a container, and so owes a report, even if it has given one.
  void expect(NodeRef node);
  void expect_if_unknown(NodeRef node);
  void hear(NodeRef node, LogStatus status);
  void stop_waiting() { is_overdue_ = true; }

  [[nodiscard]] bool awaits(NodeRef node) const;
  [[nodiscard]] LogStatus status(bool has_ended) const;

 private:
  [[nodiscard]] std::size_t count(LogStatus status) const;

  absl::flat_hash_map<NodeRef, LogStatus> nodes_;
  std::array<std::uint32_t, static_cast<std::size_t>(LogStatus::kRunningWithFailure) + 1> counts_{};
  LogStatus earlier_ = LogStatus::kDisabled;
  bool is_overdue_ = false;
};

}  // namespace heddle::cluster
