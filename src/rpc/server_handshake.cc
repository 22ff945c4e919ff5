#include "rpc/server_handshake.h"

#include <utility>

namespace heddle::rpc {
namespace {

std::unexpected<Refusal> end_handshake(wire::RpcErrorCode code, const char* exception_class,
                                       std::string message) {
  return std::unexpected(Refusal{code, {exception_class, std::move(message)}});
}

std::unexpected<Refusal> deny_access(std::string message) {
  return end_handshake(wire::FATAL_UNAUTHORIZED, kAccessControlException, std::move(message));
}

}  // namespace

Result<void, Refusal> ServerHandshake::take_preamble(std::string_view preamble) {
  if (!peer_) {
    return deny_access(peer_.error().message);
  }
  if (!preamble.starts_with(kMagic) || preamble[kMagic.size()] != kVersion) {
    return end_handshake(wire::FATAL_VERSION_MISMATCH, "org.apache.hadoop.ipc.RPC$VersionMismatch",
                         "this port speaks Hadoop RPC version 9, and nothing else");
  }
  if (preamble.back() == kAuthSasl) {
    stage_ = Stage::kNegotiate;
  } else if (preamble.back() != kAuthNone) {
    return deny_access("the client asks for an unknown way to authenticate");
  } else if (options_.tokens) {
    return deny_access("SIMPLE authentication is not enabled: this port takes only tokens");
  } else {
    stage_ = Stage::kContext;
  }
  return {};
}

Result<std::optional<Claim>, Refusal> ServerHandshake::take_frame(std::int32_t call_id,
                                                                  std::string_view body,
                                                                  std::string& out) {
  if (wire::IpcConnectionContext context;
      stage_ == Stage::kContext && call_id == kContextCall && take_message(body, context)) {
    return HEDDLE_TRY(identify(context.user_info()));
  }
  wire::RpcSasl request;
  const auto expected =
      stage_ == Stage::kNegotiate ? wire::RpcSasl::NEGOTIATE : wire::RpcSasl::INITIATE;
  if (stage_ == Stage::kContext || call_id != kSaslCall || !take_message(body, request) ||
      request.state() != expected) {
    return end_handshake(wire::FATAL_INVALID_RPC_HEADER, kServerException,
                         "the handshake is malformed or out of order");
  }
  const auto answer = HEDDLE_TRY(stage_ == Stage::kNegotiate ? negotiate() : initiate(request));
  FrameWriter(out).add(success_header({.id = kSaslCall})).add(answer);
  return std::nullopt;
}

Result<wire::RpcSasl, Refusal> ServerHandshake::negotiate() {
  wire::RpcSasl answer;
  if (!options_.tokens) {
    // A Java client that holds any token opens with SASL. This sends it back to giving its name.
    answer.set_state(wire::RpcSasl::SUCCESS);
    stage_ = Stage::kContext;
    return answer;
  }
  auto challenge = sasl_.challenge();
  if (!challenge) {
    return end_handshake(wire::FATAL_UNKNOWN, kServerException, challenge.error().message);
  }
  answer.set_state(wire::RpcSasl::NEGOTIATE);
  wire::SaslAuth& offer = *answer.add_auths();
  offer.set_method(kSaslMethod);
  offer.set_mechanism(kSaslMechanism);
  offer.set_protocol(kSaslProtocol);
  offer.set_server_id(kSaslServerId);
  offer.set_challenge(*std::move(challenge));
  stage_ = Stage::kInitiate;
  return answer;
}

Result<wire::RpcSasl, Refusal> ServerHandshake::initiate(const wire::RpcSasl& request) {
  auto proof = sasl_.verify(request.token(), options_.tokens);
  if (!proof) {
    return end_handshake(wire::FATAL_UNAUTHORIZED, kInvalidTokenException, proof.error().message);
  }
  proof_ = *std::move(proof);
  wire::RpcSasl answer;
  answer.set_state(wire::RpcSasl::SUCCESS);
  answer.set_token(proof_->confirmation);
  stage_ = Stage::kContext;
  return answer;
}

Result<Claim, Refusal> ServerHandshake::identify(const wire::UserInformation& claim) {
  const std::string& name = claim.effective_user();
  if (proof_) {
    if (!name.empty() && name != proof_->owner) {
      return deny_access(fmt::format("the token is {}'s, not {:.100}'s", proof_->owner, name));
    }
    return Claim{.caller = {std::move(proof_->owner), *peer_, std::move(proof_->identifier)},
                 .is_proved = true};
  }
  return Claim{.caller = {name, *peer_, {}}, .real_name = claim.real_user()};
}

}  // namespace heddle::rpc
