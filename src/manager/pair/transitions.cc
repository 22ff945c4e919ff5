#include "manager/pair/transitions.h"

#include <utility>

#include "access/audit.h"
#include "protocol/failover_methods.h"

namespace heddle::manager {
namespace {

using ChangeInfo = proto::HAStateChangeRequestInfo;

constexpr const char* kServiceFailedException = "org.apache.hadoop.ha.ServiceFailedException";

Result<> check_source(const ChangeInfo& info, bool is_automatic) {
  if (is_automatic && info.req_source() == ChangeInfo::REQUEST_BY_USER) {
    return fail("Automatic failover is enabled, so a manual one needs --forcemanual");
  }
  if (!is_automatic && info.req_source() == ChangeInfo::REQUEST_BY_ZKFC) {
    return fail("Automatic failover is not enabled, so no controller may ask for one");
  }
  return {};
}

// False if it has been answered with the refusal.
bool lets_through(const Result<>& permission, rpc::Reply& reply) {
  if (!permission) {
    reply.fail({rpc::kAccessControlException, permission.error().message});
  }
  return permission.has_value();
}

// Gives the way to answer a change that is allowed, and audits either ending.
std::optional<Transitions::Answer> allow_change(const access::Policy& policy,
                                                const rpc::Caller& caller, std::string_view method,
                                                const Result<>& source, rpc::Reply reply) {
  const access::Act act{{caller.name, caller.peer}, method, "RM", {}};
  const Result<> permission = source ? policy.may_administer(caller.name) : source;
  if (!lets_through(permission, reply)) {
    access::audit_outcome(act, permission);
    return std::nullopt;
  }
  return [act, reply = std::move(reply)](const Result<>& changed) mutable {
    access::audit_outcome(act, changed);
    changed ? reply.send_bytes({}) : reply.fail({kServiceFailedException, changed.error().message});
  };
}

}  // namespace

rpc::Service Transitions::service(const access::Policy& policy) {
  using rpc::Caller;
  using rpc::Reply;
  rpc::Service service(protocol::kFailoverProtocol);
  service.add(protocol::kMonitorHealth,
              [&policy](const Caller& caller, const auto& /*request*/, Reply reply) {
                if (lets_through(policy.may_administer(caller.name), reply)) {
                  reply.send(proto::MonitorHealthResponse());
                }
              });
  service.add(protocol::kGetServiceStatus,
              [this, &policy](const Caller& caller, const auto& /*request*/, Reply reply) {
                using Status = proto::GetServiceStatusResponse;
                Status status;
                status.set_state(is_active() ? Status::ACTIVE : Status::STANDBY);
                status.set_ready_to_become_active(true);
                if (lets_through(policy.may_administer(caller.name), reply)) {
                  reply.send(status);
                }
              });
  service.add(protocol::kTransitionToActive,
              [this, &policy](const Caller& caller, const auto& request, Reply reply) {
                if (auto answer = allow_change(policy, caller, protocol::kTransitionToActive.name,
                                               check_source(request.req_info(), is_automatic_),
                                               std::move(reply))) {
                  request_office(*std::move(answer));
                }
              });
  service.add(protocol::kTransitionToStandby,
              [this, &policy](const Caller& caller, const auto& request, Reply reply) {
                if (auto answer = allow_change(policy, caller, protocol::kTransitionToStandby.name,
                                               check_source(request.req_info(), is_automatic_),
                                               std::move(reply))) {
                  // The port's server is closed on this thread, so the answer leaves before that.
                  depose({fmt::format("{} has asked for it", caller.name), true});
                  (*answer)({});
                }
              });
  return service;
}

bool Transitions::is_active() {
  const std::scoped_lock lock(mutex_);
  return !deposal_;
}

void Transitions::request_office(Answer answer) {
  const std::scoped_lock lock(mutex_);
  if (!deposal_) {
    answer({});
  } else {
    requests_.push_back(std::move(answer));
    has_news_.notify_one();
  }
}

void Transitions::depose(Deposal deposal) {
  const std::scoped_lock lock(mutex_);
  if (!deposal_) {
    deposal_ = std::move(deposal);
    has_news_.notify_one();
  }
}

void Transitions::wake() {
  const std::scoped_lock lock(mutex_);
  is_woken_ = true;
  has_news_.notify_one();
}

void Transitions::begin_term() {
  const std::scoped_lock lock(mutex_);
  deposal_.reset();
}

Transitions::Deposal Transitions::await_deposal(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  has_news_.wait(lock, stop, [this] { return deposal_.has_value(); });
  return deposal_.value_or(Deposal());
}

std::vector<Transitions::Answer> Transitions::await_requests(Duration time,
                                                             const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  has_news_.wait_for(lock, stop, time, [this] { return is_woken_ || !requests_.empty(); });
  is_woken_ = false;
  return std::exchange(requests_, {});
}

}  // namespace heddle::manager
