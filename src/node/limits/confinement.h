#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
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
  Confinement(const Confinement&) = delete;
  Confinement& operator=(const Confinement&) = delete;
  ~Confinement();

  // Logs whether cgroups can be used. Nodes on one machine differ in their first local directory.
  void open(const Path& local_directory);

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
