// The calls of the client protocol that read one application. They go to the owner, so that the
// many clients that poll their own application cause no snapshots.

#include <algorithm>

#include "manager/queries.h"
#include "manager/reports.h"
#include "manager/services.h"
#include "protocol/convert.h"
#include "protocol/methods.h"
#include "protocol/tokens.h"

namespace heddle::manager {
namespace {

using cluster::Cluster;

struct SeenApplication {
  view::ApplicationRow row;
  bool may_view = false;
  view::Fullness shares;
};

Outcome<const cluster::Application*> find_application(const Cluster& cluster,
                                                      const ApplicationId& id) {
  if (const cluster::Application* application = cluster.find(id)) {
    return application;
  }
  return refuse(FaultKind::kApplicationNotFound, "Application with id '{}' doesn't exist in RM",
                to_string(id));
}

Outcome<const cluster::Application*> find_viewable(const Cluster& cluster, const ApplicationId& id,
                                                   const cluster::Requester& requester) {
  const cluster::Application* application = HEDDLE_TRY(find_application(cluster, id));
  if (!cluster.may_view(*application, requester)) {
    return refuse(FaultKind::kNotEntitled, "User {} may not view {}", requester.principal.name,
                  to_string(id));
  }
  return application;
}

Outcome<const cluster::Application*> find_viewable(const Cluster& cluster, const AttemptId& id,
                                                   const cluster::Requester& requester) {
  const auto* application = HEDDLE_TRY(find_viewable(cluster, id.application, requester));
  if (std::ranges::count(application->shown_attempts(), id, &cluster::Attempt::id) == 0) {
    return refuse(FaultKind::kAttemptNotFound,
                  "ApplicationAttempt with id '{}' doesn't exist in RM", to_string(id));
  }
  return application;
}

view::Fullness shares_of(const Cluster& cluster, const cluster::Application& application) {
  if (!application.seat) {
    return {};
  }
  const scheduler::Scheduler& scheduler = cluster.scheduler();
  const scheduler::Application& seated = scheduler.applications()[application.seat];
  const scheduler::PoolIndex home =
      application.is_unmanaged ? scheduler::kDefaultPool : seated.master_pool;
  const Resources& guarantee =
      scheduler.pools()[home].ledger.account(seated.user.leaf).limits.guarantee;
  Resources total;
  for (scheduler::PoolIndex pool = 0; pool < scheduler.pools().size(); ++pool) {
    total += pool == scheduler::kLendingPool ? Resources() : scheduler.pools()[pool].ledger.total();
  }
  return {fraction_of(scheduler.plan(), seated.usage.used, guarantee),
          fraction_of(scheduler.plan(), seated.usage.used, total)};
}

void application_report(const Context& context, const rpc::Caller& caller,
                        const proto::GetApplicationReportRequest& request, rpc::Reply reply) {
  context.owner.then(answering(
      std::move(reply),
      [id = protocol::read(request.application_id()),
       requester = context.requester(caller)](Cluster& cluster) -> Outcome<SeenApplication> {
        const cluster::Application& application = *HEDDLE_TRY(find_application(cluster, id));
        return SeenApplication{application_row(cluster, application),
                               cluster.may_view(application, requester),
                               shares_of(cluster, application)};
      },
      [&context, may_submit = context.policy.may_submit(caller.peer).has_value(),
       user = caller.name](const SeenApplication& seen) {
        proto::GetApplicationReportResponse response;
        proto::ApplicationReport& report = *response.mutable_application_report();
        write_application(seen.row, seen.may_view, seen.shares, context.report_context(), report);
        // This is how an unmanaged master gets its token.
        const view::AttemptRow* attempt = seen.row.current_attempt();
        if (seen.row.unmanaged && seen.row.user == user && may_submit && attempt != nullptr &&
            attempt->state == AttemptState::kLaunched) {
          protocol::write_master_token(attempt->id, context.issuer.keys.masters.keys().newest(),
                                       *report.mutable_am_rm_token());
        }
        return response;
      }));
}

void attempt_report(const Context& context, const rpc::Caller& caller,
                    const proto::GetApplicationAttemptReportRequest& request, rpc::Reply reply) {
  context.owner.then(answering(
      std::move(reply),
      [id = protocol::read(request.application_attempt_id()),
       requester = context.requester(caller)](Cluster& cluster) -> Outcome<view::ApplicationRow> {
        return application_row(cluster, *HEDDLE_TRY(find_viewable(cluster, id, requester)));
      },
      [&context,
       id = protocol::read(request.application_attempt_id())](const view::ApplicationRow& row) {
        proto::GetApplicationAttemptReportResponse response;
        write_attempt(row, *std::ranges::find(row.attempts, id, &view::AttemptRow::id),
                      context.report_context(), *response.mutable_application_attempt_report());
        return response;
      }));
}

void list_attempts(const Context& context, const rpc::Caller& caller,
                   const proto::GetApplicationAttemptsRequest& request, rpc::Reply reply) {
  context.owner.then(answering(
      std::move(reply),
      [id = protocol::read(request.application_id()),
       requester = context.requester(caller)](Cluster& cluster) -> Outcome<view::ApplicationRow> {
        return application_row(cluster, *HEDDLE_TRY(find_viewable(cluster, id, requester)));
      },
      [&context](const view::ApplicationRow& row) {
        proto::GetApplicationAttemptsResponse response;
        for (const view::AttemptRow& attempt : row.attempts) {
          write_attempt(row, attempt, context.report_context(),
                        *response.add_application_attempts());
        }
        return response;
      }));
}

void container_report(const Context& context, const rpc::Caller& caller,
                      const proto::GetContainerReportRequest& request, rpc::Reply reply) {
  context.owner.then(answering(
      std::move(reply),
      [id = protocol::read(request.container_id()), requester = context.requester(caller)](
          Cluster& cluster) { return see_container(cluster, id, requester); },
      [&context](const SeenContainers& seen) {
        proto::GetContainerReportResponse response;
        write_container(seen.containers.front(), seen.user, context.issuer.types,
                        *response.mutable_container_report());
        return response;
      }));
}

void list_containers(const Context& context, const rpc::Caller& caller,
                     const proto::GetContainersRequest& request, rpc::Reply reply) {
  context.owner.then(answering(
      std::move(reply),
      [id = protocol::read(request.application_attempt_id()),
       requester = context.requester(caller)](Cluster& cluster) {
        return see_containers(cluster, id, requester);
      },
      [&context](const SeenContainers& seen) {
        proto::GetContainersResponse response;
        for (const cluster::ContainerInfo& container : seen.containers) {
          write_container(container, seen.user, context.issuer.types, *response.add_containers());
        }
        return response;
      }));
}

}  // namespace

Outcome<SeenContainers> see_containers(const Cluster& cluster, const AttemptId& id,
                                       const cluster::Requester& requester) {
  const auto* application = HEDDLE_TRY(find_viewable(cluster, id, requester));
  return SeenContainers{application->user, cluster.containers(id)};
}

Outcome<SeenContainers> see_container(const Cluster& cluster, const ContainerId& id,
                                      const cluster::Requester& requester) {
  const auto* application = HEDDLE_TRY(find_viewable(cluster, id.attempt, requester));
  if (const auto container = cluster.container(id)) {
    return SeenContainers{application->user, {*container}};
  }
  return refuse(FaultKind::kContainerNotFound, "Container with id '{}' doesn't exist in RM",
                to_string(id));
}

void add_application_queries(rpc::Service& service, const Context& context) {
  const auto shared = std::cref(context);
  service.add(protocol::kGetApplicationReport, std::bind_front(application_report, shared));
  service.add(protocol::kGetApplicationAttemptReport, std::bind_front(attempt_report, shared));
  service.add(protocol::kGetApplicationAttempts, std::bind_front(list_attempts, shared));
  service.add(protocol::kGetContainerReport, std::bind_front(container_report, shared));
  service.add(protocol::kGetContainers, std::bind_front(list_containers, shared));
}

}  // namespace heddle::manager
