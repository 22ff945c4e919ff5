#include "hdfs/reader.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <limits>
#include <optional>

#include "base/sleep.h"
#include "base/text.h"
#include "hdfs/methods.h"
#include "hdfs/replica.h"

namespace heddle::hdfs {
namespace {

constexpr std::int64_t kMostFileBytes = std::numeric_limits<std::int64_t>::max() / 2;

using Blocks = std::vector<wire::LocatedBlock>;

std::int64_t start_of(const wire::LocatedBlock& block) {
  return static_cast<std::int64_t>(block.offset());
}

std::int64_t end_of(const wire::LocatedBlock& block) {
  return static_cast<std::int64_t>(block.offset() + block.b().num_bytes());
}

FileResult<wire::LocatedBlocks> locate(Session& session, const std::string& path,
                                       std::int64_t offset, std::int64_t length) {
  wire::GetBlockLocationsRequest request;
  request.set_src(path);
  request.set_offset(offset);
  request.set_length(length);
  auto response = HEDDLE_TRY(session.call(method::kGetBlockLocations, request));
  if (!response.has_locations()) {
    return fail_as(Failure::Kind::kNotFound, "File does not exist: {}", path);
  }
  if (response.locations().has_ec_policy()) {
    return fail_as(Failure::Kind::kUnsupported, "{} is erasure-coded", path);
  }
  if (response.locations().has_file_encryption_info()) {
    return fail_as(Failure::Kind::kUnsupported, "{} is encrypted", path);
  }
  return std::move(*response.mutable_locations());
}

// They follow each other from byte 0, and none is empty.
FileResult<Blocks> all_blocks(Session& session, const std::string& path) {
  const wire::LocatedBlocks located = HEDDLE_TRY(locate(session, path, 0, kMostFileBytes));
  Blocks blocks(located.blocks().begin(), located.blocks().end());
  if (located.has_last_block() && !located.is_last_block_complete()) {
    wire::LocatedBlock last = located.last_block();
    last.mutable_b()->set_num_bytes(HEDDLE_TRY(visible_length(last, session)));
    std::erase_if(blocks, [&](const auto& block) { return block.offset() >= last.offset(); });
    blocks.push_back(std::move(last));
  }
  std::erase_if(blocks, [](const auto& block) { return block.b().num_bytes() == 0; });
  std::uint64_t size = 0;
  for (const wire::LocatedBlock& block : blocks) {
    if (block.offset() != size || block.b().num_bytes() > kMostFileBytes - size) {
      return fail("the name node's list of the blocks of {} makes no sense", path);
    }
    size += block.b().num_bytes();
  }
  if (located.is_last_block_complete() && size != located.file_length()) {
    return fail("the blocks of {} hold {} of its {} bytes", path, size, located.file_length());
  }
  return blocks;
}

class BlockwiseReader : public Reader {
 public:
  BlockwiseReader(std::shared_ptr<Session> session, std::string path, Blocks blocks)
      : session_(std::move(session)), path_(std::move(path)), blocks_(std::move(blocks)) {}

  [[nodiscard]] std::int64_t size() const override {
    return blocks_.empty() ? 0 : end_of(blocks_.back());
  }

  void seek(std::int64_t offset) override {
    offset = std::clamp<std::int64_t>(offset, 0, size());
    if (offset >= position_ && offset - position_ <= std::ssize(fetched_)) {
      fetched_.remove_prefix(offset - position_);
    } else {
      fetched_ = {};
      stream_.reset();
    }
    position_ = offset;
  }

  FileResult<std::size_t> read(std::span<char> buffer) override {
    std::size_t filled = 0;
    while (filled < buffer.size() && position_ < size()) {
      if (fetched_.empty()) {
        fetched_ = HEDDLE_TRY(fetch());
      }
      const std::size_t count = fetched_.copy(&buffer[filled], buffer.size() - filled);
      filled += count;
      seek(position_ + static_cast<std::int64_t>(count));
    }
    return filled;
  }

