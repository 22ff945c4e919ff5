#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "store/zookeeper/lease.h"
#include "store/zookeeper/session.h"

// The election is held on Hadoop's own lock, so that neither program leads beside the other.
namespace heddle::store {

// Who leads, as last seen.
struct Seat {
  enum class Holder { kNobody, kHeddle, kJava };

  Holder holder = Holder::kNobody;
  std::string manager_id;
  std::string machine;  // this and the timeout, only of Heddle's
  Duration timeout{};

  std::int32_t term = 0;   // rises whenever one of Heddle's takes the seat
  std::int32_t pulse = 0;  // changes whenever it renews its lease
  bool has_latch = false;
};

// The store must exist.
Result<Seat> look_at_seat(Session& session);

// The right to write: a step that fails once another has taken the seat.
struct Fence {
  std::shared_ptr<Session> session;
  Step check;
  std::shared_ptr<Lease> lease;
};

// Holds the seat, and renews the lease on a thread of its own. The seat is free again when the
// session ends.
class Leadership {
 public:
  struct Claim {
    std::string manager_id;
    std::string machine;
    bool rests_on_silence = false;  // so it fails if there has been a pulse after all

    // Called once, on that thread, when the lease has ended.
    std::function<void(const std::string& cause)> lost;
  };

  // Fails unless the seat is still as it was seen, and always if a Java manager has it. After a
  // failure the session may hold the seat nonetheless, and must be ended.
  static Result<std::unique_ptr<Leadership>> take(std::shared_ptr<Session> session,
                                                  const Seat& seen, Claim claim);

  Leadership(Fence fence, Claim claim);

  [[nodiscard]] const Fence& fence() const { return fence_; }

 private:
  Result<> keep_renewing(const std::stop_token& stop);

  Fence fence_;
  std::jthread thread_;
};

}  // namespace heddle::store
