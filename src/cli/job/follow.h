#pragma once

#include "cli/job.pb.h"
#include "cli/manager_client.h"
#include "cli/stop_signals.h"
#include "model/ids.h"

namespace heddle::cli {

// Stays with a submitted job to its end: says why it waits, prints its output, and kills it on a
// stop request. Returns its exit code.
Result<int> follow_job(ManagerClient& manager, const ApplicationId& id, const wire::Job& job,
                       StopSignals& signals);

}  // namespace heddle::cli
