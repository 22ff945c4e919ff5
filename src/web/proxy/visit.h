#pragma once

#include <stop_token>
#include <string>

#include "web/proxy/fetch.h"
#include "web/proxy/proxy.h"
#include "web/seal.h"

namespace heddle::web {

// One request for a page of a master that is running.
struct Visit {
  Request request;
  std::string prefix;       // "/proxy/APP"
  WebUrl home;              // the address that the master has registered
  std::string master_host;  // of its node; empty for an unmanaged master

  // The address on the master's side of what is asked for.
  [[nodiscard]] WebUrl wanted() const;
};

struct ProxyTools {
  const access::Policy& policy;
  ProxySettings settings;
  Seal page_keys;
};

// Fetches the page and streams it to the caller. It blocks until that is done or given up.
void relay(const ProxyTools& tools, const Visit& visit, Reply reply, const std::stop_token& stop);

Response proxy_notice(Status status, std::string text);
Response redirect_to(const std::string& location);

}  // namespace heddle::web
