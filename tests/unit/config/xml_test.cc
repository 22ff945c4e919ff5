#include "config/xml.h"

#include <sys/stat.h>

#include "config/folder.h"

namespace heddle::config {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Xml = FolderTest;

TEST_F(Xml, SettingsRememberFileAndLine) {
  write_xml("yarn-site.xml",
            std::string(70'000, '\n') +
                "<property>\n<name>\n a \n</name>\n<value> 1\n</value></property>\n"
                "<property name='b' value='x &amp; y' final='true'/>");
  Site site = load();
  EXPECT_EQ(site.text("a"), "1");
  EXPECT_EQ(site.origin("a"), (Origin{"a", folder / "yarn-site.xml", 70'003}));
  EXPECT_EQ(site.text("b"), "x & y");
  EXPECT_TRUE(site.is_final("b"));
  EXPECT_EQ(site.origin("c"), Origin{.key = "c"});
}

TEST_F(Xml, TextIsJoinedAcrossCommentsAndCdata) {
  write_xml("yarn-site.xml", property("a", "x<!-- no -->&#121;<![CDATA[<z>]]>",
                                      "<description>a <b>c</b></description>"));
  EXPECT_EQ(load().text("a"), "xy<z>");
}

TEST_F(Xml, LaterValuesWinUnlessEmptyOrAfterFinal) {
  write_xml("core-site.xml", property("a", "1") + property("b", "1", "<final> True </final>") +
                                 property("c", "1") + property("d", "", "<final>true</final>"));
  write_xml("yarn-site.xml", property("a", "2") + property("a", "3") + property("b", "2") +
                                 property("c", "") + property("d", "2") + property("e", " "));
  Site site = load();
  EXPECT_EQ(site.text("a"), "3");
  EXPECT_EQ(site.text("b"), "1");
  EXPECT_EQ(site.text("c"), "1");
  EXPECT_FALSE(site.is_set("d"));
  EXPECT_EQ(site.untrimmed("e"), " ");
  EXPECT_THAT(lines_of(site.warnings()),
              ElementsAre(HasSubstr("yarn-site.xml:4: b: "), HasSubstr("yarn-site.xml:6: d: ")));
}

TEST_F(Xml, DeprecatedNamesAreTheSameKey) {
  write_xml("core-site.xml", property("fs.defaultFS", "old") + property("fs.default.name", "new"));
  EXPECT_EQ(load().text("fs.defaultFS"), "new");
}

TEST_F(Xml, EncodingsGiveTheSameText) {
  const auto in = [](const std::string& declaration, const std::string& value) {
    return declaration + "<configuration>\r\n" + property("a", value) + "</configuration>\r\n";
  };
  std::string utf16 = "\xff\xfe";
  for (const char byte : in("", "\xe9")) {
    utf16 += {byte, '\0'};
  }
  for (const std::string& text : {in("", "é"), in("\xef\xbb\xbf", "é"), utf16,
                                  in("<?xml version='1.0' encoding='ISO-8859-1'?>", "\xe9"),
                                  in("<?xml version='1.0' encoding='GBK'?>", "\xa8\xa6")}) {
    write("yarn-site.xml", text);
    Site site = load();
    EXPECT_THAT(problems_of(site), IsEmpty());
    EXPECT_EQ(site.text("a"), "é");
    EXPECT_EQ(site.origin("a").line, 2);
  }
}

TEST_F(Xml, UndeclaredEncodingIsNamedWithItsLine) {
  write_xml("yarn-site.xml", "\n<!-- \xc5\xe4\xd6\xc3 -->\n<!-- \xc5\xe4 -->\n");
  EXPECT_THAT(problems_of(load()),
              ElementsAre(HasSubstr("yarn-site.xml:3: these bytes are not UTF-8")));
}

TEST_F(Xml, AllErrorsComeAtOnce) {
  write_xml("core-site.xml", "<property><name>x</name><value>1</property>\n" + property("y", "2"));
  write_xml("yarn-site.xml",
            property("a", "x & y") + property("b", "&nope;") + property("c", "ten"));
  write("capacity-scheduler.xml", "");
  Site site = load();
  site.integer("c", 0);
  EXPECT_THAT(problems_of(site),
              ElementsAre(AllOf(HasSubstr("core-site.xml:2: "), HasSubstr("value")),
                          HasSubstr("yarn-site.xml:2: a bare &"),
                          AllOf(HasSubstr("yarn-site.xml:3: "), HasSubstr("nope")),
                          AllOf(HasSubstr("capacity-scheduler.xml:1: "), HasSubstr("empty")),
                          HasSubstr("yarn-site.xml:4: c: \"ten\" is not a whole number")));
  EXPECT_THAT(site.verdict().error().message, HasSubstr("5 problems"));
}

TEST_F(Xml, EveryTruncationIsAProblem) {
  const std::string whole = "<?xml version='1.0'?><!DOCTYPE c [<!ENTITY e 'v'>]><configuration>" +
                            property("a", "&e;<![CDATA[x]]><!-- c -->") + "</configuration>";
  for (std::size_t size = 0; size <= whole.size(); ++size) {
    write("yarn-site.xml", whole.substr(0, size));
    EXPECT_EQ(load().problems().empty(), size == whole.size()) << whole.substr(0, size);
  }
}

TEST_F(Xml, SettingsThatHadoopDropsSilentlyAreWarnedOf) {
  write_xml("yarn-site.xml",
            "<Property><name>a</name><value>1</value></Property>\n"
            "<property><value>1</value></property>\n"
            "<property><name>b</name><value>1</value>\n<name>c</name><value>2</value></property>"
            "<property></property>");
  Site site = load();
  EXPECT_THAT(lines_of(site.warnings()),
              ElementsAre(HasSubstr(":2: <Property>"), HasSubstr(":3: this <property> has no"),
                          HasSubstr(":4: b: this is lost")));
  EXPECT_EQ(site.text("c"), "2");
}

TEST_F(Xml, IncludesKeepOrderAndOrigin) {
  write_xml("yarn-site.xml", property("a", "1") + "<xi:include href='more/one.xml'><xi:fallback>" +
                                 property("unused", "1") + "</xi:fallback></xi:include>" +
                                 property("b", "3") +
                                 "<xi:include href='absent.xml'><xi:fallback>" +
                                 property("c", "4") + "</xi:fallback></xi:include>");
  write_xml("more/one.xml",
            property("a", "2") + "<xi:include href='two.xml'/>" + property("b", "2"));
  write("more/two.xml", property("d", "5"));
  Site site = load();
  EXPECT_THAT(problems_of(site), IsEmpty());
  EXPECT_THAT(site.keys_under(""), ElementsAre("a", "b", "c", "d"));
  EXPECT_EQ(site.text("a"), "2");
  EXPECT_EQ(site.text("b"), "3");
  EXPECT_EQ(site.origin("d"), (Origin{"d", folder / "more/two.xml", 1}));
}

TEST_F(Xml, BadIncludesAreProblems) {
  ASSERT_EQ(::mkfifo((folder / "pipe").c_str(), 0600), 0);
  write_xml("yarn-site.xml",
            "<xi:include href='absent.xml'/>\n<xi:include href='./yarn-site.xml'/>\n"
            "<xi:include href='other://site/a.xml'/>\n<xi:include href='pipe'/>\n");
  EXPECT_THAT(
      problems_of(load()),
      ElementsAre(HasSubstr(":2: cannot include \"absent.xml\""), HasSubstr("includes itself"),
                  HasSubstr("only local files"), HasSubstr("pipe: it is not a regular file")));
}

TEST_F(Xml, IncludesAreBounded) {
  for (int level = 0; level < 30; ++level) {
    const auto next = fmt::format("<xi:include href='{}.xml'/>", level + 1);
    write_xml(level == 0 ? "yarn-site.xml" : fmt::format("{}.xml", level), next + next);
  }
  EXPECT_THAT(problems_of(load()),
              ElementsAre(HasSubstr("nested 16 deep"), HasSubstr("1000 others")));
}

TEST_F(Xml, EntitiesAreReplaced) {
  write("yarn-site.xml",
        "<!DOCTYPE configuration [\n<!ENTITY host 'rm'><!ENTITY address '&host;:1'>\n"
        "<!ENTITY more SYSTEM 'more/part.xml'>]>\n<configuration>\n" +
            property("a", "&address;,&address;") +
            "&more;<property name='c' value='&address;'/></configuration>");
  write("more/part.xml", "\n" + property("b", "&host;"));
  Site site = load();
  EXPECT_THAT(problems_of(site), IsEmpty());
  EXPECT_EQ(site.text("a"), "rm:1,rm:1");
  EXPECT_EQ(site.text("b"), "rm");
  EXPECT_EQ(site.text("c"), "rm:1");
  EXPECT_EQ(site.origin("b"), (Origin{"b", folder / "more/part.xml", 2}));
}

TEST_F(Xml, EntitiesMustBeLocalFiles) {
  write("yarn-site.xml",
        "<!DOCTYPE c SYSTEM 'other://site/c.dtd' [\n<!ENTITY % far SYSTEM 'other://site/x'>\n"
        "<!ENTITY here SYSTEM '.'>]><configuration/>");
  EXPECT_THAT(problems_of(load()), ElementsAre(HasSubstr("only local files"), HasSubstr(":3: ")));
}

TEST_F(Xml, EntityExpansionIsBounded) {
  std::string nested;
  for (int level = 1; level <= 30; ++level) {
    nested += fmt::format("<!ENTITY e{0} '&e{1};&e{1};&e{1};'>", level, level - 1);
  }
  std::string many;
  for (int count = 0; count < 100; ++count) {
    many += "&e0;";
  }
  const std::vector<std::pair<std::string, std::string>> cases{
      {"<!ENTITY e0 ''>" + nested, property("a", "&e30;")},
      {"<!ENTITY e0 'ha'>" + nested, "<property name='a' value='&e30;'/>"},
      {"<!ENTITY e0 '" + std::string(1 << 20, 'x') + "'>", property("a", many)},
      {"<!ENTITY e0 '&e1;&e1;'><!ENTITY e1 '&e0;&e0;'>", property("a", "&e0;")},
  };
  for (const auto& [entities, body] : cases) {
    write("yarn-site.xml",
          fmt::format("<!DOCTYPE c [{}]><configuration>{}</configuration>", entities, body));
    EXPECT_THAT(problems_of(load()), ElementsAre(HasSubstr("expand"))) << body;
  }
}

TEST_F(Xml, SizeAndNestingAreBounded) {
  write("core-site.xml", "");
  std::filesystem::resize_file(folder / "core-site.xml", kMaxXmlBytes + 1);
  std::string deep;
  for (int level = 0; level < 100'000; ++level) {
    deep += "<configuration>";
  }
  write("yarn-site.xml", deep);
  EXPECT_THAT(problems_of(load()), ElementsAre(HasSubstr("64 MB"), HasSubstr("depth")));
}

}  // namespace
}  // namespace heddle::config
