#include "node/storage/disks.h"

#include "base/log.h"

namespace heddle::node {
namespace {

constexpr const char* kApplicationCache = "appcache";

// Anyone may pass through, and only the daemon may look around.
constexpr mode_t kPassage = 0711;

std::size_t spread(const ContainerId& id, std::size_t disks) {
  return (static_cast<std::size_t>(id.attempt.application.number) + id.number) % disks;
}

// One bad disk does not keep the others from being cleaned.
template <class Removal>
Result<> on_each(std::size_t disks, Removal removal) {
  Result<> outcome;
  for (std::size_t disk = 0; disk < disks; ++disk) {
    if (Result<> removed = removal(disk); !removed) {
      outcome = std::move(removed);
    }
  }
  return outcome;
}

}  // namespace

std::size_t Disks::local_disk(const ContainerId& id) const { return spread(id, local_.size()); }

std::size_t Disks::log_disk(const ContainerId& id) const { return spread(id, logs_.size()); }

Result<Folder> Disks::own(std::size_t disk) const {
  return HEDDLE_TRY(Folder::establish(local_[disk])).make("nmPrivate", 0700);
}

Result<Folder> Disks::public_cache(std::size_t disk) const {
  return HEDDLE_TRY(Folder::establish(local_[disk])).make(kFileCache, 0755);
}

Result<Folder> Disks::private_cache(std::size_t disk, const std::string& user) const {
  return HEDDLE_TRY(user_folder(disk, user)).make(kFileCache, kPassage);
}

Result<Folder> Disks::user_folder(std::size_t disk, const std::string& user) const {
  const Folder root = HEDDLE_TRY(Folder::establish(local_[disk]));
  return HEDDLE_TRY(root.make(kUserCache, 0755)).make(user, kPassage);
}

Result<Folder> Disks::applications(std::size_t disk, const std::string& user) const {
  return HEDDLE_TRY(user_folder(disk, user)).make(kApplicationCache, kPassage);
}

Path Disks::user_path(std::size_t disk, const std::string& user) const {
  return local_[disk] / kUserCache / user;
}

Path Disks::application_path(std::size_t disk, const Tenant& tenant) const {
  return user_path(disk, tenant.user) / kApplicationCache / to_string(tenant.application);
}

Result<> Disks::make_application(const Tenant& tenant) const {
  for (std::size_t disk = 0; disk < local_.size(); ++disk) {
    const Folder parent = HEDDLE_TRY(applications(disk, tenant.user));
    HEDDLE_TRY(parent.make_for(to_string(tenant.application), tenant.identity));
  }
  return {};
}

Result<> Disks::remove_application(const Tenant& tenant) const {
  return on_each(local_.size(), [&](std::size_t disk) -> Result<> {
    return HEDDLE_TRY(applications(disk, tenant.user)).remove(to_string(tenant.application));
  });
}

Result<Folder> Disks::application(std::size_t disk, const Tenant& tenant) const {
  return HEDDLE_TRY(applications(disk, tenant.user)).enter(to_string(tenant.application));
}

Result<Folder> Disks::application_cache(std::size_t disk, const Tenant& tenant) const {
  const Folder parent = HEDDLE_TRY(application(disk, tenant));
  const ActingAs user(tenant.identity);
  return parent.make(kFileCache, 0700);
}

Result<Folder> Disks::make_logs(std::size_t disk, const ContainerId& id,
                                const Identity& owner) const {
  const Folder root = HEDDLE_TRY(Folder::establish(logs_[disk]));
  const Folder parent = HEDDLE_TRY(root.make(to_string(id.attempt.application), kPassage));
  const std::string name = to_string(id);
  if (const Result<struct stat> old = parent.status(name); old && old->st_uid != owner.uid) {
    return fail("the log folder {} exists already, and belongs to another account (uid {})",
                (parent.path() / name).string(), old->st_uid);
  }
  return parent.make_for(name, owner);
}

Result<Folder> Disks::find_logs(std::size_t disk, const ContainerId& id) const {
  const Folder root = HEDDLE_TRY(Folder::establish(logs_[disk]));
  return HEDDLE_TRY(root.enter(to_string(id.attempt.application))).enter(to_string(id));
}

Result<> Disks::remove_logs(const ApplicationId& id) const {
  return on_each(logs_.size(), [&](std::size_t disk) -> Result<> {
    return HEDDLE_TRY(Folder::establish(logs_[disk])).remove(to_string(id));
  });
}

void warn_if_failed(const Result<>& removal) {
  if (!removal) {
    log::warn("Files are left behind: {}", removal.error().message);
  }
}

}  // namespace heddle::node
