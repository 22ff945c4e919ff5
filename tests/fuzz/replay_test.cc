// Runs the fuzzer's targets without libFuzzer, on their seeds and on seeded mutations of them.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

#include "fuzz/target.h"

namespace heddle::fuzz {

void PrintTo(const Target& target, std::ostream* out) { *out << target.name; }

namespace {

constexpr int kMutants = 2000;

void mutate(std::string& bytes, const Seeds& seeds, std::mt19937& random) {
  constexpr std::array<std::string_view, 6> kEdges{
      {{"\0\0\0\0", 4}, "\xff\xff\xff\xff", "\x7f", "\x80", "-", "99999999999999999999"}};
  const std::size_t at = random() % (bytes.size() + 1);
  const std::size_t span = 1 + (random() % 16);
  const std::string& other = seeds[random() % seeds.size()];
  const std::string_view edge = kEdges[random() % kEdges.size()];
  switch (random() % 6) {
    case 0: bytes.replace(at, 1, 1, static_cast<char>(random())); break;
    case 1: bytes.erase(at, span); break;
    case 2: bytes.resize(at); break;
    case 3: bytes.insert(at, other, random() % (other.size() + 1), span); break;
    case 4: bytes.insert(at, edge); break;
    default: bytes.replace(at, edge.size(), edge);
  }
}

class Fuzz : public testing::TestWithParam<Target> {};

TEST_P(Fuzz, TakesItsSeedsAndSurvivesTheirMutants) {
  const Target& target = GetParam();
  const Seeds seeds = target.seeds();
  ASSERT_FALSE(seeds.empty());
  for (const std::string& seed : seeds) {
    EXPECT_TRUE(target.run(seed)) << testing::PrintToString(seed);
  }
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < kMutants; ++round) {
    std::string mutant = seeds[round % seeds.size()];
    for (int change = 0; change <= round % 3; ++change) {
      mutate(mutant, seeds, random);
    }
    refused += target.run(mutant) ? 0 : 1;
  }
  EXPECT_GT(refused, 0) << "the mutants do not reach the parser";
}

INSTANTIATE_TEST_SUITE_P(, Fuzz, testing::ValuesIn(all_targets()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace heddle::fuzz
