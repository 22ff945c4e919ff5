#include "hdfs/distributed.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "base/file_entry.h"
#include "hdfs/methods.h"
#include "hdfs/reader.h"
#include "hdfs/session.h"
#include "hdfs/writer.h"

namespace heddle::hdfs {
namespace {

constexpr mode_t kModeBits = 01777;
constexpr std::size_t kMostFolderEntries = 6'400'000;  // the most that HDFS can be set to allow

FileResult<Status> read_status(const wire::HdfsFileStatus& entry, std::string name) {
  if (entry.file_type() == wire::HdfsFileStatus::IS_SYMLINK) {
    return fail_as(Failure::Kind::kUnsupported, "{} is a symbolic link", name);
  }
  if (entry.length() > std::numeric_limits<std::int64_t>::max()) {
    return fail("the name node gives {} an impossible size", name);
  }
  return Status{.name = std::move(name),
                .is_folder = entry.file_type() == wire::HdfsFileStatus::IS_DIR,
                .size = static_cast<std::int64_t>(entry.length()),
                .modified = from_epoch_ms(static_cast<std::int64_t>(entry.modification_time())),
                .mode = entry.permission().perm() & kModeBits,
                .owner = entry.owner(),
                .group = entry.group()};
}

class DistributedFileSystem : public FileSystem {
 public:
  explicit DistributedFileSystem(std::shared_ptr<Session> session) : session_(std::move(session)) {}

  FileResult<Status> status(const std::string& path) override {
    return read_status(HEDDLE_TRY(find(path)), path.substr(path.rfind('/') + 1));
  }

  FileResult<std::vector<Status>> list(const std::string& path) override {
    std::vector<Status> entries;
    for (bool has_more = true; has_more;) {
      const wire::DirectoryListing page =
          HEDDLE_TRY(list_after(path, entries.empty() ? "" : entries.back().name));
      for (const wire::HdfsFileStatus& entry : page.partial_listing()) {
        // Callers build paths from names, and a user may have chosen the name node.
        if (!is_plain_name(entry.path())) {
          // A file is listed as itself, with no name.
          return entry.path().empty() ? fail("{} is not a folder", path)
                                      : fail("{} has an entry with an impossible name", path);
        }
        entries.push_back(HEDDLE_TRY(read_status(entry, entry.path())));
      }
      if (entries.size() > kMostFolderEntries) {
        return fail("{} has more than {} entries", path, kMostFolderEntries);
      }
      has_more = page.remaining_entries() > 0 && !page.partial_listing().empty();
    }
    // The name node compares bytes as signed.
    std::ranges::sort(entries, {}, &Status::name);
    return entries;
  }

  FileResult<> make_folders(const std::string& path, mode_t mode) override {
    wire::MkdirsRequest request;
    request.set_src(path);
    request.mutable_masked()->set_perm(mode & kModeBits);
    request.set_create_parent(true);
    if (!HEDDLE_TRY(session_->call(method::kMkdirs, request)).result()) {
      return fail("cannot make {}", path);
    }
    return {};
  }

  FileResult<> set_mode(const std::string& path, mode_t mode) override {
    wire::SetPermissionRequest request;
    request.set_src(path);
    request.mutable_permission()->set_perm(mode & kModeBits);
    HEDDLE_TRY(session_->call(method::kSetPermission, request));
    return {};
  }

  FileResult<> set_owner(const std::string& path, const std::string& owner,
                         const std::string& group) override {
    wire::SetOwnerRequest request;
    request.set_src(path);
    if (!owner.empty()) {
      request.set_username(owner);
    }
    if (!group.empty()) {
      request.set_groupname(group);
    }
    HEDDLE_TRY(session_->call(method::kSetOwner, request));
    return {};
  }

  FileResult<std::unique_ptr<Reader>> open(const std::string& path) override {
    HEDDLE_TRY(prepare_transfer());
    return open_reader(session_, path);
  }

  FileResult<std::unique_ptr<Writer>> create(const std::string& path, mode_t mode) override {
    HEDDLE_TRY(prepare_transfer());
    return open_writer(session_, path, mode & kModeBits, *defaults_);
  }

  FileResult<> rename(const std::string& from, const std::string& to) override {
    const std::uint64_t id = HEDDLE_TRY(find(from)).file_id();
    wire::Rename2Request request;
    request.set_src(from);
    request.set_dst(to);
    request.set_overwrite_dest(true);
    const auto renamed = session_->call(method::kRename2, request);
    if (renamed) {
      return {};
    }
    // If its answer was lost, the call ran twice, and only the second run failed.
    if (renamed.error().kind == Failure::Kind::kNotFound) {
      if (const auto moved = find(to); moved && moved->file_id() == id) {
        return {};
      }
    }
    return std::unexpected(renamed.error());
  }

  FileResult<> remove(const std::string& path) override {
    wire::DeleteRequest request;
    request.set_src(path);
    request.set_recursive(true);
    HEDDLE_TRY(session_->call(method::kDelete, request));
    return {};
  }

 private:
  static std::unexpected<Failure> missing(const std::string& path) {
    return fail_as(Failure::Kind::kNotFound, "File does not exist: {}", path);
  }

  FileResult<wire::HdfsFileStatus> find(const std::string& path) {
    wire::GetFileInfoRequest request;
    request.set_src(path);
    const auto response = HEDDLE_TRY(session_->call(method::kGetFileInfo, request));
    if (!response.has_fs()) {
      return missing(path);
    }
    return response.fs();
  }

  FileResult<wire::DirectoryListing> list_after(const std::string& path, const std::string& name) {
    wire::GetListingRequest request;
    request.set_src(path);
    request.set_start_after(name);
    request.set_need_location(false);
    auto response = HEDDLE_TRY(session_->call(method::kGetListing, request));
    if (!response.has_dir_list()) {
      return missing(path);
    }
    return std::move(*response.mutable_dir_list());
  }

  FileResult<> prepare_transfer() {
    if (!session_->settings().transfer_protection.empty()) {
      return fail_as(Failure::Kind::kUnsupported,
                     "this HDFS protects its transfers (dfs.data.transfer.protection)");
    }
    if (!defaults_) {
      defaults_ = HEDDLE_TRY(session_->call(method::kGetServerDefaults, {})).server_defaults();
    }
    if (defaults_->encrypt_data_transfer()) {
      return fail_as(Failure::Kind::kUnsupported,
                     "this HDFS encrypts its transfers (dfs.encrypt.data.transfer)");
    }
    return {};
  }

  std::shared_ptr<Session> session_;
  std::optional<wire::FsServerDefaults> defaults_;
};

}  // namespace

FileResult<std::unique_ptr<FileSystem>> distributed_file_system(const std::string& authority,
                                                                const Settings& settings,
                                                                const std::string& user,
                                                                std::stop_token stop) {
  return std::make_unique<DistributedFileSystem>(std::make_shared<Session>(
      HEDDLE_TRY(name_nodes_of(authority, settings)), settings, user, std::move(stop)));
}

}  // namespace heddle::hdfs
