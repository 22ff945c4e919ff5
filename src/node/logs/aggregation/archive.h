#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "model/ids.h"
#include "node/logs/aggregation/tfile_reader.h"
#include "node/logs/aggregation/tfile_writer.h"
#include "node/logs/terms.h"

// The file that a node uploads: a TFile with entries for the version, the access lists and the
// owner, and then one for each container. That holds each log after its name and its size.
namespace heddle::node {

struct ArchivedLog {
  ContainerId container;
  std::string name;
  std::int64_t size = 0;
};

class ArchiveWriter {
 public:
  ArchiveWriter(hdfs::Writer& file, bool compresses) : entries_(file, compresses) {}

  // First, and once.
  Result<> describe(const std::string& owner, const LogTerms& terms);

  // A container's logs must come together, and exactly `size` bytes must follow each.
  Result<> begin_log(const ArchivedLog& log);
  Result<> append(std::string_view bytes) { return entries_.append(bytes); }

  Result<> finish() { return entries_.finish(); }

 private:
  tfile::Writer entries_;
  std::optional<ContainerId> container_;
};

class ArchiveReader {
 public:
  using Wanted = std::function<bool(const ContainerId&)>;

  static Result<ArchiveReader> open(hdfs::Reader& file, Wanted wanted);

  // Moves to the next log of a container that is wanted; empty after the last.
  Result<std::optional<ArchivedLog>> next_log();

  // These go through the log, and not past its end.
  Result<std::string> read(std::int64_t count);
  Result<> skip(std::int64_t count);

 private:
  ArchiveReader(tfile::Reader entries, Wanted wanted)
      : entries_(std::move(entries)), wanted_(std::move(wanted)) {}

  Result<std::optional<std::string>> read_text();

  tfile::Reader entries_;
  Wanted wanted_;
  std::optional<ContainerId> container_;
  std::int64_t log_left_ = 0;
};

}  // namespace heddle::node
