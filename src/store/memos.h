#pragma once

#include <string>

#include "base/result.h"
#include "base/time.h"
#include "config/queue_edits.h"
#include "protocol/key_ring.h"

// The records that the manager keeps beside the cluster's.
namespace heddle::store {

inline constexpr const char* kQueueEditsMemo = "queue-edits";

// A pair's node labels, and those that it began with, each as Hadoop's mirror file has them.
inline constexpr const char* kLabelsMemo = "labels";
inline constexpr const char* kFirstLabelsMemo = "first-labels";

struct StoredKeys {
  protocol::Keys keys;
  Timestamp rolled;  // when the newest was made
};

std::string to_memo(const StoredKeys& keys);
std::string to_memo(const config::QueueEdits& edits);

Result<StoredKeys> read_keys(const std::string& memo);
Result<config::QueueEdits> read_queue_edits(const std::string& memo);

}  // namespace heddle::store
