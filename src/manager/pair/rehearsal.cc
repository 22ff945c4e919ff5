#include "manager/pair/rehearsal.h"

#include "config/queues.h"
#include "config/start.h"
#include "manager/label_keeper.h"
#include "manager/node_keeper.h"
#include "manager/settings.h"
#include "store/memos.h"
#include "store/state_format.h"

namespace heddle::manager {

Result<> rehearse(config::Site& site, const store::Records& records, const std::string& place) {
  const auto memos = store::read_memos(records);
  if (!memos) {
    return unreadable_in_zookeeper(place, memos.error().message);
  }
  const Settings settings = read_settings(site, access::Policy(site));
  const NodeFiles node_files(site);
  if (const auto edits = memos->find(store::kQueueEditsMemo);
      edits != memos->end() && settings.store.takes_queue_edits) {
    config::QueueEdits stored = HEDDLE_TRY(store::read_queue_edits(edits->second));
    config::lay_edits_over(site, stored);
  }
  const std::optional<QueuePlan> plan = config::read_queue_plan(site);
  HEDDLE_TRY(config::approve_start(site, config::Daemon::kManager));
  if (const auto state = store::read_state(records, plan->resource_types); !state) {
    return unreadable_in_zookeeper(place, state.error().message);
  }
  return check_own_labels(settings.labels, *memos);
}

std::unexpected<Error> unreadable_in_zookeeper(const std::string& place, const std::string& cause) {
  return fail(
      "{}: {}\nNothing was changed. Put it back from a backup, or give up what it holds with: "
      "heddle resourcemanager -format-state-store",
      place, cause);
}

}  // namespace heddle::manager
