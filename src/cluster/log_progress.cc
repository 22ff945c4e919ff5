#include "cluster/log_progress.h"

#include <utility>

namespace heddle::cluster {

void LogProgress::expect(NodeRef node) {
  expect_if_unknown(node);
  if (nodes_.at(node) == LogStatus::kSucceeded) {
    hear(node, LogStatus::kRunning);
  }
}

void LogProgress::expect_if_unknown(NodeRef node) {
  if (nodes_.try_emplace(node, LogStatus::kNotStarted).second) {
    ++counts_[std::to_underlying(LogStatus::kNotStarted)];
  }
}

void LogProgress::hear(NodeRef node, LogStatus status) {
  expect_if_unknown(node);
  --counts_[std::to_underlying(std::exchange(nodes_.at(node), status))];
  ++counts_[std::to_underlying(status)];
}

std::size_t LogProgress::count(LogStatus status) const {
  return counts_[std::to_underlying(status)];
}

bool LogProgress::awaits(NodeRef node) const {
  const auto found = nodes_.find(node);
  return !is_overdue_ && found != nodes_.end() && found->second != LogStatus::kSucceeded &&
         found->second != LogStatus::kFailed;
}

LogStatus LogProgress::status(bool has_ended) const {
  using enum LogStatus;
  if (has_ended && nodes_.empty() && earlier_ != kDisabled) {
    return is_overdue_ && earlier_ != kSucceeded && earlier_ != kFailed ? kTimedOut : earlier_;
  }
  const bool is_complete = count(kSucceeded) + count(kFailed) == nodes_.size();
  if (has_ended && !nodes_.empty() && (is_complete || is_overdue_)) {
    if (count(kFailed) > 0) {
      return kFailed;
    }
    return is_complete ? kSucceeded : kTimedOut;
  }
  if (count(kNotStarted) == nodes_.size()) {
    return kNotStarted;
  }
  return count(kRunningWithFailure) + count(kFailed) > 0 ? kRunningWithFailure : kRunning;
}

}  // namespace heddle::cluster
