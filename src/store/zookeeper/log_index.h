#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>

#include "store/backend.h"

namespace heddle::store {

// Where in the log each record is, and how much of the log is waste.
class LogIndex {
 public:
  struct Commit {
    std::int64_t end = 0;  // after its last piece
    std::size_t bytes = 0;
  };

  void add(const Batch& batch, std::int64_t end);
  void forget_before(std::int64_t first);

  // Whether no later commit has replaced or removed the record.
  [[nodiscard]] bool is_current(const std::string& key, std::int64_t commit_end) const;

  [[nodiscard]] const std::deque<Commit>& commits() const { return commits_; }
  [[nodiscard]] std::size_t log_bytes() const { return log_bytes_; }
  [[nodiscard]] std::size_t current_bytes() const { return current_bytes_; }

 private:
  std::deque<Commit> commits_;
  absl::flat_hash_map<std::string, Commit> records_;  // its commit's end, and its own bytes
  std::size_t log_bytes_ = 0;
  std::size_t current_bytes_ = 0;
};

}  // namespace heddle::store
