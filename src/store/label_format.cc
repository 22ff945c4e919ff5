#include "store/label_format.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <bit>
#include <cstdint>
#include <optional>

#include "base/text.h"
#include "protocol/labels.h"

namespace heddle::store {
namespace {

using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

enum class Opcode : std::uint32_t { kAdd = 0, kAssign = 1, kRemove = 2 };

CodedInputStream stream_of(std::string_view bytes) {
  return CodedInputStream(std::bit_cast<const std::uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

// Empty if the bytes end too soon.
std::optional<std::string> take_message(CodedInputStream& in) {
  int size = 0;
  std::string message;
  if (!in.ReadVarintSizeAsInt(&size) || !in.ReadString(&message, size)) {
    return std::nullopt;
  }
  return message;
}

void put_message(const google::protobuf::MessageLite& message, CodedOutputStream& out) {
  out.WriteVarint64(message.ByteSizeLong());
  message.SerializeWithCachedSizes(&out);
}

template <class Request>
Result<> replay_message(const std::string& bytes, int offset, LabelMap& labels) {
  Request request;
  if (!request.ParseFromString(bytes)) {
    return fail("the record at byte {} is malformed", offset);
  }
  replay_edit(protocol::read(request), labels);
  return {};
}

Result<> replay_record(Opcode opcode, const std::string& bytes, int offset, LabelMap& labels) {
  if (opcode == Opcode::kAdd) {
    return replay_message<proto::AddToClusterNodeLabelsRequest>(bytes, offset, labels);
  }
  if (opcode == Opcode::kAssign) {
    return replay_message<proto::ReplaceLabelsOnNodeRequest>(bytes, offset, labels);
  }
  return replay_message<proto::RemoveFromClusterNodeLabelsRequest>(bytes, offset, labels);
}

Result<> replay_mirror_part(Opcode opcode, CodedInputStream& in, LabelMap& labels) {
  const int offset = in.CurrentPosition();
  const std::optional<std::string> message = take_message(in);
  if (!message) {
    return fail("the record at byte {} is cut short", offset);
  }
  return replay_record(opcode, *message, offset, labels);
}

}  // namespace

std::string encode_mirror(const LabelMap& labels) {
  proto::AddToClusterNodeLabelsRequest additions;
  for (const auto& [name, is_exclusive] : labels.is_exclusive) {
    protocol::write(NodeLabel{name, is_exclusive}, *additions.add_node_labels());
  }
  proto::ReplaceLabelsOnNodeRequest assignments;
  for (const auto& [node, label] : labels.assignments) {
    protocol::write(node, label, *assignments.add_node_to_labels());
  }
  std::string bytes;
  google::protobuf::io::StringOutputStream sink(&bytes);
  CodedOutputStream out(&sink);
  put_message(additions, out);
  put_message(assignments, out);
  out.Trim();
  return bytes;
}

Result<LabelMap> decode_mirror(std::string_view bytes) {
  CodedInputStream in = stream_of(bytes);
  LabelMap labels;
  HEDDLE_TRY(replay_mirror_part(Opcode::kAdd, in, labels));
  if (in.CurrentPosition() < std::ssize(bytes)) {
    HEDDLE_TRY(replay_mirror_part(Opcode::kAssign, in, labels));
  }
  if (in.CurrentPosition() < std::ssize(bytes)) {
    return fail("it goes on after its end, at byte {}", in.CurrentPosition());
  }
  return labels;
}

Result<std::size_t> replay_log(std::string_view bytes, LabelMap& labels) {
  CodedInputStream in = stream_of(bytes);
  while (true) {
    const int offset = in.CurrentPosition();
    std::uint32_t swapped = 0;
    if (!in.ReadLittleEndian32(&swapped)) {
      return bytes.size() - offset;
    }
    const Opcode opcode{std::byteswap(swapped)};
    if (opcode > Opcode::kRemove) {
      return fail("the record at byte {} is of no known kind", offset);
    }
    const std::optional<std::string> message = take_message(in);
    if (!message) {
      return bytes.size() - offset;
    }
    HEDDLE_TRY(replay_record(opcode, *message, offset, labels));
  }
}

Result<> check_sense(const LabelMap& labels) {
  for (const auto& [name, is_exclusive] : labels.is_exclusive) {
    if (const Outcome<> named = check_label_name(name); !named) {
      return fail("{}", named.error().message);
    }
  }
  for (const auto& [node, label] : labels.assignments) {
    if (!label.empty() && !labels.is_exclusive.contains(label)) {
      return fail("{} has the label {}, which was never added", printable(to_string(node)),
                  printable(label));
    }
  }
  return {};
}

}  // namespace heddle::store
