#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "node/lifecycle/container.h"
#include "node/limits/confinement.h"
#include "node/limits/usage.h"
#include "node/system/executor.h"

namespace heddle::node {

struct Utilization {
  Usage containers;  // its cores count vcores, as in YARN
  Usage machine;
};

// Measures the containers that run, and tells of each that passes its memory. Any thread may call
// it, and only verdict() blocks.
class Monitor {
 public:
  struct Subject {
    pid_t supervisor = 0;
    Resources size;
    std::optional<Cgroup> group;
    bool has_stale_limit = false;  // its group could not be given its size
  };

  // Called on the monitor's thread, at most once for each watch().
  using Exceeded = std::function<void(const ContainerId&, Ending)>;

  Monitor(Executor& thread, const LimitSettings& settings, const Confinement& confinement,
          Exceeded exceeded)
      : thread_(thread),
        settings_(settings),
        confinement_(confinement),
        exceeded_(std::move(exceeded)) {}

  void start();

  void watch(const ContainerId& id, Subject subject);
  void resize(const ContainerId& id, const Resources& size);
  void forget(const ContainerId& id);

  // The ending of a container in which the kernel has killed for want of memory.
  [[nodiscard]] std::optional<Ending> verdict(const ContainerId& id, const Subject& subject) const;

  [[nodiscard]] Utilization utilization() const;

 private:
  using Births = std::set<std::pair<pid_t, std::uint64_t>>;

  struct Watched {
    Subject subject;
    CpuGauge cpu;
    Births suspects;  // its processes, if together they were over at the last look
    bool is_newly_suspect = false;
    bool is_condemned = false;
  };

  void look();
  void condemn(const ContainerId& id, Watched& watched, Ending ending);
  std::optional<Ending> judge(const ContainerId& id, Watched& watched,
                              const std::vector<ProcessRow>& processes, const Usage& usage) const;
  [[nodiscard]] bool polls_memory(const Subject& subject) const;
  [[nodiscard]] std::int64_t virtual_limit(const Subject& subject) const;

  Executor& thread_;
  const LimitSettings& settings_;
  const Confinement& confinement_;
  Exceeded exceeded_;

  std::map<ContainerId, Watched> watched_;
  CpuGauge machine_cpu_;

  mutable std::mutex mutex_;
  Utilization utilization_;
};

}  // namespace heddle::node
