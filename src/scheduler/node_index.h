#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "model/resources.h"
#include "scheduler/fit_tree.h"
#include "scheduler/measure.h"
#include "scheduler/refs.h"
#include "scheduler/shape_table.h"

namespace heddle::scheduler {

struct NodeSpec {
  std::string host;
  std::string rack;
  Resources size;
};

// Hosts and racks that an application rules out.
using Blacklist = absl::btree_set<std::string>;

// Nodes that take their turn in a ring, so that work spreads.
class NodeGroup {
 public:
  std::size_t add(NodeRef node);
  void remove(std::size_t position);
  void set(std::size_t position, const ShapeSet& fits) { fits_.set(position, fits); }

  [[nodiscard]] bool empty() const { return vacant_.size() == nodes_.size(); }
  [[nodiscard]] const ShapeSet& fits() const { return fits_.anywhere(); }

  // The next node that has room for the shape and is acceptable, if there is one.
  NodeRef next(ShapeId shape, auto acceptable) {
    const std::size_t start = cursor_;
    for (const auto& [from, end] : {std::pair(start, nodes_.size()), std::pair(0UL, start)}) {
      for (auto at = fits_.next(shape, from); at && *at < end; at = fits_.next(shape, *at + 1)) {
        if (acceptable(nodes_[*at])) {
          cursor_ = *at + 1;
          return nodes_[*at];
        }
      }
    }
    return {};
  }

 private:
  FitTree fits_;
  std::vector<NodeRef> nodes_;
  std::vector<std::size_t> vacant_;
  std::size_t cursor_ = 0;
};

struct Node {
  Resources free;  // negative in a type that is not counted, or after the node has shrunk
  ShapeSet fits;
  std::vector<ContainerRef> containers;
  bool touched = false;
  NodeSpec spec;
  Handle<NodeGroup> rack;
  std::size_t position = 0;
  std::size_t position_in_rack = 0;
};

// The usable nodes, indexed by the shapes that they have room for.
class NodeIndex {
 public:
  NodeRef add(NodeSpec spec);
  void remove(NodeRef node);
  void resize(NodeRef node, const Resources& size);

  // A container takes room, at the returned position of the node's list.
  std::size_t occupy(NodeRef node, ContainerRef container, const Resources& size,
                     const ShapeTable& shapes);

  // Returns the container that has moved into the position, or the one that left it.
  ContainerRef vacate(NodeRef node, std::size_t position, const Resources& size);

  // Indexes the room that has come free, and returns the nodes that have it.
  std::vector<NodeRef> settle(const ShapeTable& shapes);
  void reindex(const ShapeTable& shapes);

  // Each finds a node with room for the shape that is not blacklisted, if there is one.
  NodeRef find_anywhere(ShapeId shape, const Blacklist& blacklist);
  NodeRef find_in_rack(const std::string& rack, ShapeId shape, const Blacklist& blacklist);
  NodeRef find_on_host(const std::string& host, ShapeId shape, const Blacklist& blacklist) const;

  [[nodiscard]] const Slab<Node>& all() const { return nodes_; }
  [[nodiscard]] const ShapeSet& fits() const { return ring_.fits(); }
  [[nodiscard]] const Resources& total() const { return total_; }
  [[nodiscard]] const Resources& free() const { return free_; }

  // The most that any node has of each resource.
  [[nodiscard]] Resources largest() const;
  [[nodiscard]] bool could_hold(const Resources& size, const Measure& measure) const;

 private:
  void count_size(const Resources& size, std::int64_t count);
  void touch(NodeRef node);
  void index(Node& node, const ShapeTable& shapes);
  [[nodiscard]] bool is_allowed(NodeRef node, const Blacklist& blacklist) const;

  Slab<Node> nodes_;
  NodeGroup ring_;
  Slab<NodeGroup> racks_;
  absl::flat_hash_map<std::string, Handle<NodeGroup>> racks_by_name_;
  absl::flat_hash_map<std::string, absl::InlinedVector<NodeRef, 1>> hosts_;
  absl::btree_map<decltype(Resources::amounts), std::int64_t> sizes_;
  Resources total_;
  Resources free_;
  std::vector<NodeRef> touched_;
};

}  // namespace heddle::scheduler
