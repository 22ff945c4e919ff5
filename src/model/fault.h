#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>

#include "base/result.h"

namespace heddle {

// Why a call was turned down. The protocol room gives each kind YARN's exception class.
enum class FaultKind {
  kRefused,                 // YarnException
  kNotEntitled,             // YarnException, where an access list says no
  kAccessDenied,            // AccessControlException
  kInvalidToken,            // SecretManager$InvalidToken
  kApplicationNotFound,     // ApplicationNotFoundException
  kAttemptNotFound,         // ApplicationAttemptNotFoundException
  kContainerNotFound,       // ContainerNotFoundException
  kMasterNotRegistered,     // ApplicationMasterNotRegisteredException
  kInvalidMasterRequest,    // InvalidApplicationMasterRequestException
  kInvalidResourceRequest,  // InvalidResourceRequestException
  kInvalidLabelRequest,     // InvalidLabelResourceRequestException
  kInvalidBlacklist,        // InvalidResourceBlacklistRequestException
  kInvalidRelease,          // InvalidContainerReleaseException
};

struct Fault {
  FaultKind kind = FaultKind::kRefused;
  std::string message;
};

template <class T = void>
using Outcome = Result<T, Fault>;

template <class... Args>
[[nodiscard]] std::unexpected<Fault> refuse(FaultKind kind, fmt::format_string<Args...> format,
                                            Args&&... args) {
  return std::unexpected(Fault{kind, fmt::format(format, std::forward<Args>(args)...)});
}

}  // namespace heddle
