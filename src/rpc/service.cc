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
  return found == handlers_.end() ? nullptr : &found->second;
}

RemoteError Service::malformed_request(std::string_view method) {
  return {kServerException, fmt::format("the request to {} is malformed", method)};
}

}  // namespace heddle::rpc
