#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "view/snapshot.h"

// What no snapshot has, as it changes too often. The owner is asked for it, a page at a time.
namespace heddle::view {

// Part of a list.
struct Window {
  std::size_t offset = 0;
  std::size_t limit = 0;
};

struct ContainersOf {
  ApplicationId application;
  Window window;
};

struct ContainersOn {
  NodeId node;
  Window window;
};

// The nodes that may have an application's logs or kept files.
struct NodesOf {
  ApplicationId application;
  Window window;
};

using HoldingsQuery = std::variant<ContainersOf, ContainersOn, NodesOf>;

struct ContainerRow {
  ContainerId id;
  NodeId node;
  Resources size;
  std::int32_t priority = 0;
  Timestamp created;
};

// In the order of their ids. Empty for an unknown application or node.
struct Holdings {
  std::vector<ContainerRow> containers;
  std::vector<NodeId> nodes;
  std::size_t total = 0;  // inside the window and outside
};

// Like Source, with a snapshot of the same moment.
using HoldingsReceiver = std::move_only_function<void(std::shared_ptr<const Snapshot>, Holdings)>;
using HoldingsSource = std::function<void(HoldingsQuery, HoldingsReceiver)>;

}  // namespace heddle::view
