#include "node/service/messages.h"

#include "base/file_entry.h"
#include "base/text.h"
#include "protocol/convert.h"
#include "protocol/credentials.h"
#include "protocol/tokens.h"
#include "protocol/tracker.pb.h"

namespace heddle::node {
namespace {

Outcome<Path> read_link_name(const std::string& text) {
  if (text.size() > kMostPathBytes) {
    return refuse(FaultKind::kRefused, "A resource's name is longer than {} bytes", kMostPathBytes);
  }
  Path name;
  for (const Path& part : Path(text)) {
    if (part.empty() || part == ".") {
      continue;
    }
    if (!is_plain_name(part.native())) {
      return refuse(FaultKind::kRefused, "The resource name \"{}\" leaves the container's folder",
                    printable(text));
    }
    name /= part;
  }
  if (name.empty()) {
    return refuse(FaultKind::kRefused, "A resource has no name");
  }
  return name;
}

Outcome<Resource> read_resource(const Path& name, const proto::LocalResource& resource) {
  const proto::URL& url = resource.resource();
  if (url.file().empty() || !resource.has_type() || !resource.has_visibility()) {
    return refuse(FaultKind::kRefused, "The resource \"{}\" needs a URL, a type and a visibility",
                  printable(name.native()));
  }
  if (url.ByteSizeLong() > kMostPathBytes || resource.pattern().size() > kMostPathBytes) {
    return refuse(FaultKind::kRefused,
                  "The URL or pattern of the resource \"{}\" is longer than {} bytes",
                  printable(name.native()), kMostPathBytes);
  }
  const std::string port = url.port() > 0 ? fmt::format(":{}", url.port()) : "";
  // abfs: has its container here. A password would end up in diagnostics and command lines.
  const std::string user = url.user_info().substr(0, url.user_info().find(':'));
  return Resource{.scheme = to_lower(url.scheme()),
                  .authority = (user.empty() ? "" : user + '@') + url.host() + port,
                  .path = url.file(),
                  .modified = from_epoch_ms(resource.timestamp()),
                  .kind = static_cast<ResourceKind>(resource.type()),
                  .visibility = static_cast<Visibility>(resource.visibility()),
                  .pattern = resource.has_pattern() ? resource.pattern() : ".*"};
}

RetryPolicy read_retries(const proto::ContainerRetryContext& context) {
  RetryPolicy policy;
  if (context.retry_policy() == proto::NEVER_RETRY) {
    return policy;
  }
  constexpr std::int32_t kForEver = -1;
  policy.most =
      context.max_retries() == kForEver ? std::nullopt : std::optional(context.max_retries());
  if (context.retry_policy() == proto::RETRY_ON_SPECIFIC_ERROR_CODES) {
    policy.codes.emplace(context.error_codes().begin(), context.error_codes().end());
  }
  policy.pause = Duration(context.retry_interval());
  if (context.failures_validity_interval() > 0) {
    policy.window = Duration(context.failures_validity_interval());
  }
  return policy;
}

Outcome<> check_context(const proto::ContainerLaunchContext& context) {
  if (context.local_resources_size() > kMostResources) {
    return refuse(FaultKind::kRefused, "A container may have at most {} resources", kMostResources);
  }
  return {};
}

}  // namespace

Outcome<Grant> read_grant(const proto::ContainerTokenIdentifier& token,
                          const ResourceTypes& types) {
  // Hadoop's manager signs any name.
  if (!is_plain_name(token.app_submitter()) || token.app_submitter().contains(',')) {
    return refuse(FaultKind::kRefused, "The user name \"{}\" cannot be the name of a folder",
                  printable(token.app_submitter()));
  }
  return Grant{.id = protocol::read(token.container_id()),
               .user = token.app_submitter(),
               .resources = HEDDLE_TRY(
                   protocol::read(token.resource(), types, protocol::UnknownTypes::kIgnore)),
               .priority = token.priority().priority(),
               .version = token.version(),
               .allocation_request_id = token.allocation_request_id(),
               .label = token.node_label_expression(),
               .allocation_tags = {token.allocation_tags().begin(), token.allocation_tags().end()},
               .created = from_epoch_ms(token.creation_time()),
               .expires = from_epoch_ms(token.expiry_time_stamp()),
               .keep = protocol::read_keep_request(token)};
}

Outcome<LaunchContext> read_launch_context(const proto::ContainerLaunchContext& context) {
  HEDDLE_TRY(check_context(context));
  const auto credentials = protocol::Credentials::parse(context.tokens());
  if (!credentials) {
    return refuse(FaultKind::kRefused, "The container's credentials cannot be read: {}",
                  credentials.error().message);
  }
  LaunchContext launch{.command = {context.command().begin(), context.command().end()},
                       .credentials = credentials->serialize(),
                       .retries = read_retries(context.container_retry_context())};
  for (const proto::StringStringMap& variable : context.environment()) {
    launch.environment[variable.key()] = variable.value();
  }
  for (const proto::StringLocalResourceMap& row : context.local_resources()) {
    const Path name = HEDDLE_TRY(read_link_name(row.key()));
    launch.resources.insert_or_assign(name, HEDDLE_TRY(read_resource(name, row.value())));
  }
  return launch;
}

void write_status(const ContainerReport& report, const ResourceTypes& types,
                  proto::ContainerStatus& out) {
  const bool is_complete = report.state == ContainerState::kComplete;
  protocol::write(report.grant.id, *out.mutable_container_id());
  protocol::write(report.grant.resources, types, *out.mutable_capability());
  out.set_state(static_cast<proto::ContainerState>(report.state));
  out.set_container_sub_state(is_complete ? proto::CSS_DONE : proto::CSS_RUNNING);
  out.set_execution_type(proto::GUARANTEED);
  out.set_exit_status(report.exit_status);
  out.set_diagnostics(report.diagnostics);
}

void write_status(const ContainerReport& report, const ResourceTypes& types,
                  proto::NMContainerStatus& out) {
  const Grant& grant = report.grant;
  protocol::write(grant.id, *out.mutable_container_id());
  protocol::write(grant.resources, types, *out.mutable_resource());
  out.set_container_state(static_cast<proto::ContainerState>(report.state));
  out.set_execution_type(proto::GUARANTEED);
  out.set_container_exit_status(report.exit_status);
  out.set_diagnostics(report.diagnostics);
  out.mutable_priority()->set_priority(grant.priority);
  out.set_creation_time(epoch_ms(grant.created));
  out.set_node_label_expression(grant.label);
  out.set_version(grant.version);
  out.set_allocation_request_id(grant.allocation_request_id);
  out.mutable_allocation_tags()->Assign(grant.allocation_tags.begin(), grant.allocation_tags.end());
}

void write_usage(const Usage& usage, proto::ResourceUtilization& out) {
  const auto megabytes = [](std::int64_t bytes) {
    return static_cast<std::int32_t>(std::min<std::int64_t>(bytes >> 20, INT32_MAX));
  };
  out.set_pmem(megabytes(usage.resident_bytes));
  out.set_vmem(megabytes(usage.virtual_bytes));
  out.set_cpu(static_cast<float>(usage.cores));
}

}  // namespace heddle::node