 private:
  // Some bytes from position_.
  FileResult<std::string_view> fetch() {
    wire::LocatedBlock& block = *std::ranges::upper_bound(blocks_, position_, {}, end_of);
    if (stream_ && position_ != start_of(block)) {
      const FileResult<std::string_view> bytes = stream_->next();
      if (bytes) {
        return bytes;
      }
      blame(block, source_, bytes.error());
    }
    const Settings& settings = session_->settings();
    for (std::int64_t round = 0;; ++round) {
      const FileResult<std::string_view> bytes = try_replicas(block);
      if (bytes || round == settings.read_retries ||
          !sleep_for(settings.read_pause * round, session_->stop())) {
        return bytes;
      }
      HEDDLE_TRY(relocate(block));
    }
  }

  // The name node puts the nearest first.
  [[nodiscard]] std::vector<wire::DatanodeInfo> in_order_of_hope(
      const wire::LocatedBlock& block) const {
    std::vector<wire::DatanodeInfo> nodes;
    for (const bool has_failed : {false, true}) {
      std::ranges::copy_if(block.locs(), std::back_inserter(nodes), [&](const auto& node) {
        return shunned_.contains(node.id().datanode_uuid()) == has_failed;
      });
    }
    return nodes;
  }

  FileResult<std::string_view> try_replicas(const wire::LocatedBlock& block) {
    std::string causes;
    for (const wire::DatanodeInfo& node : in_order_of_hope(block)) {
      const FileResult<std::string_view> bytes = try_replica(block, node);
      if (bytes) {
        report_corruption();
        return bytes;
      }
      blame(block, node, bytes.error());
      causes +=
          fmt::format("; {}: {}", printable(to_string(address_of(node, session_->settings()))),
                      bytes.error().message);
    }
    stream_.reset();
    corrupt_.Clear();
    return fail("no replica gives byte {} of {}{}", position_, path_,
                causes.empty() ? "; the name node knows of none" : causes);
  }

  FileResult<std::string_view> try_replica(const wire::LocatedBlock& block,
                                           const wire::DatanodeInfo& node) {
    stream_ = HEDDLE_TRY(ReplicaStream::open(block, node, position_ - start_of(block), *session_));
    source_ = node;
    return stream_->next();
  }

  void blame(const wire::LocatedBlock& block, const wire::DatanodeInfo& node,
             const Failure& failure) {
    shunned_.insert(node.id().datanode_uuid());
    if (failure.kind == Failure::Kind::kCorrupt) {
      wire::LocatedBlock& replica = *corrupt_.add_blocks();
      *replica.mutable_b() = block.b();
      *replica.mutable_block_token() = block.block_token();
      *replica.add_locs() = node;
      replica.set_offset(block.offset());
      replica.set_corrupt(false);
    }
  }

  // So that the name node replaces them. Until another replica has given the same bytes whole, the
  // fault may as well be this machine's.
  void report_corruption() {
    if (!corrupt_.blocks().empty()) {
      std::ignore = session_->call(method::kReportBadBlocks, std::exchange(corrupt_, {}));
    }
  }

  // Replicas move, and tokens expire.
  FileResult<> relocate(wire::LocatedBlock& block) {
    wire::LocatedBlocks located = HEDDLE_TRY(locate(*session_, path_, start_of(block), 1));
    wire::LocatedBlock fresh = located.blocks().empty() ? located.last_block() : located.blocks(0);
    if (fresh.b().block_id() != block.b().block_id() || fresh.offset() != block.offset()) {
      return fail("{} changed while it was read", path_);
    }
    fresh.mutable_b()->set_num_bytes(block.b().num_bytes());
    block = std::move(fresh);
    return {};
  }

  std::shared_ptr<Session> session_;
  std::string path_;
  Blocks blocks_;
  std::int64_t position_ = 0;
  std::optional<ReplicaStream> stream_;
  wire::DatanodeInfo source_;
  wire::ReportBadBlocksRequest corrupt_;
  std::string_view fetched_;                  // what the stream holds from position_ on
  absl::flat_hash_set<std::string> shunned_;  // data nodes that have failed us, and are asked last
};

}  // namespace

FileResult<std::unique_ptr<Reader>> open_reader(std::shared_ptr<Session> session,
                                                const std::string& path) {
  Blocks blocks = HEDDLE_TRY(all_blocks(*session, path));
  return std::make_unique<BlockwiseReader>(std::move(session), path, std::move(blocks));
}

}  // namespace heddle::hdfs
