#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "model/ids.h"
#include "node/logs/record.h"
#include "node/storage/disks.h"

namespace heddle::node {

struct LogFile {
  std::int64_t size = 0;
  Timestamp modified;

  static LogFile of(const struct stat& status);
};

// What is in the log directories. A container's files are read as their owner. Any thread may call
// it, and it blocks.
class LogFiles {
 public:
  LogFiles(const Disks& disks, std::int64_t tail_bytes) : disks_(disks), tail_bytes_(tail_bytes) {}

  // These fail rather than leave out what is on a usable disk.
  [[nodiscard]] Result<std::set<ApplicationId>> applications() const;
  [[nodiscard]] Result<std::set<ContainerId>> containers(const ApplicationId& application) const;
  [[nodiscard]] Result<std::vector<Folder>> folders(const ContainerId& container) const;

  [[nodiscard]] std::map<std::string, LogFile> list(const Tenant& tenant,
                                                    const ContainerId& container) const;
  [[nodiscard]] Result<UniqueFd> open(const Tenant& tenant, const ContainerId& container,
                                      const std::string& name) const;

  // The ends of the files that tell why a container failed, each under a heading.
  [[nodiscard]] std::string error_tails(const Tenant& tenant, const ContainerId& container) const;

  Result<> save(const LogRecord& record) const;
  [[nodiscard]] Result<LogRecord> load(const ApplicationId& application) const;

  // The application's record and folder go too, if no other container has logs there.
  Result<> remove(const ApplicationId& application, const std::set<ContainerId>& containers) const;

 private:
  // The folder at this path below each log directory that has it.
  [[nodiscard]] Result<std::vector<Folder>> find(const Path& below) const;
  [[nodiscard]] std::string tail_of(const Folder& folder, const std::string& name) const;

  const Disks& disks_;
  std::int64_t tail_bytes_;
};

}  // namespace heddle::node
