#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "base/result.h"
#include "model/ids.h"
#include "model/resources.h"
#include "node/limits/cgroup.h"
#include "node/limits/settings.h"

namespace heddle::node {

// Gives each container a cgroup of its size, where the node may. After open(), any thread may call
// it, and it blocks.
class Confinement {
 public:
  // The machine's cores, and the vcores that the node offers for them.
  Confinement(const LimitSettings& settings, std::int64_t cores, std::int64_t vcores)
      : settings_(settings), cores_(cores), vcores_(vcores) {}

  // Logs whether cgroups can be used, and clears away the groups of all containers but these. Nodes
  // on one machine differ in their first local directory.
  void open(const Path& local_directory, const std::set<ContainerId>& spared);

  // For a node that leaves no container behind.
  void close() const;

  // The group that an earlier run has made.
  [[nodiscard]] std::optional<Cgroup> find(const ContainerId& id) const;

  // Kills what is still in a container's group, and removes it.
  [[nodiscard]] Result<> dissolve(const Cgroup& group) const;

  // Without one, the container's memory is only polled.
  [[nodiscard]] std::optional<Cgroup> confine(const ContainerId& id, const Resources& size) const;

  // False if it holds more memory than its new size.
  [[nodiscard]] Result<bool> resize(const Cgroup& group, const Resources& size) const;

  // For the containers that start or change from now on.
  void offer(std::int64_t vcores) { vcores_ = vcores; }

  [[nodiscard]] bool bounds_memory() const { return settings_.cgroups_bound_memory; }
  [[nodiscard]] double cores_for_each_vcore() const;

 private:
  [[nodiscard]] Result<> furnish(const Cgroup& home) const;
  [[nodiscard]] Result<> make(const Cgroup& home, const Cgroup& group, const Resources& size) const;
  [[nodiscard]] Result<bool> limit_memory(const Cgroup& group, const Resources& size) const;
  [[nodiscard]] Result<> limit_cpu(const Cgroup& group, const Resources& size) const;
  [[nodiscard]] double cores_for_all() const;

  const LimitSettings& settings_;
  std::int64_t cores_;
  std::atomic<std::int64_t> vcores_;
  std::optional<Cgroup> home_;
};

}  // namespace heddle::node
