#include "config/site.h"

#include "config/folder.h"
#include "config/manager_addresses.h"
#include "config/start.h"

namespace heddle::config {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Pair;

using Folder = FolderTest;

Site with_value(const std::string& value) { return Site::of({{"key", value}}); }

TEST(Values, TakeHadoopsForms) {
  EXPECT_TRUE(with_value("\n TRUE ").boolean("key", false));
  EXPECT_EQ(with_value(" 0x1F ").integer("key", 0), 31);
  EXPECT_EQ(with_value("+010").integer("key", 0), 10);
  EXPECT_EQ(with_value(" ").integer("key", 7), 7);
  EXPECT_EQ(with_value(".1f").ratio("key", {}), Ratio::percent(10));
  EXPECT_EQ(with_value("90").duration("key", {}, 1s), 90s);
  EXPECT_EQ(with_value("2M").duration("key", {}, 1s), 2min);
  EXPECT_EQ(with_value("250 ms").duration("key", {}, 1s), 250ms);
  EXPECT_EQ(with_value("9223372036854775807").duration("key", {}, 1s), std::chrono::years(100));
  EXPECT_EQ(with_value("2k").size("key", 0), 2048);
  EXPECT_EQ(with_value("1.5 GB").size("key", 0, kMegabyte), 1536);
  EXPECT_EQ(with_value("300").size("key", 0, kMegabyte), 300);
  EXPECT_THAT(with_value("\n a ,\n b,,\n").list("key"), ElementsAre("a", "b"));
  EXPECT_THAT(with_value(" ").list("key", "a"), IsEmpty());
  EXPECT_THAT(with_value("").list("key", "a"), ElementsAre("a"));
}

TEST(Values, BadOnesAreProblemsAndGiveTheFallback) {
  for (const char* value :
       {"yes", "1,024", "1.5", "-1", "99999999999999999999", "nan", "${unset}"}) {
    Site site = with_value(value);
    EXPECT_EQ(site.integer("key", 7), 7);
    EXPECT_EQ(site.size("key", 7), 7);
    EXPECT_EQ(site.duration("key", 7ms), 7ms);
    EXPECT_EQ(site.ratio("key", Ratio{7}), Ratio{7});
    EXPECT_TRUE(site.boolean("key", true));
    EXPECT_THAT(problems_of(site), testing::Each(HasSubstr(value)));
    EXPECT_FALSE(site.verdict());
  }
}

TEST(Values, OnlyASpaceOnTheSameLineMakesGroupsOfAnAcl) {
  EXPECT_EQ(with_value(" ").acl("key", "*"), Acl{});
  EXPECT_EQ(with_value("").acl("key", "*"), Acl{.everyone = true});
  EXPECT_EQ(with_value(" ops").acl("key", "*"), Acl{.groups = {"ops"}});
  EXPECT_EQ(with_value("\n  ann ops\n ").acl("key", "*"),
            (Acl{.users = {"ann"}, .groups = {"ops"}}));
  EXPECT_EQ(with_value("\n  ").acl("key", "*"), Acl{});
}

TEST(Values, Addresses) {
  EXPECT_EQ(parse_address("rm:1", 9).value(), (Address{"rm", 1}));
  EXPECT_EQ(parse_address("rm", 9).value(), (Address{"rm", 9}));
  EXPECT_EQ(parse_address("http://rm:1/", 9).value(), (Address{"rm", 1}));
  EXPECT_EQ(parse_address("[::1]:1", 9).value(), (Address{"::1", 1}));
  EXPECT_EQ(parse_address("::1", 9).value(), (Address{"::1", 9}));
  for (const char* bad : {":1", "rm:", "rm:65536", "rm:-1", "r m:1", "${host}:1"}) {
    EXPECT_FALSE(parse_address(bad, 9)) << bad;
  }
}

TEST(Variables, AreReplacedAsInHadoop) {
  Site site = Site::of({{"a", "1"}, {"b1", "<${a}>"}, {"self", "x${self}"}, {"port", "9"}},
                       {{"SET", "v"}, {"EMPTY", ""}, {"HADOOP_OPTS", "-Xmx1g -Dport=2"}});
  const auto replaced = [&site](const char* text) { return site.text("unset", text); };
  EXPECT_EQ(replaced("${b${a}}"), "<1>");
  EXPECT_EQ(replaced("${env.SET:-d} ${env.EMPTY:-d} [${env.EMPTY-d}] ${env.NO-d}"), "v d [] d");
  EXPECT_EQ(replaced("${env.NO:-${a}}"), "1");
  EXPECT_EQ(replaced("${port}"), "2");
  EXPECT_EQ(replaced("${a} ${no} ${a}"), "1 ${no} ${a}");
  EXPECT_EQ(replaced("$a ${} ${a b} ${a} ${"), "$a ${} ${a b} 1 ${");
  EXPECT_EQ(site.text("self"), "x${self}");
  EXPECT_EQ(replaced("${yarn.log.dir}"), "/tmp/hadoop-" + replaced("${user.name}") + "/logs");
  EXPECT_THAT(replaced("${user.name}"), testing::Not(HasSubstr("$")));
  EXPECT_TRUE(site.verdict());
  EXPECT_EQ(Site::of({}, {{"HADOOP_HOME", "/h"}}).text("unset", "${yarn.log.dir}"), "/h/logs");
}

TEST(Variables, AreBounded) {
  Site site = Site::of({{"a", "${b}"},
                        {"b", "${a}"},
                        {"big", std::string(600'000, 'x')},
                        {"bigger", "${big}${big}"}});
  EXPECT_EQ(site.text("a"), std::nullopt);
  EXPECT_EQ(site.text("bigger"), std::nullopt);
  EXPECT_THAT(problems_of(site), ElementsAre(HasSubstr("circle"), HasSubstr("1 MB")));
}

TEST(ManagerAddresses, SayWhetherTheHostWasConfigured) {
  Site site = Site::of({{"yarn.resourcemanager.address", "${yarn.resourcemanager.hostname}:1"}});
  ManagerAddresses addresses = read_managers(site).all.front();
  EXPECT_EQ(addresses.client.value, (Address{"0.0.0.0", 1}));
  EXPECT_EQ(addresses.web.value, (Address{"0.0.0.0", 8088}));
  EXPECT_EQ(addresses.client.origin.file + addresses.web.origin.file, "");
  EXPECT_FALSE(addresses.bind_host);

  site.set("yarn.resourcemanager.hostname", "rm");
  site.set("yarn.resourcemanager.bind-host", "::");
  addresses = read_managers(site).all.front();
  EXPECT_EQ(addresses.client.value, (Address{"rm", 1}));
  EXPECT_EQ(addresses.scheduler.value, (Address{"rm", 8030}));
  EXPECT_EQ(addresses.resource_tracker.value.port, 8031);
  EXPECT_EQ(addresses.admin.value.port, 8033);
  EXPECT_EQ(addresses.admin.origin, site.origin("yarn.resourcemanager.hostname"));
  EXPECT_EQ(addresses.bind_host->value, "::");
}

TEST(Start, IsRefusedForWhatWeCannotGive) {
  for (const auto& [key, value] : Site::Pairs{{"hadoop.security.authentication", "Kerberos"},
                                              {"hadoop.security.authorization", "TRUE"},
                                              {"hadoop.rpc.protection", "integrity, privacy"},
                                              {"hadoop.http.authentication.type", "kerberos"},
                                              {"yarn.http.policy", "HTTPS_ONLY"}}) {
    Site site = Site::of({{key, value}});
    const auto started = approve_start(site, Daemon::kNode);
    ASSERT_FALSE(started) << key;
    EXPECT_THAT(started.error().message, HasSubstr(key));
  }
  Site site = Site::of({{"hadoop.security.authentication", " SIMPLE "},
                        {"hadoop.rpc.protection", "privacy,authentication"}});
  EXPECT_TRUE(approve_start(site, Daemon::kManager));
}

TEST(Start, ReportsOnlyThisDaemonsUnreadKeys) {
  Site site = Site::of({{"yarn.resourcemanager.read", "${yarn.variable}"},
                        {"yarn.variable", "1"},
                        {"yarn.resourcemanager.unread", "1"},
                        {"yarn.nodemanager.unread", "1"},
                        {"yarn-misspelt", "1"},
                        {"yarn.client.retries", "1"},
                        {"dfs.replication", "1"}});
  site.text("yarn.resourcemanager.read");
  const auto key = [](const char* name) { return testing::Field(&Origin::key, name); };
  EXPECT_THAT(unhonoured_keys(site, Daemon::kManager),
              ElementsAre(key("yarn-misspelt"), key("yarn.resourcemanager.unread")));
  EXPECT_THAT(unhonoured_keys(site, Daemon::kNode),
              ElementsAre(key("yarn-misspelt"), key("yarn.nodemanager.unread")));
}

TEST_F(Folder, IsTheGivenOneOrElseTheEnvironments) {
  write_xml("yarn-site.xml", property("a", "1"));
  EXPECT_EQ(Site::load({}, {{"HADOOP_CONF_DIR", folder / ""}}).folder(), folder);
  EXPECT_EQ(load({{"HADOOP_CONF_DIR", "/elsewhere"}}).text("a"), "1");
  EXPECT_TRUE(Site::load({}, {}).verdict());
  EXPECT_THAT(problems_of(Site::load(folder / "absent", {})),
              ElementsAre(HasSubstr("absent: cannot read the configuration folder")));
}

TEST_F(Folder, ABrokenLinkIsNotAnAbsentFile) {
  std::filesystem::create_symlink("gone", folder / "yarn-site.xml");
  EXPECT_THAT(problems_of(load()), ElementsAre(HasSubstr("yarn-site.xml: cannot read it")));
}

TEST_F(Folder, ReloadSeesNewFilesAndKeepsOverrides) {
  write_xml("yarn-site.xml", property("a", "bad"));
  Site site = load();
  site.set("b", "given");
  site.integer("a", 0);
  write_xml("yarn-site.xml", property("a", "2") + property("b", "file"));
  Site again = site.reload();
  EXPECT_EQ(again.integer("a", 0), 2);
  EXPECT_EQ(again.text("b"), "given");
  EXPECT_TRUE(again.verdict());
}

TEST_F(Folder, ScriptsShapeTheEnvironment) {
  write("hadoop-env.sh",
        "echo chatter\nJAVA_HOME=/jdk\nlocal_only=x\nexport HADOOP_HOME=/h PATH=\n");
  write("yarn-env.sh",
        "export TWO_LINES=\"$local_only\n$KEPT\" HADOOP_YARN_HOME=/y\nunset GONE; false");
  write_xml("yarn-site.xml", property("a", "${env.JAVA_HOME}"));
  Site site = load({{"KEPT", "k"}, {"GONE", "g"}});
  EXPECT_THAT(problems_of(site), IsEmpty());
  EXPECT_EQ(site.text("a"), "/jdk");
  const Environment expected{{"HADOOP_COMMON_HOME", "/h"},
                             {"HADOOP_CONF_DIR", folder},
                             {"HADOOP_HDFS_HOME", "/h"},
                             {"HADOOP_HOME", "/h"},
                             {"HADOOP_MAPRED_HOME", "/h"},
                             {"HADOOP_YARN_HOME", "/y"},
                             {"JAVA_HOME", "/jdk"},
                             {"KEPT", "k"},
                             {"PATH", ""},
                             {"TWO_LINES", "x\nk"}};
  EXPECT_EQ(site.environment(), expected);
}

TEST_F(Folder, BadScriptsAreProblems) {
  write("yarn-env.sh", "A=1\nif then\n");
  EXPECT_THAT(problems_of(load()), ElementsAre(HasSubstr("yarn-env.sh: line 2: syntax error")));
  write("yarn-env.sh", "exit 0\n");
  EXPECT_THAT(problems_of(load()), ElementsAre(HasSubstr("calls exit")));
}

TEST_F(Folder, ScriptsSavedOnWindowsAreRead) {
  write("hadoop-env.sh",
        "\xef\xbb\xbf"
        "export JAVA_HOME=/jdk\r\n\r\nif true; then\r\n export A=1\r\nfi\r\n");
  const Site site = load();
  EXPECT_THAT(problems_of(site), IsEmpty());
  EXPECT_THAT(site.environment(), IsSupersetOf({Pair("JAVA_HOME", "/jdk"), Pair("A", "1")}));
}

TEST_F(Folder, HomesAreDerived) {
  write("jdk/bin/java", "");
  write("hadoop/share/hadoop/common/a.jar", "");
  write("hadoop/etc/hadoop/workers", "");
  std::filesystem::permissions(folder / "jdk/bin/java", std::filesystem::perms::owner_all);
  std::filesystem::create_symlink("jdk/bin/java", folder / "java");
  const Site site = Site::load(folder / "hadoop/etc/hadoop", {{"PATH", folder}});
  EXPECT_THAT(site.environment(), Contains(Pair("JAVA_HOME", canonical(folder / "jdk"))));
  EXPECT_THAT(site.environment(), Contains(Pair("HADOOP_YARN_HOME", folder / "hadoop")));
  EXPECT_THAT(Site::load({}, {}).environment(), IsEmpty());
}

}  // namespace
}  // namespace heddle::config
