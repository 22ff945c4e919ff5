#include "model/placement.h"

#include <gmock/gmock.h>

#include "config/folder.h"
#include "config/queue_keys.h"
#include "config/queues.h"

namespace heddle::config {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// root: default, batch, groups (science), users (on demand). Keys lack the scheduler's prefix.
class PlacementTest : public FolderTest {
 protected:
  [[nodiscard]] Site site_with(const Site::Pairs& more) const {
    Site::Pairs pairs{{"root.queues", "default,batch,groups,users"},
                      {"root.groups.queues", "science"},
                      {"root.users.auto-queue-creation-v2.enabled", "true"}};
    for (const char* queue : {"default", "batch", "groups", "groups.science", "users"}) {
      pairs.emplace_back(fmt::format("root.{}.capacity", queue), "1w");
    }
    pairs.insert(pairs.end(), more.begin(), more.end());
    Site site = load();
    for (const auto& [key, value] : pairs) {
      site.set(key.starts_with("yarn.") ? key : global_key(key), value);
    }
    return site;
  }

  void configure(const Site::Pairs& more) {
    Site site = site_with(more);
    const std::optional<QueuePlan> read = read_queue_plan(site);
    ASSERT_THAT(problems_of(site), ElementsAre());
    plan = read.value();
  }

  static Site::Pairs json(const std::string& rules) {
    return {{"mapping-rule-format", "json"}, {"mapping-rule-json", R"({"rules":[)" + rules + "]}"}};
  }

  [[nodiscard]] std::vector<std::string> refusals(const Site::Pairs& more) const {
    Site site = site_with(more);
    EXPECT_FALSE(read_queue_plan(site));
    return problems_of(site);
  }

  [[nodiscard]] std::string place(const Principal& who, const std::string& queue = "default",
                                  const std::string& name = "job") const {
    const auto chosen = choose_queue(plan, QueueNames(plan), {who, queue, name});
    return chosen ? chosen->value() : "refused";
  }

  [[nodiscard]] const Nursery& nursery_of(const std::string& queue) const {
    return plan.nurseries[plan.queues[QueueNames(plan).find(queue).value()].nursery.value()];
  }

  QueuePlan plan;
};

TEST_F(PlacementTest, MappingsUseVariablesAndFallBackOnTheDefaultQueue) {
  configure({{"queue-mappings",
              " u:ann:root.groups.%secondary_group, g:staff:users.%user,\n"
              "u:cat:%primary_group"},
             {"yarn.scheduler.queue-placement-rules.app-name", "nightly:batch"}});
  EXPECT_TRUE(needs_groups(plan.placement));
  EXPECT_EQ(place({"ann", {"x", "y", "science"}}), "root.groups.science");
  EXPECT_EQ(place({"ann", {"science"}}), "root.default");
  EXPECT_EQ(place({"j.doe", {"x", "staff"}}), "root.users.j_dot_doe");
  EXPECT_EQ(place({"cat", {"batch"}}), "root.batch");
  EXPECT_EQ(place({"cat", {"groups"}}), "root.default");  // a parent
  EXPECT_EQ(place({"cat", {}}), "root.default");
  EXPECT_EQ(place({"dan", {}}, "default", "nightly"), "root.batch");
  EXPECT_EQ(place({"dan", {}}), "default");
  EXPECT_EQ(place({"cat", {"batch"}}, "science"), "science");
}

TEST_F(PlacementTest, EveryPolicyPlaces) {
  const std::vector<std::pair<std::string, std::string>> policies{
      {R"("user","parentQueue":"root.users")", "root.users.ann"},
      {R"("primaryGroup","parentQueue":"root.users")", "root.users.staff"},
      {R"("secondaryGroup")", "root.groups.science"},
      {R"("primaryGroupUser","parentQueue":"users")", "root.users.staff.ann"},
      {R"("secondaryGroupUser","fallbackResult":"reject")", "refused"},  // science is a leaf
      {R"("applicationName","parentQueue":"root.users")", "root.users.job"},
      {R"("applicationName","parentQueue":"root.users","create":false)", "batch"},
      {R"("specified")", "root.batch"},
      {R"("defaultQueue")", "root.default"},
      {R"("custom","customPlacement":"root.users.%application.%user")", "root.users.job.ann"},
      {R"("reject")", "refused"},
      {R"("setDefaultQueue","value":"science"},{"type":"group","matches":"staff","policy":"user",
          "fallbackResult":"placeDefault")",
       "root.groups.science"},
  };
  for (const auto& [policy, queue] : policies) {
    Site::Pairs settings = json(R"({"type":"user","matches":"*","policy":)" + policy + "}");
    settings.emplace_back("queue-mappings-override.enable", "true");
    configure(settings);
    EXPECT_EQ(place({"ann", {"staff", "science"}}, "batch"), queue) << policy;
  }
}

