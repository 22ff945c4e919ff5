#pragma once

#include <memory>

#include "cluster/cluster.h"
#include "view/snapshot.h"

namespace heddle::manager {

view::ApplicationRow application_row(const cluster::Cluster& cluster,
                                     const cluster::Application& application);
view::NodeRow node_row(const cluster::NodeStatus& status);

// Keeps the view in step with the cluster, on the owner's thread. Rows are made only when somebody
// asks for a snapshot, and only for what has changed since the last.
class Publisher {
 public:
  Publisher(std::shared_ptr<const QueuePlan> plan, view::VitalsSource vitals)
      : builder_(std::move(plan), std::move(vitals)) {}

  void carry_out(const cluster::Effects& effects);
  std::shared_ptr<const view::Snapshot> publish(cluster::Cluster& cluster);

 private:
  view::Builder builder_;
};

}  // namespace heddle::manager
