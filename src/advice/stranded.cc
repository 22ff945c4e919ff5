// What works now, and would not after a refresh.

#include <algorithm>
#include <set>

#include "advice/forecast.h"
#include "model/labels.h"

namespace heddle::advice {
namespace {

using scheduler::QueueIndex;
using scheduler::Scheduler;

// Why no application at all could run in a leaf.
std::optional<std::string> why_shut(const Scheduler& scheduler, const std::string& path) {
  const QueuePlan& plan = scheduler.plan();
  const auto leaf = scheduler.queue_names().find(path);
  if (!leaf || !plan.queues[*leaf].is_leaf()) {
    return leaf ? "it would be a parent, and take no applications" : "it would be gone";
  }
  if (plan.queues[*leaf].stopped) {
    return "it would be stopped, and take no new applications";
  }
  if (scheduler.maximum_applications(*leaf) == 0) {
    return fmt::format("it could have no applications ({})",
                       plan.queues[*leaf].maximum_applications.origin.key);
  }
  for (const QueueIndex queue : plan.lineage(*leaf)) {
    if (const auto& [most, origin] = plan.queues[queue].parallel_applications; most == 0) {
      return fmt::format("no application of it could start ({})", origin.key);
    }
  }
  return std::nullopt;
}

// Why a leaf could never have a container of this size.
std::optional<std::string> why_unfit(const Scheduler& scheduler, QueueIndex leaf,
                                     scheduler::PoolIndex pool, const Resources& size) {
  const QueuePlan& plan = scheduler.plan();
  const scheduler::Pool& place = scheduler.pools()[pool];
  const auto because = [&](const scheduler::Refusal& refusal) {
    return fmt::format("no container of {} could start, because {}",
                       plan.resource_types.describe(size),
                       describe(refusal, place.label, plan.resource_types));
  };
  const QueueSpec& spec = plan.queues[leaf];
  if (!spec.can_access(place.label)) {
    return because(scheduler::LabelNotAccessible{spec.path, spec.accessible_labels.origin});
  }
  if (const auto& [most, origin] = spec.maximum_allocation; max_each(size, most) != most) {
    return fmt::format("a request for {} would be refused ({})", plan.resource_types.describe(size),
                       origin.key);
  }
  for (const QueueIndex queue : plan.lineage(leaf)) {
    const auto refusal = place.ledger.check_maximum(queue, size);
    if (refusal && refusal->never_fits && place.ledger.account(queue).limits.is_capped) {
      return because(*refusal);
    }
  }
  return std::nullopt;
}

class StrandedFinder {
 public:
  StrandedFinder(const cluster::Cluster& live, const cluster::Cluster& changed)
      : live_(live), before_(live.scheduler()), after_(changed.scheduler()) {}

  std::vector<Stranded> find(const PrincipalOf& principal_of) && {
    for (QueueIndex queue = 0; queue < before_.plan().queues.size(); ++queue) {
      if (before_.plan().queues[queue].is_leaf()) {
        judge_leaf(queue, principal_of);
      }
    }
    for (const auto& [id, sizes] : sizes_in_use()) {
      judge_application(id, sizes);
    }
    return std::move(found_);
  }

 private:
  using Sizes = std::set<std::pair<scheduler::PoolIndex, decltype(Resources::amounts)>>;

  void judge_leaf(QueueIndex leaf, const PrincipalOf& principal_of) {
    const QueueSpec& spec = before_.plan().queues[leaf];
    if (auto cause = why_shut(after_, spec.path)) {
      if (!why_shut(before_, spec.path) && !spec.is_on_demand) {
        found_.push_back({.queue = spec.path, .text = *std::move(cause)});
      }
      return;
    }
    const QueueIndex successor = after_.queue_names().find(spec.path).value();
    const Resources& least = before_.plan().minimum_allocation;
    for (scheduler::PoolIndex pool = 0; pool < before_.pools().size(); ++pool) {
      if (before_.pools()[pool].is_defined) {
        judge_size({.queue = spec.path}, leaf, pool, least);
      }
    }
    for (const auto& [user, member] : before_.roster().of(leaf).members) {
      if (live_.settings().acls_enabled && may_submit(before_, leaf, principal_of(user)) &&
          !may_submit(after_, successor, principal_of(user))) {
        found_.push_back({.queue = spec.path,
                          .text = fmt::format("user {}, who has applications there, would be on "
                                              "none of its access lists",
                                              user)});
      }
    }
  }

  static bool may_submit(const Scheduler& scheduler, QueueIndex leaf, const Principal& principal) {
    return scheduler.plan().lists(leaf, &QueueSpec::submit_acl, principal) ||
           scheduler.plan().lists(leaf, &QueueSpec::administer_acl, principal);
  }

  // Of what each application holds, and of what it wants.
  [[nodiscard]] absl::btree_map<ApplicationId, Sizes> sizes_in_use() const {
    absl::btree_map<ApplicationId, Sizes> sizes;
    for (const scheduler::AskRef ref : before_.asks().handles()) {
      if (const scheduler::Ask& ask = before_.asks()[ref]; ask.wanted > 0) {
        sizes[before_.applications()[ask.application].spec.id].emplace(ask.pool, ask.size.amounts);
      }
    }
    for (const scheduler::ContainerRef ref : before_.containers().handles()) {
      if (const scheduler::Container& held = before_.containers()[ref]; held.application) {
        sizes[before_.applications()[held.application].spec.id].emplace(held.asked_pool,
                                                                        held.size.amounts);
      }
    }
    return sizes;
  }

  void judge_application(const ApplicationId& id, const Sizes& sizes) {
    const cluster::Application& application = *live_.find(id);
    const QueueIndex leaf = before_.applications()[application.seat].user.leaf;
    for (const auto& [pool, amounts] : sizes) {
      judge_size({.queue = application.submission.queue, .application = id}, leaf, pool, {amounts});
    }
  }

  void judge_size(Stranded subject, QueueIndex leaf, scheduler::PoolIndex pool,
                  const Resources& size) {
    // A queue on demand may have gone with its last application, if that ended in the trial.
    const auto successor = after_.queue_names().find(subject.queue);
    if (auto cause = successor ? why_unfit(after_, *successor, pool, size) : std::nullopt;
        cause && !why_unfit(before_, leaf, pool, size)) {
      subject.text = *std::move(cause);
      found_.push_back(std::move(subject));
    }
  }

  const cluster::Cluster& live_;
  const Scheduler& before_;
  const Scheduler& after_;
  std::vector<Stranded> found_;
};

}  // namespace

std::vector<Stranded> find_stranded(const cluster::Cluster& live, const cluster::Cluster& changed,
                                    const PrincipalOf& principal_of) {
  return StrandedFinder(live, changed).find(principal_of);
}

}  // namespace heddle::advice
