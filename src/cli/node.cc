#include <CLI/CLI.hpp>

#include <memory>
#include <set>

#include "base/text.h"
#include "cli/command.h"
#include "cli/java_text.h"
#include "cli/manager_client.h"
#include "cli/terminal.h"
#include "model/states.h"
#include "protocol/convert.h"

namespace heddle::cli {
namespace {

constexpr auto kAllNodeStates =
    "NEW,RUNNING,UNHEALTHY,DECOMMISSIONED,LOST,REBOOTED,DECOMMISSIONING,SHUTDOWN";

struct NodeOptions {
  bool list = false;
  bool all = false;
  bool shows_details = false;
  std::vector<std::string> states{"RUNNING"};
  std::string status;
};

std::string bracketed(const proto::Resource& resource) {
  std::string text =
      fmt::format("<memory:{}, vCores:{}", resource.memory(), resource.virtual_cores());
  for (const auto& entry : resource.resource_value_map()) {
    if (entry.value() != 0 && entry.key() != "memory-mb" && entry.key() != "vcores") {
      text += printable(fmt::format(", {}: {}{}", entry.key(), entry.value(), entry.units()));
    }
  }
  return text + ">";
}

std::string node_labels_field(const proto::NodeReport& node) {
  const std::set<std::string> labels(node.node_labels().begin(), node.node_labels().end());
  return field("Node-Labels", printable(fmt::format("{}", fmt::join(labels, ","))));
}

std::string utilization_fields(const proto::NodeReport& node) {
  const auto text = [](bool present, const proto::ResourceUtilization& use) {
    return present ? fmt::format("PMem:{} MB, VMem:{} MB, VCores:{}", use.pmem(), use.vmem(),
                                 java_float(use.cpu()))
                   : "";
  };
  return field("Resource Utilization by Node",
               text(node.has_node_utilization(), node.node_utilization())) +
         field("Resource Utilization by Containers",
               text(node.has_containers_utilization(), node.containers_utilization()));
}

std::string node_details(const proto::NodeReport& node) {
  return "Detailed Node Information :\n" +
         field("Configured Resources", bracketed(node.capability())) +
         field("Allocated Resources", node.has_used() ? bracketed(node.used()) : "") +
         utilization_fields(node) + node_labels_field(node);
}

std::string node_status(const proto::NodeReport& node) {
  const std::int64_t checked = node.last_health_report_time();
  std::string text = "Node Report : \n";
  text += field("Node-Id", printable(to_string(protocol::read(node.node_id()))));
  text += field("Rack", printable(node.rack_name()));
  text += field("Node-State", to_string(static_cast<NodeState>(node.node_state())));
  text += field("Node-Http-Address", printable(node.http_address()));
  text += field("Last-Health-Update",
                local_time(checked, fmt::format("%a %d/%b/%y %I:%M:%S:{:02}%Z", checked % 1000)));
  text += field("Health-Report", printable_lines(node.health_report()));
  text += field("Containers", node.num_containers());
  text += field("Memory-Used", fmt::format("{}MB", node.used().memory()));
  text += field("Memory-Capacity", fmt::format("{}MB", node.capability().memory()));
  text += field("CPU-Used", fmt::format("{} vcores", node.used().virtual_cores()));
  text += field("CPU-Capacity", fmt::format("{} vcores", node.capability().virtual_cores()));
  return text + node_labels_field(node) + field("Node Attributes", "") + utilization_fields(node);
}

Result<int> list_nodes(ManagerClient& manager, const NodeOptions& options) {
  constexpr const char* kRow = "{:>16}\t{:>15}\t{:>17}\t{:>28}\n";
  proto::GetClusterNodesRequest request;
  const std::string asked = fmt::format("{}", fmt::join(options.states, ","));
  for (const std::string& name : split_list(options.all ? kAllNodeStates : asked)) {
    const auto state = parse_node_state(name);
    if (!state) {
      fmt::print("The node state {} is invalid.\n", printable(name));
      fmt::print("The valid node state can be one of the following: {}.\n", kAllNodeStates);
      return kYarnFailure;
    }
    request.add_node_states(static_cast<proto::NodeState>(*state));
  }
  const auto response = HEDDLE_TRY(plainly(manager.call(protocol::kGetClusterNodes, request)));
  fmt::print("Total Nodes:{}\n", response.node_reports_size());
  fmt::print(kRow, "Node-Id", "Node-State", "Node-Http-Address", "Number-of-Running-Containers");
  for (const auto& node : response.node_reports()) {
    fmt::print(kRow, printable(to_string(protocol::read(node.node_id()))),
               to_string(static_cast<NodeState>(node.node_state())), printable(node.http_address()),
               node.num_containers());
    fmt::print("{}", options.shows_details ? node_details(node) : "");
  }
  return 0;
}

// Like `yarn`, it succeeds even if there is no such node.
Result<int> show_node(ManagerClient& manager, const std::string& name) {
  const auto id = parse_node_id(name);
  if (!id) {
    return fail("'{}' is not a node's id, which is HOST:PORT", name);
  }
  const auto response = HEDDLE_TRY(plainly(manager.call(protocol::kGetClusterNodes, {})));
  for (const auto& node : response.node_reports()) {
    if (protocol::read(node.node_id()) == *id) {
      fmt::print("{}\n", node_status(node));
      return 0;
    }
  }
  fmt::print("Could not find the node report for node id : {}\n", printable(name));
  return 0;
}

}  // namespace

Action node_command(CLI::App& command) {
  const auto options = std::make_shared<NodeOptions>();
  command.footer("One dash will do, as with yarn: heddle node -list -all");
  auto* what = command.add_option_group("Actions")->require_option(1);
  auto* list = what->add_flag("--list", options->list, "List nodes");
  what->add_option("--status", options->status, "Print a node's report")->type_name("HOST:PORT");
  command.add_option("--states", options->states, "List these states")
      ->default_str(options->states.front())
      ->needs(list);
  command.add_flag("--all", options->all, "List every state")->ignore_case()->needs(list);
  command.add_flag("--showDetails", options->shows_details, "Add sizes, use and labels")
      ->needs(list);

  return [options](const Invocation& invocation) -> Result<int> {
    auto manager = HEDDLE_TRY(ManagerClient::of(invocation));
    return options->list ? list_nodes(manager, *options) : show_node(manager, options->status);
  };
}

}  // namespace heddle::cli
