#include "manager/pair/candidate.h"

#include <sys/utsname.h>

#include <utility>

#include "base/clock.h"
#include "base/log.h"

namespace heddle::manager {
namespace {

using Holder = store::Seat::Holder;

std::string own_machine() {
  utsname names{};
  ::uname(&names);
  return names.nodename;
}

std::unexpected<store::ReadFailure> for_now(const Error& error) {
  return std::unexpected(store::ReadFailure{store::ReadFailure::Kind::kPassing, error.message});
}

}  // namespace

Candidate::Candidate(PairSettings settings)
    : settings_(std::move(settings)), machine_(own_machine()) {}

Result<void, store::ReadFailure> Candidate::look(const std::stop_token& stop) {
  auto looked = read(stop);
  has_looked_ = true;
  if (!looked) {
    seat_.reset();
    // A standby's session holds nothing, and a new one gets past whatever was wrong with the old.
    session_.reset();
  }
  return looked;
}

Result<void, store::ReadFailure> Candidate::read(const std::stop_token& stop) {
  if (!session_) {
    auto opened = store::Session::open(settings_.zookeeper, stop);
    const Result<bool> is_new =
        opened ? store::plant_tree(**opened) : std::unexpected(opened.error());
    if (!is_new) {
      return for_now(is_new.error());
    }
    if (*is_new) {
      log::info("There was no store, so {} begins empty", settings_.zookeeper.place());
    }
    session_ = *std::move(opened);
  }
  HEDDLE_TRY(replica_.catch_up(*session_));
  Result<store::Seat> seat = store::look_at_seat(*session_);
  if (!seat) {
    return for_now(seat.error());
  }
  note(*std::move(seat));
  return {};
}

void Candidate::note(store::Seat seat) {
  if (!seat_ || seat_->pulse != seat.pulse) {
    last_pulse_ = steady_now();
  }
  const bool is_news = !seat_ || seat_->holder != seat.holder || seat_->term != seat.term;
  if (is_news && seat.holder == Holder::kJava) {
    log::warn(
        "The Java manager {} holds the election. Heddle does not lead beside it, and would "
        "not know its applications afterwards",
        seat.manager_id);
  } else if (is_news && seat.holder == Holder::kHeddle) {
    log::info("Standing by for {}", seat.manager_id);
  }
  seat_ = std::move(seat);
}

bool Candidate::may_stand() const {
  // Under manual control it only takes back what it lost, to ZooKeeper's absence for instance.
  return seat_ && seat_->holder != Holder::kJava && steady_now() >= rests_until_ &&
         (settings_.managers.fails_over_by_itself || own_term_ == seat_->term);
}

// ZooKeeper would say so too, but only at its next tick, which may be seconds later.
bool Candidate::leader_is_silent() const {
  return seat_->holder == Holder::kHeddle && steady_now() - last_pulse_ >= seat_->timeout;
}

const config::ManagerAddresses* Candidate::leader() const {
  const bool is_held = seat_ && seat_->holder != Holder::kNobody;
  return is_held && seat_->manager_id != settings_.own_id
             ? settings_.managers.find(seat_->manager_id)
             : nullptr;
}

Doorman::Orders Candidate::orders() const {
  if (!may_stand()) {
    return {.turns_all_away = has_looked_};
  }
  Doorman::Orders orders{.term = seat_->term, .pulse = seat_->pulse};
  if (const config::ManagerAddresses* known = leader()) {
    orders.leader = known->resource_tracker.value;
  } else {
    // One that these files do not name cannot be asked.
    orders.turns_all_away = seat_->holder == Holder::kHeddle && !reason_to_stand();
  }
  return orders;
}

web::StandbyFacts Candidate::facts() const {
  const config::ManagerAddresses* known = leader();
  return {seat_.has_value(), known != nullptr ? std::optional(known->web.value) : std::nullopt};
}

std::optional<std::string> Candidate::reason_to_stand() const {
  if (!may_stand()) {
    return std::nullopt;
  }
  if (seat_->holder == Holder::kNobody) {
    return "no manager leads";
  }
  // This process has that manager's ports.
  if (seat_->manager_id == settings_.own_id && seat_->machine == machine_) {
    return "the lock is left from its own earlier session";
  }
  if (term_of_the_gone_ == seat_->term) {
    return fmt::format("{} has closed its port", seat_->manager_id);
  }
  if (leader_is_silent()) {
    return fmt::format("{} has been silent for {}", seat_->manager_id, describe(seat_->timeout));
  }
  return std::nullopt;
}

Result<Candidate::Victory> Candidate::stand(std::function<void(const std::string&)> lost) {
  Victory victory;
  victory.leadership = HEDDLE_TRY(store::Leadership::take(
      session_, *seat_, {settings_.own_id, machine_, leader_is_silent(), std::move(lost)}));
  own_term_ = seat_->term + 1;
  victory.backend =
      HEDDLE_TRY(store::open_zookeeper(victory.leadership->fence(), std::exchange(replica_, {})));
  return victory;
}

void Candidate::retire(Duration rest, bool wants_it_back) {
  session_.reset();
  seat_.reset();
  has_looked_ = false;
  rests_until_ = steady_now() + rest;
  if (!wants_it_back) {
    own_term_.reset();
  }
}

}  // namespace heddle::manager
