#include "web/ui/pages.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "web/ui/assets.h"

namespace heddle::web::ui {
namespace {

// With Trusted Types and no policy, the browser itself refuses to turn any string into markup.
constexpr std::string_view kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

void add_asset(Routes& routes, std::string_view name, std::string_view type) {
  const auto send = [name, type](const Request& /*request*/, Reply reply) {
    reply.send(
        {.content_type = fmt::format("{}; charset=utf-8", type), .body = std::string(asset(name))});
  };
  routes.add("GET", fmt::format("/static/heddle/{}", name), send);
}

void add_assets(Routes& routes, std::string_view script) {
  add_asset(routes, script, "text/javascript");
  add_asset(routes, "style.css", "text/css");
  add_asset(routes, "icon.svg", "image/svg+xml");
}

Handler page(std::string_view name, std::string_view framing) {
  return [name, policy = fmt::format("{}; {}", kContentPolicy, framing)](const Request& /*request*/,
                                                                         Reply reply) {
    Response response{.content_type = "text/html; charset=utf-8", .body = std::string(asset(name))};
    response.headers.add("Content-Security-Policy", policy);
    response.headers.add("Referrer-Policy", "same-origin");
    reply.send(std::move(response));
  };
}

// A policy has no way to name an IPv6 address.
bool fits_policy(std::string_view host) {
  return !host.empty() && std::ranges::all_of(host, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '.';
  });
}

std::string frame_ancestors(const std::vector<HostPort>& managers,
                            const std::vector<std::string>& other_names) {
  std::string sources;
  for (const HostPort& manager : managers) {
    // The loopback names are those of a cluster on one machine, or of a tunnel to the manager.
    sources += fmt::format(" http://localhost:{0} http://127.0.0.1:{0}", manager.port);
    if (fits_policy(manager.host)) {
      sources += " http://" + to_string(manager);
    }
    for (const std::string& name : other_names) {
      if (fits_policy(name)) {
        sources += fmt::format(" http://{0}:{1} http://{0}", name, manager.port);
      }
    }
  }
  return "frame-ancestors" + sources;
}

}  // namespace

void add_manager_pages(Routes& routes) {
  add_assets(routes, "manager.js");
  const Handler shell = page("manager.html", "frame-src http:; frame-ancestors 'none'");
  for (const char* path :
       {"/", "/ui2", "/ui2/index.html", "/cluster", "/cluster/{page}", "/cluster/{page}/{id}"}) {
    routes.add("GET", path, shell);
  }
}

void add_node_pages(Routes& routes, const std::vector<HostPort>& managers,
                    const std::vector<std::string>& other_names) {
  add_assets(routes, "viewer.js");
  routes.add("GET", "/node/application/{id}",
             page("viewer.html", frame_ancestors(managers, other_names)));
}

}  // namespace heddle::web::ui
