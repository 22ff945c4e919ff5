// The part of Scheduler that puts asks in the lines where they belong.

#include "scheduler/scheduler.h"

namespace heddle::scheduler {
namespace {

Ticket ticket_of(AskRef ref, const Ask& ask, const Search& search) {
  return {ref, ask.application, ask.key, ask.shape.value(), search.standing};
}

}  // namespace

void Scheduler::seat(AskRef ref) {
  Ask& ask = asks_[ref];
  const Application& application = applications_[ask.application];
  const QueueSpec& leaf = plan_->queues[application.user.leaf];
  if (!ask.searches.empty() || !ask.shape || !application.is_admitted) {
    return;
  }
  if (ask.grows || leaf.can_access(pools_[ask.pool].label)) {
    ask.searches.push_back(Locator::begin_search(ask, ask.pool));
  }
  if (has_lenders_ && ask.pool == kDefaultPool && !ask.grows && leaf.borrows &&
      application.spec.borrows && (!ask.is_for_master || plan_->masters_borrow)) {
    ask.searches.push_back(Locator::begin_search(ask, kLendingPool));
  }
  for (const Search& search : ask.searches) {
    Pool& pool = touch(search.pool);
    pool.ledger.add_asks(application.user, 1);
    pool.line.enter(ticket_of(ref, ask, search), application.user, application.rank);
  }
}

void Scheduler::unseat(AskRef ref) {
  Ask& ask = asks_[ref];
  for (const Search& search : ask.searches) {
    Pool& pool = touch(search.pool);
    pool.ledger.add_asks(applications_[ask.application].user, -1);
    pool.line.leave(ticket_of(ref, ask, search));
    locator_.end_search(ref, ask, search);
  }
  ask.searches.clear();
}

void Scheduler::set_standing(AskRef ref, PoolIndex pool, Standing standing) {
  Ask& ask = asks_[ref];
  Search& search = ask.search_in(pool);
  if (search.standing != standing) {
    const Application& application = applications_[ask.application];
    Line& line = touch(pool).line;
    line.leave(ticket_of(ref, ask, search));
    search.standing = standing;
    line.enter(ticket_of(ref, ask, search), application.user, application.rank);
  }
}

// Something has changed for the ask, if it is still there, so that it is worth trying again.
void Scheduler::renew_hope(AskRef ref) {
  if (asks_.contains(ref)) {
    for (const Search& search : asks_[ref].searches) {
      set_standing(ref, search.pool, fresh_standing(search.pool));
    }
  }
}

}  // namespace heddle::scheduler
