#pragma once

#include <memory>
#include <string>

#include "hdfs/file_system.h"
#include "hdfs/namenode.pb.h"
#include "hdfs/session.h"

namespace heddle::hdfs {

// Creates a file, and cuts what is written into packets and blocks. Until it is closed, threads of
// its own keep its lease and its pipeline alive, however slowly the bytes come.
FileResult<std::unique_ptr<Writer>> open_writer(std::shared_ptr<Session> session,
                                                const std::string& path, mode_t mode,
                                                const wire::FsServerDefaults& defaults);

}  // namespace heddle::hdfs
