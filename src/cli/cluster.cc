#include <CLI/CLI.hpp>

#include "base/text.h"
#include "cli/command.h"
#include "cli/manager_client.h"

namespace heddle::cli {
namespace {

Result<int> list_node_labels(const Invocation& invocation) {
  auto manager = HEDDLE_TRY(ManagerClient::of(invocation));
  const auto response = HEDDLE_TRY(plainly(manager.call(protocol::kGetClusterNodeLabels, {})));
  std::string labels;
  for (const proto::NodeLabel& label : response.node_labels()) {
    labels += fmt::format("{}<{}:exclusivity={}>", labels.empty() ? "" : ",",
                          printable(label.name()), label.is_exclusive());
  }
  fmt::print("Node Labels: {}\n", labels);
  return 0;
}

}  // namespace

Action cluster_command(CLI::App& command) {
  command.add_flag("--list-node-labels,--lnl")->description("List the node labels")->required();
  return list_node_labels;
}

}  // namespace heddle::cli
