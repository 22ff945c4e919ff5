// heddle-fuzz --target=NAME [LIBFUZZER'S FLAGS] CORPUS|FILE
// heddle-fuzz --seed=FOLDER    writes each target's seeds to FOLDER/NAME
//
// libFuzzer leaves alone the flags that have two dashes.

#include <fmt/core.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <span>

#include "fuzz/target.h"

namespace heddle::fuzz {
namespace {

bool (*chosen)(std::string_view) = nullptr;

void write_seeds(const std::filesystem::path& folder) {
  for (const Target& target : all_targets()) {
    std::filesystem::create_directories(folder / target.name);
    for (int number = 0; const std::string& seed : target.seeds()) {
      std::ofstream(folder / target.name / fmt::format("seed-{}", ++number)) << seed;
    }
  }
}

void take_flag(std::string_view flag) {
  if (constexpr std::string_view kSeed = "--seed="; flag.starts_with(kSeed)) {
    write_seeds(flag.substr(kSeed.size()));
    std::exit(0);
  }
  for (const Target& target : all_targets()) {
    chosen = flag == "--target=" + target.name ? target.run : chosen;
  }
}

}  // namespace
}  // namespace heddle::fuzz

extern "C" int LLVMFuzzerInitialize(const int* count, char*** words) {
  using namespace heddle::fuzz;
  for (const char* word : std::span(*words, *count)) {
    take_flag(word);
  }
  if (chosen == nullptr) {
    for (const Target& target : all_targets()) {
      fmt::print(stderr, "--target={}\n", target.name);
    }
    std::exit(2);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  heddle::fuzz::chosen({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
