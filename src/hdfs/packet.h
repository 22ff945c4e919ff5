#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "hdfs/failure.h"

// The packets in which a block travels, as pure functions of bytes. A packet is: a 32-bit length,
// of itself, the checksums and the data; a 16-bit length of the header; the header; a checksum for
// each chunk of the data; and the data. Numbers are big-endian.
namespace heddle::hdfs {

struct Checksum {
  enum class Type { kNone, kCrc32, kCrc32c };  // numbered as on the wire

  Type type = Type::kCrc32c;
  std::uint32_t chunk_bytes = 512;
};

struct Packet {
  std::int64_t offset = 0;  // in its block
  std::int64_t sequence = 0;
  bool is_last = false;  // and empty
  bool wants_sync = false;
  std::string_view data;
};

inline constexpr std::size_t kPacketPrefixBytes = 6;
inline constexpr std::size_t kMostPacketBytes = std::size_t{16} << 20;  // as in Hadoop

// The size of a whole packet, from its first kPacketPrefixBytes.
Result<std::size_t> packet_size(std::string_view prefix);

// `bytes` is one whole packet, and the result points into it. Bad checksums are kCorrupt.
FileResult<Packet> parse_packet(std::string_view bytes, Checksum checksum);

std::string encode_packet(const Packet& packet, Checksum checksum);

}  // namespace heddle::hdfs
