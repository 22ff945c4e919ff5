#include "base/repeats.h"

namespace heddle::log {

bool Repeats::admit(std::string_view kind, const Line& line, Instant now) {
  Period& period =
      periods_.try_emplace(std::string(kind), Period{.end = now + kPeriod}).first->second;
  period.last = line;
  return ++period.count <= kWrittenInAPeriod;
}

std::vector<Repeats::Line> Repeats::take_due(Instant now) {
  std::vector<Line> lines;
  for (const auto& [kind, period] : periods_) {
    if (period.end <= now && period.count > kWrittenInAPeriod) {
      lines.push_back(
          {period.last.level, fmt::format("{} more of a kind within a minute, the last of them: {}",
                                          period.count - kWrittenInAPeriod, period.last.text)});
    }
  }
  std::erase_if(periods_, [now](const auto& entry) { return entry.second.end <= now; });
  return lines;
}

std::optional<Instant> Repeats::next_due() const {
  std::optional<Instant> due;
  for (const auto& [kind, period] : periods_) {
    if (period.count > kWrittenInAPeriod) {
      due = earliest(due, period.end);
    }
  }
  return due;
}

}  // namespace heddle::log
