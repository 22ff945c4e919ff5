#pragma once

#include <memory>
#include <string>

#include "hdfs/file_system.h"
#include "hdfs/session.h"

namespace heddle::hdfs {

// Reads a file block by block. When a replica fails, another takes over at the same byte.
FileResult<std::unique_ptr<Reader>> open_reader(std::shared_ptr<Session> session,
                                                const std::string& path);

}  // namespace heddle::hdfs
