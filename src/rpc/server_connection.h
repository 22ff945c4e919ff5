#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/unique_fd.h"
#include "base/workers.h"
#include "rpc/buffer_budget.h"
#include "rpc/peer_census.h"
#include "rpc/reply_route.h"
#include "rpc/server.h"
#include "rpc/server_handshake.h"
#include "rpc/stream.h"

namespace heddle::rpc {

// What the connections of one server share.
struct Port {
  ServerOptions options;
  std::shared_ptr<std::atomic<bool>> is_gone = std::make_shared<std::atomic<bool>>(false);
  PeerCensus census;
  BufferBudget budget;
  std::shared_ptr<Shares> shares = std::make_shared<Shares>();

  // For the gate. Each connection has one task at most, so none need be dropped.
  Workers workers{
      "rpc-look-up",
      {.threads = 8, .threads_for_each_caller = 2, .waiting_for_each_caller = SIZE_MAX}};

  // Folded, so that no caller can flood the log.
  void warn(std::string_view text) const;
};

// Cuts one client's input into frames, and hands its calls to their handlers.
class ServerConnection final : public Stream, private ReplySink, private BufferBudget::Holder {
 public:
  ServerConnection(Loop& loop, std::shared_ptr<Port> port);

  void start(Tcp protocol, UniqueFd accepted);
  void evict() override;

 private:
  std::size_t on_input(std::string_view bytes) override;
  [[nodiscard]] bool wants_input() const override;
  [[nodiscard]] bool may_send() const override;
  void on_taken() override { note_buffers(); }
  void on_sent(std::size_t bytes) override;
  void on_deadline() override;
  void on_closed(std::string_view cause) override;
  std::string& begin_reply() override;
  void shed() override;

  // Moves `bytes` past the preamble or one frame. False if that has not all arrived, or must wait.
  Result<bool, Refusal> take_next(std::string_view& bytes);
  Result<bool, Refusal> take_frame(std::string_view frame);
  Result<bool, Refusal> take_call(const CallTag& call, std::string_view body);
  void end_with(const Refusal& refusal);

  Result<bool, Refusal> take_ping();
  void take_claim(Claim claim);

  // If not, the connection is paused until it may.
  bool may_begin_call();
  bool take_place();

  // Pauses the connection while `work` runs off its thread. A failure ends it.
  void consult_gate(std::move_only_function<Result<>(const Gate&)> work);
  void resume(const Result<>& verdict);
  std::weak_ptr<ServerConnection> weak_self();

  void note_buffers();

  // False if the peer has too many connections.
  bool count_in(const Result<Peer>& peer);
  void turn_away();

  // `unfinished` is what has arrived of the next frame.
  void time_frame(std::string_view unfinished);
  void set_earliest_deadline();

  std::shared_ptr<Port> port_;
  std::shared_ptr<ReplyRoute> route_;
  std::unique_ptr<ServerHandshake> handshake_;  // until there is a caller
  Caller caller_;
  std::string caller_key_;
  int early_pings_ = 0;
  bool is_paused_ = false;
  bool is_looked_up_ = false;  // for the next call
  std::size_t noted_bytes_ = 0;
  std::size_t calls_in_flight_ = 0;
  std::optional<PeerCensus::Key> counted_as_;

  std::optional<Instant> frame_began_;
  std::optional<Instant> input_due_;   // for the handshake, or for that frame
  std::optional<Instant> output_due_;  // for the backlog
  std::size_t backlog_ = 0;            // what is left of the output that was unsent at that time
};

}  // namespace heddle::rpc
