#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/ids.h"
#include "node/system/folder.h"
#include "node/system/identity.h"

namespace heddle::node {

// An application, and whose it is.
struct Tenant {
  ApplicationId application;
  std::string user;   // as submitted; it names folders
  Identity identity;  // what its containers run as
};

// YARN's layout of the local and log directories. A star marks what belongs to the tenant; all
// above is the daemon's, so that no user can move or replace it.
//
//   LOCAL/nmPrivate/                       exit records, and downloads under way
//   LOCAL/filecache/N/                     public resources
//   LOCAL/usercache/USER/filecache/N*/     private resources
//   LOCAL/usercache/USER/appcache/APP*/    filecache/N/, and a folder for each container
//   LOG/APP/CONTAINER*/
//
// Nothing is kept open: the daemon's folders are made again whenever they are missing. Any thread
// may call these methods, and they block. A `disk` is an index into the local or log directories.
class Disks {
 public:
  Disks(std::vector<Path> local, std::vector<Path> logs)
      : local_(std::move(local)), logs_(std::move(logs)) {}

  [[nodiscard]] const std::vector<Path>& local() const { return local_; }
  [[nodiscard]] const std::vector<Path>& logs() const { return logs_; }

  // Where a container's working directory is, and its first log directory.
  [[nodiscard]] std::size_t local_disk(const ContainerId& id) const;
  [[nodiscard]] std::size_t log_disk(const ContainerId& id) const;

  [[nodiscard]] Result<Folder> own(std::size_t disk) const;
  [[nodiscard]] Result<Folder> public_cache(std::size_t disk) const;
  [[nodiscard]] Result<Folder> private_cache(std::size_t disk, const std::string& user) const;

  [[nodiscard]] Path user_path(std::size_t disk, const std::string& user) const;
  [[nodiscard]] Path application_path(std::size_t disk, const Tenant& tenant) const;

  // On every disk.
  [[nodiscard]] Result<> make_application(const Tenant& tenant) const;
  [[nodiscard]] Result<> remove_application(const Tenant& tenant) const;

  // Only between the two above.
  [[nodiscard]] Result<Folder> application(std::size_t disk, const Tenant& tenant) const;
  [[nodiscard]] Result<Folder> application_cache(std::size_t disk, const Tenant& tenant) const;

  // Fails if another account has that folder.
  [[nodiscard]] Result<Folder> make_logs(std::size_t disk, const ContainerId& id,
                                         const Identity& owner) const;
  [[nodiscard]] Result<Folder> find_logs(std::size_t disk, const ContainerId& id) const;
  [[nodiscard]] Result<> remove_logs(const ApplicationId& id) const;

 private:
  [[nodiscard]] Result<Folder> user_folder(std::size_t disk, const std::string& user) const;
  [[nodiscard]] Result<Folder> applications(std::size_t disk, const std::string& user) const;

  std::vector<Path> local_;
  std::vector<Path> logs_;
};

inline constexpr const char* kUserCache = "usercache";
inline constexpr const char* kFileCache = "filecache";

// In nmPrivate, after a container's id.
inline constexpr const char* kRecordSuffix = ".exit";

// A failed removal costs only space, so it is logged and no more.
void warn_if_failed(const Result<>& removal);

}  // namespace heddle::node
