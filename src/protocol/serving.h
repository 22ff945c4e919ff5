#pragma once

#include "access/policy.h"
#include "config/site.h"
#include "rpc/server.h"

// What a daemon puts in the ServerOptions of each of its ports.
namespace heddle::protocol {

// `policy` must outlive the server.
rpc::Gate gate_of(const access::Policy& policy);

// ipc.maximum.data.length and heddle.rpc.stall-timeout.
rpc::ServerLimits read_server_limits(config::Site& site);

}  // namespace heddle::protocol
