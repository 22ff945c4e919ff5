#pragma once

#include <string>

#include "base/result.h"

namespace heddle::rpc {

// An error as it travels: Java clients throw the class that it names. They retry a plain
// java.io.IOException for a quarter of an hour, so never name that one for a lasting fault.
struct RemoteError {
  std::string exception_class;
  std::string message;
};

// Why a call gave no answer.
struct CallError {
  enum class Kind {
    kRemote,       // the server said no, and `exception_class` says how
    kTransport,    // no connection, no answer in time, or no sense in it; the call may have run
    kInterrupted,  // this side gave up
  };

  Kind kind = Kind::kTransport;
  std::string exception_class;
  std::string message;
  bool was_refused = false;  // the host answered that nothing listens at the port

  [[nodiscard]] bool is_remote() const { return kind == Kind::kRemote; }
};

template <class T = void>
using CallResult = Result<T, CallError>;

// The classes that this room names by itself. Java clients retry none of them.
inline constexpr const char* kAccessControlException =
    "org.apache.hadoop.security.AccessControlException";
inline constexpr const char* kInvalidTokenException =
    "org.apache.hadoop.security.token.SecretManager$InvalidToken";
inline constexpr const char* kNoSuchMethodException =
    "org.apache.hadoop.ipc.RpcNoSuchMethodException";
inline constexpr const char* kNoSuchProtocolException =
    "org.apache.hadoop.ipc.RpcNoSuchProtocolException";
inline constexpr const char* kServerException = "org.apache.hadoop.ipc.RpcServerException";

// From one of several servers, of which another is to be asked.
inline constexpr const char* kStandbyException = "org.apache.hadoop.ipc.StandbyException";

}  // namespace heddle::rpc
