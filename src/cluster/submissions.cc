// The part of Cluster that takes applications in.

#include <algorithm>
#include <limits>
#include <utility>

#include "base/check.h"
#include "base/text.h"
#include "cluster/cluster.h"
#include "model/placement.h"

namespace heddle::cluster {
namespace {

using scheduler::QueueIndex;

bool declines_to_borrow(const std::string& tag) {
  return split_list(to_lower(tag), '=') == std::vector<std::string>{"borrow-partitions", "false"};
}

// A Fair file closes a queue by giving it a maximum of nothing.
Outcome<> check_open(const QueuePlan& plan, QueueIndex leaf, const Resources& master) {
  const PartitionSpec& spec = plan.queues[leaf].unlabelled;
  for (std::size_t type = 0; type < plan.resource_types.size(); ++type) {
    const Quota& most = spec.maximum.value.quotas[type];
    if (master[type] > 0 && most.amount == 0 && most.ratio == Ratio() &&
        spec.capacity.value.quotas[type].amount == 0) {
      return refuse(FaultKind::kRefused, "queue {} may have no {} (maxResources)",
                    plan.queues[leaf].path, plan.resource_types[type].name);
    }
  }
  return {};
}

}  // namespace

ApplicationId Cluster::new_application_id() {
  // When the numbers run out, the last is given again, and submit() refuses it.
  if (last_id_ < std::numeric_limits<std::int32_t>::max()) {
    ++last_id_;
  }
  return {eras_.timestamp(), last_id_};
}

Outcome<> Cluster::submit(Submission submission, const Requester& requester) {
  const ApplicationId id = submission.id;
  journal_.call = {.kind = Call::Kind::kSubmission, .subject = id};
  if (const Application* known = find(id)) {
    // A client that has lost our answer sends its submission again.
    return known->user == requester.principal.name
               ? Outcome<>()
               : refuse(FaultKind::kRefused, "{} belongs to another user", to_string(id));
  }
  // Tokens and folders go by the id, so a second application with it would inherit the first's.
  if (!eras_.has_room_for(id) ||
      (id.cluster_timestamp == eras_.timestamp() && id.number > last_id_)) {
    return refuse(FaultKind::kRefused,
                  "{} is not an unused id from this manager's getNewApplication", to_string(id));
  }
  if (journal_.remembers) {
    HEDDLE_TRY(check_store());
  }

  const QueueNames& names = scheduler_.queue_names();
  const std::optional<std::string> chosen = HEDDLE_TRY(choose_queue(
      scheduler_.plan(), names, {requester.principal, submission.queue, submission.name}));
  if (!chosen) {
    return take_in(std::move(submission), requester,
                   refuse(FaultKind::kRefused, "it was rejected by placement rules"));
  }
  submission.queue = *chosen;
  if (chosen->contains('.') && !names.find(*chosen)) {
    return submit_to_new_leaf(std::move(submission), requester);
  }
  return take_in(std::move(submission), requester, find_leaf(*chosen));
}

// The leaf stays only if it takes the application.
Outcome<> Cluster::submit_to_new_leaf(Submission submission, const Requester& requester) {
  // "batch.etl" may be a leaf that exists, under a parent that is given by its short name.
  const auto sprout = find_sprout(scheduler_.plan(), scheduler_.queue_names(), submission.queue);
  if (sprout && sprout->names.empty()) {
    return take_in(std::move(submission), requester, find_leaf(sprout->path));
  }
  Result<QueueTree> grown =
      sprout ? queue_tree_.with(scheduler_.plan(), *sprout) : std::unexpected(sprout.error());
  if (!grown) {
    const Outcome<QueueIndex> unknown = refuse(FaultKind::kRefused, "unknown queue: {}; {}",
                                               submission.queue, grown.error().message);
    return take_in(std::move(submission), requester, unknown);
  }
  const std::shared_ptr<const QueuePlan> before = scheduler_.shared_plan();
  const std::shared_ptr<const QueuePlan> after = grown->plan();
  const QueueIndex leaf = after->queues.size() - 1;
  HEDDLE_TRY(check_submitter(*after, leaf, requester));

  HEDDLE_CHECK(adopt(after).has_value());
  Outcome<> outcome = take_in(std::move(submission), requester, leaf);
  if (is_busy(leaf)) {
    queue_tree_ = *std::move(grown);
    note_occupancy(leaf);
  } else {
    HEDDLE_CHECK(adopt(before).has_value());
  }
  return outcome;
}

Outcome<> Cluster::take_in(Submission submission, const Requester& requester,
                           const Outcome<QueueIndex>& leaf) {
  const ApplicationId id = submission.id;
  const std::string& user = requester.principal.name;
  HEDDLE_TRY(settle_master(submission, leaf.value_or(scheduler::kRootQueue)));
  if (leaf) {
    HEDDLE_TRY(check_submitter(scheduler_.plan(), *leaf, requester));
    submission.priority = HEDDLE_TRY(settle_priority(submission.priority, *leaf, requester));
  }

  const bool is_unmanaged = submission.master_rows.empty();
  const AppRef ref = applications_.insert({.submission = std::move(submission),
                                           .user = user,
                                           .is_unmanaged = is_unmanaged,
                                           .submitted = now_.timestamp});
  applications_by_id_.emplace(id, ref);
  save_submission(ref);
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
  const QueueSpec& queue = scheduler_.plan().queues[*leaf];
  for (const auto& lifetime : {accepted.lifetime, queue.default_lifetime, queue.maximum_lifetime}) {
    if (lifetime) {
      set_expiry(ref, now_.timestamp + *lifetime);
      break;
    }
  }
  if (is_tracing_) {
    trace_submission(applications_[ref]);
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
  if (!scheduler_.plan().queues[*queue].is_leaf()) {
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
  for (scheduler::AskRow& row : rows) {
    row.key = {};
    row.count = 1;
    row.is_for_master = true;
  }
  HEDDLE_TRY(settle_labels(rows, submission, queue));
  const scheduler::AskRow whole =
      *std::ranges::find(rows, scheduler::kAnywhere, &scheduler::AskRow::place);
  const Resources maximum = maximum_allocation(queue);
  HEDDLE_TRY(check_sizes(std::array{whole}, maximum, scheduler_.plan().resource_types));
  for (scheduler::AskRow& row : rows) {
    row.size = scheduler_.normalize(queue, *whole.label, whole.size, maximum);
    row.label = whole.label;
  }
  return {};
}

Outcome<> Cluster::check_submitter(const QueuePlan& plan, QueueIndex leaf,
                                   const Requester& requester) const {
  const Principal& principal = requester.principal;
  if (settings_.acls_enabled && !requester.is_administrator &&
      !plan.lists(leaf, &QueueSpec::submit_acl, principal) &&
      !plan.lists(leaf, &QueueSpec::administer_acl, principal)) {
    return refuse(FaultKind::kNotEntitled, "User {} may not submit applications to queue {}",
                  principal.name, plan.queues[leaf].path);
  }
  return {};
}

Outcome<std::int32_t> Cluster::settle_priority(std::optional<std::int32_t> asked, QueueIndex leaf,
                                               const Requester& requester) const {
  const QueuePlan& plan = scheduler_.plan();
  const QueueSpec& queue = plan.queues[leaf];
  const bool is_limited = settings_.acls_enabled && !queue.priority_rules.empty();
  std::optional<std::int32_t> highest;
  for (const PriorityRule& rule : queue.priority_rules) {
    if (is_limited && rule.acl.admits(requester.principal)) {
      asked = asked ? asked : rule.fallback;
      highest = std::max(highest, std::optional(rule.maximum));
    }
  }
  const std::int32_t priority =
      std::min(asked.value_or(queue.default_priority), plan.maximum_priority);
  if (is_limited && (!highest || priority > *highest)) {
    return refuse(FaultKind::kNotEntitled,
                  "User {} may not give an application in {} the priority {}",
                  requester.principal.name, queue.path, priority);
  }
  return priority;
}

scheduler::ApplicationSpec Cluster::spec_of(const Application& application) const {
  const Submission& submission = application.submission;
  scheduler::ApplicationSpec spec{
      .id = submission.id,
      .user = application.user,
      .priority = submission.priority.value(),
      .borrows = std::ranges::none_of(submission.tags, declines_to_borrow)};
  if (!application.is_unmanaged) {
    spec.master_size = submission.master_rows.front().size;
    spec.master_label = submission.master_rows.front().label.value();
  } else if (scheduler_.plan().flavour == Flavour::kCapacity) {
    // As in Hadoop, it counts in the default partition, whatever label its requests have.
    spec.master_size = scheduler_.plan().minimum_allocation;
  }
  return spec;
}

Outcome<> Cluster::seat_application(AppRef ref, QueueIndex leaf) {
  const QueuePlan& plan = scheduler_.plan();
  Application& application = applications_[ref];
  Submission& submission = application.submission;
  submission.attempts = submission.attempts > 0
                            ? std::min(submission.attempts, settings_.maximum_attempts)
                            : settings_.default_attempts;
  scheduler::ApplicationSpec spec = spec_of(application);
  if (!application.is_unmanaged) {
    application.master_label = spec.master_label;
  }
  if (plan.flavour == Flavour::kFair) {
    HEDDLE_TRY(check_open(plan, leaf, spec.master_size));
  }
  application.seat = HEDDLE_TRY(scheduler_.add_application(leaf, std::move(spec)));
  applications_by_seat_[application.seat] = ref;
  submission.queue = plan.queues[leaf].path;
  note_occupancy(leaf);
  return {};
}

}  // namespace heddle::cluster
