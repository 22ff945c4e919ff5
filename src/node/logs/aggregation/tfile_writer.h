#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "hdfs/file_system.h"
#include "node/logs/aggregation/tfile_format.h"

struct z_stream_s;  // NOLINT(readability-identifier-naming): it is zlib's

namespace heddle::node::tfile {

// Writes unsorted entries, with little memory however long their values are.
class Writer {
 public:
  Writer(hdfs::Writer& file, bool compresses);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  // Ends the entry before, if there is one.
  Result<> begin_entry(std::string_view key);

  // Some more of the entry's value, and less than 2 GB.
  Result<> append(std::string_view bytes);

  // After at least one entry. It does not close the file.
  Result<> finish();

 private:
  struct Block {
    Region region;
    std::string last_key;
    std::int64_t entries = 0;
  };

  Result<> end_entry();
  Result<> end_data_block();
  Result<> put_in_block(std::string_view bytes, bool is_last = false);
  Result<Region> end_block();
  Result<> put(std::string_view bytes);
  [[nodiscard]] std::string summary() const;
  [[nodiscard]] std::string keys() const;
  [[nodiscard]] std::string regions() const;

  hdfs::Writer& file_;
  std::string_view compression_;
  std::unique_ptr<z_stream_s> deflater_;  // if it compresses
  std::string unwritten_;
  std::int64_t position_ = 0;
  std::string first_key_;
  Block block_;  // under way
  std::vector<Block> blocks_;
};

}  // namespace heddle::node::tfile
