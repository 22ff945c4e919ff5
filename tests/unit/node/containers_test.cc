#include "node/lifecycle/containers.h"

#include <future>

#include "node/scratch.h"

namespace heddle::node {
namespace {

class ContainersTest : public ScratchTest {
 protected:
  ~ContainersTest() override { threads.stop(); }

  // For the owner thread.
  std::string start(const std::string& user) {
    ++id.number;
    return error_of(containers.start({.id = id, .user = user}, {}, wall_now()));
  }

  template <class Task>
  void on_owner(Task task) {
    std::packaged_task<void()> packaged(std::move(task));
    const std::future<void> done = packaged.get_future();
    threads.owner.post(std::move(packaged));
    done.wait();
  }

  ContainerId id{{{1700000000000, 6}, 1}, 0};
  config::Site site = config::Site::of({}, {});
  Users users{site};
  Disks disks{{root / "local"}, {root / "logs"}};
  Programs programs{.supervisor = "/bin/true"};
  LaunchSettings settings;
  NodeAddress address;
  Launcher launcher{disks, programs, settings, address};
  Downloader downloader{disks, HEDDLE_LOCALIZER, {}};
  Threads threads;
  Journal journal;
  Logs logs{disks, journal, {}, address.id};
  Cache cache{threads, downloader, journal, {}};
  Keeper keeper{{threads, disks, launcher, cache, logs, journal, address,
                 [](const auto&, auto done) { done({}); }},
                {}};
  LimitSettings limits;
  Confinement confinement{limits, 1, 1};
  Monitor monitor{threads.monitor, limits, confinement, {}};
  Containers containers{
      {threads, disks, users, launcher, cache, logs, confinement, monitor, keeper, journal},
      {.container_prepared = [](const Tenant&, const LaunchContext&) {},
       .container_ended = [](const ContainerReport&) {}}};
};

TEST_F(ContainersTest, AnApplicationHasOneUserFromItsFirstStart) {
  on_owner([&] {
    EXPECT_EQ(start("ann"), "(no error)");
    EXPECT_THAT(start("bob"), HasSubstr("belongs to another user"));
    EXPECT_FALSE(containers.has_known(id));
    EXPECT_EQ(start("ann"), "(no error)");
  });
}

TEST_F(ContainersTest, AnApplicationKeepsItsUserWhileItsLogsStay) {
  logs.open({id.attempt.application, "ann", Identity::own()}, id, {}, false);
  on_owner([&] { EXPECT_THAT(start("bob"), HasSubstr("belongs to another user")); });
}

TEST_F(ContainersTest, RetentionCountsFromTheEndThatAnEarlierDaemonSaw) {
  const ContainerId recent{{{1700000000000, 7}, 1}, 1};
  const Path old_logs = must(disks.make_logs(0, id, Identity::own())).path();
  const Path recent_logs = must(disks.make_logs(0, recent, Identity::own())).path();
  Logs later(disks, journal, {.retention = std::chrono::hours(2)}, address.id);
  must(later.adopt_leftovers(
      {.logs_closed = {{id.attempt.application, wall_now() - std::chrono::hours(3)},
                       {recent.attempt.application, wall_now() - std::chrono::hours(1)}}}));
  EXPECT_TRUE(eventually([&] { return !exists(old_logs.parent_path()); }));
  EXPECT_TRUE(exists(recent_logs));
}

TEST_F(ContainersTest, ACgroupThatCannotBeResizedDoesNotKillItsContainer) {
  bool is_killed = false;
  Monitor watcher(threads.owner, limits, confinement, [&](auto&&...) { is_killed = true; });
  watcher.watch(id, {.group = Cgroup::of_version_1(root / "gone", root / "gone")});
  watcher.resize(id, Resources::of(512, 1));
  on_owner([&] { EXPECT_FALSE(is_killed); });
}

TEST_F(ContainersTest, AnotherAccountsLogFolderIsNotHandedOver) {
  const Path path = must(disks.make_logs(0, id, Identity::own())).path();
  EXPECT_THAT(error_of(disks.make_logs(0, id, kStranger)), HasSubstr("another account"));
  struct stat status{};
  ASSERT_EQ(stat(path.c_str(), &status), 0);
  EXPECT_EQ(status.st_uid, geteuid());
  EXPECT_TRUE(disks.make_logs(0, id, Identity::own()));
}

}  // namespace
}  // namespace heddle::node
