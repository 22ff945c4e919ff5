#pragma once

#include <string>

#include "rpc/error.h"
#include "rpc/frame.h"
#include "rpc/headers.pb.h"
#include "rpc/reply.h"

// The frames that a server sends.
namespace heddle::rpc {

// The codes from FATAL_UNKNOWN up end the connection.
struct Refusal {
  wire::RpcErrorCode code = wire::ERROR_APPLICATION;
  RemoteError error;
};

// Good until this thread's next call.
const wire::RpcResponseHeader& success_header(const CallTag& call);

void write_refusal(std::string& out, const CallTag& call, const Refusal& refusal);

}  // namespace heddle::rpc
