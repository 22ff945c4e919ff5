#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/log.h"
#include "base/time.h"

namespace heddle::log {

// Decides which lines of a kind are written, and counts the others. The kinds must be few.
class Repeats {
 public:
  static constexpr std::int64_t kWrittenInAPeriod = 5;
  static constexpr Duration kPeriod = std::chrono::minutes(1);

  struct Line {
    Level level = Level::kInfo;
    std::string text;
  };

  // Whether the line is to be written. Call take_due() first.
  bool admit(std::string_view kind, const Line& line, Instant now);

  // A line for each period that is over, and in which any were held back.
  std::vector<Line> take_due(Instant now);
  [[nodiscard]] std::optional<Instant> next_due() const;

 private:
  struct Period {
    Instant end;
    std::int64_t count = 0;
    Line last;
  };

  std::map<std::string, Period, std::less<>> periods_;
};

}  // namespace heddle::log
