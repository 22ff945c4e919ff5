#include "advice/why.h"

#include <chrono>

#include "advice/forecast.h"
#include "advice/world.h"

namespace heddle::advice {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

Keys two_queues(Keys more = {}) {
  more.insert({{"root.queues", "a,b"},
               {"root.a.capacity", "50"},
               {"root.b.capacity", "50"},
               {"user-limit-factor", "-1"},
               {"maximum-am-resource-percent", "1"}});
  return more;
}

Keys preempting(Keys more = {}) {
  more["yarn.resourcemanager.scheduler.monitor.enable"] = "true";
  return two_queues(std::move(more));
}

std::string why(const World& world, const std::string& subject) {
  const Outcome<Answer> answer = explain(world.live(), {.name = subject});
  return answer ? to_text(*answer) : answer.error().message;
}

std::string why(const World& world, const ApplicationId& id) { return why(world, to_string(id)); }

std::vector<std::string_view> reasons_of(const World& world, const ApplicationId& id) {
  const Answer answer = explain(world.live(), {.name = to_string(id)}).value();
  std::vector<std::string_view> reasons;
  for (const Limit& limit : answer.waits.at(0).limits) {
    reasons.push_back(limit.reason);
  }
  return reasons;
}

// Queue b fills a node of 8 GB, and then one application of a waits for its master.
ApplicationId wait_behind_a_hog(World& world) {
  world.add_node("host", 8);
  world.ask(*world.submit({.queue = "b"}), 7);
  const ApplicationId id = *world.submit({});
  world.wait(4s);
  return id;
}

TEST(Why, GivesTheArithmeticTheKeyAndTheSmallestChange) {
  World world(two_queues(
      {{"root.a.maximum-capacity", "50"}, {"root.a.maximum-am-resource-percent", "0.1"}}));
  world.add_node("host", 80);
  world.submit({.master_gb = 2});
  world.submit({.master_gb = 2});
  const ApplicationId id = *world.submit({.master_gb = 2});
  world.wait(4min);
  EXPECT_EQ(why(world, id),
            "application_1700000000000_0003 has waited 4 min for its master (2 GB, 1 vcore).\n"
            "Masters in root.a may hold 4 GB (10% of 40 GB) and hold 4 GB.\n"
            "    yarn.scheduler.capacity.root.a.maximum-am-resource-percent = 0.1, from "
            "capacity-scheduler.xml:12\n"
            "The cluster has 76 GB idle.\n"
            "It would start with yarn.scheduler.capacity.root.a.maximum-am-resource-percent = 0.13 "
            "(now 0.1, from capacity-scheduler.xml:12).\n");
}

TEST(Why, NamesTheLimitsThatItHasYetToReach) {
  World world(two_queues({{"root.max-parallel-apps", "1"},
                          {"root.a.max-parallel-apps", "1"},
                          {"root.a.maximum-am-resource-percent", "0.1"},
                          {"root.a.user-limit-factor", "0.5"},
                          {"root.a.maximum-capacity", "50"}}));
  world.add_node("host", 8);
  const ApplicationId first = *world.submit({});
  world.ask(first, 1, 3);
  const ApplicationId id = *world.submit({});
  EXPECT_THAT(reasons_of(world, id), ElementsAre("parallel_limit", "parallel_limit", "master_limit",
                                                 "user_limit", "queue_maximum", "idle"));
}

TEST(Why, CallsARequestThatCanNeverFitThat) {
  World world(two_queues());
  world.add_node("host", 4);
  EXPECT_THAT(why(world, *world.submit({.master_gb = 6})),
              AllOf(HasSubstr("can never fit"), HasSubstr("No node is that large"),
                    HasSubstr("It would start with 1 more node of 6 GB")));
}

TEST(Why, SaysThatPreemptionIsOff) {
  World world(two_queues());
  EXPECT_THAT(why(world, wait_behind_a_hog(world)),
              AllOf(HasSubstr("but preemption is off"),
                    HasSubstr("monitor.enable = true (now false, by default)")));
}

TEST(Why, SaysThatPreemptionIsPending) {
  World world(preempting());
  EXPECT_THAT(why(world, wait_behind_a_hog(world)),
              AllOf(HasSubstr("is being taken back by preemption"),
                    HasSubstr("Nothing need be changed: it should start in about")));
}

TEST(Why, NamesTheProtectedQueue) {
  World world(preempting({{"root.disable_preemption", "true"}}));
  EXPECT_THAT(why(world, wait_behind_a_hog(world)),
              AllOf(HasSubstr("only from root.b, which is protected"),
                    HasSubstr("root.b.disable_preemption = false (now true, from")));
}

TEST(Why, TellsOfReservationsOnBothSides) {
  World world(two_queues({{"root.a.capacity", "70"}, {"root.b.capacity", "30"}}));
  world.add_node("host", 8);
  world.add_node("other", 8);
  const ApplicationId large = *world.submit({.master_gb = 5});
  const ApplicationId small = *world.submit({.queue = "b", .master_gb = 5});
  world.ask(large, 1, 4);
  world.ask(small, 6, 1);
  EXPECT_THAT(why(world, large), HasSubstr("Room is being saved up for it on "));
  EXPECT_THAT(why(world, small),
              HasSubstr("is reserved for other requests, such as one of " + to_string(large)));
  EXPECT_THAT(why(world, "host") + why(world, "other"), HasSubstr("It is saving up 4 GB"));
}

TEST(Why, AQueueGivesOneOfEachKind) {
  World world(
      two_queues({{"root.a.max-parallel-apps", "1"}, {"root.a.maximum-applications", "4"}}));
  world.add_node("host", 8);
  for (int count = 0; count < 4; ++count) {
    world.submit({});
  }
  EXPECT_THAT(why(world, "a"),
              AllOf(HasSubstr("Queue root.a has 4 applications, of which 3 are waiting."),
                    HasSubstr("It takes no more applications: it has 4 and may have 4"),
                    HasSubstr("_0002 has waited"), testing::Not(HasSubstr("_0003 has waited"))));
}

TEST(Why, ANodeSaysWhyItIsIdle) {
  World world(two_queues(), {{"gpu", true}});
  world.add_node("big", 8, "gpu");
  world.add_node("sick", 8);
  world.set_health({"sick", 2}, false);
  const ApplicationId id = *world.submit({});
  EXPECT_THAT(why(world, "BIG"), HasSubstr("1 waiting application asked for another partition."));
  EXPECT_THAT(why(world, "sick:2"), AllOf(HasSubstr("UNHEALTHY"), HasSubstr("a bad disk")));
  EXPECT_THAT(why(world, id), HasSubstr("It would start with node sick:2 healthy again."));
  EXPECT_THAT(why(world, "nobody"), HasSubstr("no application, queue or node"));
}

TEST(Why, GivesUpInTime) {
  World world(two_queues());
  const ApplicationId id = wait_behind_a_hog(world);
  Live live = world.live();
  live.is_out_of_time = [] { return true; };
  EXPECT_THAT(to_text(explain(live, {.name = to_string(id)}).value()),
              AllOf(HasSubstr("No node has that much free"), HasSubstr("There was no time")));
}

Forecast plan_of(const World& world, const config::Site::Pairs& edits) {
  Proposal proposal;
  for (const auto& [key, value] : edits) {
    proposal.edits.emplace_back(config::global_key(key), value);
  }
  return forecast(world.live(), parse_proposal(to_json(proposal)).value(), {});
}

TEST(Plan, SaysWhatCouldNoLongerRun) {
  World world(two_queues());
  world.add_node("host", 16);
  const ApplicationId id = *world.submit({.master_gb = 4});
  const Forecast plan =
      plan_of(world, {{"root.a.maximum-capacity", "20"}, {"root.b.state", "STOPPED"}});
  ASSERT_EQ(plan.stranded.size(), 2);
  EXPECT_EQ(plan.stranded[0].queue, "root.b");
  EXPECT_EQ(plan.stranded[1].application, id);
  EXPECT_THAT(plan.stranded[1].text, HasSubstr("more than the whole maximum of root.a"));
}

TEST(Plan, TellsWhatWouldHappenAnyway) {
  World world(preempting());
  wait_behind_a_hog(world);
  const Forecast plan = plan_of(world, {});
  ASSERT_EQ(plan.victims.size(), 1);
  EXPECT_TRUE(plan.victims[0].is_anyway && plan.starts.at(0).is_anyway);
  EXPECT_EQ(plan.victims[0].for_queue, "root.a");
}

TEST(Plan, WarnsOfAKeyThatNothingReads) {
  const World world(two_queues());
  EXPECT_THAT(config::lines_of(plan_of(world, {{"root.a.maximum-capacty", "20"}}).warnings),
              ElementsAre(HasSubstr("maximum-capacty: a refresh of the queues does not read")));
}

TEST(Proposal, RefusesWhatIsNone) {
  for (const std::string& json : std::vector<std::string>{
           "", "[]", R"({"set": [1]})", R"({"set": {"a": {}}})", R"({"sett": {}})",
           R"({"properties": [{"key": "a"}]})", R"({"allocations": 3})",
           std::string(100'000, '[') + std::string(100'000, ']')}) {
    EXPECT_FALSE(parse_proposal(json)) << json.substr(0, 40);
  }
  EXPECT_EQ(parse_proposal(R"({"set": {"a": 0.5, " b": null, "c": true}})")->edits,
            (config::Site::Pairs{{"a", "0.5"}, {"b", ""}, {"c", "true"}}));
}

}  // namespace
}  // namespace heddle::advice
