#include "manager/gates.h"

#include <tuple>

#include "protocol/methods.h"
#include "protocol/serving.h"

namespace heddle::manager {
namespace {

// A site that has no use for groups never waits for them.
bool uses_groups(const Context& context) {
  return context.settings.cluster.acls_enabled || context.policy.has_administrator_groups() ||
         context.refresher.hold_rules().need_groups;
}

}  // namespace

rpc::Gate gate_for(std::string_view protocol_name, const Context& context) {
  const access::Policy& policy = context.policy;
  rpc::Gate gate = protocol::gate_of(policy);
  if (protocol_name == protocol::kTrackerProtocol) {
    // All nodes go by one name.
    gate.takes_turns = [&policy](const Peer& peer) { return !policy.may_register_node(peer); };
  } else if (protocol_name != protocol::kMasterProtocol) {
    const bool is_for_clients = protocol_name == protocol::kClientProtocol;
    gate.knows = [&context, is_for_clients](const std::string& name) {
      const bool is_needed =
          is_for_clients ? uses_groups(context) : context.policy.has_administrator_groups();
      return !is_needed || context.policy.knows_groups(name);
    };
    gate.look_up = [&policy](const std::string& name) { std::ignore = policy.principal(name); };
  }
  return gate;
}

}  // namespace heddle::manager
