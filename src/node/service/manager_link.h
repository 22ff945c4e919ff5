#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "node/health/health.h"
#include "node/lifecycle/containers.h"
#include "node/service/label_report.h"
#include "node/service/trust.h"
#include "node/settings.h"
#include "node/system/executor.h"
#include "protocol/methods.h"
#include "rpc/client.h"

namespace heddle::proto {
class Container;
class NodeStatus;
class Resource;
}  // namespace heddle::proto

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
    const Health& health;
    const Monitor& monitor;
  };

  struct Listener {
    std::function<void()> first_registered;
    std::function<void(Error)> dismissed;
    std::function<void(const Resources&)> resized;  // by an administrator, through the manager
  };

  ManagerLink(Tools tools, std::string user, Listener listener);

  // Starts calling, unless it has. A label, if one is given, is reported from now on.
  void start_as(std::optional<std::string> label);

  // Tells the manager at once, and again until it has certainly heard.
  void report_end(const ContainerReport& report);

  // Sends the next heartbeat at once, unless the manager is away.
  void hurry();

  // Hadoop's manager takes back an increase that the node does not confirm.
  void report_growth(const Grant& grant) { grown_[grant.id] = grant.resources; }

  // Only the latest on each application is told.
  void report_logs(AggregationReport report);

  // Makes no more calls, except for leave().
  void fall_silent() { is_silent_ = true; }

  // Unregisters, if the manager knows us. `done` runs on any thread.
  void leave(std::move_only_function<void()> done);

  // What the node offers, unless the manager has changed that.
  [[nodiscard]] const Resources& size() const { return size_; }

 private:
  // What a heartbeat said that need not be said again once it is answered.
  struct Told {
    std::vector<ContainerId> ended;
    std::map<ContainerId, Resources> grown;
    std::map<ApplicationId, AggregationReport> logs;
  };

  void call_now();
  void call_after(Duration delay);
  void send_registration();
  void send_heartbeat();
  void registered(const proto::RegisterNodeManagerResponse& response);
  void heard(const proto::NodeHeartbeatResponse& response, const Told& told);
  void obey(const proto::NodeHeartbeatResponse& response);
  void update(const proto::Container& container);
  void take_size(const proto::Resource& size);
  void resync(const std::string& reason);
  void dismiss(const std::string& reason);
  void failed(const rpc::CallError& error);
  void write_node_status(proto::NodeStatus& out) const;

  template <class Request, class Response, class Then>
  void call(rpc::Method<Request, Response> method, const Request& request, Then then);

  Tools tools_;
  Listener listener_;
  rpc::Client client_;

  LabelReport label_;
  Resources size_;

  bool is_started_ = false;
  bool is_registered_ = false;
  bool is_silent_ = false;
  bool is_calling_ = false;
  std::uint64_t alarm_ = 0;  // only the newest alarm rings
  std::int32_t response_id_ = 0;
  std::map<ContainerId, ContainerReport> unheard_;
  std::map<ContainerId, Resources> grown_;
  std::map<ApplicationId, AggregationReport> logs_;

  // Of the calls that have failed since the last answer.
  std::string last_failure_;
  Duration retry_delay_{};
};

// How the node names its version: first the release of Hadoop whose protocols it speaks.
std::string node_version();

}  // namespace heddle::node
