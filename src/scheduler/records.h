#pragma once

#include <absl/container/btree_map.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/ids.h"
#include "model/usage.h"
#include "scheduler/line.h"
#include "scheduler/node_index.h"
#include "scheduler/refs.h"
#include "scheduler/wishes.h"

namespace heddle::scheduler {

struct ApplicationSpec {
  ApplicationId id;
  std::string user;
  std::int32_t priority = 0;
  Resources master_size;  // what it counts against the limit on masters
};

struct Application {
  ApplicationSpec spec;
  std::uint64_t arrival = 0;
  MemberRef member;
  bool admitted = false;
  Usage usage;  // without its master's share
  absl::btree_map<AskKey, AskRef> asks;
  absl::btree_map<ShapeId, std::int32_t> asks_by_shape;
  std::size_t named_places = 0;
  Blacklist blacklist;
  std::vector<ContainerRef> uncollected;  // some may have been taken back since

  [[nodiscard]] AppRank rank() const { return {-std::int64_t{spec.priority}, arrival}; }
};

// What an application wants under one key. Its rows for hosts and racks are not further demand:
// they say where the containers that are counted in `wanted` should go.
struct Ask {
  AppRef application;
  AskKey key;
  Resources size;
  std::int32_t wanted = 0;
  std::int32_t uncollected = 0;
  std::optional<ShapeId> shape;  // while any are wanted
  std::optional<Ticket> ticket;  // while it stands in the line
  Wishes wishes;
};

// Which of its ask's wishes a grant has used up.
struct Match {
  bool host = false;
  bool rack = false;
  bool rack_any_node = false;
};

struct Container {
  Resources size;
  NodeRef node;
  AppRef application;  // none, once only the node is charged for it
  AskRef ask;          // until it is collected
  AskKey key;
  Match match;
  std::uint32_t position_on_node = 0;
};

}  // namespace heddle::scheduler
