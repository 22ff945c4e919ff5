#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "cluster/messages.h"
#include "cluster/stored.h"
#include "cluster/trace.h"
#include "model/fault.h"

namespace heddle::cluster {

// Answered with Cluster::master_launched() or master_launch_failed().
struct MasterLaunch {
  AttemptId attempt;
  std::string user;
  Grant container;
  std::shared_ptr<const LaunchDetails> launch;
  Timestamp submitted;
  Timestamp granted;
};

struct StopContainer {
  ContainerId id;
};

// Its end has been passed on, so the node need not report it again.
struct ForgetContainer {
  ContainerId id;
};

struct SignalContainer {
  ContainerId id;
  ContainerSignal signal = ContainerSignal::kThreadDump;
};

struct CleanUpApplication {
  ApplicationId id;
};

// A container has shrunk. A larger size reaches its node through its master.
struct ShrinkContainer {
  struct Details {
    AttemptId attempt;  // the current one
    std::string user;
    Grant container;
    std::shared_ptr<const LaunchDetails> launch;
    Timestamp time;
  };

  std::shared_ptr<const Details> details;
};

// The operator has given the node another size.
struct ResizeNode {
  std::shared_ptr<const Resources> size;  // or all orders would be as large
};

using Order = std::variant<StopContainer, ShrinkContainer, ForgetContainer, SignalContainer,
                           CleanUpApplication, ResizeNode>;

// For the node's next heartbeat.
struct NodeOrder {
  NodeRef node;
  Order order;
};

// A line for the operator's log.
struct Notice {
  bool is_warning = false;
  std::string text;
  std::string_view kind;  // if many of it should be folded into a count
};

// For the debug log.
struct NewReservation {
  ApplicationId application;
  std::shared_ptr<const NodeAddress> node;
  Resources size;
};

// A container that preemption wants back, or has stopped, to make room for a queue.
struct Victim {
  ContainerId id;
  std::shared_ptr<const NodeAddress> node;
  Resources size;
  std::string for_queue;
  bool is_due = false;  // or else newly marked
};

// Stands for an answer that has to wait for a write.
using Ticket = std::uint64_t;

// The answer may be sent now, or else the fault in its place.
struct Release {
  Ticket ticket = 0;
  Outcome<> stored;
};

// What the cluster wants done. It does none of it itself, and all of it is safe to do at once.
struct Effects {
  std::shared_ptr<const Write> write;  // if any; answered with Cluster::committed()
  std::vector<Release> answers;
  std::vector<MasterLaunch> launches;
  std::vector<NodeOrder> orders;
  std::vector<NodeRef> departed_nodes;
  std::vector<NodeId> forgotten_nodes;
  std::vector<ApplicationId> forgotten_applications;
  std::vector<Notice> notices;
  std::vector<NewReservation> reservations;
  std::vector<TraceEvent> trace;
  std::vector<Victim> victims;
};

}  // namespace heddle::cluster
