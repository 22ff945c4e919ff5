#include "base/repeats.h"

#include <gmock/gmock.h>

namespace heddle::log {
namespace {

using namespace std::chrono_literals;

TEST(Repeats, AFewOfEachKindAreWrittenAndTheRestCounted) {
  Repeats repeats;
  const Instant start(1h);
  int written = 0;
  for (int line = 1; line <= 100; ++line) {
    written += repeats.admit("a", {Level::kWarn, fmt::format("line {}", line)}, start) ? 1 : 0;
  }
  EXPECT_EQ(written, 5);
  EXPECT_TRUE(repeats.admit("b", {}, start));
  EXPECT_EQ(repeats.next_due(), start + 1min);
  EXPECT_TRUE(repeats.take_due(start + 59s).empty());

  const std::vector<Repeats::Line> counts = repeats.take_due(start + 1min);
  ASSERT_EQ(counts.size(), 1);
  EXPECT_EQ(counts[0].level, Level::kWarn);
  EXPECT_EQ(counts[0].text, "95 more of a kind within a minute, the last of them: line 100");
  EXPECT_EQ(repeats.next_due(), std::nullopt);
  EXPECT_TRUE(repeats.admit("a", {}, start + 1min));
}

}  // namespace
}  // namespace heddle::log
