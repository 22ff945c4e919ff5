#pragma once

#include <memory>

#include "hdfs/file_system.h"

namespace heddle::hdfs {

// This machine's files. Like Hadoop, it does not list the ".NAME.crc" that Hadoop keeps beside a
// file. It writes none, and removes those that it would make wrong.
std::unique_ptr<FileSystem> local_file_system();

}  // namespace heddle::hdfs
