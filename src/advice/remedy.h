#pragma once

#include <optional>

#include "advice/change.h"
#include "advice/live.h"

namespace heddle::advice {

// Changes after which a trial gave the ask a container. There are none if it only has to wait.
struct Remedy {
  Changes changes;
  Duration delay{};      // from the changes to the grant, as preemption takes time
  bool is_least = true;  // false if time ran out while looking for less
};

// It turns one knob after another all the way up until the ask is served, then leaves out those
// that are not needed, and turns the others back as far as they go.
std::optional<Remedy> find_remedy(const Live& live, scheduler::AskRef ask);

}  // namespace heddle::advice
