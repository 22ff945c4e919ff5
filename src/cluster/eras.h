#pragma once

#include <absl/container/btree_map.h>

#include <cstddef>
#include <cstdint>
#include <deque>

#include "base/time.h"
#include "model/ids.h"

namespace heddle::cluster {

// The time for which one manager was active. Its timestamp is in the ids that it handed out.
struct Era {
  std::int64_t timestamp = 0;
  absl::btree_map<std::int32_t, std::int32_t> forgotten;  // runs of numbers: the first to the last

  bool operator==(const Era&) const = default;
};

// Which application ids may still be submitted. Handing one out needs no write: any id of a recent
// era will do, unless an application has had it. Those that the cluster still knows are not here.
struct Eras {
  static constexpr std::size_t kMost = 64;
  static constexpr std::size_t kMostRuns = 1000;  // past this, the oldest gap counts as forgotten

  std::int64_t epoch = -1;  // of the last
  std::deque<Era> recent;

  // With a timestamp that no earlier era had, whatever the clock did.
  void begin(Timestamp now);

  void forget(const ApplicationId& id);
  [[nodiscard]] bool has_room_for(const ApplicationId& id) const;
  [[nodiscard]] std::int64_t timestamp() const { return recent.back().timestamp; }

  bool operator==(const Eras&) const = default;
};

}  // namespace heddle::cluster
