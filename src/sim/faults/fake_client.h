#pragma once

#include "sim/faults/fake_manager.h"

namespace heddle::sim::faults {

// Submits one job, perhaps changes or kills it, and watches it to its end.
class FakeClient {
 public:
  FakeClient(Cast& cast, Duration start);

  [[nodiscard]] bool is_done() const { return is_done_; }

 private:
  void get_id();
  void submit();
  void meddle();
  void move();
  void set_priority();
  void kill();
  void watch();

  Cast& cast_;
  Caller caller_;
  Life life_ = new_life();
  ApplicationId id_;
  bool is_done_ = false;
};

}  // namespace heddle::sim::faults
