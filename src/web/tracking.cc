#include "web/tracking.h"

#include <fmt/core.h>

#include "base/text.h"

namespace heddle::web {
namespace {

constexpr const char* kNoUrl = "N/A";

bool was_cut_off(const view::AttemptRow& attempt) {
  return attempt.state == AttemptState::kFailed || attempt.state == AttemptState::kKilled;
}

}  // namespace

std::optional<std::string> master_url(const view::AttemptRow& attempt) {
  const std::string url(trim(attempt.tracking_url));
  if (url.empty() || url == kNoUrl || was_cut_off(attempt)) {
    return std::nullopt;
  }
  return url.find("://") < url.find('/') ? url : "http://" + url;
}

std::string original_tracking_url(const view::AttemptRow& attempt,
                                  const PublicAddresses& addresses) {
  if (was_cut_off(attempt)) {
    return fmt::format("http://{}/cluster/app/{}", addresses.manager,
                       to_string(attempt.id.application));
  }
  return trim(attempt.tracking_url).empty() ? kNoUrl : attempt.tracking_url;
}

std::string tracking_url(const view::ApplicationRow& application, const view::AttemptRow* attempt,
                         const PublicAddresses& addresses) {
  if (attempt != nullptr && (application.unmanaged || was_cut_off(*attempt))) {
    return original_tracking_url(*attempt, addresses);
  }
  return fmt::format("http://{}/proxy/{}/", addresses.proxy, to_string(application.id));
}

std::string with_web_scheme(const std::string& url) {
  const std::string start = to_lower(url.substr(0, 8));
  return start.starts_with("http://") || start.starts_with("https://") ? url : "http://" + url;
}

}  // namespace heddle::web
