#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "node/logs/aggregation/choice.h"
#include "node/logs/log_files.h"
#include "node/logs/record.h"
#include "node/logs/settings.h"

namespace heddle::node {

// Device, inode and time of birth: a file keeps them when its name is rotated.
using FileKey = std::array<std::int64_t, 4>;

// How much of a file is uploaded.
struct Sent {
  std::int64_t length = 0;
  std::string seam;  // the last of those bytes; if they change, it has been written anew
};

struct ContainerUpload {
  ContainerId id;
  bool has_ended = false;
  std::map<FileKey, Sent> sent;
  std::optional<Error> problem;  // with one of its files, which was left out
};

// One round of uploading for one application.
struct Upload {
  std::shared_ptr<const LogRecord> record;
  FileFilter at_end;
  std::optional<FileFilter> rolled;
  bool is_last = false;  // the application has ended
  std::vector<ContainerUpload> containers;
};

struct UploadTools {
  const AggregationSettings& settings;
  const LogFiles& files;
  std::function<bool(const ContainerId&)> is_held;
  std::stop_token stop;
};

// Puts what has not been sent yet into one new remote file, and gives the containers as they are
// then. Unless it is the last, it removes the local files that are uploaded and no longer written
// to. After a failure nothing counts as sent. It blocks.
Result<std::vector<ContainerUpload>> upload_logs(const UploadTools& tools, Upload upload);

}  // namespace heddle::node
