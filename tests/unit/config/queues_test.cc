#include "config/queues.h"

#include "config/resource_types.h"
#include "config/sites.h"

namespace heddle::config {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Queues, WithNoSettingsThereIsOne) {
  const QueuePlan plan = plan_of({});
  ASSERT_EQ(plan.queues.size(), 2);
  const QueueSpec& leaf = plan.queues[1];
  EXPECT_EQ(leaf.path, "root.default");
  EXPECT_EQ(leaf.unlabelled.capacity.value.quotas[kMemory].ratio, Ratio::whole());
  EXPECT_EQ(leaf.maximum_allocation.value, Resources::of(8192, 4));
  EXPECT_EQ(leaf.maximum_applications.value, 10'000);
  EXPECT_EQ(leaf.unlabelled.master_share.value, Ratio::percent(10));
  EXPECT_EQ(leaf.user_limit_factor.value, Ratio::whole());
  EXPECT_EQ(leaf.submit_acl, Acl{});
  EXPECT_TRUE(plan.queues[0].submit_acl.everyone);
  EXPECT_EQ(plan.minimum_allocation, Resources::of(1024, 1));
  EXPECT_EQ(plan.calculator, Calculator::kMemoryOnly);
}

TEST(Queues, SettingsAreRead) {
  const QueuePlan plan = plan_of(tree_with({
      {"resource-calculator", "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"},
      {"node-locality-delay", "-1"},
      {"root.a.maximum-capacity", "-1"},
      {"root.a.state", "stopped"},
      {"root.b.maximum-capacity", "33.3"},
      {"root.b.acl_administer_queue", "ann ops"},
      {"root.b.default-application-priority", "3"},
  }));
  const auto& queues = plan.queues;
  EXPECT_EQ(plan.calculator, Calculator::kDominant);
  EXPECT_EQ(plan.locality_delay.before_racks, -1);
  EXPECT_THAT(queues[1].children, ElementsAre(3, 4));
  EXPECT_EQ(queues[4].path, "root.a.y");
  EXPECT_EQ(queues[4].parent, 1);
  EXPECT_TRUE(queues[4].stopped);
  EXPECT_FALSE(queues[2].stopped);
  EXPECT_EQ(queues[1].unlabelled.maximum.value.quotas[kMemory].ratio, Ratio::whole());
  EXPECT_EQ(queues[2].unlabelled.maximum.value.quotas[kMemory].ratio, Ratio{333'000'000});
  EXPECT_EQ(queues[2].administer_acl, Acl::parse("ann ops"));
  EXPECT_EQ(queues[2].default_priority, 3);
}

TEST(Queues, SiblingsAddUpAsHadoopRequires) {
  EXPECT_THAT(refusals({{"root.b.capacity", "24.96"}}), IsEmpty());
  EXPECT_THAT(refusals({{"root.b.capacity", "24.9"}}),
              ElementsAre(HasSubstr("add up to 99.9%, not 100% (a 75%, b 24.9%)")));
  Site::Pairs zero{{"root.a.x.capacity", "0"}, {"root.a.y.capacity", ""}};
  EXPECT_THAT(refusals(zero), ElementsAre(HasSubstr("root.a add up to 0%")));
  zero.emplace_back("root.a.allow-zero-capacity-sum", "true");
  EXPECT_THAT(refusals(zero), IsEmpty());
  zero.back() = {"root.a.capacity", "0"};
  zero.emplace_back("root.b.capacity", "100");
  EXPECT_THAT(refusals(zero), IsEmpty());
  EXPECT_THAT(refusals({{"root.a.capacity", "0"}, {"root.b.capacity", "100"}}),
              ElementsAre(HasSubstr("root.a has no capacity")));
}

TEST(Queues, EachBadValueGivesOneProblemThatNamesItsKey) {
  const std::vector<std::array<std::string, 3>> cases{
      {"root.a.capacity", "-3w", "a weight is between"},
      {"root.a.capacity", "[memory=50%,vcores=4]", "legacy-queue-mode"},
      {"root.a.capacity", "75,0", "not a number"},
      {"root.a.capacity", "175", "between 0 and 100%"},
      {"root.a.maximum-capacity", "[memory=1w]", "a weight sets no limit"},
      {"root.a.maximum-capacity", "-2", "or -1"},
      {"root.a.queues", "x,y,x", "twice"},
      {"root.a.queues", "x,y,z.z", "dot"},
      {"root.a.state", "DRAINING", "neither"},
      {"root.a.maximum-allocation-mb", "8193", "above the cluster's"},
      {"root.a.maximum-allocation", "gpu=1", "not among"},
      {"root.b.user-limit-factor", "-2", "-1 for no limit"},
      {"maximum-am-resource-percent", "ten", "not a number"},
      {"resource-calculator", "Other", "neither"},
      {"yarn.scheduler.minimum-allocation-mb", "0", "too small"},
      {"yarn.scheduler.minimum-allocation-vcores", "5", "above the maximum"},
      {"yarn.resourcemanager.scheduler.class", "a.OwnScheduler", "is not CapacityScheduler"},
      {"yarn.resource-types", "vcores", "built in"},
      {"yarn.resource-types", "9lives", "not a name"},
  };
  for (const auto& [key, value, cause] : cases) {
    EXPECT_THAT(refusals({{key, value}}), ElementsAre(AllOf(HasSubstr(key), HasSubstr(cause))));
  }
  EXPECT_THAT(refusals({{"root.a.state", "STOPPED"}, {"root.a.x.state", "RUNNING"}}),
              ElementsAre(HasSubstr("while root.a is STOPPED")));
}

TEST(Queues, LeafLimitsAreOwnOrGlobalButNotInherited) {
  const Site::Pairs limits{{"user-limit-factor", "-1.0"},
                           {"root.a.user-limit-factor", "5"},
                           {"root.b.user-limit-factor", "2.5"},
                           {"maximum-am-resource-percent", "0.5"},
                           {"root.b.maximum-am-resource-percent", "0.2"}};
  EXPECT_EQ(queue_of(limits, "x").user_limit_factor.value, std::nullopt);
  EXPECT_EQ(queue_of(limits, "b").user_limit_factor.value, Ratio::percent(250));
  EXPECT_EQ(queue_of(limits, "x").unlabelled.master_share.value, Ratio::percent(50));
  EXPECT_EQ(queue_of(limits, "x").unlabelled.master_share.origin.key,
            global_key("maximum-am-resource-percent"));
  EXPECT_EQ(queue_of(limits, "b").unlabelled.master_share.value, Ratio::percent(20));
}

TEST(Queues, MaximumAllocationIsInherited) {
  const auto most = [](Site::Pairs changes) {
    changes.emplace_back("yarn.resource-types", "yarn.io/gpu");
    changes.emplace_back("yarn.resource-types.yarn.io/gpu.maximum-allocation", "8");
    return queue_of(changes, "x").maximum_allocation.value;
  };
  EXPECT_EQ(most({{"yarn.scheduler.maximum-allocation-mb", "9000"},
                  {"yarn.resource-types.vcores.maximum-allocation", "6"}}),
            (Resources{{9000, 6, 8}}));
  EXPECT_EQ(
      most({{"root.a.maximum-allocation-mb", "2048"}, {"root.a.x.maximum-allocation-vcores", "1"}}),
      (Resources{{2048, 1, 8}}));
  EXPECT_EQ(most({{"root.a.maximum-allocation", "memory = 4G, vcores=2,gpu=1"}}),
            (Resources{{4096, 2, 1}}));
  EXPECT_EQ(most({{"root.a.maximum-allocation", "memory-mb=2048"}}), (Resources{{2048, 4, 0}}));
}

TEST(Queues, ARefreshMayNotPullQueuesFromUnderApplications) {
  const QueuePlan old = plan_of(tree_with());
  Site::Pairs removal{{"root.queues", "b"}, {"root.b.capacity", "100"}};
  EXPECT_THAT(refusals(removal, &old), testing::Contains(HasSubstr("root.a is running")));
  const QueuePlan stopped = plan_of(tree_with({{"root.a.state", "STOPPED"}}));
  EXPECT_THAT(refusals(removal, &stopped), IsEmpty());
  removal.emplace_back("root.a.state", "STOPPED");
  EXPECT_THAT(refusals(removal, &old), IsEmpty());

  EXPECT_THAT(refusals({{"root.b.queues", "c"}, {"root.b.c.capacity", "100"}}, &old),
              ElementsAre(HasSubstr("give it children")));
  EXPECT_THAT(refusals({{"root.a.maximum-allocation-mb", "2048"}}, &old),
              ElementsAre(HasSubstr("cannot lower")));
  EXPECT_THAT(refusals({{"yarn.scheduler.maximum-allocation-mb", "9000"}}, &old), IsEmpty());
  EXPECT_THAT(refusals({{"yarn.resource-types", "gpu"}}, &old), ElementsAre(HasSubstr("restart")));
}

TEST(Queues, DepthAndCountAreBounded) {
  Site::Pairs deep;
  for (std::string path = "root.b"; deep.size() < 2 * kMaxQueueDepth; path += ".q") {
    deep.insert(deep.end(), {{path + ".queues", "q"}, {path + ".q.capacity", "100"}});
  }
  EXPECT_THAT(refusals(deep), ElementsAre(HasSubstr("32 levels")));
  std::string names;
  for (std::size_t count = 0; count < kMaxQueues; ++count) {
    names += fmt::format("q{},", count);
  }
  EXPECT_THAT(refusals({{"root.b.queues", names}}), ElementsAre(HasSubstr("50000 queues")));
}

TEST(NodeResources, ComeFromEitherKeyInTheTypesUnits) {
  Site site = Site::of({{"yarn.resource-types", "disk, gpu"},
                        {"yarn.resource-types.disk.units", "Mi"},
                        {"yarn.nodemanager.resource.memory-mb", "1024"},
                        {"yarn.nodemanager.resource.cpu-vcores", "-1"},
                        {"yarn.nodemanager.resource-type.memory-mb", "2Gi"},
                        {"yarn.nodemanager.resource-type.disk", "3 Gi"},
                        {"yarn.nodemanager.resource-type.other", "1"}});
  const ResourceTypes types = read_resource_types(site);
  EXPECT_EQ(read_node_resources(site, types), (NodeResources{2048, std::nullopt, 3072}));
  EXPECT_THAT(lines_of(site.warnings()), ElementsAre(HasSubstr("resource-type.other")));
  site.set("yarn.nodemanager.resource-type.gpu", "2 cards");
  read_node_resources(site, types);
  EXPECT_THAT(problems_of(site), ElementsAre(HasSubstr("resource-type.gpu")));
}

}  // namespace
}  // namespace heddle::config
