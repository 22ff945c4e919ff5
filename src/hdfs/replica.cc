#include "hdfs/replica.h"

#include "base/text.h"
#include "hdfs/methods.h"

namespace heddle::hdfs {
namespace {

Result<> receive_whole(DataLink& link, std::string& packet) {
  // It keeps its size from one packet to the next, so that nothing is zeroed in between.
  packet.resize(std::max(packet.size(), kPacketPrefixBytes));
  HEDDLE_TRY(link.receive(std::span(packet).first(kPacketPrefixBytes)));
  packet.resize(HEDDLE_TRY(packet_size(packet)));
  return link.receive(std::span(packet).subspan(kPacketPrefixBytes));
}

}  // namespace

FileResult<ReplicaStream> ReplicaStream::open(const wire::LocatedBlock& block,
                                              const wire::DatanodeInfo& node, std::int64_t offset,
                                              const Session& session) {
  ReplicaStream stream;
  stream.link_ = HEDDLE_TRY(DataLink::connect(node, session.settings().data_timeout, session));
  wire::OpReadBlock request;
  *request.mutable_header() = operation_header(block, session);
  request.set_offset(offset);
  request.set_len(block.b().num_bytes() - offset);
  const auto response = HEDDLE_TRY(stream.link_->request(Operation::kReadBlock, request));
  if (response.status() != wire::SUCCESS) {
    return fail("{}", describe_refusal(response));
  }
  const wire::ReadOpChecksumInfo& info = response.read_op_checksum_info();
  stream.checksum_ = {static_cast<Checksum::Type>(info.checksum().type()),
                      info.checksum().bytes_per_checksum()};
  if (std::cmp_greater(info.chunk_offset(), offset) ||
      offset - info.chunk_offset() >= stream.checksum_.chunk_bytes) {
    return fail("it offers the block from byte {}, where {} was asked", info.chunk_offset(),
                offset);
  }
  stream.wanted_ = offset;
  stream.expected_ = static_cast<std::int64_t>(info.chunk_offset());
  stream.end_ = static_cast<std::int64_t>(block.b().num_bytes());
  return stream;
}

FileResult<std::string_view> ReplicaStream::next() {
  const Packet packet = HEDDLE_TRY(receive_packet());
  expected_ += std::ssize(packet.data);
  if (expected_ <= wanted_) {
    return fail("its replica ends at byte {} of {}", expected_, end_);
  }
  const std::string_view bytes = packet.data.substr(wanted_ - packet.offset, end_ - wanted_);
  wanted_ += std::ssize(bytes);
  if (wanted_ == end_) {
    take_leave();
  }
  return bytes;
}

// A courtesy, without which the data node logs an error. It ends with an empty packet.
void ReplicaStream::take_leave() {
  if (std::string last_packet; receive_whole(*link_, last_packet)) {
    wire::ClientReadStatus status;
    status.set_status(wire::CHECKSUM_OK);
    std::ignore = link_->send_message(status);
  }
}

FileResult<Packet> ReplicaStream::receive_packet() {
  HEDDLE_TRY(receive_whole(*link_, buffer_));
  const Packet packet = HEDDLE_TRY(parse_packet(buffer_, checksum_));
  if (packet.offset != expected_) {
    return fail("it sends byte {} of the block, where {} is due", packet.offset, expected_);
  }
  return packet;
}

Result<std::int64_t> visible_length(const wire::LocatedBlock& block, const Session& session) {
  const Settings& settings = session.settings();
  wire::GetReplicaVisibleLengthRequest request;
  *request.mutable_block() = block.b();
  std::string causes;
  for (const wire::DatanodeInfo& node : block.locs()) {
    rpc::ClientOptions options{.address = {address_of(node, settings).host,
                                           static_cast<std::uint16_t>(node.id().ipc_port())},
                               .protocol = method::kDataNodeProtocol,
                               .user = session.user(),
                               .connect_timeout = settings.connect_timeout,
                               .call_timeout = settings.data_timeout};
    if (const wire::Token& token = block.block_token(); !token.identifier().empty()) {
      options.token = rpc::Token{token.identifier(), token.password()};
    }
    const auto answer = rpc::BlockingClient(std::move(options))
                            .call(method::kGetReplicaVisibleLength, request, session.stop());
    if (answer) {
      return static_cast<std::int64_t>(answer->length());
    }
    // A writer may die between getting a block and making its replicas.
    if (!answer.error().exception_class.ends_with(".ReplicaNotFoundException")) {
      causes +=
          "; " + printable(answer.error().message.substr(0, answer.error().message.find('\n')));
    }
  }
  // Any other length that the name node has is only that of some earlier moment.
  if (causes.empty() && block.b().num_bytes() == 0) {
    return 0;
  }
  return fail("it is still being written, and no data node tells its length{}", causes);
}

}  // namespace heddle::hdfs
