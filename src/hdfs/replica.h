#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "hdfs/data_link.h"
#include "hdfs/packet.h"

namespace heddle::hdfs {

// One data node's copy of a block, as it streams in from an offset to the block's end.
class ReplicaStream {
 public:
  static FileResult<ReplicaStream> open(const wire::LocatedBlock& block,
                                        const wire::DatanodeInfo& node, std::int64_t offset,
                                        const Session& session);

  // The next bytes, verified and never none. They last until the next call.
  FileResult<std::string_view> next();

 private:
  ReplicaStream() = default;

  FileResult<Packet> receive_packet();
  void take_leave();

  std::unique_ptr<DataLink> link_;
  Checksum checksum_;
  std::int64_t wanted_ = 0;    // the offset of the first byte that was not given out yet
  std::int64_t expected_ = 0;  // of the next packet, which starts with a whole chunk
  std::int64_t end_ = 0;
  std::string buffer_;
};

// How much of a block that is still being written may be read. Only its data nodes know.
Result<std::int64_t> visible_length(const wire::LocatedBlock& block, const Session& session);

}  // namespace heddle::hdfs
