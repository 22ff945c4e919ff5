#include "web/http.h"

#include "web/document.h"

namespace heddle::web {
namespace {

std::string_view usual_java_class(Status status) {
  switch (status) {
    case Status::kBadRequest: return "org.apache.hadoop.yarn.webapp.BadRequestException";
    case Status::kUnauthorized:
      return "org.apache.hadoop.security.authorize.AuthorizationException";
    case Status::kForbidden: return "org.apache.hadoop.yarn.webapp.ForbiddenException";
    case Status::kNotFound: return "org.apache.hadoop.yarn.webapp.NotFoundException";
    default: return "org.apache.hadoop.yarn.webapp.WebAppException";
  }
}

}  // namespace

std::optional<std::string> Fields::first(std::string_view name) const {
  for (const auto& [key, value] : fields_) {
    if (key == name) {
      return value;
    }
  }
  return std::nullopt;
}

std::vector<std::string> Fields::all(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto& [key, value] : fields_) {
    if (key == name) {
      values.push_back(value);
    }
  }
  return values;
}

Response error_response(Status status, std::string_view message, std::string_view java_class) {
  if (java_class.empty()) {
    java_class = usual_java_class(status);
  }
  const Json exception{{"exception", java_class.substr(java_class.rfind('.') + 1)},
                       {"message", message},
                       {"javaClassName", java_class}};
  Response response = document("RemoteException", exception);
  response.status = status;
  return response;
}

Reply::~Reply() {
  render([] { return error_response(Status::kUnavailable, "The daemon is stopping or too busy"); });
}

void Reply::send(Response response) {
  render([made = std::move(response)]() mutable { return std::move(made); });
}

void Reply::render(Render make_response) {
  if (Deliver deliver = std::exchange(deliver_, nullptr)) {
    deliver(std::move(make_response));
  }
}

}  // namespace heddle::web
