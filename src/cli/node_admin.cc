#include "cli/node_admin.h"

#include <absl/strings/str_join.h>

#include <chrono>
#include <cstdio>
#include <thread>

#include "base/text.h"
#include "config/site.h"
#include "protocol/convert.h"

namespace heddle::cli {
namespace {

// For the manager to end the decommissioning by itself.
constexpr std::int64_t kExtraSeconds = 5;

template <class Number>
Result<Number> read_whole(std::string_view text, std::string_view what, Number least = 0) {
  const std::optional<Number> number = parse_number<Number>(trim(text));
  if (!number || *number < least) {
    return fail("\"{}\" is no {}", printable(text), what);
  }
  return *number;
}

// The manager knows the further types, and their units.
Result<> set_amount(std::string_view name, std::string_view amount, proto::Resource& out) {
  const std::string kind = to_lower(name);
  if (kind == "memory-mb" || kind == "memory") {
    out.set_memory(HEDDLE_TRY(config::parse_size(amount, config::kMegabyte)));
  } else if (kind == "vcores") {
    out.set_virtual_cores(HEDDLE_TRY(read_whole<std::int32_t>(amount, "number of vcores")));
  } else {
    const std::size_t units = std::min(amount.find_first_not_of("0123456789"), amount.size());
    proto::ResourceInformation& entry = *out.add_resource_value_map();
    entry.set_key(std::string(name));
    entry.set_value(HEDDLE_TRY(read_whole<std::int64_t>(amount.substr(0, units), "amount")));
    if (units < amount.size()) {
      entry.set_units(std::string(trim(amount.substr(units))));
    }
  }
  return {};
}

Result<> set_amounts(std::string_view pairs, proto::Resource& out) {
  for (const std::string& pair : split_list(pairs)) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string::npos) {
      return fail("\"{}\" is not name=amount, as in memory-mb=4096,vcores=2", printable(pair));
    }
    HEDDLE_TRY(set_amount(trim(pair.substr(0, equals)), trim(pair.substr(equals + 1)), out));
  }
  return {};
}

Result<std::vector<std::string>> still_decommissioning(ManagerClient& manager) {
  const auto response =
      HEDDLE_TRY(plainly(manager.call(protocol::kCheckForDecommissioningNodes, {})));
  std::vector<std::string> nodes;
  for (const proto::NodeId& id : response.decommissioning_nodes()) {
    nodes.push_back(printable(to_string(protocol::read(id))));
  }
  return nodes;
}

}  // namespace

Result<proto::UpdateNodeResourceRequest> parse_node_size(const std::vector<std::string>& words) {
  const std::size_t before_timeout = words.size() > 1 && words[1].contains('=') ? 2 : 3;
  if (words.size() < before_timeout || words.size() > before_timeout + 1) {
    return fail("write HOST:PORT MB VCORES [TIMEOUT], or HOST:PORT name=amount,... [TIMEOUT]");
  }
  const std::optional<NodeId> id = parse_node_id(trim(words[0]));
  if (!id) {
    return fail("\"{}\" is not host:port; node -list shows the ids", printable(words[0]));
  }
  proto::UpdateNodeResourceRequest request;
  proto::NodeResourceMap& entry = *request.add_node_resource_map();
  protocol::write(*id, *entry.mutable_node_id());
  proto::ResourceOption& option = *entry.mutable_resource_option();
  HEDDLE_TRY(set_amounts(
      before_timeout == 2 ? words[1] : fmt::format("memory-mb={},vcores={}", words[1], words[2]),
      *option.mutable_resource()));
  const std::string timeout = words.size() > before_timeout ? words.back() : "-1";
  option.set_over_commit_timeout(HEDDLE_TRY(read_whole(timeout, "timeout in milliseconds", -1)));
  return request;
}

Result<> decommission_gracefully(ManagerClient& manager, std::int32_t seconds, bool waits) {
  proto::RefreshNodesRequest request;
  request.set_decommission_type(proto::RefreshNodesRequest::GRACEFUL);
  request.set_decommission_timeout(seconds);
  HEDDLE_TRY(plainly(manager.call(protocol::kRefreshNodes, request)));
  if (!waits) {
    return {};
  }
  for (std::int64_t waited = 0; seconds < 0 || waited < seconds + kExtraSeconds; ++waited) {
    const std::vector<std::string> nodes = HEDDLE_TRY(still_decommissioning(manager));
    if (nodes.empty()) {
      fmt::print("Graceful decommissioning completed in {} seconds.\n", waited);
      return {};
    }
    fmt::print("Nodes '{}' are still decommissioning.\n", absl::StrJoin(nodes, ","));
    std::fflush(stdout);
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
  fmt::print(
      "Graceful decommissioning not completed in {} seconds, issuing forceful decommissioning "
      "command.\n",
      seconds);
  request.set_decommission_type(proto::RefreshNodesRequest::FORCEFUL);
  HEDDLE_TRY(plainly(manager.call(protocol::kRefreshNodes, request)));
  return {};
}

}  // namespace heddle::cli
