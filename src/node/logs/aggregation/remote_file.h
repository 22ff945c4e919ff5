#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "hdfs/file_system.h"
#include "node/logs/aggregation/archive.h"
#include "node/logs/record.h"
#include "node/logs/settings.h"

namespace heddle::node {

// Makes the remote directory if it is missing, as the daemon's and open to all.
Result<> make_remote_root(const AggregationSettings& settings, const std::stop_token& stop);

// One file of an application's remote folder. Nothing is made until it is first written to, and no
// reader sees it until it is whole. All calls must be made with the rights of the application's
// user, and they block.
class RemoteFile {
 public:
  RemoteFile(const AggregationSettings& settings, const LogRecord& record, std::stop_token stop);
  RemoteFile(const RemoteFile&) = delete;
  RemoteFile& operator=(const RemoteFile&) = delete;
  ~RemoteFile();

  Result<ArchiveWriter*> archive();

  // Success confirms the upload. It never takes the place of an earlier one.
  Result<> publish();

  // Once this node has more files there than the site allows.
  Result<> remove_oldest();

 private:
  Result<> make_folder();
  Result<std::string> free_path();

  const AggregationSettings& settings_;
  const LogRecord& record_;
  std::stop_token stop_;
  std::string folder_;
  std::string stem_;  // the path that the node's files start with
  std::unique_ptr<hdfs::FileSystem> files_;
  std::unique_ptr<hdfs::Writer> draft_;
  std::optional<ArchiveWriter> archive_;
};

}  // namespace heddle::node
