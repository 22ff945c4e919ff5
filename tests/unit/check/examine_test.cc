#include "check/examine.h"

#include <gmock/gmock.h>

#include "config/sites.h"

namespace heddle::check {
namespace {

using config::Site;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::int64_t kGb = 1024;

Result<Report> examine_queues_of(Site site, const GivenSizes& sizes) {
  const auto read = [](Site& own) { config::read_queue_plan(own); };
  return examine(std::move(site), {{config::Daemon::kManager, read}}, sizes);
}

// root.a (25%) and root.b (75%) in 80 GB, with no trap until the changes make one.
Report report_on(const Site::Pairs& changes, const GivenSizes& sizes = {}) {
  Site::Pairs pairs{{"root.queues", "a,b"},
                    {"root.a.capacity", "25"},
                    {"root.b.capacity", "75"},
                    {"user-limit-factor", "-1"},
                    {"maximum-am-resource-percent", "0.5"}};
  pairs.insert(pairs.end(), changes.begin(), changes.end());
  return examine_queues_of(config::site_of(pairs), sizes).value();
}

std::vector<std::string> traps_in(const Report& report) {
  EXPECT_THAT(config::lines_of(report.errors), IsEmpty());
  std::vector<std::string> traps;
  traps.reserve(report.traps.size());
  for (const Trap& trap : report.traps) {
    traps.push_back(fmt::format("{} {}: {}", name_of(trap.kind), trap.queue, trap.text));
  }
  return traps;
}

auto trap_with(const std::string& start, const std::string& text) {
  return testing::AllOf(testing::StartsWith(start), HasSubstr(text));
}

TEST(Examine, ASoundSiteHasNothingToReport) {
  const Report report = report_on({});
  EXPECT_THAT(traps_in(report), IsEmpty());
  EXPECT_TRUE(report.warnings.empty() && report.misspelt.empty() && report.unhonoured.empty());
}

TEST(Examine, RowsHaveEachSettingAndWhatItComesTo) {
  const Report report = report_on({{"root.a.queues", "x"},
                                   {"root.a.maximum-capacity", "50"},
                                   {"root.a.x.capacity", "100"},
                                   {"root.a.x.maximum-capacity", "100"},
                                   {"root.a.x.user-limit-factor", "1.5"}});
  const std::vector<QueueRow>& rows = report.tree->partitions.at(0).queues;
  ASSERT_EQ(rows.size(), 4);
  EXPECT_EQ(rows[3].path, "root.b");
  const QueueRow& leaf = rows[2];
  EXPECT_EQ(leaf.path, "root.a.x");
  EXPECT_EQ(leaf.guarantee.memory_mb(), 20 * kGb);
  EXPECT_EQ(leaf.ceiling.memory_mb(), 40 * kGb);
  EXPECT_EQ(leaf.one_user.memory_mb(), 30 * kGb);
  EXPECT_EQ(leaf.masters.memory_mb(), 20 * kGb);
  EXPECT_EQ(leaf.masters_of_one_user.memory_mb(), 15 * kGb);
}

TEST(Examine, SizesAreGivenOrSaidToBeAssumed) {
  const auto partition = [](const Site::Pairs& changes, const GivenSize& size) {
    return report_on(changes, {{"", size}}).tree->partitions.at(0);
  };
  const Site::Pairs large{{"yarn.nodemanager.resource.memory-mb", "65536"}};
  EXPECT_EQ(partition({}, {}).size, Resources::of(80 * kGb, 80));
  EXPECT_THAT(partition({}, {}).assumption, HasSubstr("10 nodes of 8 GB"));
  EXPECT_EQ(partition(large, {.nodes = 3}).size, Resources::of(192 * kGb, 24));
  EXPECT_EQ(partition(large, {.amounts = "memory-mb=128g"}).size, Resources::of(128 * kGb, 16));
  EXPECT_EQ(partition({}, {.amounts = "memory-mb=1t,vcores=7"}).assumption, "");
  const Site::Pairs amounts{{"root.a.capacity", "[memory=102400,vcores=1]"},
                            {"root.b.capacity", "[memory=61440,vcores=1]"}};
  EXPECT_EQ(partition(amounts, {}).queues.at(1).guarantee.memory_mb(), 100 * kGb);

  for (const GivenSize& bad : {GivenSize{.nodes = 0}, GivenSize{.amounts = "disks=3"},
                               GivenSize{.amounts = "vcores=9000000000000000000"}}) {
    EXPECT_FALSE(examine_queues_of(Site::of({}), {{"", bad}}));
  }
}

TEST(Traps, OneDriverUntilTheAdviceIsTaken) {
  const auto with_share = [](const char* share) {
    return traps_in(report_on({{"root.a.maximum-am-resource-percent", share}}));
  };
  EXPECT_THAT(with_share("0.1"),
              ElementsAre(trap_with("one-driver root.a", "two would start with 0.16")));
  EXPECT_THAT(with_share("0.15"), ElementsAre(HasSubstr("one driver of 2 GB for each user")));
  EXPECT_THAT(with_share("0.16"), IsEmpty());
  EXPECT_THAT(
      traps_in(report_on({{"root.a.maximum-am-resource-percent", "0.1"}}, {{"", {.nodes = 100}}})),
      IsEmpty());
}

TEST(Traps, AMaximumTooSmallForTwoDrivers) {
  const auto with_share = [](const char* percent, const char* rest) {
    return traps_in(report_on({{"root.a.capacity", percent},
                               {"root.a.maximum-capacity", percent},
                               {"root.b.capacity", rest}}));
  };
  EXPECT_THAT(
      with_share("2.5", "97.5"),
      ElementsAre(trap_with("one-driver root.a",
                            "only one driver of 2 GB, 1 vcore, because its maximum is 2 GB")));
  EXPECT_THAT(with_share("1", "99"), ElementsAre(HasSubstr("no driver")));
  EXPECT_THAT(with_share("0", "100"), IsEmpty());
}

TEST(Traps, AnUnreachableMaximumUntilTheAdviceIsTaken) {
  const auto with_factor = [](const char* factor) {
    return traps_in(
        report_on({{"root.a.maximum-capacity", "60"}, {"root.a.user-limit-factor", factor}}));
  };
  EXPECT_THAT(with_factor("1"),
              ElementsAre(trap_with("unreachable-maximum root.a",
                                    "grow to 48 GB, but one user stops at 20 GB (1 times its "
                                    "guarantee); one would reach it with 2.4,")));
  EXPECT_THAT(with_factor("2.4"), IsEmpty());
  EXPECT_THAT(traps_in(report_on({{"root.a.user-limit-factor", "2"}})), IsEmpty());
}

TEST(Traps, ALabelWithNoCapacity) {
  Site::Pairs changes{{"root.a.accessible-node-labels", "gpu"}};
  EXPECT_THAT(traps_in(report_on(changes)),
              ElementsAre(trap_with("label-without-capacity root.a",
                                    "root.a.accessible-node-labels.gpu.capacity")));
  changes.emplace_back("root.a.accessible-node-labels.gpu.capacity", "100");
  EXPECT_THAT(traps_in(report_on(changes)), IsEmpty());
}

TEST(Traps, ProtectionWithPreemptionOffIsNamedWhereItIsWritten) {
  Site::Pairs changes{{"root.disable_preemption", "true"}};
  EXPECT_THAT(traps_in(report_on(changes)),
              ElementsAre(trap_with("preemption-off root:", "monitor.enable")));
  changes.emplace_back("yarn.resourcemanager.scheduler.monitor.enable", "true");
  EXPECT_THAT(traps_in(report_on(changes)), IsEmpty());
}

TEST(Traps, VcoresThatNothingCounts) {
  Site::Pairs changes{{"yarn.nodemanager.resource.cpu-vcores", "16"}};
  EXPECT_THAT(traps_in(report_on(changes)),
              ElementsAre(trap_with("uncounted-vcores", "DominantResourceCalculator")));
  changes.emplace_back("resource-calculator", "DominantResourceCalculator");
  EXPECT_THAT(traps_in(report_on(changes)), IsEmpty());
}

TEST(StrayKeys, MisspeltOnesGetTheRealName) {
  for (const auto& [wrong, right] : Site::Pairs{
           {"root.a.maximum-capacty", "root.a.maximum-capacity"},
           {"a.maximum-capacity", "root.a.maximum-capacity"},
           {"root.a.minimum-user-limit-precent", "root.a.minimum-user-limit-percent"},
           {"minimum-user-limit-precent", "minimum-user-limit-percent"},
           {"root.a.accessible-node-labels.x.capcity", "root.a.accessible-node-labels.x.capacity"},
           {"root.a.user-settings.ann.wieght", "root.a.user-settings.ann.weight"}}) {
    const Report report = report_on({{wrong, "1"}});
    ASSERT_EQ(report.misspelt.size(), 1) << wrong;
    EXPECT_EQ(report.misspelt[0].nearest, config::global_key(right));
    EXPECT_THAT(report.unhonoured, IsEmpty());
  }
}

TEST(StrayKeys, OthersGetTheirCause) {
  for (const auto& [key, cause] :
       Site::Pairs{{"root.c.capacity", "root.queues does not list c"},
                   {"root.user-limit-factor", "it is for leaves, and root is a parent"},
                   {"root.a.reservable", ""}}) {
    const Report report = report_on({{key, "1"}});
    ASSERT_EQ(report.unhonoured.size(), 1) << key;
    EXPECT_EQ(report.unhonoured[0].cause, cause);
  }
}

}  // namespace
}  // namespace heddle::check
