// The administration protocol.

#include <future>
#include <mutex>

#include "base/log.h"
#include "config/queues.h"
#include "manager/services.h"
#include "protocol/admin.pb.h"
#include "protocol/methods.h"

namespace heddle::manager {
namespace {

// Reads the queues again, one refresh at a time, so that each is checked against the plan that it
// really replaces.
class Refresher {
 public:
  Refresher(Owner& owner, config::Site site, std::shared_ptr<const QueuePlan> plan)
      : owner_(owner), site_(std::move(site)), in_force_(std::move(plan)) {}

  // Blocks while it reads the files.
  Result<> refresh() {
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

 private:
  Owner& owner_;
  std::mutex mutex_;
  config::Site site_;
  std::shared_ptr<const QueuePlan> in_force_;
};

void refresh_queues(const Context& context, const std::shared_ptr<Refresher>& refresher,
                    const rpc::Caller& caller, const proto::RefreshQueuesRequest& /*request*/,
                    rpc::Reply reply) {
  if (turn_down(context.policy.may_administer(caller.name), reply)) {
    return;
  }
  if (const Result<> refreshed = refresher->refresh(); !refreshed) {
    const std::string& errors = refreshed.error().message;
    log::warn("A refresh of the queues by {} was refused: {}", caller.name, errors);
    reply.fail(protocol::to_remote(
        {FaultKind::kRefused, "Failed to re-init queues; the old ones stay in force:\n" + errors}));
    return;
  }
  log::info("The queues were refreshed by {}", caller.name);
  reply.send(proto::RefreshQueuesResponse());
}

}  // namespace

rpc::Service admin_service(const Context& context, config::Site site,
                           std::shared_ptr<const QueuePlan> plan) {
  auto refresher = std::make_shared<Refresher>(context.owner, std::move(site), std::move(plan));
  rpc::Service service(protocol::kAdminProtocol);
  service.add(protocol::kRefreshQueues,
              std::bind_front(refresh_queues, std::cref(context), std::move(refresher)));
  return service;
}

}  // namespace heddle::manager
