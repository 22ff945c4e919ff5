#include "check/sizes.h"

#include <algorithm>

#include "config/resource_types.h"
#include "model/configured_labels.h"
#include "model/division.h"

namespace heddle::check {
namespace {

constexpr Resources kAssumedNode = Resources::of(8192, 8);

struct NodeSize {
  Resources amounts;
  bool is_configured = false;
};

NodeSize size_of_node(config::Site& site, const ResourceTypes& types) {
  const config::NodeResources offered = config::read_node_resources(site, types);
  NodeSize node{.is_configured = offered[kMemory].has_value()};
  for (std::size_t type = 0; type < types.size(); ++type) {
    node.amounts[type] = std::min(offered[type].value_or(kAssumedNode[type]), kMaxResourceAmount);
  }
  return node;
}

// How many nodes it takes to hold `wanted`, of the types that nodes offer.
std::int64_t nodes_to_hold(const Resources& wanted, const Resources& node) {
  std::int64_t count = 0;
  for (std::size_t type = 0; type < kMaxResourceTypes; ++type) {
    if (node[type] > 0) {
      count = std::max(count, (wanted[type] + node[type] - 1) / node[type]);
    }
  }
  return std::min(count, kMaxNodes);
}

// In a smaller partition, capacities that are amounts would shrink.
Resources promised_amounts(const QueuePlan& plan, const std::string& label) {
  Resources sum;
  for (const std::size_t child : plan.queues.front().children) {
    sum += amounts_of(plan.queues[child].in(label).capacity.value);
  }
  return sum;
}

std::string describe_nodes(const ResourceTypes& types, std::int64_t count, const NodeSize& node) {
  return fmt::format("{} node{} of {}, {}", count, count == 1 ? "" : "s",
                     types.describe(node.amounts),
                     node.is_configured ? "as in the files" : "since the files give no memory");
}

Result<Partition> size_partition(const QueuePlan& plan, const std::string& label,
                                 const GivenSize& given, const NodeSize& node) {
  const ResourceTypes& types = plan.resource_types;
  if (given.nodes && (*given.nodes < 1 || *given.nodes > kMaxNodes)) {
    return fail("a partition has from 1 to {} nodes", kMaxNodes);
  }
  Resources unnamed;
  unnamed.amounts.fill(-1);
  Partition partition{.label = label,
                      .size = HEDDLE_TRY(config::parse_resources(given.amounts, types, unnamed))};
  if (std::ranges::max(partition.size.amounts) > kMaxResourceAmount) {
    return fail("\"{}\": an amount is at most {}", given.amounts, kMaxResourceAmount);
  }
  const Resources named = max_each(partition.size, {});
  const std::int64_t count = given.nodes.value_or(
      given.amounts.empty()
          ? std::max(kAssumedNodes, nodes_to_hold(promised_amounts(plan, label), node.amounts))
          : nodes_to_hold(named, node.amounts));
  for (std::size_t type = 0; type < kMaxResourceTypes; ++type) {
    if (partition.size[type] < 0) {
      partition.size[type] = node.amounts[type] * count;
    }
  }
  if (partition.size != named) {
    partition.assumption = (given.amounts.empty() ? "" : "for what was not given, ") +
                           describe_nodes(types, count, node);
  }
  return partition;
}

}  // namespace

Result<std::vector<Partition>> size_partitions(config::Site& site, const QueuePlan& plan,
                                               const GivenSizes& given) {
  GivenSizes all = given;
  all.try_emplace("");
  for (const std::string& label : configured_labels(plan)) {
    all.try_emplace(label);
  }
  for (const QueueSpec& queue : plan.queues) {
    for (const std::string& label :
         queue.accessible_labels.value.value_or(std::set<std::string>())) {
      all.try_emplace(label);
    }
  }
  const NodeSize node = size_of_node(site, plan.resource_types);
  std::vector<Partition> partitions;
  for (const auto& [label, size] : all) {
    partitions.push_back(HEDDLE_TRY(size_partition(plan, label, size, node)));
  }
  return partitions;
}

}  // namespace heddle::check
