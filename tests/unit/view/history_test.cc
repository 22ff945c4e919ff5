#include "view/history.h"

#include <gtest/gtest.h>

namespace heddle::view {
namespace {

using namespace std::chrono_literals;

// Sample n is taken at n intervals, and has n MB in use.
void add_samples(History& history, std::int64_t count) {
  for (std::int64_t number = 1; number <= count; ++number) {
    Sample sample{.time = Timestamp(History::kInterval * number)};
    sample.figures[Sample::kUsedMb] = static_cast<double>(number);
    history.add(sample);
  }
}

TEST(History, AShortPastIsGivenInFullWhateverTheSpan) {
  History history;
  EXPECT_TRUE(history.last(1h).empty());
  add_samples(history, 40);
  EXPECT_EQ(history.last(24h).size(), 40);
  EXPECT_EQ(history.last(20s).front().figures[Sample::kUsedMb], 31);
}

TEST(History, ALongerSpanHasMeans) {
  History history;
  add_samples(history, 3600);
  const std::vector<Sample> hour = history.last(1h);
  ASSERT_EQ(hour.size(), History::kSamplesInSpan);
  EXPECT_EQ(hour.front().figures[Sample::kUsedMb], 1803.5);
  EXPECT_EQ(hour.back().time, Timestamp(2h));
}

TEST(History, ItKeepsAWeekAndNoMore) {
  History history;
  add_samples(history, std::chrono::days(8) / History::kInterval);
  const std::vector<Sample> all = history.last(std::chrono::days(30));
  ASSERT_EQ(all.size(), History::kSamplesInSpan);
  EXPECT_GT(all.back().time - all.front().time, std::chrono::days(7) - 1h);
}

}  // namespace
}  // namespace heddle::view
