// The part of Cluster that gives nodes the sizes that the operator asks for.

#include <algorithm>

#include "cluster/cluster.h"

namespace heddle::cluster {
namespace {

// Whether something of this size holds any of what is lacking.
bool would_relieve(const Resources& size, const Resources& free, std::size_t counted_types) {
  for (std::size_t type = 0; type < counted_types; ++type) {
    if (free[type] < 0 && size[type] > 0) {
      return true;
    }
  }
  return false;
}

}  // namespace

Outcome<> Cluster::resize_nodes(const NodeSizes& sizes) {
  for (const auto& [id, size] : sizes) {
    if (const Node* node = find(id); node == nullptr || node->has_departed()) {
      return refuse(FaultKind::kRefused,
                    "No size was changed, because of the unrecognized node {}; node -list -all "
                    "shows the ids",
                    to_string(id));
    }
  }
  for (const auto& [id, size] : sizes) {
    resize_node(nodes_by_id_.at(id), size, true);
  }
  journal_.call = {.kind = Call::Kind::kChange, .needs = journal_.last_node_write};
  return {};
}

void Cluster::fix_node_sizes(NodeSizes sizes) {
  fixed_sizes_ = std::move(sizes);
  for (const auto& [id, size] : fixed_sizes_) {
    if (const Node* node = find(id); node != nullptr && !node->has_departed()) {
      resize_node(nodes_by_id_.at(id), size, false);
    }
  }
  journal_.call = {.kind = Call::Kind::kChange, .needs = journal_.last_node_write};
}

// A size that is not given by a call comes from a file, which a successor reads for itself.
void Cluster::resize_node(NodeRef ref, const NodeSize& size, bool is_given) {
  Node& node = nodes_[ref];
  node.has_given_size = is_given;
  save(node.status.address->id);
  const Resources capacity = size.applied_to(node.status.capacity);
  if (std::exchange(node.status.capacity, capacity) != capacity) {
    notice(false, "Node {} now has {}", node.status.address->rpc_address,
           scheduler_.plan().resource_types.describe(capacity));
    if (node.seat) {
      scheduler_.change_node(node.seat, capacity, node.status.label);
    }
    order(ref, ResizeNode{std::make_shared<const Resources>(capacity)});
    touch(ref);
  }
  end_overcommit(node);
  if (size.overcommit_timeout && node.seat && !node.drain) {
    node.overcommit = {.deadline = now_.instant + *size.overcommit_timeout};
    review_at(ref, now_.instant);
  }
}

void Cluster::end_overcommit(Node& node) {
  for (const ContainerId& id : std::exchange(node.overcommit, {}).value_or(Overcommit()).warned) {
    if (const AppRef owner = find_live(id.attempt.application)) {
      applications_[owner].session.overcommitted.erase(key_of(id));
    }
  }
}

// The youngest first and masters last, until the rest fit.
std::vector<ContainerId> Cluster::choose_excess(const Node& node) const {
  const scheduler::Node& seated = scheduler_.nodes().all()[node.seat];
  Resources free = seated.free;
  std::vector<scheduler::ContainerRef> live;
  for (const scheduler::ContainerRef ref : seated.containers) {
    // One that its master has yet to hear of is the youngest, and goes as soon as it has.
    const scheduler::Container& container = scheduler_.containers()[ref];
    if (container.application && !container.ask) {
      live.push_back(ref);
    } else {
      free += container.size;
    }
  }
  std::ranges::sort(live, std::greater(), [this](scheduler::ContainerRef ref) {
    return std::pair(!scheduler_.containers()[ref].is_master, scheduler_.containers()[ref].serial);
  });
  std::vector<ContainerId> excess;
  for (const scheduler::ContainerRef ref : live) {
    const Resources& size = scheduler_.containers()[ref].size;
    if (would_relieve(size, free, scheduler_.measure().counted_types())) {
      free += size;
      excess.push_back(containers_[ref].id);
    }
  }
  return excess;
}

// Chosen anew each time: any container that ends may spare another.
void Cluster::review_overcommit(NodeRef ref) {
  Node& node = nodes_[ref];
  const Instant deadline = node.overcommit->deadline;
  end_overcommit(node);
  const scheduler::Node& seated = scheduler_.nodes().all()[node.seat];
  if (!would_relieve(seated.spec.size - seated.free, seated.free,
                     scheduler_.measure().counted_types())) {
    return;
  }
  node.overcommit = {.deadline = deadline, .warned = choose_excess(node)};
  const bool is_due = now_.instant >= deadline;
  for (const ContainerId& id : node.overcommit->warned) {
    // The end of its master may have stopped it already.
    const scheduler::ContainerRef container = find_container(id);
    if (container && is_due) {
      preempt(container, fmt::format("Container preempted, because node {} was made smaller",
                                     node.status.address->rpc_address));
    } else if (container) {
      applications_[find_live(id.attempt.application)].session.overcommitted.insert(key_of(id));
    }
  }
  const Instant next = now_.instant + settings_.heartbeat_interval;
  review_at(ref, is_due ? next : std::min(next, deadline));
}

}  // namespace heddle::cluster
