// The application master protocol.

#include "manager/reports.h"
#include "manager/requests.h"
#include "manager/services.h"
#include "protocol/convert.h"
#include "protocol/methods.h"
#include "protocol/tokens.h"

namespace heddle::manager {
namespace {

using cluster::Cluster;

// The port lets in only those who have proved that they hold a master's token.
protocol::MasterIdentity identity_of(const rpc::Caller& caller) {
  return protocol::read_master_identity(caller.token_identifier).value();
}

void write_inherited(const Issuer& issuer, const AttemptId& attempt,
                     const cluster::MasterWelcome& welcome,
                     proto::RegisterApplicationMasterResponse& out) {
  for (const cluster::Grant& grant : welcome.inherited) {
    // Its token expires when the first did.
    const Signer signer(issuer, attempt, welcome.user, *welcome.launch, grant.created);
    signer.write_container(grant, *out.add_containers_from_previous_attempts());
    if (grant.needs_node_token) {
      signer.write_node_token(grant.node->id, *out.add_nm_tokens_from_previous_attempts());
    }
  }
}

proto::RegisterApplicationMasterResponse write_welcome(const Issuer& issuer,
                                                       const AttemptId& attempt,
                                                       const cluster::MasterWelcome& welcome) {
  const ResourceTypes& types = issuer.types;
  proto::RegisterApplicationMasterResponse response;
  write_inherited(issuer, attempt, welcome, response);
  response.set_queue(welcome.queue);
  protocol::write(welcome.maximum_allocation, types, *response.mutable_maximum_capability());
  *response.mutable_application_acls() = welcome.launch->master.application_acls();
  response.add_scheduler_resource_types(proto::MEMORY);
  if (welcome.counts_vcores) {
    response.add_scheduler_resource_types(proto::CPU);
  }
  for (std::size_t type = 0; type < types.size(); ++type) {
    protocol::write(types[type], *response.add_resource_types());
  }
  return response;
}

void register_master(const Context& context, const rpc::Caller& caller,
                     const proto::RegisterApplicationMasterRequest& request, rpc::Reply reply) {
  auto registration = read_registration(request);
  if (turn_down(registration, reply)) {
    return;
  }
  const AttemptId attempt = identity_of(caller).attempt;
  context.owner.post(answering(
      std::move(reply),
      [attempt, registration = *std::move(registration)](Cluster& cluster) {
        return cluster.register_master(attempt, registration);
      },
      std::bind_front(write_welcome, std::cref(context.issuer), attempt)));
}

// The master may give back these containers, or others of the same sizes.
void write_marked(const cluster::AllocateReply& reply, const ResourceTypes& types,
                  proto::AllocateResponse& out) {
  for (const cluster::Grant& marked : reply.marked) {
    proto::PreemptionContract& contract = *out.mutable_preempt()->mutable_contract();
    protocol::write(marked.id, *contract.add_container()->mutable_id());
    proto::ResourceRequest& room = *contract.add_resource()->mutable_resource();
    room.mutable_priority()->set_priority(marked.key.priority);
    room.set_resource_name(std::string(scheduler::kAnywhere));
    room.set_num_containers(1);
    protocol::write(marked.size, types, *room.mutable_capability());
  }
}

proto::ContainerUpdateType update_type(bool is_increase) {
  return is_increase ? proto::INCREASE_RESOURCE : proto::DECREASE_RESOURCE;
}

proto::NodeUpdateType update_type(NodeState state) {
  if (state == NodeState::kDecommissioning) {
    return proto::NODE_DECOMMISSIONING;
  }
  return state == NodeState::kRunning ? proto::NODE_USABLE : proto::NODE_UNUSABLE;
}

void write_resizes(const cluster::AllocateReply& reply, const Signer& signer,
                   const ResourceTypes& types, proto::AllocateResponse& out) {
  for (const auto& [container, is_increase] : reply.resized) {
    proto::UpdatedContainer& updated = *out.add_updated_containers();
    updated.set_update_type(update_type(is_increase));
    signer.write_container(container, *updated.mutable_container());
  }
  for (const auto& [request, reason, version] : reply.resize_errors) {
    proto::UpdateContainerError& error = *out.add_update_errors();
    error.set_reason(reason);
    error.set_current_container_version(version);
    proto::UpdateContainerRequest& echo = *error.mutable_update_request();
    protocol::write(request.id, *echo.mutable_container_id());
    echo.set_container_version(request.version);
    echo.set_update_type(update_type(request.is_increase));
    protocol::write(request.size, types, *echo.mutable_capability());
  }
}

void write_allocation(const cluster::AllocateReply& reply, const Issuer& issuer,
                      proto::AllocateResponse& out) {
  out.set_response_id(reply.response_id);
  out.set_num_cluster_nodes(reply.cluster_nodes);
  out.mutable_application_priority()->set_priority(reply.priority);
  protocol::write(reply.headroom, issuer.types, *out.mutable_limit());

  const Signer signer(issuer, reply.attempt, reply.user, *reply.launch, reply.time);
  for (const cluster::Grant& grant : reply.granted) {
    signer.write_container(grant, *out.add_allocated_containers());
    if (grant.needs_node_token) {
      signer.write_node_token(grant.node->id, *out.add_nm_tokens());
    }
  }
  for (const cluster::Completion& completion : reply.completed) {
    proto::ContainerStatus& status = *out.add_completed_container_statuses();
    protocol::write(completion.exit.id, *status.mutable_container_id());
    status.set_state(proto::C_COMPLETE);
    status.set_exit_status(completion.exit.status);
    status.set_diagnostics(completion.exit.diagnostics);
  }
  write_resizes(reply, signer, issuer.types, out);
  write_marked(reply, issuer.types, out);
  for (const auto& node : reply.updated_nodes) {
    proto::NodeReport& report = *out.add_updated_nodes();
    write_node(node_row(*node), issuer.types, report);
    report.set_node_update_type(update_type(node->state));
  }
}

using UpdateRequests = google::protobuf::RepeatedPtrField<proto::UpdateContainerRequest>;

// Those that never reached the cluster.
void refuse_updates(const UpdateRequests& updates, const ResourceTypes& types,
                    proto::AllocateResponse& out) {
  for (const proto::UpdateContainerRequest& update : updates) {
    if (const auto resize = read_resize(update, types); !resize) {
      proto::UpdateContainerError& error = *out.add_update_errors();
      error.set_reason(std::string(resize.error()));
      error.set_current_container_version(update.container_version());
      *error.mutable_update_request() = update;
    }
  }
}

void allocate(const Context& context, const rpc::Caller& caller,
              const proto::AllocateRequest& request, rpc::Reply reply) {
  auto read = read_allocate(request, context.issuer.types);
  if (turn_down(read, reply)) {
    return;
  }
  read->node_key_id = context.issuer.keys.nodes.keys().current.id();
  const protocol::MasterIdentity identity = identity_of(caller);
  context.owner.post(answering(
      std::move(reply),
      [attempt = identity.attempt, read = *std::move(read)](Cluster& cluster) mutable {
        return cluster.allocate(attempt, std::move(read));
      },
      [&context, identity, updates = request.update_requests()](
          const auto& allocation) -> const proto::AllocateResponse& {
        // Used again, so that its thousands of parts are not made anew for every reply.
        thread_local proto::AllocateResponse response;
        response.Clear();
        write_allocation(*allocation, context.issuer, response);
        refuse_updates(updates, context.issuer.types, response);
        const protocol::MasterKey newest = context.issuer.keys.masters.keys().newest();
        if (newest.id() != identity.key_id) {
          protocol::write_master_token(identity.attempt, newest, *response.mutable_am_rm_token());
        }
        return response;
      }));
}

void finish_master(const Context& context, const rpc::Caller& caller,
                   const proto::FinishApplicationMasterRequest& request, rpc::Reply reply) {
  auto farewell = read_farewell(request);
  if (turn_down(farewell, reply)) {
    return;
  }
  context.owner.post(answering(
      std::move(reply),
      [attempt = identity_of(caller).attempt, farewell = *std::move(farewell)](
          Cluster& cluster) mutable { return cluster.finish_master(attempt, std::move(farewell)); },
      [] {
        proto::FinishApplicationMasterResponse response;
        response.set_is_unregistered(true);
        return response;
      }));
}

}  // namespace

rpc::Service master_service(const Context& context) {
  const auto shared = std::cref(context);
  rpc::Service service(protocol::kMasterProtocol);
  service.add(protocol::kRegisterApplicationMaster, std::bind_front(register_master, shared));
  service.add(protocol::kAllocate, std::bind_front(allocate, shared));
  service.add(protocol::kFinishApplicationMaster, std::bind_front(finish_master, shared));
  return service;
}

}  // namespace heddle::manager
