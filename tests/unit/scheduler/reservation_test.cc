#include <gmock/gmock.h>

#include "scheduler/bench.h"

namespace heddle::scheduler {
namespace {

PlanBuilder halves() {
  PlanBuilder plan;
  plan.add("root", "a", 50);
  plan.add("root", "b", 50);
  return plan;
}

TEST(Reservations, ALargeRequestIsNotStarvedByAStreamOfSmallOnes) {
  Bench bench(halves());
  bench.add_nodes(4, 8);
  const AppRef small = bench.run("a", 1000);
  const AppRef large = bench.run("b", 1, 6);
  EXPECT_EQ(bench.reserved(large), 0) << "nothing has overtaken it yet";
  for (int ended = 0; ended < 32 && bench.held(large) == 0; ++ended) {
    bench.finish(small);
  }
  EXPECT_EQ(bench.held(large), 1);
  EXPECT_EQ(bench.reserved(large), 0);
}

TEST(Reservations, AStrictRequestIsNotStarvedOnItsHost) {
  Bench bench(halves());
  bench.add_nodes(2, 8);
  const AppRef small = bench.submit("a");
  const AppRef large = bench.submit("b");
  for (const auto& [app, gb, count] : {std::tuple(small, 1L, 100), std::tuple(large, 4L, 1)}) {
    const Resources size = Resources::of(gb * 1024, 1);
    bench.send(app, {{.size = size, .count = count, .relax_locality = false},
                     {.place = "h0", .size = size, .count = count}});
  }
  for (int ended = 0; ended < 4; ++ended) {
    bench.finish(small);
  }
  EXPECT_EQ(bench.held(large), 1);
}

TEST(Reservations, BorrowersDoNotStarveARequestForThePartition) {
  PlanBuilder plan = halves();
  plan.label("b", "x", 100);
  Bench bench(plan);
  bench.scheduler.define_labels({{"x", false}});
  bench.add_nodes(1, 8, 8, "x");
  const AppRef borrower = bench.run("a", 100);
  const AppRef large = bench.submit("b");
  bench.ask(large, 1, 6, "x");
  for (int ended = 0; ended < 6; ++ended) {
    bench.finish(borrower);
  }
  EXPECT_EQ(bench.held(large), 1);
}

TEST(Reservations, OneApplicationDoesNotReserveTheCluster) {
  Bench bench(halves());
  bench.add_nodes(10, 8);
  bench.run("a", 10, 5);
  const AppRef large = bench.run("a", 10, 6);
  const AppRef small = bench.run("a", 20);
  EXPECT_EQ(bench.reserved(large), 1);
  EXPECT_EQ(bench.held(small), 20);
}

TEST(Reservations, MoveWhenAnotherNodeFitsEvenAtTheQueuesMaximum) {
  PlanBuilder plan = halves();
  PlanBuilder::set_shares(plan["a"].unlabelled, 50, 75);
  Bench bench(plan);
  bench.add_nodes(2, 8);
  const AppRef holder = bench.run("b", 2, 6);
  const AppRef large = bench.run("a", 1, 4);
  bench.run("b", 1);
  ASSERT_EQ(bench.reserved(large), 1);
  bench.add_nodes(1, 4);
  EXPECT_THAT(bench.hosts_of(large), testing::ElementsAre("h2"));
  EXPECT_EQ(bench.reserved(large), 0);
  EXPECT_EQ(bench.held(holder), 2);
}

// The small queue has taken all but 2 GB of one node, which are kept for 4 GB of the large one.
class HeldNode : public testing::Test {
 protected:
  HeldNode() {
    bench.add_nodes(1, 8);
    small = bench.run("a", 100);
    large = bench.run("b", 1, 4);
    bench.finish(small, 2);
    EXPECT_EQ(bench.held(small), 6);
  }

  Bench bench{halves()};
  AppRef small;
  AppRef large;
};

TEST_F(HeldNode, IsLetGoWhenTheRequestIsCancelled) {
  EXPECT_THAT(bench.why(small), testing::HasSubstr("with 1 reservation"));
  bench.ask(large, 0, 4);
  EXPECT_EQ(bench.held(small), 8);
}

TEST_F(HeldNode, IsLetGoWhenTheHostIsBlacklisted) {
  ASSERT_TRUE(bench.scheduler.update_blacklist(large, std::array{std::string("h0")}, {}));
  bench.pass_seconds(1);
  EXPECT_EQ(bench.held(small), 8);
}

TEST_F(HeldNode, IsLetGoWhenTheQueueMayNoLongerHaveTheContainer) {
  PlanBuilder plan = halves();
  PlanBuilder::set_shares(plan["b"].unlabelled, 25, 25);
  bench.replan(plan);
  bench.pass_seconds(1);
  EXPECT_EQ(bench.held(small), 8);
}

TEST(Reservations, YieldToAQueueUnderItsGuarantee) {
  PlanBuilder plan;
  plan.add("root", "a", 10);
  plan.add("root", "b", 10);
  plan.add("root", "owed", 80);
  Bench bench(plan);
  bench.add_nodes(1, 8);
  const AppRef small = bench.run("a", 100);
  const AppRef large = bench.run("b", 1, 4);
  bench.finish(small, 2);
  ASSERT_EQ(bench.reserved(large), 1);
  const AppRef owed = bench.run("owed", 2);
  bench.pass_seconds(1);
  EXPECT_EQ(bench.held(owed), 2);
}

TEST(Maximums, SiblingsDoNotEatTheRoomThatALargeRequestWaitsFor) {
  PlanBuilder plan;
  plan.add("root", "org", 50, 50);
  plan.add("org", "small", 50);
  plan.add("org", "large", 50);
  Bench bench(plan);
  bench.add_nodes(1, 16);
  const AppRef small = bench.run("small", 100);
  const AppRef large = bench.run("large", 1, 4);
  bench.finish(small, 2);
  EXPECT_THAT(bench.why(small), testing::HasSubstr("for 4 GB, 1 vcore goes first"));
  bench.finish(small, 2);
  EXPECT_EQ(bench.held(large), 1);
}

TEST(Maximums, WaitingForAGpuHoldsUpNobodyWhoNeedsNone) {
  PlanBuilder plan = one_queue();
  plan.plan.calculator = Calculator::kDominant;
  ASSERT_TRUE(plan.plan.resource_types.add({"gpu", ""}));
  Bench bench(plan);
  bench.scheduler.add_node({"h", "/rack", {{16384, 16, 1}}, ""});
  const AppRef trainer = bench.submit();
  const std::array rows{AskRow{.size = {{1024, 1, 1}}, .count = 2}};
  ASSERT_TRUE(bench.scheduler.update_asks(trainer, rows, rows[0].size, bench.now));
  EXPECT_EQ(bench.held(bench.run("default", 4)), 4);
  EXPECT_EQ(bench.held(trainer), 1);
}

TEST(Maximums, AFigureForVcoresBindsUnderTheMemoryOnlyCalculator) {
  PlanBuilder plan = halves();
  PlanBuilder::set_shares(plan["a"].unlabelled, 50, 50);
  plan["a"].unlabelled.maximum.value.binds_vcores = true;
  Bench bench(plan);
  bench.add_nodes(1, 64, 12);
  const AppRef app = bench.submit("a");
  bench.send(app, {{.size = Resources::of(1024, 2), .count = 10}});
  EXPECT_EQ(bench.held(app), 3);
}

}  // namespace
}  // namespace heddle::scheduler
