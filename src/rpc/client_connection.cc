#include "rpc/client_connection.h"

#include <algorithm>
#include <limits>
#include <system_error>
#include <thread>
#include <utility>

#include "base/clock.h"
#include "base/random.h"
#include "rpc/frame.h"

namespace heddle::rpc {
namespace {

constexpr std::size_t kClientIdBytes = 16;
constexpr std::size_t kMostResponseBytes = std::size_t{512} << 20;

CallError remote_error_in(const wire::RpcResponseHeader& header) {
  return {CallError::Kind::kRemote, header.exception_class_name(), header.error_msg()};
}

}  // namespace

ClientConnection::ClientConnection(Loop& loop, ClientOptions options)
    : Stream(loop), options_(std::move(options)), client_id_(random_bytes(kClientIdBytes)) {}

std::shared_ptr<ClientConnection> ClientConnection::self() {
  return std::static_pointer_cast<ClientConnection>(shared_from_this());
}

void ClientConnection::start() {
  loop().enter(shared_from_this(), nullptr);
  set_deadline(steady_now() + options_.connect_timeout);
  if (!options_.token && IpAddress::parse(options_.address.host)) {
    on_prepared(prepare(options_));
    return;
  }
  // A look-up can take half a minute and cannot be cancelled. Each has a thread to itself, so that
  // it delays no other, nor the end of the network.
  try {
    std::thread([weak = std::weak_ptr(self()), mailbox = loop().mailbox(), options = options_] {
      mailbox->post([weak, prepared = prepare(options)]() mutable {
        if (const auto connection = weak.lock(); connection && !connection->is_closed()) {
          connection->on_prepared(std::move(prepared));
        }
      });
    }).detach();
  } catch (const std::system_error& error) {
    close(fmt::format("cannot start a thread: {}", error.what()));
  }
}

Result<ClientConnection::Preparation> ClientConnection::prepare(const ClientOptions& options) {
  Preparation preparation{HEDDLE_TRY(resolve(options.address.host)), nullptr};
  if (options.token) {
    preparation.sasl = HEDDLE_TRY(SaslClient::create(*options.token));
  }
  return preparation;
}

void ClientConnection::on_prepared(Result<Preparation> prepared) {
  if (!prepared) {
    close(prepared.error().message);
    return;
  }
  preparation_ = *std::move(prepared);
  connect();
}

void ClientConnection::connect() {
  auto& addresses = preparation_.addresses;
  const Tcp::endpoint endpoint = to_endpoint(addresses.front(), options_.address.port);
  addresses.erase(addresses.begin());
  try {
    socket().close();
    open_socket(socket(), endpoint.protocol());
  } catch (const boost::system::system_error& error) {
    close(error.code().message());
    return;
  }
  socket().async_connect(endpoint, [self = self()](auto error) { self->on_connected(error); });
}

void ClientConnection::on_connected(const boost::system::error_code& error) {
  if (is_closed()) {
    return;
  }
  was_refused_ = error == asio::error::connection_refused;
  if (error) {
    preparation_.addresses.empty() ? close(error.message()) : connect();
    return;
  }
  begin_reading();
  output().append(kMagic).append({kVersion, 0, options_.token ? kAuthSasl : kAuthNone});
  if (!options_.token) {
    become_ready(true);
    return;
  }
  wire::RpcSasl request;
  request.set_state(wire::RpcSasl::NEGOTIATE);
  FrameWriter(output()).add(header(kSaslCall)).add(request);
  stage_ = Stage::kNegotiating;
}

Result<> ClientConnection::take_sasl(std::string_view body) {
  wire::RpcSasl answer;
  if (!take_message(body, answer)) {
    return fail("its SASL message is malformed");
  }
  if (answer.state() == wire::RpcSasl::SUCCESS) {
    // Success in answer to NEGOTIATE means that the port wants a name, not a token.
    if (stage_ == Stage::kInitiated) {
      HEDDLE_TRY(preparation_.sasl->confirm(answer.token()));
    }
    become_ready(stage_ == Stage::kNegotiating);
    return {};
  }
  const auto offer = std::ranges::find(answer.auths(), kSaslMechanism, &wire::SaslAuth::mechanism);
  if (stage_ != Stage::kNegotiating || offer == answer.auths().end()) {
    return fail("it does not take tokens");
  }
  wire::RpcSasl request;
  request.set_state(wire::RpcSasl::INITIATE);
  request.set_token(HEDDLE_TRY(preparation_.sasl->respond(offer->challenge())));
  *request.add_auths() = *offer;
  request.mutable_auths(0)->clear_challenge();
  FrameWriter(output()).add(header(kSaslCall)).add(request);
  stage_ = Stage::kInitiated;
  return {};
}

void ClientConnection::become_ready(bool give_name) {
  wire::IpcConnectionContext context;
  context.set_protocol(options_.protocol);
  if (give_name) {
    context.mutable_user_info()->set_effective_user(options_.user);
    if (!options_.real_user.empty()) {
      context.mutable_user_info()->set_real_user(options_.real_user);
    }
  }
  FrameWriter(output()).add(header(kContextCall)).add(context);
  output() += std::exchange(held_calls_, {});
  preparation_ = {};
  stage_ = Stage::kReady;
  review_waiting_calls();
}

wire::RpcRequestHeader ClientConnection::header(std::int32_t call_id) const {
  wire::RpcRequestHeader header;
  header.set_rpc_kind(wire::RPC_PROTOCOL_BUFFER);
  header.set_rpc_op(wire::RPC_FINAL_PACKET);
  header.set_call_id(call_id);
  header.set_client_id(call_id == kSaslCall ? "" : client_id_);
  header.set_retry_count(call_id < 0 ? -1 : 0);
  return header;
}

bool ClientConnection::takes_calls() const {
  return !is_closed() && next_call_id_ < std::numeric_limits<std::int32_t>::max();
}

void ClientConnection::call(std::string_view method, std::string_view request,
                            Client::Callback<std::string_view> done) {
  wire::RequestHeader target;
  target.set_method_name(std::string(method));
  target.set_declaring_class_protocol_name(options_.protocol);
  target.set_client_protocol_version(1);
  const std::int32_t id = next_call_id_++;
  std::string& out = stage_ == Stage::kReady ? output() : held_calls_;
  FrameWriter(out).add(header(id)).add(target).add(request);
  waiting_.emplace(id, Waiting{steady_now() + options_.call_timeout, std::move(done)});
  review_waiting_calls();
}

std::size_t ClientConnection::on_input(std::string_view bytes) {
  std::string_view rest = bytes;
  while (const auto length = frame_length(rest)) {
    if (*length > kMostResponseBytes) {
      close("its answer is not Hadoop RPC, or is too large");
    }
    if (is_closed() || rest.size() < kLengthBytes + *length) {
      break;
    }
    if (const auto taken = take_frame(rest.substr(kLengthBytes, *length)); !taken) {
      close(taken.error().message);
    }
    rest.remove_prefix(kLengthBytes + *length);
  }
  review_waiting_calls();
  return bytes.size() - rest.size();
}

Result<> ClientConnection::take_frame(std::string_view frame) {
  wire::RpcResponseHeader header;
  if (!take_message(frame, header)) {
    return fail("its answer is not Hadoop RPC");
  }
  const bool succeeded = header.status() == wire::SUCCESS;
  if (header.status() == wire::FATAL || (!succeeded && stage_ != Stage::kReady)) {
    fail_all(remote_error_in(header));
    return fail("it ended the connection");
  }
  if (stage_ != Stage::kReady) {
    return take_sasl(frame);
  }
  const auto call = waiting_.find(static_cast<std::int32_t>(header.call_id()));
  const auto response = take_part(frame);
  if (call == waiting_.end() || (succeeded && !response)) {
    return fail("its answer is malformed");
  }
  auto done = std::move(waiting_.extract(call).mapped().done);
  succeeded ? done(*response) : done(std::unexpected(remote_error_in(header)));
  return {};
}

void ClientConnection::review_waiting_calls() {
  if (released_ && waiting_.empty()) {
    close("it is no longer needed");
  } else if (stage_ == Stage::kReady) {
    set_deadline(waiting_.empty() ? std::nullopt
                                  : std::optional(waiting_.begin()->second.deadline));
  }
}

void ClientConnection::release() {
  released_ = true;
  review_waiting_calls();
}

void ClientConnection::abandon() {
  boost::system::error_code ignored;
  ignored = socket().set_option(Tcp::socket::linger(true, 0), ignored);
  close("another server has answered");
}

void ClientConnection::evict() {
  fail_all({CallError::Kind::kInterrupted, {}, "the network has stopped"});
  close("the network has stopped");
}

void ClientConnection::on_deadline() {
  close(stage_ == Stage::kReady
            ? fmt::format("no answer within {}", describe(options_.call_timeout))
            : fmt::format("no connection within {}", describe(options_.connect_timeout)));
}

void ClientConnection::on_closed(std::string_view cause) {
  fail_all({CallError::Kind::kTransport,
            {},
            fmt::format("cannot reach {}: {}", to_string(options_.address), cause),
            was_refused_});
}

void ClientConnection::fail_all(const CallError& error) {
  for (auto& [id, call] : std::exchange(waiting_, {})) {
    call.done(std::unexpected(error));
  }
}

}  // namespace heddle::rpc
