#include "advice/remedy.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "advice/knob.h"
#include "advice/trial.h"

namespace heddle::advice {
namespace {

constexpr std::size_t kMostKnobsTried = 24;
constexpr std::size_t kMostChangesPruned = 16;

struct Turn {
  Knob knob;
  std::int64_t level = 0;
};

Changes changes_of(const std::vector<Turn>& turns) {
  Changes changes;
  for (const auto& [knob, level] : turns) {
    std::ranges::move(knob.at(level), std::back_inserter(changes));
  }
  return changes;
}

class RemedySearch {
 public:
  RemedySearch(const Live& live, scheduler::AskRef ask)
      : live_(live),
        ref_(ask),
        ask_(live.cluster.scheduler().asks()[ask]),
        attempt_(
            live.cluster.find(live.cluster.scheduler().applications()[ask_.application].spec.id)
                ->attempt()
                .id) {}

  std::optional<Remedy> find() && {
    if (!turn_up()) {
      return std::nullopt;
    }
    leave_out_knobs();
    for (Turn& turn : turns_) {
      turn_back(turn);
    }
    leave_out_changes();
    best_.is_least = !live_.is_out_of_time();
    return std::move(best_);
  }

 private:
  struct Verdict {
    bool is_served = false;
    std::optional<scheduler::Obstacles> obstacles;  // none if the changes are no good at all
  };

  // Keeps the changes as the best so far if they serve the ask.
  Verdict attempt(const Changes& changes, bool wants_obstacles = false) {
    Trial trial(live_);
    if (live_.is_out_of_time() || !trial.apply(changes)) {
      return {};
    }
    const cluster::Cluster& cluster = trial.cluster();
    const auto& asks = cluster.scheduler().asks();
    const auto is_lost = [&] {
      const cluster::Application* application = cluster.find(attempt_.application);
      return application == nullptr || !application->seat || application->attempt().id != attempt_;
    };
    const auto delay = trial.run(
        [&] { return is_lost() || !asks.contains(ref_) || asks[ref_].wanted < ask_.wanted; });
    if (is_lost()) {
      return {};
    }
    if (delay) {
      best_ = {changes, *delay};
      return {.is_served = true};
    }
    if (!wants_obstacles) {
      return {};
    }
    return {.obstacles = find_obstacles(cluster.scheduler(), ref_, cluster.now().instant)};
  }

  bool turn_up() {
    Verdict verdict = attempt({}, true);
    while (verdict.obstacles && tried_.size() < kMostKnobsTried) {
      std::optional<Knob> knob = next_knob(*verdict.obstacles);
      if (!knob) {
        return false;
      }
      turns_.push_back({.knob = *knob, .level = knob->most});
      if (Verdict next = attempt(changes_of(turns_), true); next.is_served || next.obstacles) {
        verdict = std::move(next);
      } else {
        turns_.pop_back();
      }
    }
    return verdict.is_served;
  }

  std::optional<Knob> next_knob(const scheduler::Obstacles& obstacles) {
    for (const auto gather : {setting_knobs, cluster_knobs}) {
      for (Knob& knob : gather(live_, ref_, obstacles)) {
        if (knob.least <= knob.most && tried_.insert(knob.name).second) {
          return std::move(knob);
        }
      }
    }
    return std::nullopt;
  }

  // The last one is needed, since all the others together were not enough.
  void leave_out_knobs() {
    for (std::int64_t index = std::ssize(turns_) - 2; index >= 0; --index) {
      std::vector<Turn> fewer = turns_;
      fewer.erase(fewer.begin() + index);
      if (attempt(changes_of(fewer)).is_served) {
        turns_ = std::move(fewer);
      }
    }
  }

  // The answer is mostly near the bottom, so it doubles its way up before it halves the gap.
  void turn_back(Turn& turn) {
    std::int64_t too_low = turn.knob.least - 1;
    std::int64_t enough = turn.level;
    for (std::int64_t stride = 1; enough - too_low > 1; stride *= 2) {
      turn.level = too_low + std::min(stride, (enough - too_low) / 2);
      (attempt(changes_of(turns_)).is_served ? enough : too_low) = turn.level;
    }
    turn.level = enough;
  }

  // A knob that ends applications, or heals nodes, takes all that come before the one it needs.
  void leave_out_changes() {
    if (best_.changes.size() > kMostChangesPruned) {
      return;
    }
    for (std::int64_t index = std::ssize(best_.changes) - 1; index >= 0; --index) {
      if (best_.changes.size() > 1) {
        Changes fewer = best_.changes;
        fewer.erase(fewer.begin() + index);
        attempt(fewer);
      }
    }
  }

  const Live& live_;
  scheduler::AskRef ref_;
  const scheduler::Ask& ask_;
  AttemptId attempt_;
  std::set<std::string> tried_;
  std::vector<Turn> turns_;
  Remedy best_;
};

}  // namespace

std::optional<Remedy> find_remedy(const Live& live, scheduler::AskRef ask) {
  return RemedySearch(live, ask).find();
}

}  // namespace heddle::advice
