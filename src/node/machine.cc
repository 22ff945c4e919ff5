#include "node/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <optional>
#include <string>

#include "base/text.h"
#include "node/limits/kernel_files.h"

namespace heddle::node {
namespace {

using std::filesystem::path;

// One of the words in a file. "max" and -1 mean that there is no limit.
std::optional<std::int64_t> read_limit(const path& file, int word_number = 0) {
  std::ifstream stream(file);
  std::string word;
  for (int skipped = 0; skipped <= word_number; ++skipped) {
    stream >> word;
  }
  const auto number = parse_number<std::int64_t>(word);
  return number > 0 ? number : std::nullopt;
}

void apply_limits(const path& group, Machine& machine) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (const auto bytes = read_limit(group / name)) {
      machine.memory_mb = std::min(machine.memory_mb, *bytes >> 20);
    }
  }
  const std::array quotas = {
      std::pair(read_limit(group / "cpu.max"), read_limit(group / "cpu.max", 1)),
      std::pair(read_limit(group / "cpu.cfs_quota_us"), read_limit(group / "cpu.cfs_period_us"))};
  for (const auto& [quota, period] : quotas) {
    if (quota && period) {
      machine.cores = std::min(machine.cores, std::max<std::int64_t>(*quota / *period, 1));
    }
  }
}

std::int64_t usable_cores() {
  std::array<cpu_set_t, 8> sets{};  // room for 8192 cores
  if (sched_getaffinity(0, sizeof(sets), sets.data()) != 0) {
    return sysconf(_SC_NPROCESSORS_ONLN);
  }
  return CPU_COUNT_S(sizeof(sets), sets.data());
}

}  // namespace

Machine within_cgroups(Machine machine, const path& root) {
  for (const auto& [controllers, own_group] : read_memberships(root)) {
    // A limit on any group above ours holds for us too.
    path group = root / "sys/fs/cgroup" / controllers;
    apply_limits(group, machine);
    for (const path& part : own_group.relative_path()) {
      apply_limits(group /= part, machine);
    }
  }
  return machine;
}

Machine measure_machine() {
  const std::int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return within_cgroups({.memory_mb = bytes >> 20, .cores = usable_cores()}, "/");
}

}  // namespace heddle::node
