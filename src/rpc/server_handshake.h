#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "rpc/responses.h"
#include "rpc/sasl.h"
#include "rpc/server.h"

namespace heddle::rpc {

// Who the other end says that it is. Without a token, that is yet to be believed.
struct Claim {
  Caller caller;
  std::string real_name;  // if it acts on behalf of the caller
  bool is_proved = false;
};

// Takes a connection from its first byte to a Claim: the preamble, SASL if the client asks for
// it, and the context. It does no I/O.
class ServerHandshake {
 public:
  ServerHandshake(const ServerOptions& options, Result<Peer> peer)
      : options_(options), peer_(std::move(peer)) {}

  [[nodiscard]] bool wants_preamble() const { return stage_ == Stage::kPreamble; }
  Result<void, Refusal> take_preamble(std::string_view preamble);

  // Takes what follows a frame's header, and appends any answer to `out`. The last step yields the
  // claim.
  Result<std::optional<Claim>, Refusal> take_frame(std::int32_t call_id, std::string_view body,
                                                   std::string& out);

 private:
  enum class Stage { kPreamble, kNegotiate, kInitiate, kContext };

  Result<wire::RpcSasl, Refusal> negotiate();
  Result<wire::RpcSasl, Refusal> initiate(const wire::RpcSasl& request);
  Result<Claim, Refusal> identify(const wire::UserInformation& claim);

  const ServerOptions& options_;
  Result<Peer> peer_;
  Stage stage_ = Stage::kPreamble;
  SaslServer sasl_;
  std::optional<SaslServer::Proof> proof_;
};

}  // namespace heddle::rpc
