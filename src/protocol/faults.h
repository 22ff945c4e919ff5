#pragma once

#include <optional>
#include <string_view>

#include "model/fault.h"
#include "rpc/error.h"

namespace heddle::proto {
class SerializedException;
}

// Between faults and YARN's exception classes.
namespace heddle::protocol {

std::string_view exception_class(FaultKind kind);
std::optional<FaultKind> fault_kind(std::string_view exception_class);

// reply.fail(to_remote(fault))
rpc::RemoteError to_remote(Fault fault);

// Whether the server turned a call down in this way.
bool is_fault(const rpc::CallError& error, FaultKind kind);

void write(const Fault& fault, proto::SerializedException& out);

// A class that we have no kind for is kRefused.
Fault read(const proto::SerializedException& exception);

}  // namespace heddle::protocol
