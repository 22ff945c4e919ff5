#include "node/service/start_terms.h"

#include "base/text.h"
#include "node/shuffle/wire.h"
#include "protocol/containers.pb.h"
#include "protocol/tokens.pb.h"

namespace heddle::node {
namespace {

// An aggregated log has room for an access list of this many bytes, whatever they are.
constexpr std::size_t kMostAclBytes = 20'000;
constexpr std::size_t kMostLogContextBytes = 64 << 10;

Outcome<> read_access_lists(const proto::ContainerLaunchContext& context, LogTerms& terms) {
  for (const proto::ApplicationACLMap& row : context.application_acls()) {
    if (row.acl().size() > kMostAclBytes) {
      return refuse(FaultKind::kRefused, "An access list is longer than {} bytes", kMostAclBytes);
    }
    (row.access_type() == proto::APPACCESS_VIEW_APP ? terms.viewers : terms.modifiers) = row.acl();
  }
  return {};
}

Outcome<> read_log_context(const proto::LogAggregationContext& context, LogTerms& terms) {
  if (context.ByteSizeLong() > kMostLogContextBytes) {
    return refuse(FaultKind::kRefused, "The log aggregation context is longer than {} bytes",
                  kMostLogContextBytes);
  }
  terms.at_end = {context.include_pattern(), context.exclude_pattern()};
  terms.rolled.include = context.rolled_logs_include_pattern();
  // The field's default would exclude every file, and Hadoop never uses it.
  if (context.has_rolled_logs_exclude_pattern()) {
    terms.rolled.exclude = context.rolled_logs_exclude_pattern();
  }
  terms.policy = context.log_aggregation_policy_class_name();
  if (context.has_log_aggregation_policy_parameters()) {
    terms.policy_parameters = context.log_aggregation_policy_parameters();
  }
  return {};
}

// The shuffle is the only service there is, under whatever names.
Outcome<protocol::MasterKey> read_service_data(const proto::StringBytesMap& row,
                                               const NodeAddress& node) {
  const std::string name = printable(keep_tail(row.key(), 200));
  if (!node.services.contains(row.key())) {
    return refuse(FaultKind::kRefused,
                  "The auxService:{} does not exist on this node. Heddle has only "
                  "mapreduce_shuffle, where yarn.nodemanager.aux-services names it",
                  name);
  }
  Result<protocol::MasterKey> key = parse_job_key(row.value());
  if (!key) {
    return refuse(FaultKind::kRefused, "The job token for {} cannot be read: {}", name,
                  key.error().message);
  }
  return *std::move(key);
}

}  // namespace

Outcome<> read_start_terms(const proto::ContainerTokenIdentifier& token,
                           const proto::ContainerLaunchContext& request, const NodeAddress& node,
                           LaunchContext& context) {
  context.is_master =
      token.has_container_type() && token.container_type() == proto::APPLICATION_MASTER;
  HEDDLE_TRY(read_log_context(token.log_aggregation_context(), context.logs));
  for (const proto::StringBytesMap& row : request.service_data()) {
    context.shuffle_key = HEDDLE_TRY(read_service_data(row, node));
  }
  return read_access_lists(request, context.logs);
}

}  // namespace heddle::node
