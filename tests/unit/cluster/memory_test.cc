#include <malloc.h>

#include "cluster/rig.h"

namespace heddle::cluster {
namespace {

std::size_t heap_bytes() {
  const struct mallinfo2 heap = ::mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

// The clock stands still, so that nothing is freed by falling due.
void run_applications(Rig& rig, int count) {
  for (int number = 0; number < count; ++number) {
    const Submission submission = rig.unmanaged();
    const AttemptId attempt = rig.submit(submission, to_string(submission.id)).attempt().id;
    ASSERT_TRUE(rig.cluster.register_master(attempt, {}));
    for (int round = 0; round < 2; ++round) {
      rig.report(rig.nodes.at("a"), {.ended = {{.id = rig.ask(attempt, 1).granted.at(0).id}}});
    }
    ASSERT_TRUE(rig.cluster.finish_master(attempt, {}));
    rig.wait();
    rig.orders.clear();
    rig.response_ids.clear();
  }
}

TEST(Memory, DoesNotGrowWithApplicationsUsersOrContainers) {
  if (heap_bytes() == 0) {
    GTEST_SKIP() << "a sanitizer has taken the allocator's place";
  }
  Settings settings;
  settings.finished_applications = 10;
  settings.logs_are_aggregated = true;
  Rig rig(settings);
  rig.add_node(Rig::node("a"));
  run_applications(rig, 300);
  const std::size_t warm = heap_bytes();
  run_applications(rig, 2500);
  EXPECT_LT(heap_bytes(), warm + (100 << 10));
}

TEST(Memory, TimersThatAreStillNeededOutliveTheWeeding) {
  Rig rig;
  rig.add_node(Rig::node("a"));
  const AttemptId silent = rig.start(rig.unmanaged());
  const AttemptId lively = rig.start(rig.unmanaged());
  const ContainerId unused = rig.ask(lively, 1).granted.at(0).id;
  run_applications(rig, 400);
  for (int minute = 0; minute < 16; ++minute) {
    rig.allocate(lively);
    rig.report(rig.nodes.at("a"), {});
    rig.wait(std::chrono::minutes(1));
  }
  EXPECT_EQ(rig.application(silent).state, ApplicationState::kFailed);
  EXPECT_THAT(rig.ordered<StopContainer>(), testing::ElementsAre(unused));
}

}  // namespace
}  // namespace heddle::cluster
