#include "hdfs/packet.h"

#include <boost/endian/conversion.hpp>
#include <isa-l/crc.h>

#include "hdfs/datanode.pb.h"
#include "rpc/message.h"

namespace heddle::hdfs {
namespace {

constexpr std::size_t kWordBytes = 4;

const unsigned char* raw(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

template <class Number>
void append_big_endian(std::string& out, Number number) {
  boost::endian::native_to_big_inplace(number);
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

std::size_t header_size(std::string_view prefix) {
  return boost::endian::load_big_u16(raw(prefix) + kWordBytes);
}

std::uint32_t crc_of(std::string_view chunk, Checksum::Type type) {
  if (type == Checksum::Type::kCrc32) {
    return crc32_gzip_refl(0, raw(chunk), chunk.size());
  }
  return ~crc32_iscsi(const_cast<unsigned char*>(raw(chunk)), static_cast<int>(chunk.size()), ~0U);
}

std::size_t chunk_count(std::size_t data_bytes, Checksum checksum) {
  if (checksum.type == Checksum::Type::kNone) {
    return 0;
  }
  return (data_bytes + checksum.chunk_bytes - 1) / checksum.chunk_bytes;
}

std::string_view chunk_at(std::string_view data, std::size_t index, Checksum checksum) {
  return data.substr(index * checksum.chunk_bytes, checksum.chunk_bytes);
}

}  // namespace

Result<std::size_t> packet_size(std::string_view prefix) {
  if (prefix.size() < kPacketPrefixBytes) {
    return fail("a packet is cut short");
  }
  const std::size_t payload = boost::endian::load_big_u32(raw(prefix));
  if (payload < kWordBytes || payload + header_size(prefix) > kMostPacketBytes) {
    return fail("a packet claims {} bytes, and may have {} to {}", payload, kWordBytes,
                kMostPacketBytes);
  }
  return kPacketPrefixBytes + header_size(prefix) + payload - kWordBytes;
}

FileResult<Packet> parse_packet(std::string_view bytes, Checksum checksum) {
  wire::PacketHeader header;
  if (HEDDLE_TRY(packet_size(bytes)) != bytes.size() || checksum.chunk_bytes == 0 ||
      !rpc::parse(bytes.substr(kPacketPrefixBytes, header_size(bytes)), header) ||
      header.data_len() < 0 || header.offset_in_block() < 0) {
    return fail("a packet is malformed");
  }
  const std::string_view body = bytes.substr(kPacketPrefixBytes + header_size(bytes));
  const std::size_t chunks = chunk_count(header.data_len(), checksum);
  if (body.size() != chunks * kWordBytes + header.data_len()) {
    return fail("the lengths in a packet do not add up");
  }
  const std::string_view data = body.substr(chunks * kWordBytes);
  for (std::size_t index = 0; index < chunks; ++index) {
    if (crc_of(chunk_at(data, index, checksum), checksum.type) !=
        boost::endian::load_big_u32(raw(body) + index * kWordBytes)) {
      return fail_as(Failure::Kind::kCorrupt, "the checksum is wrong at byte {} of the block",
                     header.offset_in_block() + index * checksum.chunk_bytes);
    }
  }
  return Packet{.offset = header.offset_in_block(),
                .sequence = header.seqno(),
                .is_last = header.last_packet_in_block(),
                .wants_sync = header.sync_block(),
                .data = data};
}

std::string encode_packet(const Packet& packet, Checksum checksum) {
  wire::PacketHeader header;
  header.set_offset_in_block(packet.offset);
  header.set_seqno(packet.sequence);
  header.set_last_packet_in_block(packet.is_last);
  header.set_data_len(static_cast<std::int32_t>(packet.data.size()));
  header.set_sync_block(packet.wants_sync);
  const std::size_t chunks = chunk_count(packet.data.size(), checksum);
  const std::size_t payload = kWordBytes + chunks * kWordBytes + packet.data.size();

  std::string bytes;
  bytes.reserve(kPacketPrefixBytes + header.ByteSizeLong() + payload);
  append_big_endian(bytes, static_cast<std::uint32_t>(payload));
  append_big_endian(bytes, static_cast<std::uint16_t>(header.ByteSizeLong()));
  header.AppendToString(&bytes);
  for (std::size_t index = 0; index < chunks; ++index) {
    append_big_endian(bytes, crc_of(chunk_at(packet.data, index, checksum), checksum.type));
  }
  bytes += packet.data;
  return bytes;
}

}  // namespace heddle::hdfs
