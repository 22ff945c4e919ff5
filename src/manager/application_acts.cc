// What users can do to applications.

#include <absl/time/time.h>

#include "base/text.h"
#include "manager/acts.h"
#include "manager/requests.h"

namespace heddle::manager {
namespace {

using cluster::Cluster;
using cluster::Requester;

// One who may not run work here may not change that of others either.
Outcome<> check_submitter(const Context& context, const Actor& actor) {
  if (const Result<> permission = context.policy.may_submit(actor.peer); !permission) {
    return refuse(FaultKind::kAccessDenied, "{}", permission.error().message);
  }
  return {};
}

Act application_act(const Actor& actor, std::string_view operation, const ApplicationId& id) {
  return {actor, operation, "ClientRMService", {{"APPID", to_string(id)}}};
}

// `work` gets the cluster and the requester.
template <class T, class Work>
void modify(const Context& context, const Act& act, Work work, Done<T> done) {
  done = audited(act, std::move(done));
  if (!turn_down(check_submitter(context, act.actor), done)) {
    perform(
        context,
        [work = std::move(work), requester = context.requester(act.actor.name)](Cluster& cluster) {
          return work(cluster, requester);
        },
        std::move(done));
  }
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

}  // namespace

void offer_application(const Context& context, Done<ApplicationOffer> done) {
  perform(
      context,
      [](Cluster& cluster) -> Outcome<ApplicationOffer> {
        return ApplicationOffer{cluster.new_application_id(),
                                cluster.maximum_allocation(scheduler::kRootQueue)};
      },
      std::move(done));
}

void submit_application(const Context& context, const Actor& actor,
                        proto::ApplicationSubmissionContext wanted, Done<> done) {
  if (turn_down(check_submitter(context, actor), done)) {
    return;
  }
  auto submission =
      read_submission(std::move(wanted), context.settings.submissions, context.issuer.types);
  if (turn_down(submission, done)) {
    return;
  }
  const Refresher::Rules rules = context.refresher.hold_rules();
  perform(
      context,
      [submission = *std::move(submission),
       requester = context.requester(actor.name, rules.need_groups)](Cluster& cluster) mutable {
        return cluster.submit(std::move(submission), requester);
      },
      std::move(done));
}

void kill_application(const Context& context, const Actor& actor, const ApplicationId& id,
                      std::string_view note, Done<ApplicationState> done) {
  modify(
      context, application_act(actor, "Kill Application Request", id),
      [id, words = keep_tail(trim(note), kMaxReportBytes)](
          Cluster& cluster, const Requester& requester) -> Outcome<ApplicationState> {
        HEDDLE_TRY(cluster.kill(id, requester, words));
        const cluster::Application* application = cluster.find(id);
        return application != nullptr ? application->state : ApplicationState::kKilled;
      },
      std::move(done));
}

void fail_attempt(const Context& context, const Actor& actor, const AttemptId& id, Done<> done) {
  Act act = application_act(actor, "Fail Attempt Request", id.application);
  act.details.emplace_back("APPATTEMPTID", to_string(id));
  modify(
      context, act,
      [id](Cluster& cluster, const Requester& requester) {
        return cluster.fail_attempt(id, requester);
      },
      std::move(done));
}

void move_application(const Context& context, const Actor& actor, const ApplicationId& id,
                      std::string_view queue, Done<std::string> done) {
  const std::string name = keep_tail(queue, kMaxAddressBytes);
  Act act = application_act(actor, "Move Application Request", id);
  act.details.emplace_back("QUEUENAME", name);
  modify(
      context, act,
      [id, name](Cluster& cluster, const Requester& requester) -> Outcome<std::string> {
        HEDDLE_TRY(cluster.move(id, name, requester));
        return cluster.find(id)->submission.queue;
      },
      std::move(done));
}

void set_priority(const Context& context, const Actor& actor, const ApplicationId& id,
                  std::int32_t priority, Done<std::int32_t> done) {
  Act act = application_act(actor, "Update Application Priority", id);
  act.details.emplace_back("PRIORITY", std::to_string(priority));
  modify(
      context, act,
      [id, priority](Cluster& cluster, const Requester& requester) {
        return cluster.set_priority(id, priority, requester);
      },
      std::move(done));
}

void set_expiry(const Context& context, const Actor& actor, const ApplicationId& id,
                const std::string& time, Done<Expiry> done) {
  Act act = application_act(actor, "Update Application Timeouts", id);
  act.details.emplace_back("EXPIRY", keep_tail(time, kMaxHostBytes));
  modify(
      context, act,
      [id, read = read_expiry(time)](Cluster& cluster,
                                     const Requester& requester) -> Outcome<Expiry> {
        const Timestamp asked = HEDDLE_TRY(read);
        return Expiry{asked, HEDDLE_TRY(cluster.set_expiry(id, asked, requester))};
      },
      std::move(done));
}

void signal_container(const Context& context, const Actor& actor, const ContainerId& id,
                      ContainerSignal signal, Done<> done) {
  Act act = application_act(actor, "Signal Container Request", id.attempt.application);
  act.details.emplace_back("CONTAINERID", to_string(id));
  act.details.emplace_back("SIGNAL",
                           proto::SignalContainerCommand_Name(std::to_underlying(signal)));
  modify(
      context, act,
      [id, signal](Cluster& cluster, const Requester& requester) {
        return cluster.signal(id, signal, requester);
      },
      std::move(done));
}

}  // namespace heddle::manager
