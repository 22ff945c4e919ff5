// The calls of the client protocol that change something.

#include <absl/time/time.h>

#include "base/text.h"
#include "manager/requests.h"
#include "manager/services.h"
#include "protocol/convert.h"
#include "protocol/methods.h"

namespace heddle::manager {
namespace {

using cluster::Cluster;

void new_application(const Context& context, const rpc::Caller& /*caller*/,
                     const proto::GetNewApplicationRequest& /*request*/, rpc::Reply reply) {
  context.owner.post(answering(
      std::move(reply),
      [](Cluster& cluster) -> Outcome<std::pair<ApplicationId, Resources>> {
        return std::pair(cluster.new_application_id(),
                         cluster.maximum_allocation(scheduler::kRootQueue));
      },
      [&context](const auto& offer) {
        proto::GetNewApplicationResponse response;
        protocol::write(offer.first, *response.mutable_application_id());
        protocol::write(offer.second, context.issuer.types, *response.mutable_maximum_capability());
        return response;
      }));
}

void submit(const Context& context, const rpc::Caller& caller,
            proto::SubmitApplicationRequest request, rpc::Reply reply) {
  auto submission = read_submission(std::move(*request.mutable_application_submission_context()),
                                    context.settings.submissions, context.issuer.types);
  if (turn_down(submission, reply)) {
    return;
  }
  const Refresher::Rules rules = context.refresher.hold_rules();
  context.owner.post(answering(
      std::move(reply),
      [submission = *std::move(submission),
       requester = context.requester(caller, rules.need_groups)](Cluster& cluster) mutable {
        return cluster.submit(std::move(submission), requester);
      },
      empty_response<proto::SubmitApplicationResponse>));
}

void kill_application(const Context& context, const rpc::Caller& caller,
                      const proto::KillApplicationRequest& request, rpc::Reply reply) {
  context.owner.post(answering(
      std::move(reply),
      [id = protocol::read(request.application_id()), requester = context.requester(caller),
       note = keep_tail(trim(request.diagnostics()), kMaxReportBytes)](Cluster& cluster) {
        return cluster.kill(id, requester, note);
      },
      [] {
        proto::KillApplicationResponse response;
        response.set_is_kill_completed(true);
        return response;
      }));
}

void fail_attempt(const Context& context, const rpc::Caller& caller,
                  const proto::FailApplicationAttemptRequest& request, rpc::Reply reply) {
  context.owner.post(answering(
      std::move(reply),
      [id = protocol::read(request.application_attempt_id()),
       requester = context.requester(caller)](Cluster& cluster) {
        return cluster.fail_attempt(id, requester);
      },
      empty_response<proto::FailApplicationAttemptResponse>));
}

void move_application(const Context& context, const rpc::Caller& caller,
                      const proto::MoveApplicationAcrossQueuesRequest& request, rpc::Reply reply) {
  context.owner.post(answering(
      std::move(reply),
      [id = protocol::read(request.application_id()),
       queue = keep_tail(request.target_queue(), kMaxAddressBytes),
       requester = context.requester(caller)](Cluster& cluster) {
        return cluster.move(id, queue, requester);
      },
      empty_response<proto::MoveApplicationAcrossQueuesResponse>));
}

void update_priority(const Context& context, const rpc::Caller& caller,
                     const proto::UpdateApplicationPriorityRequest& request, rpc::Reply reply) {
  context.owner.post(answering(
      std::move(reply),
      [id = protocol::read(request.application_id()),
       priority = request.application_priority().priority(), requester = context.requester(caller)](
          Cluster& cluster) { return cluster.set_priority(id, priority, requester); },
      [](std::int32_t priority) {
        proto::UpdateApplicationPriorityResponse response;
        response.mutable_application_priority()->set_priority(priority);
        return response;
      }));
}

Outcome<Timestamp> read_expiry(const std::string& text) {
  absl::Time time;
  if (!absl::ParseTime("%Y-%m-%dT%H:%M:%E*S%z", text, &time, nullptr) ||
      absl::AbsDuration(time - absl::UnixEpoch()) > absl::Hours(24 * 365 * 250)) {
    return refuse(FaultKind::kRefused,
                  "The expiry time \"{}\" is not of the form 2030-01-31T23:59:00.000+0100",
                  printable(keep_tail(text, kMaxHostBytes)));
  }
  return from_epoch_ms(absl::ToUnixMillis(time));
}

// The lifetime is the only kind of timeout.
void update_lifetime(const Context& context, const rpc::Caller& caller,
                     const proto::UpdateApplicationTimeoutsRequest& request, rpc::Reply reply) {
  const auto& timeouts = request.application_timeouts();
  const std::string text = timeouts.empty() ? "" : timeouts.rbegin()->expire_time();
  const Outcome<Timestamp> asked = read_expiry(text);
  if (turn_down(asked, reply)) {
    return;
  }
  context.owner.post(answering(
      std::move(reply),
      [id = protocol::read(request.application_id()), asked = *asked,
       requester = context.requester(caller)](Cluster& cluster) {
        return cluster.set_expiry(id, asked, requester);
      },
      [text, asked = *asked](Timestamp granted) {
        proto::UpdateApplicationTimeoutsResponse response;
        proto::ApplicationUpdateTimeoutMap& timeout = *response.add_application_timeouts();
        timeout.set_application_timeout_type(proto::APP_TIMEOUT_LIFETIME);
        // `yarn` compares the text with its own to learn whether the queue cut the time short.
        timeout.set_expire_time(
            granted == asked ? text : view::ApplicationRow{.expires = granted}.expiry_text());
        return response;
      }));
}

void signal_container(const Context& context, const rpc::Caller& caller,
                      const proto::SignalContainerRequest& request, rpc::Reply reply) {
  context.owner.post(answering(
      std::move(reply),
      [id = protocol::read(request.container_id()),
       signal = static_cast<ContainerSignal>(request.command()),
       requester = context.requester(caller)](Cluster& cluster) {
        return cluster.signal(id, signal, requester);
      },
      empty_response<proto::SignalContainerResponse>));
}

// One who may not run work here may not change that of others either.
auto for_submitters(const Context& context, auto handler) {
  return [&context, handler](const rpc::Caller& caller, auto&& request, rpc::Reply reply) {
    if (!turn_down(context.policy.may_submit(caller.peer), reply)) {
      handler(context, caller, std::forward<decltype(request)>(request), std::move(reply));
    }
  };
}

}  // namespace

void add_client_commands(rpc::Service& service, const Context& context) {
  const auto shared = std::cref(context);
  service.add(protocol::kGetNewApplication, std::bind_front(new_application, shared));
  service.add(protocol::kSubmitApplication, for_submitters(context, submit));
  service.add(protocol::kForceKillApplication, for_submitters(context, kill_application));
  service.add(protocol::kFailApplicationAttempt, for_submitters(context, fail_attempt));
  service.add(protocol::kMoveApplicationAcrossQueues, for_submitters(context, move_application));
  service.add(protocol::kUpdateApplicationPriority, for_submitters(context, update_priority));
  service.add(protocol::kUpdateApplicationTimeouts, for_submitters(context, update_lifetime));
  service.add(protocol::kSignalToContainer, for_submitters(context, signal_container));
  add_keep_command(service, context);
}

}  // namespace heddle::manager
