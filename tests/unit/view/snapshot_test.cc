#include "view/snapshot.h"

#include <gmock/gmock.h>

#include "view/filter.h"
#include "view/sample.h"

namespace heddle::view {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<int> selected(const ApplicationFilter& filter) {
  const auto snapshot = sample_builder().publish();
  std::vector<int> numbers;
  for (const ApplicationRow* row : select(*snapshot, filter)) {
    numbers.push_back(row->id.number);
  }
  return numbers;
}

TEST(Snapshot, FindsQueuesByPathOrUnambiguousName) {
  const auto snapshot = sample_builder().publish();
  EXPECT_EQ(snapshot->find_queue("root"), 0);
  EXPECT_EQ(snapshot->find_queue("etl"), 3);
  EXPECT_EQ(snapshot->find_queue("root.b.adhoc"), 5);
  EXPECT_EQ(snapshot->find_queue("adhoc"), std::nullopt);
  EXPECT_EQ(snapshot->find_queue("a.etl"), std::nullopt);
}

TEST(Snapshot, FullnessFollowsThePlanOfItsTime) {
  std::vector<QueueRow> rows(6);
  rows[3].partitions["gpu"] = {.portion = {.guarantee = Resources::of(4096, 4)},
                               .usage = {.used = Resources::of(2048, 4)}};
  Builder builder(sample_plan());
  EXPECT_EQ(builder.publish()->fullness(3, "").of_whole, 0);
  builder.put_cluster(
      {.partitions = {{"", Resources::of(16384, 16)}, {"gpu", Resources::of(16384, 16)}}});
  builder.put_queues(sample_plan(), rows);
  const auto before = builder.publish();
  const auto dominant = sample_plan();
  dominant->calculator = Calculator::kDominant;
  builder.put_queues(dominant, rows);

  EXPECT_EQ(before->fullness(3, "gpu").of_guarantee, 0.5);
  EXPECT_EQ(before->fullness(3, "gpu").of_whole, 0.125);
  EXPECT_EQ(builder.publish()->fullness(3, "gpu").of_guarantee, 1);

  const Fullness held = before->fullness(
      {.queue = "etl", .master_label = "gpu", .usage = {.used = Resources::of(1024, 1)}});
  EXPECT_EQ(held.of_guarantee, 0.25);
  EXPECT_EQ(held.of_whole, 1.0 / 32);
}

TEST(Rows, ResourceSecondsGrowWithTime) {
  const ApplicationRow row{.usage = {.used = Resources::of(1024, 2)},
                           .resource_seconds = Resources::of(10, 1),
                           .counted_until = from_epoch_ms(1000)};
  EXPECT_EQ(row.resource_seconds_at(from_epoch_ms(2500)), Resources::of(1546, 4));
  EXPECT_EQ(row.resource_seconds_at(from_epoch_ms(0)), Resources::of(10, 1));
}

TEST(Filter, EachPartNarrows) {
  EXPECT_THAT(selected({}), ElementsAre(1, 2, 3));
  EXPECT_THAT(selected({.states = {ApplicationState::kRunning, ApplicationState::kKilled}}),
              ElementsAre(1, 3));
  EXPECT_THAT(selected({.final_status = FinalStatus::kSucceeded}), ElementsAre(2));
  EXPECT_THAT(selected({.users = {"ann"}, .types = {"yarn"}}), ElementsAre(3));
  EXPECT_THAT(selected({.tags = {"BIG", "other"}}), ElementsAre(1, 3));
  EXPECT_THAT(selected({.name = "query"}), ElementsAre(2));
  EXPECT_THAT(selected({.started = {from_epoch_ms(200), from_epoch_ms(300)}}), ElementsAre(2, 3));
  EXPECT_THAT(selected({.finished = {.begin = from_epoch_ms(401)}}), ElementsAre(2));
  EXPECT_THAT(selected({.types = {"YARN"}, .limit = 1}), ElementsAre(2));
}

TEST(Filter, AParentQueueStandsForWhatRunsBelowIt) {
  EXPECT_THAT(selected({.queues = {"etl", "root.b.adhoc"}}), ElementsAre(1, 3));
  EXPECT_THAT(selected({.queues = {"a"}}), ElementsAre(1));
  EXPECT_THAT(selected({.queues = {"root.a.et"}}), IsEmpty());
}

TEST(Filter, ViewersAreOwnersListedUsersAndQueueAdministrators) {
  const auto seen_by = [](Viewer viewer) { return selected({.viewable_by = std::move(viewer)}); };
  EXPECT_THAT(seen_by({.principal = {.name = "ann"}}), ElementsAre(1, 3));
  EXPECT_THAT(seen_by({.principal = {.name = "friend"}}), ElementsAre(1));
  EXPECT_THAT(seen_by({.principal = {"eve", {"ops"}}}), ElementsAre(1, 2));
  EXPECT_THAT(seen_by({}), IsEmpty());
  EXPECT_THAT(seen_by({.sees_all = true}), ElementsAre(1, 2, 3));
}

}  // namespace
}  // namespace heddle::view
