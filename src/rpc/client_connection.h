#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "rpc/client.h"
#include "rpc/headers.pb.h"
#include "rpc/sasl.h"
#include "rpc/stream.h"

namespace heddle::rpc {

// One TCP connection of a client, from the look-up of the host to its end, at which every call
// that still waits fails.
class ClientConnection final : public Stream {
 public:
  ClientConnection(Loop& loop, ClientOptions options);

  void start();
  [[nodiscard]] bool takes_calls() const;
  void call(std::string_view method, std::string_view request,
            Client::Callback<std::string_view> done);

  // Closes once no call waits.
  void release();

  // Resets the connection, so that a server which has yet to accept it never gets its calls.
  void abandon();
  void evict() override;

 private:
  // What cannot be had without blocking.
  struct Preparation {
    std::vector<IpAddress> addresses;  // those not yet tried
    std::unique_ptr<SaslClient> sasl;
  };

  struct Waiting {
    Instant deadline;
    Client::Callback<std::string_view> done;
  };

  enum class Stage { kConnecting, kNegotiating, kInitiated, kReady };

  static Result<Preparation> prepare(const ClientOptions& options);
  void on_prepared(Result<Preparation> prepared);
  void connect();
  void on_connected(const boost::system::error_code& error);
  Result<> take_sasl(std::string_view body);
  void become_ready(bool give_name);

  std::size_t on_input(std::string_view bytes) override;
  Result<> take_frame(std::string_view frame);
  void review_waiting_calls();
  void on_deadline() override;
  void on_closed(std::string_view cause) override;
  void fail_all(const CallError& error);

  [[nodiscard]] wire::RpcRequestHeader header(std::int32_t call_id) const;
  std::shared_ptr<ClientConnection> self();

  ClientOptions options_;
  std::string client_id_;
  Stage stage_ = Stage::kConnecting;
  Preparation preparation_;
  std::string held_calls_;  // until the handshake is over
  std::map<std::int32_t, Waiting> waiting_;
  std::int32_t next_call_id_ = 0;
  bool released_ = false;
  bool was_refused_ = false;
};

}  // namespace heddle::rpc
