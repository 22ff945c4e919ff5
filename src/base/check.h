#pragma once

namespace heddle {

[[noreturn]] void check_failed(const char* condition, const char* file, int line);

}  // namespace heddle

// Stops the program on a broken invariant, in every build. Never for bad input.
#define HEDDLE_CHECK(condition) \
  ((condition) ? static_cast<void>(0) : ::heddle::check_failed(#condition, __FILE__, __LINE__))
