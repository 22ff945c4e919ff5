#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "base/result.h"
#include "base/time.h"
#include "model/ids.h"
#include "node/storage/disks.h"
#include "node/system/executor.h"

namespace heddle::node {

struct LogSettings {
  Duration retention = std::chrono::hours(3);
  std::int64_t tail_bytes = 4096;
};

// Containers' logs on the local disks: whose they are, what they say, and when they go. Any thread
// may call it. Files are read as their owner, and reading blocks.
class Logs {
 public:
  Logs(const Disks& disks, Executor& deleter, LogSettings settings)
      : disks_(disks), deleter_(deleter), settings_(settings) {}

  // Starts the retention of the logs that an earlier run left. Whose they are is not known.
  Result<> adopt_leftovers();

  // An application's logs stay while it is open, and for the retention after.
  void open(const Tenant& tenant);
  void close(const ApplicationId& application);

  // A container whose files are kept holds its logs here, and has them served, whenever they would
  // have gone. Its application must be open when it takes hold.
  void hold(const ContainerId& container);
  void release(const ContainerId& container);

  [[nodiscard]] std::optional<Tenant> tenant_of(const ApplicationId& application) const;

  [[nodiscard]] Result<std::string> read(const Tenant& tenant, const ContainerId& container,
                                         const std::string& name, std::int64_t offset,
                                         std::size_t limit) const;

  [[nodiscard]] Result<std::int64_t> size_of(const Tenant& tenant, const ContainerId& container,
                                             const std::string& name) const;

  // The size of each of its log files, by name.
  [[nodiscard]] Result<std::map<std::string, std::int64_t>> list(
      const Tenant& tenant, const ContainerId& container) const;

  // The ends of the files that tell why a container failed, each under a heading.
  [[nodiscard]] std::string error_tails(const Tenant& tenant, const ContainerId& container) const;

 private:
  struct Kept {
    std::optional<Tenant> tenant;
    std::uint64_t closing = 0;  // which close() started its retention; 0 while it is open
    bool is_expired = false;
    std::set<ContainerId> held;
  };

  [[nodiscard]] Result<UniqueFd> open_log(const Tenant& tenant, const ContainerId& container,
                                          const std::string& name) const;
  void expire(const ApplicationId& application, std::uint64_t closing);
  void sweep(const ApplicationId& application);
  [[nodiscard]] std::string tail_of(const Folder& folder, const std::string& name) const;

  const Disks& disks_;
  Executor& deleter_;
  LogSettings settings_;

  mutable std::mutex mutex_;
  std::map<ApplicationId, Kept> kept_;
  std::uint64_t closings_ = 0;
};

}  // namespace heddle::node
