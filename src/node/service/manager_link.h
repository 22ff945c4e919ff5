#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "node/lifecycle/containers.h"
#include "node/service/trust.h"
#include "node/settings.h"
#include "node/system/executor.h"
#include "protocol/methods.h"
#include "rpc/client.h"

namespace heddle::proto {
class NodeStatus;
}

namespace heddle::node {

// The resource tracker protocol, from the node's side: it registers, sends heartbeats and obeys
// their replies, with one call under way at a time. It never gives up on a manager that is away.
// For the owner thread only.
class ManagerLink {
 public:
  struct Tools {
    Executor& owner;
    rpc::Network& network;
    Containers& containers;
    Trust& trust;
    const Settings& settings;
    const NodeAddress& node;
  };

  struct Listener {
    std::function<void()> first_registered;
    std::function<void(Error)> dismissed;
  };

  ManagerLink(Tools tools, std::string user, Listener listener);

  void start() { call_now(); }

  // Tells the manager at once, and again until it has certainly heard.
  void report_end(const ContainerReport& report);

  // Makes no more calls, except for leave().
  void fall_silent() { is_silent_ = true; }

  // Unregisters, if the manager knows us. `done` runs on any thread.
  void leave(std::move_only_function<void()> done);

 private:
  void call_now();
  void call_after(Duration delay);
  void send_registration();
  void send_heartbeat();
  void registered(const proto::RegisterNodeManagerResponse& response);
  void heard(const proto::NodeHeartbeatResponse& response, const std::vector<ContainerId>& told);
  void obey(const proto::NodeHeartbeatResponse& response);
  void resync(const std::string& reason);
  void dismiss(const std::string& reason);
  void failed(const rpc::CallError& error);
  void write_node_status(proto::NodeStatus& out) const;

  template <class Request, class Response, class Then>
  void call(rpc::Method<Request, Response> method, const Request& request, Then then);

  Tools tools_;
  Listener listener_;
  rpc::Client client_;

  bool is_registered_ = false;
  bool is_silent_ = false;
  bool is_calling_ = false;
  std::uint64_t alarm_ = 0;  // only the newest alarm rings
  std::int32_t response_id_ = 0;
  std::map<ContainerId, ContainerReport> unheard_;

  // Of the calls that have failed since the last answer.
  std::string last_failure_;
  Duration retry_delay_{};
};

// How the node names its version: first the release of Hadoop whose protocols it speaks.
std::string node_version();

}  // namespace heddle::node
