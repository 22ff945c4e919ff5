#pragma once

#include <gmock/gmock.h>

#include <map>
#include <string>
#include <vector>

#include "cluster/cluster.h"
#include "model/plans.h"

namespace heddle::cluster {

// A cluster under a fake clock, with the effects that it has asked for. Sizes are in GB.
class Rig {
 public:
  explicit Rig(const Settings& settings = {}, const PlanBuilder& plan = one_queue())
      : cluster(settings, plan.build(), now) {}

  void wait(Duration time = {}) {
    now = {now.instant + time, now.timestamp + time};
    cluster.set_time(now);
    while (cluster.advance() == scheduler::Progress::kMore) {
    }
    Effects effects = cluster.take_effects();
    launches.insert(launches.end(), effects.launches.begin(), effects.launches.end());
    orders.insert(orders.end(), effects.orders.begin(), effects.orders.end());
    answers.insert(answers.end(), effects.answers.begin(), effects.answers.end());
    if (effects.write) {
      writes.push_back(effects.write);
    }
    EXPECT_THAT(cluster.scheduler().audit(), testing::IsEmpty());
  }

  static NodeRegistration node(const std::string& host, std::int64_t gb = 8) {
    return {.id = {host, 1}, .rack = "/rack", .capacity = Resources::of(gb * 1024, 8)};
  }

  NodeRef add_node(const NodeRegistration& registration) {
    nodes[registration.id.host] = cluster.register_node(registration);
    wait();
    return nodes[registration.id.host];
  }

  void report(NodeRef from, NodeReport news) {
    cluster.report_node(from, std::move(news));
    wait();
  }

  Submission unmanaged() { return {.id = cluster.new_application_id(), .queue = "default"}; }

  Submission managed() {
    Submission submission = unmanaged();
    submission.master_rows = {{.size = Resources::of(1024, 1)}};
    return submission;
  }

  const Application& submit(const Submission& submission, const std::string& user = "ann") {
    EXPECT_TRUE(cluster.submit(submission, as(user)));
    wait();
    return *cluster.find(submission.id);
  }

  // Submits, and registers the master.
  AttemptId start(const Submission& submission) {
    const AttemptId attempt = submit(submission).attempt().id;
    EXPECT_TRUE(cluster.register_master(attempt, {}));
    return attempt;
  }

  AllocateReply allocate(const AttemptId& attempt, AllocateRequest request = {}) {
    request.response_id = response_ids[attempt]++;
    const AllocateReply reply = *cluster.allocate(attempt, request).value();
    wait();
    return reply;
  }

  AllocateReply ask(const AttemptId& attempt, int count, std::int64_t gb = 1) {
    return allocate(attempt, {.asks = {{.size = Resources::of(gb * 1024, 1), .count = count}}});
  }

  // The last master that was launched exits.
  void exit_master(std::int32_t status, const std::string& diagnostics = "") {
    const MasterLaunch launch = launches.back();
    report(nodes.at(launch.container.node->id.host),
           {.ended = {{launch.container.id, status, diagnostics}}});
  }

  template <class Kind>
  [[nodiscard]] std::vector<decltype(Kind::id)> ordered() const {
    std::vector<decltype(Kind::id)> ids;
    for (const NodeOrder& given : orders) {
      if (const Kind* order = std::get_if<Kind>(&given.order)) {
        ids.push_back(order->id);
      }
    }
    return ids;
  }

  [[nodiscard]] const Application& application(const AttemptId& attempt) const {
    return *cluster.find(attempt.application);
  }

  [[nodiscard]] std::int64_t free_gb() const {
    return cluster.scheduler().nodes().zone(scheduler::kDefaultPool).free().memory_mb() / 1024;
  }

  static Requester as(const std::string& user) { return {.principal = {.name = user}}; }

  Moment now{Instant(std::chrono::hours(1)), from_epoch_ms(1'700'000'000'000)};
  Cluster cluster;
  std::map<std::string, NodeRef> nodes;
  std::vector<MasterLaunch> launches;
  std::vector<NodeOrder> orders;
  std::vector<Release> answers;
  std::vector<std::shared_ptr<const Write>> writes;  // that are not committed
  std::map<AttemptId, std::int32_t> response_ids;
};

}  // namespace heddle::cluster
