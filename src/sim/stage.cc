#include "sim/stage.h"

#include <algorithm>
#include <iterator>

namespace heddle::sim {

Stage::Stage(cluster::Cluster cluster) : cluster_(std::move(cluster)) {
  cluster_.begin_rehearsal();
}

void Stage::move_to(Instant instant) {
  const Moment before = cluster_.now();
  cluster_.set_time({instant, before.timestamp + (instant - before.instant)});
}

Stage::Happenings Stage::settle() {
  Happenings happenings;
  for (bool has_more = true; has_more;) {
    has_more = cluster_.advance() == scheduler::Progress::kMore;
    cluster::Effects effects = cluster_.take_effects();
    std::ranges::move(effects.launches, std::back_inserter(happenings.launches));
    std::ranges::copy_if(effects.victims, std::back_inserter(happenings.preempted),
                         &cluster::Victim::is_due);
    for (const auto& [node, order] : effects.orders) {
      if (const auto* stop = std::get_if<cluster::StopContainer>(&order)) {
        cluster_.report_node(
            node, {.ended = {{.id = stop->id, .status = exit_status::kKilledByManager}}});
        happenings.stopped.push_back(stop->id);
        has_more = true;
      }
    }
  }
  return happenings;
}

}  // namespace heddle::sim
