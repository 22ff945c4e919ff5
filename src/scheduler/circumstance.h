#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <variant>

#include "model/ids.h"
#include "model/resources.h"

// What keeps a request waiting, or would end the wait, without being a limit that refuses it.
namespace heddle::scheduler {

// Enough is free, but not on any one node.
struct Fragmented {
  Resources roomiest;
};

// Its strict locality or its blacklist leaves no node that is large enough, even when empty.
struct NoAllowedNode {
  std::size_t named_places = 0;
  std::size_t blacklisted = 0;
};

struct ApplicationsAhead {
  std::string queue;
  std::size_t count = 0;
  ApplicationId first;
  std::int32_t highest_priority = 0;
};

struct QueuesAhead {
  std::size_t count = 0;
  std::string first;
};

struct ReservedForOthers {
  std::size_t nodes = 0;
  ApplicationId first;
};

struct HoldsReservation {
  std::string host;
  Resources free;
};

struct RoomIsComingFree {
  std::size_t containers = 0;
};

struct IdleInOtherPartition {
  std::string label;
  Resources free;
};

struct UnhealthyNodes {
  std::size_t count = 0;
  Resources size;
  NodeId first;
  std::string report;
};

// The queue is under its guarantee, and nothing takes room back for it.
struct PreemptionIsOff {
  enum class Cause { kDisabled, kOnlyObserves, kNoTimeout };

  Cause cause = Cause::kDisabled;
  std::string queue;
  Resources used;
  Resources guarantee;
};

using Circumstance = std::variant<Fragmented, NoAllowedNode, ApplicationsAhead, QueuesAhead,
                                  ReservedForOthers, HoldsReservation, RoomIsComingFree,
                                  IdleInOtherPartition, UnhealthyNodes, PreemptionIsOff>;

// As for a Refusal.
std::string describe(const Circumstance& circumstance, const ResourceTypes& types);
std::string_view name_of(const Circumstance& circumstance);

}  // namespace heddle::scheduler
