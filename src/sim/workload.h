#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/resources.h"

namespace heddle::sim {

inline constexpr std::int64_t kMaxNodes = 1'000'000;
inline constexpr std::int64_t kMaxJobs = 1'000'000;
inline constexpr std::int64_t kMaxContainers = 50'000'000;

// So many containers that are all alike.
struct Task {
  std::int64_t count = 1;
  Duration duration{};
  Duration delay{};  // from the master's start to the request, in a DAG
  Resources size;
  std::int32_t priority = 20;
  bool is_reduce = false;
  std::optional<std::string> label;  // or else the job's
  std::string host;                  // a wish, if it is not empty
  std::string rack;

  bool operator==(const Task&) const = default;
};

struct Job {
  enum class Kind {
    kMapReduce,  // the reduces are asked for when all maps have ended
    kStream,     // tasks start again when they end, until the job's span is over
    kDag,        // each task is asked for after its delay
  };

  Kind kind = Kind::kMapReduce;
  std::string name;
  std::int64_t count = 1;
  Duration start{};
  Duration span{};
  Duration linger{};  // how long the master stays after the last task
  std::string queue;
  std::string user;
  std::optional<std::string> label;
  std::optional<std::int32_t> priority;
  Resources master;  // nothing for an unmanaged one
  std::vector<Task> tasks;
};

struct Machine {
  std::string host;
  std::string rack;
  Resources size;
  std::string label;
};

struct Workload {
  std::vector<Machine> machines;
  std::map<std::string, bool> is_exclusive;  // by label
  std::vector<Job> jobs;
};

// Thins them out evenly, or adds copies, so that the mix of sizes, racks and labels stays.
void resize_cluster(std::vector<Machine>& machines, std::int64_t count);

}  // namespace heddle::sim
