#pragma once

#include <functional>
#include <map>
#include <string>

#include "cli/job/job.h"
#include "model/ids.h"
#include "protocol/master.pb.h"
#include "rpc/network.h"

namespace heddle::cli {

// Starts a job's tasks on their nodes, without waiting for any.
class Launcher {
 public:
  // Runs on a network thread.
  using Failed = std::function<void(const ContainerId& container, const std::string& cause)>;

  Launcher(rpc::Network& network, wire::Job job, Failed failed)
      : network_(network), job_(std::move(job)), failed_(std::move(failed)) {}

  void accept(const proto::NMToken& token);
  void launch(const proto::Container& container, int index);

 private:
  rpc::Network& network_;
  wire::Job job_;
  Failed failed_;
  std::map<NodeId, rpc::Client> nodes_;
};

}  // namespace heddle::cli
