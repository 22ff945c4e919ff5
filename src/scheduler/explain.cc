// The part of Scheduler that says why an application waits.

#include <algorithm>

#include "scheduler/scheduler.h"

namespace heddle::scheduler {

std::optional<Wait> Scheduler::explain(AppRef application, Instant now) const {
  const Application& waiting = applications_[application];
  const auto is_wanted = [this](const auto& entry) { return asks_[entry.second].wanted > 0; };
  const auto first = std::ranges::find_if(waiting.asks, is_wanted);
  if (first == waiting.asks.end()) {
    return std::nullopt;
  }
  const Ask& ask = asks_[first->second];
  return Wait{.size = ask.size,
              .count = ask.wanted,
              .label = pools_[ask.pool].label,
              .refusal = explain_ask(ask, now),
              .preemption = explain_preemption(ask)};
}

Refusal Scheduler::explain_ask(const Ask& ask, Instant now) const {
  const Application& application = applications_[ask.application];
  const QueueSpec& leaf = plan_->queues[application.user.leaf];
  const Pool& pool = pools_[ask.pool];
  const Zone& zone = nodes_.zone(ask.pool);
  if (!application.is_admitted) {
    return explain_admission(application);
  }
  if (zone.size() == 0) {
    return NoNodes();
  }
  if (ask.searches.empty()) {
    return LabelNotAccessible{leaf.path, leaf.accessible_labels.origin};
  }
  if (!zone.could_hold(ask.size, measure_)) {
    return NoNodeLargeEnough{zone.largest()};
  }
  if (const auto refusal = pool.ledger.check_user(application.user, application.spec.user)) {
    return *refusal;
  }
  if (auto refusal = explain_maximums(ask)) {
    return *std::move(refusal);
  }
  const bool is_parked = ask.searches.front().standing == Standing::kParked;
  if (!zone.fits().contains(*ask.shape) ||
      (!is_parked && pool.ledger.check_maximum(application.user.leaf, ask.size))) {
    return NoNodeHasRoom{zone.size(), max_each(zone.free(), {}), zone.total(), pool.reservations};
  }
  if (!is_parked) {
    return TurnIsComing();
  }
  if (ask.wishes.allows_anywhere(now)) {
    return RoomIsBlacklisted{application.blacklist.size()};
  }
  const auto widening = ask.wishes.next_widening(now);
  return NamedPlacesFull{.hosts = ask.wishes.hosts.size(),
                         .racks = ask.wishes.racks.size(),
                         .widens_in = widening ? std::optional(*widening - now) : std::nullopt};
}

Refusal Scheduler::explain_admission(const Application& application) const {
  if (const auto refusal = roster_.check_parallel(application.user.member)) {
    return *refusal;
  }
  if (nodes_.zone(application.master_pool).size() == 0) {
    return NoNodes();
  }
  const auto refusal = pools_[application.master_pool].ledger.check_master(
      application.user, application.spec.user, application.spec.master_size);
  return refusal ? Refusal(*refusal) : TurnIsComing();
}

std::optional<Refusal> Scheduler::explain_maximums(const Ask& ask) const {
  const Application& application = applications_[ask.application];
  const Ledger& ledger = pools_[ask.pool].ledger;
  for (const QueueIndex queue : plan_->lineage(application.user.leaf)) {
    // A maximum that is all of the parent's is not the cause, and raising it would not help.
    const bool is_capped = ledger.account(queue).limits.is_capped;
    if (auto refusal = is_capped ? ledger.check_maximum(queue, ask.size) : std::nullopt) {
      return *std::move(refusal);
    }
  }
  return explain_holdup(ask);
}

std::optional<HeldBehind> Scheduler::explain_holdup(const Ask& ask) const {
  const Application& application = applications_[ask.application];
  const Ledger& ledger = pools_[ask.pool].ledger;
  const Line& line = pools_[ask.pool].line;
  std::optional<QueueIndex> below;
  for (const QueueIndex queue : plan_->lineage(application.user.leaf)) {
    const AskRef blocker = line.blocker(queue);
    if (blocker && !ledger.check_maximum(queue, ask.size) && is_ahead(asks_[blocker], ask, below)) {
      const Ask& ahead = asks_[blocker];
      return HeldBehind{.application = applications_[ahead.application].spec.id,
                        .size = ahead.size,
                        .cause = ledger.check_maximum(queue, ahead.size).value()};
    }
    below = queue;
  }
  return std::nullopt;
}

// In the same leaf; or, given the queue that `ask` is in or under, from one of that one's siblings.
bool Scheduler::is_ahead(const Ask& other, const Ask& ask, std::optional<QueueIndex> branch) const {
  const Application& others = applications_[other.application];
  if (!branch) {
    return AskRank{others.rank, other.key} < AskRank{applications_[ask.application].rank, ask.key};
  }
  const Ledger& ledger = pools_[ask.pool].ledger;
  for (const QueueIndex queue : plan_->lineage(others.user.leaf)) {
    if (plan_->queues[queue].parent == plan_->queues[*branch].parent) {
      return ledger.rank(queue) < ledger.rank(*branch);
    }
  }
  return false;
}

std::optional<PreemptionNote> Scheduler::explain_preemption(const Ask& ask) const {
  const auto claims = std::ranges::count_if(ask.reservations, [this](ReservationRef ref) {
    return reservations_[ref].kind != Reservation::Kind::kWaiting;
  });
  if (claims > 0) {
    return PreemptionIsPending{static_cast<std::size_t>(claims)};
  }
  const std::string& leaf = plan_->queues[applications_[ask.application].user.leaf].path;
  const auto note = preemption_.notes.find({ask.pool, leaf, ask.size.amounts});
  return note == preemption_.notes.end() ? std::nullopt : std::optional(note->second);
}

}  // namespace heddle::scheduler
