#pragma once

#include <utility>
#include <vector>

#include "cluster/cluster.h"

namespace heddle::sim {

// The real core under a fake clock, with nodes that obey at once.
class Stage {
 public:
  struct Happenings {
    std::vector<cluster::MasterLaunch> launches;
    std::vector<cluster::Victim> preempted;
    std::vector<ContainerId> stopped;  // for any reason
  };

  explicit Stage(cluster::Cluster cluster);

  cluster::Cluster& cluster() { return cluster_; }
  [[nodiscard]] const cluster::Cluster& cluster() const { return cluster_; }
  [[nodiscard]] Instant now() const { return cluster_.now().instant; }

  void move_to(Instant instant);

  // Lets the cluster do all that it can without time passing.
  Happenings settle();

 private:
  cluster::Cluster cluster_;
};

}  // namespace heddle::sim
