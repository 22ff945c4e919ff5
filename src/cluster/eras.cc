#include "cluster/eras.h"

#include <algorithm>
#include <iterator>

namespace heddle::cluster {
namespace {

using Runs = decltype(Era::forgotten);

bool covers(const Runs& runs, std::int32_t number) {
  const auto after = runs.upper_bound(number);
  return after != runs.begin() && std::prev(after)->second >= number;
}

void join_with_next(Runs& runs, Runs::iterator run) {
  run->second = std::next(run)->second;
  runs.erase(std::next(run));
}

}  // namespace

void Eras::begin(Timestamp now) {
  ++epoch;
  const std::int64_t least = recent.empty() ? 0 : timestamp() + 1;
  recent.push_back({.timestamp = std::max(epoch_ms(now), least)});
  if (recent.size() > kMost) {
    recent.pop_front();
  }
}

void Eras::forget(const ApplicationId& id) {
  const auto era = std::ranges::find(recent, id.cluster_timestamp, &Era::timestamp);
  if (era == recent.end() || covers(era->forgotten, id.number)) {
    return;
  }
  Runs& runs = era->forgotten;
  const auto run = runs.emplace(id.number, id.number).first;
  if (const auto next = std::next(run); next != runs.end() && next->first - 1 == id.number) {
    join_with_next(runs, run);
  }
  if (covers(runs, id.number - 1)) {
    join_with_next(runs, std::prev(runs.find(id.number)));
  }
  if (runs.size() > kMostRuns) {
    join_with_next(runs, runs.begin());
  }
}

bool Eras::has_room_for(const ApplicationId& id) const {
  const auto era = std::ranges::find(recent, id.cluster_timestamp, &Era::timestamp);
  return era != recent.end() && id.number > 0 && !covers(era->forgotten, id.number);
}

}  // namespace heddle::cluster
