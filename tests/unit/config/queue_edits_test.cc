#include "config/queue_edits.h"

#include <gmock/gmock.h>

#include "config/queue_keys.h"

namespace heddle::config {
namespace {

using testing::HasSubstr;

Site files_with(const std::string& queues, const std::string& capacity_of_a) {
  return Site::of({{global_key("root.queues"), queues},
                   {global_key("root.a.capacity"), capacity_of_a},
                   {global_key("root.ab.capacity"), "50"}});
}

QueueEdits edits_of(const QueueChange& change) {
  Site site = files_with("a,ab", "50");
  QueueEdits edits;
  EXPECT_TRUE(add_edits(change, "ann", from_epoch_ms(0), site, edits));
  return edits;
}

TEST(QueueEdits, HoldUntilTheirKeyChangesInTheFiles) {
  QueueEdits edits = edits_of({.updates = {{"root.a", {{"capacity", "30"}}}}});
  Site same = files_with("a,ab", "\n 50 ");
  lay_edits_over(same, edits);
  EXPECT_EQ(same.text(global_key("root.a.capacity")), "30");
  EXPECT_EQ(same.origin(global_key("root.a.capacity")).file,
            "scheduler-conf (ann, 1970-01-01 00:00:00 UTC)");
  EXPECT_THAT(same.warnings().at(0).cause, HasSubstr("root.a.capacity"));
  EXPECT_EQ(edits.version, 2);

  Site changed = files_with("a,ab", "40");
  lay_edits_over(changed, edits);
  EXPECT_EQ(changed.text(global_key("root.a.capacity")), "40");
  EXPECT_THAT(changed.warnings().at(0).cause, HasSubstr("replaces \"30\""));
  EXPECT_EQ(edits, QueueEdits{.version = 3});
}

TEST(QueueEdits, ListsOfQueuesAreMerged) {
  QueueEdits edits = edits_of({.removals = {"root.a"}, .additions = {{"root.new", {}}}});
  Site files = files_with("a,ab,theirs", "50");
  lay_edits_over(files, edits);
  EXPECT_EQ(scheduler_settings(files, edits),
            (Site::Pairs{{global_key("root.ab.capacity"), "50"},
                         {global_key("root.queues"), "ab,theirs,new"}}));
}

TEST(QueueEdits, AnEditBackToTheFilesValueIsNone) {
  const QueueChange::Queue there{"root.a", {{"capacity", "30"}}};
  const QueueChange::Queue back{"root.a", {{"capacity", "50"}}};
  EXPECT_TRUE(edits_of({.updates = {there, back}}).by_key.empty());
}

TEST(QueueEdits, RefuseWhatCannotBe) {
  const std::vector<std::pair<QueueChange, std::string>> cases{
      {{.removals = {"root.x"}}, "Queue root.x not found"},
      {{.removals = {"root"}}, "Can't remove queue root"},
      {{.additions = {{"root.a", {}}}}, "Can't add existing queue root.a"},
      {{.additions = {{"root.x,y", {}}}}, "Can't add invalid queue"},
      {{.additions = {{"root.x.y", {}}}}, "Queue root.x not found"},
      {{.globals = {{"a\nb", "1"}}}, "cannot be a key"},
      {{.globals = {{"a", std::string(kMaxQueueEditBytes, 'x')}}}, "may have"}};
  for (const auto& [change, cause] : cases) {
    Site site = files_with("a,ab", "50");
    QueueEdits edits;
    EXPECT_THAT(add_edits(change, "ann", {}, site, edits).error().message, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace heddle::config