TEST_F(PlacementTest, RulesMayStandInAFileWithAByteOrderMark) {
  write("rules.json",
        "\xEF\xBB\xBF{\"rules\": [\r\n"
        R"({"type":"application","matches":"job","policy":"custom",)"
        R"("customPlacement":"batch"}]})");
  configure({{"mapping-rule-format", "json"}, {"mapping-rule-json-file", "rules.json"}});
  EXPECT_FALSE(needs_groups(plan.placement));
  EXPECT_EQ(place({"ann", {}}), "root.batch");
}

TEST_F(PlacementTest, EveryBadRuleIsNamed) {
  EXPECT_THAT(
      refusals({{"queue-mappings", "u:ann,u:bob:nowhere,u:cat:groups,u:dan:batch.%user"}}),
      ElementsAre(HasSubstr("\"u:ann\" is neither"), HasSubstr("there is no queue nowhere"),
                  HasSubstr("root.groups is not a leaf"), HasSubstr("root.batch is a leaf")));
  EXPECT_THAT(refusals(json(R"({"type":"group","matches":"*","policy":"user"}, 7,
                               {"type":"user","matches":"a","policy":"custom"},
                               {"type":"user","matches":"a","policy":"usr"},
                               {"type":"user","matches":"a","policy":"user","creat":true})")),
              ElementsAre(HasSubstr("rule 1: \"*\""), HasSubstr("rule 2: it is not an object"),
                          HasSubstr("rule 3: it has no \"customPlacement\""),
                          AllOf(HasSubstr("rule 4"), HasSubstr("primaryGroupUser")),
                          HasSubstr("rule 5: \"creat\"")));
  EXPECT_THAT(refusals(json("{\n,")), ElementsAre(HasSubstr("line 2")));
  EXPECT_THAT(refusals({{"mapping-rule-format", "json"}, {"mapping-rule-json-file", "gone"}}),
              ElementsAre(HasSubstr("cannot read")));
}

TEST_F(PlacementTest, TemplatesAreCheckedBeforeAnyQueueIsMade) {
  EXPECT_THAT(refusals({{"root.*.auto-queue-creation-v2.template.maximum-capacity", "half"}}),
              ElementsAre(HasSubstr("root.*.auto-queue-creation-v2.template.maximum-capacity")));
}

TEST_F(PlacementTest, DepthAndRemovalFollowTheirKeys) {
  configure({{"root.users.auto-queue-creation-v2.maximum-queue-depth", "1"},
             {"auto-queue-creation-v2.queue-expiration-time", "7"},
             {"root.users.kept.auto-queue-creation-v2.queue-auto-removal.enable", "false"}});
  const Nursery& nursery = nursery_of("users");
  EXPECT_TRUE(nursery.parents.empty());
  EXPECT_EQ(nursery.leaves.at("").idle_lifetime, std::chrono::seconds(7));
  EXPECT_EQ(nursery.leaves.at("kept").idle_lifetime, std::nullopt);
}

TEST_F(PlacementTest, AManagedParentMayRefuseLeavesBeyondItsCapacity) {
  configure({{"root.batch.auto-create-child-queue.enabled", "true"},
             {"root.batch.auto-create-child-queue.fail-on-exceeding-parent-capacity", "true"},
             {"root.batch.leaf-queue-template.capacity", "33.334"}});
  EXPECT_EQ(nursery_of("batch").guaranteed_leaves.at(""), 3);
  EXPECT_EQ(nursery_of("batch").maximum_children.value().value, 3);
}

TEST_F(PlacementTest, TheFifoSchedulerHasOneQueueForEverything) {
  configure({{"yarn.resourcemanager.scheduler.class", "a.fifo.FifoScheduler"}});
  EXPECT_EQ(plan.queues.size(), 2);
  EXPECT_EQ(place({"ann", {}}, "batch"), "root.default");
}

}  // namespace
}  // namespace heddle::config
