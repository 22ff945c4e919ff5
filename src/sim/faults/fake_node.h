#pragma once

#include <map>
#include <optional>
#include <set>

#include "sim/faults/fake_manager.h"

namespace heddle::sim::faults {

// A node as Heddle's behaves: its containers and what it knows of them outlive its daemon.
class FakeNode {
 public:
  struct Start {
    cluster::Grant grant;
    std::int64_t manager_id = 0;  // as in the container's token
    Duration length{};            // of a task
  };

  FakeNode(Cast& cast, Host host);

  [[nodiscard]] Host host() const { return host_; }
  [[nodiscard]] const NodeId& id() const { return id_; }
  [[nodiscard]] std::vector<ContainerId> running() const;
  [[nodiscard]] bool is_empty() const { return containers_.empty(); }

  // True if it runs, or has run. Empty if the caller should try again.
  std::optional<bool> start(const Start& start);

  // The container's process exits.
  void end(const ContainerId& id, std::int32_t status);

  void crash(Duration downtime);
  void reboot(Duration downtime);

 private:
  struct Container {
    cluster::Grant grant;
    std::optional<std::int32_t> exit_status;
  };

  [[nodiscard]] FakeManager::Heartbeat report() const;
  void register_with_manager();
  void beat();
  void obey(const cluster::Order& order);
  void stop(const ContainerId& id);

  Cast& cast_;
  Host host_;
  NodeId id_;
  Caller caller_;
  Life daemon_;
  std::optional<std::int64_t> manager_id_;  // once this daemon has registered
  bool remembers_starts_ = false;
  bool has_rebooted_ = false;  // since it last registered
  std::int32_t response_id_ = 0;
  std::map<ContainerId, Container> containers_;
  std::set<ContainerId> spent_;
  std::set<ApplicationId> applications_;
};

}  // namespace heddle::sim::faults
