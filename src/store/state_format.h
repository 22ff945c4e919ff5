#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "cluster/stored.h"
#include "model/resources.h"
#include "store/backend.h"

// Between the cluster's plain data and records. Amounts go by the names of their types, which may
// be others after a restart.
namespace heddle::store {

inline constexpr std::uint32_t kFormat = 1;

// Later changes replace earlier ones of the same keys.
void add_to_batch(const cluster::Write& write, const ResourceTypes& types, Batch& batch);

// Both fail on a record of a later format. The memos can be had before the types are known.
Result<std::map<std::string, std::string>> read_memos(const Records& records);
Result<cluster::StoredState> read_state(const Records& records, const ResourceTypes& types);

// For a manager that is not to recover: removes all but the queue edits and the labels.
Batch forget_work(const Records& records);

}  // namespace heddle::store
