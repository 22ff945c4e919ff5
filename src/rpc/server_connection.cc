#include "rpc/server_connection.h"

#include <algorithm>
#include <utility>

#include "base/clock.h"
#include "base/log.h"

namespace heddle::rpc {
namespace {

// A stranger can make us hold no more than this.
constexpr std::size_t kHandshakeFrameBytes = 16 << 10;
constexpr int kMostEarlyPings = 32;

// A peer that was not admitted gets this long to speak, so that it can be told why.
constexpr Duration kStrangersTime = std::chrono::seconds(2);

std::unexpected<Refusal> bad_frame(std::string message) {
  return std::unexpected(
      Refusal{wire::FATAL_INVALID_RPC_HEADER, {kServerException, std::move(message)}});
}

Result<const Handler*, Refusal> find_handler(const std::vector<Service>& services,
                                             const wire::RequestHeader& header) {
  const std::string& protocol = header.declaring_class_protocol_name();
  const auto service = std::ranges::find(services, protocol, &Service::protocol);
  if (service == services.end()) {
    auto text = fmt::format("this port does not serve {:.200}, so it cannot answer {:.100}",
                            protocol, header.method_name());
    return std::unexpected(
        Refusal{wire::ERROR_NO_SUCH_PROTOCOL, {kNoSuchProtocolException, std::move(text)}});
  }
  if (const Handler* handler = service->find(header.method_name())) {
    return handler;
  }
  auto text = fmt::format("Heddle does not implement the method {:.100} of {}",
                          header.method_name(), protocol);
  return std::unexpected(
      Refusal{wire::ERROR_NO_SUCH_METHOD, {kNoSuchMethodException, std::move(text)}});
}

}  // namespace

void Port::warn(std::string_view text) const {
  log::write_folded(log::Level::kWarn, fmt::format("port {}", options.address.port),
                    fmt::format("Port {}: {}", options.address.port, text));
}

ServerConnection::ServerConnection(Loop& loop, std::shared_ptr<Port> port)
    : Stream(loop),
      port_(std::move(port)),
      route_(std::make_shared<ReplyRoute>(
          ReplyRoute{.mailbox = loop.mailbox(), .server_is_gone = port_->is_gone})) {}

void ServerConnection::start(Tcp protocol, UniqueFd accepted) {
  if (boost::system::error_code error; socket().assign(protocol, accepted.get(), error)) {
    port_->warn(fmt::format("cannot take a connection: {}", error.message()));
    return;
  }
  auto peer = port_->options.gate.admit(accepted.release());
  if (!count_in(peer)) {
    turn_away();
    return;
  }
  const Duration allowed = port_->options.limits.stall_timeout;
  input_due_ = steady_now() + (peer ? allowed : std::min(allowed, kStrangersTime));
  set_earliest_deadline();
  handshake_ = std::make_unique<ServerHandshake>(port_->options, std::move(peer));
  route_->sink = this;
  loop().enter(shared_from_this(), port_.get());
  begin_reading();
}

bool ServerConnection::count_in(const Result<Peer>& peer) {
  if (peer && peer->privileged) {
    return true;
  }
  boost::system::error_code ignored;
  PeerCensus::Key key;
  if (!peer) {
    key = IpAddress::of(*socket().remote_endpoint(ignored).data()).value_or(IpAddress());
  } else if (peer->uid) {
    key = *peer->uid;
  } else {
    key = peer->address;
  }
  if (port_->census.enter(key, port_->options.limits.connections_for_each_peer)) {
    counted_as_ = key;
  }
  return counted_as_.has_value();
}

// It does not linger for the peer to read the cause, since that would hold a descriptor.
void ServerConnection::turn_away() {
  boost::system::error_code ignored;
  const auto cause = fmt::format("this caller has {} connections to the port, which is the limit",
                                 port_->options.limits.connections_for_each_peer);
  port_->warn(fmt::format("refused a connection from {}: {}",
                          socket().remote_endpoint(ignored).address().to_string(), cause));
  std::string words;
  write_refusal(words, {.id = kNoCall}, bad_frame(cause).error());
  ignored = socket().non_blocking(true, ignored);
  socket().write_some(asio::buffer(words), ignored);
  close(cause);
}

void ServerConnection::evict() { close_in_haste("the server stopped"); }

bool ServerConnection::may_send() const {
  return !port_->options.may_answer || port_->options.may_answer();
}

std::size_t ServerConnection::on_input(std::string_view bytes) {
  std::string_view rest = bytes;
  while (wants_input()) {
    const auto taken = take_next(rest);
    if (!taken) {
      end_with(taken.error());
      return bytes.size();
    }
    if (!*taken) {
      break;
    }
  }
  if (!handshake_) {
    if (rest.size() < bytes.size()) {
      frame_began_.reset();
    }
    time_frame(wants_input() ? rest : std::string_view());
  }
  return bytes.size() - rest.size();
}

void ServerConnection::time_frame(std::string_view unfinished) {
  if (unfinished.empty()) {
    frame_began_.reset();
    input_due_.reset();
  } else {
    if (!frame_began_) {
      frame_began_ = steady_now();
    }
    const ServerLimits& limits = port_->options.limits;
    const std::size_t length = frame_length(unfinished).value_or(0);
    input_due_ = *frame_began_ + limits.stall_timeout +
                 Duration(length * 1000 / limits.slowest_bytes_per_second);
  }
  set_earliest_deadline();
}

void ServerConnection::on_sent(std::size_t bytes) {
  backlog_ -= std::min(backlog_, bytes);
  if (backlog_ == 0) {
    backlog_ = unsent_bytes();
    output_due_ = backlog_ > 0 ? std::optional(steady_now() + port_->options.limits.drain_timeout)
                               : std::nullopt;
    set_earliest_deadline();
  }
  note_buffers();
}

void ServerConnection::note_buffers() {
  // Before that, frames are small.
  const bool is_served = !handshake_ && route_->sink != nullptr;
  const std::size_t bytes = is_served ? untaken_bytes() + unsent_bytes() : 0;
  if (std::exchange(noted_bytes_, bytes) != bytes) {
    const std::shared_ptr<Holder> holder(shared_from_this(), static_cast<Holder*>(this));
    port_->budget.note(this, {caller_key_, holder, loop().mailbox(), bytes},
                       port_->options.limits.buffered_bytes);
  }
}

void ServerConnection::shed() {
  if (route_->sink == nullptr) {
    return;
  }
  const bool is_deaf = unsent_bytes() > 0;
  end_with(bad_frame(fmt::format("unfinished frames and unread replies are past the port's limit "
                                 "of {} bytes, and this caller has the most",
                                 port_->options.limits.buffered_bytes))
               .error());
  drop_input();
  if (is_deaf) {
    close("its replies were not read");
  }
}

void ServerConnection::set_earliest_deadline() {
  if (input_due_ && output_due_) {
    set_deadline(std::min(input_due_, output_due_));
  } else {
    set_deadline(input_due_ ? input_due_ : output_due_);
  }
}

bool ServerConnection::wants_input() const {
  const ServerLimits& limits = port_->options.limits;
  return !is_paused_ && calls_in_flight_ < limits.calls_in_flight &&
         unsent_bytes() < limits.unsent_bytes;
}

Result<bool, Refusal> ServerConnection::take_next(std::string_view& bytes) {
  if (handshake_ && handshake_->wants_preamble()) {
    if (bytes.size() < kPreambleBytes) {
      return false;
    }
    HEDDLE_TRY(handshake_->take_preamble(bytes.substr(0, kPreambleBytes)));
    bytes.remove_prefix(kPreambleBytes);
  }
  const auto length = frame_length(bytes);
  const std::size_t limit = handshake_ ? kHandshakeFrameBytes : port_->options.limits.frame_bytes;
  if (length && *length > limit) {
    return bad_frame(fmt::format("a frame of {} bytes is past the limit of {}", *length, limit));
  }
  if (!length || bytes.size() < kLengthBytes + *length) {
    return false;
  }
  const bool is_taken = HEDDLE_TRY(take_frame(bytes.substr(kLengthBytes, *length)));
  bytes.remove_prefix(is_taken ? kLengthBytes + *length : 0);
  return is_taken;
}

Result<bool, Refusal> ServerConnection::take_frame(std::string_view frame) {
  thread_local wire::RpcRequestHeader header;
  CallTag call;
  if (!take_message(frame, header) || header.client_id().size() > call.client_id.size()) {
    return bad_frame("a frame's header is malformed");
  }
  if (header.call_id() == kPingCall) {
    return take_ping();
  }
  if (handshake_) {
    if (auto claim = HEDDLE_TRY(handshake_->take_frame(header.call_id(), frame, output()))) {
      take_claim(*std::move(claim));
    }
    return true;
  }
  if (header.call_id() < 0 || header.rpc_kind() != wire::RPC_PROTOCOL_BUFFER ||
      header.rpc_op() != wire::RPC_FINAL_PACKET) {
    return bad_frame("only whole protobuf calls may follow the handshake");
  }
  call.id = header.call_id();
  call.retry_count = header.retry_count();
  call.client_id_size = static_cast<std::uint8_t>(header.client_id().size());
  std::ranges::copy(header.client_id(), call.client_id.begin());
  return take_call(call, frame);
}

Result<bool, Refusal> ServerConnection::take_call(const CallTag& call, std::string_view body) {
  thread_local wire::RequestHeader header;
  const auto request = take_message(body, header) ? take_part(body) : std::nullopt;
  if (!request) {
    return bad_frame("a call is malformed");
  }
  if (!may_begin_call()) {
    return false;
  }
  ++calls_in_flight_;
  if (const auto handler = find_handler(port_->options.services, header)) {
    (**handler)(caller_, *request, Reply(route_, call));
  } else if (std::string* out = route_->end_call()) {
    write_refusal(*out, call, handler.error());
  }
  return true;
}

// It counts as a call, or a flood of them would wait for nobody.
Result<bool, Refusal> ServerConnection::take_ping() {
  if (handshake_ && ++early_pings_ > kMostEarlyPings) {
    return bad_frame("the handshake has too many pings");
  }
  if (route_->share) {
    if (!take_place()) {
      return false;
    }
    route_->share->end_call();
  }
  return true;
}

void ServerConnection::take_claim(Claim claim) {
  handshake_.reset();
  caller_ = std::move(claim.caller);
  caller_key_ = caller_key(caller_.peer, caller_.name);
  const ServerOptions& options = port_->options;
  if (options.gate.takes_turns && options.gate.takes_turns(caller_.peer)) {
    // One master's wait is not that of its user's others.
    route_->share = port_->shares->of(claim.is_proved ? caller_.name : caller_key_,
                                      loop().mailbox(), options.limits.calls_for_each_caller);
  }
  if (!claim.is_proved) {
    consult_gate([caller = caller_, real_name = std::move(claim.real_name)](const Gate& gate) {
      return gate.believe(caller.peer, caller.name, real_name);
    });
  }
}

bool ServerConnection::may_begin_call() {
  const Gate& gate = port_->options.gate;
  if (gate.knows && !is_looked_up_ && !gate.knows(caller_.name)) {
    is_looked_up_ = true;
    consult_gate([name = caller_.name](const Gate& asked) {
      asked.look_up(name);
      return Result<>();
    });
    return false;
  }
  if (route_->share && !take_place()) {
    return false;
  }
  is_looked_up_ = false;
  return true;
}

bool ServerConnection::take_place() {
  if (route_->share->begin_call()) {
    return true;
  }
  is_paused_ = true;
  route_->share->await_place([weak = weak_self()] {
    if (const auto self = weak.lock()) {
      self->resume({});
    }
  });
  return false;
}

// The server stops the workers before the gate goes.
void ServerConnection::consult_gate(std::move_only_function<Result<>(const Gate&)> work) {
  is_paused_ = true;
  port_->workers.post(caller_key_, [&gate = port_->options.gate, ask = std::move(work),
                                    mailbox = loop().mailbox(), weak = weak_self()]() mutable {
    mailbox->post([weak, verdict = ask(gate)] {
      if (const auto self = weak.lock()) {
        self->resume(verdict);
      }
    });
  });
}

void ServerConnection::resume(const Result<>& verdict) {
  if (route_->sink == nullptr || *port_->is_gone) {
    return;
  }
  if (!verdict) {
    end_with({wire::FATAL_UNAUTHORIZED, {kAccessControlException, verdict.error().message}});
    return;
  }
  is_paused_ = false;
  resume_input();
}

std::weak_ptr<ServerConnection> ServerConnection::weak_self() {
  return std::static_pointer_cast<ServerConnection>(shared_from_this());
}

std::string& ServerConnection::begin_reply() {
  --calls_in_flight_;
  // Calls in flight are answered even when their caller has stopped reading, but only so far.
  if (unsent_bytes() > port_->options.limits.buffered_bytes) {
    route_->sink = nullptr;
    close_after_output();
  }
  return output();
}

void ServerConnection::on_deadline() {
  if (output_due_ && steady_now() >= *output_due_) {
    end_with(bad_frame("the client does not read its replies").error());
  } else if (wants_input()) {
    end_with(bad_frame(handshake_ ? "the handshake took too long"
                                  : "the client took too long in the middle of a frame")
                 .error());
  } else {
    // The delay is ours, so the frame's time starts again.
    frame_began_.reset();
    input_due_ = steady_now() + port_->options.limits.stall_timeout;
    set_earliest_deadline();
  }
}

void ServerConnection::end_with(const Refusal& refusal) {
  boost::system::error_code ignored;
  port_->warn(fmt::format("ended a connection from {}: {}",
                          socket().remote_endpoint(ignored).address().to_string(),
                          refusal.error.message));
  write_refusal(output(), {.id = kNoCall}, refusal);
  route_->sink = nullptr;
  close_after_output();
}

void ServerConnection::on_closed(std::string_view /*cause*/) {
  route_->sink = nullptr;
  note_buffers();
  if (counted_as_) {
    port_->census.leave(*counted_as_);
  }
}

}  // namespace heddle::rpc
