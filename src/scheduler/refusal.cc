#include "scheduler/refusal.h"

#include <fmt/core.h>

namespace heddle::scheduler {
namespace {

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

struct Describer {
  const ResourceTypes& types;

  [[nodiscard]] std::string held(const Excess& excess) const {
    return types.describe(excess.type, excess.held);
  }

  [[nodiscard]] std::string allowed(const Excess& excess) const {
    return types.describe(excess.type, excess.allowed);
  }

  std::string operator()(const NoNodes& /*unused*/) const {
    return "the cluster has 0 usable nodes";
  }

  std::string operator()(const MasterShareReached& refusal) const {
    std::string text =
        fmt::format("{} in {} may hold {} ({} of {}) and hold {}",
                    refusal.user ? fmt::format("the masters of user {}", *refusal.user) : "masters",
                    refusal.queue, allowed(refusal.excess), to_percent_string(refusal.share.value),
                    types.describe(refusal.excess.type, refusal.base), held(refusal.excess));
    if (refusal.sufficient_share) {
      text += fmt::format("; it would start with {} = {}", refusal.share.origin.key,
                          to_string(*refusal.sufficient_share));
    }
    return text;
  }

  std::string operator()(const UserLimitReached& refusal) const {
    return fmt::format(
        "user {} holds {} in {}, over the limit of {} (its guarantee of {} times {} = {})",
        refusal.user, held(refusal.excess), refusal.queue, allowed(refusal.excess),
        types.describe(refusal.excess.type, refusal.guarantee), refusal.factor.origin.key,
        to_string(refusal.factor.value));
  }

  std::string operator()(const QueueMaximumReached& refusal) const {
    const std::string maximum =
        fmt::format("{} ({} = {})", allowed(refusal.excess), refusal.share.origin.key,
                    to_percent_string(refusal.share.value));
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
    return fmt::format("no node has that much free: the cluster's {} {} {} free of {}",
                       counted(refusal.nodes, "node"), refusal.nodes == 1 ? "has" : "have",
                       types.describe(refusal.free), types.describe(refusal.total));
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
};

}  // namespace

std::string describe(const Refusal& refusal, const ResourceTypes& types) {
  return std::visit(Describer{types}, refusal);
}

}  // namespace heddle::scheduler
