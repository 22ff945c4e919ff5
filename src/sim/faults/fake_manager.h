#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "cluster/node_channel.h"
#include "sim/faults/cast.h"

namespace heddle::sim::faults {

// The real core, in a shell that does with it what the daemon's threads do.
class FakeManager {
 public:
  using Task = std::function<void(cluster::Cluster&)>;

  struct Heartbeat {
    NodeId node;
    std::int64_t manager_id = 0;
    std::int32_t response_id = 0;
    cluster::Inventory containers;
    std::vector<cluster::Survivor> running;
  };

  // Empty if the node is to register again.
  using HeartbeatReply = std::optional<cluster::NodeChannel::Reply>;

  FakeManager(Cast& cast, Host host);

  // A call whose answer waits for as long as the core says.
  template <class T>
  void serve(const std::function<Outcome<T>(cluster::Cluster&)>& work,
             const Respond<Outcome<T>>& respond);

  // The answer is the manager's id.
  void register_node(cluster::NodeRegistration registration,
                     const Respond<Outcome<std::int64_t>>& respond);
  void heartbeat(Heartbeat beat, const Respond<HeartbeatReply>& respond);

  // False if it does not lead.
  bool post(Task task);

  void crash(Duration downtime);
  void freeze(Duration length);

  // As if it had seen the leader die.
  void take_over();

  // Null unless it holds the latest fence.
  [[nodiscard]] const cluster::Cluster* cluster_if_leading() const;

 private:
  struct Link {
    cluster::NodeRef node;
    cluster::NodeChannel channel;
  };

  struct Term {
    cluster::Cluster cluster;
    std::int64_t fence = 0;
    Instant lease_ends;
    Life life = new_life();
    std::vector<Task> inbox;
    std::vector<std::function<void()>> afterwards;
    std::optional<Instant> next_round;
    std::map<cluster::Ticket, std::function<void(const Outcome<>&)>> held;
    std::map<NodeId, Link> links;
    std::vector<std::shared_ptr<const cluster::Write>> unwritten;
    bool is_writing = false;
  };

  enum class Commit { kDone, kRefused, kUnknown };

  [[nodiscard]] bool is_awake() const { return cast_.world.now() >= wakes_; }
  [[nodiscard]] Moment now() const;
  void watch();
  void step_down(const char* cause);
  void plan_round(Instant time);
  void run_round();
  void carry_out(cluster::Effects effects);
  void launch(const cluster::MasterLaunch& launch);
  void write();
  void written(Commit verdict, std::ptrdiff_t count);
  void hold(std::function<void(const Outcome<>&)> answer);

  Cast& cast_;
  Host host_;
  Duration clock_error_;
  Instant wakes_;  // from a crash or a freeze
  std::unique_ptr<Term> term_;
};

template <class T>
void FakeManager::serve(const std::function<Outcome<T>(cluster::Cluster&)>& work,
                        const Respond<Outcome<T>>& respond) {
  const bool leads = post([this, work, respond](cluster::Cluster& cluster) {
    cluster.begin_call();
    hold([outcome = work(cluster), respond](const Outcome<>& stored) {
      respond(stored ? outcome : Outcome<T>(std::unexpect, stored.error()));
    });
  });
  if (!leads) {
    respond(std::nullopt);
  }
}

// Has the leader do `work`, trying until there is an answer.
template <class T>
void call_manager(Cast& cast, Caller& caller, const Life& life,
                  const std::function<Outcome<T>(cluster::Cluster&)>& work,
                  const std::function<void(Outcome<T>)>& done) {
  auto one_try = [&cast, work](Host manager, const Respond<Outcome<T>>& respond) {
    cast.managers[manager]->serve<T>(work, respond);
  };
  caller.call<Outcome<T>>(life, [one_try] { return one_try; }, done);
}

}  // namespace heddle::sim::faults
