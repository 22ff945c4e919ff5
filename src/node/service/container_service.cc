#include "node/service/container_service.h"

#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/log.h"
#include "node/service/messages.h"
#include "node/service/start_terms.h"
#include "protocol/containers.pb.h"
#include "protocol/convert.h"
#include "protocol/faults.h"
#include "protocol/tokens.h"

namespace heddle::node {
namespace {

struct Start {
  Grant grant;
  LaunchContext context;
};

// The server lets in only callers whose token token_secret() has read.
protocol::NodeIdentity identity_of(const rpc::Caller& caller) {
  return protocol::read_node_identity(caller.token_identifier).value();
}

// Whom a failure is reported against, whether or not the token is good.
ContainerId claimed_id(const proto::Token& token) {
  proto::ContainerTokenIdentifier identifier;
  return rpc::parse(token.identifier(), identifier) ? protocol::read(identifier.container_id())
                                                    : ContainerId();
}

Outcome<> check_same_application(const ApplicationId& caller, const ContainerId& id) {
  if (caller != id.attempt.application) {
    return refuse(FaultKind::kRefused, "Unauthorized request: an NMToken of {} was used for {}",
                  to_string(caller), to_string(id));
  }
  return {};
}

struct SignedGrant {
  proto::ContainerTokenIdentifier token;
  Grant grant;
};

Outcome<SignedGrant> read_signed_grant(const ContainerService::Tools& tools,
                                       const ApplicationId& caller,
                                       const proto::Token& signed_token) {
  proto::ContainerTokenIdentifier token = HEDDLE_TRY(protocol::verify_container_token(
      signed_token, tools.trust.container_keys, tools.node.id, tools.trust.manager_id, wall_now()));
  Grant grant = HEDDLE_TRY(read_grant(token, tools.types));
  HEDDLE_TRY(check_same_application(caller, grant.id));
  return SignedGrant{std::move(token), std::move(grant)};
}

Outcome<Start> read_start(const ContainerService::Tools& tools, const ApplicationId& caller,
                          const proto::StartContainerRequest& request) {
  auto [token, grant] = HEDDLE_TRY(read_signed_grant(tools, caller, request.container_token()));
  LaunchContext context = HEDDLE_TRY(read_launch_context(request.container_launch_context()));
  HEDDLE_TRY(read_start_terms(token, request.container_launch_context(), tools.node, context));
  return Start{std::move(grant), std::move(context)};
}

template <class Response>
void add_failure(Response& response, const ContainerId& id, const Fault& fault) {
  proto::ContainerExceptionMap& failure = *response.add_failed_requests();
  protocol::write(id, *failure.mutable_container_id());
  protocol::write(fault, *failure.mutable_exception());
}

template <class Response>
void add_outcome(Response& response, const ContainerId& id, const Outcome<>& outcome) {
  if (outcome) {
    protocol::write(id, *response.add_succeeded_requests());
  } else {
    add_failure(response, id, outcome.error());
  }
}

}  // namespace

rpc::Service ContainerService::service() {
  const auto on_owner = [this](auto method) {
    return [this, method](const rpc::Caller& caller, auto request, rpc::Reply reply) {
      tools_.owner.post([this, method, application = identity_of(caller).attempt.application,
                         request = std::move(request), reply = std::move(reply)]() mutable {
        (this->*method)(application, request, std::move(reply));
      });
    };
  };
  rpc::Service service(protocol::kContainersProtocol);
  service.add(protocol::kStartContainers, std::bind_front(&ContainerService::start, this));
  for (const auto& method : {protocol::kUpdateContainer, protocol::kIncreaseContainersResource}) {
    service.add(method, std::bind_front(&ContainerService::update, this));
  }
  service.add(protocol::kStopContainers, on_owner(&ContainerService::stop));
  service.add(protocol::kGetContainerStatuses, on_owner(&ContainerService::report));
  service.add(protocol::kSignalToContainer, on_owner(&ContainerService::signal));
  return service;
}

Result<rpc::TokenSecret> ContainerService::token_secret(std::string_view identifier) const {
  const protocol::NodeIdentity identity = HEDDLE_TRY(protocol::read_node_identity(identifier));
  if (identity.node != tools_.node.id) {
    return fail("the NMToken of {} is for node {}, and this is {}", to_string(identity.attempt),
                to_string(identity.node), to_string(tools_.node.id));
  }
  return protocol::node_token_secret(identifier, tools_.trust.node_keys);
}

void ContainerService::start(const rpc::Caller& caller,
                             const proto::StartContainersRequest& request, rpc::Reply reply) {
  if (const Result<> allowed = tools_.policy.may_submit(caller.peer); !allowed) {
    reply.fail(protocol::to_remote({FaultKind::kAccessDenied, allowed.error().message}));
    return;
  }
  const protocol::NodeIdentity identity = identity_of(caller);
  if (!tools_.trust.node_keys.find(identity.key_id)) {
    reply.fail(protocol::to_remote(
        {FaultKind::kInvalidToken, "an NMToken with an expired key cannot start containers"}));
    return;
  }
  proto::StartContainersResponse response;
  for (const auto& [name, meta_data] : tools_.node.services) {
    proto::StringBytesMap& row = *response.add_services_meta_data();
    row.set_key(name);
    row.set_value(meta_data);
  }
  std::vector<Start> starts;
  for (const proto::StartContainerRequest& one : request.start_container_request()) {
    Outcome<Start> start = read_start(tools_, identity.attempt.application, one);
    if (start) {
      starts.push_back(std::move(*start));
      continue;
    }
    log::folded(log::Level::kInfo, "Refused a container of {}: {}", caller.name,
                start.error().message);
    if (start.error().kind == FaultKind::kInvalidToken) {
      reply.fail(protocol::to_remote(std::move(start).error()));
      return;
    }
    add_failure(response, claimed_id(one.container_token()), start.error());
  }
  tools_.owner.post([this, attempt = identity.attempt, key_id = identity.key_id,
                     starts = std::move(starts), response = std::move(response),
                     reply = std::move(reply)]() mutable {
    for (auto& [grant, context] : starts) {
      const ContainerId id = grant.id;
      add_outcome(response, id,
                  tools_.containers.start(std::move(grant), std::move(context), wall_now()));
      if (tools_.containers.has_known(id)) {
        tools_.trust.keep_for(attempt, key_id);
      }
    }
    reply.send(response);
  });
}

void ContainerService::update(const rpc::Caller& caller,
                              const proto::ContainerUpdateRequest& request, rpc::Reply reply) {
  const ApplicationId application = identity_of(caller).attempt.application;
  proto::ContainerUpdateResponse response;
  std::vector<Grant> grants;
  for (const proto::Token& token : request.update_container_token()) {
    if (Outcome<SignedGrant> read = read_signed_grant(tools_, application, token)) {
      grants.push_back(std::move(read->grant));
    } else {
      add_failure(response, claimed_id(token), read.error());
    }
  }
  tools_.owner.post([this, grants = std::move(grants), response = std::move(response),
                     reply = std::move(reply)]() mutable {
    for (const Grant& grant : grants) {
      add_outcome(response, grant.id, tools_.containers.resize(grant));
    }
    reply.send(response);
  });
}

void ContainerService::stop(const ApplicationId& caller,
                            const proto::StopContainersRequest& request, rpc::Reply reply) {
  proto::StopContainersResponse response;
  for (const proto::ContainerId& wanted : request.container_id()) {
    const ContainerId id = protocol::read(wanted);
    const Outcome<> reached = check_reach(caller, id);
    if (reached) {
      tools_.containers.stop(
          id, {exit_status::kKilledByMaster, "Container killed by the ApplicationMaster."});
    }
    add_outcome(response, id, reached);
  }
  reply.send(response);
}

void ContainerService::report(const ApplicationId& caller,
                              const proto::GetContainerStatusesRequest& request, rpc::Reply reply) {
  proto::GetContainerStatusesResponse response;
  for (const proto::ContainerId& wanted : request.container_id()) {
    const ContainerId id = protocol::read(wanted);
    if (const Outcome<> reached = check_reach(caller, id); !reached) {
      add_failure(response, id, reached.error());
    } else if (const ContainerReport* report = tools_.containers.find(id)) {
      write_status(*report, tools_.types, *response.add_status());
    } else {
      add_failure(response, id,
                  {.message = fmt::format("Container {} was recently stopped on node manager.",
                                          to_string(id))});
    }
  }
  reply.send(response);
}

void ContainerService::signal(const ApplicationId& caller,
                              const proto::SignalContainerRequest& request, rpc::Reply reply) {
  const ContainerId id = protocol::read(request.container_id());
  if (Outcome<> reached = check_reach(caller, id); !reached) {
    reply.fail(protocol::to_remote(std::move(reached).error()));
    return;
  }
  tools_.containers.signal(id, static_cast<ContainerSignal>(request.command()));
  reply.send(proto::SignalContainerResponse());
}

Outcome<> ContainerService::check_reach(const ApplicationId& caller, const ContainerId& id) const {
  HEDDLE_TRY(check_same_application(caller, id));
  if (!tools_.containers.has_known(id)) {
    return refuse(FaultKind::kRefused, "Container {} is not handled by this NodeManager",
                  to_string(id));
  }
  return {};
}

}  // namespace heddle::node
