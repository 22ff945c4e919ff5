#include <CLI/CLI.hpp>

#include <memory>
#include <optional>

#include "base/text.h"
#include "cli/command.h"
#include "cli/label_arguments.h"
#include "cli/manager_client.h"
#include "cli/terminal.h"

namespace heddle::cli {
namespace {

// Exactly one action is given.
struct AdminOptions {
  bool refresh_queues = false;
  bool refresh_groups = false;
  std::optional<std::string> add_labels;
  std::optional<std::string> remove_labels;
  std::optional<std::string> node_labels;
  bool fail_on_unknown_nodes = false;
  std::vector<std::string> users;
};

template <class Request, class Response>
Result<> tell_manager(ManagerClient& manager, rpc::Method<Request, Response> method,
                      const Request& request) {
  HEDDLE_TRY(plainly(manager.call(method, request)));
  return {};
}

Result<> print_groups(ManagerClient& manager, const std::vector<std::string>& users) {
  for (const std::string& user : users) {
    proto::GetGroupsForUserRequest request;
    request.set_user(user.empty() ? manager.user() : user);
    const auto response = HEDDLE_TRY(plainly(manager.call(protocol::kGetGroupsForUser, request)));
    std::string line = request.user() + " :";
    for (const std::string& group : response.groups()) {
      line += " " + group;
    }
    fmt::print("{}\n", printable(line));
  }
  return {};
}

Result<> administer(const Invocation& invocation, const AdminOptions& options) {
  auto manager = HEDDLE_TRY(ManagerClient::of(invocation, ManagerClient::Port::kAdmin));
  if (options.refresh_queues) {
    return tell_manager(manager, protocol::kRefreshQueues, {});
  }
  if (options.refresh_groups) {
    return tell_manager(manager, protocol::kRefreshUserToGroupsMappings, {});
  }
  if (options.add_labels) {
    return tell_manager(manager, protocol::kAddToClusterNodeLabels,
                        HEDDLE_TRY(parse_labels_to_add(*options.add_labels)));
  }
  if (options.remove_labels) {
    return tell_manager(manager, protocol::kRemoveFromClusterNodeLabels,
                        HEDDLE_TRY(parse_labels_to_remove(*options.remove_labels)));
  }
  if (options.node_labels) {
    auto request = HEDDLE_TRY(parse_node_labels(*options.node_labels));
    request.set_fail_on_unknown_nodes(options.fail_on_unknown_nodes);
    return tell_manager(manager, protocol::kReplaceLabelsOnNodes, request);
  }
  return print_groups(manager, options.users);
}

}  // namespace

Action rmadmin_command(CLI::App& command) {
  const auto options = std::make_shared<AdminOptions>();
  command.footer(
      "One dash will do, as with yarn:\n"
      "  heddle rmadmin -addToClusterNodeLabels \"gpu,spare(exclusive=false)\"\n"
      "  heddle rmadmin -replaceLabelsOnNode \"host1=gpu host2:8041=spare host3=\"");
  auto* what = command.add_option_group("Actions")->require_option(1);
  what->add_flag("--refreshQueues", options->refresh_queues, "Read the queues' files again");
  const auto add_text = [what](const char* name, std::optional<std::string>& text,
                               const char* summary) {
    return what->add_option_function<std::string>(
        name, [&text](const std::string& given) { text = given; }, summary);
  };
  add_text("--addToClusterNodeLabels", options->add_labels, "Add labels")->type_name("LABELS");
  add_text("--removeFromClusterNodeLabels", options->remove_labels, "Remove labels")
      ->type_name("LABELS");
  auto* replace = add_text("--replaceLabelsOnNode", options->node_labels, "Give nodes their labels")
                      ->type_name("NODE=LABEL");
  what->add_option("--getGroups", options->users, "Print users' groups, as the manager sees them")
      ->type_name("USER")
      ->expected(0, -1);
  what->add_flag("--refreshUserToGroupsMappings", options->refresh_groups,
                 "Look up users' groups afresh");
  command
      .add_flag("--failOnUnknownNodes", options->fail_on_unknown_nodes,
                "Change nothing if a node has never registered")
      ->needs(replace);

  return [options](const Invocation& invocation) -> Result<int> {
    if (const Result<> done = administer(invocation, *options); !done) {
      // Hadoop's manager adds a stack trace.
      const std::string_view message = done.error().message;
      say(message.substr(0, message.find("\n\tat ")));
      return kYarnFailure;
    }
    return 0;
  };
}

}  // namespace heddle::cli
