#include "config/forms.h"

#include "config/sites.h"
#include "model/division.h"

namespace heddle::config {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr Resources kHundredGigabytes = Resources::of(102'400, 100);

Portion portion_of(const Site::Pairs& changes, const std::string& name,
                   const Resources& total = kHundredGigabytes, const std::string& label = "") {
  const QueuePlan plan = plan_of(tree_with(changes));
  const auto found = std::ranges::find(plan.queues, name, &QueueSpec::name);
  return divide(plan, label, total)[found - plan.queues.begin()];
}

TEST(Forms, EveryMaximumIsCutToItsParentsInEveryPartition) {
  const std::vector<std::tuple<std::string, Resources, bool>> cases{
      {"50", Resources::of(40'960, 40), false},
      {" 12.5 % ", Resources::of(10'240, 10), false},
      {"-1", Resources::of(81'920, 80), false},
      {"30% cpu, 50% memory", Resources::of(40'960, 24), true},
      {"50 %MEMORY 30%Cpu", Resources::of(40'960, 24), true},
      {"vcores=30%, memory-mb=50%", Resources::of(40'960, 24), true},
      {"8192 mb, 4 vcores", Resources::of(8192, 4), true},
      {"4VCORES,\n\t1.5 GB", Resources::of(1536, 4), true},
      {"vcores = 400, Memory-MB = 8192", Resources::of(8192, 80), true},
      {"8192\u00a0mb", Resources::of(8192, 80), false},
      {"[memory=8192,vcores=4]", Resources::of(8192, 4), false},
      {"[ MEMORY = 8gi , vcores = 4 ]", Resources::of(8192, 4), false},
      {"[memory=8G]", Resources::of(7629, 80), false},
      {"[memory=50%,vcores=4]", Resources::of(40'960, 4), false},
      {"c:50%", Resources::of(51'200, 50), false},
      {"C : 90 %, c:30%", Resources::of(30'720, 80), true},
  };
  for (const auto& [text, maximum, binds_vcores] : cases) {
    const Site::Pairs changes{{"root.a.maximum-capacity", "80"},
                              {"root.a.x.maximum-capacity", text},
                              {"root.a.accessible-node-labels.gpu.max-capacity", "80"},
                              {"root.a.x.accessible-node-labels.gpu.max-capacity", text}};
    EXPECT_EQ(portion_of(changes, "x").maximum, maximum) << text;
    EXPECT_EQ(portion_of(changes, "x", kHundredGigabytes, "gpu").maximum, maximum) << text;
    EXPECT_EQ(queue_of(changes, "x").unlabelled.maximum.value.binds_vcores, binds_vcores) << text;
  }
}

TEST(Forms, AMalformedMaximumIsRefusedWithEveryValidForm) {
  for (const char* text : {"half",
                           "5 0",
                           "50,5",
                           "50%%",
                           "2w",
                           "12 vcores, many mb",
                           "8,192 mb",
                           "8192 mb, 4",
                           "-4 vcores",
                           "4 vcores, 5 cpu",
                           "vcores=",
                           "vcores=4 memory-mb=8",
                           "disk=1",
                           "[]",
                           "[memory=8192",
                           "[memory=8x]",
                           "[memory=99999999999999999999]",
                           "c:50",
                           "c:",
                           "c:-5%",
                           "c:1%, 2%",
                           "c:1%, c:2%, c:3%",
                           ",",
                           "nan"}) {
    EXPECT_THAT(
        refusals({{"root.b.max-capacity", text}}),
        ElementsAre(AllOf(HasSubstr("root.b.max-capacity"), HasSubstr("30% cpu, 50% memory"),
                          HasSubstr("[memory=50%,vcores=4]"), HasSubstr("c:50%, c:30%"))))
        << text;
  }
}

TEST(Forms, ZerosAndOmissionsMeanWhatTheyDoInHadoop) {
  const auto maximum = [](const std::string& text, const std::string& is_legacy) {
    return portion_of({{"root.b.maximum-capacity", text}, {"legacy-queue-mode.enabled", is_legacy}},
                      "b")
        .maximum;
  };
  EXPECT_EQ(maximum("0", "true"), Resources());
  EXPECT_EQ(maximum("0", "false"), kHundredGigabytes);
  EXPECT_EQ(maximum("0%", "false"), Resources());
  EXPECT_EQ(maximum("[memory=0,vcores=4]", "true"), kHundredGigabytes);
  EXPECT_EQ(maximum("[memory=0,vcores=4]", "false"), Resources::of(102'400, 4));

  Site::Pairs absolute{{"yarn.resource-types", "yarn.io/gpu"},
                       {"root.queues", "b"},
                       {"root.b.capacity", "[memory=1024,vcores=1]"},
                       {"root.b.maximum-capacity", "[memory=2048,vcores=2]"}};
  const Resources total{{4096, 4, 8}};
  EXPECT_EQ(portion_of(absolute, "b", total).maximum, (Resources{{2048, 2, 0}}));
  absolute.back().second = "2048 mb, 2 vcores";
  EXPECT_EQ(portion_of(absolute, "b", total).maximum, (Resources{{2048, 2, 8}}));
  absolute.back().second = "gpu=25%";
  EXPECT_EQ(portion_of(absolute, "b", total).maximum, (Resources{{4096, 4, 2}}));
}

TEST(Forms, SharesOfSharesAreExact) {
  const Site::Pairs thirds{{"root.a.capacity", "1w"}, {"root.b.capacity", "2W"}};
  EXPECT_EQ(portion_of(thirds, "y", Resources::of(4096, 4)).guarantee, Resources::of(1024, 1));
  const std::int64_t huge = kMaxResourceAmount * 1'000'000;
  EXPECT_EQ(portion_of(thirds, "y", Resources::of(huge, 0)).guarantee.memory_mb(), huge / 4);
  EXPECT_FLOAT_EQ(portion_of(thirds, "y", {}).shares.absolute_capacity, 0.25F);
}

TEST(Forms, AmountsShrinkWithTheCluster) {
  const Site::Pairs amounts{{"root.a.capacity", "[memory=6144,vcores=6]"},
                            {"root.b.capacity", "[memory=2048,vcores=2]"},
                            {"root.a.x.capacity", "[memory=2048,vcores=1]"},
                            {"root.a.y.capacity", "[memory=4096,vcores=2]"}};
  EXPECT_EQ(portion_of(amounts, "y").guarantee, Resources::of(4096, 2));
  EXPECT_FLOAT_EQ(portion_of(amounts, "y").shares.absolute_capacity, 0.04F);
  EXPECT_EQ(portion_of(amounts, "y", Resources::of(4096, 64)).guarantee, Resources::of(2048, 2));
  EXPECT_EQ(portion_of(amounts, "y", {}).guarantee, Resources());
}

TEST(Forms, LegacyModeKeepsFormsApart) {
  const std::string amount = "[memory=4096,vcores=4]";
  const std::vector<std::pair<Site::Pairs, std::string>> cases{
      {{{"root.b.capacity", "1w"}}, "mix percentages, weights or amounts (a 75%, b 1w)"},
      {{{"root.a.x.capacity", amount}, {"root.a.y.capacity", amount}}, "must all have amounts"},
      {{{"root.a.capacity", amount}, {"root.b.capacity", amount}}, "must all have amounts"},
      {{{"root.a.capacity", amount},
        {"root.b.capacity", amount},
        {"root.a.x.capacity", amount},
        {"root.a.y.capacity", amount}},
       "add up to 8 GB, 8 vcores, more than its 4 GB"},
  };
  for (auto [changes, cause] : cases) {
    EXPECT_THAT(refusals(changes), ElementsAre(HasSubstr(cause)));
    changes.emplace_back("legacy-queue-mode.enabled", "false");
    EXPECT_THAT(refusals(changes), IsEmpty());
  }
  EXPECT_THAT(refusals({{"root.queues", "b"},
                        {"root.b.capacity", amount},
                        {"root.b.maximum-capacity", "[memory=2048,vcores=4]"}}),
              ElementsAre(HasSubstr("less than the queue's capacity")));
}

TEST(Forms, MixedSiblingsNeverGetMoreThanTheirParentHas) {
  const Site::Pairs mixed{
      {"legacy-queue-mode.enabled", "false"},         {"root.queues", "a,b,c,d"},
      {"root.a.capacity", "[memory=2400,vcores=1w]"}, {"root.b.capacity", "[memory=70%,vcores=1w]"},
      {"root.c.capacity", "[memory=70%,vcores=1w]"},  {"root.d.capacity", "[memory=1w,vcores=5]"}};
  const Resources total = Resources::of(12'400, 8);
  EXPECT_EQ(portion_of(mixed, "a", total).guarantee, Resources::of(2400, 3));
  EXPECT_EQ(portion_of(mixed, "b", total).guarantee, Resources::of(7000, 3));
  EXPECT_EQ(portion_of(mixed, "c", total).guarantee, Resources::of(3000, 2));
  EXPECT_EQ(portion_of(mixed, "d", total).guarantee, Resources());
}

TEST(Forms, AFairPlanHasMinimumsAndSteadyShares) {
  QueuePlan plan = plan_of({{"root.queues", "a,b,c"}, {"root.a.capacity", "100"}});
  const auto list = [&plan](std::string_view text) {
    return parse_resource_list(text, plan.resource_types, Quota::Form::kClusterShare, {}).value();
  };
  plan.flavour = Flavour::kFair;
  plan.queues[0].unlabelled = {.maximum = {list("80%")}};
  plan.queues[1].unlabelled = {{list("50% cpu, 50% memory")}, {list("1024 mb, 60 vcores")}};
  plan.queues[2].unlabelled.maximum.value = list("10%");
  const auto portions = divide(plan, "", kHundredGigabytes);
  EXPECT_EQ(portions[1].minimum, Resources::of(51'200, 50));
  EXPECT_EQ(portions[1].maximum, Resources::of(51'200, 60));
  EXPECT_EQ(portions[2].guarantee, Resources::of(10'240, 10));
  EXPECT_EQ(portions[3].guarantee, Resources::of(20'480, 20));
}

}  // namespace
}  // namespace heddle::config
