#include "node/logs/aggregation/tfile_reader.h"

#include <zlib.h>

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "base/check.h"
#include "base/text.h"

namespace heddle::node::tfile {
namespace {

constexpr std::int64_t kBytesInRead = 256 << 10;
constexpr std::int64_t kMostKeyBytes = 64 << 10;
constexpr std::int64_t kMostMetaBlocks = 1024;
constexpr std::int64_t kMostDataBlocks = 1 << 24;

std::unexpected<Error> damaged() { return fail("it is damaged, or cut short"); }

}  // namespace

// The bytes of one block. Asking for more than it has is a failure.
class BlockReader {
 public:
  static Result<std::unique_ptr<BlockReader>> open(hdfs::Reader& file, const Region& region,
                                                   std::string_view compression) {
    if (compression != kPlain && compression != kCompressed) {
      return fail("it is compressed with {}, which Heddle cannot read", printable(compression));
    }
    if (region.offset < 0 || region.stored_size < 0 ||
        region.stored_size > file.size() - region.offset) {
      return damaged();
    }
    return std::make_unique<BlockReader>(file, region, compression == kCompressed);
  }

  BlockReader(hdfs::Reader& file, const Region& region, bool is_compressed)
      : file_(file),
        position_(region.offset),
        end_(region.offset + region.stored_size),
        is_compressed_(is_compressed) {
    const int outcome = inflateInit(&inflater_);
    HEDDLE_CHECK(outcome == Z_OK);
  }

  BlockReader(const BlockReader&) = delete;
  BlockReader& operator=(const BlockReader&) = delete;
  ~BlockReader() { inflateEnd(&inflater_); }

  Result<std::string> bytes(std::int64_t count) {
    std::string taken;
    while (std::ssize(taken) < count) {
      taken += HEDDLE_TRY(some(count - std::ssize(taken)));
    }
    return taken;
  }

  Result<> skip(std::int64_t count) {
    if (const std::int64_t beyond = count - std::ssize(ready_); beyond > 0 && !is_compressed_) {
      if (beyond > end_ - position_) {
        return damaged();
      }
      position_ += beyond;
      ready_ = {};
      return {};
    }
    while (count > 0) {
      count -= std::ssize(HEDDLE_TRY(some(count)));
    }
    return {};
  }

  // `high` goes before that many big-endian bytes.
  Result<std::int64_t> fixed(int count, std::int64_t high = 0) {
    for (const char byte : HEDDLE_TRY(bytes(count))) {
      high = high << 8 | static_cast<std::uint8_t>(byte);
    }
    return high;
  }

  // Each range of the first byte has its own count of bytes that follow, and its own zero.
  Result<std::int64_t> number() {
    const std::int64_t first = HEDDLE_TRY(signed_byte());
    if (first >= -32) {
      return first;
    }
    if (first >= -72) {
      return fixed(1, first + 52);
    }
    if (first >= -104) {
      return fixed(2, first + 88);
    }
    if (first >= -120) {
      return fixed(3, first + 112);
    }
    return fixed(static_cast<int>(first - kLongNumberBase) - 1, HEDDLE_TRY(signed_byte()));
  }

  Result<std::int64_t> count(std::int64_t most) {
    const std::int64_t value = HEDDLE_TRY(number());
    return value >= 0 && value <= most ? Result<std::int64_t>(value) : damaged();
  }

  Result<std::string> counted() { return bytes(HEDDLE_TRY(count(kMostKeyBytes))); }

  Result<Region> region() {
    return Region{HEDDLE_TRY(number()), HEDDLE_TRY(number()), HEDDLE_TRY(number())};
  }

 private:
  Result<std::int64_t> signed_byte() {
    const std::int64_t byte = HEDDLE_TRY(fixed(1));
    return byte > INT8_MAX ? byte - 256 : byte;
  }

  // At least one byte.
  Result<std::string_view> some(std::int64_t most) {
    while (ready_.empty()) {
      HEDDLE_TRY(is_compressed_ ? unpack() : fetch());
    }
    const std::string_view taken = ready_.substr(0, most);
    ready_.remove_prefix(taken.size());
    return taken;
  }

  Result<> fetch() {
    stored_ = HEDDLE_TRY(file_.read_at(position_, std::min(end_ - position_, kBytesInRead)));
    position_ += std::ssize(stored_);
    ready_ = stored_;
    return stored_.empty() ? damaged() : Result<>();
  }

  // zlib may hold output back though it has taken all input, so more is fetched only when it asks.
  Result<> unpack() {
    unpacked_.resize(kBytesInRead);
    inflater_.next_out = reinterpret_cast<Bytef*>(unpacked_.data());
    inflater_.avail_out = kBytesInRead;
    const int outcome = inflate(&inflater_, Z_NO_FLUSH);
    if (outcome == Z_BUF_ERROR) {
      HEDDLE_TRY(fetch());
      inflater_.next_in = reinterpret_cast<Bytef*>(stored_.data());
      inflater_.avail_in = static_cast<uInt>(stored_.size());
    }
    ready_ = {unpacked_.data(), unpacked_.size() - inflater_.avail_out};
    const bool is_sound =
        outcome == Z_OK || outcome == Z_BUF_ERROR || (outcome == Z_STREAM_END && !ready_.empty());
    return is_sound ? Result<>() : damaged();
  }

