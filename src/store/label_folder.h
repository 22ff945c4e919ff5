#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/result.h"
#include "hdfs/settings.h"
#include "hdfs/url.h"

namespace heddle::store {

// The folder that holds the labels' files. Every method blocks.
class LabelFolder {
 public:
  static constexpr std::int64_t kMostFileBytes = 1 << 30;

  virtual ~LabelFolder() = default;

  // Of one file, for messages.
  [[nodiscard]] virtual std::string path_of(const char* name) const = 0;

  // Empty if there is no such file.
  virtual Result<std::optional<std::string>> read(const char* name) = 0;

  // What these two did is on disk when they return. Both replace a file, and rename() in one step.
  virtual Result<> write(const char* name, std::string_view bytes) = 0;
  virtual Result<> rename(const char* from, const char* to) = 0;

  // A missing file is no failure.
  virtual Result<> remove(const char* name) = 0;
};

// Both make the folder if it is missing.

// Fails if another account could change the files, or while another manager has them open.
Result<std::unique_ptr<LabelFolder>> open_local_folder(const std::filesystem::path& path);

Result<std::unique_ptr<LabelFolder>> open_hdfs_folder(const hdfs::Url& url,
                                                      const hdfs::Settings& settings,
                                                      const std::string& user,
                                                      std::stop_token stop);

}  // namespace heddle::store
