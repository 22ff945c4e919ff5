#include "web/proxy/proxy.h"

#include <map>
#include <memory>
#include <mutex>

#include "base/workers.h"
#include "web/proxy/sandbox.h"
#include "web/proxy/visit.h"
#include "web/tracking.h"

namespace heddle::web {
namespace {

constexpr std::string_view kProxyAddressKey = "yarn.web-proxy.address";

// Each takes a thread. One user's stalled masters must leave room for the pages of others.
constexpr std::size_t kMaxVisits = 128;
constexpr std::size_t kMaxVisitsPerOwner = 32;

class Proxy {
 public:
  Proxy(const access::Policy& policy, ProxySettings settings)
      : tools_{.policy = policy, .settings = std::move(settings)} {}
  ~Proxy() { stop_.request_stop(); }

  // Does not block.
  void serve(const view::ApplicationRow& application, Visit visit, Reply reply) {
    const view::AttemptRow* attempt = application.current_attempt();
    const std::optional<std::string> url = attempt != nullptr ? master_url(*attempt) : std::nullopt;
    if (!url) {
      reply.send(redirect_to("/cluster/app/" + to_string(application.id)));
      return;
    }
    const Result<WebUrl> home = WebUrl::parse(*url);
    if (!home) {
      reply.send(proxy_notice(Status::kBadGateway,
                              "The application's tracking URL is wrong: " + home.error().message));
      return;
    }
    visit.home = *home;
    visit.master_host = attempt->master ? attempt->master->node.host : "";
    if (is_final(application.state) || attempt->state > AttemptState::kRunning) {
      reply.send(redirect_to(history_url(visit, *url)));
    } else {
      start(application.user, std::move(visit), std::move(reply));
    }
  }

 private:
  // The address is kept as the master wrote it, with any fragment, unless more is asked for.
  static std::string history_url(const Visit& visit, const std::string& registered) {
    const WebUrl wanted = visit.wanted();
    return wanted.target() == visit.home.target() ? registered : wanted.origin + wanted.target();
  }

  void start(const std::string& owner, Visit visit, Reply reply) {
    if (!take_place(owner)) {
      reply.send(proxy_notice(Status::kUnavailable,
                              "Too many of the applications' pages are being fetched; try again"));
      return;
    }
    workers_.post(owner,
                  [this, owner, taken = std::move(visit), back = std::move(reply)]() mutable {
                    relay(tools_, taken, std::move(back), stop_.get_token());
                    leave_place(owner);
                  });
  }

  bool take_place(const std::string& owner) {
    const std::scoped_lock lock(mutex_);
    if (visits_ == kMaxVisits || visits_by_owner_[owner] == kMaxVisitsPerOwner) {
      return false;
    }
    ++visits_;
    ++visits_by_owner_[owner];
    return true;
  }

  void leave_place(const std::string& owner) {
    const std::scoped_lock lock(mutex_);
    --visits_;
    if (--visits_by_owner_[owner] == 0) {
      visits_by_owner_.erase(owner);
    }
  }

  ProxyTools tools_;
  std::stop_source stop_;
  std::mutex mutex_;
  std::size_t visits_ = 0;
  std::map<std::string, std::size_t> visits_by_owner_;
  Workers workers_{"proxy", {kMaxVisits, kMaxVisits, kMaxVisits}};
};

// What follows `prefix` in the target, if that is nothing, a path or a query.
std::optional<std::string> rest_after(const std::string& prefix, const Request& request) {
  if (!request.target.starts_with(prefix)) {
    return std::nullopt;
  }
  const std::string rest = request.target.substr(prefix.size());
  return rest.empty() || rest[0] == '/' || rest[0] == '?' ? std::optional(rest) : std::nullopt;
}

// Hadoop's filter sends those here who call a master directly.
void come_back(const Request& request, Reply reply) {
  const auto id = parse_application_id(request.parameters.first("id").value_or(""));
  const auto rest = id ? rest_after("/proxy/redirect/" + to_string(*id), request) : std::nullopt;
  reply.send(rest ? redirect_to("/proxy/" + to_string(*id) + *rest)
                  : proxy_notice(Status::kNotFound, "The path names no application"));
}

void visit_master(const std::shared_ptr<Proxy>& proxy, const view::Source& source, Request request,
                  Reply reply) {
  const auto id = parse_application_id(request.parameters.first("id").value_or(""));
  const std::string prefix = id ? "/proxy/" + to_string(*id) : "";
  const auto rest = id ? rest_after(prefix, request) : std::nullopt;
  if (!rest) {
    reply.send(proxy_notice(Status::kNotFound, "The path names no application"));
  } else if (request.headers.first("service-worker")) {
    reply.send(proxy_notice(Status::kForbidden, "An application may not install a service worker"));
  } else if (!rest->starts_with('/') && is_navigation(request)) {
    // Or the page's relative links would lead out of its folder.
    reply.send(redirect_to(prefix + '/' + *rest));
  } else {
    source(
        [proxy, id, visit = Visit{.request = std::move(request), .prefix = prefix},
         back = std::move(reply)](const std::shared_ptr<const view::Snapshot>& snapshot) mutable {
          if (const view::ApplicationRow* application = snapshot->applications().find(*id)) {
            proxy->serve(*application, std::move(visit), std::move(back));
          } else {
            back.send(proxy_notice(Status::kNotFound, to_string(*id) + " is not known"));
          }
        });
  }
}

}  // namespace

ProxySettings read_proxy_settings(config::Site& site, const HostPort& web_address) {
  constexpr Duration kMillisecond(1);
  ProxySettings settings{
      .host = web_address.host,
      .nameless_user = site.text("hadoop.http.staticuser.user", "dr.who"),
      .patience = site.duration("yarn.resourcemanager.proxy.connection.timeout",
                                std::chrono::minutes(1), kMillisecond, kMillisecond)};
  if (site.text(kProxyAddressKey)) {
    if (const HostPort address = site.address(kProxyAddressKey, "", 9099).value;
        address != web_address) {
      settings.elsewhere = address;
    }
  }
  return settings;
}

void add_proxy(Routes& routes, const view::Source& source, const access::Policy& policy,
               const ProxySettings& settings) {
  routes.add("GET", kPageScriptPath,
             [](const Request& /*request*/, Reply reply) { reply.send(page_script()); });
  routes.add("GET", "/proxy/redirect/{id}/...", come_back);
  routes.add("OPTIONS", "/proxy/{id}/...",
             [](const Request& request, Reply reply) { reply.send(answer_preflight(request)); });
  const auto proxy = std::make_shared<Proxy>(policy, settings);
  for (const char* method : {"GET", "PUT"}) {
    routes.add(method, "/proxy/{id}/...", std::bind_front(visit_master, proxy, source));
  }
}

}  // namespace heddle::web
