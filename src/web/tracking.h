#pragma once

#include <optional>
#include <string>

#include "view/rows.h"

// The addresses that reports give for an application's own pages.
namespace heddle::web {

// Each is host:port.
struct PublicAddresses {
  std::string manager;
  std::string proxy;  // the manager's, unless the site runs a proxy of its own
};

// The master's own address, with a scheme, if it has given one and did not end without a farewell.
std::optional<std::string> master_url(const view::AttemptRow& attempt);

// As the master wrote it, or "N/A". For an attempt that was killed or failed, the manager's page.
std::string original_tracking_url(const view::AttemptRow& attempt,
                                  const PublicAddresses& addresses);

// Where people are sent: to the proxy, unless the master is unmanaged. `attempt` may be null.
std::string tracking_url(const view::ApplicationRow& application, const view::AttemptRow* attempt,
                         const PublicAddresses& addresses);

// Pages make it a link, so it never keeps a scheme such as javascript:.
std::string with_web_scheme(const std::string& url);

}  // namespace heddle::web
