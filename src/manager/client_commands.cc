// The calls of the client protocol that change something.

#include "manager/acts.h"
#include "protocol/convert.h"
#include "protocol/methods.h"

namespace heddle::manager {
namespace {

void on_new_application(const Context& context, const rpc::Caller& /*caller*/,
                        const proto::GetNewApplicationRequest& /*request*/, rpc::Reply reply) {
  const auto respond = [&context](const ApplicationOffer& offer) {
    proto::GetNewApplicationResponse response;
    protocol::write(offer.id, *response.mutable_application_id());
    protocol::write(offer.maximum_allocation, context.issuer.types,
                    *response.mutable_maximum_capability());
    return response;
  };
  offer_application(context, rpc_answer<ApplicationOffer>(std::move(reply), respond));
}

void on_submit(const Context& context, const rpc::Caller& caller,
               proto::SubmitApplicationRequest request, rpc::Reply reply) {
  submit_application(
      context, actor_of(caller), std::move(*request.mutable_application_submission_context()),
      rpc_answer(std::move(reply), empty_response<proto::SubmitApplicationResponse>));
}

void on_kill(const Context& context, const rpc::Caller& caller,
             const proto::KillApplicationRequest& request, rpc::Reply reply) {
  const auto respond = [](ApplicationState /*state*/) {
    proto::KillApplicationResponse response;
    response.set_is_kill_completed(true);
    return response;
  };
  kill_application(context, actor_of(caller), protocol::read(request.application_id()),
                   request.diagnostics(), rpc_answer<ApplicationState>(std::move(reply), respond));
}

void on_fail_attempt(const Context& context, const rpc::Caller& caller,
                     const proto::FailApplicationAttemptRequest& request, rpc::Reply reply) {
  fail_attempt(context, actor_of(caller), protocol::read(request.application_attempt_id()),
               rpc_answer(std::move(reply), empty_response<proto::FailApplicationAttemptResponse>));
}

void on_move(const Context& context, const rpc::Caller& caller,
             const proto::MoveApplicationAcrossQueuesRequest& request, rpc::Reply reply) {
  const auto respond = [](const std::string& /*queue*/) {
    return proto::MoveApplicationAcrossQueuesResponse();
  };
  move_application(context, actor_of(caller), protocol::read(request.application_id()),
                   request.target_queue(), rpc_answer<std::string>(std::move(reply), respond));
}

void on_update_priority(const Context& context, const rpc::Caller& caller,
                        const proto::UpdateApplicationPriorityRequest& request, rpc::Reply reply) {
  const auto respond = [](std::int32_t priority) {
    proto::UpdateApplicationPriorityResponse response;
    response.mutable_application_priority()->set_priority(priority);
    return response;
  };
  set_priority(context, actor_of(caller), protocol::read(request.application_id()),
               request.application_priority().priority(),
               rpc_answer<std::int32_t>(std::move(reply), respond));
}

// The lifetime is the only kind of timeout.
void on_update_timeouts(const Context& context, const rpc::Caller& caller,
                        const proto::UpdateApplicationTimeoutsRequest& request, rpc::Reply reply) {
  const auto& timeouts = request.application_timeouts();
  const std::string text = timeouts.empty() ? "" : timeouts.rbegin()->expire_time();
  const auto respond = [text](const Expiry& expiry) {
    proto::UpdateApplicationTimeoutsResponse response;
    proto::ApplicationUpdateTimeoutMap& timeout = *response.add_application_timeouts();
    timeout.set_application_timeout_type(proto::APP_TIMEOUT_LIFETIME);
    // `yarn` compares the text with its own to learn whether the queue cut the time short.
    timeout.set_expire_time(expiry.granted == expiry.asked
                                ? text
                                : view::ApplicationRow{.expires = expiry.granted}.expiry_text());
    return response;
  };
  set_expiry(context, actor_of(caller), protocol::read(request.application_id()), text,
             rpc_answer<Expiry>(std::move(reply), respond));
}

void on_signal(const Context& context, const rpc::Caller& caller,
               const proto::SignalContainerRequest& request, rpc::Reply reply) {
  signal_container(context, actor_of(caller), protocol::read(request.container_id()),
                   static_cast<ContainerSignal>(request.command()),
                   rpc_answer(std::move(reply), empty_response<proto::SignalContainerResponse>));
}

}  // namespace

void add_client_commands(rpc::Service& service, const Context& context) {
  const auto shared = std::cref(context);
  service.add(protocol::kGetNewApplication, std::bind_front(on_new_application, shared));
  service.add(protocol::kSubmitApplication, std::bind_front(on_submit, shared));
  service.add(protocol::kForceKillApplication, std::bind_front(on_kill, shared));
  service.add(protocol::kFailApplicationAttempt, std::bind_front(on_fail_attempt, shared));
  service.add(protocol::kMoveApplicationAcrossQueues, std::bind_front(on_move, shared));
  service.add(protocol::kUpdateApplicationPriority, std::bind_front(on_update_priority, shared));
  service.add(protocol::kUpdateApplicationTimeouts, std::bind_front(on_update_timeouts, shared));
  service.add(protocol::kSignalToContainer, std::bind_front(on_signal, shared));
  add_keep_command(service, context);
}

}  // namespace heddle::manager
