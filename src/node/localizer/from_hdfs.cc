#include "hdfs/file_system.h"
#include "node/localizer/copying.h"
#include "node/localizer/sources.h"

namespace heddle::node::localizer {
namespace {

using hdfs::FileResult;

class HdfsCopier {
 public:
  HdfsCopier(hdfs::FileSystem& files, const Order& order, Budget& budget)
      : files_(files), order_(order), budget_(budget) {}

  FileResult<> copy(const std::string& path, const hdfs::Status& status, const Path& target) {
    HEDDLE_TRY(budget_.spend_entries(1));
    if (order_.is_public) {
      HEDDLE_TRY(check_anyone_may_read(path, status.mode, status.is_folder));
    }
    if (!status.is_folder) {
      return copy_bytes(path, target);
    }
    std::filesystem::create_directory(target);
    for (const hdfs::Status& entry : HEDDLE_TRY(files_.list(path))) {
      HEDDLE_TRY(copy(hdfs::join(path, entry.name), entry, target / entry.name));
    }
    return {};
  }

 private:
  FileResult<> copy_bytes(const std::string& path, const Path& target) {
    const auto reader = HEDDLE_TRY(files_.open(path));
    HEDDLE_TRY(budget_.spend_bytes(reader->size()));
    const UniqueFd file = HEDDLE_TRY(create_file(target));
    while (const std::size_t count = HEDDLE_TRY(reader->read(buffer_))) {
      HEDDLE_TRY(append(file, {buffer_.data(), count}));
    }
    return {};
  }

  hdfs::FileSystem& files_;
  const Order& order_;
  Budget& budget_;
  std::vector<char> buffer_ = std::vector<char>(256 << 10);
};

FileResult<> check_ancestors(hdfs::FileSystem& files, Path path) {
  while (path.has_relative_path()) {
    path = path.parent_path();
    HEDDLE_TRY(check_anyone_may_pass(path.native(), HEDDLE_TRY(files.status(path)).mode));
  }
  return {};
}

}  // namespace

FileResult<> fetch_from_hdfs(const Order& order, Budget& budget) {
  const std::string& path = order.source.path;
  const auto files =
      HEDDLE_TRY(hdfs::FileSystem::of(order.source, order.rules.file_systems, order.user));
  const hdfs::Status status = HEDDLE_TRY(files->status(path));
  HEDDLE_TRY(check_unchanged(status.modified, order));
  if (order.is_public) {
    HEDDLE_TRY(check_ancestors(*files, path));
  }
  HEDDLE_TRY(HdfsCopier(*files, order, budget).copy(path, status, name_of(order.source)));
  HEDDLE_TRY(check_unchanged(HEDDLE_TRY(files->status(path)).modified, order));
  return {};
}

}  // namespace heddle::node::localizer
