// The part of Cluster that follows the aggregation of applications' logs.

#include "cluster/cluster.h"

namespace heddle::cluster {

LogStatus Cluster::log_status(const Application& application) const {
  return settings_.logs_are_aggregated ? application.logs.status(!application.seat)
                                       : LogStatus::kDisabled;
}

template <class Change>
void Cluster::change_logs(const ApplicationId& id, Change change) {
  const auto found = applications_by_id_.find(id);
  if (found == applications_by_id_.end()) {
    return;
  }
  Application& application = applications_[found->second];
  const LogStatus before = log_status(application);
  change(application);
  if (log_status(application) != before) {
    touch(found->second);
    if (!application.seat) {
      save(found->second);
    }
  }
}

void Cluster::report_logs(NodeRef node, const std::vector<LogNews>& news) {
  for (const LogNews& item : news) {
    change_logs(item.application,
                [&](Application& application) { application.logs.hear(node, item.status); });
  }
}

// A grant that was never used leaves no logs, so only what a node reports counts. An end that comes
// after the application's may be that of a container which the node turned away.
void Cluster::expect_logs(NodeRef node, const NodeReport& report) {
  if (!settings_.logs_are_aggregated) {
    return;
  }
  for (const ContainerId& id : report.started) {
    change_logs(id.attempt.application, [node](Application& application) {
      if (application.seat) {
        application.logs.expect(node);
      } else {
        application.logs.expect_if_unknown(node);
      }
    });
  }
  for (const ContainerExit& exit : report.ended) {
    change_logs(exit.id.attempt.application, [node](Application& application) {
      if (application.seat) {
        application.logs.expect(node);
      }
    });
  }
}

void Cluster::expect_logs_for_a_while(const ApplicationId& id) {
  if (settings_.logs_are_aggregated) {
    timers_.set(now_.instant + settings_.log_patience, LogDeadline{id});
  }
}

void Cluster::fire(const LogDeadline& timer) {
  change_logs(timer.application, [](Application& application) { application.logs.stop_waiting(); });
}

}  // namespace heddle::cluster
