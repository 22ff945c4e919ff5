#pragma once

#include <cstdint>
#include <filesystem>

namespace heddle::node {

struct Machine {
  std::int64_t memory_mb = 0;
  std::int64_t cores = 0;

  bool operator==(const Machine&) const = default;
};

// What this process may use: the hardware, within its CPU affinity and its cgroups' limits.
Machine measure_machine();

// Applies the limits of the cgroups, version 1 or 2, that proc/self/cgroup names under `root`.
Machine within_cgroups(Machine machine, const std::filesystem::path& root);

}  // namespace heddle::node
