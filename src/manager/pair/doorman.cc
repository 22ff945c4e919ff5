#include "manager/pair/doorman.h"

#include <poll.h>
#include <pthread.h>

#include <array>
#include <utility>

#include "base/sleep.h"
#include "protocol/failover_methods.h"
#include "protocol/methods.h"
#include "rpc/server.h"

namespace heddle::manager {
namespace {

constexpr int kWatchIntervalMs = 50;
constexpr Duration kPauseInDoubt{10};
constexpr Duration kLeadersTime{1000};

// The first may have been sent before the last question, and the second as the leader died.
constexpr std::uint32_t kPulsesOfLife = 3;

}  // namespace

Doorman::Doorman(const Ports& ports, std::string user, LeaderIsGone leader_is_gone)
    : ports_(ports),
      user_(std::move(user)),
      leader_is_gone_(std::move(leader_is_gone)),
      thread_(std::bind_front(&Doorman::run, this)) {}

void Doorman::instruct(Orders orders) {
  const std::scoped_lock lock(mutex_);
  orders_ = std::move(orders);
}

void Doorman::run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "doorman");
  const std::array doors{&ports_.client, &ports_.scheduler, &ports_.resource_tracker};
  const rpc::RemoteError refusal{rpc::kStandbyException, "This ResourceManager is a standby"};
  while (!stop.stop_requested()) {
    std::array<pollfd, doors.size()> watched{};
    std::array<std::size_t, doors.size()> waiting{};
    for (std::size_t door = 0; door < doors.size(); ++door) {
      watched[door] = {.fd = doors[door]->fd.get(), .events = POLLIN};
    }
    ::poll(watched.data(), watched.size(), kWatchIntervalMs);
    for (std::size_t door = 0; door < doors.size(); ++door) {
      waiting[door] = doors[door]->connections_waiting();
    }
    std::unique_lock lock(mutex_);
    const Orders orders = orders_;
    lock.unlock();
    if (!orders.turns_all_away && !leader_lives(orders, stop)) {
      sleep_for(kPauseInDoubt, stop);
      continue;
    }
    for (std::size_t door = 0; door < doors.size(); ++door) {
      rpc::turn_away(network_, *doors[door], waiting[door], refusal);
    }
  }
}

bool Doorman::leader_lives(const Orders& orders, const std::stop_token& stop) {
  if (!orders.leader) {
    return false;
  }
  if (!line_ || orders.term != term_) {
    line_.emplace(rpc::ClientOptions{.address = *orders.leader,
                                     .protocol = std::string(protocol::kTrackerProtocol),
                                     .user = user_,
                                     .connect_timeout = kLeadersTime,
                                     .call_timeout = kLeadersTime});
    term_ = orders.term;
    pulse_ = orders.pulse;
    has_answered_ = false;
  }
  const auto answer = line_->call_bytes(protocol::kAreYouLeading, {}, stop);
  if (answer) {
    has_answered_ = true;
    pulse_ = orders.pulse;
    return true;
  }
  // A port that has never been open to us says more about a firewall than about the leader.
  if (answer.error().was_refused && has_answered_) {
    leader_is_gone_(term_);
    return false;
  }
  // It may be out of our reach, or not let us in, and still be renewing its lease.
  const bool has_pulse =
      static_cast<std::uint32_t>(orders.pulse) - static_cast<std::uint32_t>(pulse_) >=
      kPulsesOfLife;
  if (has_pulse) {
    pulse_ = orders.pulse;
  }
  return has_pulse;
}

}  // namespace heddle::manager
