#pragma once

#include <optional>
#include <string>
#include <vector>

#include "access/policy.h"
#include "base/peer.h"
#include "base/result.h"
#include "web/cookie.h"
#include "web/http.h"
#include "web/settings.h"

namespace heddle::web {

struct Refusal {
  Status status = Status::kForbidden;
  std::string message;
};

struct Pass {
  std::optional<std::string> user;
  std::optional<std::string> cookie;  // to be set
  bool has_known_host = false;
};

// For the changes that Hadoop's clients make with a GET, which any page can make a browser send.
bool is_sent_by_browser(const Request& request);

// Decides who a request is from, and whether it may go on. Anyone that the policy admits may read.
// A write needs a name, and must not be one that another site's page made a browser send. A name
// counts only under a Host of ours.
class Guard {
 public:
  Guard(const access::Policy& policy, const Settings& settings);

  [[nodiscard]] Result<Pass, Refusal> check(const Peer& peer, const Request& request,
                                            Timestamp now) const;

  // Whether check() may have to look up an account or its groups.
  [[nodiscard]] static bool may_block(const Peer& peer, const Request& request);

 private:
  [[nodiscard]] Result<Pass, Refusal> identify(const Peer& peer, const Request& request,
                                               Timestamp now) const;
  [[nodiscard]] Result<void, Refusal> check_host(const Request& request) const;

  const access::Policy& policy_;
  std::vector<std::string> known_hosts_;
  Duration cookie_lifetime_;
  CookieSigner signer_;
};

}  // namespace heddle::web
