#include "scheduler/refusal.h"

#include <fmt/core.h>

#include <array>

#include "base/text.h"
#include "model/rounded_amounts.h"

namespace heddle::scheduler {
namespace {

struct Describer {
  const ResourceTypes& types;
  std::string pool;  // "the cluster", or a partition

  [[nodiscard]] std::string held(const Excess& excess) const {
    return describe_rounded(types, excess.type, excess.held);
  }

  [[nodiscard]] std::string allowed(const Excess& excess) const {
    return describe_rounded(types, excess.type, excess.allowed);
  }

  std::string operator()(const NoNodes& /*unused*/) const {
    return fmt::format("{} has 0 usable nodes", pool);
  }

  std::string operator()(const LabelNotAccessible& refusal) const {
    return fmt::format("{} may no longer use {} ({})", refusal.queue, pool, refusal.origin.key);
  }

  std::string operator()(const ParallelLimitReached& refusal) const {
    return fmt::format("{} runs {} and may run {} ({})", refusal.subject,
                       counted(refusal.running, "application"), refusal.limit.value,
                       refusal.limit.origin.key);
  }

  std::string operator()(const MasterShareReached& refusal) const {
    std::string text = fmt::format(
        "{} in {} may hold {} ({} of {}) and hold {}",
        refusal.user ? fmt::format("the masters of user {}", *refusal.user) : "masters",
        refusal.queue, allowed(refusal.excess), to_percent_string(refusal.share.value),
        describe_rounded(types, refusal.excess.type, refusal.base), held(refusal.excess));
    if (refusal.sufficient_share) {
      text += fmt::format("; it would start with {} = {}", refusal.share.origin.key,
                          to_string(*refusal.sufficient_share));
    }
    return text;
  }

  std::string operator()(const UserLimitReached& refusal) const {
    const auto& [value, origin] = refusal.setting;
    std::string basis =
        refusal.sharers
            ? fmt::format("shared among {}, with {} = {}", counted(*refusal.sharers, "user"),
                          origin.key, to_percent_string(value))
            : fmt::format("its guarantee of {} times {} = {}",
                          describe_rounded(types, refusal.excess.type, refusal.guarantee),
                          origin.key, to_string(value));
    if (refusal.weight != Ratio::whole()) {
      basis += fmt::format(", times the user's weight of {}", to_string(refusal.weight));
    }
    return fmt::format("user {} holds {} in {}, over the limit of {} ({})", refusal.user,
                       held(refusal.excess), refusal.queue, allowed(refusal.excess), basis);
  }

  std::string operator()(const QueueMaximumReached& refusal) const {
    const std::string maximum = fmt::format("{} ({} = {})", allowed(refusal.excess),
                                            refusal.setting.origin.key, refusal.setting.value);
    if (refusal.never_fits) {
      return fmt::format("that is more than the whole maximum of {}, {}", refusal.queue, maximum);
    }
    return fmt::format("{} holds {} of its maximum of {}", refusal.queue, held(refusal.excess),
                       maximum);
  }

  std::string operator()(const HeldBehind& refusal) const {
    return fmt::format("an earlier request of {} for {} goes first, and {}",
                       to_string(refusal.application), types.describe(refusal.size),
                       (*this)(refusal.cause));
  }

  std::string operator()(const NoNodeLargeEnough& refusal) const {
    return fmt::format("no node is that large: the most that any has is {}",
                       types.describe(refusal.largest));
  }

  std::string operator()(const NoNodeHasRoom& refusal) const {
    std::string text =
        fmt::format("no node has that much free: {} has {} free of {} on {}", pool,
                    describe_rounded(types, refusal.free), describe_rounded(types, refusal.total),
                    counted(refusal.nodes, "node"));
    if (refusal.reserved_nodes > 0) {
      text += fmt::format(", with {}", counted(refusal.reserved_nodes, "reservation"));
    }
    return text;
  }

  std::string operator()(const NamedPlacesFull& refusal) const {
    return fmt::format("there is no room on the {} and {} that it names, and {}",
                       counted(refusal.hosts, "host"), counted(refusal.racks, "rack"),
                       refusal.widens_in
                           ? "it looks further in " + heddle::describe(*refusal.widens_in)
                           : "it takes no other node");
  }

  std::string operator()(const RoomIsBlacklisted& refusal) const {
    return fmt::format("the only nodes with room are on its blacklist of {}",
                       counted(refusal.names, "name"));
  }

  std::string operator()(const TurnIsComing& /*unused*/) const {
    return "requests that are ahead of it are being placed";
  }

  std::string operator()(const PreemptionIsPending& note) const {
    return fmt::format("room for {} is being taken back by preemption",
                       counted(note.containers, "container"));
  }

  std::string operator()(const OnlyProtectedRoom& note) const {
    return fmt::format("preemption could take the room only from {}, which is protected ({})",
                       note.queue, note.origin.key);
  }

  std::string operator()(const BeyondGuarantee& note) const {
    return fmt::format("nothing is preempted for it, as it would take {} past its guarantee of {}",
                       note.queue, describe_rounded(types, note.guarantee));
  }
};

}  // namespace

std::string describe(const Wait& wait, const ResourceTypes& types) {
  const std::string text = describe(wait.refusal, wait.label, types);
  return wait.preemption ? text + "; " + describe(*wait.preemption, types) : text;
}

std::string describe(const Refusal& refusal, const std::string& label, const ResourceTypes& types) {
  return std::visit(Describer{types, describe_partition(label)}, refusal);
}

std::string describe(const PreemptionNote& note, const ResourceTypes& types) {
  return std::visit(Describer{types, ""}, note);
}

std::string describe_partition(const std::string& label) {
  return label.empty() ? "the cluster" : "partition " + label;
}

std::string_view name_of(const Refusal& refusal) {
  constexpr std::array kNames{
      "no_nodes",   "label_access",  "parallel_limit", "master_limit",
      "user_limit", "queue_maximum", "held_behind",    "no_node_large_enough",
      "no_room",    "locality",      "blacklist",      "turn_is_coming"};
  static_assert(kNames.size() == std::variant_size_v<Refusal>);
  return kNames[refusal.index()];
}

std::string_view name_of(const PreemptionNote& note) {
  constexpr std::array kNames{"preemption_pending", "preemption_protected", "beyond_guarantee"};
  static_assert(kNames.size() == std::variant_size_v<PreemptionNote>);
  return kNames[note.index()];
}

}  // namespace heddle::scheduler
