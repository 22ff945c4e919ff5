#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <sys/socket.h>

#include <array>

#include "base/check.h"
#include "fuzz/target.h"
#include "rpc/server_connection.h"

namespace heddle::fuzz {
namespace {

namespace rpc_wire = rpc::wire;

constexpr std::string_view kNonceMark = "NONCE";

std::shared_ptr<rpc::Port> make_port(rpc::TokenLookup tokens) {
  rpc::Service service("protocol");
  service.add("echo", [](const rpc::Caller&, std::string_view request, rpc::Reply reply) {
    reply.defer([body = std::string(request)](rpc::Reply open) { open.send_bytes(body); });
  });
  auto port = std::make_shared<rpc::Port>();
  port->options = {.services = {service},
                   .gate = {.admit = [](int) { return Peer(); },
                            .believe = [](const auto&...) { return Result<>(); },
                            .takes_turns = [](const Peer&) { return true; }},
                   .tokens = std::move(tokens),
                   .limits = {.calls_for_each_caller = 2}};
  return port;
}

Result<rpc::TokenSecret> unguessable_secret(std::string_view /*identifier*/) {
  return rpc::TokenSecret{"owner", "no input was signed with this"};
}

// A real connection on a real network thread gets the bytes. Returns all that it says.
std::string converse(const std::shared_ptr<rpc::Port>& port, std::string_view input) {
  static rpc::Loop loop;
  std::array<int, 2> ends{};
  HEDDLE_CHECK(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  const UniqueFd ours(ends[0]);
  HEDDLE_CHECK(::send(ours.get(), input.data(), input.size(), MSG_DONTWAIT) >= 0);
  ::shutdown(ours.get(), SHUT_WR);
  loop.mailbox()->post([port, theirs = ends[1]] {
    std::make_shared<rpc::ServerConnection>(loop, port)->start(rpc::Tcp::v4(), UniqueFd(theirs));
  });
  std::string output;
  std::array<char, 4096> buffer{};
  for (ssize_t size = 0; (size = ::recv(ours.get(), buffer.data(), buffer.size(), 0)) > 0;) {
    output.append(buffer.data(), size);
  }
  return output;
}

// The server must send only whole, sound frames. False if it ended the conversation.
bool is_friendly(std::string_view output) {
  bool is_fatal = false;
  while (const auto length = rpc::frame_length(output)) {
    HEDDLE_CHECK(output.size() >= rpc::kLengthBytes + *length);
    std::string_view frame = output.substr(rpc::kLengthBytes, *length);
    rpc_wire::RpcResponseHeader header;
    HEDDLE_CHECK(rpc::take_message(frame, header));
    is_fatal = is_fatal || header.status() == rpc_wire::FATAL;
    output.remove_prefix(rpc::kLengthBytes + *length);
  }
  HEDDLE_CHECK(output.empty());
  return !is_fatal;
}

rpc_wire::RpcRequestHeader request_header(std::int32_t call) {
  rpc_wire::RpcRequestHeader header;
  header.set_rpc_kind(rpc_wire::RPC_PROTOCOL_BUFFER);
  header.set_call_id(call);
  header.set_client_id("0123456789abcdef");
  return header;
}

std::string opening(char auth) {
  std::string bytes = std::string(rpc::kMagic) + rpc::kVersion + '\0' + auth;
  if (auth == rpc::kAuthSasl) {
    rpc_wire::RpcSasl negotiate;
    negotiate.set_state(rpc_wire::RpcSasl::NEGOTIATE);
    rpc::FrameWriter(bytes).add(request_header(rpc::kSaslCall)).add(negotiate);
  }
  return bytes;
}

bool run_frames(std::string_view input) {
  static const auto port = make_port({});
  return is_friendly(converse(port, input));
}

Seeds frame_seeds() {
  std::string calls;
  rpc_wire::IpcConnectionContext context;
  context.mutable_user_info()->set_effective_user("ann");
  rpc::FrameWriter(calls).add(request_header(rpc::kContextCall)).add(context);
  for (const char* method : {"echo", "none", "echo"}) {
    rpc_wire::RequestHeader target;
    target.set_method_name(method);
    target.set_declaring_class_protocol_name("protocol");
    target.set_client_protocol_version(1);
    rpc::FrameWriter(calls).add(request_header(1)).add(target).add("body");
    rpc::FrameWriter(calls).add(request_header(rpc::kPingCall));
  }
  return {opening(rpc::kAuthNone) + calls, opening(rpc::kAuthSasl) + calls};
}

bool run_handshake(std::string_view input) {
  static const auto port = make_port(unguessable_secret);
  HEDDLE_CHECK(rpc::start_sasl().has_value());
  return is_friendly(converse(port, input));
}

// The second is a whole handshake but for the frame's last byte, which mutations supply.
Seeds handshake_seeds() {
  rpc_wire::RpcSasl initiate;
  initiate.set_state(rpc_wire::RpcSasl::INITIATE);
  initiate.set_token(R"(username="aWQ=",realm="default")");
  std::string whole = opening(rpc::kAuthSasl);
  rpc::FrameWriter(whole).add(request_header(rpc::kSaslCall)).add(initiate);
  whole.pop_back();
  return {opening(rpc::kAuthSasl), whole};
}

// Nobody gets in. The input is taken if it gets as far as naming a token.
bool run_digest(std::string_view input) {
  HEDDLE_CHECK(rpc::start_sasl().has_value());
  rpc::SaslServer server;
  const std::string challenge = server.challenge().value();
  const std::size_t start = challenge.find('"', challenge.find("nonce=")) + 1;
  const std::string nonce = challenge.substr(start, challenge.find('"', start) - start);
  bool names_a_token = false;
  const auto proof =
      server.verify(absl::StrReplaceAll(std::string(input), {{std::string(kNonceMark), nonce}}),
                    [&](std::string_view identifier) {
                      names_a_token = true;
                      return unguessable_secret(identifier);
                    });
  HEDDLE_CHECK(!proof);
  return names_a_token;
}

Seeds digest_seeds() {
  return {fmt::format(R"(charset=utf-8,username="{}",realm="default",nonce="{}",nc=00000001,)"
                      R"(cnonce="abcd",digest-uri="/default",maxbuf=65536,response={},qop=auth)",
                      absl::Base64Escape("identifier"), kNonceMark, std::string(32, '0'))};
}

}  // namespace

std::vector<Target> rpc_targets() {
  return {{"rpc_frames", run_frames, frame_seeds},
          {"sasl_handshake", run_handshake, handshake_seeds},
          {"sasl_digest", run_digest, digest_seeds}};
}

}  // namespace heddle::fuzz
