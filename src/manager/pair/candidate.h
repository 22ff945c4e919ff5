#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <stop_token>

#include "manager/pair/doorman.h"
#include "manager/pair/settings.h"
#include "store/zookeeper/backend.h"
#include "web/pair_routes.h"

namespace heddle::manager {

// A manager's side of the election: it follows the store and the seat, says when it is its turn,
// and takes the seat. For one thread, but for leader_is_gone().
class Candidate {
 public:
  struct Victory {
    std::unique_ptr<store::Leadership> leadership;
    std::unique_ptr<store::Backend> backend;
  };

  explicit Candidate(PairSettings settings);

  // Blocks on ZooKeeper. After a failure it knows of no seat.
  Result<void, store::ReadFailure> look(const std::stop_token& stop);

  [[nodiscard]] const store::Records& records() const { return replica_.records; }
  [[nodiscard]] Doorman::Orders orders() const;
  [[nodiscard]] web::StandbyFacts facts() const;

  // Why it should take the seat now, if it should.
  [[nodiscard]] std::optional<std::string> reason_to_stand() const;

  // Takes the seat as it was last seen, and opens the store.
  Result<Victory> stand(std::function<void(const std::string&)> lost);
  [[nodiscard]] bool has_won() const { return seat_ && own_term_ == seat_->term + 1; }

  // After stand(), whatever came of it. The seat is free once the victory has gone too.
  void retire(Duration rest, bool wants_it_back);

  void leader_is_gone(std::int32_t term) { term_of_the_gone_ = term; }

 private:
  Result<void, store::ReadFailure> read(const std::stop_token& stop);
  void note(store::Seat seat);
  [[nodiscard]] bool may_stand() const;
  [[nodiscard]] bool leader_is_silent() const;
  [[nodiscard]] const config::ManagerAddresses* leader() const;

  const PairSettings settings_;
  const std::string machine_;
  std::shared_ptr<store::Session> session_;
  store::Replica replica_;
  std::optional<store::Seat> seat_;
  bool has_looked_ = false;
  Instant last_pulse_;  // when it was first seen
  Instant rests_until_;
  std::optional<std::int32_t> own_term_;  // the last, if it was cut short
  std::atomic<std::int32_t> term_of_the_gone_ = -1;
};

}  // namespace heddle::manager
