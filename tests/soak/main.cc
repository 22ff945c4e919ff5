// Runs the fault simulator. Usage: heddle-soak FIRST_SEED COUNT, or heddle-soak SEED for its story.

#include <algorithm>
#include <atomic>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "base/text.h"
#include "sim/faults/scenario.h"

namespace heddle::sim::faults {
namespace {

constexpr int kMostFailuresShown = 20;

int tell_story(std::uint64_t seed) {
  const auto print = [](const std::string& line) { fmt::print("{}\n", line); };
  return run_seed(seed, Plant::kNone, print).violation.empty() ? 0 : 1;
}

int soak(std::uint64_t first, std::uint64_t count) {
  std::atomic<std::uint64_t> next = first;
  std::mutex mutex;
  std::map<std::string, std::int64_t> tally;
  int failures = 0;
  const auto work = [&] {
    for (std::uint64_t seed = next++; seed < first + count; seed = next++) {
      const Verdict verdict = run_seed(seed);
      const std::scoped_lock lock(mutex);
      for (const auto& [what, times] : verdict.tally) {
        tally[what] += times;
      }
      if (!verdict.violation.empty() && ++failures <= kMostFailuresShown) {
        fmt::print("seed {}: {}\n", seed, verdict.violation);
      }
    }
  };
  {
    std::vector<std::jthread> threads(std::max(std::thread::hardware_concurrency(), 1U));
    std::ranges::generate(threads, [&] { return std::jthread(work); });
  }
  for (const auto& [what, times] : tally) {
    fmt::print("{:>12} {}\n", times, what);
  }
  fmt::print("{} of {} seeds broke a promise\n", failures, count);
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace heddle::sim::faults

int main(int argc, char** argv) {
  std::vector<std::uint64_t> numbers;
  for (const char* word : std::span(argv, argc).subspan(1)) {
    if (const auto number = heddle::parse_number<std::uint64_t>(word)) {
      numbers.push_back(*number);
    }
  }
  if (numbers.empty() || numbers.size() > 2 || std::ssize(numbers) != argc - 1) {
    std::fputs("Usage: heddle-soak FIRST_SEED COUNT | heddle-soak SEED\n", stderr);
    return 2;
  }
  return numbers.size() == 1 ? heddle::sim::faults::tell_story(numbers[0])
                             : heddle::sim::faults::soak(numbers[0], numbers[1]);
}