  hdfs::Reader& file_;
  std::int64_t position_;
  std::int64_t end_;
  bool is_compressed_;
  z_stream inflater_{};
  std::string stored_;
  std::string unpacked_;
  std::string_view ready_;  // in one of those two
};

namespace {

struct MetaBlock {
  std::string compression;
  Region region;
};

using MetaBlocks = std::map<std::string, MetaBlock, std::less<>>;

Result<MetaBlocks> read_meta_blocks(hdfs::Reader& file) {
  constexpr std::int64_t kTailBytes = 8 + kVersion.size() + kMagic.size();
  const std::int64_t tail_offset = file.size() - kTailBytes;
  const auto tail = HEDDLE_TRY(BlockReader::open(file, {tail_offset, kTailBytes}, kPlain));
  const std::int64_t offset = HEDDLE_TRY(tail->fixed(8));
  const std::string ending = HEDDLE_TRY(tail->bytes(kTailBytes - 8));
  if (!ending.ends_with(kMagic) || !ending.starts_with(kVersion.substr(0, 2)) || offset < 0) {
    return fail("it is not a TFile, which is the only format that Heddle reads");
  }
  const auto index = HEDDLE_TRY(BlockReader::open(file, {offset, tail_offset - offset}, kPlain));
  MetaBlocks blocks;
  for (std::int64_t left = HEDDLE_TRY(index->count(kMostMetaBlocks)); left > 0; --left) {
    MetaBlock& block = blocks[HEDDLE_TRY(index->counted())];
    block.compression = HEDDLE_TRY(index->counted());
    block.region = HEDDLE_TRY(index->region());
  }
  return blocks;
}

Result<std::unique_ptr<BlockReader>> open_meta_block(hdfs::Reader& file, const MetaBlocks& blocks,
                                                     std::string_view name) {
  const auto found = blocks.find(name);
  if (found == blocks.end()) {
    return damaged();
  }
  return BlockReader::open(file, found->second.region, found->second.compression);
}

}  // namespace

Reader::Reader(hdfs::Reader& file) : file_(file) {}
Reader::Reader(Reader&&) noexcept = default;
Reader::~Reader() = default;

Result<Reader> Reader::open(hdfs::Reader& file) {
  Reader reader(file);
  HEDDLE_TRY(reader.read_index());
  return reader;
}

Result<> Reader::read_index() {
  const MetaBlocks meta_blocks = HEDDLE_TRY(read_meta_blocks(file_));
  const auto regions = HEDDLE_TRY(open_meta_block(file_, meta_blocks, kRegionsBlock));
  const auto keys = HEDDLE_TRY(open_meta_block(file_, meta_blocks, kKeysBlock));
  compression_ = HEDDLE_TRY(regions->counted());
  HEDDLE_TRY(keys->skip(HEDDLE_TRY(keys->number())));  // the first key
  for (std::int64_t left = HEDDLE_TRY(regions->count(kMostDataBlocks)); left > 0; --left) {
    HEDDLE_TRY(keys->number());   // the length of the two that follow
    HEDDLE_TRY(keys->counted());  // the last key
    blocks_.push_back({HEDDLE_TRY(regions->region()), HEDDLE_TRY(keys->number())});
  }
  return {};
}

// The rest of a block's last value is never read, and a long value is the last of its block.
Result<std::optional<std::string>> Reader::next_entry() {
  if (entries_left_ > 0) {
    HEDDLE_TRY(skip(std::numeric_limits<std::int64_t>::max()));
  }
  while (entries_left_ <= 0) {
    if (next_block_ == blocks_.size()) {
      return std::nullopt;
    }
    const Block& block = blocks_[next_block_++];
    block_ = HEDDLE_TRY(BlockReader::open(file_, block.region, compression_));
    entries_left_ = block.entries;
  }
  --entries_left_;
  chunk_left_ = 0;
  is_last_chunk_ = false;
  return HEDDLE_TRY(block_->counted());
}

// How many of the block's next bytes are the value's, for the caller to take. None at its end.
Result<std::int64_t> Reader::next_run(std::int64_t most) {
  while (chunk_left_ == 0 && !is_last_chunk_) {
    const std::int64_t length = HEDDLE_TRY(block_->number());
    if (!std::in_range<std::int32_t>(length)) {
      return damaged();
    }
    is_last_chunk_ = length >= 0;
    chunk_left_ = std::abs(length);
  }
  const std::int64_t run = std::min(chunk_left_, most);
  chunk_left_ -= run;
  return run;
}

Result<std::string> Reader::read(std::size_t count) {
  std::string bytes;
  while (const std::int64_t run =
             HEDDLE_TRY(next_run(static_cast<std::int64_t>(count - bytes.size())))) {
    bytes += HEDDLE_TRY(block_->bytes(run));
  }
  return bytes;
}

Result<std::int64_t> Reader::skip(std::int64_t count) {
  std::int64_t skipped = 0;
  while (const std::int64_t run = HEDDLE_TRY(next_run(count - skipped))) {
    HEDDLE_TRY(block_->skip(run));
    skipped += run;
  }
  return skipped;
}

}  // namespace heddle::node::tfile
