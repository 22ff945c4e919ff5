#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "base/time.h"
#include "model/ids.h"
#include "model/origin.h"
#include "model/ratio.h"
#include "model/resources.h"

// Why work waits. Each value holds the limit, its numbers and the key that sets it.
namespace heddle::scheduler {

// One resource type's side of a limit.
struct Excess {
  std::size_t type = kMemory;
  std::int64_t held = 0;
  std::int64_t allowed = 0;
};

struct NoNodes {};

struct LabelNotAccessible {
  std::string queue;
  Origin origin;
};

struct ParallelLimitReached {
  std::string subject;  // a queue, or "user NAME"
  std::int64_t running = 0;
  Sourced<std::int64_t> limit;
};

struct MasterShareReached {
  std::string queue;
  std::optional<std::string> user;  // if it is the limit for one user
  Excess excess;
  std::int64_t base = 0;
  Sourced<Ratio> share;
  std::optional<Ratio> sufficient_share;
};

struct UserLimitReached {
  std::string queue;
  std::string user;
  Excess excess;
  std::int64_t guarantee = 0;
  Sourced<Ratio> setting;  // the factor, or with `sharers` the minimum share
  Ratio weight;
  std::optional<std::int64_t> sharers;
};

struct QueueMaximumReached {
  std::string queue;
  Excess excess;
  Sourced<std::string> setting;
  bool never_fits = false;
};

// An earlier request of the queue waits for room under its maximum, and may not be overtaken.
struct HeldBehind {
  ApplicationId application;
  Resources size;
  QueueMaximumReached cause;
};

struct NoNodeLargeEnough {
  Resources largest;
};

struct NoNodeHasRoom {
  std::size_t nodes = 0;
  Resources free;
  Resources total;
  std::size_t reserved_nodes = 0;
};

struct NamedPlacesFull {
  std::size_t hosts = 0;
  std::size_t racks = 0;
  std::optional<Duration> widens_in;  // empty for a strict request
};

struct RoomIsBlacklisted {
  std::size_t names = 0;
};

// Nothing refuses it: the scheduler has yet to reach it.
struct TurnIsComing {};

using Refusal = std::variant<NoNodes, LabelNotAccessible, ParallelLimitReached, MasterShareReached,
                             UserLimitReached, QueueMaximumReached, HeldBehind, NoNodeLargeEnough,
                             NoNodeHasRoom, NamedPlacesFull, RoomIsBlacklisted, TurnIsComing>;

struct PreemptionIsPending {
  std::size_t containers = 0;  // of the request, for which room is being made
};

struct OnlyProtectedRoom {
  std::string queue;
  Origin origin;
};

struct BeyondGuarantee {
  std::string queue;
  Resources guarantee;
};

// What preemption does for a request, or why it does nothing.
using PreemptionNote = std::variant<PreemptionIsPending, OnlyProtectedRoom, BeyondGuarantee>;

// What an application waits for, and the first thing that holds it.
struct Wait {
  Resources size;
  std::int32_t count = 0;
  std::string label;
  Refusal refusal;
  std::optional<PreemptionNote> preemption;
};

// Clauses that can follow "because".
std::string describe(const Wait& wait, const ResourceTypes& types);
std::string describe(const Refusal& refusal, const std::string& label, const ResourceTypes& types);
std::string describe(const PreemptionNote& note, const ResourceTypes& types);

std::string describe_partition(const std::string& label);  // "the cluster", "partition gpu"

// For programs: "master_limit".
std::string_view name_of(const Refusal& refusal);
std::string_view name_of(const PreemptionNote& note);

}  // namespace heddle::scheduler
