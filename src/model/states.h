#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// YARN's states. Each has the number that it has on the wire.
namespace heddle {

enum class ApplicationState {
  kNew = 1,
  kNewSaving,
  kSubmitted,
  kAccepted,
  kRunning,
  kFinished,
  kFailed,
  kKilled,
};

enum class AttemptState {
  kNew = 1,
  kSubmitted,
  kScheduled,
  kAllocatedSaving,
  kAllocated,
  kLaunched,
  kFailed,
  kRunning,
  kFinishing,
  kFinished,
  kKilled,
};

enum class FinalStatus { kUndefined = 0, kSucceeded, kFailed, kKilled, kEnded };

enum class NodeState {
  kNew = 1,
  kRunning,
  kUnhealthy,
  kDecommissioned,
  kLost,
  kRebooted,
  kDecommissioning,
  kShutdown,
};

enum class ContainerState { kNew = 1, kRunning, kComplete };

enum class ContainerSignal { kThreadDump = 1, kGracefulShutdown, kForcefulShutdown };

// What YARN reports in place of a process's own exit code.
namespace exit_status {
inline constexpr std::int32_t kSuccess = 0;
inline constexpr std::int32_t kInvalid = -1000;
inline constexpr std::int32_t kAborted = -100;
inline constexpr std::int32_t kDisksFailed = -101;
inline constexpr std::int32_t kPreempted = -102;
inline constexpr std::int32_t kExceededVirtualMemory = -103;
inline constexpr std::int32_t kExceededPhysicalMemory = -104;
inline constexpr std::int32_t kKilledByMaster = -105;
inline constexpr std::int32_t kKilledByManager = -106;
inline constexpr std::int32_t kKilledAfterApplicationEnded = -107;
}  // namespace exit_status

constexpr bool is_final(ApplicationState state) { return state >= ApplicationState::kFinished; }

// YARN's names, such as "NEW_SAVING".
std::string_view to_string(ApplicationState state);
std::string_view to_string(AttemptState state);
std::string_view to_string(FinalStatus status);
std::string_view to_string(NodeState state);
std::string_view to_string(ContainerState state);

// These take any letter case.
std::optional<ApplicationState> parse_application_state(std::string_view name);
std::optional<FinalStatus> parse_final_status(std::string_view name);
std::optional<NodeState> parse_node_state(std::string_view name);

}  // namespace heddle
