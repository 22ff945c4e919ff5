#include "base/workers.h"

#include <gmock/gmock.h>

#include <future>
#include <latch>

namespace heddle {
namespace {

TEST(Workers, CallersTakeTurnsAndOnlyTheGreedyLoseTasks) {
  std::latch started(1);
  std::latch open(1);
  std::latch done(4);
  std::string order;
  Workers workers("test", {.waiting_for_each_caller = 3});
  workers.post("first", [&] {
    started.count_down();
    open.wait();
  });
  started.wait();
  for (const char caller : std::string("aaaaab")) {
    workers.post({caller}, [&, caller] {
      order += caller;
      done.count_down();
    });
  }
  open.count_down();
  done.wait();
  workers.stop();
  EXPECT_EQ(order, "abaa");
}

TEST(Workers, OneCallersBlockedTasksLeaveThreadsForOthers) {
  std::latch open(1);
  std::promise<void> served;
  Workers workers("test",
                  {.threads = 3, .threads_for_each_caller = 2, .waiting_for_each_caller = 9});
  for (int count = 0; count < 9; ++count) {
    workers.post("stuck", [&] { open.wait(); });
  }
  workers.post("other", [&] { served.set_value(); });
  EXPECT_EQ(served.get_future().wait_for(std::chrono::minutes(1)), std::future_status::ready);
  open.count_down();
}

TEST(Workers, AnOrdinaryAccountIsOneCallerUnderAnyName) {
  const Peer account{.uid = 1000};
  const Peer root{.uid = 0, .privileged = true};
  EXPECT_EQ(caller_key(account, "ann"), caller_key(account, "bob"));
  EXPECT_NE(caller_key(root, "ann"), caller_key(root, "bob"));
  EXPECT_EQ(caller_key(root, "ann"), caller_key({}, "ann"));
}

}  // namespace
}  // namespace heddle
