#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "cli/logs/search.h"

// What `yarn logs` prints, in its words. Each of these fails if it finds nothing.
namespace heddle::cli {

struct PrintOptions {
  std::optional<std::filesystem::path> folder;  // instead of stdout
  std::int64_t most_megabytes = 10'240;         // negative for no limit
  Retries retries;
};

Result<> print_logs(LogSearch& search, const PrintOptions& options);
Result<> print_containers(LogSearch& search);
Result<> print_file_lists(LogSearch& search);
Result<> print_archive_names(LogSearch& search);

}  // namespace heddle::cli
