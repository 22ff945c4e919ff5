#include "rpc/service.h"

#include "base/check.h"

namespace heddle::rpc {

void Service::add(std::string_view method, Handler handler) {
  Handler& slot = handlers_[std::string(method)];
  HEDDLE_CHECK(slot == nullptr);
  slot = std::move(handler);
}

const Handler* Service::find(const std::string& method) const {
  const auto found = handlers_.find(method);
  if (found != handlers_.end()) {
    return &found->second;
  }
  return rest_ ? &rest_ : nullptr;
}

RemoteError Service::malformed_request(std::string_view method) {
  return {kServerException, fmt::format("the request to {} is malformed", method)};
}

}  // namespace heddle::rpc
