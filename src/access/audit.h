#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/peer.h"

namespace heddle::access {

// Who asks for something, over RPC or HTTP. The name has been believed.
struct Actor {
  std::string name;
  Peer peer;
};

// Something that a person asks of a daemon, in the words of Hadoop's audit log.
struct Act {
  Actor actor;
  std::string_view operation;
  std::string_view target;                                        // the service
  std::vector<std::pair<std::string_view, std::string>> details;  // keys are in capitals
};

// "USER=ann IP=10.0.0.1 OPERATION=… TARGET=… RESULT=SUCCESS APPID=…". No value can pass for a key.
std::string audit_line(const Act& act, std::optional<std::string_view> refusal);

// Logs that line, whatever the level: as INFO if the act was done, and as WARN if it was refused.
void audit(const Act& act, std::optional<std::string_view> refusal);

// The same for a Result whose error has a message.
template <class Result>
void audit_outcome(const Act& act, const Result& outcome) {
  audit(act, outcome ? std::nullopt : std::optional<std::string_view>(outcome.error().message));
}

}  // namespace heddle::access
