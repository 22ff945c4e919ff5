#pragma once

#include <absl/container/btree_map.h>

#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "cluster/trace.h"
#include "sim/workload.h"

namespace heddle::sim {

// Makes a cluster's trace into jobs. A task is timed from its request and not from its grant, so
// that the waits of the recorded cluster do not become part of the workload.
class Recorder {
 public:
  explicit Recorder(Timestamp start) : start_(start) {}

  void note(const cluster::TraceEvent& event);

  // Ends all jobs as they stand.
  void finish(Timestamp now);

  // The jobs that have ended since the last call.
  std::vector<Job> take_jobs() { return std::exchange(ended_, {}); }

  // How many tasks of unfinished jobs it holds.
  [[nodiscard]] std::int64_t size() const { return size_; }

 private:
  struct Request {
    Timestamp time;
    std::int64_t count = 0;
  };

  struct Demand {
    Task kind;
    std::int64_t count = 0;
    std::deque<Request> requests;  // the oldest first
  };

  struct Running {
    Task task;
    Timestamp since;
  };

  struct Open {
    Job job;
    std::optional<Timestamp> master_started;
    Timestamp last_busy;
    absl::btree_map<std::pair<std::int32_t, std::int64_t>, Demand> demands;
    absl::btree_map<ContainerId, Running> running;
  };

  void submit(const cluster::TraceEvent& event);
  static void want(Open& open, const cluster::TraceEvent& event);
  static void grant(Open& open, const cluster::TraceEvent& event);
  static void end_task(Open& open, Running running, Timestamp now);
  static void add_unserved(Open& open, Timestamp now);
  void end_job(Open open, Timestamp now);

  Timestamp start_;
  absl::btree_map<ApplicationId, Open> open_;
  std::vector<Job> ended_;
  std::int64_t size_ = 0;
};

}  // namespace heddle::sim
