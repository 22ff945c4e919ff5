#include <gmock/gmock.h>

#include <random>

#include "store/zookeeper/lease.h"
#include "store/zookeeper/tree.h"

namespace heddle::store {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

config::Site site_with_zookeeper(config::Site::Pairs more) {
  more.insert(more.begin(), {{"hadoop.zk.address", "zk1, zk2:2182/yarn"},
                             {"yarn.resourcemanager.cluster-id", "c"}});
  return config::Site::of(more);
}

TEST(ZooKeeperSettings, AreReadAsPeopleWriteThem) {
  config::Site site =
      site_with_zookeeper({{"yarn.resourcemanager.zk-state-store.parent-path", "/a//b/"},
                           {"hadoop.zk.acl", "digest:yarn:HASH=:rwcda, ip:::1:r"}});
  const ZooKeeperSettings read = read_zookeeper_settings(site, 10s);
  EXPECT_TRUE(site.verdict());
  EXPECT_TRUE(site.warnings().empty());
  EXPECT_EQ(read.servers, "zk1:2181,zk2:2182/yarn");
  EXPECT_EQ(read.state_path, "/a/b/heddle-state-c");
  EXPECT_EQ(read.election_path, "/yarn-leader-election/c");
  EXPECT_EQ(read.acl.at(0).holder.text, "yarn:HASH=");
  EXPECT_EQ(read.acl.at(0).permissions, 31);
  EXPECT_EQ(read.acl.at(1).permissions, 1);
}

TEST(ZooKeeperSettings, BadOnesAreNamedAndNoSecretIsShown) {
  for (const auto& [key, value] :
       config::Site::Pairs{{"hadoop.zk.auth", "sesame"},
                           {"hadoop.zk.auth", "@/no/such/file"},
                           {"hadoop.zk.acl", "digest:sesame:rx"},
                           {"hadoop.zk.address", "zk:port"},
                           {"hadoop.zk.ssl.enabled", "true"},
                           {"yarn.resourcemanager.cluster-id", "a/b"},
                           {"yarn.resourcemanager.zk-state-store.parent-path", "a"}}) {
    config::Site site = site_with_zookeeper({{key, value}});
    read_zookeeper_settings(site, 10s);
    ASSERT_FALSE(site.verdict()) << key;
    EXPECT_THAT(site.verdict().error().message,
                testing::AllOf(HasSubstr(key), testing::Not(HasSubstr("sesame"))));
  }
}

TEST(Lease, CountsFromTheSendingAndNeverComesBack) {
  Lease lease(Lease::now(), 1h);
  EXPECT_TRUE(lease.holds());
  lease.renew(Lease::now() - 2h);
  EXPECT_FALSE(lease.holds());
  lease.renew(Lease::now());
  EXPECT_FALSE(lease.holds());
}

TEST(ZooKeeperLog, ACommitComesBackWithItsLastPieceAndOnlyInItsPlace) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    Batch batch;
    for (auto count = random() % 4; count > 0; --count) {
      std::optional<Record>& record = batch[fmt::format("kind/{}", random())];
      if (random() % 3 != 0) {
        record = {1, std::string(random() % 50, '\0')};
      }
    }
    const std::vector<std::string> pieces = encode_commit(batch, 5, 1 + (random() % 40));
    CommitDecoder decoder;
    for (std::int64_t index = 0; index + 1 < std::ssize(pieces); ++index) {
      ASSERT_EQ(decoder.add(5 + index, pieces[index]).value(), std::nullopt);
    }
    ASSERT_EQ(decoder.add(4 + std::ssize(pieces), pieces.back()).value(), batch);
    ASSERT_FALSE(CommitDecoder().add(6, pieces.front()));
  }
}

}  // namespace
}  // namespace heddle::store
