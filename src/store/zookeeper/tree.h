#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/backend.h"
#include "store/zookeeper/session.h"

// The store in ZooKeeper is a log of commits, each cut into numbered pieces that fit a request.
// A commit counts once the head includes it, so it may be of any size and is still all or nothing.
namespace heddle::store {

struct Tree {
  explicit Tree(const ZooKeeperSettings& settings);

  [[nodiscard]] std::string piece(std::int64_t number) const;

  std::string root;
  std::string term;
  std::string pulse;
  std::string head;
  std::string log;
};

struct Head {
  std::int64_t first = 0;
  std::int64_t end = 0;
  std::uint32_t acl_sum = 0;

  bool operator==(const Head&) const = default;
};

std::uint32_t sum_of_acl(const ZooKeeperSettings& settings);

std::string encode_head(const Head& head);
Result<Head> decode_head(std::string_view data);  // fails on a later format

// At least one piece, the first of which is to have the number `first`.
std::vector<std::string> encode_commit(const Batch& batch, std::int64_t first,
                                       std::size_t piece_bytes);

// Takes the pieces of commits in order.
class CommitDecoder {
 public:
  // Gives a commit with its last piece.
  Result<std::optional<Batch>> add(std::int64_t number, std::string_view data);

  [[nodiscard]] bool is_between_commits() const { return bytes_.empty(); }

 private:
  std::string bytes_;
};

// An empty store, unless there is one. True if it was made.
Result<bool> plant_tree(Session& session);

}  // namespace heddle::store
