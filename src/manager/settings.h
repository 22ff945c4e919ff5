#pragma once

#include <cstddef>
#include <string>

#include "access/policy.h"
#include "cluster/settings.h"
#include "config/site.h"
#include "manager/label_settings.h"
#include "manager/manager.h"
#include "manager/store_settings.h"
#include "protocol/key_ring.h"
#include "rpc/server.h"
#include "web/proxy/proxy.h"
#include "web/server.h"

namespace heddle::manager {

inline constexpr std::string_view kRestSubmitKey = "yarn.webapp.enable-rest-app-submissions";

struct SubmissionRules {
  std::size_t tags = 0;
  std::size_t tag_bytes = 0;
  bool lowers_tags = true;
};

// How long to keep trying a node that cannot be reached, in order to start a master there.
struct LaunchPatience {
  Duration total;
  Duration between_tries;
};

struct Settings {
  Addresses listen;
  std::string web_host;  // by which others reach the web port
  cluster::Settings cluster;
  StoreSettings store;
  LabelSettings labels;
  SubmissionRules submissions;
  LaunchPatience launch;
  protocol::KeyRing::Schedule master_keys;
  protocol::KeyRing::Schedule node_token_keys;
  protocol::KeyRing::Schedule container_keys;
  std::size_t network_threads = 1;
  rpc::ServerLimits rpc;
  web::Settings web;
  web::ProxySettings proxy;
  bool takes_rest_submissions = true;
};

// Bad values become problems of `site`.
Settings read_settings(config::Site& site, const access::Policy& policy);

}  // namespace heddle::manager
