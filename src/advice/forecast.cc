#include "advice/forecast.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "advice/trial.h"
#include "config/fair/edits.h"

namespace heddle::advice {
namespace {

std::optional<Bounds> bounds_of(const scheduler::Scheduler& scheduler, const std::string& path,
                                scheduler::PoolIndex pool) {
  const auto queue = scheduler.queue_names().find(path);
  if (!queue || scheduler.plan().queues[*queue].path != path ||
      !scheduler.plan().queues[*queue].can_access(scheduler.pools()[pool].label)) {
    return std::nullopt;
  }
  const scheduler::QueueLimits& limits = scheduler.pools()[pool].ledger.account(*queue).limits;
  return Bounds{limits.guarantee, limits.maximum};
}

std::vector<QueueChange> compare_queues(const scheduler::Scheduler& before,
                                        const scheduler::Scheduler& after) {
  // Ordered by their parts, paths come out as a tree.
  absl::btree_map<std::vector<std::string>, std::string> paths;
  for (const scheduler::Scheduler* side : {&before, &after}) {
    for (const QueueSpec& queue : side->plan().queues) {
      paths[split_path(queue.path)] = queue.path;
    }
  }
  std::vector<QueueChange> changes;
  for (scheduler::PoolIndex pool = 0; pool < before.pools().size(); ++pool) {
    if (!before.pools()[pool].is_defined) {
      continue;
    }
    for (const auto& [parts, path] : paths) {
      QueueChange change{path, before.pools()[pool].label, bounds_of(before, path, pool),
                         bounds_of(after, path, pool)};
      if (change.before || change.after) {
        changes.push_back(std::move(change));
      }
    }
  }
  return changes;
}

// How many of the containers that it wants now it has been given in the trial.
std::int64_t count_served(const cluster::Application& waiting, const cluster::Cluster& live,
                          const cluster::Cluster& tried) {
  const cluster::Application* later = tried.find(waiting.id());
  if (later == nullptr || !later->seat || later->attempt().id != waiting.attempt().id) {
    return 0;
  }
  return live.scheduler().applications()[waiting.seat].usage.pending_containers -
         tried.scheduler().applications()[later->seat].usage.pending_containers;
}

std::vector<Start> find_starts(const cluster::Cluster& live, const Trial& changed,
                               const Trial& unchanged) {
  std::vector<Start> starts;
  for (const scheduler::AppRef seat : live.scheduler().applications().handles()) {
    const cluster::Application& application =
        *live.find(live.scheduler().applications()[seat].spec.id);
    if (const std::int64_t served = count_served(application, live, changed.cluster());
        served > 0) {
      starts.push_back(
          {.application = application.id(),
           .name = application.submission.name,
           .user = application.user,
           .queue = application.submission.queue,
           .is_master = application.attempt().state == AttemptState::kScheduled,
           .containers = served,
           .is_anyway = count_served(application, live, unchanged.cluster()) >= served});
    }
  }
  std::ranges::sort(starts, {}, &Start::application);
  return starts;
}

std::vector<Victim> find_victims(const cluster::Cluster& live, const Trial& changed,
                                 const Trial& unchanged) {
  absl::flat_hash_map<ContainerId, std::string> claimants;
  for (const cluster::Victim& victim : changed.happenings().preempted) {
    claimants[victim.id] = victim.for_queue;
  }
  const std::vector<ContainerId>& doomed = unchanged.happenings().stopped;
  const absl::flat_hash_set<ContainerId> go_anyway(doomed.begin(), doomed.end());
  std::vector<Victim> victims;
  for (const ContainerId& id : changed.happenings().stopped) {
    // One that began only in the trial is no loss.
    if (const std::optional<cluster::ContainerInfo> container = live.container(id)) {
      const cluster::Application& owner = *live.find(id.attempt.application);
      const std::optional<cluster::MasterPlace>& master = owner.attempt().master;
      victims.push_back(
          {.container = *container,
           .queue = owner.submission.queue,
           .for_queue = claimants[id],
           .is_master = master && id == ContainerId{owner.attempt().id, master->number},
           .is_anyway = go_anyway.contains(id)});
    }
  }
  std::ranges::sort(victims, {}, [](const Victim& victim) { return victim.container.id; });
  return victims;
}

// A misspelt key would otherwise pass for a change that does no harm.
void warn_of_idle_keys(const Live& live, const Proposal& proposal, config::Site& site) {
  const bool is_fair = live.configured->flavour == Flavour::kFair;
  absl::flat_hash_set<std::string> edited;
  for (const auto& [key, value] : proposal.edits) {
    edited.insert(key);
    if (config::fair::is_element_key(key) && !is_fair) {
      site.warn({{.key = key}, "this has no effect: the site does not use the Fair Scheduler"});
    }
  }
  for (const Origin& origin : site.unread()) {
    const bool is_new = origin.key.starts_with("yarn.scheduler.") &&
                        site.written(origin.key) != live.site.written(origin.key);
    if (is_new || edited.contains(origin.key)) {
      site.warn({origin, "a refresh of the queues does not read this key"});
    }
  }
}

}  // namespace

Forecast forecast(const Live& live, const Proposal& proposal, const PrincipalOf& principal_of) {
  const QueuePlan& plan = live.cluster.scheduler().plan();
  Forecast result{.counts_only_memory = plan.calculator == Calculator::kMemoryOnly,
                  .types = plan.resource_types};
  config::Site site = proposed_site(live, proposal);
  Trial changed(live);
  if (!changed.refresh(site)) {
    result.errors = site.problems();
    return result;
  }
  warn_of_idle_keys(live, proposal, site);
  result.warnings = site.warnings();

  changed.run([] { return true; });
  result.queues = compare_queues(live.cluster.scheduler(), changed.cluster().scheduler());
  result.stranded = find_stranded(live.cluster, changed.cluster(), principal_of);

  const auto never = [] { return false; };
  changed.run(never);
  Trial unchanged(live);
  unchanged.run(never);
  result.starts = find_starts(live.cluster, changed, unchanged);
  result.victims = find_victims(live.cluster, changed, unchanged);
  result.ran_out_of_time = live.is_out_of_time();
  return result;
}

}  // namespace heddle::advice
