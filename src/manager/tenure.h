#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "config/site.h"
#include "manager/manager.h"

namespace heddle::manager {

// An active manager calls this, on any thread, when it can no longer tell what its store holds.
using StepDown = std::function<void(const std::string& cause)>;

// Makes a manager active from its files and its store. Destroying it drops all that it had: its
// state, its connections and the answers that it held.
using Activate = std::function<Result<std::unique_ptr<Manager>>(config::Site&, StepDown,
                                                                const std::stop_token&)>;

// A manager that is made active once, and again from the current files whenever it has stepped
// down. Only the first failure is an error; after that it keeps trying.
Result<std::unique_ptr<Manager>> hold_office(config::Site& site, Activate activate,
                                             const std::stop_token& stop);

}  // namespace heddle::manager
