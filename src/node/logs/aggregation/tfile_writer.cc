#include "node/logs/aggregation/tfile_writer.h"

#include <zlib.h>

#include <array>
#include <utility>

#include "base/check.h"

namespace heddle::node::tfile {
namespace {

constexpr std::int64_t kLeastBlockBytes = 256 << 10;
constexpr std::size_t kBytesInWrite = 256 << 10;

std::string big_endian(std::int64_t value, int bytes) {
  std::string text;
  for (int index = bytes - 1; index >= 0; --index) {
    text += static_cast<char>(value >> (8 * index));
  }
  return text;
}

// The format has forms of two and three bytes too, which a writer need not use.
std::string number(std::int64_t value) {
  if (value >= -32 && value <= INT8_MAX) {
    return big_endian(value, 1);
  }
  const int bytes = std::in_range<std::int32_t>(value) ? 4 : 8;
  return big_endian(kLongNumberBase + bytes, 1) + big_endian(value, bytes);
}

std::string with_length(std::string_view bytes) { return number(std::ssize(bytes)).append(bytes); }

std::string region_bytes(const Region& region) {
  return number(region.offset) + number(region.stored_size) + number(region.raw_size);
}

}  // namespace

Writer::Writer(hdfs::Writer& file, bool compresses)
    : file_(file),
      compression_(compresses ? kCompressed : kPlain),
      unwritten_(kMagic),
      position_(std::ssize(kMagic)),
      block_{.region = {.offset = position_}} {
  if (compresses) {
    deflater_ = std::make_unique<z_stream>();
    const int outcome = deflateInit(deflater_.get(), Z_DEFAULT_COMPRESSION);
    HEDDLE_CHECK(outcome == Z_OK);
  }
}

Writer::~Writer() {
  if (deflater_) {
    deflateEnd(deflater_.get());
  }
}

Result<> Writer::begin_entry(std::string_view key) {
  if (block_.entries == 0) {
    first_key_ = key;
  } else {
    HEDDLE_TRY(end_entry());
  }
  if (block_.region.raw_size >= kLeastBlockBytes) {
    HEDDLE_TRY(end_data_block());
  }
  block_.last_key = key;
  ++block_.entries;
  return put_in_block(with_length(key));
}

Result<> Writer::append(std::string_view bytes) {
  if (bytes.empty()) {
    return {};
  }
  HEDDLE_TRY(put_in_block(number(-std::ssize(bytes))));
  return put_in_block(bytes);
}

Result<> Writer::end_entry() { return put_in_block(number(0)); }

Result<> Writer::end_data_block() {
  Block ended = block_;
  ended.region = HEDDLE_TRY(end_block());
  blocks_.push_back(std::move(ended));
  return {};
}

Result<> Writer::finish() {
  HEDDLE_CHECK(block_.entries > 0);
  HEDDLE_TRY(end_entry());
  HEDDLE_TRY(end_data_block());
  const std::array<std::pair<std::string_view, std::string>, 3> meta_blocks{
      {{kSummaryBlock, summary()}, {kKeysBlock, keys()}, {kRegionsBlock, regions()}}};
  std::string index = number(std::ssize(meta_blocks));
  for (const auto& [name, bytes] : meta_blocks) {
    HEDDLE_TRY(put_in_block(bytes));
    index += with_length(name) + with_length(compression_) + region_bytes(HEDDLE_TRY(end_block()));
  }
  unwritten_.append(index).append(big_endian(position_, 8)).append(kVersion).append(kMagic);
  HEDDLE_TRY(file_.write(unwritten_));
  return {};
}

std::string Writer::summary() const {
  std::int64_t entries = 0;
  for (const Block& block : blocks_) {
    entries += block.entries;
  }
  const std::string_view no_comparator;
  return std::string(kVersion) + number(entries) + with_length(no_comparator);
}

std::string Writer::keys() const {
  std::string bytes = with_length(with_length(first_key_));
  for (const Block& block : blocks_) {
    bytes += with_length(with_length(block.last_key) + number(block.entries));
  }
  return bytes;
}

std::string Writer::regions() const {
  std::string bytes = with_length(compression_) + number(std::ssize(blocks_));
  for (const Block& block : blocks_) {
    bytes += region_bytes(block.region);
  }
  return bytes;
}

Result<> Writer::put_in_block(std::string_view bytes, bool is_last) {
  block_.region.raw_size += std::ssize(bytes);
  if (!deflater_) {
    return put(bytes);
  }
  deflater_->next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  deflater_->avail_in = static_cast<uInt>(bytes.size());
  std::array<char, 64 << 10> packed;
  do {
    deflater_->next_out = reinterpret_cast<Bytef*>(packed.data());
    deflater_->avail_out = packed.size();
    deflate(deflater_.get(), is_last ? Z_FINISH : Z_NO_FLUSH);
    HEDDLE_TRY(put({packed.data(), packed.size() - deflater_->avail_out}));
  } while (deflater_->avail_out == 0);
  return {};
}

Result<Region> Writer::end_block() {
  HEDDLE_TRY(put_in_block({}, true));
  if (deflater_) {
    deflateReset(deflater_.get());
  }
  block_.region.stored_size = position_ - block_.region.offset;
  return std::exchange(block_, {.region = {.offset = position_}}).region;
}

Result<> Writer::put(std::string_view bytes) {
  position_ += std::ssize(bytes);
  unwritten_ += bytes;
  if (unwritten_.size() >= kBytesInWrite) {
    HEDDLE_TRY(file_.write(unwritten_));
    unwritten_.clear();
  }
  return {};
}

}  // namespace heddle::node::tfile
