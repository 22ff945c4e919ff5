#pragma once

#include <absl/container/btree_set.h>

#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/time.h"
#include "scheduler/node_index.h"
#include "scheduler/records.h"

namespace heddle::scheduler {

// Finds a node for an ask: on a host that it names, else in a rack that it names, else anywhere.
//
// A place that turns out to lack room is not tried again until room comes free there. So an ask
// that names thousands of hosts pays for each once, and not at every grant.
class Locator {
 public:
  // None if the ask has to wait. It is then among those that wake() returns when that may be over.
  NodeRef find(AskRef ref, Ask& ask, const Blacklist& blacklist, NodeIndex& nodes, Instant now);

  // Sets the wish for a host or rack. A count of zero removes it.
  void set_wish(AskRef ref, Ask& ask, const std::string& place, Wish wish);

  // Takes a grant on this node off the ask's wishes, or puts it back.
  Match use_wishes(AskRef ref, Ask& ask, const NodeSpec& node);
  void restore_wishes(AskRef ref, Ask& ask, const NodeSpec& node, Match match);

  // Forgets which places lacked room. Call it before the ask's shape changes.
  void reopen(AskRef ref, Ask& ask);

  // The asks that should try again, now that these nodes have more room and time has passed.
  std::vector<AskRef> wake(const std::vector<NodeRef>& freed, const NodeIndex& nodes,
                           Slab<Ask>& asks, Instant now);

  [[nodiscard]] std::optional<Instant> next_deadline() const;

 private:
  using Watch = std::tuple<std::string, ShapeId, AskRef>;

  NodeRef find_among(AskRef ref, ShapeId shape, NamedPlaces& places, auto find_in);
  void unwatch(const std::string& place, AskRef ref, const Ask& ask);
  void wake_watchers(const std::string& place, const ShapeSet& fits, Slab<Ask>& asks,
                     std::vector<AskRef>& woken);

  absl::btree_set<Watch> watches_;
  absl::btree_set<std::pair<Instant, AskRef>> widenings_;
};

// When an ask that was made, or last served on a host of its choice, may look further.
void restart_locality_delay(Wishes& wishes, const LocalityDelay& delay, std::size_t nodes,
                            Instant now);

// When the ask may next look further than it may now.
std::optional<Instant> next_widening(const Wishes& wishes, Instant now);

}  // namespace heddle::scheduler
