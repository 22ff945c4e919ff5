// The part of Codec that writes.

#include "node/journal/codec.h"
#include "node/journal/journal.pb.h"

namespace heddle::node {
namespace {

void encode_into(const ContainerId& id, pb::Id& out) {
  out.set_cluster(id.attempt.application.cluster_timestamp);
  out.set_application(id.attempt.application.number);
  out.set_attempt(id.attempt.number);
  out.set_container(id.number);
}

pb::Record record_about(const ContainerId& id) {
  pb::Record record;
  record.set_format(Codec::kFormat);
  encode_into(id, *record.mutable_id());
  return record;
}

void encode_into(const protocol::MasterKey& key, pb::Key& out) {
  out.set_id(key.id());
  out.set_secret(key.bytes());
}

void encode_into(const Tenant& tenant, const std::vector<Path>& folders, pb::Tenant& out) {
  encode_into(ContainerId{.attempt = {tenant.application}}, *out.mutable_application());
  out.set_user(tenant.user);
  out.set_uid(tenant.identity.uid);
  out.set_gid(tenant.identity.gid);
  out.mutable_groups()->Assign(tenant.identity.groups.begin(), tenant.identity.groups.end());
  for (const std::size_t disk : tenant.disks) {
    out.add_local_folders(folders.at(disk).native());
  }
}

void encode_into(const LogTerms& terms, pb::LogTerms& out) {
  out.set_viewers(terms.viewers);
  out.set_modifiers(terms.modifiers);
  out.set_include(terms.at_end.include);
  out.set_exclude(terms.at_end.exclude);
  out.set_rolled_include(terms.rolled.include);
  out.set_rolled_exclude(terms.rolled.exclude);
  out.set_policy(terms.policy);
  if (terms.policy_parameters) {
    out.set_policy_parameters(*terms.policy_parameters);
  }
}

void encode_into(const Grant& grant, const ResourceTypes& types, pb::Grant& out) {
  out.set_user(grant.user);
  for (std::size_t type = 0; type < types.size(); ++type) {
    pb::Amount& amount = *out.add_resources();
    amount.set_type(types[type].name);
    amount.set_amount(grant.resources[type]);
  }
  out.set_priority(grant.priority);
  out.set_version(grant.version);
  out.set_allocation_request_id(grant.allocation_request_id);
  out.set_label(grant.label);
  out.mutable_allocation_tags()->Assign(grant.allocation_tags.begin(), grant.allocation_tags.end());
  out.set_created(epoch_ms(grant.created));
  out.set_expires(epoch_ms(grant.expires));
  out.mutable_keep_tags()->Assign(grant.keep.tags.begin(), grant.keep.tags.end());
  if (grant.keep.command) {
    out.set_keep_command(grant.keep.command->count());
  }
}

void encode_into(const Ending& ending, pb::Ending& out) {
  out.set_exit_status(ending.exit_status);
  out.set_diagnostics(ending.diagnostics);
}

void encode_into(const Wish& wish, pb::Wish& out) {
  out.set_always(wish.always.count());
  out.set_if_failed(wish.if_failed.count());
  out.set_malformed(wish.malformed);
}

void encode_into(const Retries& retries, pb::Retries& out) {
  const RetryPolicy& policy = retries.policy();
  if (policy.most) {
    out.set_most(*policy.most);
  }
  if (policy.codes) {
    out.set_has_chosen_codes(true);
    out.mutable_codes()->Assign(policy.codes->begin(), policy.codes->end());
  }
  out.set_pause(policy.pause.count());
  if (policy.window) {
    out.set_window(policy.window->count());
  }
  out.set_count(retries.count());
  for (const Instant instant : retries.within_window()) {
    out.add_within_window(instant.time_since_epoch().count());
  }
}

void encode_into(const Run& run, const std::optional<Cgroup>& group, pb::Run& out) {
  out.set_number(run.number);
  out.set_supervisor(run.supervisor.pid);
  out.set_supervisor_started(run.supervisor.started);
  if (group) {
    out.mutable_group()->set_memory(group->memory_folder().native());
    out.mutable_group()->set_cpu(group->cpu_folder().native());
    out.mutable_group()->set_version(group->version());
  }
}

void encode_into(const Resource& resource, pb::Resource& out) {
  out.set_scheme(resource.scheme);
  out.set_authority(resource.authority);
  out.set_path(resource.path);
  out.set_modified(epoch_ms(resource.modified));
  out.set_kind(std::to_underlying(resource.kind));
  out.set_visibility(std::to_underlying(resource.visibility));
  out.set_pattern(resource.pattern);
}

void encode_into(const Footprint::Share& share, const Path& resource, pb::Kept::Share& out) {
  out.set_device(share.device);
  out.set_size(share.bytes);
  out.set_resource(resource.native());
}

}  // namespace

std::string Codec::encode(const SavedHome& home) {
  pb::Record record = record_about({});
  pb::Home& out = *record.mutable_home();
  out.set_host(home.id.host);
  out.set_port(home.id.port);
  out.set_http_port(home.http_port);
  out.set_shuffle_port(home.shuffle_port);
  for (const Path& folder : home.local_folders) {
    out.add_local_folders(folder.native());
  }
  return record.SerializeAsString();
}

std::string Codec::encode(KeyKind kind, const std::vector<protocol::MasterKey>& keys) {
  pb::Record record = record_about({});
  pb::Keys& out =
      kind == KeyKind::kContainer ? *record.mutable_container_keys() : *record.mutable_node_keys();
  for (const protocol::MasterKey& key : keys) {
    encode_into(key, *out.add_keys());
  }
  return record.SerializeAsString();
}

std::string Codec::encode(const AttemptId& id, const protocol::MasterKey& key) {
  pb::Record record = record_about({.attempt = id});
  encode_into(key, *record.mutable_attempt_key());
  return record.SerializeAsString();
}

std::string Codec::encode(const ApplicationId& id, const SavedApplication& saved) const {
  pb::Record record = record_about({.attempt = {id}});
  pb::Application& out = *record.mutable_application();
  out.set_user(saved.user);
  if (saved.tenant) {
    encode_into(*saved.tenant, local_folders_, *out.mutable_tenant());
  }
  encode_into(saved.logs, *out.mutable_logs());
  if (saved.shuffle_key) {
    encode_into(*saved.shuffle_key, *out.mutable_shuffle_key());
  }
  out.set_is_finishing(saved.is_finishing);
  return record.SerializeAsString();
}

std::string Codec::encode(const SavedContainer& saved) const {
  const ContainerReport& report = saved.report;
  pb::Record record = record_about(report.grant.id);
  pb::Container& out = *record.mutable_container();
  out.set_boot(saved.is_from_earlier_boot ? "" : boot_);
  encode_into(report.grant, types_, *out.mutable_grant());
  out.set_has_ended(report.state == ContainerState::kComplete);
  encode_into(Ending{report.exit_status, report.diagnostics}, *out.mutable_ending());
  out.set_is_master(saved.is_master);
  if (saved.tenant) {
    encode_into(*saved.tenant, local_folders_, *out.mutable_tenant());
  }
  encode_into(saved.wish, *out.mutable_wish());
  encode_into(saved.retries, *out.mutable_retries());
  encode_into(saved.run, saved.group, *out.mutable_run());
  if (saved.stop_reason) {
    encode_into(*saved.stop_reason, *out.mutable_stop_reason());
  }
  return record.SerializeAsString();
}

std::string Codec::encode(const ContainerId& id, const LaunchContext& context) {
  pb::Record record = record_about(id);
  pb::Context& out = *record.mutable_context();
  out.mutable_command()->Assign(context.command.begin(), context.command.end());
  for (const auto& [name, value] : context.environment) {
    pb::Context::Variable& variable = *out.add_environment();
    variable.set_name(name);
    variable.set_value(value);
  }
  for (const auto& [name, resource] : context.resources) {
    pb::Context::NamedResource& named = *out.add_resources();
    named.set_name(name.native());
    encode_into(resource, *named.mutable_resource());
  }
  out.set_credentials(context.credentials);
  encode_into(context.logs, *out.mutable_logs());
  if (context.shuffle_key) {
    encode_into(*context.shuffle_key, *out.mutable_shuffle_key());
  }
  return record.SerializeAsString();
}

std::string Codec::encode_use(const ContainerId& id, Timestamp expires) {
  pb::Record record = record_about(id);
  record.set_used_until(epoch_ms(expires));
  return record.SerializeAsString();
}

std::string Codec::encode(const SavedCopy& saved) const {
  pb::Record record = record_about({});
  pb::Copy& out = *record.mutable_copy();
  out.set_boot(boot_);
  out.set_number(saved.copy.number);
  out.set_sharers(saved.sharers);
  encode_into(saved.copy.resource, *out.mutable_resource());
  encode_into(saved.copy.tenant, local_folders_, *out.mutable_tenant());
  out.set_is_users_own(saved.copy.is_users_own);
  out.set_path(saved.stored.path.native());
  out.set_size(saved.stored.bytes);
  out.set_written(epoch_ms(saved.stored.written));
  return record.SerializeAsString();
}

std::string Codec::encode(const ContainerId& id, const SavedHold& hold) {
  pb::Record record = record_about(id);
  pb::Hold& out = *record.mutable_hold();
  for (const auto& [name, copy] : hold) {
    pb::Hold::Link& link = *out.add_links();
    link.set_name(name.native());
    link.set_copy(copy);
  }
  return record.SerializeAsString();
}

std::string Codec::encode(const ContainerId& id, const SavedKeeping& saved) const {
  pb::Record record = record_about(id);
  pb::Kept& out = *record.mutable_kept();
  encode_into(saved.tenant, local_folders_, *out.mutable_tenant());
  out.set_ended(epoch_ms(saved.ended));
  out.set_wished(saved.wished.count());
  for (const auto& [device, bytes] : saved.footprint.own) {
    encode_into({device, bytes}, Path(), *out.add_shares());
  }
  for (const auto& [path, share] : saved.footprint.resources) {
    encode_into(share, path, *out.add_shares());
  }
  return record.SerializeAsString();
}

std::string Codec::encode_command(const ApplicationId& id, Duration delay) {
  pb::Record record = record_about({.attempt = {id}});
  record.set_keep_command(delay.count());
  return record.SerializeAsString();
}

std::string Codec::encode(const ContainerId& id, const SavedUpload& saved) {
  pb::Record record = record_about(id);
  pb::Upload& out = *record.mutable_upload();
  out.set_is_settled(saved.is_settled);
  for (const auto& [key, sent] : saved.sent) {
    pb::Upload::Sent& file = *out.add_sent();
    file.set_device(key[0]);
    file.set_inode(key[1]);
    file.set_born_seconds(key[2]);
    file.set_born_nanoseconds(key[3]);
    file.set_length(sent.length);
    file.set_seam(sent.seam);
  }
  return record.SerializeAsString();
}

std::string Codec::encode_closing(const ApplicationId& id, Timestamp closed) {
  pb::Record record = record_about({.attempt = {id}});
  record.set_logs_closed(epoch_ms(closed));
  return record.SerializeAsString();
}

}  // namespace heddle::node
