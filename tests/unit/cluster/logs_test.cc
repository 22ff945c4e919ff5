#include "cluster/rig.h"

namespace heddle::cluster {
namespace {

// An application that has run a container on each of two nodes. A third has an unused grant.
class Aggregating : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* host : {"a", "b", "idle"}) {
      rig.add_node(Rig::node(host));
    }
    attempt = rig.start(rig.unmanaged());
    const AllocateReply reply = rig.ask(attempt, 3, 8);
    ASSERT_EQ(reply.granted.size(), 3);
    for (const Grant& grant : reply.granted) {
      const ContainerId& id = grant.id;
      if (grant.node->id.host == "a") {
        rig.report(rig.nodes["a"], {.started = {id}});
      } else if (grant.node->id.host == "b") {
        rig.report(rig.nodes["b"], {.ended = {{id, 0, ""}}});
      }
    }
  }

  void end() {
    ASSERT_TRUE(rig.cluster.kill(attempt.application, Rig::as("ann"), ""));
    rig.wait();
  }

  LogStatus after(const std::string& host, LogStatus said) {
    rig.cluster.report_logs(rig.nodes[host], {{attempt.application, said}});
    rig.wait();
    return status();
  }

  LogStatus status() { return rig.cluster.log_status(rig.application(attempt)); }

  Rig rig{{.node_expiry = std::chrono::days(1), .logs_are_aggregated = true}};
  AttemptId attempt;
};

TEST_F(Aggregating, ItSucceedsOnceEveryNodeThatRanAContainerHas) {
  EXPECT_EQ(status(), LogStatus::kNotStarted);
  EXPECT_EQ(after("a", LogStatus::kRunningWithFailure), LogStatus::kRunningWithFailure);
  EXPECT_EQ(after("a", LogStatus::kRunning), LogStatus::kRunning);
  end();
  EXPECT_EQ(after("a", LogStatus::kSucceeded), LogStatus::kRunning);
  rig.cluster.take_changes();
  EXPECT_EQ(after("b", LogStatus::kSucceeded), LogStatus::kSucceeded);
  EXPECT_EQ(rig.cluster.take_changes().applications.size(), 1);
  rig.wait(std::chrono::minutes(11));
  EXPECT_EQ(status(), LogStatus::kSucceeded);
}

TEST_F(Aggregating, ANodeThatWasLateOrFailedMayYetSucceed) {
  end();
  after("a", LogStatus::kSucceeded);
  rig.wait(std::chrono::minutes(9));
  EXPECT_EQ(status(), LogStatus::kRunning);
  rig.wait(std::chrono::minutes(1));
  EXPECT_EQ(status(), LogStatus::kTimedOut);
  EXPECT_EQ(after("b", LogStatus::kFailed), LogStatus::kFailed);
  EXPECT_EQ(after("b", LogStatus::kSucceeded), LogStatus::kSucceeded);
}

TEST_F(Aggregating, ANodeThatRunsAnotherContainerOwesAnotherReport) {
  after("a", LogStatus::kSucceeded);
  EXPECT_EQ(after("b", LogStatus::kSucceeded), LogStatus::kRunning);
  const AllocateReply reply = rig.ask(attempt, 1, 8);
  ASSERT_EQ(reply.granted.size(), 1);
  rig.report(rig.nodes["b"], {.started = {reply.granted[0].id}});
  end();
  EXPECT_EQ(status(), LogStatus::kRunning);
}

}  // namespace
}  // namespace heddle::cluster
