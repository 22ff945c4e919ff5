#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.h"
#include "model/ids.h"

// The words around a log, as Hadoop's nodes send them and `yarn logs` prints them.
namespace heddle::node {

enum class LogPlace { kLocal, kAggregated };

std::string_view to_string(LogPlace place);

struct LogLabel {
  ContainerId container;
  std::string name;
  std::string node;  // its id, or the name of the file that it uploaded
  LogPlace place = LogPlace::kLocal;
  std::string modified;
  std::int64_t size = 0;
};

std::string log_time(Timestamp time);  // "Thu Jan 01 09:00:00 +0100 2026"

std::string container_line(const LogLabel& log);  // "Container: ID on NODE"
std::string log_heading(const LogLabel& log);
std::string log_ending(const LogLabel& log, bool is_running);

struct ByteRange {
  std::int64_t start = 0;
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t length() const { return end - start; }
};

// The first `wanted` bytes of a log, or the last if that is negative.
ByteRange head_or_tail(std::int64_t size, std::int64_t wanted);

}  // namespace heddle::node
