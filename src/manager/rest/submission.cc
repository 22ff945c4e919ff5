#include "manager/rest/submission.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include "base/text.h"
#include "config/values.h"
#include "hdfs/url.h"
#include "protocol/convert.h"
#include "protocol/credentials.h"
#include "protocol/writable.h"
#include "web/url.h"

namespace heddle::manager::rest {
namespace {

using web::Form;

Result<std::string> word_in(const Form& form, const char* fallback) {
  const std::string word(trim(HEDDLE_TRY(form.text(""))));
  return word.empty() ? fallback : word;
}

Result<std::string> constant_in(const Form& form) {
  return absl::AsciiStrToUpper(std::string(trim(HEDDLE_TRY(form.text()))));
}

// Hadoop takes both alphabets.
Result<std::string> bytes_in(const Form& form) {
  const std::string text = absl::StrReplaceAll(HEDDLE_TRY(form.text()), {{"+", "-"}, {"/", "_"}});
  std::string bytes;
  if (!absl::WebSafeBase64Unescape(text, &bytes)) {
    return fail("{} is not Base64", form.path());
  }
  return bytes;
}

// The items of {"commands": {"command": [...]}}. The inner name may be left out.
std::vector<Form> wrapped_items(const Form& list, std::string_view name) {
  const bool is_bare = list.is_list() || !trim(list.text("").value_or("")).empty();
  return is_bare ? list.items() : list[name].items();
}

Result<proto::Token> read_token(std::string_view bytes) {
  proto::Token token;
  token.set_identifier(HEDDLE_TRY(protocol::take_item(bytes)));
  token.set_password(HEDDLE_TRY(protocol::take_item(bytes)));
  token.set_kind(HEDDLE_TRY(protocol::take_item(bytes)));
  token.set_service(HEDDLE_TRY(protocol::take_item(bytes)));
  return token;
}

Result<std::string> read_credentials(const Form& form) {
  protocol::Credentials credentials;
  for (const auto& [alias, value] : HEDDLE_TRY(form["tokens"].entries())) {
    const Result<proto::Token> token = read_token(HEDDLE_TRY(bytes_in(value)));
    if (!token) {
      return fail("{} is not a token: {}", value.path(), token.error().message);
    }
    credentials.tokens[alias] = *token;
  }
  for (const auto& [alias, value] : HEDDLE_TRY(form["secrets"].entries())) {
    credentials.secrets[alias] = HEDDLE_TRY(bytes_in(value));
  }
  return credentials.serialize();
}

Result<proto::URL> read_url(const Form& form) {
  const std::string text(trim(HEDDLE_TRY(form.text())));
  const hdfs::Url parts = hdfs::split_url(text);
  const std::size_t host_start = parts.authority.rfind('@') + 1;
  const std::string host = parts.authority.substr(host_start);
  const auto address = host.empty() ? HostPort{} : config::parse_address(host, 0);
  const auto path = web::percent_decode(parts.path);
  if (!address || !path || !path->starts_with('/')) {
    return fail("{} must be a URL with an absolute path, such as hdfs://host:8020/jobs/a.jar",
                form.path());
  }
  proto::URL url;
  url.set_scheme(parts.scheme);
  url.set_port(address->port == 0 ? -1 : address->port);
  url.set_file(*path);
  if (!host.empty()) {
    url.set_host(address->host);
  }
  if (host_start > 0) {
    url.set_user_info(parts.authority.substr(0, host_start - 1));
  }
  return url;
}

Result<proto::LocalResource> read_local_resource(const Form& form) {
  proto::LocalResourceType type{};
  proto::LocalResourceVisibility visibility{};
  if (!LocalResourceType_Parse(HEDDLE_TRY(constant_in(form["type"])), &type)) {
    return fail("{} must be FILE, ARCHIVE or PATTERN", form["type"].path());
  }
  if (!LocalResourceVisibility_Parse(HEDDLE_TRY(constant_in(form["visibility"])), &visibility)) {
    return fail("{} must be PUBLIC, PRIVATE or APPLICATION", form["visibility"].path());
  }
  proto::LocalResource resource;
  *resource.mutable_resource() = HEDDLE_TRY(read_url(form["resource"]));
  resource.set_type(type);
  resource.set_visibility(visibility);
  resource.set_size(HEDDLE_TRY(form["size"].number<std::int64_t>(0)));
  resource.set_timestamp(HEDDLE_TRY(form["timestamp"].number<std::int64_t>(0)));
  if (form["pattern"].is_given()) {
    resource.set_pattern(HEDDLE_TRY(form["pattern"].text()));
  }
  return resource;
}

Result<> read_access_lists(const Form& form, proto::ContainerLaunchContext& out) {
  for (const auto& [name, value] : HEDDLE_TRY(form.entries())) {
    proto::ApplicationAccessType type{};
    if (!ApplicationAccessType_Parse("APPACCESS_" + absl::AsciiStrToUpper(name), &type)) {
      return fail("The keys of {} must be VIEW_APP or MODIFY_APP", form.path());
    }
    proto::ApplicationACLMap& list = *out.add_application_acls();
    list.set_access_type(type);
    list.set_acl(HEDDLE_TRY(value.text("")));
  }
  return {};
}

Result<proto::ContainerLaunchContext> read_launch_context(const Form& form) {
  proto::ContainerLaunchContext context;
  for (const auto& [name, value] : HEDDLE_TRY(form["local-resources"].entries())) {
    proto::StringLocalResourceMap& entry = *context.add_local_resources();
    entry.set_key(name);
    *entry.mutable_value() = HEDDLE_TRY(read_local_resource(value));
  }
  for (const auto& [name, value] : HEDDLE_TRY(form["environment"].entries())) {
    proto::StringStringMap& variable = *context.add_environment();
    variable.set_key(name);
    variable.set_value(HEDDLE_TRY(value.text("")));
  }
  for (const Form& command : wrapped_items(form["commands"], "command")) {
    context.add_command(HEDDLE_TRY(command.text()));
  }
  for (const auto& [name, value] : HEDDLE_TRY(form["service-data"].entries())) {
    proto::StringBytesMap& entry = *context.add_service_data();
    entry.set_key(name);
    entry.set_value(HEDDLE_TRY(bytes_in(value)));
  }
  context.set_tokens(HEDDLE_TRY(read_credentials(form["credentials"])));
  HEDDLE_TRY(read_access_lists(form["application-acls"], context));
  return context;
}

Result<proto::LogAggregationContext> read_log_wishes(const Form& form) {
  using Wishes = proto::LogAggregationContext;
  using Field = std::string* (Wishes::*)();
  Wishes wishes;
  for (const auto& [name, field] : std::initializer_list<std::pair<const char*, Field>>{
           {"log-include-pattern", &Wishes::mutable_include_pattern},
           {"log-exclude-pattern", &Wishes::mutable_exclude_pattern},
           {"rolled-log-include-pattern", &Wishes::mutable_rolled_logs_include_pattern},
           {"rolled-log-exclude-pattern", &Wishes::mutable_rolled_logs_exclude_pattern},
           {"log-aggregation-policy-class-name",
            &Wishes::mutable_log_aggregation_policy_class_name},
           {"log-aggregation-policy-parameters",
            &Wishes::mutable_log_aggregation_policy_parameters}}) {
    if (form[name].is_given()) {
      *(wishes.*field)() = HEDDLE_TRY(form[name].text());
    }
  }
  return wishes;
}

// The master's size and the labels.
Result<> read_placement(const Form& form, proto::ApplicationSubmissionContext& out) {
  if (form["resource"].is_given()) {
    *out.mutable_resource() = HEDDLE_TRY(read_resource_form(form["resource"]));
  }
  if (const Form label = form["app-node-label-expression"]; label.is_given()) {
    out.set_node_label_expression(HEDDLE_TRY(label.text()));
  }
  if (const Form label = form["am-container-node-label-expression"];
      label.is_given() && out.has_resource()) {
    proto::ResourceRequest& request = *out.add_am_container_resource_request();
    request.set_resource_name("*");
    request.set_num_containers(1);
    request.set_node_label_expression(HEDDLE_TRY(label.text()));
    *request.mutable_capability() = out.resource();
  }
  return {};
}

Result<> read_attempt_rules(const Form& form, proto::ApplicationSubmissionContext& out) {
  out.set_unmanaged_am(HEDDLE_TRY(form["unmanaged-AM"].flag(false)));
  out.set_max_app_attempts(HEDDLE_TRY(form["max-app-attempts"].number<std::int32_t>(0)));
  out.set_keep_containers_across_application_attempts(
      HEDDLE_TRY(form["keep-containers-across-application-attempts"].flag(false)));
  out.set_attempt_failures_validity_interval(
      HEDDLE_TRY(form["attempt-failures-validity-interval"].number<std::int64_t>(-1)));
  return {};
}

}  // namespace

Result<proto::Resource> read_resource_form(const Form& form) {
  proto::Resource resource;
  for (const Form& item : form["resourceInformations"]["resourceInformation"].items()) {
    proto::ResourceInformation& amount = *resource.add_resource_value_map();
    amount.set_key(HEDDLE_TRY(item["name"].text()));
    amount.set_units(HEDDLE_TRY(item["units"].text("")));
    amount.set_value(HEDDLE_TRY(item["value"].number<std::int64_t>()));
  }
  if (form["memory"].is_given()) {
    resource.set_memory(HEDDLE_TRY(form["memory"].number<std::int64_t>()));
  }
  if (form["vCores"].is_given()) {
    resource.set_virtual_cores(HEDDLE_TRY(form["vCores"].number<std::int32_t>()));
  }
  if (resource.ByteSizeLong() == 0) {
    return fail("{} must give memory or vCores", form.path());
  }
  return resource;
}

Result<proto::ApplicationSubmissionContext> read_submission_form(const Form& form) {
  const auto id = parse_application_id(trim(HEDDLE_TRY(form["application-id"].text())));
  if (!id) {
    return fail("application-id must be one that apps/new-application gave");
  }
  proto::ApplicationSubmissionContext context;
  protocol::write(*id, *context.mutable_application_id());
  context.set_application_name(HEDDLE_TRY(form["application-name"].text("")));
  context.set_application_type(HEDDLE_TRY(word_in(form["application-type"], "YARN")));
  context.set_queue(HEDDLE_TRY(word_in(form["queue"], "default")));
  if (form["priority"].is_given()) {
    context.mutable_priority()->set_priority(HEDDLE_TRY(form["priority"].number<std::int32_t>()));
  }
  for (const Form& tag : wrapped_items(form["application-tags"], "tag")) {
    context.add_application_tags(HEDDLE_TRY(tag.text()));
  }
  *context.mutable_am_container_spec() = HEDDLE_TRY(read_launch_context(form["am-container-spec"]));
  if (const Form wishes = form["log-aggregation-context"]; wishes.is_given()) {
    *context.mutable_log_aggregation_context() = HEDDLE_TRY(read_log_wishes(wishes));
  }
  if (!HEDDLE_TRY(word_in(form["reservation-id"], "")).empty()) {
    return fail("Heddle has no reservation system; leave out reservation-id");
  }
  HEDDLE_TRY(read_placement(form, context));
  HEDDLE_TRY(read_attempt_rules(form, context));
  return context;
}

}  // namespace heddle::manager::rest
