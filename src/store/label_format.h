#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/result.h"
#include "model/labels.h"

// The bytes of Hadoop's label store. Each message is a request of the admin protocol, behind its
// length as a varint.
namespace heddle::store {

// A mirror is the labels to add, and then the nodes to assign, which may be left out.
std::string encode_mirror(const LabelMap& labels);
Result<LabelMap> decode_mirror(std::string_view bytes);

// An edit log is a series of messages, each behind a big-endian 32-bit number that says its kind.
// Returns the size of the last record if that is incomplete, and so was not replayed.
Result<std::size_t> replay_log(std::string_view bytes, LabelMap& labels);

// The files have no checksum, so their sense is all that can show damage.
Result<> check_sense(const LabelMap& labels);

}  // namespace heddle::store
