#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cluster/messages.h"
#include "sim/workload.h"

namespace heddle::sim {

// The tasks that a make-believe master waits for, and the requests that say so.
class WishList {
 public:
  struct Wish {
    const Task* task = nullptr;
    Instant since;
  };

  void add(const Task& task, Instant now);

  // The task to run in a container: one that wished for its host, or else the oldest.
  std::optional<Wish> take(const cluster::Grant& grant);

  // The counts that have changed since the last call.
  std::vector<scheduler::AskRow> take_rows();

  [[nodiscard]] std::int64_t memory_mb() const { return memory_mb_; }

 private:
  // Tasks of one priority, size and label. Its index is its request id.
  struct Group {
    const Task* kind = nullptr;
    absl::btree_map<std::uint64_t, Wish> wishes;  // by turn
    absl::btree_set<std::pair<std::string, std::uint64_t>> by_host;
    absl::btree_map<std::string, std::int32_t> counts;  // by place
  };

  using GroupKey =
      std::tuple<std::int32_t, decltype(Resources::amounts), std::optional<std::string>>;

  void count(std::size_t group, const Task& task, std::int32_t change);

  std::vector<Group> groups_;
  std::map<GroupKey, std::size_t> indexes_;
  absl::btree_set<std::pair<std::size_t, std::string>> changed_;
  std::uint64_t turns_ = 0;
  std::int64_t memory_mb_ = 0;
};

}  // namespace heddle::sim
