#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "config/site.h"

// Changes made through scheduler-conf. They lie over the files, and for each key the later word
// holds: an edit stands until the files' value of that key changes.
namespace heddle::config {

inline constexpr std::size_t kMaxQueueEditBytes = std::size_t{16} << 20;  // of all together

// What one call asks for. An empty value unsets its key.
struct QueueChange {
  struct Queue {
    std::string path;
    Site::Pairs settings;
  };

  std::vector<std::string> removals;  // these are made first, and the rest in this order
  std::vector<Queue> additions;
  std::vector<Queue> updates;
  Site::Pairs globals;  // with their full keys

  [[nodiscard]] bool empty() const {
    return removals.empty() && additions.empty() && updates.empty() && globals.empty();
  }
};

// Values are as written, and empty if unset.
struct QueueEdit {
  std::string value;
  std::string in_file;  // what it replaces
  std::string user;
  Timestamp time;

  bool operator==(const QueueEdit&) const = default;
};

struct QueueEdits {
  std::int64_t version = 1;  // one more for each change
  std::map<std::string, QueueEdit> by_key;

  bool operator==(const QueueEdits&) const = default;
};

// For a site that has just been read. Edits of keys that have since changed in the files are
// dropped, lists of queues are merged, and the rest apply. The site's warnings tell of all three.
void lay_edits_over(Site& files, QueueEdits& edits);

// For a site over which the edits lie. After an error, both are of no more use.
Result<> add_edits(const QueueChange& change, const std::string& user, Timestamp now, Site& site,
                   QueueEdits& edits);

// The keys of the Capacity Scheduler and its file, and any other that was edited, as written.
Site::Pairs scheduler_settings(const Site& site, const QueueEdits& edits);

}  // namespace heddle::config
