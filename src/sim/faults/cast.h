#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cluster/cluster.h"
#include "sim/faults/caller.h"
#include "sim/faults/referee.h"

namespace heddle::sim::faults {

class FakeManager;
class FakeNode;
class FakeMaster;

// What a job's master sets out to do.
struct JobPlan {
  std::int32_t tasks = 1;
  Resources size;
  std::string label;
  Duration longest_task{};
};

// As ZooKeeper is to a pair: only the holder of the latest fence can write.
struct FakeStore {
  cluster::StoredState state;
  std::int64_t fence = 0;
  Instant session_ends;
  Instant failing_until;
};

// Everyone in one run, and the site's files.
struct Cast {
  Cast(std::uint64_t seed, Plant planted, World::Narrator narrator);
  ~Cast();

  FakeNode& node(const NodeId& id) { return *nodes.at(id.port - kFirstNodeHost); }

  World world;
  Referee referee{world};
  Plant plant;

  cluster::Settings settings;
  std::shared_ptr<const QueuePlan> plan;
  LabelMap labels;
  FakeStore store;

  std::vector<std::unique_ptr<FakeManager>> managers;
  std::vector<std::unique_ptr<FakeNode>> nodes;
  std::map<ContainerId, std::unique_ptr<FakeMaster>> masters;
  std::map<ApplicationId, JobPlan> jobs;
};

}  // namespace heddle::sim::faults
