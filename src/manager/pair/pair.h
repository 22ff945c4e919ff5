#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "manager/pair/settings.h"
#include "manager/ports.h"
#include "manager/tenure.h"
#include "store/backend.h"
#include "store/zookeeper/lease.h"

namespace heddle::manager {

class Transitions;

// What the winner of an election has for its term of office.
struct Mandate {
  std::unique_ptr<store::Backend> backend;
  std::shared_ptr<const store::Lease> lease;
  Ports ports;
  Transitions& transitions;
};

using ActivateInPair = std::function<Result<std::unique_ptr<Manager>>(
    config::Site&, const StepDown&, const std::stop_token&, Mandate)>;

// One manager of a pair: a standby, and from the current files an active manager whenever it has
// won the election. It fails to start if its files, or the store, are unfit to lead with.
Result<std::unique_ptr<Manager>> join_pair(config::Site& site, const PairSettings& settings,
                                           ActivateInPair activate, const std::stop_token& stop);

}  // namespace heddle::manager
