#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "base/time.h"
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

  // Sends again the starts whose node was away, as it is while its daemon is restarted, unless the
  // news has the end of their container.
  void try_again(const proto::AllocateResponse& news);

 private:
  struct Start {
    proto::Container container;
    int index = 0;
    Instant first_try;
    Instant next_try;
  };

  // Shared with the network thread.
  struct Unanswered {
    // Whether this answer is the last word on a container that still matters.
    bool settle(const ContainerId& id, bool is_node_away);

    std::mutex mutex;
    std::map<ContainerId, Start> starts;
  };

  void send(Start start);

  rpc::Network& network_;
  wire::Job job_;
  Failed failed_;
  std::map<NodeId, rpc::Client> nodes_;
  std::shared_ptr<Unanswered> unanswered_ = std::make_shared<Unanswered>();
};

}  // namespace heddle::cli
