#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

#include "base/slab.h"
#include "model/ratio.h"

namespace heddle::scheduler {

struct Application;
struct Ask;
struct Container;
struct Member;
struct Node;
struct Reservation;

using AppRef = Handle<Application>;
using AskRef = Handle<Ask>;
using ContainerRef = Handle<Container>;
using MemberRef = Handle<Member>;
using NodeRef = Handle<Node>;
using ReservationRef = Handle<Reservation>;

// An index into QueuePlan::queues.
using QueueIndex = std::size_t;
inline constexpr QueueIndex kRootQueue = 0;

// Each partition is a pool. One more holds the nodes of all partitions that lend their idle room.
using PoolIndex = std::size_t;
inline constexpr PoolIndex kDefaultPool = 0;
inline constexpr PoolIndex kLendingPool = 1;

// A user in a leaf.
struct Membership {
  MemberRef member;
  QueueIndex leaf = 0;
  Ratio weight = Ratio::whole();
};

// Tells one application's requests apart. The lower one is served first.
struct AskKey {
  std::int32_t priority = 0;
  std::int64_t request_id = -1;
  std::uint64_t growth = 0;  // for more room for a running container: that container's serial

  auto operator<=>(const AskKey&) const = default;
};

// An application's place in its queue. The lower one is served first.
struct AppRank {
  double load = 0;  // under fair ordering
  std::int64_t negated_priority = 0;
  std::uint64_t arrival = 0;

  auto operator<=>(const AppRank&) const = default;
};

struct AskRank {
  AppRank application;
  AskKey key;

  auto operator<=>(const AskRank&) const = default;
};

}  // namespace heddle::scheduler
