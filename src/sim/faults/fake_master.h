#pragma once

#include <set>

#include "sim/faults/fake_node.h"

namespace heddle::sim::faults {

// A master that treats the manager as Hadoop's client library does. It finishes only when it has
// heard of the success of each of its tasks, so a container that is forgotten holds it up for good.
class FakeMaster {
 public:
  FakeMaster(Cast& cast, FakeNode& home, const ContainerId& container);

  [[nodiscard]] bool is_alive() const { return life_ != nullptr; }
  void die() { life_.reset(); }
  void crash();
  void miss(const ContainerId& task) { tasks_.erase(task); }

 private:
  struct Reply {
    std::shared_ptr<const cluster::AllocateReply> body;
    std::int64_t manager_id = 0;
    Instant made;
  };

  void enrol();
  void allocate();
  void hear(const Reply& reply);
  void launch(const FakeNode::Start& start);
  void release(const ContainerId& task);
  void finish();
  void recover_from(const Fault& fault);
  [[nodiscard]] std::int32_t wanted() const;

  Cast& cast_;
  FakeNode& home_;
  ContainerId container_;
  AttemptId attempt_;
  JobPlan job_;
  Caller caller_;
  Life life_ = new_life();
  std::int32_t response_id_ = 0;
  std::int32_t succeeded_ = 0;
  std::set<ContainerId> tasks_;
  std::set<ContainerId> released_;  // and not yet heard to have ended
};

}  // namespace heddle::sim::faults
