#pragma once

#include <gmock/gmock.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>

#include "base/check.h"
#include "base/unique_fd.h"
#include "rpc/client.h"
#include "rpc/frame.h"
#include "rpc/headers.pb.h"
#include "rpc/server.h"

namespace heddle::rpc {

using testing::HasSubstr;

inline constexpr const char* kProtocol = "test.Protocol";

// Any message with required fields will do.
inline constexpr Method<wire::SaslAuth, wire::SaslAuth> kSwap{"swap"};

// Carries values from network threads to the test.
template <class T>
class Inbox {
 public:
  void put(T value) {
    const std::scoped_lock lock(mutex_);
    values_.push_back(std::move(value));
    changed_.notify_all();
  }

  T take() {
    std::unique_lock lock(mutex_);
    HEDDLE_CHECK(
        changed_.wait_for(lock, std::chrono::seconds(60), [&] { return !values_.empty(); }));
    T value = std::move(values_.front());
    values_.pop_front();
    return value;
  }

  bool empty() {
    const std::scoped_lock lock(mutex_);
    return values_.empty();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<T> values_;
};

inline sockaddr_in loopback_at(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

inline std::string call_frame(std::int32_t id, const std::string& method, std::string_view body,
                              const std::string& protocol = kProtocol) {
  wire::RpcRequestHeader header;
  header.set_rpc_kind(wire::RPC_PROTOCOL_BUFFER);
  header.set_call_id(id);
  header.set_client_id("0123456789abcdef");
  wire::RequestHeader target;
  target.set_method_name(method);
  target.set_declaring_class_protocol_name(protocol);
  target.set_client_protocol_version(1);
  std::string frame;
  FrameWriter(frame).add(header).add(target).add(body);
  return frame;
}

inline std::string special_frame(std::int32_t id, const Message* body = nullptr) {
  wire::RpcRequestHeader header;
  header.set_call_id(id);
  header.set_client_id("");
  std::string frame;
  {
    FrameWriter writer(frame);
    writer.add(header);
    if (body != nullptr) {
      writer.add(*body);
    }
  }
  return frame;
}

inline std::string preamble(char auth = kAuthNone) { return {'h', 'r', 'p', 'c', 9, 0, auth}; }

inline std::string context_frame(const std::string& user) {
  wire::IpcConnectionContext context;
  context.mutable_user_info()->set_effective_user(user);
  return special_frame(kContextCall, &context);
}

inline std::string greeting() { return preamble() + context_frame("alice"); }

// A client that sends whatever bytes it is told to.
class RawClient {
 public:
  struct Answer {
    wire::RpcResponseHeader header;
    std::string body;
  };

  RawClient() : socket_(::socket(AF_INET, SOCK_STREAM, 0)) {
    const timeval patience{.tv_sec = 60};
    ::setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  }

  explicit RawClient(std::uint16_t port) : RawClient() { connect(port); }

  void connect(std::uint16_t port) {
    const sockaddr_in address = loopback_at(port);
    HEDDLE_CHECK(
        ::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  }

  void send(std::string_view bytes) {
    ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }

  Answer receive() {
    const std::string frame = read(frame_length(read(kLengthBytes)).value());
    std::string_view rest = frame;
    Answer answer;
    HEDDLE_CHECK(take_message(rest, answer.header));
    answer.body = take_part(rest).value_or("");
    return answer;
  }

  // The text of a fatal error, after which the server must hang up.
  std::string last_words() {
    const Answer answer = receive();
    EXPECT_EQ(answer.header.status(), wire::FATAL);
    EXPECT_TRUE(sees_the_end());
    return answer.header.error_msg();
  }

  // Waits, without reading, until the server has something to say or has hung up.
  bool is_spoken_to(Duration patience) {
    pollfd watched{.fd = socket_.get(), .events = POLLIN};
    return ::poll(&watched, 1, static_cast<int>(patience.count())) > 0;
  }

  // Returns how many bytes came.
  std::size_t read_to_the_end() {
    std::string buffer(1 << 16, '\0');
    std::size_t total = 0;
    for (ssize_t size = 0; (size = ::recv(socket_.get(), buffer.data(), buffer.size(), 0)) > 0;) {
      total += size;
    }
    return total;
  }

  bool sees_the_end() {
    char byte = 0;
    return ::recv(socket_.get(), &byte, 1, 0) == 0;
  }

 private:
  std::string read(std::size_t size) {
    std::string bytes(size, '\0');
    HEDDLE_CHECK(::recv(socket_.get(), bytes.data(), size, MSG_WAITALL) == ssize_t(size));
    return bytes;
  }

  UniqueFd socket_;
};

// A server whose "hold" method leaves its replies for the test to finish.
class RpcTest : public testing::Test {
 protected:
  ServerOptions server_options() {
    Service service(kProtocol);
    service.add("echo", [](const Caller&, std::string_view request, Reply reply) {
      reply.send_bytes(std::string(request));
    });
    service.add("who", [](const Caller& caller, std::string_view, Reply reply) {
      reply.send_bytes(caller.name + " " + caller.token_identifier);
    });
    service.add("hold", [this](const Caller&, std::string_view, Reply reply) {
      held.put(std::move(reply));
    });
    service.add(kSwap, [](const Caller&, wire::SaslAuth&& request, Reply reply) {
      request.mutable_method()->swap(*request.mutable_mechanism());
      reply.send(request);
    });
    const auto believe = [](const Peer&, const std::string& name, const std::string& real_name) {
      return name == "mallory" ? fail("not mallory, for '{}'", real_name) : Result<>();
    };
    return {.address = {"127.0.0.1", 0},
            .services = {service},
            .gate = {.admit = [](int) { return Peer{}; }, .believe = believe}};
  }

  std::uint16_t serve(ServerOptions options) {
    server = Server::start(network, std::move(options)).value();
    return server->port();
  }

  std::uint16_t serve() { return serve(server_options()); }

  static ClientOptions client_options(std::uint16_t port) {
    return {.address = {"127.0.0.1", port}, .protocol = kProtocol, .user = "alice"};
  }

  Client::Callback<std::string_view> into_answers() {
    return [this](CallResult<std::string_view> answer) {
      answers.put(CallResult<std::string>(std::move(answer)));
    };
  }

  Inbox<Reply> held;
  Inbox<CallResult<std::string>> answers;
  Network network{2};
  std::unique_ptr<Server> server;
};

}  // namespace heddle::rpc
