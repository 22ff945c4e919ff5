#include <gmock/gmock.h>

#include "config/manager_addresses.h"

namespace heddle::config {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Site site_of_pair(Site::Pairs more = {}) {
  more.insert(more.begin(), {{"yarn.resourcemanager.ha.enabled", "TRUE"},
                             {"yarn.resourcemanager.ha.rm-ids", " rm1 , rm2,rm1"},
                             {"yarn.resourcemanager.hostname", "ignored"},
                             {"yarn.resourcemanager.hostname.rm1", "one"},
                             {"yarn.resourcemanager.address.rm2", "two:9032"}});
  return Site::of(more);
}

std::string own_id_in(Site& site, const std::set<std::string>& here) {
  const auto is_here = [&here](const std::string& host) { return here.contains(host); };
  const std::string id = find_own_addresses(site, read_managers(site), is_here).id;
  return site.verdict() ? id : site.verdict().error().message;
}

TEST(Managers, EachOfAPairHasItsOwnAddresses) {
  Site site = site_of_pair();
  const Managers pair = read_managers(site);
  EXPECT_TRUE(site.verdict());
  EXPECT_THAT(pair.at(&ManagerAddresses::client),
              ElementsAre(Address{"one", 8032}, Address{"two", 9032}));
  EXPECT_THAT(pair.at(&ManagerAddresses::admin),
              ElementsAre(Address{"one", 8033}, Address{"two", 8033}));
}

TEST(Managers, APairNeedsTwoThatHaveAddresses) {
  for (const auto& [ids, cause] :
       Site::Pairs{{"rm1", "needs two"}, {"rm1,rm3", "rm3 has no address"}}) {
    Site site = site_of_pair({{"yarn.resourcemanager.ha.rm-ids", ids}});
    read_managers(site);
    EXPECT_THAT(site.verdict().error().message, HasSubstr(cause));
  }
}

TEST(Managers, AManagerFindsItsOwnId) {
  const auto found = [](const Site::Pairs& more, const std::set<std::string>& here) {
    Site site = site_of_pair(more);
    return own_id_in(site, here);
  };
  EXPECT_EQ(found({}, {"two"}), "rm2");
  EXPECT_EQ(found({{"yarn.resourcemanager.ha.id", "rm1"}}, {"two"}), "rm1");
  EXPECT_THAT(found({}, {}), HasSubstr("none of these"));
  EXPECT_THAT(found({}, {"one", "two"}), HasSubstr("more than one"));
  EXPECT_THAT(found({{"yarn.resourcemanager.ha.id", "rm3"}}, {}), HasSubstr("\"rm3\" is not in"));
}

TEST(Managers, YarnsKeyForZooKeeperComesBeforeHadoops) {
  Site site = site_of_pair({{"hadoop.zk.timeout-ms", "3000"}});
  EXPECT_EQ(read_managers(site).zookeeper_timeout, Duration(3000));
  site.set("yarn.resourcemanager.zk-timeout-ms", "4000");
  EXPECT_EQ(read_managers(site).zookeeper_timeout, Duration(4000));
}

}  // namespace
}  // namespace heddle::config
