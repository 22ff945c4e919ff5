#pragma once

#include <sys/stat.h>

#include <string_view>

#include "base/time.h"

namespace heddle {

// Whether it names an entry of a folder: not empty, "." or "..", and with no slash or NUL.
[[nodiscard]] inline bool is_plain_name(std::string_view name) {
  return !name.empty() && name != "." && name != ".." && !name.contains('/') &&
         !name.contains('\0');
}

// In whole milliseconds, as Hadoop compares a resource with its file.
[[nodiscard]] inline Timestamp modified_at(const struct stat& entry) {
  return from_epoch_ms(entry.st_mtim.tv_sec * 1000 + entry.st_mtim.tv_nsec / 1'000'000);
}

}  // namespace heddle
