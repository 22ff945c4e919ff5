#include "cli/node_client.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "protocol/convert.h"

namespace heddle::cli {
namespace {

constexpr std::size_t kMostCallsAtOnce = 64;

}  // namespace

Result<std::vector<NodeClient>> NodeClient::all(ManagerClient& manager) {
  proto::GetClusterNodesRequest request;
  for (const auto state : {proto::NS_RUNNING, proto::NS_UNHEALTHY, proto::NS_DECOMMISSIONING}) {
    request.add_node_states(state);
  }
  const auto response = HEDDLE_TRY(plainly(manager.call(protocol::kGetClusterNodes, request)));
  std::vector<NodeClient> nodes;
  for (const proto::NodeReport& node : response.node_reports()) {
    nodes.emplace_back(protocol::read(node.node_id()), node.http_address(), manager.user());
  }
  std::ranges::sort(nodes, {}, &NodeClient::id);
  return nodes;
}

void in_parallel(std::size_t count, const std::function<void(std::size_t)>& visit) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads;
  while (threads.size() < std::min(count, kMostCallsAtOnce)) {
    threads.emplace_back([&] {
      for (std::size_t number = next++; number < count; number = next++) {
        visit(number);
      }
    });
  }
}

}  // namespace heddle::cli
