#include "cluster/rig.h"

namespace heddle::cluster {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

// One node, on which an application runs two containers.
struct Busy : Rig {
  explicit Busy(const Settings& settings = {})
      : Rig(settings), h1(add_node(node("h1"))), attempt(start(unmanaged())) {
    for (const Grant& grant : ask(attempt, 2).granted) {
      ids.push_back(grant.id);
    }
    report(h1, {.started = ids});
  }

  void drain(Duration timeout) {
    cluster.refresh_nodes({.lists = {.excluded = {{"h1", {}}}}, .grace = timeout});
    wait();
  }

  void resize(std::int64_t gb, std::optional<Duration> timeout) {
    EXPECT_TRUE(cluster.resize_nodes({{{"h1", 1}, {{gb * 1024}, timeout}}}));
    wait();
  }

  void pass(Duration time) {
    for (; time > 0s; time -= 1s) {
      wait(1s);
    }
  }

  std::vector<ContainerId> warned() {
    std::vector<ContainerId> marked;
    for (const Grant& grant : allocate(attempt).marked) {
      marked.push_back(grant.id);
    }
    return marked;
  }

  [[nodiscard]] NodeState state() const { return cluster.find(NodeId{"h1", 1})->status.state; }
  [[nodiscard]] std::int64_t total_gb() const {
    return cluster.scheduler().nodes().total().memory_mb() / 1024;
  }

