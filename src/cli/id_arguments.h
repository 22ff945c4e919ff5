#pragma once

#include <string>

#include "base/result.h"
#include "model/ids.h"

namespace heddle::cli {

inline Result<ApplicationId> application_argument(const std::string& text) {
  if (const auto id = parse_application_id(text)) {
    return *id;
  }
  return fail("'{}' is not an application id such as application_1700000000000_0001", text);
}

inline Result<AttemptId> attempt_argument(const std::string& text) {
  if (const auto id = parse_attempt_id(text)) {
    return *id;
  }
  return fail("'{}' is not an attempt id such as appattempt_1700000000000_0001_000001", text);
}

inline Result<ContainerId> container_argument(const std::string& text) {
  if (const auto id = parse_container_id(text)) {
    return *id;
  }
  return fail("'{}' is not a container id such as container_1700000000000_0001_01_000001", text);
}

}  // namespace heddle::cli
