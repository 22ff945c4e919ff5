#include "cli/java_text.h"

#include <gtest/gtest.h>

namespace heddle::cli {
namespace {

TEST(JavaText, FloatsHaveAPointAndSmallOnesAnExponent) {
  EXPECT_EQ(java_float(0), "0.0");
  EXPECT_EQ(java_float(12), "12.0");
  EXPECT_EQ(java_float(0.1F), "0.1");
  EXPECT_EQ(java_float(0.001F), "0.001");
  EXPECT_EQ(java_float(0.0005F), "5.0E-4");
  EXPECT_EQ(java_float(-12'500'000), "-1.25E7");
}

TEST(JavaText, TwoDecimalsHaveNoZeroBeforeThem) {
  EXPECT_EQ(two_decimals(0), ".00");
  EXPECT_EQ(two_decimals(0.125F), ".12");
  EXPECT_EQ(two_decimals(10.5F), "10.50");
  EXPECT_EQ(two_decimals(-1), "-1.00");
}

TEST(JavaText, NamesComeInTheOrderOfTheirBuckets) {
  // 'p' is 112, and so comes first of 16.
  EXPECT_EQ(in_hash_order({"b", "a", "p", "b"}), (std::vector<std::string>{"p", "a", "b"}));
}

}  // namespace
}  // namespace heddle::cli
