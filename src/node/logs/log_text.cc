#include "node/logs/log_text.h"

#include <absl/time/time.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace heddle::node {

std::string_view to_string(LogPlace place) {
  return place == LogPlace::kLocal ? "LOCAL" : "AGGREGATED";
}

std::string log_time(Timestamp time) {
  return absl::FormatTime("%a %b %d %H:%M:%S %z %Y", absl::FromUnixMillis(epoch_ms(time)),
                          absl::LocalTimeZone());
}

std::string container_line(const LogLabel& log) {
  return fmt::format("Container: {} on {}", to_string(log.container), printable(log.node));
}

std::string log_heading(const LogLabel& log) {
  const std::string first = container_line(log);
  return fmt::format(
      "{}\nLogAggregationType: {}\n{}\nLogType:{}\nLogLastModifiedTime:{}\nLogLength:{}\n"
      "LogContents:\n",
      first, to_string(log.place), std::string(first.size(), '='), printable(log.name),
      printable(log.modified), log.size);
}

std::string log_ending(const LogLabel& log, bool is_running) {
  const std::string end = "End of LogType:" + printable(log.name);
  const std::string stars(end.size() + 50, '*');
  if (log.place == LogPlace::kAggregated) {
    return fmt::format("\n{}\n{}\n\n", end, stars);
  }
  const std::string caution =
      fmt::format("This log file belongs to a running container ({}) and so may not be complete.",
                  to_string(log.container));
  return fmt::format("{}.{}\n{}\n\n", end, is_running ? caution : "", stars);
}

ByteRange head_or_tail(std::int64_t size, std::int64_t wanted) {
  if (wanted < 0) {
    return {std::max<std::int64_t>(size + wanted, 0), size};
  }
  return {0, std::min(size, wanted)};
}

}  // namespace heddle::node
