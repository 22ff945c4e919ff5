#include "node/limits/usage.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <utility>

#include "node/limits/kernel_files.h"

namespace heddle::node {
namespace {

constexpr std::int64_t kKilobyte = 1024;

std::int64_t busy_ticks() {
  std::ifstream totals("/proc/stat");
  std::string label;
  std::array<std::int64_t, 3> user_nice_system{};
  totals >> label >> user_nice_system[0] >> user_nice_system[1] >> user_nice_system[2];
  return user_nice_system[0] + user_nice_system[1] + user_nice_system[2];
}

std::int64_t machine_bytes(std::string_view name) {
  return read_named_number("/proc/meminfo", name).value_or(0) * kKilobyte;
}

// Once a process's first thread has ended, only the folders of the others show its memory.
Path memory_folder_of(const ProcessRow& process) {
  Path folder = Path("/proc") / std::to_string(process.pid);
  if (process.is_zombie) {
    std::error_code error;
    for (std::filesystem::directory_iterator thread(folder / "task", error), end;
         !error && thread != end; thread.increment(error)) {
      if (thread->path().filename() != folder.filename()) {
        return thread->path();
      }
    }
  }
  return folder;
}

std::int64_t resident_bytes_in(const Path& folder) {
  return read_named_number(folder / "status", "VmRSS:").value_or(0) * kKilobyte;
}

}  // namespace

Usage& Usage::operator+=(const Usage& other) {
  resident_bytes += other.resident_bytes;
  virtual_bytes += other.virtual_bytes;
  cores += other.cores;
  return *this;
}

Census::Census() {
  for (const ProcessRow& row : all_processes()) {
    by_id_.emplace(row.pid, row);
    children_.emplace(row.parent, row.pid);
  }
}

std::vector<ProcessRow> Census::family_of(pid_t head) const {
  std::vector<ProcessRow> family;
  if (const auto found = by_id_.find(head); found != by_id_.end()) {
    family.push_back(found->second);
  }
  for (std::size_t next = 0; next < family.size(); ++next) {
    const auto [first, last] = children_.equal_range(family[next].pid);
    for (auto child = first; child != last; ++child) {
      // An id that was used again while /proc was read could make a loop, and only through the
      // head.
      if (child->second != head) {
        family.push_back(by_id_.at(child->second));
      }
    }
  }
  return family;
}

double CpuGauge::cores(std::int64_t ticks, Instant now) {
  const Instant before = std::exchange(read_, now);
  const std::int64_t spent = std::max<std::int64_t>(ticks - std::exchange(ticks_, ticks), 0);
  if (before == Instant() || before == now) {
    return 0;
  }
  const double seconds = std::chrono::duration<double>(now - before).count();
  return static_cast<double>(spent) / static_cast<double>(sysconf(_SC_CLK_TCK)) / seconds;
}

std::int64_t resident_bytes(const ProcessRow& process) {
  return process.is_zombie ? resident_bytes_in(memory_folder_of(process))
                           : process.resident_pages * sysconf(_SC_PAGESIZE);
}

std::int64_t proportional_bytes(const ProcessRow& process) {
  const Path folder = memory_folder_of(process);
  if (const auto kilobytes = read_named_number(folder / "smaps_rollup", "Pss:")) {
    return *kilobytes * kKilobyte;
  }
  // Either it has gone, or it does not let us look.
  return resident_bytes_in(folder);
}

Usage machine_usage(CpuGauge& gauge, Instant now) {
  const std::int64_t resident = machine_bytes("MemTotal:") - machine_bytes("MemAvailable:");
  return {.resident_bytes = resident,
          .virtual_bytes = resident + machine_bytes("SwapTotal:") - machine_bytes("SwapFree:"),
          .cores = gauge.cores(busy_ticks(), now)};
}

}  // namespace heddle::node
