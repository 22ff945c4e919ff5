#include "manager/signer.h"

#include "base/log.h"
#include "protocol/convert.h"
#include "protocol/tokens.h"

namespace heddle::manager {

Signer::Signer(const Issuer& issuer, const AttemptId& attempt, const std::string& user,
               const cluster::LaunchDetails& launch, Timestamp granted)
    : issuer_(issuer),
      attempt_(attempt),
      user_(user),
      launch_(launch),
      granted_(granted),
      container_key_(issuer.keys.containers.keys().current),
      node_key_(issuer.keys.nodes.keys().current) {}

void Signer::write_container(const cluster::Grant& grant, proto::Container& out) const {
  const ContainerId& id = grant.id;
  protocol::write(id, *out.mutable_id());
  protocol::write(grant.node->id, *out.mutable_node_id());
  out.set_node_http_address(grant.node->http_address);
  protocol::write(grant.size, issuer_.types, *out.mutable_resource());
  out.mutable_priority()->set_priority(grant.key.priority);
  out.set_allocation_request_id(grant.key.request_id);
  out.set_version(grant.version);
  protocol::write_container_token(
      {.id = id,
       .node_address = grant.node->rpc_address,
       .user = user_,
       .resources = grant.size,
       .priority = grant.key.priority,
       .allocation_request_id = grant.key.request_id,
       .is_master = grant.is_master,
       .version = grant.version,
       .created = granted_,
       .expires = granted_ + issuer_.container_expiry,
       .manager_id = issuer_.manager_id,
       .label = grant.label,
       .log_aggregation = launch_.log_aggregation ? &*launch_.log_aggregation : nullptr,
       .keep = &launch_.keep},
      issuer_.types, container_key_, *out.mutable_container_token());
  if (log::enabled(log::Level::kDebug, log::Topic::kScheduler)) {
    log::scheduler_debug("Granted {} ({}) on {}", to_string(id), issuer_.types.describe(grant.size),
                         grant.node->rpc_address);
  }
}

void Signer::write_node_token(const NodeId& node, proto::NMToken& out) const {
  protocol::write(node, *out.mutable_node_id());
  protocol::write_node_token(attempt_, node, user_, node_key_, *out.mutable_token());
}

}  // namespace heddle::manager
