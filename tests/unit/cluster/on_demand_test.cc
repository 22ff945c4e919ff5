#include <gmock/gmock.h>

#include "cluster/rig.h"
#include "model/division.h"

namespace heddle::cluster {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

// root.users makes leaves, and parents of leaves, which last a minute when idle.
PlanBuilder with_nursery() {
  PlanBuilder plan;
  QueueSpec leaf = plan.add("root", "default", 50);
  leaf.idle_lifetime = 1min;
  QueueSpec parent = leaf;
  parent.is_empty_parent = true;
  parent.nursery = 1;
  plan.plan.nurseries = {{.leaves = {{"", leaf}}, .parents = {{"", parent}}},
                         {.leaves = {{"", leaf}}}};
  QueueSpec& users = plan.add("root", "users", 50);
  users.is_empty_parent = true;
  users.nursery = 0;
  return plan;
}

const Application& submit_to(Rig& rig, const std::string& queue) {
  Submission submission = rig.unmanaged();
  submission.queue = queue;
  return rig.submit(submission);
}

void end_application(Rig& rig, const ApplicationId& id) {
  EXPECT_TRUE(rig.cluster.kill(id, Rig::as("ann"), ""));
  rig.wait();
}

std::vector<std::string> on_demand(const Rig& rig) {
  std::vector<std::string> paths;
  for (const QueueSpec& queue : rig.cluster.scheduler().plan().queues) {
    if (queue.is_on_demand) {
      paths.push_back(queue.path);
    }
  }
  return paths;
}

TEST(OnDemand, AnIdleLeafGoesAndTakesItsParentWithIt) {
  Rig rig({}, with_nursery());
  const ApplicationId first = submit_to(rig, "users.team.a").id();
  rig.wait(5min);
  EXPECT_THAT(on_demand(rig), ElementsAre("root.users.team", "root.users.team.a"));

  end_application(rig, first);
  rig.wait(59s);
  const auto plan = rig.cluster.scheduler().shared_plan();
  end_application(rig, submit_to(rig, "users.team.a").id());
  rig.wait(59s);
  EXPECT_EQ(rig.cluster.scheduler().shared_plan(), plan);
  EXPECT_EQ(rig.cluster.next_deadline(), rig.now.instant + 1s);
  rig.wait(1s);
  EXPECT_THAT(on_demand(rig), ElementsAre());
  EXPECT_EQ(submit_to(rig, "users").state, ApplicationState::kFailed);
}

TEST(OnDemand, AMoveKeepsItsTargetAndFreesItsSource) {
  Rig rig({}, with_nursery());
  const ApplicationId moving = submit_to(rig, "root.users.a").id();
  end_application(rig, submit_to(rig, "root.users.b").id());
  EXPECT_FALSE(rig.cluster.move(moving, "root.users.c", Rig::as("ann")));
  EXPECT_TRUE(rig.cluster.move(moving, "b", Rig::as("ann")));
  rig.wait(2min);
  EXPECT_THAT(on_demand(rig), ElementsAre("root.users.b"));
}

TEST(OnDemand, ARefusedSubmissionLeavesNoQueue) {
  PlanBuilder plan = with_nursery();
  plan["users"].submit_acl = Acl::parse("ann");
  auto& leaves = plan.plan.nurseries[0].leaves;
  (leaves["closed"] = leaves[""]).stopped = true;
  Rig rig({.acls_enabled = true}, plan);

  Submission submission = rig.managed();
  submission.queue = "root.users.a";
  EXPECT_FALSE(rig.cluster.submit(submission, Rig::as("eve")));
  submission.master_rows.front().size = Resources::of(1 << 30, 1);
  EXPECT_FALSE(rig.cluster.submit(submission, Rig::as("ann")));
  for (const std::string& queue : std::vector<std::string>{
           "root.users.closed", "root.users.a.b.c", "root.users..a", "root.users.a\n",
           "root.users. a", "root.default.a", "root.a", "root.users." + std::string(300, 'x')}) {
    EXPECT_EQ(submit_to(rig, queue).state, ApplicationState::kFailed) << queue;
  }
  EXPECT_THAT(on_demand(rig), ElementsAre());
}

TEST(OnDemand, ChildrenAreCounted) {
  PlanBuilder plan = with_nursery();
  plan.plan.nurseries[0].maximum_children = {1, {.key = "max-queues"}};
  Rig rig({}, plan);
  submit_to(rig, "root.users.a");
  EXPECT_THAT(submit_to(rig, "root.users.b").diagnostics,
              HasSubstr("root.users has 1 children and may have 1 (max-queues)"));
}

TEST(OnDemand, ANewQueueSpoilsNoShortName) {
  Rig rig({}, with_nursery());
  submit_to(rig, "root.users.default");
  EXPECT_EQ(submit_to(rig, "default").submission.queue, "root.default");
}

TEST(OnDemand, ARefreshAppliesTemplatesAnewAndMayListAQueue) {
  PlanBuilder plan = with_nursery();
  Rig rig({}, plan);
  const ApplicationId busy = submit_to(rig, "root.users.a").id();
  submit_to(rig, "root.users.listed");

  plan.plan.nurseries[0].leaves[""].default_priority = 7;
  plan["users"].is_empty_parent = false;
  plan.add("users", "listed", 50);
  ASSERT_TRUE(rig.cluster.replan(plan.build()));
  EXPECT_THAT(on_demand(rig), ElementsAre("root.users.a"));
  EXPECT_EQ(rig.cluster.scheduler().plan().queues.back().default_priority, 7);

  plan["users"].nursery.reset();
  EXPECT_THAT(rig.cluster.replan(plan.build()).error().message,
              HasSubstr("root.users.a must stay"));
  end_application(rig, busy);
  EXPECT_TRUE(rig.cluster.replan(plan.build()));
  EXPECT_THAT(on_demand(rig), ElementsAre());
}

TEST(OnDemand, AManagedLeafGetsTheGuaranteeOfOneThatGoesIdle) {
  PlanBuilder plan = with_nursery();
  plan.plan.nurseries[0].guaranteed_leaves[""] = 2;
  Rig rig({}, plan);
  const auto guarantee_of = [&rig](const std::string& name) {
    const scheduler::Scheduler& scheduler = rig.cluster.scheduler();
    const auto portions = divide(scheduler.plan(), "", Resources::of(100, 100));
    return portions[scheduler.queue_names().find(name).value()].guarantee.memory_mb();
  };
  const ApplicationId first = submit_to(rig, "root.users.a").id();
  const ApplicationId second = submit_to(rig, "root.users.b").id();
  submit_to(rig, "root.users.c");
  EXPECT_EQ(guarantee_of("c"), 0);

  end_application(rig, first);
  EXPECT_EQ(guarantee_of("a"), 0);
  EXPECT_EQ(guarantee_of("c"), 25);

  end_application(rig, second);
  EXPECT_EQ(guarantee_of("b"), 25);  // nobody else wants it
  submit_to(rig, "root.users.a");
  EXPECT_EQ(guarantee_of("a"), 25);
  EXPECT_EQ(guarantee_of("b"), 0);
}

}  // namespace
}  // namespace heddle::cluster
