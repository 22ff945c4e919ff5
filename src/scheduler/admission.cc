#include "scheduler/admission.h"

namespace heddle::scheduler {

Admission::LaneKey Admission::lane_of(const Candidate& candidate) {
  return {candidate.user.member, candidate.master_pool, candidate.master_size.amounts};
}

void Admission::enter(const Candidate& candidate) {
  waiting_[candidate.user.leaf][lane_of(candidate)].emplace(candidate.rank, candidate.application);
  touch(candidate.user.leaf);
}

void Admission::leave(const Candidate& candidate) {
  const QueueIndex leaf = candidate.user.leaf;
  Lanes& lanes = waiting_.at(leaf);
  const auto lane = lanes.find(lane_of(candidate));
  lane->second.erase(candidate.rank);
  if (lane->second.empty()) {
    lanes.erase(lane);
  }
  if (lanes.empty()) {
    waiting_.erase(leaf);
    touched_.erase(leaf);
  }
}

void Admission::touch(QueueIndex leaf) {
  if (waiting_.contains(leaf)) {
    touched_.insert(leaf);
  }
}

std::optional<AppRef> Admission::next(const Test& passes) {
  if (std::exchange(all_are_touched_, false)) {
    for (const auto& [leaf, lanes] : waiting_) {
      touched_.insert(leaf);
    }
  }
  // Across leaves, which may share a limit, the oldest goes first.
  std::optional<Head> oldest;
  for (auto leaf = touched_.begin(); leaf != touched_.end();) {
    const std::optional<Head> head = first_to_pass(waiting_.at(*leaf), passes);
    if (head && (!oldest || head->first.arrival < oldest->first.arrival)) {
      oldest = head;
    }
    leaf = head ? std::next(leaf) : touched_.erase(leaf);
  }
  return oldest ? std::optional(oldest->second) : std::nullopt;
}

std::optional<Admission::Head> Admission::first_to_pass(const Lanes& lanes, const Test& passes) {
  std::optional<Head> first;
  for (const auto& [key, lane] : lanes) {
    const auto& [rank, application] = *lane.begin();
    if ((!first || rank < first->first) && passes(application)) {
      first = {rank, application};
    }
  }
  return first;
}

}  // namespace heddle::scheduler
