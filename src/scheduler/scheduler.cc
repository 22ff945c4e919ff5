#include "scheduler/scheduler.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <utility>

namespace heddle::scheduler {
namespace {

Result<> check_succession(const Ledger& ledger, const QueuePlan& next, const QueueNames& names) {
  const QueuePlan& plan = ledger.plan();
  std::vector<std::string> obstacles;
  if (next.calculator != plan.calculator || next.resource_types != plan.resource_types ||
      next.minimum_allocation != plan.minimum_allocation) {
    obstacles.emplace_back(
        "the resource calculator, the resource types and the minimum allocation change only with "
        "a restart");
  }
  for (QueueIndex index = 0; index < plan.queues.size(); ++index) {
    const QueueSpec& queue = plan.queues[index];
    const std::int64_t applications = ledger.account(index).applications;
    const auto successor = names.find(queue.path);
    if (queue.is_leaf() && applications > 0 && !(successor && next.queues[*successor].is_leaf())) {
      obstacles.push_back(
          fmt::format("{} must stay a leaf queue while it has applications; it has {}", queue.path,
                      applications));
    }
  }
  if (!obstacles.empty()) {
    return fail("{}", absl::StrJoin(obstacles, "\n"));
  }
  return {};
}

}  // namespace

Scheduler::Scheduler(std::shared_ptr<const QueuePlan> plan)
    : queue_names_(*plan),
      ledger_(std::move(plan)),
      line_(ledger_.plan().queues.size()),
      shapes_(ledger_.measure().counted_types()) {}

Result<> Scheduler::replan(std::shared_ptr<const QueuePlan> plan) {
  QueueNames names(*plan);
  HEDDLE_TRY(check_succession(ledger_, *plan, names));

  std::vector<std::pair<AppRef, QueueIndex>> homes;
  for (const AppRef application : applications_.handles()) {
    const std::string& path = ledger_.plan().queues[queue_of(application)].path;
    homes.emplace_back(application, names.find(path).value());
    detach(application);
  }
  queue_names_ = std::move(names);
  line_ = Line(plan->queues.size());
  ledger_ = Ledger(std::move(plan));
  ledger_.set_total(nodes_.total());
  for (const auto& [application, leaf] : homes) {
    attach(application, leaf);
  }
  return {};
}

NodeRef Scheduler::add_node(NodeSpec spec) { return nodes_.add(std::move(spec)); }

void Scheduler::resize_node(NodeRef node, const Resources& size) { nodes_.resize(node, size); }

void Scheduler::remove_node(NodeRef node, Instant now) {
  for (const ContainerRef container : std::vector(nodes_.all()[node].containers)) {
    want_again(container, now);
    take_back(container);
  }
  nodes_.remove(node);
}

Outcome<AppRef> Scheduler::add_application(QueueIndex leaf, ApplicationSpec spec) {
  HEDDLE_TRY(ledger_.check_application(leaf, spec.user));
  const Sourced<std::int64_t>& most = ledger_.plan().maximum_applications;
  if (std::cmp_greater_equal(applications_.size(), most.value)) {
    return refuse(FaultKind::kRefused,
                  "The cluster already has {} applications and may have {} ({})",
                  applications_.size(), most.value, most.origin.key);
  }
  const AppRef added = applications_.insert({.spec = std::move(spec), .arrival = ++arrivals_});
  attach(added, leaf);
  return added;
}

Outcome<> Scheduler::move_application(AppRef application, QueueIndex leaf) {
  if (leaf != queue_of(application)) {
    HEDDLE_TRY(ledger_.check_application(leaf, applications_[application].spec.user));
    detach(application);
    attach(application, leaf);
  }
  return {};
}

void Scheduler::set_priority(AppRef application, std::int32_t priority) {
  const QueueIndex leaf = queue_of(application);
  detach(application);
  applications_[application].spec.priority = priority;
  attach(application, leaf);
}

void Scheduler::remove_application(AppRef application) {
  withdraw(application);
  HEDDLE_CHECK(applications_[application].usage == Usage());
  detach(application);
  applications_.erase(application);
}

QueueIndex Scheduler::queue_of(AppRef application) const {
  return ledger_.members()[applications_[application].member].queue;
}

Admission::Candidate Scheduler::candidacy(AppRef ref) const {
  const Application& application = applications_[ref];
  return {ref, application.member, application.rank(), application.spec.master_size};
}

void Scheduler::attach(AppRef ref, QueueIndex leaf) {
  Application& application = applications_[ref];
  application.member = ledger_.join(leaf, application.spec.user);
  ledger_.add_usage(application.member, application.usage, 1);
  line_.touch(application.member);
  if (application.admitted) {
    admit(ref);
  } else {
    admission_.enter(leaf, candidacy(ref));
  }
}

void Scheduler::detach(AppRef ref) {
  const Application& application = applications_[ref];
  const QueueIndex leaf = queue_of(ref);
  for (const auto& [key, ask] : application.asks) {
    unseat(asks_[ask]);
  }
  if (application.admitted) {
    ledger_.add_masters(application.member, application.spec.master_size, -1);
    admission_.touch(leaf);
  } else {
    admission_.leave(leaf, candidacy(ref));
  }
  ledger_.add_usage(application.member, application.usage, -1);
  line_.touch(application.member);
  line_.touch(leaf);
  ledger_.leave(application.member);
}

void Scheduler::admit(AppRef ref) {
  Application& application = applications_[ref];
  application.admitted = true;
  ledger_.add_masters(application.member, application.spec.master_size, 1);
  for (const auto& [key, ask] : application.asks) {
    seat(ask);
  }
}

Progress Scheduler::decide(Instant now, std::size_t budget, Decisions& out) {
  settle(now, out);
  while (const AskRef ref = line_.first(nodes_.fits())) {
    if (budget-- == 0) {
      return Progress::kMore;
    }
    Ask& ask = asks_[ref];
    const Blacklist& blacklist = applications_[ask.application].blacklist;
    if (const NodeRef node = locator_.find(ref, ask, blacklist, nodes_, now)) {
      out.granted.push_back(grant(ref, node, now));
    } else {
      seat(ref, /*parked=*/true);
    }
    line_.settle(ledger_, shapes_);
  }
  return Progress::kIdle;
}

void Scheduler::settle(Instant now, Decisions& out) {
  if (ledger_.total() != nodes_.total()) {
    adopt_total();
  }
  if (shapes_.settle()) {
    nodes_.reindex(shapes_);
  }
  const std::vector<NodeRef> freed = nodes_.settle(shapes_);
  out.freed.insert(out.freed.end(), freed.begin(), freed.end());
  for (const AskRef ask : locator_.wake(freed, nodes_, asks_, now)) {
    seat(ask);
  }
  while (const std::optional<AppRef> application = admission_.next(ledger_, now)) {
    admission_.leave(queue_of(*application), candidacy(*application));
    admit(*application);
    out.admitted.push_back(*application);
  }
  line_.settle(ledger_, shapes_);
}

// Once for all the nodes that came or went since the last decision.
void Scheduler::adopt_total() {
  ledger_.set_total(nodes_.total());
  admission_.touch_all();
  for (const MemberRef member : ledger_.members().handles()) {
    line_.touch(member);
  }
}

std::optional<Instant> Scheduler::next_deadline() const {
  return earliest(admission_.next_deadline(), locator_.next_deadline());
}

ContainerRef Scheduler::grant(AskRef ref, NodeRef node, Instant now) {
  Ask& ask = asks_[ref];
  Application& application = applications_[ask.application];
  application.named_places -= ask.wishes.size();
  const Match match = locator_.use_wishes(ref, ask, nodes_.all()[node].spec);
  application.named_places += ask.wishes.size();
  if (match.host) {
    restart_locality_delay(ask.wishes, ledger_.plan().locality_delay, nodes_.all().size(), now);
  }

  const ContainerRef granted = containers_.insert({.size = ask.size,
                                                   .node = node,
                                                   .application = ask.application,
                                                   .ask = ref,
                                                   .key = ask.key,
                                                   .match = match});
  containers_[granted].position_on_node =
      static_cast<std::uint32_t>(nodes_.occupy(node, granted, ask.size, shapes_));
  application.usage.add_containers(ask.size, 1);
  ledger_.add_containers(application.member, ask.size, 1);
  line_.touch(application.member);
  application.uncollected.push_back(granted);
  ++ask.uncollected;
  set_wanted(ref, ask.size, ask.wanted - 1);
  return granted;
}

std::vector<ContainerRef> Scheduler::collect(AppRef application) {
  std::vector<ContainerRef> grants = std::exchange(applications_[application].uncollected, {});
  std::erase_if(grants, [this](ContainerRef grant) { return !containers_.contains(grant); });
  for (const ContainerRef grant : grants) {
    const AskRef ask = std::exchange(containers_[grant].ask, {});
    --asks_[ask].uncollected;
    drop_if_spent(ask);
  }
  return grants;
}

// Undoes a grant that nobody has heard of.
void Scheduler::take_back(ContainerRef ref) {
  const AskRef ask = std::exchange(containers_[ref].ask, {});
  --asks_[ask].uncollected;
  drop_if_spent(ask);
  release(ref);
}

void Scheduler::disown(ContainerRef container) {
  Container& disowned = containers_[container];
  HEDDLE_CHECK(!disowned.ask);
  if (const AppRef owner = std::exchange(disowned.application, {})) {
    Application& application = applications_[owner];
    application.usage.add_containers(disowned.size, -1);
    ledger_.add_containers(application.member, disowned.size, -1);
    line_.touch(application.member);
  }
}

void Scheduler::release(ContainerRef container) {
  disown(container);
  const Container& released = containers_[container];
  const ContainerRef moved = nodes_.vacate(released.node, released.position_on_node, released.size);
  containers_[moved].position_on_node = released.position_on_node;
  containers_.erase(container);
}

}  // namespace heddle::scheduler
