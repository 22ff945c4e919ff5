#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "manager/ports.h"
#include "rpc/client.h"

namespace heddle::manager {

// Minds a standby's ports for clients, masters and nodes, and watches the leader.
//
// A Java caller tries the other manager once, and then sleeps for 15 seconds or more. So callers
// are left waiting in the kernel, where this manager will find them if it takes over, unless the
// leader answers a question that was asked after they came.
class Doorman {
 public:
  struct Orders {
    bool turns_all_away = false;     // this manager is not about to take over, whatever happens
    std::optional<HostPort> leader;  // its port for nodes
    std::int32_t term = 0;
    std::int32_t pulse = 0;
  };

  // Called on the doorman's thread, when a leader that has answered before refuses a connection.
  using LeaderIsGone = std::function<void(std::int32_t term)>;

  Doorman(const Ports& ports, std::string user, LeaderIsGone leader_is_gone);

  void instruct(Orders orders);

 private:
  void run(const std::stop_token& stop);
  bool leader_lives(const Orders& orders, const std::stop_token& stop);

  const Ports& ports_;
  std::string user_;
  LeaderIsGone leader_is_gone_;

  // For the doorman's thread.
  std::optional<rpc::BlockingClient> line_;
  std::int32_t term_ = 0;  // of the leader at the end of that
  bool has_answered_ = false;
  std::int32_t pulse_ = 0;  // when it was last known to live

  std::mutex mutex_;
  Orders orders_;
  rpc::Network network_{1};
  std::jthread thread_;
};

}  // namespace heddle::manager
