#pragma once

#include <string_view>
#include <utility>

namespace heddle {

// How far an application's logs have been aggregated. Each has the number that it has on the wire.
enum class LogStatus {
  kDisabled = 1,
  kNotStarted,
  kRunning,
  kSucceeded,
  kFailed,
  kTimedOut,
  kRunningWithFailure,
};

constexpr std::string_view to_string(LogStatus status) {
  switch (status) {
    case LogStatus::kDisabled: return "DISABLED";
    case LogStatus::kNotStarted: return "NOT_START";
    case LogStatus::kRunning: return "RUNNING";
    case LogStatus::kSucceeded: return "SUCCEEDED";
    case LogStatus::kFailed: return "FAILED";
    case LogStatus::kTimedOut: return "TIME_OUT";
    case LogStatus::kRunningWithFailure: return "RUNNING_WITH_FAILURE";
  }
  std::unreachable();
}

}  // namespace heddle
