#include "web/cookie.h"

#include <fmt/core.h>

#include "base/text.h"
#include "web/url.h"

namespace heddle::web {
namespace {

constexpr std::string_view kCookiePrefix = "hadoop.auth=";
constexpr std::string_view kSignatureMark = "&s=";

}  // namespace

std::string CookieSigner::issue(const std::string& user, Timestamp expiry) const {
  const std::string claims =
      fmt::format("u={0}&p={0}&t=simple&e={1}", percent_encode(user), epoch_ms(expiry));
  return fmt::format("{}\"{}{}{}\"; Path=/; HttpOnly; SameSite=Strict", kCookiePrefix, claims,
                     kSignatureMark, seal_.of(claims));
}

std::optional<std::string> CookieSigner::user_in(std::string_view header, Timestamp now) const {
  for (const std::string& cookie : split_list(header, ';')) {
    if (!cookie.starts_with(kCookiePrefix)) {
      continue;
    }
    std::string token = cookie.substr(kCookiePrefix.size());
    std::erase(token, '"');
    if (auto user = verify(token, now)) {
      return user;
    }
  }
  return std::nullopt;
}

std::optional<std::string> CookieSigner::verify(std::string_view token, Timestamp now) const {
  const std::size_t mark = token.rfind(kSignatureMark);
  if (mark == std::string_view::npos) {
    return std::nullopt;
  }
  const std::string_view claims = token.substr(0, mark);
  if (!seal_.fits(claims, token.substr(mark + kSignatureMark.size()))) {
    return std::nullopt;
  }
  // We signed the claims, so they have the form that issue() gives them.
  const auto expiry = parse_number<std::int64_t>(claims.substr(claims.rfind('=') + 1));
  if (from_epoch_ms(expiry.value_or(0)) < now) {
    return std::nullopt;
  }
  return percent_decode(claims.substr(2, claims.find('&') - 2));
}

}  // namespace heddle::web
