#include "scheduler/node_index.h"

#include <algorithm>
#include <utility>

namespace heddle::scheduler {

std::size_t NodeGroup::add(NodeRef node) {
  if (vacant_.empty()) {
    nodes_.push_back(node);
    return nodes_.size() - 1;
  }
  const std::size_t position = vacant_.back();
  vacant_.pop_back();
  nodes_[position] = node;
  return position;
}

void NodeGroup::remove(std::size_t position) {
  fits_.set(position, {});
  vacant_.push_back(position);
}

NodeRef NodeIndex::add(NodeSpec spec) {
  count_size(spec.size, 1);
  Handle<NodeGroup>& rack = racks_by_name_[spec.rack];
  if (!rack) {
    rack = racks_.insert({});
  }
  const NodeRef added = nodes_.insert({.free = spec.size, .rack = rack});
  Node& node = nodes_[added];
  node.position = ring_.add(added);
  node.position_in_rack = racks_[rack].add(added);
  hosts_[spec.host].push_back(added);
  node.spec = std::move(spec);
  touch(added);
  return added;
}

void NodeIndex::remove(NodeRef node) {
  const Node& leaving = nodes_[node];
  HEDDLE_CHECK(leaving.containers.empty());
  count_size(leaving.spec.size, -1);
  ring_.remove(leaving.position);
  racks_[leaving.rack].remove(leaving.position_in_rack);
  if (racks_[leaving.rack].empty()) {
    racks_.erase(leaving.rack);
    racks_by_name_.erase(leaving.spec.rack);
  }
  auto& on_host = hosts_[leaving.spec.host];
  on_host.erase(std::ranges::find(on_host, node));
  if (on_host.empty()) {
    hosts_.erase(leaving.spec.host);
  }
  nodes_.erase(node);
}

void NodeIndex::resize(NodeRef node, const Resources& size) {
  Node& resized = nodes_[node];
  count_size(resized.spec.size, -1);
  count_size(size, 1);
  resized.free += size - resized.spec.size;
  resized.spec.size = size;
  touch(node);
}

void NodeIndex::count_size(const Resources& size, std::int64_t count) {
  total_ += size * count;
  free_ += size * count;
  if ((sizes_[size.amounts] += count) == 0) {
    sizes_.erase(size.amounts);
  }
}

std::size_t NodeIndex::occupy(NodeRef node, ContainerRef container, const Resources& size,
                              const ShapeTable& shapes) {
  Node& host = nodes_[node];
  host.free -= size;
  free_ -= size;
  index(host, shapes);
  host.containers.push_back(container);
  return host.containers.size() - 1;
}

ContainerRef NodeIndex::vacate(NodeRef node, std::size_t position, const Resources& size) {
  Node& host = nodes_[node];
  host.free += size;
  free_ += size;
  touch(node);
  const ContainerRef moved = host.containers.back();
  host.containers[position] = moved;
  host.containers.pop_back();
  return moved;
}

void NodeIndex::touch(NodeRef node) {
  if (!std::exchange(nodes_[node].touched, true)) {
    touched_.push_back(node);
  }
}

void NodeIndex::index(Node& node, const ShapeTable& shapes) {
  const ShapeSet fits = shapes.fitting(node.free);
  if (fits != node.fits) {
    node.fits = fits;
    ring_.set(node.position, fits);
    racks_[node.rack].set(node.position_in_rack, fits);
  }
}

std::vector<NodeRef> NodeIndex::settle(const ShapeTable& shapes) {
  std::erase_if(touched_, [this](NodeRef node) { return !nodes_.contains(node); });
  for (const NodeRef node : touched_) {
    nodes_[node].touched = false;
    index(nodes_[node], shapes);
  }
  return std::exchange(touched_, {});
}

void NodeIndex::reindex(const ShapeTable& shapes) {
  for (const NodeRef node : nodes_.handles()) {
    index(nodes_[node], shapes);
  }
}

bool NodeIndex::is_allowed(NodeRef node, const Blacklist& blacklist) const {
  return blacklist.empty() || (!blacklist.contains(nodes_[node].spec.host) &&
                               !blacklist.contains(nodes_[node].spec.rack));
}

NodeRef NodeIndex::find_anywhere(ShapeId shape, const Blacklist& blacklist) {
  return ring_.next(shape, [&](NodeRef node) { return is_allowed(node, blacklist); });
}

NodeRef NodeIndex::find_in_rack(const std::string& rack, ShapeId shape,
                                const Blacklist& blacklist) {
  const auto found = racks_by_name_.find(rack);
  if (found == racks_by_name_.end() || blacklist.contains(rack)) {
    return {};
  }
  return racks_[found->second].next(shape,
                                    [&](NodeRef node) { return is_allowed(node, blacklist); });
}

NodeRef NodeIndex::find_on_host(const std::string& host, ShapeId shape,
                                const Blacklist& blacklist) const {
  const auto found = hosts_.find(host);
  if (found == hosts_.end()) {
    return {};
  }
  for (const NodeRef node : found->second) {
    if (nodes_[node].fits.contains(shape) && is_allowed(node, blacklist)) {
      return node;
    }
  }
  return {};
}

Resources NodeIndex::largest() const {
  Resources most;
  for (const auto& [size, count] : sizes_) {
    most = max_each(most, {size});
  }
  return most;
}

bool NodeIndex::could_hold(const Resources& size, const Measure& measure) const {
  return std::ranges::any_of(sizes_,
                             [&](const auto& kind) { return measure.fits(size, {kind.first}); });
}

}  // namespace heddle::scheduler
