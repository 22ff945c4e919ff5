#include "node/logs/logs.h"

#include <utility>

#include "base/text.h"
#include "node/launch/script.h"

namespace heddle::node {
namespace {

// The newest file with "stderr" in its name.
std::optional<std::string> find_error_log(const Folder& folder) {
  std::optional<std::string> newest;
  std::pair<time_t, long> newest_time;
  for (const std::string& name : folder.list().value_or(std::vector<std::string>())) {
    if (!to_lower(name).contains("stderr")) {
      continue;
    }
    const Result<struct stat> file = folder.status(name);
    if (!file || !S_ISREG(file->st_mode) || file->st_size == 0) {
      continue;
    }
    if (const std::pair time(file->st_mtim.tv_sec, file->st_mtim.tv_nsec);
        !newest || time > newest_time) {
      newest = name;
      newest_time = time;
    }
  }
  return newest;
}

}  // namespace

Result<> Logs::adopt_leftovers() {
  for (const std::size_t disk : disks_.usable_logs()) {
    const Path& path = disks_.logs()[disk];
    const Folder root = HEDDLE_TRY(Folder::establish(path));
    if (::access(path.c_str(), W_OK) != 0) {
      return fail_errno("cannot write in " + path.string());
    }
    for (const std::string& name : HEDDLE_TRY(root.list())) {
      if (const auto application = parse_application_id(name)) {
        close(*application);
      }
    }
  }
  return {};
}

void Logs::open(const Tenant& tenant) {
  const std::scoped_lock lock(mutex_);
  Kept& kept = kept_[tenant.application];
  kept = {.tenant = tenant, .held = std::move(kept.held)};
}

void Logs::close(const ApplicationId& application) {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t closing = kept_[application].closing = ++closings_;
  deleter_.after(settings_.retention,
                 [this, application, closing] { expire(application, closing); });
}

void Logs::expire(const ApplicationId& application, std::uint64_t closing) {
  {
    const std::scoped_lock lock(mutex_);
    const auto found = kept_.find(application);
    if (found == kept_.end() || found->second.closing != closing) {
      return;
    }
    found->second.is_expired = true;
  }
  sweep(application);
}

void Logs::hold(const ContainerId& container) {
  const std::scoped_lock lock(mutex_);
  kept_[container.attempt.application].held.insert(container);
}

void Logs::release(const ContainerId& container) {
  const std::scoped_lock lock(mutex_);
  const auto found = kept_.find(container.attempt.application);
  if (found != kept_.end() && found->second.held.erase(container) > 0) {
    deleter_.post([this, container] { sweep(container.attempt.application); });
  }
}

// Removes those of an expired application's logs that nothing holds.
void Logs::sweep(const ApplicationId& application) {
  std::set<ContainerId> held;
  {
    const std::scoped_lock lock(mutex_);
    const auto found = kept_.find(application);
    if (found == kept_.end() || !found->second.is_expired) {
      return;
    }
    held = found->second.held;
    if (held.empty()) {
      kept_.erase(found);
    }
  }
  warn_if_failed(disks_.remove_logs(application, held));
}

std::optional<Tenant> Logs::tenant_of(const ApplicationId& application) const {
  const std::scoped_lock lock(mutex_);
  const auto found = kept_.find(application);
  return found == kept_.end() ? std::nullopt : found->second.tenant;
}

Result<std::string> Logs::read(const Tenant& tenant, const ContainerId& container,
                               const std::string& name, std::int64_t offset,
                               std::size_t limit) const {
  return read_at(HEDDLE_TRY(open_log(tenant, container, name)), offset, limit);
}

Result<std::int64_t> Logs::size_of(const Tenant& tenant, const ContainerId& container,
                                   const std::string& name) const {
  const UniqueFd file = HEDDLE_TRY(open_log(tenant, container, name));
  struct stat status{};
  if (fstat(file.get(), &status) != 0) {
    return fail_errno("cannot read");
  }
  return status.st_size;
}

Result<std::map<std::string, std::int64_t>> Logs::list(const Tenant& tenant,
                                                       const ContainerId& container) const {
  std::map<std::string, std::int64_t> sizes;
  for (std::size_t disk = 0; disk < disks_.logs().size(); ++disk) {
    const Result<Folder> folder = disks_.find_logs(disk, container);
    if (!folder) {
      continue;
    }
    const ActingAs user(tenant.identity);
    for (const std::string& name : folder->list().value_or(std::vector<std::string>())) {
      if (const Result<struct stat> file = folder->status(name); file && S_ISREG(file->st_mode)) {
        sizes.emplace(name, file->st_size);
      }
    }
  }
  if (sizes.empty()) {
    return fail("{} has no logs on this node", to_string(container));
  }
  return sizes;
}

Result<UniqueFd> Logs::open_log(const Tenant& tenant, const ContainerId& container,
                                const std::string& name) const {
  for (std::size_t disk = 0; disk < disks_.logs().size(); ++disk) {
    if (const Result<Folder> folder = disks_.find_logs(disk, container)) {
      const ActingAs user(tenant.identity);
      if (Result<UniqueFd> file = folder->open_file(name)) {
        return file;
      }
    }
  }
  return fail("{} has no readable log called \"{}\" on this node", to_string(container), name);
}

std::string Logs::error_tails(const Tenant& tenant, const ContainerId& container) const {
  for (std::size_t disk = 0; disk < disks_.logs().size(); ++disk) {
    const Result<Folder> folder = disks_.find_logs(disk, container);
    const ActingAs user(tenant.identity);
    // The one that <LOG_DIR> named.
    if (folder && folder->status(kScriptErrors)) {
      const std::optional<std::string> error_log = find_error_log(*folder);
      return tail_of(*folder, kScriptErrors) + (error_log ? tail_of(*folder, *error_log) : "");
    }
  }
  return "";
}

std::string Logs::tail_of(const Folder& folder, const std::string& name) const {
  const Result<struct stat> status = folder.status(name);
  const Result<UniqueFd> file = folder.open_file(name);
  if (!status || !file || status->st_size == 0) {
    return "";
  }
  // With one byte more than is wanted, keep_tail() marks the cut and splits no character.
  const std::int64_t wanted = settings_.tail_bytes + 1;
  const Result<std::string> bytes =
      read_at(*file, std::max<std::int64_t>(status->st_size - wanted, 0), wanted);
  return fmt::format("\nLast {} bytes of {} :\n{}", settings_.tail_bytes, printable(name),
                     keep_tail(bytes.value_or(""), settings_.tail_bytes));
}

}  // namespace heddle::node
