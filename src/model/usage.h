#pragma once

#include <cstdint>

#include "model/resources.h"

namespace heddle {

// What an application, a user or a queue holds and waits for.
struct Usage {
  Resources used;
  Resources reserved;
  Resources promised;  // the part of `reserved` for which containers have been preempted
  Resources pending;
  Resources masters;  // what counts against the limit on masters
  std::int64_t containers = 0;
  std::int64_t reserved_containers = 0;
  std::int64_t pending_containers = 0;

  // A negative `times` takes away.
  void add(const Usage& other, std::int64_t times = 1) {
    used += other.used * times;
    reserved += other.reserved * times;
    promised += other.promised * times;
    pending += other.pending * times;
    masters += other.masters * times;
    containers += other.containers * times;
    reserved_containers += other.reserved_containers * times;
    pending_containers += other.pending_containers * times;
  }

  bool operator==(const Usage&) const = default;
};

// What preemption has cost an application.
struct Losses {
  Resources size;
  std::int64_t containers = 0;  // masters among them
  std::int64_t masters = 0;
  Resources resource_seconds;
};

}  // namespace heddle
