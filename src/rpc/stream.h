#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/address.h"
#include "base/time.h"
#include "base/unique_fd.h"
#include "rpc/loop.h"

namespace heddle::rpc {

using Tcp = asio::ip::tcp;

Tcp::endpoint to_endpoint(const IpAddress& address, std::uint16_t port);

// Like socket.open(), which also throws, but the descriptor is closed on exec: a daemon starts
// other people's programs.
template <class Socket>
void open_socket(Socket& socket, Tcp protocol) {
  UniqueFd fd(::socket(protocol.family(), SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!fd) {
    throw boost::system::system_error(errno, boost::system::system_category());
  }
  socket.assign(protocol, fd.get());
  fd.release();
}

// A TCP connection on one loop, with what both ends need: input in batches, output in few writes,
// and a deadline. While it is idle it holds no buffers.
class Stream : public Resident, public std::enable_shared_from_this<Stream> {
 public:
  [[nodiscard]] bool is_closed() const { return closed_; }

 protected:
  explicit Stream(Loop& loop);

  // Gets all that has arrived and was not taken before. Returns how many bytes it takes.
  virtual std::size_t on_input(std::string_view bytes) = 0;
  [[nodiscard]] virtual bool wants_input() const { return true; }
  // Before each write. A no closes the connection.
  [[nodiscard]] virtual bool may_send() const { return true; }
  // After on_input(), once what it took is gone.
  virtual void on_taken() {}
  // After each write, also one of no bytes.
  virtual void on_sent(std::size_t /*bytes*/) {}
  virtual void on_deadline() = 0;
  virtual void on_closed(std::string_view cause) = 0;

  Loop& loop() { return loop_; }
  Tcp::socket& socket() { return socket_; }

  // Call it once the socket is connected.
  void begin_reading();

  // Offers the input that was held back, and reads on. Neither is for use within on_input().
  void resume_input();
  void drop_input() { std::string().swap(input_); }
  [[nodiscard]] std::size_t untaken_bytes() const { return input_.size(); }

  // What is appended to this goes out, in one write, when the loop has done what is ready now.
  std::string& output();
  [[nodiscard]] std::size_t unsent_bytes() const { return output_.size() - sent_; }

  void set_deadline(std::optional<Instant> deadline);

  void close(std::string_view cause);

  // Closes, after one try at sending what is still to go.
  void close_in_haste(std::string_view cause);

  // Sends the output and then closes. A socket closed with unread input resets the connection,
  // which can lose that output, so it discards input for a while until the peer hangs up.
  void close_after_output();

 private:
  void await_input();
  void read();
  void offer(std::string_view fresh);
  void flush();
  void arm_timer();

  Loop& loop_;
  Tcp::socket socket_;
  asio::steady_timer timer_;
  std::optional<Instant> deadline_;
  std::optional<Instant> timer_due_;

  std::string input_;
  std::string output_;
  std::size_t sent_ = 0;

  bool awaiting_input_ = false;
  bool flush_due_ = false;
  bool closing_ = false;
  bool closed_ = false;
};

}  // namespace heddle::rpc
