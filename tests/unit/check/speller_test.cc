#include "check/speller.h"

#include <gtest/gtest.h>

namespace heddle::check {
namespace {

const Speller& speller() {
  static const Speller made({"root.a.capacity", "root.a.maximum-capacity", "root.a.queues",
                             "root.a.disable_preemption", "root.etl.capacity", "address.nn1",
                             "maxRunningApps", "yarn.acl.enable"});
  return made;
}

TEST(Speller, FindsTheNameBehindEachKindOfSlip) {
  for (const char* word : {"root.a.capacty", "root.a.cappacity", "root.a.capasity",
                           "root.a.capactiy", "root.a.cpacty", "Root.A.Capacity", "root.acapacity",
                           "oot.a.capacity", "root.a..capacity", "root.a.capacity."}) {
    EXPECT_EQ(speller().nearest(word), "root.a.capacity") << word;
  }
  EXPECT_EQ(speller().nearest("root.a.disable-preemption"), "root.a.disable_preemption");
  EXPECT_EQ(speller().nearest("root.elt.capacity"), "root.etl.capacity");
  EXPECT_EQ(speller().nearest("maxrunningapp"), "maxRunningApps");
  EXPECT_EQ(speller().nearest("yarn.acl.enabled"), "yarn.acl.enable");
}

TEST(Speller, LeavesOtherNamesAlone) {
  for (const char* word :
       {"root.a.capacity", "root.b.capacity", "address.nn2", "root.a.cpcty", "root.a.state", ""}) {
    EXPECT_EQ(speller().nearest(word), "") << word;
  }
  EXPECT_EQ(speller().nearest(std::string(1 << 20, 'a')), "");
}

}  // namespace
}  // namespace heddle::check
