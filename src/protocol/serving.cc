#include "protocol/serving.h"

#include <cstdint>

namespace heddle::protocol {

rpc::Gate gate_of(const access::Policy& policy) {
  return {
      .admit = [&policy](int socket) { return policy.admit(socket); },
      .believe =
          [&policy](const Peer& peer, const std::string& name, const std::string& real_name) {
            return policy.believe(peer, name, real_name);
          },
      .takes_turns = [](const Peer& /*peer*/) { return true; },
  };
}

rpc::ServerLimits read_server_limits(config::Site& site) {
  rpc::ServerLimits limits;
  limits.frame_bytes =
      site.size("ipc.maximum.data.length", static_cast<std::int64_t>(limits.frame_bytes), 1,
                {1024, INT32_MAX});
  limits.stall_timeout = site.duration("heddle.rpc.stall-timeout", limits.stall_timeout,
                                       std::chrono::seconds(1), Duration(1));
  return limits;
}

}  // namespace heddle::protocol
