#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hdfs/data_link.h"
#include "hdfs/packet.h"
#include "hdfs/session.h"

namespace heddle::hdfs {

// A file that is open for writing, as its pipelines see it.
struct OpenFile {
  std::shared_ptr<Session> session;
  std::string path;
  std::uint64_t id = 0;
  std::int64_t block_bytes = 0;
  Checksum checksum;
  std::vector<wire::DatanodeInfo> failed_nodes;  // which its later blocks avoid
};

// Writes one block through a chain of data nodes. Each packet is kept until all of them have
// acknowledged it. When one fails, the others go on from there, and the name node makes up the
// replica later. A method fails only when no data node is left, or the name node refuses.
class Pipeline {
 public:
  // Adds a block to the file, which must outlive the pipeline.
  static FileResult<Pipeline> open(OpenFile& file,
                                   const std::optional<wire::ExtendedBlock>& previous);

  [[nodiscard]] std::int64_t size() const { return sent_; }

  // Whole chunks only.
  FileResult<> send(std::string_view data);

  // Sends the last bytes, and waits until the block is on the data nodes' disks.
  FileResult<wire::ExtendedBlock> finish(std::string_view data);

  // Data nodes drop a writer that stays silent.
  void keep_alive();

 private:
  using Stage = wire::OpWriteBlock::BlockConstructionStage;

  struct Unacknowledged {
    std::int64_t sequence;
    std::int64_t end;
    std::string bytes;
  };

  // Why the chain broke.
  struct Break {
    Break(Error error, std::optional<int> node = {}) : cause(std::move(error)), culprit(node) {}

    Error cause;
    std::optional<int> culprit;  // its place in the chain, if that is known
  };

  Pipeline(OpenFile& file, wire::LocatedBlock block) : file_(&file), block_(std::move(block)) {}

  Result<void, Break> connect(Stage stage, std::uint64_t new_stamp);
  void transmit(Packet packet);
  FileResult<> await_acknowledgements(std::size_t most_outstanding);
  Result<void, Break> receive_acknowledgement();
  FileResult<> recover(Break broken);
  FileResult<> resume(std::uint64_t new_stamp);
  Error drop(int place, const Error& cause);

  OpenFile* file_;
  wire::LocatedBlock block_;  // with the nodes that are left, and the bytes that they acknowledged
  std::unique_ptr<DataLink> link_;
  std::deque<Unacknowledged> outstanding_;
  std::int64_t sent_ = 0;
  std::int64_t next_sequence_ = 0;
  int breaks_without_progress_ = 0;
  bool has_send_failed_ = false;
  bool is_closing_ = false;
};

}  // namespace heddle::hdfs
