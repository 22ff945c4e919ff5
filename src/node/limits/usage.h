#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <vector>

#include "base/time.h"
#include "node/system/process_table.h"

namespace heddle::node {

struct Usage {
  std::int64_t resident_bytes = 0;
  std::int64_t virtual_bytes = 0;
  double cores = 0;  // busy, on average, since the look before

  Usage& operator+=(const Usage& other);
};

// The machine's processes at one moment.
class Census {
 public:
  Census();

  // The process, if it is there, and then its descendants.
  [[nodiscard]] std::vector<ProcessRow> family_of(pid_t head) const;

 private:
  std::map<pid_t, ProcessRow> by_id_;
  std::multimap<pid_t, pid_t> children_;
};

// Turns a count of CPU ticks that only grows into the cores that are busy.
class CpuGauge {
 public:
  double cores(std::int64_t ticks, Instant now);

 private:
  std::int64_t ticks_ = 0;
  Instant read_;
};

// What a process has in memory. A page that several have is counted for each.
std::int64_t resident_bytes(const ProcessRow& process);

// The same, with each such page divided among them. To find this out costs far more.
std::int64_t proportional_bytes(const ProcessRow& process);

// Of the whole machine. Virtual memory is that and swap together.
Usage machine_usage(CpuGauge& gauge, Instant now);

}  // namespace heddle::node
