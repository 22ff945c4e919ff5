#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/pattern.h"
#include "base/result.h"
#include "model/ids.h"
#include "node/logs/terms.h"

// Which logs are uploaded. In doubt they are, since what is left out is deleted.
namespace heddle::node {

// Which containers: one of Hadoop's classes of ContainerLogAggregationPolicy.
class LogPolicy {
 public:
  LogPolicy() = default;  // all

  // Empty if we lack that class.
  static std::optional<LogPolicy> named(std::string_view java_class, std::string_view parameters);

  [[nodiscard]] bool chooses(const ContainerId& id, bool is_master, std::int32_t exit_status) const;

 private:
  enum class Kind {
    kAll,
    kNone,
    kMasters,
    kMastersOrFailed,
    kFailed,
    kFailedOrKilled,
    kSample,
    kWithinSize,
  };

  void read_sampling(std::string_view parameters);
  [[nodiscard]] bool is_sampled(const ContainerId& id) const;

  Kind kind_ = Kind::kAll;
  double sample_rate_ = 0.2;
  std::int64_t unsampled_ = 20;  // the first so many workers are all chosen
};

// Which of a container's files.
class FileFilter {
 public:
  FileFilter() = default;  // all

  static Result<FileFilter> of(const FileChoice& choice);

  [[nodiscard]] bool chooses(std::string_view name) const;

 private:
  std::optional<Pattern> include_;
  std::optional<Pattern> exclude_;
};

}  // namespace heddle::node
