#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <vector>

#include "base/time.h"
#include "cli/job.pb.h"
#include "rpc/service.h"

namespace heddle::cli {

// The master's buffer between the tasks and the client. An event stays until the client has dealt
// with it. When the buffer is full the tasks wait, as they would on a pipe, unless the client has
// gone silent: then the oldest events are dropped. Any thread may use it.
class Relay {
 public:
  struct Limits {
    std::size_t bytes = std::size_t{4} << 20;
    Duration client_silence = std::chrono::seconds(60);
  };

  explicit Relay(Limits limits);

  rpc::Service service();
  void add(wire::Event event);

  // Call it every second or so, to notice a silent client.
  void tick();

  // Whether anything still waits for a client that is there.
  [[nodiscard]] bool owes_events() const;

 private:
  void push(wire::Event event);
  void pop();
  void settle();
  void answer_reader();
  [[nodiscard]] bool client_is_there() const;

  Limits limits_;
  mutable std::mutex mutex_;
  std::deque<wire::Event> events_;
  std::uint64_t position_ = 0;  // of the first of those
  std::size_t bytes_ = 0;
  Instant last_heard_;
  rpc::Reply reader_;
  std::vector<rpc::Reply> writers_;
};

}  // namespace heddle::cli
