#include "config/queue_settings.h"

#include "config/preemption.h"
#include "config/sites.h"

namespace heddle::config {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Optional;

TEST(QueueSettings, LabelsAndBorrowingAreInherited) {
  const Site::Pairs labels{
      {"root.default-node-label-expression", "ssd"},
      {"root.a.accessible-node-labels", "gpu, ssd"},
      {"root.a.default-node-label-expression", "gpu"},
      {"root.a.borrow-partitions", "false"},
      {"root.a.y.accessible-node-labels", " "},
      {"root.a.y.borrow-partitions", "true"},
      {"root.a.x.maximum-am-resource-percent", "0.3"},
      {"root.a.x.accessible-node-labels.gpu.maximum-am-resource-percent", "1"}};
  const QueueSpec heir = queue_of(labels, "x");
  EXPECT_THAT(heir.accessible_labels.value, Optional(ElementsAre("gpu", "ssd")));
  EXPECT_EQ(heir.accessible_labels.origin.key, global_key("root.a.accessible-node-labels"));
  EXPECT_EQ(heir.default_label, "gpu");
  EXPECT_FALSE(heir.borrows);
  EXPECT_EQ(heir.in("gpu").master_share.value, Ratio::whole());
  EXPECT_EQ(heir.in("ssd").master_share.value, Ratio::percent(30));
  const QueueSpec apart = queue_of(labels, "y");
  EXPECT_THAT(apart.accessible_labels.value, Optional(IsEmpty()));
  EXPECT_EQ(apart.default_label, "");
  EXPECT_TRUE(apart.borrows);
  EXPECT_EQ(queue_of(labels, "b").default_label, "ssd");
}

TEST(QueueSettings, ContradictionsAreRefusedAtTheirKey) {
  const Site::Pairs base{{"root.a.accessible-node-labels", "gpu"},
                         {"root.a.maximum-application-lifetime", "60"},
                         {"minimum-user-limit-percent", "50"}};
  const std::vector<std::array<std::string, 3>> cases{
      {"root.a.x.accessible-node-labels", "gpu,ssd", "ssd is more than root.a can reach"},
      {"root.a.x.accessible-node-labels", "*", "* is more than"},
      {"root.a.x.default-node-label-expression", "ssd", "not among"},
      {"root.b.default-node-label-expression", "gpu&&ssd", "only one label"},
      {"root.a.x.default-application-lifetime", "61", "longer than the maximum"},
      {"root.b.user-settings.ann.weight", "2.1", "more than 100%"},
      {"root.b.ordering-policy", "lifo", "neither fifo nor fair"},
      {"root.a.ordering-policy", "lifo", "neither utilization"},
      {"root.b.acl_application_max_priority", "[user=ann]", "needs a max_priority"},
      {"root.b.acl_application_max_priority", "ann", "not in brackets"},
      {"user.ann.max-parallel-apps", "-1", "too small"},
      {"yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval", "0", "too short"},
  };
  for (const auto& [key, value, cause] : cases) {
    Site::Pairs changes = base;
    changes.emplace_back(key, value);
    EXPECT_THAT(refusals(changes), ElementsAre(AllOf(HasSubstr(key), HasSubstr(cause))));
  }
  EXPECT_THAT(refusals({{"root.b.accessible-node-labels.gpu.capacity", "60"}}),
              ElementsAre(HasSubstr("root for the label gpu add up to 60%")));
}

TEST(QueueSettings, LifetimesAreHandedDownAsInHadoop) {
  const auto lifetimes = [](Site::Pairs changes) {
    changes.emplace_back("root.a.default-application-lifetime", "30");
    const QueueSpec leaf = queue_of(changes, "x");
    return std::pair(leaf.default_lifetime.value_or(0s), leaf.maximum_lifetime.value_or(0s));
  };
  using Both = std::pair<Duration, Duration>;
  const std::pair<std::string, std::string> limit{"root.maximum-application-lifetime", "60"};
  EXPECT_EQ(lifetimes({}), Both(0s, 0s));
  EXPECT_EQ(lifetimes({limit}), Both(30s, 60s));
  EXPECT_EQ(lifetimes({limit, {"root.a.x.maximum-application-lifetime", "20"}}), Both(20s, 20s));
  EXPECT_EQ(lifetimes({limit, {"root.a.x.maximum-application-lifetime", "0"}}), Both(0s, 0s));
  EXPECT_EQ(lifetimes({limit, {"root.a.x.default-application-lifetime", "0"}}), Both(60s, 60s));
}

TEST(QueueSettings, UsersPrioritiesAndOrderAreRead) {
  const QueuePlan plan = plan_of(tree_with({
      {"max-parallel-apps", "7"},
      {"root.b.max-parallel-apps", "2"},
      {"user.ann.lee.max-parallel-apps", "1"},
      {"root.ordering-policy", "priority-utilization"},
      {"root.user-settings.ann.lee.weight", "0.5"},
      {"root.b.priority", "-3"},
      {"root.b.ordering-policy", "FAIR"},
      {"root.b.acl_application_max_priority",
       "[group=ops max_priority=2]\n[user=ann,bob max_priority=5 default_priority=4]"},
  }));
  const QueueSpec& leaf = plan.queues[2];
  EXPECT_EQ(plan.queues[0].parallel_applications.value, 7);
  EXPECT_EQ(leaf.parallel_applications.value, 2);
  EXPECT_EQ(plan.parallel_per_user.value, std::nullopt);
  EXPECT_EQ(plan.parallel_by_user.at("ann.lee").value, 1);
  EXPECT_EQ(plan.queues[1].ordering, Ordering::kPriority);
  EXPECT_EQ(plan.queues[3].ordering, Ordering::kDefault);
  EXPECT_EQ(leaf.ordering, Ordering::kFair);
  EXPECT_EQ(leaf.priority, -3);
  EXPECT_EQ(leaf.user_weights.at("ann.lee"), Ratio::percent(50));
  EXPECT_THAT(leaf.priority_rules, ElementsAre(PriorityRule{Acl::parse("ann,bob"), 5, 4},
                                               PriorityRule{Acl::parse(" ops"), 2, std::nullopt}));
}

TEST(QueueSettings, PreemptionNeedsTheMonitorAndItsPolicy) {
  const std::string monitor = "yarn.resourcemanager.scheduler.monitor.";
  const auto is_on = [&](const std::string& enable, const std::string& policies) {
    return plan_of({{monitor + "enable", enable}, {monitor + "policies", policies}})
        .preemption.enabled;
  };
  EXPECT_FALSE(is_on("", ""));
  EXPECT_TRUE(is_on("true", ""));
  EXPECT_TRUE(is_on("true", "a.Other, a.b.ProportionalCapacityPreemptionPolicy"));
  EXPECT_FALSE(is_on("true", "a.Other"));

  const Site::Pairs protection{{"root.a.disable_preemption", "true"},
                               {"root.a.y.disable_preemption", "false"},
                               {"root.intra-queue-preemption.disable_preemption", "true"}};
  const QueuePreemption heir = queue_of(protection, "x").preemption;
  EXPECT_TRUE(heir.is_protected.value && heir.is_protected_within);
  EXPECT_EQ(heir.is_protected.origin.key, global_key("root.a.disable_preemption"));
  EXPECT_FALSE(queue_of(protection, "y").preemption.is_protected.value);
}

TEST(QueueSettings, EveryTuningKeyOfPreemptionIsRead) {
  const std::string tuning = "yarn.resourcemanager.monitor.capacity.preemption.";
  const std::string priority =
      global_key("ordering-policy.priority-utilization.underutilized-preemption.");
  Site site = Site::of({{tuning + "select_based_on_reserved_containers", "true"},
                        {tuning + "additional_res_balance_based_on_reserved_containers", "true"},
                        {tuning + "conservative-drf", "true"},
                        {tuning + "intra-queue-preemption.conservative-drf", "false"},
                        {global_key("lazy-preemption-enabled"), "true"},
                        {priority + "enabled", "true"},
                        {priority + "reserved-container-delay-ms", "1500"},
                        {priority + "allow-move-reservation", "true"}});
  const PreemptionPlan expected{.prefers_reserved_nodes = true,
                                .is_conservative = true,
                                .by_priority = true,
                                .wait_before_priority_claim = Duration(1500),
                                .is_conservative_within = false};
  EXPECT_EQ(read_preemption(site), expected);
  EXPECT_TRUE(site.unread().empty() && site.verdict());
  Site empty = Site::of({});
  EXPECT_EQ(read_preemption(empty), PreemptionPlan());
}

TEST(QueueSettings, TemplatesAreReadFromTheFirstPrefixThatHasTheKey) {
  const QueuePlan plan = plan_of({{"root.auto-queue-creation-v2.enabled", "true"}});
  ASSERT_TRUE(plan.queues.size() == 1 && plan.queues[0].is_empty_parent);
  Site site = site_of({{"user-limit-factor", "2"},
                       {"near.maximum-capacity", "30"},
                       {"far.maximum-capacity", "60"},
                       {"far.accessible-node-labels.gpu.capacity", "3w"}});
  QueueSpec leaf{.name = "new", .path = "root.new"};
  read_queue(QueueKeys(site, std::vector{global_key("near."), global_key("far.")}), plan,
             plan.queues.data(), leaf,
             {.capacity = Capacity::weight(Ratio::whole()), .is_unlimited = true});
  EXPECT_EQ(leaf.unlabelled.capacity.value.text, "1w");
  EXPECT_EQ(leaf.unlabelled.maximum.value.text, "30%");
  EXPECT_EQ(leaf.in("gpu").capacity.value.text, "3w");
  EXPECT_EQ(leaf.user_limit_factor.value, std::nullopt);
}

using OldLines = FolderTest;

TEST_F(OldLines, WarnWithTheirLineAndStopNothing) {
  write_xml("capacity-scheduler.xml",
            property(global_key("root.accessible-node-labels.default.capacity"), "-1") +
                property(global_key("root.accessible-node-labels.default.maximum-capacity"), "-1") +
                property(global_key("root.ordering-policy"), "fair"));
  Site site = load();
  ASSERT_TRUE(read_queue_plan(site));
  EXPECT_THAT(lines_of(site.warnings()),
              ElementsAre(HasSubstr("capacity-scheduler.xml:2: "), HasSubstr(".xml:4: ")));
  EXPECT_THAT(site.unread(), IsEmpty());
}

}  // namespace
}  // namespace heddle::config
