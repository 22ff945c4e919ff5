#include "manager/refresher.h"

#include <future>

#include "base/log.h"
#include "config/queues.h"

namespace heddle::manager {

Result<> Refresher::refresh() {
  const std::scoped_lock lock(mutex_);
  config::Site site = site_.reload();
  std::optional<QueuePlan> read = config::read_queue_plan(site, in_force_.get());
  HEDDLE_TRY(site.verdict());
  auto plan = std::make_shared<const QueuePlan>(std::move(read).value());

  std::promise<Result<>> replanned;
  std::future<Result<>> outcome = replanned.get_future();
  owner_.post([plan, replanned = std::move(replanned)](cluster::Cluster& cluster) mutable {
    replanned.set_value(cluster.replan(plan));
  });
  HEDDLE_TRY(outcome.get());
  in_force_ = std::move(plan);
  for (const config::Problem& warning : site.warnings()) {
    log::warn("{}", to_string(warning));
  }
  return {};
}

}  // namespace heddle::manager
