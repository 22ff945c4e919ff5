#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "hdfs/file_system.h"

namespace heddle::hdfs {

FileResult<std::unique_ptr<FileSystem>> distributed_file_system(const std::string& authority,
                                                                const Settings& settings,
                                                                const std::string& user,
                                                                std::stop_token stop);

}  // namespace heddle::hdfs
