// The part of Containers that goes on from where an earlier daemon stopped.

#include "base/clock.h"
#include "base/log.h"
#include "node/lifecycle/containers.h"

namespace heddle::node {
namespace {

// What has become of a container's latest run.
struct Trace {
  std::optional<Child> supervisor;  // if it still runs
  bool may_have_begun = true;
};

// The journal may have missed the launch, and the record may have been removed, so both are asked.
Trace trace_of(const SavedContainer& container, const Disks& disks) {
  // After a loss of power neither can be trusted, and the container is not run again.
  if (container.is_from_earlier_boot) {
    return {};
  }
  if (container.run.has_begun()) {
    return {Child::adopt(container.run.supervisor)};
  }
  if (!container.tenant) {
    return {.may_have_begun = false};
  }
  const ContainerId& id = container.report.grant.id;
  const std::string name = record_name(id, container.run.number);
  const Result<Folder> own = disks.own(container.tenant->disk_of(id));
  if (own && call_off_run(*own, name)) {
    return {.may_have_begun = false};
  }
  return {own ? holder_of_record(*own, name) : std::nullopt};
}

}  // namespace

void Containers::adopt(Past past) {
  for (auto& [id, saved] : past.applications) {
    static_cast<SavedApplication&>(applications_[id]) = std::move(saved);
  }
  used_grants_.insert(past.used_grants.begin(), past.used_grants.end());
  for (const auto& [expires, id] : used_grants_) {
    const auto application = applications_.find(id.attempt.application);
    if (application != applications_.end() && !past.containers.contains(id)) {
      application->second.forgotten.insert(id);
    }
  }
  forget_old_uses(wall_now());

  for (auto& [id, saved] : past.containers) {
    Application& application = applications_.at(id.attempt.application);
    ++application.busy;
    if (application.tenant) {
      tools_.logs.open(*application.tenant, id, application.logs, saved.is_master);
    }
    if (saved.report.state == ContainerState::kComplete) {
      adopt_ended(saved, past.kept.contains(id));
      continue;
    }
    Container& container = live_[id];
    static_cast<SavedContainer&>(container) = std::move(saved);
    const auto context = past.contexts.extract(id);
    if (context) {
      container.context = std::move(context.mapped());
    }
    resume(container, !context.empty());
  }

  for (auto& [id, application] : applications_) {
    if (std::exchange(application.is_finishing, false)) {
      finish(id);
    }
  }
}

// The manager may not have heard, and its files may not have gone.
void Containers::adopt_ended(const SavedContainer& saved, bool is_kept) {
  const ContainerId& id = saved.report.grant.id;
  applications_.at(id.attempt.application).ended[id] = saved.report;
  tools_.logs.end(id, saved.report.exit_status);
  listener_.container_ended(saved.report);
  clear_away(saved, is_kept);
}

void Containers::resume(Container& container, bool has_context) {
  const Grant& grant = container.report.grant;
  container.confined_size = grant.resources;
  if (container.is_from_earlier_boot) {
    container.retries = {};
  } else if (!container.group) {
    container.group = tools_.confinement.find(grant.id);
  }
  if (grant.version > 0) {
    listener_.container_grew(grant);
  }
  Trace trace = trace_of(container, tools_.disks);
  if (container.tenant && (trace.may_have_begun || !has_context)) {
    tools_.keeper.enter(grant, *container.tenant, container.wish, tools_.cache.links_of(grant.id));
  }
  if (trace.supervisor) {
    log::info("Adopted {}", to_string(grant.id));
    run(container, *std::move(trace.supervisor));
    // The last daemon may have died between noting a new size and applying it.
    tools_.monitor.resize(grant.id, grant.resources);
  } else if (trace.may_have_begun) {
    tools_.journal.forget_context(grant.id);
    collect(container);
  } else {
    start_over(container, has_context);
  }
}

void Containers::start_over(Container& container, bool has_context) {
  const ContainerId id = container.report.grant.id;
  // A supervisor that was just being started must not find the next one's record.
  ++container.run.number;
  tools_.journal.save(container);
  if (container.stop_reason) {
    end(container, *container.stop_reason);
  } else if (has_context) {
    log::info("Starting {}, which the last daemon had not launched yet", to_string(id));
    if (container.tenant) {
      warn_if_failed(tools_.launcher.undo(id, *container.tenant));
    }
    tools_.cache.release(id);
    prepare(container);
  } else if (container.tenant) {
    retry_later(container);
  } else {
    fail_to_start(container, {"The node was restarted, and its journal lacks the command."});
  }
}

// It blocks.
std::optional<ChildExit> Containers::collect_orphan(const SavedContainer& container) const {
  const ContainerId& id = container.report.grant.id;
  std::optional<ChildExit> exit;
  if (container.tenant) {
    if (const Result<Folder> own = tools_.disks.own(container.tenant->disk_of(id))) {
      exit = recorded_exit(*own, record_name(id, container.run.number));
    }
  }
  // A supervisor that records an exit leaves no process.
  if (!container.is_from_earlier_boot && (!exit || exit->signal != 0)) {
    kill_session_of(id, container.run.supervisor.pid);
    if (container.group) {
      container.group->kill_all();
    }
  }
  return exit;
}

}  // namespace heddle::node
