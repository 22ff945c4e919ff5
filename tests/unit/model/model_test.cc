#include <gtest/gtest.h>

#include "model/acl.h"
#include "model/ids.h"
#include "model/resources.h"
#include "model/rounded_amounts.h"
#include "model/states.h"

namespace heddle {
namespace {

TEST(Ids, PrintAndParseAsInYarn) {
  for (const char* text :
       {"container_1700000000000_0006_01_000002", "container_e03_1700000000000_12345_11_1000002"}) {
    EXPECT_EQ(to_string(parse_container_id(text).value()), text);
  }
  EXPECT_EQ(parse_container_id("container_e01_1_1_1_2")->number, (std::int64_t{1} << 40) + 2);
  EXPECT_EQ(to_string(parse_attempt_id("appattempt_17_6_1").value()), "appattempt_17_0006_000001");
  EXPECT_EQ(parse_application_id("application_17_0006"), (ApplicationId{17, 6}));
  EXPECT_EQ(parse_node_id("host.example:8041"), (NodeId{"host.example", 8041}));
}

TEST(Ids, MalformedOnesAreRefused) {
  for (const char* text : {"", "application_1", "application_1_2_3", "application_-1_2",
                           "application_1_99999999999", "application_1_2/.."}) {
    EXPECT_FALSE(parse_application_id(text)) << text;
  }
  EXPECT_FALSE(parse_node_id("host:70000"));
}

TEST(Resources, UnitsConvertWithoutOverflow) {
  EXPECT_EQ(convert_units(2, "Gi", "Mi"), 2048);
  EXPECT_EQ(convert_units(1, "G", "Mi"), 953);
  EXPECT_EQ(convert_units(1500, "m", ""), 1);
  EXPECT_FALSE(convert_units(std::int64_t{1} << 62, "Pi", "p"));
  EXPECT_FALSE(convert_units(1, "GB", "Mi"));
}

TEST(Resources, AreDescribedForPeople) {
  ResourceTypes types;
  ASSERT_TRUE(types.add({"yarn.io/gpu", ""}));
  EXPECT_EQ(types.describe(Resources::of(2048, 1)), "2 GB, 1 vcore");
  EXPECT_EQ(types.describe({{1536, 4, 2}}), "1536 MB, 4 vcores, 2 yarn.io/gpu");
  EXPECT_FALSE(types.add({"vcores", ""}));
}

TEST(Resources, LargeTotalsAreRounded) {
  const ResourceTypes types;
  EXPECT_EQ(describe_rounded(types, kMemory, 1536), "1536 MB");
  EXPECT_EQ(describe_rounded(types, kMemory, 40960), "40 GB");
  EXPECT_EQ(describe_rounded(types, kMemory, 40961), "40.0 GB");
  EXPECT_EQ(describe_rounded(types, kMemory, 819'200'000), "781.2 TB");
  EXPECT_EQ(describe_rounded(types, Resources::of(815'923, 20'000)), "796.8 GB, 20000 vcores");
}

TEST(Acl, UsersComeBeforeTheSpaceAndGroupsAfter) {
  const Principal ann{"ann", {"staff"}};
  EXPECT_TRUE(Acl::parse("bob,ann").admits(ann));
  EXPECT_TRUE(Acl::parse(" staff").admits(ann));
  EXPECT_TRUE(Acl::parse("*").admits(ann));
  EXPECT_FALSE(Acl::parse("staff").admits(ann));
  EXPECT_FALSE(Acl::parse(" ").admits(ann));
}

TEST(States, HaveYarnsNames) {
  EXPECT_EQ(to_string(AttemptState::kFinishing), "FINISHING");
  EXPECT_EQ(parse_application_state("new_saving"), ApplicationState::kNewSaving);
  EXPECT_EQ(parse_final_status("UNDEFINED"), FinalStatus::kUndefined);
  EXPECT_FALSE(parse_node_state("ASLEEP"));
}

}  // namespace
}  // namespace heddle
