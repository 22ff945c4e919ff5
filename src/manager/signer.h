#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cluster/messages.h"
#include "manager/key_rings.h"
#include "model/resources.h"
#include "protocol/key_ring.h"
#include "protocol/master.pb.h"
#include "store/launch_details.h"

namespace heddle::manager {

// What all tokens of one manager have in common.
struct Issuer {
  KeyRings& keys;
  ResourceTypes types;
  std::int64_t manager_id = 0;
  Duration container_expiry;
  std::int64_t epoch = 0;
};

// Writes the containers of one reply, with their tokens. It must not outlive its arguments.
class Signer {
 public:
  Signer(const Issuer& issuer, const AttemptId& attempt, const std::string& user,
         const cluster::LaunchDetails& launch, Timestamp granted);

  void write_container(const cluster::Grant& grant, proto::Container& out) const;
  void write_node_token(const NodeId& node, proto::NMToken& out) const;

 private:
  const Issuer& issuer_;
  const AttemptId& attempt_;
  const std::string& user_;
  const cluster::LaunchDetails& launch_;
  Timestamp granted_;
  protocol::MasterKey container_key_;
  protocol::MasterKey node_key_;
};

}  // namespace heddle::manager
