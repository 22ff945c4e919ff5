#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hdfs/settings.h"
#include "hdfs/url.h"
#include "model/ids.h"

namespace heddle::node {

inline constexpr std::string_view kLogFormatsKey = "yarn.log-aggregation.file-formats";

// What a file has after its name while it is uploaded. Readers pass over it.
inline constexpr std::string_view kUploadSuffix = ".tmp";

// Where aggregated logs are, in Hadoop's layout:
//
//   ROOT/USER/bucket-SUFFIX/NNNN/APP/HOST_PORT[_TIME]
//   ROOT/USER/SUFFIX/APP/HOST_PORT[_TIME]               before Hadoop 3.3
struct RemoteLogs {
  hdfs::Settings file_systems;
  std::string format;  // the site's name for TFile
  std::vector<std::string> other_formats;
  hdfs::Url root;
  std::string root_key;
  std::string suffix;

  [[nodiscard]] std::string folder_of(const std::string& user, const ApplicationId& id) const;
  [[nodiscard]] std::string older_folder_of(const std::string& user, const ApplicationId& id) const;
};

// Bad values become problems of `site`.
RemoteLogs read_remote_logs(config::Site& site);

std::string file_name_of(const NodeId& node);

// Whether it is the name of a file that this node uploaded.
[[nodiscard]] bool is_file_of(std::string_view name, const NodeId& node);

}  // namespace heddle::node
