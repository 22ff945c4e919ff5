#include <sys/stat.h>

#include "config/folder.h"
#include "config/host_lists.h"
#include "config/racks.h"
#include "config/text_file.h"

namespace heddle::config {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Hosts = decltype(HostLists::excluded);

constexpr const char* kExcludePath = "yarn.resourcemanager.nodes.exclude-path";

class NodeFiles : public FolderTest {
 protected:
  Hosts excluded_by(const std::string& text, const std::string& name = "exclude") {
    write(name, text);
    site = Site::of({{kExcludePath, folder / name}});
    return read_host_lists(site, MissingExcludeFile::kReject).excluded;
  }

  std::vector<std::string> racks_from(const std::string& script, const std::vector<Host>& hosts) {
    write("racks.sh", script);
    ::chmod((folder / "racks.sh").c_str(), 0755);
    site =
        Site::of({{"topology.script.file.name", folder / "racks.sh"},
                  {"net.topology.script.number.args", "2"},
                  {"heddle.manager.rack-script-timeout", script.contains("sleep") ? "50ms" : "60"}},
                 process_environment());
    return Racks(site).find(hosts);
  }

  Site site = Site::of({});
};

TEST_F(NodeFiles, APlainListIsReadAsPeopleSaveIt) {
  using namespace std::string_literals;
  for (const std::string& text :
       {"h1\nh2\n"s, "\xef\xbb\xbfh1\r\nh2"s, "h1\rh2\r"s, "  H1.\t h2 # h3\n\n#h4\nh1#old"s,
        "h1, h2,"s, "h1\xc2\xa0\n\xef\xbb\xbfh2"s, "\xff\xfeh\0001\0\r\0\n\0h\0002\0"s}) {
    EXPECT_EQ(excluded_by(text), (Hosts{{"h1", {}}, {"h2", {}}})) << text;
    EXPECT_TRUE(site.problems().empty() && site.warnings().empty()) << text;
  }
}

TEST_F(NodeFiles, AnXmlListHasTimeouts) {
  const Hosts hosts = excluded_by(
      "\xef\xbb\xbf<?xml version='1.0'?>\r\n<hosts><!-- <host><name>h0</name></host> -->\r\n"
      "<host><name> H1 </name><timeout/></host>\n"
      "<Host><timeout> 123 </timeout><name>h2,\n h3</name></Host>\n"
      "<host><name>h4</name><timeout>-7</timeout></host></hosts>",
      "exclude.XML");
  EXPECT_EQ(hosts, (Hosts{{"h1", {}}, {"h2", 123s}, {"h3", 123s}, {"h4", -1s}}));
  EXPECT_TRUE(site.problems().empty() && site.warnings().empty());
  for (const char* empty : {"", "\r\n", "<hosts/>"}) {
    EXPECT_THAT(excluded_by(empty, "exclude.xml"), IsEmpty());
    EXPECT_TRUE(site.problems().empty() && site.warnings().empty());
  }
}

TEST_F(NodeFiles, WhatIsWrongIsNamedWithItsLine) {
  for (const auto& [line, cause] : std::map<std::string, std::string>{
           {"<host>h1</host>", "has no <name>"},
           {"<host><name>h1</name><timeout>soon</timeout></host>", "is not a time"},
           {"<host><name>h*</name></host>", "is no host's name"},
           {"<host><name>h1</host>", ""}}) {
    excluded_by("<hosts>\n" + line + "</hosts>", "exclude.xml");
    EXPECT_THAT(problems_of(site),
                testing::Contains(testing::AllOf(HasSubstr("exclude.xml:2"), HasSubstr(cause))));
  }
  const Hosts hosts = excluded_by(
      "<hosts><host><name>h1</name><timeout>1</timeout></host>\n"
      "<host><name>h1</name><timeout>2</timeout></host>\n<node>h2</node></hosts>",
      "exclude.xml");
  EXPECT_EQ(hosts, (Hosts{{"h1", 2s}}));
  EXPECT_THAT(lines_of(site.warnings()), ElementsAre(HasSubstr(".xml:2"), HasSubstr(".xml:3")));
  excluded_by(std::string(kMaxTextFileBytes + 1, ' '));
  EXPECT_THAT(problems_of(site), ElementsAre(HasSubstr("larger than 16 MB")));
}

TEST_F(NodeFiles, OnlyTheExcludeFileMayBeMissingAndOnlyAtTheStart) {
  const auto passes = [this](const char* key, MissingExcludeFile missing) {
    site = Site::of({{key, folder / "none"}});
    read_host_lists(site, missing);
    return site.problems().empty();
  };
  EXPECT_TRUE(passes(kExcludePath, MissingExcludeFile::kWarn));
  EXPECT_EQ(site.warnings().size(), 1);
  EXPECT_FALSE(passes(kExcludePath, MissingExcludeFile::kReject));
  EXPECT_FALSE(passes("yarn.resourcemanager.nodes.include-path", MissingExcludeFile::kWarn));
}

TEST_F(NodeFiles, AnEntryIsANameOrAnAddressWithOrWithoutAPort) {
  const HostLists lists{.excluded = excluded_by("H1 10.0.0.2 h3:8041 FD00:0::4 [fd00::5]:8041")};
  const auto admits = [&](const NodeId& id, const std::vector<std::string>& addresses = {}) {
    return lists.judge(id, addresses).admits();
  };
  EXPECT_FALSE(admits({"h1", 1}) || admits({"H1.", 1}) || admits({"h2", 1}, {"10.0.0.2"}));
  EXPECT_FALSE(admits({"h3", 8041}) || admits({"[fd00::4]", 1}) || admits({"fd00::5", 8041}));
  EXPECT_TRUE(admits({"h3", 8042}) && admits({"h11", 1}) && admits({"h1.example", 1}));
  EXPECT_TRUE(names_addresses(lists));
  EXPECT_FALSE(names_addresses({.excluded = excluded_by("h1 h3:8041")}));
}

TEST_F(NodeFiles, DynamicResourcesNameWhatTheyChange) {
  const std::string key = "yarn.resource.dynamic.";
  write_xml("dynamic-resources.xml", property(key + "nodes", "h1:1, h2:2, h3") +
                                         property(key + "h1:1.memory", "4096") +
                                         property(key + "h2:2.vcores", "0") +
                                         property(key + "h2:2.overcommittimeout", "500"));
  site = load();
  const NodeSizes expected{
      {{"h1", 1}, {.amounts = {4096}}},
      {{"h2", 2}, {.amounts = {std::nullopt, 0}, .overcommit_timeout = 500ms}}};
  EXPECT_EQ(read_node_sizes(site), expected);
  EXPECT_THAT(problems_of(site), ElementsAre(HasSubstr("dynamic-resources.xml:2")));
}

TEST_F(NodeFiles, ATableKnowsNamesAndAddresses) {
  write("racks",
        "\xef\xbb\xbf# host rack\r\nH1\t/dc//r1/\r\n10.0.0.2 /r2 # new\r\nh3 r3\r\nh4\r\n");
  site = Site::of({{"net.topology.node.switch.mapping.impl", "org.apache.hadoop.net.TableMapping"},
                   {"net.topology.table.file.name", folder / "racks"}});
  EXPECT_THAT(Racks(site).find({{"h1", {"10.0.0.1"}}, {"h2", {"10.0.0.2"}}, {"h3", {}}}),
              ElementsAre("/dc/r1", "/r2", kDefaultRack));
  EXPECT_THAT(lines_of(site.warnings()), ElementsAre(HasSubstr("racks:4"), HasSubstr("racks:5")));
}

TEST_F(NodeFiles, AScriptGetsAddressesAFewAtATime) {
  EXPECT_THAT(racks_from(R"(for host; do printf '/%s/%s\r\n' $# "$host"; done)",
                         {{"h1", {"10.0.0.1", "::1"}}, {"h2", {}}, {"h3", {"10.0.0.3"}}}),
              ElementsAre("/2/10.0.0.1", "/2/h2", "/1/10.0.0.3"));
}

TEST_F(NodeFiles, AScriptThatFailsInAnyWayLeavesTheDefaultRack) {
  for (const char* script : {"echo /r; exit 1", "echo /r /s", "true", "echo r", "echo /r; kill $$",
                             "echo /r; sleep 600", "yes /r", "echo /r; yes >&2"}) {
    EXPECT_THAT(racks_from(script, {{"h1", {}}}), ElementsAre(kDefaultRack)) << script;
  }
}

}  // namespace
}  // namespace heddle::config
