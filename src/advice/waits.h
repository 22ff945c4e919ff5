#pragma once

#include <vector>

#include "advice/why.h"

// What the answers on applications, queues and nodes have in common.
namespace heddle::advice {

// Its asks that want something, the one that is served first first.
std::vector<scheduler::AskRef> wanted_asks(const scheduler::Scheduler& scheduler,
                                           scheduler::AppRef application);

Wait explain_wait(const Live& live, scheduler::AskRef ask);

// Explains one of each kind among many asks, as far as the asker may see them, and notes how many
// there are of each.
void explain_samples(const Live& live, const std::vector<scheduler::AskRef>& asks,
                     const cluster::Requester& asker, Answer& answer);

void explain_queue(const Live& live, scheduler::QueueIndex queue, const cluster::Requester& asker,
                   Answer& answer);
void explain_node(const Live& live, const cluster::Node& node, const cluster::Requester& asker,
                  Answer& answer);

}  // namespace heddle::advice
