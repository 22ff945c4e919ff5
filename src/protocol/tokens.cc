#include "protocol/tokens.h"

#include "protocol/convert.h"

namespace heddle::protocol {
namespace {

void seal_token(const rpc::Message& identifier, const char* kind, std::string_view service,
                const MasterKey& key, proto::Token& out) {
  identifier.SerializePartialToString(out.mutable_identifier());
  const auto signature = key.sign(out.identifier());
  out.set_password(signature.data(), signature.size());
  out.set_kind(kind);
  out.set_service(service.data(), service.size());
}

}  // namespace

// Each thread fills the same identifier messages again and again, which keeps their memory.

void write_master_token(const AttemptId& attempt, const MasterKey& key, proto::Token& out) {
  thread_local proto::AMRMTokenIdentifier identifier;
  write(attempt, *identifier.mutable_app_attempt_id());
  identifier.set_key_id(key.id());
  // The master fills in the service from its own configuration.
  seal_token(identifier, kMasterTokenKind, "", key, out);
}

void write_node_token(const AttemptId& attempt, const NodeId& node, std::string_view user,
                      const MasterKey& key, proto::Token& out) {
  thread_local proto::NMTokenIdentifier identifier;
  write(attempt, *identifier.mutable_app_attempt_id());
  write(node, *identifier.mutable_node_id());
  identifier.mutable_app_submitter()->assign(user);
  identifier.set_key_id(key.id());
  seal_token(identifier, kNodeTokenKind, to_string(node), key, out);
}

void write_container_token(const ContainerGrant& grant, const ResourceTypes& types,
                           const MasterKey& key, proto::Token& out) {
  thread_local proto::ContainerTokenIdentifier identifier;
  write(grant.id, *identifier.mutable_container_id());
  identifier.mutable_nm_host_addr()->assign(grant.node_address);
  identifier.mutable_app_submitter()->assign(grant.user);
  write(grant.resources, types, *identifier.mutable_resource());
  identifier.set_expiry_time_stamp(epoch_ms(grant.expires));
  identifier.set_master_key_id(key.id());
  identifier.set_rm_identifier(grant.manager_id);
  identifier.mutable_priority()->set_priority(grant.priority);
  identifier.set_creation_time(epoch_ms(grant.created));
  if (grant.log_aggregation != nullptr) {
    *identifier.mutable_log_aggregation_context() = *grant.log_aggregation;
  } else {
    identifier.clear_log_aggregation_context();
  }
  identifier.mutable_node_label_expression()->assign(grant.label);
  identifier.set_container_type(grant.is_master ? proto::APPLICATION_MASTER : proto::TASK);
  identifier.set_execution_type(proto::GUARANTEED);
  identifier.set_version(grant.version);
  identifier.set_allocation_request_id(grant.allocation_request_id);
  identifier.clear_keep_tags();
  identifier.clear_keep_command_ms();
  if (grant.keep != nullptr && !grant.keep->empty()) {
    identifier.mutable_keep_tags()->Add(grant.keep->tags.begin(), grant.keep->tags.end());
    if (const auto& command = grant.keep->command) {
      identifier.set_keep_command_ms(command->count());
    }
  }
  seal_token(identifier, kContainerTokenKind, grant.node_address, key, out);
}

KeepRequest read_keep_request(const proto::ContainerTokenIdentifier& token) {
  KeepRequest request{.tags = {token.keep_tags().begin(), token.keep_tags().end()}};
  if (token.has_keep_command_ms()) {
    request.command = Duration(token.keep_command_ms());
  }
  return request;
}

Result<MasterIdentity> read_master_identity(std::string_view identifier) {
  thread_local proto::AMRMTokenIdentifier parsed;
  if (!rpc::parse(identifier, parsed) || !parsed.has_app_attempt_id()) {
    return fail("this is not an application master's token");
  }
  return MasterIdentity{read(parsed.app_attempt_id()), parsed.key_id()};
}

Result<NodeIdentity> read_node_identity(std::string_view identifier) {
  proto::NMTokenIdentifier parsed;
  if (!rpc::parse(identifier, parsed) || !parsed.has_app_attempt_id() || !parsed.has_node_id()) {
    return fail("this is not a node token");
  }
  return NodeIdentity{read(parsed.app_attempt_id()), read(parsed.node_id()), parsed.app_submitter(),
                      parsed.key_id()};
}

Result<rpc::TokenSecret> master_token_secret(std::string_view identifier, const Keys& keys) {
  const auto identity = HEDDLE_TRY(read_master_identity(identifier));
  const MasterKey* key = keys.find(identity.key_id);
  if (key == nullptr) {
    return fail("Invalid AMRMToken from {}: its key is unknown or has expired",
                to_string(identity.attempt));
  }
  return rpc::TokenSecret{to_string(identity.attempt), key->password(identifier)};
}

Result<rpc::TokenSecret> node_token_secret(std::string_view identifier, const NodeKeyRing& keys) {
  const auto identity = HEDDLE_TRY(read_node_identity(identifier));
  const auto key = keys.find(identity.key_id, identity.attempt);
  if (!key) {
    return fail("Invalid NMToken from {}: its key is unknown or has expired",
                to_string(identity.attempt));
  }
  return rpc::TokenSecret{to_string(identity.attempt), key->password(identifier)};
}

// These are our node's words, and those of Hadoop's.
bool is_for_another_manager(std::string_view refusal) {
  return refusal.contains("granted by an earlier ResourceManager") ||
         refusal.contains("allocated by a previous RM");
}

Outcome<proto::ContainerTokenIdentifier> verify_container_token(const proto::Token& token,
                                                                const NodeKeyRing& keys,
                                                                const NodeId& node,
                                                                std::int64_t manager_id,
                                                                Timestamp now) {
  proto::ContainerTokenIdentifier identifier;
  if (!rpc::parse(token.identifier(), identifier) || !identifier.has_container_id()) {
    return refuse(FaultKind::kInvalidToken, "this is not a container token");
  }
  const std::string container = to_string(read(identifier.container_id()));
  const auto key = keys.find(identifier.master_key_id());
  if (!key || !key->verify(token.identifier(), token.password())) {
    return refuse(FaultKind::kInvalidToken,
                  "the token of {} is forged, or was signed with a key that has expired",
                  container);
  }
  if (identifier.nm_host_addr() != to_string(node)) {
    return refuse(FaultKind::kInvalidToken, "the token of {} is for node {}, and this is {}",
                  container, identifier.nm_host_addr(), to_string(node));
  }
  if (identifier.rm_identifier() != manager_id) {
    return refuse(FaultKind::kRefused, "{} was granted by an earlier ResourceManager", container);
  }
  if (const auto expiry = from_epoch_ms(identifier.expiry_time_stamp()); expiry < now) {
    return refuse(FaultKind::kRefused,
                  "the token of {} expired {} ago; if that is a surprise, compare the clocks of "
                  "the manager and this node",
                  container, describe(now - expiry));
  }
  return identifier;
}

rpc::Token to_rpc(const proto::Token& token) { return {token.identifier(), token.password()}; }

}  // namespace heddle::protocol
