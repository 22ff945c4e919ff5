#include <atomic>

#include "node/keep/shelf.h"
#include "node/keep/wishes.h"
#include "node/scratch.h"

namespace heddle::node {
namespace {

using namespace std::chrono_literals;

Wish job_wish(std::string_view value, std::string_view sources) {
  return wish_of_job_xml(fmt::format(
      "<configuration><property><name>a</name><value>1</value><source>b</source></property>\n"
      "<property><name>{}</name><value>{}</value><final>false</final>{}</property>\n"
      "</configuration>",
      kKeepKey, value, sources));
}

TEST(Wish, InJobXmlOnlyTheFirstSourceTellsWhoSetIt) {
  for (const char* user : {"from command line", "programmatically", "file:/home/ann/debug.xml"}) {
    const std::string sources = fmt::format("<source>{}</source><source>job.xml</source>", user);
    EXPECT_EQ(job_wish("600", sources).always, 600s) << user;
  }
  for (const char* site : {"yarn-default.xml", "yarn-site.xml", "file:/etc/mapred-site.xml", ""}) {
    const std::string sources = fmt::format("<source>{}</source><source>job.xml</source>", site);
    EXPECT_EQ(job_wish("600", sources).always, 0s) << site;
  }
  EXPECT_EQ(job_wish("600", "").always, 0s);
  EXPECT_THAT(job_wish("soon", "<source>programmatically</source>").malformed, HasSubstr("=soon"));
}

TEST(Wish, AJobXmlThatIsBrokenOrHostileAsksForNothing) {
  for (const char* xml : {"", "<configuration/>", "</property><property>"}) {
    EXPECT_EQ(wish_of_job_xml(xml).always, 0s);
  }
  const Wish wish = wish_of_job_xml(
      fmt::format("<!DOCTYPE c [<!ENTITY e \"600\">]><c><property><name>{}</name><value>&e;</value>"
                  "<source>programmatically</source></property></c>",
                  kKeepKey));
  EXPECT_EQ(wish.always, 0s);
}

TEST(Wish, TagsTakeUnitsAndAnyCase) {
  const Wish wish =
      wish_of_tags({"DEBUG-DELAY-SEC=60", "failed-debug-delay-sec = 2h", "my-debug-delay-sec=x"});
  EXPECT_EQ(wish.delay(false), 60s);
  EXPECT_EQ(wish.delay(true), 2h);
  EXPECT_THAT(wish.malformed, IsEmpty());
  for (const char* tag : {"debug-delay-sec", "debug-delay-sec=", "debug-delay-sec=1.5",
                          "debug-delay-sec=-2", "debug-delay-sec=99999999999999999999"}) {
    EXPECT_THAT(wish_of_tags({tag}).malformed, HasSubstr("debug-delay-sec=")) << tag;
  }
}

ContainerId numbered(std::int64_t number) { return {{{1700000000000, 1}, 1}, number}; }

TEST(Wishes, TagsThatAManagerFailedToGiveAreAskedForAgain) {
  const ApplicationId id = numbered(1).attempt.application;
  Threads threads;
  const Disks disks({}, {});
  int calls = 0;
  std::atomic<bool> is_wished = false;
  const auto find_tags = [&calls](const ApplicationId&, Wishes::TagsFound done) {
    if (++calls < 3) {
      done(fail("the manager is away"));
    } else {
      done(std::vector<std::string>{"debug-delay-sec=60"});
    }
  };
  Wishes wishes(threads, disks, {find_tags, [&](const ApplicationId&) {
                                   is_wished = wishes.of(id, {}).always == 60s;
                                 }});
  threads.owner.post([&] { wishes.learn_from({.id = numbered(1)}, {.application = id}, {}); });
  EXPECT_TRUE(eventually([&] { return is_wished.load(); }));
  threads.stop();
  EXPECT_EQ(calls, 3);
}

TEST(Shelf, ASharedResourceCountsOnceAndAFullDeviceLosesItsOldest) {
  Shelf shelf;
  for (int number = 1; number <= 4; ++number) {
    const dev_t device = number % 2;
    shelf.put(numbered(number), {.ended = from_epoch_ms(number),
                                 .granted = Duration(100 - (10 * number)),
                                 .footprint = {{{device, 10}}, {{"/jar", {7, 1000}}}}});
  }
  EXPECT_EQ(shelf.bytes(), 1040);
  EXPECT_EQ(shelf.oldest(), numbered(1));
  EXPECT_EQ(shelf.first_due().second, numbered(4));
  EXPECT_THAT(shelf.oldest_on(0, 10), ElementsAre(numbered(2)));
  EXPECT_THAT(shelf.oldest_on(0, 11), ElementsAre(numbered(2), numbered(4)));
  EXPECT_EQ(shelf.oldest_on(7, 1).size(), 4);
  EXPECT_THAT(shelf.oldest_on(9, 1), IsEmpty());

  for (int number = 1; number <= 3; ++number) {
    shelf.take(numbered(number));
  }
  EXPECT_EQ(shelf.bytes(), 1010);
  shelf.take(numbered(4));
  EXPECT_EQ(shelf.bytes(), 0);
}

}  // namespace
}  // namespace heddle::node
