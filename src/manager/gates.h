#pragma once

#include "manager/services.h"
#include "rpc/server.h"

namespace heddle::manager {

// The terms on which the port of this protocol serves its callers.
rpc::Gate gate_for(std::string_view protocol_name, const Context& context);

}  // namespace heddle::manager
