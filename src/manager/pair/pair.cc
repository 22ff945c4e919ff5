#include "manager/pair/pair.h"

#include <pthread.h>

#include <thread>
#include <utility>

#include "base/log.h"
#include "base/version.h"
#include "manager/pair/candidate.h"
#include "manager/pair/rehearsal.h"
#include "manager/pair/standby.h"
#include "manager/settings.h"

namespace heddle::manager {
namespace {

constexpr Duration kBetweenLooks{100};

// After a failure. It gives the other manager its turn.
constexpr Duration kRestAfterFailure{2000};

class PairedManager final : public Manager {
 public:
  PairedManager(config::Site site, const PairSettings& settings, Ports ports,
                ActivateInPair activate)
      : site_(std::move(site)),
        rest_after_resigning_(settings.managers.zookeeper_timeout),
        place_(settings.zookeeper.place()),
        ports_(std::move(ports)),
        addresses_(ports_.addresses()),
        activate_(std::move(activate)),
        transitions_(settings.managers.fails_over_by_itself),
        candidate_(settings) {}

  // It starts while ZooKeeper is away, too, and then judges the store when it is to lead.
  Result<> begin(config::Site& site, const std::stop_token& stop) {
    const auto looked = candidate_.look(stop);
    if (!looked && looked.error().kind == store::ReadFailure::Kind::kUnreadable) {
      return unreadable_in_zookeeper(place_, looked.error().message);
    }
    HEDDLE_TRY(rehearse(site, looked ? candidate_.records() : store::Records(), place_));
    thread_ = std::jthread(std::bind_front(&PairedManager::run, this));
    return {};
  }

  [[nodiscard]] const Addresses& addresses() const override { return addresses_; }

 private:
  struct Term {
    std::unique_ptr<store::Leadership> leadership;
    std::unique_ptr<Manager> active;
  };

  void run(const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "election");
    while (std::optional<Term> term = stand_by(stop)) {
      last_trouble_.clear();
      const Transitions::Deposal deposal = transitions_.await_deposal(stop);
      if (!stop.stop_requested()) {
        log::warn("The manager becomes a standby: {}", deposal.cause);
      }
      term.reset();
      candidate_.retire(deposal.was_asked_for ? rest_after_resigning_ : Duration(),
                        !deposal.was_asked_for);
    }
  }

  // Returns when it has become active, or else is to stop.
  std::optional<Term> stand_by(const std::stop_token& stop) {
    for (Duration pause{}; !stop.stop_requested(); pause = kBetweenLooks) {
      std::vector<Transitions::Answer> requests = transitions_.await_requests(pause, stop);
      const Result<> looked = look(stop);
      const std::optional<std::string> reason =
          requests.empty() ? candidate_.reason_to_stand() : "an administrator has asked for it";
      Result<Term> term = std::unexpected(looked ? Error() : looked.error());
      if (looked && reason) {
        term = take_office(*reason, !requests.empty(), stop);
      }
      for (Transitions::Answer& answer : requests) {
        answer(term ? Result<>() : std::unexpected(term.error()));
      }
      if (term) {
        standby_.reset();
        return *std::move(term);
      }
      if (const std::string& trouble = term.error().message;
          !trouble.empty() && std::exchange(last_trouble_, trouble) != trouble &&
          !stop.stop_requested()) {
        log::error("This manager cannot lead for now: {}", trouble);
      }
    }
    return std::nullopt;
  }

  Result<> look(const std::stop_token& stop) {
    if (!doorman_) {
      doorman_.emplace(ports_, access::current_account().name, [this](std::int32_t term) {
        candidate_.leader_is_gone(term);
        transitions_.wake();
      });
    }
    if (!standby_) {
      // Files that have gone bad keep it from leading, and not from saying so.
      auto opened = Standby::open(site_.reload(), ports_, transitions_);
      standby_ =
          HEDDLE_TRY(opened ? std::move(opened) : Standby::open(site_, ports_, transitions_));
    }
    const auto looked = candidate_.look(stop);
    doorman_->instruct(candidate_.orders());
    standby_->show(candidate_.facts());
    if (!looked && looked.error().kind == store::ReadFailure::Kind::kUnreadable) {
      return unreadable_in_zookeeper(place_, looked.error().message);
    }
    return looked ? Result<>() : fail("{}", looked.error().message);
  }

  // Callers wait at the ports meanwhile. An administrator who asked needs the standby's server for
  // the answer.
  Result<Term> take_office(const std::string& reason, bool was_asked, const std::stop_token& stop) {
    doorman_.reset();
    if (!was_asked) {
      standby_.reset();
    }
    log::info("Taking over, because {}", reason);
    Result<Term> term = win_and_activate(stop);
    if (!term) {
      transitions_.depose({});
      candidate_.retire(candidate_.has_won() ? kRestAfterFailure : Duration(), !was_asked);
    }
    return term;
  }

  Result<Term> win_and_activate(const std::stop_token& stop) {
    const StepDown step_down = [this](const std::string& cause) { transitions_.depose({cause}); };
    transitions_.begin_term();
    auto [leadership, backend] = HEDDLE_TRY(candidate_.stand(step_down));
    config::Site site = site_.reload();
    Mandate mandate{std::move(backend), leadership->fence().lease, HEDDLE_TRY(ports_.share()),
                    transitions_};
    auto active = HEDDLE_TRY(activate_(site, step_down, stop, std::move(mandate)));
    return Term{std::move(leadership), std::move(active)};
  }

  const config::Site site_;
  const Duration rest_after_resigning_;
  const std::string place_;
  const Ports ports_;
  const Addresses addresses_;
  ActivateInPair activate_;

  Transitions transitions_;
  Candidate candidate_;
  std::optional<Doorman> doorman_;
  std::unique_ptr<Standby> standby_;
  std::string last_trouble_;
  std::jthread thread_;
};

}  // namespace

Result<std::unique_ptr<Manager>> join_pair(config::Site& site, const PairSettings& settings,
                                           ActivateInPair activate, const std::stop_token& stop) {
  // It is the same manager in every term, whatever the files come to say.
  if (site.problems().empty() && !site.is_final(config::kOwnIdKey)) {
    site.set(std::string(config::kOwnIdKey), settings.own_id);
  }
  const Addresses addresses = read_settings(site, access::Policy(site)).listen;
  if (!site.problems().empty()) {
    Manager::vet(site);
    HEDDLE_TRY(site.verdict());
  }
  auto manager = std::make_unique<PairedManager>(site, settings, HEDDLE_TRY(Ports::open(addresses)),
                                                 std::move(activate));
  HEDDLE_TRY(manager->begin(site, stop));
  log::info("Heddle {} is {} of the managers of {}", version(), settings.own_id,
            settings.zookeeper.cluster_id);
  return manager;
}

}  // namespace heddle::manager
