#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

#include "base/slab.h"

namespace heddle::scheduler {

struct Application;
struct Ask;
struct Container;
struct Member;
struct Node;

using AppRef = Handle<Application>;
using AskRef = Handle<Ask>;
using ContainerRef = Handle<Container>;
using MemberRef = Handle<Member>;
using NodeRef = Handle<Node>;

// An index into QueuePlan::queues.
using QueueIndex = std::size_t;
inline constexpr QueueIndex kRootQueue = 0;

// Tells one application's requests apart. The lower one is served first.
struct AskKey {
  std::int32_t priority = 0;
  std::int64_t request_id = -1;

  auto operator<=>(const AskKey&) const = default;
};

// An application's place in its queue. The lower one is served first.
struct AppRank {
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
