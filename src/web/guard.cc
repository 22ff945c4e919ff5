#include "web/guard.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/text.h"
#include "web/relay_mark.h"

namespace heddle::web {
namespace {

std::unexpected<Refusal> forbid(std::string message) {
  return std::unexpected(Refusal{Status::kForbidden, std::move(message)});
}

bool is_write(const Request& request) {
  return request.method != "GET" && request.method != "HEAD" && request.method != "OPTIONS";
}

std::string authority_of(const Request& request) {
  const std::vector<std::string> hosts = request.headers.all("host");
  return hosts.size() == 1 ? to_lower(hosts[0]) : "";
}

// A page can send a write to any address, but then the browser names the page in Origin.
Result<void, Refusal> check_origin(const Request& request) {
  const std::string authority = authority_of(request);
  for (const std::string& origin : request.headers.all("origin")) {
    if (to_lower(origin) != "http://" + authority && to_lower(origin) != "https://" + authority) {
      return forbid(fmt::format("Writes are not taken from pages of \"{}\"", origin));
    }
  }
  return {};
}

}  // namespace

// A page can change the User-Agent only of a request that also has an Origin.
bool is_sent_by_browser(const Request& request) {
  const std::string agent = request.headers.first("user-agent").value_or("");
  return agent.starts_with("Mozilla") || agent.starts_with("Opera") ||
         request.headers.first("origin") || request.headers.first("referer") ||
         request.headers.first("sec-fetch-site");
}

Guard::Guard(const access::Policy& policy, const Settings& settings)
    : policy_(policy), known_hosts_{"localhost"}, cookie_lifetime_(settings.cookie_lifetime) {
  if (std::array<char, HOST_NAME_MAX + 1> name{}; ::gethostname(name.data(), HOST_NAME_MAX) == 0) {
    known_hosts_.push_back(to_lower(name.data()));
  }
  for (const std::string& host : settings.known_hosts) {
    known_hosts_.push_back(to_lower(host));
  }
}

Result<Pass, Refusal> Guard::check(const Peer& peer, const Request& request, Timestamp now) const {
  if (request.headers.first(kRelayMark)) {
    return forbid("This is one of Heddle's own ports, from which nothing is fetched for a user");
  }
  if (is_write(request)) {
    HEDDLE_TRY(check_origin(request));
  }
  Pass pass = HEDDLE_TRY(identify(peer, request, now));
  const Result<void, Refusal> known = check_host(request);
  if (!known && (pass.user || is_write(request))) {
    return std::unexpected(known.error());
  }
  pass.has_known_host = known.has_value();
  const auto acted_for = request.query.first("doAs");
  if (!pass.user && (is_write(request) || acted_for)) {
    return std::unexpected(Refusal{Status::kUnauthorized,
                                   "This request needs a name: add user.name=NAME to the query, or "
                                   "send the hadoop.auth cookie"});
  }
  if (acted_for) {
    if (const auto believed = policy_.believe(peer, *acted_for, *pass.user); !believed) {
      return forbid(believed.error().message);
    }
    pass.user = acted_for;
  }
  return pass;
}

bool Guard::may_block(const Peer& peer, const Request& request) {
  const bool gives_name = request.query.first("user.name") || request.headers.first("cookie");
  return !peer.privileged && gives_name && (peer.uid || request.query.first("doAs"));
}

Result<Pass, Refusal> Guard::identify(const Peer& peer, const Request& request,
                                      Timestamp now) const {
  if (const auto name = request.query.first("user.name")) {
    if (const auto believed = policy_.believe(peer, *name); !believed) {
      return forbid(believed.error().message);
    }
    return Pass{name, signer_.issue(*name, now + cookie_lifetime_)};
  }
  // A browser sends the cookie to every port of the host, so another account here may have seen it.
  // It counts only from a peer that could have given the name itself.
  for (const std::string& header : request.headers.all("cookie")) {
    if (const auto name = signer_.user_in(header, now); name && policy_.believe(peer, *name)) {
      return Pass{.user = name};
    }
  }
  return Pass{};
}

// A page can point its own name at our address, and then read and write as if it were one of ours.
// But then that name is in Host.
Result<void, Refusal> Guard::check_host(const Request& request) const {
  const std::string authority = authority_of(request);
  const auto address = config::parse_address(authority, 0);
  if (!address || !(IpAddress::parse(address->host) ||
                    std::ranges::find(known_hosts_, address->host) != known_hosts_.end())) {
    return forbid(
        fmt::format("Writes, and requests with a user's name, are not taken for the host \"{}\". "
                    "If that is one of this daemon's names, add it to {}",
                    authority, kKnownHostsKey));
  }
  return {};
}

}  // namespace heddle::web
