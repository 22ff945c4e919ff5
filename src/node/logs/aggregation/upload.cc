#include "node/logs/aggregation/upload.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "node/logs/aggregation/remote_file.h"

namespace heddle::node {
namespace {

constexpr std::int64_t kUploadPieceBytes = 1 << 20;
constexpr std::int64_t kSeamBytes = 256;

struct OpenLog {
  UniqueFd file;
  FileKey key;
  std::int64_t size = 0;
};

Result<OpenLog> examine(UniqueFd file) {
  struct statx status{};
  if (statx(file.get(), "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) != 0) {
    return fail_errno("cannot examine a log");
  }
  const auto device = makedev(status.stx_dev_major, status.stx_dev_minor);
  return OpenLog{std::move(file),
                 {static_cast<std::int64_t>(device), static_cast<std::int64_t>(status.stx_ino),
                  status.stx_btime.tv_sec, status.stx_btime.tv_nsec},
                 static_cast<std::int64_t>(status.stx_size)};
}

// Empty for what is no log: a folder, a link, or a file that its job has just removed.
Result<std::optional<OpenLog>> open_if_log(const Folder& folder, const std::string& name) {
  Result<UniqueFd> file = folder.open_file(name);
  if (file) {
    return HEDDLE_TRY(examine(*std::move(file)));
  }
  struct stat entry{};
  const bool is_no_log = fstatat(folder.fd(), name.c_str(), &entry, AT_SYMLINK_NOFOLLOW) == 0
                             ? !S_ISREG(entry.st_mode)
                             : errno == ENOENT;
  if (is_no_log) {
    return std::nullopt;
  }
  return std::unexpected(std::move(file).error());
}

// Empty if the file is new, or no longer holds what was sent.
std::optional<Sent> part_sent(const OpenLog& log, const std::map<FileKey, Sent>& known) {
  const auto found = known.find(log.key);
  if (found == known.end()) {
    return std::nullopt;
  }
  const auto& [length, seam] = found->second;
  const bool is_same =
      read_at(log.file, length - std::ssize(seam), seam.size()).value_or("") == seam;
  return is_same ? std::optional(found->second) : std::nullopt;
}

// The kernel grants this lease only while nobody has the file open for writing. A writer that comes
// meanwhile sends us a signal, so one is chosen that does nothing.
bool has_no_writer(const UniqueFd& file) {
  return fcntl(file.get(), F_SETSIG, SIGURG) == 0 && fcntl(file.get(), F_SETLEASE, F_RDLCK) == 0;
}

class Uploader {
 public:
  Uploader(const UploadTools& tools, Upload& upload)
      : tools_(tools), upload_(upload), user_(upload.record->tenant.identity) {
    remote_.emplace(tools.settings, *upload.record, tools.stop);
  }

  Uploader(const Uploader&) = delete;
  Uploader& operator=(const Uploader&) = delete;

  ~Uploader() {
    const ActingAs user(user_);
    remote_.reset();
  }

  Result<> run() {
    for (ContainerUpload& container : upload_.containers) {
      HEDDLE_TRY(send_container(container));
    }
    HEDDLE_TRY(publish());
    for (ContainerUpload& container : upload_.containers) {
      if (!upload_.is_last && !tools_.is_held(container.id)) {
        warn_if_failed(remove_sent(container));
      }
    }
    return {};
  }

 private:
  Result<> publish() {
    const ActingAs user(user_);
    HEDDLE_TRY(remote_->publish());
    if (upload_.rolled) {
      warn_if_failed(remote_->remove_oldest());
    }
    return {};
  }

  [[nodiscard]] bool chooses(const ContainerUpload& container, const std::string& name) const {
    return (container.has_ended && upload_.at_end.chooses(name)) ||
           (upload_.rolled && upload_.rolled->chooses(name));
  }

  // A file that cannot be opened does not keep the others back.
  Result<> send_container(ContainerUpload& container) {
    const std::vector<Folder> folders = HEDDLE_TRY(tools_.files.folders(container.id));
    const ActingAs user(user_);
    for (const Folder& folder : folders) {
      Result<std::vector<std::string>> names = folder.list();
      if (!names) {
        container.problem = names.error();
        continue;
      }
      std::ranges::sort(*names);
      for (const std::string& name : *names) {
        auto log = chooses(container, name) ? open_if_log(folder, name) : std::nullopt;
        if (!log) {
          container.problem = log.error();
        } else if (*log) {
          HEDDLE_TRY(send_log(container, name, **log));
        }
      }
    }
    return {};
  }

  // A log that has grown gives only its new bytes. So does one that is known under another name.
  Result<> send_log(ContainerUpload& container, const std::string& name, const OpenLog& log) {
    const std::optional<Sent> before = part_sent(log, container.sent);
    if (before && before->length >= log.size) {
      return {};
    }
    Sent sent = before.value_or(Sent());
    ArchiveWriter& archive = *HEDDLE_TRY(remote_->archive());
    HEDDLE_TRY(archive.begin_log({container.id, name, log.size - sent.length}));
    while (sent.length < log.size) {
      const std::string bytes = HEDDLE_TRY(
          read_at(log.file, sent.length, std::min(log.size - sent.length, kUploadPieceBytes)));
      if (tools_.stop.stop_requested()) {
        return fail("the node is stopping");
      }
      if (bytes.empty()) {
        return fail("{} of {} shrank while it was read", name, to_string(container.id));
      }
      HEDDLE_TRY(archive.append(bytes));
      sent.length += std::ssize(bytes);
      sent.seam = bytes.substr(std::max<std::int64_t>(std::ssize(bytes) - kSeamBytes, 0));
    }
    container.sent[log.key] = std::move(sent);
    return {};
  }

  // It also forgets the files that are gone.
  Result<> remove_sent(ContainerUpload& container) {
    const std::vector<Folder> folders = HEDDLE_TRY(tools_.files.folders(container.id));
    const ActingAs user(user_);
    std::map<FileKey, Sent> remaining;
    for (const Folder& folder : folders) {
      for (const std::string& name : HEDDLE_TRY(folder.list())) {
        std::optional<OpenLog> log = open_if_log(folder, name).value_or(std::nullopt);
        if (const auto sent = log ? part_sent(*log, container.sent) : std::nullopt) {
          const bool is_spent = chooses(container, name) && has_no_writer(log->file) &&
                                is_still(folder, name, log->key, sent->length);
          if (!is_spent || !folder.remove(name)) {
            remaining[log->key] = *sent;
          }
        }
      }
    }
    container.sent = std::move(remaining);
    return {};
  }

  static bool is_still(const Folder& folder, const std::string& name, const FileKey& key,
                       std::int64_t size) {
    const std::optional<OpenLog> now = open_if_log(folder, name).value_or(std::nullopt);
    return now && now->key == key && now->size == size;
  }

  const UploadTools& tools_;
  Upload& upload_;
  const Identity& user_;
  std::optional<RemoteFile> remote_;
};

}  // namespace

Result<std::vector<ContainerUpload>> upload_logs(const UploadTools& tools, Upload upload) {
  if (!upload.containers.empty()) {
    HEDDLE_TRY(make_remote_root(tools.settings, tools.stop));
    HEDDLE_TRY(Uploader(tools, upload).run());
  }
  return std::move(upload.containers);
}

}  // namespace heddle::node
