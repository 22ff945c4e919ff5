#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "hdfs/file_system.h"
#include "node/logs/aggregation/tfile_format.h"

namespace heddle::node::tfile {

class BlockReader;

// Reads entries in order, with little memory however long their values are. It takes any input.
class Reader {
 public:
  static Result<Reader> open(hdfs::Reader& file);
  Reader(Reader&&) noexcept;
  Reader& operator=(Reader&&) = delete;
  ~Reader();

  // Moves to the next entry and gives its key; empty after the last.
  Result<std::optional<std::string>> next_entry();

  // These go through the entry's value. They take fewer bytes only at its end.
  Result<std::string> read(std::size_t count);
  Result<std::int64_t> skip(std::int64_t count);

 private:
  struct Block {
    Region region;
    std::int64_t entries = 0;
  };

  explicit Reader(hdfs::Reader& file);

  Result<> read_index();
  Result<std::int64_t> next_run(std::int64_t most);

  hdfs::Reader& file_;
  std::string compression_;
  std::vector<Block> blocks_;
  std::size_t next_block_ = 0;
  std::unique_ptr<BlockReader> block_;
  std::int64_t entries_left_ = 0;  // in the block, after this one
  std::int64_t chunk_left_ = 0;
  bool is_last_chunk_ = true;
};

}  // namespace heddle::node::tfile
