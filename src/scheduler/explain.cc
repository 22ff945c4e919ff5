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
  return Wait{.size = ask.size, .count = ask.wanted, .refusal = explain_ask(ask, now)};
}

Refusal Scheduler::explain_ask(const Ask& ask, Instant now) const {
  const Application& application = applications_[ask.application];
  if (nodes_.all().size() == 0) {
    return NoNodes();
  }
  if (!application.admitted) {
    const auto refusal = ledger_.check_master(application.member, application.spec.master_size);
    return refusal ? Refusal(*refusal) : TurnIsComing();
  }
  if (!nodes_.could_hold(ask.size, ledger_.measure())) {
    return NoNodeLargeEnough{nodes_.largest()};
  }
  if (const auto refusal = ledger_.check_user(application.member)) {
    return *refusal;
  }
  if (auto refusal = explain_maximums(ask)) {
    return *std::move(refusal);
  }
  if (!nodes_.fits().contains(*ask.shape) || ledger_.check_maximum(kRootQueue, ask.size)) {
    return NoNodeHasRoom{nodes_.all().size(), max_each(nodes_.free(), {}), nodes_.total()};
  }
  if (!ask.ticket->parked) {
    return TurnIsComing();
  }
  if (ask.wishes.allows_anywhere(now)) {
    return RoomIsBlacklisted{application.blacklist.size()};
  }
  const auto widening = next_widening(ask.wishes, now);
  return NamedPlacesFull{.hosts = ask.wishes.hosts.wishes.size(),
                         .racks = ask.wishes.racks.wishes.size(),
                         .widens_in = widening ? std::optional(*widening - now) : std::nullopt};
}

std::optional<Refusal> Scheduler::explain_maximums(const Ask& ask) const {
  const QueueIndex leaf = queue_of(ask.application);
  for (std::optional queue = leaf; queue; queue = ledger_.plan().queues[*queue].parent) {
    // A maximum that is all of the parent's is not the cause, and raising it would not help.
    const bool is_capped = ledger_.plan().queues[*queue].maximum_capacity.value < Ratio::whole();
    if (auto refusal = is_capped ? ledger_.check_maximum(*queue, ask.size) : std::nullopt) {
      return *std::move(refusal);
    }
  }
  const AskRef blocker = line_.blocker(leaf);
  if (blocker && asks_[blocker].ticket->rank < ask.ticket->rank &&
      !ledger_.check_maximum(leaf, ask.size)) {
    const Ask& ahead = asks_[blocker];
    return HeldBehind{.application = applications_[ahead.application].spec.id,
                      .size = ahead.size,
                      .cause = ledger_.check_maximum(leaf, ahead.size).value()};
  }
  return std::nullopt;
}

}  // namespace heddle::scheduler
