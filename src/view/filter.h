#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "view/snapshot.h"

namespace heddle::view {

struct Viewer {
  Principal principal;
  bool sees_all = false;  // an administrator, or anyone while yarn.acl.enable is off
};

// Whether the viewer may see an application's details: its owner may, those on its view list, and
// the administrators of its queue.
bool may_view(const Snapshot& snapshot, const Viewer& viewer, const ApplicationRow& application);

// Both ends count.
struct TimeRange {
  Timestamp begin = Timestamp::min();
  Timestamp end = Timestamp::max();

  [[nodiscard]] bool contains(Timestamp time) const { return begin <= time && time <= end; }
};

// An application must pass every part. It passes a list that is empty, or that it is on.
struct ApplicationFilter {
  std::vector<ApplicationState> states;
  std::optional<FinalStatus> final_status;
  std::vector<std::string> users;
  std::vector<std::string> queues;  // a parent stands for the unfinished applications below it
  std::vector<std::string> types;   // in any letter case
  std::vector<std::string> tags;    // in any letter case; one in common is enough
  std::optional<std::string> name;
  TimeRange started;
  TimeRange finished;  // an unfinished application has the time 0
  std::optional<Viewer> viewable_by;
  std::size_t limit = std::numeric_limits<std::size_t>::max();
};

// In the order of their ids. The rows live as long as the snapshot.
std::vector<const ApplicationRow*> select(const Snapshot& snapshot,
                                          const ApplicationFilter& filter);

}  // namespace heddle::view
