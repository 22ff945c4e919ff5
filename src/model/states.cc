#include "model/states.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>

namespace heddle {
namespace {

template <class Enum, std::size_t Count>
struct EnumNames {
  Enum first;
  std::array<std::string_view, Count> names;

  [[nodiscard]] std::string_view of(Enum value) const {
    return names.at(std::to_underlying(value) - std::to_underlying(first));
  }

  [[nodiscard]] std::optional<Enum> parse(std::string_view name) const {
    const auto found = std::ranges::find(names, absl::AsciiStrToUpper(std::string(name)));
    if (found == names.end()) {
      return std::nullopt;
    }
    return static_cast<Enum>(std::to_underlying(first) + (found - names.begin()));
  }
};

constexpr EnumNames<ApplicationState, 8> kApplicationStates{
    ApplicationState::kNew,
    {"NEW", "NEW_SAVING", "SUBMITTED", "ACCEPTED", "RUNNING", "FINISHED", "FAILED", "KILLED"}};

constexpr EnumNames<AttemptState, 11> kAttemptStates{
    AttemptState::kNew,
    {"NEW", "SUBMITTED", "SCHEDULED", "ALLOCATED_SAVING", "ALLOCATED", "LAUNCHED", "FAILED",
     "RUNNING", "FINISHING", "FINISHED", "KILLED"}};

constexpr EnumNames<FinalStatus, 5> kFinalStatuses{
    FinalStatus::kUndefined, {"UNDEFINED", "SUCCEEDED", "FAILED", "KILLED", "ENDED"}};

constexpr EnumNames<NodeState, 8> kNodeStates{NodeState::kNew,
                                              {"NEW", "RUNNING", "UNHEALTHY", "DECOMMISSIONED",
                                               "LOST", "REBOOTED", "DECOMMISSIONING", "SHUTDOWN"}};

constexpr EnumNames<ContainerState, 3> kContainerStates{ContainerState::kNew,
                                                        {"NEW", "RUNNING", "COMPLETE"}};

}  // namespace

std::string_view to_string(ApplicationState state) { return kApplicationStates.of(state); }
std::string_view to_string(AttemptState state) { return kAttemptStates.of(state); }
std::string_view to_string(FinalStatus status) { return kFinalStatuses.of(status); }
std::string_view to_string(NodeState state) { return kNodeStates.of(state); }
std::string_view to_string(ContainerState state) { return kContainerStates.of(state); }

std::optional<ApplicationState> parse_application_state(std::string_view name) {
  return kApplicationStates.parse(name);
}

std::optional<FinalStatus> parse_final_status(std::string_view name) {
  return kFinalStatuses.parse(name);
}

std::optional<NodeState> parse_node_state(std::string_view name) { return kNodeStates.parse(name); }

}  // namespace heddle
