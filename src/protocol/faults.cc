#include "protocol/faults.h"

#include <utility>

#include "protocol/records.pb.h"

namespace heddle::protocol {

std::string_view exception_class(FaultKind kind) {
  using enum FaultKind;
  switch (kind) {
    case kRefused:
    case kNotEntitled: return "org.apache.hadoop.yarn.exceptions.YarnException";
    case kAccessDenied: return rpc::kAccessControlException;
    case kInvalidToken: return rpc::kInvalidTokenException;
    case kApplicationNotFound:
      return "org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException";
    case kAttemptNotFound:
      return "org.apache.hadoop.yarn.exceptions.ApplicationAttemptNotFoundException";
    case kContainerNotFound: return "org.apache.hadoop.yarn.exceptions.ContainerNotFoundException";
    case kMasterNotRegistered:
      return "org.apache.hadoop.yarn.exceptions.ApplicationMasterNotRegisteredException";
    case kInvalidMasterRequest:
      return "org.apache.hadoop.yarn.exceptions.InvalidApplicationMasterRequestException";
    case kInvalidResourceRequest:
      return "org.apache.hadoop.yarn.exceptions.InvalidResourceRequestException";
    case kInvalidLabelRequest:
      return "org.apache.hadoop.yarn.exceptions.InvalidLabelResourceRequestException";
    case kInvalidBlacklist:
      return "org.apache.hadoop.yarn.exceptions.InvalidResourceBlacklistRequestException";
    case kInvalidRelease:
      return "org.apache.hadoop.yarn.exceptions.InvalidContainerReleaseException";
  }
  return {};
}

std::optional<FaultKind> fault_kind(std::string_view name) {
  // The kinds count from zero, and the first number past them has no class.
  for (int number = 0;; ++number) {
    const auto kind = static_cast<FaultKind>(number);
    if (exception_class(kind).empty()) {
      return std::nullopt;
    }
    if (exception_class(kind) == name) {
      return kind;
    }
  }
}

rpc::RemoteError to_remote(Fault fault) {
  return {std::string(exception_class(fault.kind)), std::move(fault.message)};
}

bool is_fault(const rpc::CallError& error, FaultKind kind) {
  return error.is_remote() && error.exception_class == exception_class(kind);
}

void write(const Fault& fault, proto::SerializedException& out) {
  out.set_class_name(std::string(exception_class(fault.kind)));
  out.set_message(fault.message);
}

Fault read(const proto::SerializedException& exception) {
  return {fault_kind(exception.class_name()).value_or(FaultKind::kRefused), exception.message()};
}

}  // namespace heddle::protocol
