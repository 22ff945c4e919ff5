#include "hdfs/file_system.h"

#include <algorithm>

#include "base/text.h"
#include "hdfs/distributed.h"
#include "hdfs/local.h"

namespace heddle::hdfs {

FileResult<std::string> Reader::read_at(std::int64_t offset, std::size_t limit) {
  const auto left = static_cast<std::size_t>(std::max<std::int64_t>(size() - offset, 0));
  std::string bytes(std::min(limit, left), '\0');
  seek(offset);
  bytes.resize(HEDDLE_TRY(read(bytes)));
  return bytes;
}

FileResult<std::unique_ptr<FileSystem>> FileSystem::of(const Url& url, const Settings& settings,
                                                       const std::string& user,
                                                       std::stop_token stop) {
  if (url.scheme == "file") {
    return local_file_system();
  }
  if (url.scheme == "hdfs") {
    return distributed_file_system(url.authority, settings, user, std::move(stop));
  }
  return fail_as(Failure::Kind::kUnsupported,
                 "Heddle speaks to hdfs: and file:, but not to {}:", printable(url.scheme));
}

}  // namespace heddle::hdfs
