#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "hdfs/failure.h"
#include "hdfs/settings.h"
#include "hdfs/url.h"

// Files on HDFS or on this machine, behind one face:
//
//   const Url url = HEDDLE_TRY(parse_url(text, settings.default_fs));
//   const auto files = HEDDLE_TRY(FileSystem::of(url, settings, user));
//   const auto reader = HEDDLE_TRY(files->open(url.path));
//
// Every method blocks, and each object is for one thread at a time. Readers and writers may outlive
// their file system.
namespace heddle::hdfs {

struct Status {
  std::string name;  // the last part of its path
  bool is_folder = false;
  std::int64_t size = 0;
  Timestamp modified;
  mode_t mode = 0;  // within 01777
  std::string owner;
  std::string group;
};

class Reader {
 public:
  virtual ~Reader() = default;

  // The file's size when it was opened. Reading ends there.
  [[nodiscard]] virtual std::int64_t size() const = 0;

  virtual void seek(std::int64_t offset) = 0;

  // Fills the buffer, and so gives fewer bytes only at the end of the file.
  virtual FileResult<std::size_t> read(std::span<char> buffer) = 0;

  // Up to `limit` bytes from `offset`, on the same terms.
  FileResult<std::string> read_at(std::int64_t offset, std::size_t limit);
};

// One that is dropped without close() leaves a file of any length, for the caller to remove. So
// write under a temporary name, close, and rename.
class Writer {
 public:
  virtual ~Writer() = default;

  // After a failure, every further call fails.
  virtual FileResult<> write(std::string_view bytes) = 0;

  // Success means that every byte is on disk.
  virtual FileResult<> close() = 0;
};

// Paths are absolute, as Url::path is. Modes are exact: no umask applies.
class FileSystem {
 public:
  // The one that holds `url`; kUnsupported unless that is hdfs: or file:. HDFS is told that we are
  // `user`, and is not called yet. Local files are used with the rights of the calling thread. A
  // stop request makes whatever waits for HDFS fail.
  static FileResult<std::unique_ptr<FileSystem>> of(const Url& url, const Settings& settings,
                                                    const std::string& user,
                                                    std::stop_token stop = {});

  virtual ~FileSystem() = default;

  virtual FileResult<Status> status(const std::string& path) = 0;

  // A folder's entries, sorted by name.
  virtual FileResult<std::vector<Status>> list(const std::string& path) = 0;

  // Makes the folder and its missing ancestors with this mode. Those that exist keep theirs.
  virtual FileResult<> make_folders(const std::string& path, mode_t mode) = 0;

  virtual FileResult<> set_mode(const std::string& path, mode_t mode) = 0;

  // An empty name changes nothing.
  virtual FileResult<> set_owner(const std::string& path, const std::string& owner,
                                 const std::string& group) = 0;

  virtual FileResult<std::unique_ptr<Reader>> open(const std::string& path) = 0;

  // Replaces a file of that name. Its folder must exist.
  virtual FileResult<std::unique_ptr<Writer>> create(const std::string& path, mode_t mode) = 0;

  // In one step, which replaces a file at `to`.
  virtual FileResult<> rename(const std::string& from, const std::string& to) = 0;

  // A file, or a folder with all that is in it. A missing one is no failure.
  virtual FileResult<> remove(const std::string& path) = 0;
};

}  // namespace heddle::hdfs
