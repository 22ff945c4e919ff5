#include "scheduler/circumstance.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "base/text.h"
#include "model/labels.h"
#include "model/rounded_amounts.h"

namespace heddle::scheduler {
namespace {

std::string_view preemption_state(PreemptionIsOff::Cause cause) {
  switch (cause) {
    case PreemptionIsOff::Cause::kDisabled: return "preemption is off";
    case PreemptionIsOff::Cause::kOnlyObserves: return "preemption only observes";
    case PreemptionIsOff::Cause::kNoTimeout: return "it has no timeout after which it preempts";
  }
  std::unreachable();
}

struct CircumstanceDescriber {
  const ResourceTypes& types;

  std::string operator()(const Fragmented& fact) const {
    return fmt::format("the free room is in pieces: the largest is {}",
                       types.describe(fact.roomiest));
  }

  std::string operator()(const NoAllowedNode& fact) const {
    if (fact.named_places == 0) {
      return fmt::format("every node that is large enough is on its blacklist of {}",
                         counted(fact.blacklisted, "name"));
    }
    return fmt::format("it insists on {}, where there is no usable node that is large enough{}",
                       counted(fact.named_places, "named place"),
                       fact.blacklisted > 0 ? " and off its blacklist" : "");
  }

  std::string operator()(const ApplicationsAhead& fact) const {
    return fmt::format("it stands behind {} in {}, first {}", counted(fact.count, "application"),
                       fact.queue, to_string(fact.first));
  }

  std::string operator()(const QueuesAhead& fact) const {
    return fmt::format("room that comes free is offered to {} before its own, first {}",
                       counted(fact.count, "waiting queue"), fact.first);
  }

  std::string operator()(const ReservedForOthers& fact) const {
    return fmt::format("the room on {} is reserved for other requests, such as one of {}",
                       counted(fact.nodes, "node"), to_string(fact.first));
  }

  std::string operator()(const HoldsReservation& fact) const {
    return fmt::format("room is being saved up for it on {}, which has {} free so far", fact.host,
                       describe_rounded(types, fact.free));
  }

  std::string operator()(const RoomIsComingFree& fact) const {
    return fmt::format("nodes have yet to confirm the end of {}",
                       counted(fact.containers, "stopped container"));
  }

  std::string operator()(const IdleInOtherPartition& fact) const {
    return fmt::format("partition {} has {} idle, which this request cannot use",
                       partition_name(fact.label), describe_rounded(types, fact.free));
  }

  std::string operator()(const UnhealthyNodes& fact) const {
    return fmt::format("{} is out of use on {}; {} says: {}", describe_rounded(types, fact.size),
                       counted(fact.count, "unhealthy node"), to_string(fact.first), fact.report);
  }

  std::string operator()(const PreemptionIsOff& fact) const {
    return fmt::format("{} holds {} and is guaranteed {}, but {}", fact.queue,
                       describe_rounded(types, fact.used), describe_rounded(types, fact.guarantee),
                       preemption_state(fact.cause));
  }
};

}  // namespace

std::string describe(const Circumstance& circumstance, const ResourceTypes& types) {
  return std::visit(CircumstanceDescriber{types}, circumstance);
}

std::string_view name_of(const Circumstance& circumstance) {
  constexpr std::array kNames{"fragmentation",       "no_allowed_node",     "applications_ahead",
                              "queues_ahead",        "reserved_for_others", "holds_reservation",
                              "containers_stopping", "other_partition",     "unhealthy_nodes",
                              "preemption_off"};
  static_assert(kNames.size() == std::variant_size_v<Circumstance>);
  return kNames[circumstance.index()];
}

}  // namespace heddle::scheduler
