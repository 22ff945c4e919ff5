#include <CLI/CLI.hpp>

#include <memory>

#include "base/text.h"
#include "cli/command.h"
#include "cli/manager_client.h"
#include "cli/reports.h"
#include "model/states.h"

namespace heddle::cli {
namespace {

constexpr auto kAllNodeStates =
    "NEW,RUNNING,UNHEALTHY,DECOMMISSIONED,LOST,REBOOTED,DECOMMISSIONING,SHUTDOWN";

Result<int> list_nodes(const Invocation& invocation, const std::string& states) {
  proto::GetClusterNodesRequest request;
  for (const std::string& name : split_list(states)) {
    const auto state = parse_node_state(name);
    if (!state) {
      return fail("'{}' is not a node's state: those are {}", name, kAllNodeStates);
    }
    request.add_node_states(static_cast<proto::NodeState>(*state));
  }
  auto manager = HEDDLE_TRY(ManagerClient::of(invocation));
  const auto response = HEDDLE_TRY(plainly(manager.call(protocol::kGetClusterNodes, request)));
  fmt::print("{}", node_table(response));
  return 0;
}

}  // namespace

Action node_command(CLI::App& command) {
  const auto states = std::make_shared<std::string>("RUNNING");
  command.footer("One dash will do, as with yarn: heddle node -list -all");
  command.add_flag("--list")->description("List nodes")->required();
  auto* chosen =
      command.add_option("--states", *states, "List these states")->capture_default_str();
  command.add_flag_callback(
             "--all", [states] { *states = kAllNodeStates; }, "List every state")
      ->excludes(chosen);
  return [states](const Invocation& invocation) { return list_nodes(invocation, *states); };
}

}  // namespace heddle::cli
