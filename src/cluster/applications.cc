// The part of Cluster that takes applications in, changes them at a user's word, and ends them.

#include <algorithm>

#include "base/text.h"
#include "cluster/cluster.h"

namespace heddle::cluster {
namespace {

using scheduler::QueueIndex;

std::unexpected<Fault> already_ended(const Application& application) {
  return refuse(FaultKind::kRefused, "{} is {}", to_string(application.id()),
                to_string(application.state));
}

}  // namespace

ApplicationId Cluster::new_application_id() {
  return {epoch_ms(start_.timestamp), ++last_application_};
}

const Application* Cluster::find(const ApplicationId& id) const {
  const auto found = applications_by_id_.find(id);
  return found == applications_by_id_.end() ? nullptr : &applications_[found->second];
}

Outcome<> Cluster::submit(Submission submission, const Requester& requester) {
  const ApplicationId id = submission.id;
  const std::string& user = requester.principal.name;
  if (const Application* known = find(id)) {
    // A client that has lost our answer sends its submission again.
    return known->user == user
               ? Outcome<>()
               : refuse(FaultKind::kRefused, "{} belongs to another user", to_string(id));
  }
  // An id from before a restart is good. One that is yet to be given out is somebody else's.
  if (id.number <= 0 || id.cluster_timestamp <= 0 ||
      (id.cluster_timestamp == epoch_ms(start_.timestamp) && id.number > last_application_)) {
    return refuse(FaultKind::kRefused, "{} was not given out by getNewApplication", to_string(id));
  }
  const Outcome<QueueIndex> leaf = find_leaf(submission.queue);
  HEDDLE_TRY(settle_master(submission, leaf.value_or(scheduler::kRootQueue)));
  if (leaf) {
    HEDDLE_TRY(check_submitter(*leaf, requester));
  }

  const bool is_unmanaged = submission.master_rows.empty();
  const AppRef ref = applications_.insert({.submission = std::move(submission),
                                           .user = user,
                                           .is_unmanaged = is_unmanaged,
                                           .submitted = now_.timestamp});
  applications_by_id_.emplace(id, ref);
  // As in YARN, the call succeeds even if the queue will not have it. The application fails.
  if (const auto seated = leaf ? seat_application(ref, *leaf) : std::unexpected(leaf.error());
      !seated) {
    conclude(ref, ApplicationState::kFailed, FinalStatus::kFailed,
             fmt::format("{} submitted by user {} was not accepted: {}", to_string(id), user,
                         seated.error().message));
    retire(ref);
    return {};
  }
  const Submission& accepted = applications_[ref].submission;
  notice(false, "{} \"{}\" of user {} was accepted in {}", to_string(id),
         keep_tail(accepted.name, 200), user, accepted.queue);
  if (accepted.lifetime) {
    timers_.set(now_.instant + *accepted.lifetime, LifetimeEnd{id});
  }
  start_attempt(ref);
  return {};
}

Outcome<QueueIndex> Cluster::find_leaf(const std::string& name) const {
  const std::optional<QueueIndex> queue = scheduler_.queue_names().find(name);
  if (!queue) {
    return scheduler_.queue_names().is_ambiguous(name)
               ? refuse(FaultKind::kRefused, "ambiguous queue: {}; give its full path", name)
               : refuse(FaultKind::kRefused, "unknown queue: {}", name);
  }
  if (!scheduler_.ledger().plan().queues[*queue].is_leaf()) {
    return refuse(FaultKind::kRefused, "non-leaf queue: {}", name);
  }
  return *queue;
}

// Makes the rows into a request for exactly one container.
Outcome<> Cluster::settle_master(Submission& submission, QueueIndex queue) const {
  std::vector<scheduler::AskRow>& rows = submission.master_rows;
  if (rows.empty()) {
    return {};
  }
  if (std::ranges::count(rows, scheduler::kAnywhere, &scheduler::AskRow::place) != 1 ||
      rows.size() > scheduler::kMaxNamedPlaces) {
    return refuse(FaultKind::kInvalidResourceRequest,
                  "Invalid resource request: exactly one of a master's requests must be for {}",
                  scheduler::kAnywhere);
  }
  const Resources asked =
      std::ranges::find(rows, scheduler::kAnywhere, &scheduler::AskRow::place)->size;
  const Resources maximum = maximum_allocation(queue);
  const std::array whole{scheduler::AskRow{.size = asked, .count = 1}};
  HEDDLE_TRY(check_sizes(whole, maximum, scheduler_.ledger().plan().resource_types));
  for (scheduler::AskRow& row : rows) {
    row.key = {};
    row.size = scheduler_.ledger().measure().normalize(asked, maximum);
    row.count = 1;
  }
  return {};
}

Outcome<> Cluster::check_submitter(QueueIndex leaf, const Requester& requester) const {
  const QueuePlan& plan = scheduler_.ledger().plan();
  const Principal& principal = requester.principal;
  if (settings_.acls_enabled && !requester.is_administrator &&
      !plan.lists(leaf, &QueueSpec::submit_acl, principal) &&
      !plan.lists(leaf, &QueueSpec::administer_acl, principal)) {
    return refuse(FaultKind::kRefused, "User {} may not submit applications to queue {}",
                  principal.name, plan.queues[leaf].path);
  }
  return {};
}

Outcome<> Cluster::seat_application(AppRef ref, QueueIndex leaf) {
  const QueuePlan& plan = scheduler_.ledger().plan();
  Application& application = applications_[ref];
  Submission& submission = application.submission;
  submission.priority = std::min(submission.priority.value_or(plan.queues[leaf].default_priority),
                                 plan.maximum_priority);
  submission.attempts = submission.attempts > 0
                            ? std::min(submission.attempts, settings_.maximum_attempts)
                            : settings_.default_attempts;
  const Resources& master_size =
      application.is_unmanaged ? plan.minimum_allocation : submission.master_rows.front().size;
  application.seat = HEDDLE_TRY(scheduler_.add_application(
      leaf, {submission.id, application.user, *submission.priority, master_size}));
  applications_by_seat_[application.seat] = ref;
  submission.queue = plan.queues[leaf].path;
  return {};
}

bool Cluster::is_entitled(const Application& application, const Acl& acl,
                          const Requester& requester) const {
  const Principal& principal = requester.principal;
  if (!settings_.acls_enabled || requester.is_administrator || principal.name == application.user ||
      acl.admits(principal)) {
    return true;
  }
  const auto queue = scheduler_.queue_names().find(application.submission.queue);
  return queue && scheduler_.ledger().plan().lists(*queue, &QueueSpec::administer_acl, principal);
}

bool Cluster::may_view(const Application& application, const Requester& requester) const {
  return is_entitled(application, application.submission.view_acl, requester);
}

Outcome<AppRef> Cluster::find_to_modify(const ApplicationId& id, const Requester& requester) const {
  const Application* application = find(id);
  if (application == nullptr) {
    return refuse(FaultKind::kApplicationNotFound, "Application with id '{}' doesn't exist in RM",
                  to_string(id));
  }
  if (!is_entitled(*application, application->submission.modify_acl, requester)) {
    return refuse(FaultKind::kRefused, "User {} may not modify {}", requester.principal.name,
                  to_string(id));
  }
  return applications_by_id_.at(id);
}

Outcome<> Cluster::kill(const ApplicationId& id, const Requester& requester,
                        const std::string& note) {
  const AppRef ref = HEDDLE_TRY(find_to_modify(id, requester));
  kill_application(ref, fmt::format("Application {} was killed by user {}{}", to_string(id),
                                    requester.principal.name,
                                    note.empty() ? "" : " with diagnostic message: " + note));
  return {};
}

Outcome<> Cluster::fail_attempt(const AttemptId& id, const Requester& requester) {
  const AppRef ref = HEDDLE_TRY(find_to_modify(id.application, requester));
  const Application& application = applications_[ref];
  if (std::ranges::count(application.attempts, id, &Attempt::id) == 0) {
    return refuse(FaultKind::kAttemptNotFound, "{} doesn't exist in RM", to_string(id));
  }
  if (find_live(id) && !is_final(application.state)) {
    fail_attempt(ref, fmt::format("Attempt failed by user {}", requester.principal.name), true);
  }
  return {};
}

Outcome<> Cluster::move(const ApplicationId& id, const std::string& queue,
                        const Requester& requester) {
  const AppRef ref = HEDDLE_TRY(find_to_modify(id, requester));
  Application& application = applications_[ref];
  if (is_final(application.state)) {
    return already_ended(application);
  }
  const QueueIndex leaf = HEDDLE_TRY(find_leaf(queue));
  HEDDLE_TRY(check_submitter(leaf, requester));
  HEDDLE_TRY(scheduler_.move_application(application.seat, leaf));
  count(application, -1);
  application.submission.queue = scheduler_.ledger().plan().queues[leaf].path;
  count(application, 1);
  touch(ref);
  notice(false, "{} was moved to {} by user {}", to_string(id), application.submission.queue,
         requester.principal.name);
  return {};
}

Outcome<std::int32_t> Cluster::set_priority(const ApplicationId& id, std::int32_t priority,
                                            const Requester& requester) {
  const AppRef ref = HEDDLE_TRY(find_to_modify(id, requester));
  Application& application = applications_[ref];
  std::optional<std::int32_t>& current = application.submission.priority;
  if (!is_final(application.state)) {
    current = std::min(priority, scheduler_.ledger().plan().maximum_priority);
    scheduler_.set_priority(application.seat, *current);
    touch(ref);
  }
  return current.value_or(0);
}

void Cluster::fire(const LifetimeEnd& timer) {
  if (const Application* application = find(timer.application)) {
    kill_application(
        applications_by_id_.at(timer.application),
        fmt::format("Application {} was killed at the end of its lifetime of {}",
                    to_string(timer.application),
                    heddle::describe(application->submission.lifetime.value_or(Duration()))));
  }
}

void Cluster::kill_application(AppRef ref, const std::string& diagnostics) {
  if (!is_final(applications_[ref].state)) {
    conclude(ref, ApplicationState::kKilled, FinalStatus::kKilled, diagnostics);
    applications_[ref].attempt().diagnostics = applications_[ref].diagnostics;
    end_attempt(ref, AttemptState::kKilled);
    retire(ref);
  }
}

void Cluster::set_state(AppRef ref, ApplicationState state) {
  Application& application = applications_[ref];
  if (application.state != ApplicationState::kNew) {
    count(application, -1);
  }
  application.state = state;
  count(application, 1);
  touch(ref);
}

void Cluster::count(const Application& application, std::int64_t change) {
  const std::vector<QueueSpec>& queues = scheduler_.ledger().plan().queues;
  // One that no queue accepted counts for the cluster alone.
  std::optional queue = application.seat
                            ? scheduler_.queue_names().find(application.submission.queue)
                            : scheduler::kRootQueue;
  for (; queue; queue = queues[*queue].parent) {
    tallies_[queues[*queue].path][application.state] += change;
  }
}

Tally Cluster::tally(const std::string& queue_path) const {
  const auto found = tallies_.find(queue_path);
  return found == tallies_.end() ? Tally() : found->second;
}

// Settles the outcome. The application may still hold containers.
void Cluster::conclude(AppRef ref, ApplicationState state, FinalStatus status,
                       const std::string& diagnostics) {
  set_state(ref, state);
  Application& application = applications_[ref];
  application.final_status = status;
  application.diagnostics = keep_tail(diagnostics, settings_.diagnostics_bytes);
  application.finished = now_.timestamp;
  application.progress = 1;
  notice(false, "{} is {} with status {}{}{}", to_string(application.id()), to_string(state),
         to_string(status), diagnostics.empty() ? "" : ": ", keep_tail(diagnostics, 1000));
}

// Makes history of an application whose last attempt has ended.
void Cluster::retire(AppRef ref) {
  Application& application = applications_[ref];
  if (application.seat) {
    scheduler_.remove_application(std::exchange(application.seat, {}));
  }
  absl::btree_set<NodeRef> nodes;  // for an order that does not depend on hashing
  for (const auto& [node, round] : std::exchange(application.nodes, {})) {
    nodes.insert(node);
  }
  for (const NodeRef node : nodes) {
    order(node, CleanUpApplication{application.id()});
  }
  application.submission.launch = nullptr;
  application.submission.master_rows = {};
  application.hosts_that_failed_it.clear();
  touch(ref);

  finished_.push_back(ref);
  while (finished_.size() > settings_.finished_applications) {
    const AppRef oldest = finished_.front();
    effects_.forgotten_applications.push_back(applications_[oldest].id());
    applications_by_id_.erase(applications_[oldest].id());
    waiting_.erase(oldest);
    changed_applications_.erase(oldest);
    applications_.erase(oldest);
    finished_.pop_front();
  }
}

}  // namespace heddle::cluster