  NodeRef h1;
  AttemptId attempt;
  std::vector<ContainerId> ids;
};

TEST(Decommissioning, WaitsForContainersAndThenForTheirApplication) {
  Busy rig;
  rig.drain(-1s);
  EXPECT_THAT(rig.ask(rig.attempt, 1).granted, IsEmpty());
  EXPECT_EQ(rig.total_gb(), 2);
  rig.report(rig.h1, {.ended = {{rig.ids[0], 0, ""}}});
  EXPECT_EQ(rig.total_gb(), 1);
  rig.report(rig.h1, {.ended = {{rig.ids[1], 0, ""}}});
  rig.pass(60s);
  EXPECT_THAT(rig.allocate(rig.attempt).granted, IsEmpty());
  EXPECT_EQ(rig.state(), NodeState::kDecommissioning);

  ASSERT_TRUE(rig.cluster.finish_master(rig.attempt, {}));
  rig.pass(2s);
  EXPECT_THAT(rig.ordered<CleanUpApplication>(), ElementsAre(rig.attempt.application));
  EXPECT_EQ(rig.state(), NodeState::kDecommissioning) << "it has yet to hear of that";
  rig.pass(1s);
  EXPECT_EQ(rig.state(), NodeState::kDecommissioned);
}

TEST(Decommissioning, WaitsForLogsToBeUploaded) {
  Busy rig({.logs_are_aggregated = true});
  rig.drain(1h);
  rig.report(rig.h1, {.ended = {{rig.ids[0], 0, ""}, {rig.ids[1], 0, ""}}});
  ASSERT_TRUE(rig.cluster.finish_master(rig.attempt, {}));
  rig.pass(60s);
  EXPECT_EQ(rig.state(), NodeState::kDecommissioning);
  rig.cluster.report_logs(rig.h1, {{rig.attempt.application, LogStatus::kSucceeded}});
  rig.pass(3s);
  EXPECT_EQ(rig.state(), NodeState::kDecommissioned);
}

TEST(Decommissioning, DoesNotWaitForAnApplicationThatNeverRanThere) {
  Rig rig;
  const NodeRef h1 = rig.add_node(Rig::node("h1"));
  const AttemptId attempt = rig.start(rig.unmanaged());
  const ContainerId unused = rig.ask(attempt, 1).granted.at(0).id;
  rig.allocate(attempt, {.releases = {unused}});
  rig.report(h1, {.vanished = {unused}});
  rig.cluster.refresh_nodes({.lists = {.included = {"h2"}}, .grace = 1h});
  rig.wait();
  rig.wait(2s);
  EXPECT_EQ(rig.cluster.count_nodes(NodeState::kDecommissioned), 1);
  rig.wait(1min);
  EXPECT_EQ(rig.cluster.find(NodeId{"h1", 1}), nullptr) << "it is in neither file";
}

TEST(Decommissioning, ANewTimeoutCountsFromTheFirst) {
  Busy rig;
  rig.drain(10s);
  rig.pass(9s);
  rig.drain(20s);
  rig.pass(10s);
  EXPECT_EQ(rig.state(), NodeState::kDecommissioning);
  rig.pass(1s);
  EXPECT_EQ(rig.state(), NodeState::kDecommissioned);
  EXPECT_EQ(rig.allocate(rig.attempt).completed.size(), 2);
}

TEST(Decommissioning, GoesOnThroughBadHealthAndARegistration) {
  Busy rig;
  rig.drain(1h);
  NodeRegistration again = Rig::node("h1");
  again.containers.running = rig.ids;
  again.health.is_healthy = false;
  ASSERT_TRUE(rig.cluster.check_listed(again));
  rig.add_node(again);
  EXPECT_EQ(rig.state(), NodeState::kDecommissioning);
  EXPECT_EQ(rig.total_gb(), 2);
  EXPECT_THAT(rig.allocate(rig.attempt).completed, IsEmpty());

  rig.cluster.refresh_nodes({});
  EXPECT_EQ(rig.state(), NodeState::kUnhealthy);
  rig.drain(1h);
  rig.report(rig.h1, {});
  EXPECT_EQ(rig.total_gb(), 0);
  rig.cluster.refresh_nodes({});
  rig.wait();
  EXPECT_EQ(rig.total_gb(), 8);
}

TEST(Decommissioning, OfTheLastNodeLeavesLargeRequestsWaitingAndNotRefused) {
  Busy rig;
  rig.drain(1h);
  rig.pass(20s);
  EXPECT_THAT(rig.ask(rig.attempt, 1, 6).granted, IsEmpty());
  rig.add_node(Rig::node("h2"));
  EXPECT_EQ(rig.allocate(rig.attempt).granted.size(), 1);
}

TEST(Decommissioning, AHostThatWasExcludedAtTheStartCountsUntilItIsLetIn) {
  Rig rig;
  rig.cluster.set_first_lists({.excluded = {{"h1", {}}, {"h2", {}}}});
  EXPECT_EQ(rig.cluster.count_nodes(NodeState::kDecommissioned), 2);
  rig.cluster.refresh_nodes({.lists = {.excluded = {{"h2", {}}}}});
  EXPECT_EQ(rig.cluster.count_nodes(NodeState::kDecommissioned), 1);
  EXPECT_TRUE(rig.cluster.check_listed(Rig::node("h1")));
  EXPECT_FALSE(rig.cluster.check_listed(Rig::node("h2")));
}

TEST(NodeSizes, WithoutATimeoutContainersStay) {
  Busy rig;
  rig.resize(1, std::nullopt);
  rig.pass(60s);
  EXPECT_THAT(rig.warned(), IsEmpty());
  EXPECT_THAT(rig.ordered<StopContainer>(), IsEmpty());
  EXPECT_THAT(rig.ask(rig.attempt, 1).granted, IsEmpty());
}

TEST(NodeSizes, TheYoungestIsWarnedAndThenPreempted) {
  Busy rig;
  rig.resize(1, 5s);
  rig.pass(4s);
  EXPECT_THAT(rig.warned(), ElementsAre(rig.ids[1]));
  EXPECT_THAT(rig.ordered<StopContainer>(), IsEmpty());
  rig.pass(30s);
  EXPECT_THAT(rig.ordered<StopContainer>(), ElementsAre(rig.ids[1]));
  EXPECT_EQ(rig.allocate(rig.attempt).completed.at(0).exit.status, exit_status::kPreempted);
}

TEST(NodeSizes, RoomThatComesOtherwiseSparesTheWarned) {
  for (const bool grows_again : {false, true}) {
    Busy rig;
    rig.resize(1, 5s);
    if (grows_again) {
      rig.resize(2, std::nullopt);
    } else {
      rig.report(rig.h1, {.ended = {{rig.ids[0], 0, ""}}});
    }
    rig.pass(10s);
    EXPECT_THAT(rig.warned(), IsEmpty());
    EXPECT_THAT(rig.ordered<StopContainer>(), IsEmpty());
  }
}

TEST(NodeSizes, AMasterGoesLastAndLosesNoAttempt) {
  Busy rig;
  const AttemptId managed = rig.start(rig.managed());
  rig.resize(1, 0s);
  EXPECT_THAT(rig.ordered<StopContainer>(), ElementsAre(rig.ids[1], rig.ids[0]));
  rig.resize(0, 0s);
  EXPECT_EQ(rig.application(managed).attempts.size(), 2);
  EXPECT_FALSE(rig.application(managed).attempts[0].counts_as_failure);
}

TEST(NodeSizes, OneUnknownNodeRefusesAll) {
  Busy rig;
  EXPECT_FALSE(rig.cluster.resize_nodes({{{"h1", 1}, {{1024}, {}}}, {{"h9", 1}, {{1024}, {}}}}));
  EXPECT_EQ(rig.total_gb(), 8);
}

TEST(KeptContainers, AnEndThatTheLastMasterMayHaveMissedIsToldAgain) {
  Rig rig;
  const NodeRef h1 = rig.add_node(Rig::node("h1"));
  Submission submission = rig.managed();
  submission.keeps_containers = true;
  const AttemptId first = rig.start(submission);
  const std::vector<Grant> grants = rig.ask(first, 3).granted;
  rig.report(h1, {.ended = {{grants[0].id, 0, ""}}});
  rig.allocate(first);
  // One heartbeat has both a start and the master's end.
  rig.report(h1, {.started = {grants[1].id}, .ended = {{{first, 1}, 1, ""}}});
  EXPECT_THAT(rig.ordered<StopContainer>(), ElementsAre(grants[2].id));

  const AttemptId second = rig.application(first).attempt().id;
  const std::vector<Grant> inherited = rig.cluster.register_master(second, {}).value().inherited;
  ASSERT_EQ(inherited.size(), 1);
  EXPECT_EQ(inherited[0].id, grants[1].id);
  EXPECT_EQ(rig.allocate(second).completed.at(0).exit.id, grants[0].id);

  // Its own containers have the same numbers, and the inherited one may still grow.
  const AllocateReply reply =
      rig.allocate(second, {.asks = {{.size = Resources::of(1024, 1), .count = 2}},
                            .resizes = {{grants[1].id, 0, Resources::of(2048, 1), true}}});
  EXPECT_EQ(reply.granted.at(1).id, (ContainerId{second, grants[1].id.number}));
  EXPECT_EQ(reply.resized.at(0).container.id, grants[1].id);
  EXPECT_EQ(rig.cluster.containers(second).size(), 4);
}

TEST(KeptContainers, AnUnmanagedMasterMayRegisterAgain) {
  Rig rig;
  rig.add_node(Rig::node("h1"));
  Submission submission = rig.unmanaged();
  submission.keeps_containers = true;
  const AttemptId attempt = rig.start(submission);
  rig.ask(attempt, 2);
  rig.allocate(attempt);
  const std::vector<Grant> inherited = rig.cluster.register_master(attempt, {}).value().inherited;
  ASSERT_EQ(inherited.size(), 2);
  EXPECT_TRUE(inherited[0].needs_node_token && !inherited[1].needs_node_token);
  EXPECT_TRUE(rig.cluster.allocate(attempt, {.response_id = 0}));
}

}  // namespace
}  // namespace heddle::cluster
